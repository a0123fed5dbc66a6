use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

pub const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;

/// An archive can set every time that is known here.
pub const STAT_IS_UNFORGEABLE: bool = false;

/// Opens for reading. It follows no final link, and fetches no file from the cloud.
pub fn open_unfollowed(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)
}

/// As git's index records it, which on Windows is not at all.
pub fn inode(_: &Metadata) -> u64 {
    0
}

/// Seconds and nanoseconds since the Unix epoch.
pub fn modified(file: &Metadata) -> (i64, i64) {
    unix_time(file.last_write_time())
}

/// As git's index records it, which on Windows is the time of creation.
pub fn changed(file: &Metadata) -> (i64, i64) {
    unix_time(file.creation_time())
}

/// A time that every write moves.
pub fn written(file: &Metadata) -> (i64, i64) {
    modified(file)
}

/// Windows counts tenths of a microsecond since 1601.
fn unix_time(ticks: u64) -> (i64, i64) {
    ((ticks / 10_000_000) as i64 - 11_644_473_600, (ticks % 10_000_000) as i64 * 100)
}

/// No file has such a bit here.
pub fn is_executable(_: &Metadata) -> bool {
    false
}

/// A path as git spells it, to match against patterns. One that is not UTF-8 matches none.
pub fn path_of(bytes: &[u8]) -> &Path {
    std::str::from_utf8(bytes).unwrap_or("\u{fffd}").as_ref()
}
