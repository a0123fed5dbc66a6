//! Opens that cannot be led astray by a symlink, on filesystems that ignore case and Unicode form.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use nix::fcntl::{OFlag, open, openat};
use nix::sys::stat::Mode;
use protocol::RealPath;

/// Opens a directory only to look up names in it.
pub const SEARCH: OFlag = OFlag::O_DIRECTORY;
/// It fails with ELOOP at a symlink anywhere in the path, from macOS 11 on.
const NO_SYMLINKS: OFlag = OFlag::from_bits_retain(libc::O_NOFOLLOW_ANY).union(OFlag::O_CLOEXEC);
const POLL_PERIOD: Duration = Duration::from_secs(2);

/// Opens a directory by a path that must hold no symlink.
pub fn open_canonical_dir(path: &Path) -> io::Result<OwnedFd> {
    Ok(open(path, SEARCH | NO_SYMLINKS, Mode::empty())?)
}

/// Opens a relative path beneath a directory, following no symlink. The empty path is the directory.
pub fn open_beneath(dir: impl AsFd, relative: &Path, flags: OFlag) -> io::Result<OwnedFd> {
    // Without symlinks, only `..` and a leading slash can lead out.
    if !relative.components().all(|step| matches!(step, Component::Normal(_))) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let path = if relative.as_os_str().is_empty() { Path::new(".") } else { relative };
    Ok(openat(dir, path, flags | NO_SYMLINKS, Mode::empty())?)
}

/// No path leads through a directory's descriptor here.
pub fn path_through(_descriptor: impl AsFd) -> Option<PathBuf> {
    None
}

/// How the filesystem itself spells a path that holds no symlink, as far as it exists. A secret is then
/// judged by its own name, and a file has one entry in the index, however it was asked for.
pub fn true_spelling(path: PathBuf) -> PathBuf {
    let respell = |known: &Path| {
        Some(known.real_path().ok()?.iter().chain(path.strip_prefix(known).ok()?).collect::<PathBuf>())
    };
    path.ancestors().find_map(respell).unwrap_or(path)
}

/// Returns once a file has been deleted or moved, as `is_gone` judges. A socket cannot be opened to be watched.
pub async fn watch_until(_file: &Path, is_gone: impl Fn() -> bool) -> io::Result<()> {
    while !is_gone() {
        tokio::time::sleep(POLL_PERIOD).await;
    }
    Ok(())
}
