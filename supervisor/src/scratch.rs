//! The private directories that providers write in.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jail_helper::{PrivateDir, lockable};
use protocol::RealPath;

use crate::RuntimeDir;

/// What an entry costs at least, so that empty files count too.
const ENTRY_BYTES: u64 = 4096;

/// A directory that is removed when this is dropped.
pub struct Scratch {
    path: PathBuf,
    home: Arc<Home>,
}

/// The directory for all of one process's providers.
struct Home {
    /// The directory that keeps other users out: the runtime directory, or else this one.
    private: PathBuf,
    path: PathBuf,
    /// Shows other processes that the directory's owner is alive.
    lock: Mutex<Option<File>>,
}

impl Scratch {
    /// The directory for all of this process's providers. Those of dead processes are cleared.
    pub fn for_process(runtime: Option<&RuntimeDir>) -> io::Result<Self> {
        let parent = runtime.map_or_else(|| std::env::temp_dir().real_path(), |it| it.subdir("scratch"))?;
        // Keeps a sweep away from a directory that is made but not yet locked.
        let turn =
            runtime.map(|_| lockable(&parent).and_then(|turn| turn.lock().map(|()| turn))).transpose()?;
        for other in turn.iter().flat_map(|_| fs::read_dir(&parent)).flatten().flatten().map(|it| it.path()) {
            if lockable(&other).is_ok_and(|dir| dir.try_lock().is_ok()) {
                let _ = remove(&other);
            }
        }
        let path = make_inside(&parent)?;
        let private = runtime.map_or(path.as_path(), RuntimeDir::path).to_path_buf();
        let home = Home { private, path: path.clone(), lock: Mutex::default() };
        home.claim().map(|()| Self { path, home: Arc::new(home) })
    }

    /// A temp cleaner may have removed this directory, or any around it.
    pub fn child(&self) -> io::Result<Self> {
        if !self.path.is_dir() {
            self.home.claim()?;
            jail_helper::make_private_dirs(&self.path)?;
        }
        Ok(Self { path: make_inside(&self.path)?, home: self.home.clone() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A directory that cannot be measured counts as too large.
    pub fn exceeds(dir: PathBuf, limit: u64) -> bool {
        let mut total = 0;
        let mut dirs = vec![dir];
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

impl Home {
    fn claim(&self) -> io::Result<()> {
        let mut held = crate::lock(&self.lock);
        if held.is_none() || !self.path.is_dir() {
            PrivateDir::claim(&self.private)?;
            jail_helper::make_private_dirs(&self.path)?;
            held.insert(lockable(&self.path)?).lock()?;
        }
        Ok(())
    }
}

fn make_inside(parent: &Path) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    Ok(builder.prefix("").disable_cleanup(true).make_in(parent, jail_helper::make_private_dir)?.path().into())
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
