//! Linux and macOS.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

/// No archive can choose an inode or a change time.
pub const STAT_IS_UNFORGEABLE: bool = true;

/// Opens for reading. It neither blocks nor follows a final symlink.
pub fn open_unfollowed(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(path)
}

/// As git's index records it.
pub fn inode(file: &Metadata) -> u64 {
    file.ino()
}

/// Seconds and nanoseconds since the Unix epoch.
pub fn modified(file: &Metadata) -> (i64, i64) {
    (file.mtime(), file.mtime_nsec())
}

/// The last change of content or metadata, which a program cannot set back.
pub fn changed(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

/// A time that every write moves.
pub fn written(file: &Metadata) -> (i64, i64) {
    changed(file)
}

pub fn is_executable(file: &Metadata) -> bool {
    file.mode() & 0o100 != 0
}

/// A path as git spells it, to match against patterns.
pub fn path_of(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}
