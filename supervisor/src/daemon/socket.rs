//! The daemon's socket. Each end checks that the other is the same user.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use nix::unistd::geteuid;

use crate::RuntimeDir;

/// Keeps a lack of descriptors from becoming a busy loop.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Named for the build, so that two ends always speak one protocol and versions run side by side.
fn path(runtime: &RuntimeDir) -> PathBuf {
    let build = buildid::build_id().map(|id| hex::encode(&id[..id.len().min(8)])).unwrap_or_default();
    runtime.entry(&format!("{}-{build}.sock", env!("CARGO_PKG_VERSION")))
}

fn from_same_user(stream: Stream) -> io::Result<Stream> {
    if stream.peer_creds()?.euid() != Some(geteuid().as_raw()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the other end belongs to another user"));
    }
    Ok(stream)
}

pub async fn connect(runtime: &RuntimeDir) -> io::Result<Stream> {
    from_same_user(Stream::connect(path(runtime).to_fs_name::<GenericFilePath>()?).await?)
}

pub struct Listener {
    socket: interprocess::local_socket::tokio::Listener,
    path: PathBuf,
    inode: u64,
}

impl Listener {
    /// Binds the socket, replacing a stale one, unless a daemon answers there.
    pub async fn claim(runtime: &RuntimeDir) -> io::Result<Option<Self>> {
        let turn = File::create(runtime.entry("start.lock"))?;
        turn.lock()?;
        if connect(runtime).await.is_ok() {
            return Ok(None);
        }
        let path = path(runtime);
        let _ = fs::remove_file(&path);
        let name = path.clone().to_fs_name::<GenericFilePath>()?;
        let socket = ListenerOptions::new().name(name).reclaim_name(false).create_tokio()?;
        Ok(Some(Self { socket, inode: path.metadata()?.ino(), path }))
    }

    pub async fn accept(&self) -> Stream {
        loop {
            match self.socket.accept().await.and_then(from_same_user) {
                Ok(stream) => return stream,
                Err(error) => tracing::warn!("refused a connection: {error}"),
            }
            tokio::time::sleep(ACCEPT_PAUSE).await;
        }
    }
}

impl Drop for Listener {
    /// Runs while the socket still answers, so no successor can have replaced it unless it was deleted.
    fn drop(&mut self) {
        if self.path.metadata().is_ok_and(|socket| socket.ino() == self.inode) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
