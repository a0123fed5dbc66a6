//! A name that is reached through no link. A container may open no ancestor, so this goes by path. A
//! link that appears after the check leads to files whose permissions do not name the container.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use languages::os::FILE_FLAG_OPEN_REPARSE_POINT;
use protocol::drive_path::DrivePath;

use crate::os::Access;

pub struct Place(PathBuf);

impl Place {
    pub fn of(path: &Path) -> io::Result<Self> {
        let plain =
            DrivePath::parse(&path.to_string_lossy()).map_err(|why| io::Error::other(format!("it {why}")))?;
        let dirs: Vec<_> = path.ancestors().skip(1).collect();
        if dirs.iter().rev().any(|dir| dir.is_symlink()) {
            return Err(io::Error::other("a link leads to it"));
        }
        Ok(Self(plain.verbatim().into()))
    }

    pub fn is_taken(&self) -> bool {
        languages::disk::exists(&self.0)
    }

    pub fn open(&self, access: Access) -> io::Result<File> {
        let mut options = File::options();
        options.read(!matches!(access, Access::Write)).write(!matches!(access, Access::Read));
        let file = options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(&self.0)?;
        if file.metadata()?.is_file() {
            Ok(file)
        } else {
            Err(io::Error::other(languages::disk::NOT_REGULAR))
        }
    }

    /// A copy inherits its permissions from its directory, as any new file does.
    pub fn make_file(&self, _original: Option<&File>) -> io::Result<File> {
        File::options().write(true).create_new(true).open(&self.0)
    }

    pub fn make_dir(&self) -> io::Result<()> {
        fs::create_dir(&self.0)
    }

    pub fn remove_file(&self) -> io::Result<()> {
        fs::remove_file(&self.0)
    }

    pub fn remove_dir(&self) -> io::Result<()> {
        fs::remove_dir(&self.0)
    }
}
