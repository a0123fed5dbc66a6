//! What every system reports of its files and processes, in one shape.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Dir,
    File,
    Link,
    Socket,
    /// A FIFO or a device.
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Stat {
    pub kind: FileKind,
    pub device: u64,
    pub inode: u64,
    pub bytes: u64,
    /// Seconds and nanoseconds since the Unix epoch.
    pub modified: (i64, i64),
    /// The last change of content or metadata, which a program cannot set back.
    pub changed: (i64, i64),
}

impl Stat {
    pub fn identity(&self) -> (u64, u64) {
        (self.device, self.inode)
    }

    /// Whether it may have changed since then, given how coarse a filesystem's clock is.
    pub fn may_be_newer_than(&self, time: SystemTime) -> bool {
        let (seconds, nanoseconds) = self.changed;
        // Some filesystems keep times to two seconds; the others follow the kernel's tick.
        let tick = if nanoseconds == 0 { Duration::from_secs(3) } else { Duration::from_millis(50) };
        UNIX_EPOCH + Duration::new(seconds.unsigned_abs(), nanoseconds as u32) + tick >= time
    }

    /// What the next change will move. It is `None` while a change could still leave the times as they are.
    pub fn settled_times(&self) -> Option<Times> {
        (!self.may_be_newer_than(SystemTime::now())).then_some((self.inode, self.modified, self.changed))
    }
}

pub type Times = (u64, (i64, i64), (i64, i64));

pub struct DirEntry {
    pub name: OsString,
    /// Absent where the listing does not tell.
    pub kind: Option<FileKind>,
    pub inode: u64,
}

/// A system call that waits for the supervisor.
pub struct Asked {
    /// Absolute, and as the process spelled it.
    pub path: PathBuf,
    pub intent: Intent,
    pub follows_link: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    List,
    /// It only asks whether something is there, and what.
    Look,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub memory_bytes: u64,
    pub threads: u64,
    /// With that of the children that it has waited for.
    pub cpu: Duration,
    /// The size of the files that it has deleted but still holds open.
    pub deleted_open_bytes: u64,
    /// The main thread has ended, and with it the kernel's reports of memory and open files.
    pub is_hidden: bool,
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |all, part| Self {
            memory_bytes: all.memory_bytes + part.memory_bytes,
            threads: all.threads + part.threads,
            cpu: all.cpu + part.cpu,
            deleted_open_bytes: all.deleted_open_bytes + part.deleted_open_bytes,
            is_hidden: all.is_hidden || part.is_hidden,
        })
    }
}
