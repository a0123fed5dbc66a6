//! A name in a directory that was reached through no symlink.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use nix::fcntl::{AtFlags, OFlag, open, openat};
use nix::sys::stat::{Mode, fstat, fstatat, mkdirat, umask};
use nix::unistd::{UnlinkatFlags, unlinkat};

use crate::os::Access;

pub struct Place<'a> {
    dir: OwnedFd,
    name: &'a OsStr,
}

impl<'a> Place<'a> {
    pub fn of(path: &'a Path) -> io::Result<Self> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(Self { dir: reach(parent)?, name })
    }

    pub fn is_taken(&self) -> bool {
        fstatat(&self.dir, self.name, AtFlags::AT_SYMLINK_NOFOLLOW).is_ok()
    }

    pub fn open(&self, access: Access) -> io::Result<File> {
        let access = match access {
            Access::Read => OFlag::O_RDONLY,
            Access::Write => OFlag::O_WRONLY,
            Access::Both => OFlag::O_RDWR,
        };
        let flags = access | OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_NOCTTY;
        let file = File::from(openat(&self.dir, self.name, flags, Mode::empty())?);
        if file.metadata()?.is_file() {
            Ok(file)
        } else {
            Err(io::Error::other(languages::disk::NOT_REGULAR))
        }
    }

    /// A copy gets the permissions of its original.
    pub fn make_file(&self, original: Option<&File>) -> io::Result<File> {
        let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL;
        let mode = original.map_or_else(|| mode_of(&self.dir, 0o664), |file| mode_of(file, 0o777))?;
        let file = openat(&self.dir, self.name, flags, mode)?;
        self.sync().map(|()| file.into())
    }

    pub fn make_dir(&self) -> io::Result<()> {
        mkdirat(&self.dir, self.name, mode_of(&self.dir, 0o775)?)?;
        self.sync()
    }

    pub fn remove_file(&self) -> io::Result<()> {
        self.remove(UnlinkatFlags::NoRemoveDir)
    }

    pub fn remove_dir(&self) -> io::Result<()> {
        self.remove(UnlinkatFlags::RemoveDir)
    }

    fn remove(&self, kind: UnlinkatFlags) -> io::Result<()> {
        unlinkat(&self.dir, self.name, kind)?;
        self.sync()
    }

    fn sync(&self) -> io::Result<()> {
        File::from(openat(&self.dir, ".", OFlag::O_RDONLY, Mode::empty())?).sync_all()
    }
}

/// The daemon's umask is not the user's, so what is new is as open as its directory or its original.
fn mode_of(model: impl AsFd, most: libc::mode_t) -> io::Result<Mode> {
    umask(Mode::empty());
    Ok(Mode::from_bits_truncate(fstat(model)?.st_mode & most))
}

/// The jail has no `openat2`, so this takes one step at a time.
#[cfg(target_os = "linux")]
fn reach(dir: &Path) -> nix::Result<OwnedFd> {
    let flags = OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW;
    let top = open("/", flags, Mode::empty())?;
    dir.iter().skip(1).try_fold(top, |dir, step| openat(&dir, step, flags, Mode::empty()))
}

#[cfg(target_os = "macos")]
fn reach(dir: &Path) -> nix::Result<OwnedFd> {
    open(dir, OFlag::O_DIRECTORY | OFlag::from_bits_retain(libc::O_NOFOLLOW_ANY), Mode::empty())
}
