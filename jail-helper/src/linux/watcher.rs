//! File events. They are read without a thread in between, so an empty queue proves that no earlier
//! change is still on its way.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::{Dir, Events};

pub type Watch = nix::sys::inotify::WatchDescriptor;

/// Ends a drain that a process writing without pause would prolong. It is far more than the kernel
/// queues, so all that preceded the drain has been read.
const MAX_EVENTS_PER_DRAIN: usize = 1 << 20;

pub struct Watcher {
    inotify: Inotify,
    dirs: Mutex<HashMap<Watch, PathBuf>>,
    max_watches: usize,
    exhausted: AtomicBool,
}

impl Watcher {
    pub fn new(max_watches: u32) -> Option<Self> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok()?;
        Some(Self {
            inotify,
            dirs: Mutex::default(),
            max_watches: max_watches as usize,
            exhausted: false.into(),
        })
    }

    fn dirs(&self) -> MutexGuard<'_, HashMap<Watch, PathBuf>> {
        self.dirs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn readiness(&self) -> Option<Readiness> {
        Readiness::of(&self.inotify).ok()
    }

    /// A directory could not be watched, so only a rescan finds every change.
    pub fn is_exhausted(&self) -> bool {
        self.exhausted.load(Ordering::Relaxed)
    }

    pub fn watch(&self, dir: &Dir, path: &Path) -> Option<Watch> {
        let changes =
            Flags::IN_CREATE | Flags::IN_DELETE | Flags::IN_MOVE | Flags::IN_MODIFY | Flags::IN_ATTRIB;
        let watch = self.inotify.add_watch(&super::path_through(dir)?, changes | Flags::IN_CLOSE_WRITE).ok();
        let mut dirs = self.dirs();
        dirs.extend(watch.map(|watch| (watch, path.to_path_buf())));
        self.exhausted.fetch_or(watch.is_none() || dirs.len() > self.max_watches, Ordering::Relaxed);
        watch
    }

    pub fn has(&self, watch: Watch) -> bool {
        self.dirs().contains_key(&watch)
    }

    /// A directory that moved within the tree keeps its watch, under its new path.
    pub fn unwatch(&mut self, watch: Watch, path: &Path) {
        let mut dirs = self.dirs();
        if dirs.get(&watch).is_some_and(|watched| watched == path) {
            dirs.remove(&watch);
            let _ = self.inotify.rm_watch(watch);
        }
    }

    pub fn drain(&mut self, events: &mut Events) {
        let (mut dirs, mut count) = (self.dirs(), 0);
        while count < MAX_EVENTS_PER_DRAIN {
            let batch = match self.inotify.read_events() {
                Ok(batch) => batch,
                Err(Errno::EAGAIN) => return,
                Err(_) => break,
            };
            count += batch.len();
            for event in batch {
                events.overflowed |= event.mask.intersects(Flags::IN_Q_OVERFLOW | Flags::IN_UNMOUNT);
                if event.mask.contains(Flags::IN_IGNORED) {
                    dirs.remove(&event.wd);
                }
                let (Some(dir), Some(name)) = (dirs.get(&event.wd), event.name) else { continue };
                let path = dir.join(name);
                if event.mask.intersects(Flags::IN_CREATE | Flags::IN_MOVED_TO)
                    && !event.mask.contains(Flags::IN_ISDIR)
                {
                    events.arrived.insert(path.clone());
                }
                events.touched.insert(path);
            }
        }
        events.overflowed = true;
    }
}

/// Lets a task wait for events without holding the watcher.
pub struct Readiness(AsyncFd<OwnedFd>);

impl Readiness {
    fn of(inotify: &Inotify) -> io::Result<Self> {
        let descriptor = inotify.as_fd().try_clone_to_owned()?;
        // SAFETY: an owned descriptor stays open, and the same, until it is dropped.
        Ok(Self(unsafe { AsyncFd::register_with_interest(descriptor, Interest::READABLE) }?))
    }

    /// Returns when more events have come, or `false` if none ever will.
    pub async fn wait(&self) -> bool {
        self.0.readable().await.map(|mut ready| ready.clear_ready()).is_ok()
    }
}

/// Returns once a file has been deleted or moved, as `is_gone` judges.
pub async fn watch_until(file: &Path, is_gone: impl Fn() -> bool) -> io::Result<()> {
    let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?;
    inotify.add_watch(file, Flags::IN_ATTRIB | Flags::IN_MOVE_SELF)?;
    let events = Readiness::of(&inotify)?;
    while !is_gone() {
        if !events.wait().await {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        while inotify.read_events().is_ok() {}
    }
    Ok(())
}
