//! Reading files that may be anything: a FIFO, a device, a symlink or far too large.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::os;

pub const NOT_REGULAR: &str = "it is not a regular file";
/// Enough of a file to tell that it is binary.
pub const HEAD_BYTES: u64 = 32 << 10;

/// Differs after any write to a file, and after its replacement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    bytes: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self { inode: os::inode(metadata), bytes: metadata.len(), changed: os::written(metadata) }
    }
}

impl std::fmt::Display for Stamp {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}-{}-{}.{}", self.inode, self.bytes, self.changed.0, self.changed.1)
    }
}

/// Opens a regular file. It neither blocks nor follows a final symlink.
pub fn open(path: &Path) -> io::Result<(File, Metadata)> {
    let file = os::open_unfollowed(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other(NOT_REGULAR));
    }
    Ok((file, metadata))
}

pub fn read(path: &Path, limit: u64) -> io::Result<(Vec<u8>, Stamp)> {
    let too_large = || io::Error::other(format!("it is larger than {limit} bytes"));
    let (file, metadata) = open(path)?;
    if metadata.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    if file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large());
    }
    Ok((bytes, Stamp::of(&metadata)))
}

/// A file's text without its BOM, or `None` for a binary file of any size.
pub fn read_text(path: &Path, limit: u64) -> io::Result<Option<String>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    open(path)?.0.take(HEAD_BYTES).read_to_end(&mut head)?;
    if is_binary(&head) {
        return Ok(None);
    }
    let bytes = if (head.len() as u64) < HEAD_BYTES { head } else { read(path, limit)?.0 };
    Ok(Some(UTF_8.decode(&bytes).0.into_owned()))
}

/// By the first [`HEAD_BYTES`] of a file.
pub fn is_binary(head: &[u8]) -> bool {
    memchr::memchr(0, head).is_some() && Encoding::for_bom(head).is_none()
}

/// As git stores it: with slashes, on every system.
pub fn link_target(link: &Path) -> io::Result<Vec<u8>> {
    let target = link.read_link()?.into_os_string().into_encoded_bytes();
    Ok(target
        .into_iter()
        .map(|byte| if std::path::is_separator(byte.into()) { b'/' } else { byte })
        .collect())
}

/// Whether anything has this name, a dangling symlink included.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Completes the sentence "FILE was not searched: …".
pub fn reason(error: &io::Error) -> String {
    match error.raw_os_error() {
        Some(_) => format!("it cannot be read: {error}"),
        None => error.to_string(),
    }
}
