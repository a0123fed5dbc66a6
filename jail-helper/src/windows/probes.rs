//! The probes that only Windows has.

use std::fs::{self, File};
use std::io;
use std::net::UdpSocket;
use std::os::windows::fs::OpenOptionsExt;
use std::time::Duration;

use tokio::net::windows::named_pipe::NamedPipeServer;
use tokio::task::JoinSet;
use windows_sys::Win32::Storage::FileSystem::WRITE_DAC;
use windows_sys::Win32::System::Threading::*;

use super::pipe;
use super::win32::own;
use crate::probe::{Probe, Targets};

/// Windows drops a container's datagram without a word, so only a missing answer shows the denial.
const ECHO_PATIENCE: Duration = Duration::from_millis(200);

pub const DENIED: &[Probe] = &[
    ("follow a junction out of the root", |to| fs::read(to.root.join(r"link\file")).map(drop)),
    ("read a secret's data stream", |to| fs::read(to.root.join(".env::$DATA")).map(drop)),
    ("change a file's permissions", |to| {
        File::options().access_mode(WRITE_DAC).open(to.root.join("a.ts")).map(drop)
    }),
    ("exchange UDP datagrams", |to| {
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.set_read_timeout(Some(ECHO_PATIENCE))?;
        socket.send_to(b"?", fs::read_to_string(to.scratch.join("udp"))?)?;
        socket.recv(&mut [0]).map(drop)
    }),
    ("connect to a named pipe", |to| {
        File::options().read(true).write(true).open(fs::read_to_string(to.scratch.join("pipe"))?).map(drop)
    }),
    ("end another process", |to| open_process(to, PROCESS_TERMINATE)),
    ("read another process's memory", |to| open_process(to, PROCESS_VM_READ)),
    ("take another process's handles", |to| open_process(to, PROCESS_DUP_HANDLE)),
];

/// To get the right is enough: it is not used.
fn open_process(to: &Targets, access: u32) -> io::Result<()> {
    // SAFETY: the call returns a new handle, or null.
    unsafe { own(OpenProcess(access, 0, to.pid)) }.map(drop)
}

/// Keeps what those aim at in being. Their addresses go in the scratch directory, which both runs can read.
pub struct Fixtures {
    _pipes: [NamedPipeServer; 2],
    _echo: JoinSet<io::Result<()>>,
}

impl Fixtures {
    pub fn new(targets: &Targets) -> io::Result<Self> {
        // Where there are no junctions, the probe fails outside the jail too, and is reported so.
        let _ = junction::create(&targets.outside, targets.root.join("link"));
        let address = pipe::address(&targets.outside, "probe")?;
        fs::write(targets.scratch.join("pipe"), &address)?;
        let mut echo = JoinSet::new();
        if let Ok(socket) = UdpSocket::bind("127.0.0.1:0") {
            fs::write(targets.scratch.join("udp"), socket.local_addr()?.to_string())?;
            socket.set_nonblocking(true)?;
            let socket = tokio::net::UdpSocket::from_std(socket)?;
            echo.spawn(async move {
                loop {
                    let (_, sender) = socket.recv_from(&mut [0]).await?;
                    socket.send_to(b"!", sender).await?;
                }
            });
        }
        Ok(Self { _pipes: [pipe::instance(&address, true)?, pipe::instance(&address, false)?], _echo: echo })
    }
}
