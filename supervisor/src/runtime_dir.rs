//! The directory for the socket, the log and scratch space, which only the user can enter.

use std::fs::{DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;
use nix::unistd::geteuid;
use protocol::{Code, Result};

pub struct RuntimeDir {
    path: PathBuf,
    handle: File,
}

impl RuntimeDir {
    /// The default depends on the user alone, since hosts pass different environments.
    pub fn default_path() -> PathBuf {
        format!("/tmp/glovebox-{}", geteuid()).into()
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::claim(path).map_err(|cause| {
            Code::DaemonUnavailable.because(format!(
                "cannot use {} as the runtime directory: {cause}. Remove it, or set GLOVEBOX_RUNTIME_DIR",
                path.display()
            ))
        })
    }

    fn claim(path: &Path) -> io::Result<Self> {
        // Collecting the components drops a trailing slash, with which a symlink would be followed.
        let path: PathBuf = path.components().collect();
        DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
        let flags = OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW;
        let handle =
            File::options().read(true).custom_flags(flags.bits()).open(&path).map_err(|error| {
                if path.is_symlink() { io::Error::other("it is a symlink") } else { error }
            })?;
        let metadata = handle.metadata()?;
        if metadata.uid() != geteuid().as_raw() {
            return Err(io::Error::other("another user owns it"));
        }
        if metadata.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write in it"));
        }
        if metadata.mode() & 0o077 != 0 {
            handle.set_permissions(Permissions::from_mode(0o700))?;
        }
        Ok(Self { path: path.canonicalize()?, handle })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A path through the handle that was checked. It is short, as a socket's must be.
    pub fn entry(&self, name: &str) -> PathBuf {
        jail_helper::path_of(&self.handle).join(name)
    }

    pub fn subdir(&self, name: &str) -> io::Result<PathBuf> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.entry(name))?;
        Ok(self.path.join(name))
    }
}
