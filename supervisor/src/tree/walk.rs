//! Lists a subtree and gives each entry its kind, following no symlink.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use jail_helper::{Dir, FileKind, Stat, Watcher};
use policies::{Catalog, SecretList, is_git_dir};
use protocol::config::Limits;
use protocol::{Code, Result};

use super::entry::{Entry, Kind};

/// Views of other processes and of devices, which only a root of `/` would reach.
const KERNEL_DIRS: [&str; 3] = ["/proc", "/sys", "/dev"];

pub struct Walk<'a> {
    pub top: &'a Path,
    pub handle: Dir,
    pub secrets: &'a SecretList,
    pub catalog: &'a Catalog,
    pub limits: Limits,
    /// How many more entries the tree may hold.
    pub room: usize,
    /// Without one, stamps are all that shows a change.
    pub watcher: Option<&'a mut Watcher>,
}

pub fn matters_to_a_language(catalog: &Catalog, file: &Path) -> bool {
    catalog.languages().any(|(_, language)| language.depends_on(file))
}

impl Walk<'_> {
    /// The entry at a path, if there is one, and all beneath it. A directory precedes its entries,
    /// since whether a provider can reach them depends on it.
    pub fn subtree(&mut self, start: &Path) -> Result<Vec<(OsString, Entry)>> {
        let mut found = Vec::new();
        let mut dirs = Vec::new();
        if start == self.top {
            dirs.push(start.to_path_buf());
        } else if let Some(entry) =
            start.parent().and_then(|dir| self.open_dir(dir)).and_then(|dir| self.stat(&dir, start))
        {
            keep(start.to_path_buf(), entry, &mut found, &mut dirs);
        }
        while let Some(dir) = dirs.pop() {
            let (first_found, first_dir) = (found.len(), dirs.len());
            let entry = self.list(&dir, &mut found, &mut dirs).or_else(|| {
                found.truncate(first_found);
                dirs.truncate(first_dir);
                // One that is merely gone needs no rule, and its parent's watch reports it.
                let gone = dir.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
                (!gone).then_some(Entry::new(Kind::Withheld, 0))
            });
            found.splice(first_found..first_found, entry.map(|entry| (dir.into(), entry)));
            if found.len() + dirs.len() > self.room {
                return Err(Code::LimitExceeded.because(format!(
                    "{} holds more than {} files and directories. Choose a narrower root, or raise \
                     limits.tree_entries in config.toml",
                    self.top.display(),
                    self.limits.tree_entries
                )));
            }
        }
        Ok(found)
    }

    fn list(
        &mut self,
        path: &Path,
        found: &mut Vec<(OsString, Entry)>,
        dirs: &mut Vec<PathBuf>,
    ) -> Option<Entry> {
        if KERNEL_DIRS.iter().any(|dir| path.as_os_str() == *dir) {
            return None;
        }
        let dir = self.open_dir(path)?;
        // Watching first leaves no moment in which a change is neither listed nor reported.
        let watch = self.watcher.as_mut().and_then(|watcher| watcher.watch(&dir, path));
        let own = Entry { watch, ..Entry::new(Kind::Dir, dir.stat(Path::new("")).ok()?.inode) };
        for item in dir.entries().ok()? {
            let child = path.join(&item.name);
            let entry = match item.kind {
                Some(FileKind::Dir) if !is_git_dir(&item.name) => Some(Entry::new(Kind::Dir, item.inode)),
                Some(FileKind::File) if self.needs_no_stat(&child) => {
                    Some(Entry::new(Kind::File, item.inode))
                }
                _ => self.stat(&dir, &child),
            };
            if let Some(entry) = entry {
                keep(child, entry, found, dirs);
            }
        }
        Some(own)
    }

    fn needs_no_stat(&self, file: &Path) -> bool {
        let is_git = file.file_name().is_some_and(is_git_dir);
        self.watcher.is_some()
            && !is_git
            && !matters_to_a_language(self.catalog, file)
            && !self.secrets.matches(file)
    }

    fn stat(&self, dir: &Dir, path: &Path) -> Option<Entry> {
        let name = path.file_name()?;
        let stat = match dir.stat(name.as_ref()) {
            Ok(stat) => stat,
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(_) => return Some(Entry::new(Kind::Withheld, 0)),
        };
        let too_large = stat.bytes > self.limits.file_mb.bytes() && matters_to_a_language(self.catalog, path);
        let kind = match stat.kind {
            FileKind::Dir if is_git_dir(name) => Kind::GitDir,
            FileKind::File if is_git_dir(name) => Kind::GitFile,
            FileKind::Dir => Kind::Dir,
            FileKind::Link => Kind::Link,
            FileKind::File if !too_large && !self.secrets.matches(path) => Kind::File,
            // Opening one fails, and the jail cannot connect to it.
            FileKind::Socket => return None,
            _ => Kind::Withheld,
        };
        let mut entry = Entry::new(kind, stat.inode);
        if matches!(kind, Kind::File | Kind::Link) {
            entry.stamp = hash((stat.bytes, stat.modified, stat.changed));
        }
        if kind == Kind::File && self.watcher.is_none() && is_within_clock_tick(&stat) {
            entry.digest = self.digest(path);
        }
        Some(entry)
    }

    pub fn digest(&self, file: &Path) -> Option<u64> {
        let file = self.handle.open_file(file.strip_prefix(self.top).ok()?).ok()?;
        let mut content = Vec::new();
        file.take(self.limits.file_mb.bytes()).read_to_end(&mut content).ok()?;
        Some(hash(content))
    }

    fn open_dir(&self, path: &Path) -> Option<Dir> {
        self.handle.open_dir(path.strip_prefix(self.top).ok()?).ok()
    }
}

fn keep(path: PathBuf, entry: Entry, found: &mut Vec<(OsString, Entry)>, dirs: &mut Vec<PathBuf>) {
    match entry.kind {
        Kind::Dir => dirs.push(path),
        _ => found.push((path.into(), entry)),
    }
}

fn is_within_clock_tick(stat: &Stat) -> bool {
    let (seconds, nanoseconds) = stat.changed;
    // Some filesystems keep times to two seconds; the others follow the kernel's tick.
    let tick = if nanoseconds == 0 { Duration::from_secs(3) } else { Duration::from_millis(50) };
    let changed = UNIX_EPOCH + Duration::new(seconds.unsigned_abs(), nanoseconds as u32);
    !changed.elapsed().is_ok_and(|age| age > tick)
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
