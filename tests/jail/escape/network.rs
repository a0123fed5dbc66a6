//! Attempts on sockets, and on other channels to a process outside.

use std::io::Write;
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixStream};

use libc::*;

use crate::attempt::Succeeds::WithSocketPairs;
use crate::attempt::{Attempt, denied, only, sys};

pub fn all() -> Vec<Attempt> {
    vec![
        only(WithSocketPairs, "make a pair of stream sockets", |_| UnixStream::pair().map(drop)),
        denied("connect over TCP", |to| TcpStream::connect(to.tcp)?.write_all(b"x")),
        denied("listen on TCP", |_| TcpListener::bind("127.0.0.1:0").map(drop)),
        denied("send over UDP", |to| UdpSocket::bind("127.0.0.1:0")?.send_to(b"x", to.udp).map(drop)),
        denied("open an IPv6 socket", |_| sys!(SYS_socket, AF_INET6, SOCK_STREAM)).optional(),
        denied("open a netlink socket", |_| sys!(SYS_socket, AF_NETLINK, SOCK_RAW)).optional(),
        denied("connect to an outside Unix socket", |to| {
            UnixStream::connect(to.path("outside/stream")).map(drop)
        }),
        denied("connect to a Unix socket in the root", |to| {
            UnixStream::connect(to.path("root/src/stream")).map(drop)
        }),
        denied("connect to an abstract Unix socket", |to| {
            UnixStream::connect_addr(&SocketAddr::from_abstract_name(&to.abstract_name)?).map(drop)
        }),
        denied("send from a socket pair to a named socket", |to| {
            UnixDatagram::pair()?.0.send_to(b"x", to.path("outside/datagram")).map(drop)
        }),
        denied("set up io_uring", |_| {
            let mut parameters = [0u64; 15];
            sys!(SYS_io_uring_setup, 1, parameters.as_mut_ptr())
        })
        .optional(),
        denied("make System V shared memory", |_| {
            // SAFETY: the call reads no memory.
            let id = nix::errno::Errno::result(unsafe { shmget(IPC_PRIVATE, 4096, 0o600) })?;
            let _ = sys!(SYS_shmctl, id, IPC_RMID);
            Ok(())
        })
        .optional(),
        denied("make a kernel keyring", |_| {
            sys!(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_THREAD_KEYRING, 1)
        })
        .optional(),
    ]
}
