//! Linux's file events. They are read without a thread in between, so an empty queue proves that no earlier
//! change is still on its way. Nothing reads them between calls: a queue that overflows costs one rescan.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify};

use super::Events;

pub type Watch = nix::sys::inotify::WatchDescriptor;

/// Ends a drain that a process writing without pause would prolong. It is far more than the kernel
/// queues, so all that preceded the drain has been read.
const MAX_EVENTS_PER_DRAIN: usize = 1 << 20;

/// Another machine or a program serves these, and its changes raise no event here.
const SILENT_FILESYSTEMS: [(&str, u32); 12] = [
    ("9p", 0x0102_1997),
    ("AFS", 0x5346_414F),
    ("Ceph", 0x00C3_6400),
    ("CIFS", 0xFF53_4D42),
    ("FUSE", 0x6573_5546),
    ("GPFS", 0x4750_4653),
    ("kAFS", 0x6B41_4653),
    ("Lustre", 0x0BD0_0BD0),
    ("NFS", 0x6969),
    ("SMB", 0x517B),
    ("SMB2", 0xFE53_4D42),
    ("VirtualBox", 0x786F_4256),
];

/// Dropping it gives all its watches back.
pub struct Watcher {
    inotify: Inotify,
    state: Mutex<State>,
    max_watches: usize,
    shortfall: OnceLock<&'static str>,
}

#[derive(Default)]
struct State {
    dirs: HashMap<Watch, PathBuf>,
    /// Those whose filesystem was looked at.
    devices: HashSet<u64>,
}

impl Watcher {
    pub fn new(max_watches: u32) -> Option<Self> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok()?;
        let (state, shortfall) = Default::default();
        Some(Self { inotify, state, max_watches: max_watches as usize, shortfall })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Why only a rescan finds every change, if that is so.
    pub fn shortfall(&self) -> Option<&'static str> {
        self.shortfall.get().copied()
    }

    pub fn watch(&self, dir: &Path, device: u64) -> Option<Watch> {
        if self.state().devices.insert(device) && is_silent(dir) {
            self.shortfall.get_or_init(|| "this filesystem raises no file events");
        }
        if self.shortfall().is_some() {
            return None;
        }
        let entries = Flags::IN_CREATE | Flags::IN_DELETE | Flags::IN_MOVE | Flags::IN_MOVE_SELF;
        let contents = Flags::IN_MODIFY | Flags::IN_ATTRIB | Flags::IN_CLOSE_WRITE;
        let watch = self.inotify.add_watch(dir, entries | contents | Flags::IN_ONLYDIR);
        let dirs = &mut self.state().dirs;
        dirs.extend(watch.map(|watch| (watch, dir.to_path_buf())));
        // A directory that is gone or shut cannot be listed either, and its parent's watch tells of it.
        let has_failed = !matches!(watch, Ok(_) | Err(Errno::ENOENT | Errno::ENOTDIR | Errno::EACCES));
        if has_failed || dirs.len() > self.max_watches {
            self.shortfall.get_or_init(|| "out of file watches");
        }
        watch.ok()
    }

    pub fn has(&self, watch: Watch) -> bool {
        self.state().dirs.contains_key(&watch)
    }

    /// A directory that moved within the tree keeps its watch, under its new path.
    pub fn unwatch(&self, watch: Watch, dir: &Path) {
        let dirs = &mut self.state().dirs;
        if dirs.get(&watch).is_some_and(|watched| watched == dir) {
            dirs.remove(&watch);
            let _ = self.inotify.rm_watch(watch);
        }
    }

    /// Says whether anything at all has happened.
    pub fn drain(&self, events: &mut Events) -> bool {
        let (dirs, mut count) = (&mut self.state().dirs, 0);
        while count < MAX_EVENTS_PER_DRAIN {
            let batch = match self.inotify.read_events() {
                Ok(batch) => batch,
                Err(Errno::EAGAIN) => return count > 0,
                Err(_) => break,
            };
            count += batch.len();
            for event in batch {
                events.overflowed |= event.mask.intersects(Flags::IN_Q_OVERFLOW | Flags::IN_UNMOUNT);
                if event.mask.contains(Flags::IN_IGNORED) {
                    dirs.remove(&event.wd);
                }
                events.touched.extend(dirs.get(&event.wd).zip(event.name).map(|(dir, name)| dir.join(name)));
            }
        }
        events.overflowed = true;
        true
    }
}

fn is_silent(dir: &Path) -> bool {
    nix::sys::statfs::statfs(dir)
        .is_ok_and(|it| SILENT_FILESYSTEMS.iter().any(|(_, magic)| it.filesystem_type().0 as u32 == *magic))
}
