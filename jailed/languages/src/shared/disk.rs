//! Reading files that may be anything: a FIFO, a device, a symlink or far too large.

use std::ffi::OsString;
use std::fs::{File, FileType, Metadata};
use std::io::{self, Read};
use std::path::Path;

use protocol::text::{decode, is_binary};

use crate::{os, unsaved};

pub const NOT_REGULAR: &str = "it is not a regular file";
pub const TOO_LARGE: &str = "it is larger than limits.file_mb";
/// Enough of a file to tell that it is binary.
const HEAD_BYTES: u64 = 32 << 10;

/// Differs after any write to a file, and after its replacement.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    bytes: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self { inode: os::inode(metadata), bytes: metadata.len(), changed: os::written(metadata) }
    }

    /// Whether the next write is sure to move it. Some filesystems keep times to two seconds.
    pub fn is_settled(&self) -> bool {
        std::time::UNIX_EPOCH.elapsed().is_ok_and(|now| now.as_secs().cast_signed() > self.changed.0 + 2)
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
    if let Some(bytes) = unsaved::bytes_of(path) {
        let stamp = path.symlink_metadata().map(|metadata| Stamp::of(&metadata));
        return Ok((bytes.to_vec(), stamp.unwrap_or_default()));
    }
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

/// For a manifest or a file of settings, where a few invalid bytes do no harm.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    Ok(decode(&read(path, limit)?.0).text.into_owned())
}

/// Fills the buffer with a file to search. It gives `false` for a binary file of any size, unless the
/// file `is_text` whatever it holds. `max_bytes` is `limits.file_mb`.
pub fn read_to_search(
    path: &Path,
    max_bytes: u64,
    is_text: bool,
    buffer: &mut Vec<u8>,
) -> Result<bool, String> {
    let failed = |error| reason_within(path, max_bytes, &error);
    let (file, metadata) = open(path).map_err(failed)?;
    buffer.clear();
    buffer.reserve_exact(metadata.len().min(HEAD_BYTES) as usize + 1);
    let head = (&file).take(HEAD_BYTES).read_to_end(buffer).map_err(failed)? as u64;
    if !is_text && looks_binary(buffer) {
        return Ok(false);
    }
    if head == HEAD_BYTES && metadata.len() <= max_bytes {
        buffer.reserve_exact((metadata.len() as usize + 1).saturating_sub(buffer.len()));
        file.take(max_bytes).read_to_end(buffer).map_err(failed)?;
    }
    if metadata.len().max(buffer.len() as u64) > max_bytes { Err(TOO_LARGE.into()) } else { Ok(true) }
}

pub fn looks_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(HEAD_BYTES as usize)];
    // In no encoding is there a NUL without a zero byte, and that search costs far less than decoding.
    memchr::memchr(0, head).is_some() && is_binary(&decode(head).text)
}

/// What a directory holds. No symlink is followed.
pub fn children(dir: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    dir.read_dir()?.map(|child| child.and_then(|it| Ok((it.file_name(), it.file_type()?)))).collect()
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

/// Like [`reason`], for a read that `limits.file_mb` bounds. The jail withholds a source file over that
/// limit, so the error itself may only say that permission was denied.
pub fn reason_within(path: &Path, max_bytes: u64, error: &io::Error) -> String {
    let is_too_large = path.symlink_metadata().is_ok_and(|metadata| metadata.len() > max_bytes);
    if is_too_large { TOO_LARGE.into() } else { reason(error) }
}
