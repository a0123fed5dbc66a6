//! Directories that only the user can enter.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::{User, geteuid};
use protocol::RealPath;

const PRIVATE: u32 = 0o700;

/// One that was checked, since another user could have made it first.
pub struct PrivateDir {
    path: PathBuf,
    handle: File,
}

impl PrivateDir {
    /// It depends on the user alone, since hosts pass different environments.
    pub fn default_path() -> PathBuf {
        format!("/tmp/glovebox-{}", geteuid()).into()
    }

    pub fn claim(path: &Path) -> io::Result<Self> {
        // Collecting the components drops a trailing slash, with which a symlink would be followed.
        let path: PathBuf = path.components().collect();
        make_private_dirs(&path)?;
        let handle = File::options()
            .read(true)
            .custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW)
            .open(&path)
            .map_err(|error| if path.is_symlink() { io::Error::other("it is a symlink") } else { error })?;
        let metadata = handle.metadata()?;
        if metadata.uid() != geteuid().as_raw() {
            return Err(io::Error::other("another user owns it"));
        }
        if metadata.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write in it"));
        }
        if metadata.mode() & 0o077 != 0 {
            handle.set_permissions(Permissions::from_mode(PRIVATE))?;
        }
        Ok(Self { path: path.real_path()?, handle })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A path through the handle that was checked, where the system has such paths.
    pub fn entry(&self, name: &str) -> PathBuf {
        crate::os::path_through(&self.handle).unwrap_or_else(|| self.path.clone()).join(name)
    }
}

/// Fails if the name is taken.
pub fn make_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(PRIVATE).create(path)
}

/// Makes whichever are missing of a directory and its ancestors.
pub fn make_private_dirs(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(PRIVATE).create(path)
}

/// Gives the user back every right to a directory, whatever a provider did to it.
pub fn make_private(dir: &Path) -> io::Result<()> {
    fs::set_permissions(dir, Permissions::from_mode(PRIVATE))
}

/// A file whose lock stands for a directory.
pub fn lockable(dir: &Path) -> io::Result<File> {
    File::open(dir)
}

/// The home directory of the account, whatever the environment says.
pub fn account_home() -> Option<PathBuf> {
    Some(User::from_uid(geteuid()).ok()??.dir)
}
