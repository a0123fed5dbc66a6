//! The daemon's socket. Each end checks that the other is the same user.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use nix::unistd::geteuid;

use crate::PrivateDir;

fn path(runtime: &PrivateDir, name: &str) -> PathBuf {
    runtime.entry(&format!("{name}.sock"))
}

fn from_same_user(stream: Stream) -> io::Result<Stream> {
    if stream.peer_creds()?.euid() != Some(geteuid().as_raw()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the other end belongs to another user"));
    }
    Ok(stream)
}

pub async fn connect(runtime: &PrivateDir, name: &str) -> io::Result<Stream> {
    from_same_user(Stream::connect(path(runtime, name).to_fs_name::<GenericFilePath>()?).await?)
}

pub struct Listener {
    socket: interprocess::local_socket::tokio::Listener,
    path: PathBuf,
    inode: u64,
}

impl Listener {
    /// Binds the socket, replacing a stale one, unless a daemon answers there.
    pub async fn claim(runtime: &PrivateDir, name: &str) -> io::Result<Option<Self>> {
        let turn = File::create(runtime.entry("start.lock"))?;
        turn.lock()?;
        if connect(runtime, name).await.is_ok() {
            return Ok(None);
        }
        let path = path(runtime, name);
        let _ = fs::remove_file(&path);
        std::os::unix::net::SocketAddr::from_pathname(&path).map_err(|_| {
            io::Error::other("the runtime directory's path is too long for a socket. Set GLOVEBOX_RUNTIME_DIR to a shorter one")
        })?;
        let name = path.clone().to_fs_name::<GenericFilePath>()?;
        let socket = ListenerOptions::new().name(name).reclaim_name(false).create_tokio()?;
        Ok(Some(Self { socket, inode: path.metadata()?.ino(), path }))
    }

    /// Returns once the socket is deleted, as a cleaner of `/tmp` may do; never, if it cannot be watched.
    pub async fn deleted(&self) {
        if crate::os::watch_until(&self.path, || !self.is_in_place()).await.is_err() {
            std::future::pending().await
        }
    }

    fn is_in_place(&self) -> bool {
        self.path.metadata().is_ok_and(|socket| socket.ino() == self.inode)
    }

    pub async fn accept(&self) -> io::Result<Stream> {
        self.socket.accept().await.and_then(from_same_user)
    }
}

impl Drop for Listener {
    /// Runs while the socket still answers, so no successor can have replaced it unless it was deleted.
    fn drop(&mut self) {
        if self.is_in_place() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
