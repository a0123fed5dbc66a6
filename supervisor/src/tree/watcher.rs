//! File events. They are read without a thread in between, so an empty queue proves that no earlier
//! change is still on its way.

use std::collections::{BTreeSet, HashMap};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify, WatchDescriptor};

/// Ends a drain that a process writing without pause would prolong. It is far more than the kernel
/// queues, so all that preceded the drain has been read.
const MAX_EVENTS_PER_DRAIN: usize = 1 << 20;

pub struct Watcher {
    inotify: Inotify,
    dirs: HashMap<WatchDescriptor, PathBuf>,
    max_watches: usize,
    /// A directory could not be watched, so only a rescan finds every change.
    pub exhausted: bool,
}

#[derive(Default)]
pub struct Events {
    pub touched: BTreeSet<PathBuf>,
    /// Files that were created or moved in, whether or not they are still there.
    pub arrived: BTreeSet<PathBuf>,
    pub overflowed: bool,
}

impl Watcher {
    pub fn new(max_watches: u32) -> Option<Self> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok()?;
        Some(Self { inotify, dirs: HashMap::new(), max_watches: max_watches as usize, exhausted: false })
    }

    pub fn source(&self) -> BorrowedFd<'_> {
        self.inotify.as_fd()
    }

    pub fn watch(&mut self, dir: impl AsFd, path: &Path) -> Option<WatchDescriptor> {
        let changes =
            Flags::IN_CREATE | Flags::IN_DELETE | Flags::IN_MOVE | Flags::IN_MODIFY | Flags::IN_ATTRIB;
        let watch = self.inotify.add_watch(&jail_helper::path_of(dir), changes | Flags::IN_CLOSE_WRITE).ok();
        self.dirs.extend(watch.map(|watch| (watch, path.to_path_buf())));
        self.exhausted |= watch.is_none() || self.dirs.len() > self.max_watches;
        watch
    }

    pub fn has(&self, watch: WatchDescriptor) -> bool {
        self.dirs.contains_key(&watch)
    }

    /// A directory that moved within the tree keeps its watch, under its new path.
    pub fn unwatch(&mut self, watch: WatchDescriptor, path: &Path) {
        if self.dirs.get(&watch).is_some_and(|watched| watched == path) {
            self.dirs.remove(&watch);
            let _ = self.inotify.rm_watch(watch);
        }
    }

    pub fn drain(&mut self, events: &mut Events) {
        let mut count = 0;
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
                    self.dirs.remove(&event.wd);
                }
                let (Some(dir), Some(name)) = (self.dirs.get(&event.wd), event.name) else { continue };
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
