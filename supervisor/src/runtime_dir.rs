//! The directory for the socket, the log and scratch space, which only the user can enter.

use std::io;
use std::path::{Path, PathBuf};

use jail_helper::PrivateDir;
use protocol::{Code, Result};

pub struct RuntimeDir(pub(crate) PrivateDir);

impl RuntimeDir {
    pub fn default_path() -> PathBuf {
        PrivateDir::default_path()
    }

    pub fn open(path: &Path) -> Result<Self> {
        PrivateDir::claim(path).map(Self).map_err(|cause| {
            Code::DaemonUnavailable.because(format!(
                "cannot use {} as the runtime directory: {cause}. Remove it, or set GLOVEBOX_RUNTIME_DIR",
                path.display()
            ))
        })
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn entry(&self, name: &str) -> PathBuf {
        self.0.entry(name)
    }

    pub fn subdir(&self, name: &str) -> io::Result<PathBuf> {
        jail_helper::make_private_dirs(&self.entry(name))?;
        Ok(self.path().join(name))
    }
}
