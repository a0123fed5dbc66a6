//! Directories that only the user can enter.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use protocol::RealPath;
use windows_sys::Win32::Storage::FileSystem::{CreateDirectoryW, READ_CONTROL, WRITE_DAC};

use super::dir::open_path;
use super::paths::parse;
use super::security::{Security, UserOnly};
use super::token::Token;
use super::win32::{check, wide};
use crate::container::dacl;

/// The SIDs of SYSTEM and Administrators, who are to Windows what root is to Unix.
const MACHINE: [&[u8]; 2] =
    [&[1, 1, 0, 0, 0, 0, 0, 5, 18, 0, 0, 0], &[1, 2, 0, 0, 0, 0, 0, 5, 32, 0, 0, 0, 32, 2, 0, 0]];

/// One that was checked, since another user could have made it first.
pub struct PrivateDir {
    path: PathBuf,
}

impl PrivateDir {
    /// It depends on the user alone, since hosts pass different environments.
    pub fn default_path() -> PathBuf {
        state_dir().unwrap_or_default().join("run")
    }

    pub fn claim(path: &Path) -> io::Result<Self> {
        make_private_dirs(path)?;
        if path.is_symlink() {
            return Err(io::Error::other("it is a symlink"));
        }
        let path = path.real_path()?;
        let security = Security::of(&open_path(&parse(&path)?, READ_CONTROL)?)?;
        let user = Token::own()?.user()?.bytes();
        let is_other = |sid: &[u8]| sid != user && !MACHINE.contains(&sid);
        if is_other(&security.owner.bytes()) {
            return Err(io::Error::other("another user owns it"));
        }
        let mut others = dacl::entries(&security.list)?;
        others.retain(|entry| entry.allowed().is_some_and(is_other));
        if others.iter().any(|entry| entry.ace().lets_write()) {
            return Err(io::Error::other("other users can write in it"));
        }
        if !others.is_empty() {
            shut(&path)?;
        }
        Ok(Self { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn entry(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }
}

fn shut(dir: &Path) -> io::Result<()> {
    UserOnly::for_dir()?.apply(&open_path(&parse(dir)?, READ_CONTROL | WRITE_DAC)?)
}

/// Fails if the name is taken.
pub fn make_private_dir(path: &Path) -> io::Result<()> {
    let (path, descriptor) = (wide(parse(path)?.verbatim()), UserOnly::for_dir()?);
    // SAFETY: the path ends with a NUL, and the descriptor outlives the call.
    check(unsafe { CreateDirectoryW(path.as_ptr(), &descriptor.attributes()) })
}

/// Makes whichever are missing of a directory and its ancestors.
pub fn make_private_dirs(path: &Path) -> io::Result<()> {
    parse(path)?;
    let missing: Vec<_> = path.ancestors().take_while(|dir| !dir.is_dir()).collect();
    missing
        .into_iter()
        .rev()
        .try_for_each(|dir| make_private_dir(dir).or_else(|error| dir.is_dir().then_some(()).ok_or(error)))
}

/// Gives the user back every right to a directory, whatever a provider did to it.
pub fn make_private(dir: &Path) -> io::Result<()> {
    // A new list is written to all beneath, so it is set only where it is needed.
    if fs::read_dir(dir).is_err() {
        shut(dir)?;
    }
    let mut permissions = fs::metadata(dir)?.permissions();
    #[allow(
        clippy::permissions_set_readonly_false,
        reason = "on Windows this is an attribute, and no right"
    )]
    permissions.set_readonly(false);
    fs::set_permissions(dir, permissions)
}

/// A file whose lock stands for a directory, which itself cannot be locked.
pub fn lockable(dir: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(dir.join(".lock"))
}

/// The home directory of the account, whatever the environment says.
pub fn account_home() -> Option<PathBuf> {
    Some(Token::own().ok()?.home().ok()?.into())
}

/// For what concerns this machine alone, and so must not roam with the user's profile.
pub fn state_dir() -> io::Result<PathBuf> {
    Ok(Path::new(&Token::own()?.home()?).join(r"AppData\Local\glovebox"))
}
