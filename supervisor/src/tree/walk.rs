//! Lists a subtree and gives each entry its kind, following no symlink.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use jail_helper::open_beneath;
use nix::dir::{Dir, Type};
use nix::fcntl::{AtFlags, OFlag};
use nix::sys::stat::{FileStat, SFlag, fstat, fstatat};
use policies::{SecretList, is_git_dir};
use protocol::config::Limits;
use protocol::{Code, Result};

use super::entry::{Entry, Kind};
use super::watcher::Watcher;

/// Views of other processes and of devices, which only a root of `/` would reach.
const KERNEL_DIRS: [&str; 3] = ["/proc", "/sys", "/dev"];

pub struct Walk<'a> {
    pub top: &'a Path,
    pub handle: OwnedFd,
    pub secrets: &'a SecretList,
    pub limits: Limits,
    /// How many more entries the tree may hold.
    pub room: usize,
    /// Without one, stamps are all that shows a change.
    pub watcher: Option<&'a mut Watcher>,
}

pub fn matters_to_a_language(file: &Path) -> bool {
    policies::languages().any(|(_, language)| language.depends_on(file))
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
            start.parent().and_then(|dir| self.open(dir, OFlag::O_PATH)).and_then(|dir| self.stat(dir, start))
        {
            keep(start.to_path_buf(), entry, &mut found, &mut dirs);
        }
        while let Some(dir) = dirs.pop() {
            let (first_found, first_dir) = (found.len(), dirs.len());
            let entry = self.list(&dir, &mut found, &mut dirs).or_else(|| {
                found.truncate(first_found);
                dirs.truncate(first_dir);
                // One that is merely gone needs no rule, and its parent's watch reports it.
                let gone =
                    dir.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound);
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
        let handle = self.open(path, OFlag::O_RDONLY | OFlag::O_DIRECTORY)?;
        // Watching first leaves no moment in which a change is neither listed nor reported.
        let watch = self.watcher.as_mut().and_then(|watcher| watcher.watch(&handle, path));
        let own = Entry { watch, ..Entry::new(Kind::Dir, fstat(&handle).ok()?.st_ino) };
        let mut dir = Dir::from_fd(handle).ok()?;
        for item in dir.iter().collect::<Result<Vec<_>, _>>().ok()? {
            let name = OsStr::from_bytes(item.file_name().to_bytes());
            if name == "." || name == ".." {
                continue;
            }
            let child = path.join(name);
            let entry = match item.file_type() {
                Some(Type::Directory) if !is_git_dir(name) => Some(Entry::new(Kind::Dir, item.ino())),
                Some(Type::File) if self.needs_no_stat(&child) => Some(Entry::new(Kind::File, item.ino())),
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
        self.watcher.is_some() && !is_git && !matters_to_a_language(file) && !self.secrets.matches(file)
    }

    fn stat(&self, dir: impl AsFd, path: &Path) -> Option<Entry> {
        let name = path.file_name()?;
        let stat = match fstatat(dir, name, AtFlags::AT_SYMLINK_NOFOLLOW) {
            Ok(stat) => stat,
            Err(nix::errno::Errno::ENOENT) => return None,
            Err(_) => return Some(Entry::new(Kind::Withheld, 0)),
        };
        let too_large =
            stat.st_size.unsigned_abs() > self.limits.file_mb.bytes() && matters_to_a_language(path);
        let kind = match SFlag::from_bits_truncate(stat.st_mode) & SFlag::S_IFMT {
            SFlag::S_IFDIR if is_git_dir(name) => Kind::GitDir,
            SFlag::S_IFREG if is_git_dir(name) => Kind::GitFile,
            SFlag::S_IFDIR => Kind::Dir,
            SFlag::S_IFLNK => Kind::Link,
            SFlag::S_IFREG if !too_large && !self.secrets.matches(path) => Kind::File,
            // Opening one fails, and the jail cannot connect to it.
            SFlag::S_IFSOCK => return None,
            _ => Kind::Withheld,
        };
        let mut entry = Entry::new(kind, stat.st_ino);
        if matches!(kind, Kind::File | Kind::Link) {
            entry.stamp =
                hash((stat.st_size, stat.st_mtime, stat.st_mtime_nsec, stat.st_ctime, stat.st_ctime_nsec));
        }
        if kind == Kind::File && self.watcher.is_none() && is_within_clock_tick(&stat) {
            entry.digest = self.digest(path);
        }
        Some(entry)
    }

    pub fn digest(&self, file: &Path) -> Option<u64> {
        let file = File::from(self.open(file, OFlag::O_RDONLY | OFlag::O_NONBLOCK)?);
        let mut content = Vec::new();
        file.take(self.limits.file_mb.bytes()).read_to_end(&mut content).ok()?;
        Some(hash(content))
    }

    fn open(&self, path: &Path, flags: OFlag) -> Option<OwnedFd> {
        open_beneath(&self.handle, path.strip_prefix(self.top).ok()?, flags).ok()
    }
}

fn keep(path: PathBuf, entry: Entry, found: &mut Vec<(OsString, Entry)>, dirs: &mut Vec<PathBuf>) {
    match entry.kind {
        Kind::Dir => dirs.push(path),
        _ => found.push((path.into(), entry)),
    }
}

fn is_within_clock_tick(stat: &FileStat) -> bool {
    // Some filesystems keep times to two seconds; the others follow the kernel's tick.
    let tick = if stat.st_ctime_nsec == 0 { Duration::from_secs(3) } else { Duration::from_millis(50) };
    let changed = UNIX_EPOCH + Duration::new(stat.st_ctime.unsigned_abs(), stat.st_ctime_nsec as u32);
    !changed.elapsed().is_ok_and(|age| age > tick)
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
