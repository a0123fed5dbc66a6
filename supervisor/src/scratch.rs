//! The private directories that providers write in.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use jail_helper::lockable;
use protocol::RealPath;

use crate::RuntimeDir;

/// What an entry costs at least, so that empty files count too.
const ENTRY_BYTES: u64 = 4096;

/// A directory that is removed when this is dropped.
pub struct Scratch {
    path: PathBuf,
    /// Shows other processes that the directory's owner is alive.
    _lock: Option<File>,
}

impl Scratch {
    /// The directory for all of this process's providers. Those of dead processes are cleared.
    pub fn for_process(runtime: Option<&RuntimeDir>) -> io::Result<Self> {
        let Some(runtime) = runtime else { return Self::inside(&std::env::temp_dir().real_path()?) };
        let parent = runtime.subdir("scratch")?;
        // Keeps a sweep away from a directory that is made but not yet locked.
        let turn = lockable(&parent)?;
        turn.lock()?;
        for other in fs::read_dir(&parent)?.flatten().map(|entry| entry.path()) {
            if lockable(&other).is_ok_and(|dir| dir.try_lock().is_ok()) {
                let _ = remove(&other);
            }
        }
        let mut own = Self::inside(&parent)?;
        own._lock.insert(lockable(&own.path)?).lock()?;
        Ok(own)
    }

    pub fn child(&self) -> io::Result<Self> {
        Self::inside(&self.path)
    }

    fn inside(parent: &Path) -> io::Result<Self> {
        let made = tempfile::Builder::new()
            .prefix("")
            .disable_cleanup(true)
            .make_in(parent, jail_helper::make_private_dir)?;
        Ok(Self { path: made.path().to_path_buf(), _lock: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A directory that cannot be measured counts as too large.
    pub fn exceeds(&self, limit: u64) -> bool {
        let mut total = 0;
        let mut dirs = vec![self.path.clone()];
        while let Some(dir) = dirs.pop() {
            let entries = match fs::read_dir(dir) {
                Ok(entries) => entries,
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(_) => return true,
            };
            for entry in entries.flatten() {
                match entry.metadata() {
                    Ok(metadata) => {
                        total += metadata.len().max(ENTRY_BYTES);
                        dirs.extend(metadata.is_dir().then(|| entry.path()));
                    }
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    Err(_) => return true,
                }
                if total > limit {
                    return true;
                }
            }
        }
        false
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = remove(&self.path);
    }
}

/// `remove_dir_all` recurses, and a provider chooses the depth and the modes. This lifts each
/// directory to the top before emptying it.
fn remove(top: &Path) -> io::Result<()> {
    let mut dirs = vec![top.to_path_buf()];
    let mut names =
        (0u64..).map(|number| top.join(format!(".removing-{number}"))).filter(|name| !name.exists());
    while let Some(dir) = dirs.pop() {
        for entry in fs::read_dir(&dir)?.collect::<io::Result<Vec<_>>>()? {
            if !entry.file_type()?.is_dir() {
                // Windows removes a link to a directory as a directory.
                fs::remove_file(entry.path()).or_else(|_| fs::remove_dir(entry.path()))?;
            } else if let Some(lifted) = names.next() {
                jail_helper::make_private(&entry.path())?;
                fs::rename(entry.path(), &lifted)?;
                dirs.push(lifted);
            }
        }
        if dir != top {
            fs::remove_dir(dir)?;
        }
    }
    fs::remove_dir(top)
}

pub fn no_scratch(error: io::Error) -> protocol::Error {
    protocol::Code::JailUnavailable.because(format!(
        "cannot make a scratch directory: {error}. Set GLOVEBOX_RUNTIME_DIR to a writable directory"
    ))
}
