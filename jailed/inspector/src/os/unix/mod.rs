//! Linux and macOS.

mod place;

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

pub use place::Place;

pub fn link_count(file: &File) -> io::Result<u64> {
    Ok(file.metadata()?.nlink())
}

pub fn is_device_failure(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EIO)
}

pub fn write_from_start(file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, 0)
}
