//! Waits for a file to go.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Returns once a file has been deleted or moved, as `is_gone` judges.
pub async fn watch_until(file: &Path, is_gone: impl Fn() -> bool) -> io::Result<()> {
    let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?;
    inotify.add_watch(file, AddWatchFlags::IN_ATTRIB | AddWatchFlags::IN_MOVE_SELF)?;
    let descriptor = inotify.as_fd().try_clone_to_owned()?;
    // SAFETY: an owned descriptor stays open, and the same, until it is dropped.
    let events = unsafe { AsyncFd::register_with_interest(descriptor, Interest::READABLE) }?;
    while !is_gone() {
        events.readable().await?.clear_ready();
        while inotify.read_events().is_ok() {}
    }
    Ok(())
}
