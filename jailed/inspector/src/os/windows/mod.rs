mod place;

use std::fs::File;
use std::io::{self, Seek, Write};

pub use place::Place;

/// `ERROR_CRC` and `ERROR_IO_DEVICE`.
const DEVICE_FAILURES: [i32; 2] = [23, 1117];

pub fn link_count(file: &File) -> io::Result<u64> {
    Ok(winapi_util::file::information(file)?.number_of_links())
}

pub fn is_device_failure(error: &io::Error) -> bool {
    error.raw_os_error().is_some_and(|code| DEVICE_FAILURES.contains(&code))
}

pub fn write_from_start(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)
}
