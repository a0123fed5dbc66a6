//! Files, reached through a directory's descriptor and through no symlink.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::dir::Type;
use nix::fcntl::{AtFlags, OFlag};
use nix::sys::stat::{FileStat, fstat, fstatat, lstat};

use crate::os::{SEARCH, open_beneath, open_canonical_dir};
use crate::{DirEntry, FileKind, Stat};

/// An open directory. Paths given to it are relative, and the empty one is the directory itself.
pub struct Dir(OwnedFd);

impl Dir {
    /// Opens a directory by a path that must hold no symlink.
    pub fn open_canonical(path: &Path) -> io::Result<Self> {
        open_canonical_dir(path).map(Self)
    }

    /// Opens a directory that can be listed.
    pub fn open_dir(&self, path: &Path) -> io::Result<Self> {
        open_beneath(self, path, OFlag::O_RDONLY | OFlag::O_DIRECTORY).map(Self)
    }

    /// Opens for reading. A FIFO cannot block this.
    pub fn open_file(&self, path: &Path) -> io::Result<File> {
        open_beneath(self, path, OFlag::O_RDONLY | OFlag::O_NONBLOCK | OFlag::O_NOCTTY).map(File::from)
    }

    /// A final symlink is described, not followed.
    pub fn stat(&self, path: &Path) -> io::Result<Stat> {
        let Some(parent) = path.parent() else { return Ok(fstat(self)?.into()) };
        let name = path.file_name().ok_or(io::ErrorKind::InvalidInput)?;
        let stat = if parent.as_os_str().is_empty() {
            fstatat(self, name, AtFlags::AT_SYMLINK_NOFOLLOW)
        } else {
            fstatat(open_beneath(self, parent, SEARCH)?, name, AtFlags::AT_SYMLINK_NOFOLLOW)
        };
        Ok(stat?.into())
    }

    pub fn entries(&self) -> io::Result<Vec<DirEntry>> {
        let mut entries = Vec::new();
        for entry in nix::dir::Dir::from_fd(self.0.try_clone()?)? {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let kind = match entry.file_type() {
                _ if name == "." || name == ".." => continue,
                Some(Type::Directory) => Some(FileKind::Dir),
                Some(Type::File) => Some(FileKind::File),
                _ => None,
            };
            entries.push(DirEntry { name: name.into(), kind, inode: entry.ino() });
        }
        Ok(entries)
    }
}

impl AsFd for Dir {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl From<FileStat> for Stat {
    #[allow(clippy::unnecessary_cast, reason = "a device's number is narrower on macOS")]
    fn from(stat: FileStat) -> Self {
        let kind = match stat.st_mode & libc::S_IFMT {
            libc::S_IFDIR => FileKind::Dir,
            libc::S_IFREG => FileKind::File,
            libc::S_IFLNK => FileKind::Link,
            libc::S_IFSOCK => FileKind::Socket,
            _ => FileKind::Other,
        };
        Self {
            kind,
            device: stat.st_dev as u64,
            inode: stat.st_ino,
            bytes: stat.st_size.unsigned_abs(),
            modified: (stat.st_mtime, stat.st_mtime_nsec),
            changed: (stat.st_ctime, stat.st_ctime_nsec),
        }
    }
}

pub fn stat_of(file: &File) -> io::Result<Stat> {
    Ok(fstat(file)?.into())
}

/// A final symlink is described, not followed.
pub fn stat_path(path: &Path) -> io::Result<Stat> {
    Ok(lstat(path)?.into())
}

/// Whether an open failed because it met a symlink.
pub fn is_symlink_refusal(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ELOOP)
}

/// Fails if the name is taken.
pub fn create_file(path: &Path, is_program: bool) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(if is_program { 0o755 } else { 0o644 }).open(path)
}

/// Makes a directory's new names outlast a crash.
pub fn sync_dir(dir: &Path) -> io::Result<()> {
    File::open(dir)?.sync_all()
}
