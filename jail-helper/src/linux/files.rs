//! Opens that cannot be led astray by a symlink.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};

/// Opens a directory only to look up names in it.
pub const SEARCH: OFlag = OFlag::O_PATH.union(OFlag::O_DIRECTORY);

/// Opens a directory by a path that must hold no symlink.
pub fn open_canonical_dir(path: &Path) -> io::Result<OwnedFd> {
    let flags = SEARCH | OFlag::O_CLOEXEC;
    Ok(openat2(AT_FDCWD, path, OpenHow::new().flags(flags).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS))?)
}

/// Opens a relative path beneath a directory, following no symlink. The empty path is the directory.
pub fn open_beneath(dir: impl AsFd, relative: &Path, flags: OFlag) -> io::Result<OwnedFd> {
    let path = if relative.as_os_str().is_empty() { Path::new(".") } else { relative };
    let resolve = ResolveFlag::RESOLVE_BENEATH | ResolveFlag::RESOLVE_NO_SYMLINKS;
    Ok(openat2(dir, path, OpenHow::new().flags(flags | OFlag::O_CLOEXEC).resolve(resolve))?)
}

/// A short path to what a descriptor holds, for calls that take only paths.
pub fn path_through(descriptor: impl AsFd) -> Option<PathBuf> {
    Some(format!("/proc/self/fd/{}", descriptor.as_fd().as_raw_fd()).into())
}

/// How the filesystem itself spells a path that holds no symlink. Here there is only one way.
pub fn true_spelling(path: PathBuf) -> PathBuf {
    path
}
