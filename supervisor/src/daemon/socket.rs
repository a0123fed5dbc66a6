//! The daemon's socket. Each end checks that the other is the same user.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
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

    /// Returns once the socket is deleted, as a cleaner of `/tmp` may do; never, if it cannot be watched.
    pub async fn deleted(&self) {
        let watch = async {
            let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?;
            inotify.add_watch(&self.path, AddWatchFlags::IN_ATTRIB | AddWatchFlags::IN_MOVE_SELF)?;
            let events = jail_helper::readiness(inotify.as_fd().try_clone_to_owned()?)?;
            while self.is_in_place() {
                events.readable().await?.clear_ready();
                while inotify.read_events().is_ok() {}
            }
            io::Result::Ok(())
        };
        if watch.await.is_err() {
            std::future::pending().await
        }
    }

    fn is_in_place(&self) -> bool {
        self.path.metadata().is_ok_and(|socket| socket.ino() == self.inode)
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
        if self.is_in_place() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
