//! Decides which paths a connection may read, and reads them.

use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jail_helper::{Dir, FileKind};
use lsp::read::CheckedFile;
use policies::{SecretList, ShownIgnored, git_data};
use protocol::config::Megabytes;
use protocol::ipc::Session;
use protocol::text::{self, Decoded};
use protocol::{Code, Error, Result};

#[derive(Clone)]
pub struct Boundary {
    roots: BTreeSet<PathBuf>,
    /// The roots, the read grants and the providers' own libraries.
    readable: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// The libraries of one connection's toolchains.
    toolchains: BTreeSet<PathBuf>,
    pub secrets: SecretList,
    pub unsaved: lsp::Unsaved,
    file_limit: Megabytes,
}

/// A canonical path inside the boundary. Only [`Boundary::check`] makes one.
#[derive(Debug, Clone)]
pub struct Checked {
    top: PathBuf,
    path: PathBuf,
    file_limit: Megabytes,
    /// An editor's text, which stands in for the disk's.
    unsaved: Option<Arc<str>>,
}

impl Boundary {
    pub fn new(session: &Session) -> Result<Self> {
        // Only the inspector matches these patterns, but a bad one must fail every call.
        ShownIgnored::new(&session.config.secrets)?;
        Ok(Self {
            roots: session.roots.clone(),
            readable: Arc::new(Mutex::new(&session.roots | &session.reads)),
            toolchains: BTreeSet::new(),
            secrets: SecretList::new(&session.config.secrets)?,
            unsaved: lsp::Unsaved::default(),
            file_limit: session.config.limits.file_mb,
        })
    }

    pub fn add_library(&self, dir: PathBuf) {
        crate::lock(&self.readable).insert(dir);
    }

    /// Unlike [`Self::add_library`], this leaves other copies as they are.
    pub fn widen(&mut self, libraries: Vec<PathBuf>) {
        self.toolchains.extend(libraries);
    }

    /// Judges an absolute path by where it leads. Whether it exists makes no difference.
    pub fn check(&self, spelled: &Path) -> Result<Checked> {
        let path = follow_symlinks(spelled)?;
        // The outermost directory sorts first, so that no `.git` between two of them is overlooked.
        let top = crate::lock(&self.readable)
            .union(&self.toolchains)
            .find(|top| protocol::is_within(&path, top))
            .cloned();
        let Some(top) = top.filter(|_| spelled.is_absolute()) else {
            let roots: Vec<_> = self.roots.iter().map(|root| root.to_string_lossy()).collect();
            return Err(Code::PathOutsideWorkspaceBoundary.because(format!(
                "{} leads outside the workspace ({}). Only the user can add a directory, with --root or --read",
                spelled.display(),
                roots.join(", ")
            )));
        };
        let checked =
            Checked { top, unsaved: self.unsaved.text_of(&path), path, file_limit: self.file_limit };
        if git_data::covers(&checked.top, &checked.path) {
            return Err(Code::PathIsSecret
                .because(format!("{} is git's own data, which is withheld", spelled.display())));
        }
        if (self.secrets.matches(&checked.path)
            || (checked.path.as_os_str() != spelled && self.secrets.matches(spelled)))
            && !checked.path.is_dir()
        {
            return Err(Code::PathIsSecret.because(format!(
                "{} is withheld as a secret. Only the user can open it, with secrets.exempt in config.toml",
                spelled.display()
            )));
        }
        Ok(checked)
    }

    /// Finds an existing file or directory by a path that is absolute or relative to a root.
    pub fn locate(&self, spelled: &Path) -> Result<(Checked, bool)> {
        let mut found: Vec<(Checked, bool)> = Vec::new();
        let mut failures = Vec::new();
        for root in &self.roots {
            match self.check(&root.join(spelled)).and_then(|checked| Ok((checked.is_dir()?, checked))) {
                Ok((_, checked)) if found.iter().any(|(other, _)| other.path == checked.path) => {}
                Ok((is_dir, checked)) => found.push((checked, is_dir)),
                Err(error) => failures.push(error),
            }
        }
        if let [(first, _), (second, _), ..] = found.as_slice() {
            return Err(Code::InvalidArgument.because(format!(
                "{} exists under two roots, as {} and {}. Give the absolute path",
                spelled.display(),
                first.path.display(),
                second.path.display()
            )));
        }
        let most_telling = || failures.into_iter().min_by_key(|error| error.code == Code::FileNotFound);
        found.pop().ok_or_else(|| most_telling().unwrap_or(Code::NoWorkspaceRoot.because("there is no root")))
    }

    /// Where a file that does not exist would be.
    pub fn locate_new(&self, spelled: &Path) -> Result<Checked> {
        match self.roots.first().filter(|_| self.roots.len() == 1 || spelled.is_absolute()) {
            Some(root) => self.check(&root.join(spelled)),
            None => Err(Code::InvalidArgument.because(format!(
                "{} does not exist, and there are several roots. Give the absolute path",
                spelled.display()
            ))),
        }
    }
}

impl Checked {
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn relative(&self) -> &Path {
        self.path.strip_prefix(&self.top).unwrap_or(&self.path)
    }

    /// The check only advises. This enforces it: a symlink that has appeared since fails the open.
    fn beneath_top<T>(&self, open: fn(&Dir, &Path) -> io::Result<T>) -> Result<T> {
        Dir::open_canonical(&self.top)
            .and_then(|top| open(&top, self.relative()))
            .map_err(|error| self.failure(error))
    }

    fn is_dir(&self) -> Result<bool> {
        if self.unsaved.is_some() {
            return Ok(false);
        }
        match self.beneath_top(Dir::stat)?.kind {
            FileKind::Link => Err(self.met_symlink()),
            kind => Ok(kind == FileKind::Dir),
        }
    }

    fn met_symlink(&self) -> Error {
        Code::FileUnreadable.because(format!(
            "{} is a symlink that loops, or that appeared as it was read",
            self.path.display()
        ))
    }

    /// Opens a regular file. A FIFO cannot block this.
    pub fn open_regular(&self) -> Result<(File, u64)> {
        let file = self.beneath_top(Dir::open_file)?;
        let metadata = file.metadata().map_err(|error| self.failure(error))?;
        if !metadata.is_file() {
            return Err(
                Code::FileUnreadable.because(format!("{} is not a regular file", self.path.display()))
            );
        }
        Ok((file, metadata.len()))
    }
}

impl CheckedFile for Checked {
    fn path(&self) -> &Path {
        &self.path
    }

    fn unsaved(&self) -> Option<&str> {
        self.unsaved.as_deref()
    }

    fn stream(&self) -> Result<(Box<dyn Read + Send>, u64)> {
        let (file, _) = self.open_regular()?;
        let stat = jail_helper::stat_of(&file).map_err(|error| self.failure(error))?;
        let stamp =
            BuildHasherDefault::<DefaultHasher>::new().hash_one((stat.inode, stat.bytes, stat.changed));
        Ok((Box::new(file), stamp))
    }

    fn saved_text(&self) -> Result<String> {
        let (file, length) = self.open_regular()?;
        let limit = self.file_limit.bytes();
        if length > limit {
            return Err(Code::LimitExceeded.because(format!(
                "{} is larger than {} MB. Raise limits.file_mb in config.toml to read it",
                self.path.display(),
                self.file_limit.0
            )));
        }
        let mut bytes = Vec::with_capacity(length as usize + 1);
        file.take(limit).read_to_end(&mut bytes).map_err(|error| self.failure(error))?;
        match text::decode(&bytes) {
            Decoded { is_lossy: true, .. } => Err(self.failure(io::ErrorKind::InvalidData.into())),
            decoded => Ok(decoded.text.into_owned()),
        }
    }

    fn failure(&self, error: io::Error) -> Error {
        let path = self.path.display();
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Code::FileNotFound.because(format!(
                "{path} does not exist. Give a path that is absolute or relative to a root"
            )),
            io::ErrorKind::InvalidData => {
                Code::FileUnreadable.because(format!("{path} is not UTF-8. Save it as UTF-8"))
            }
            _ if jail_helper::is_symlink_refusal(&error) => self.met_symlink(),
            _ => Code::FileUnreadable.because(format!("cannot read {path}: {error}")),
        }
    }
}

/// Resolves as the kernel would, but passes through what does not exist, so that the result tells
/// nothing about which outside paths do. A loop ends at one of its links.
#[cfg(unix)]
pub fn follow_symlinks(path: &Path) -> Result<PathBuf> {
    use std::path::Component;

    /// As in Linux.
    const MAX_SYMLINKS: usize = 40;

    // Two calls show that a path holds no symlink, however long it is.
    let is_plain_dir = |dir: &Path| dir.is_absolute() && Dir::open_canonical(dir).is_ok();
    if !path.components().any(|step| step == Component::ParentDir) && path.parent().is_some_and(is_plain_dir)
    {
        let path = PathBuf::from_iter(path.components());
        if !path.is_symlink() {
            return Ok(jail_helper::true_spelling(path));
        }
    }
    let mut resolved = PathBuf::from("/");
    let mut rest = path.to_path_buf();
    let mut links = 0;
    'rest: loop {
        let mut components = rest.components();
        while let Some(component) = components.next() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(resolved.pop()),
                Component::Prefix(_) | Component::RootDir => resolved.push(component),
                Component::Normal(name) => {
                    resolved.push(name);
                    let Ok(target) = std::fs::read_link(&resolved) else { continue };
                    links += 1;
                    if links > MAX_SYMLINKS {
                        return Ok(resolved);
                    }
                    resolved.pop();
                    rest = target.join(components.as_path());
                    continue 'rest;
                }
            }
        }
        return Ok(jail_helper::true_spelling(resolved));
    }
}

/// A share or a device lies outside every root, and is refused before it is touched.
#[cfg(windows)]
pub fn follow_symlinks(path: &Path) -> Result<PathBuf> {
    jail_helper::resolve(path).map_err(|refusal| {
        Code::PathOutsideWorkspaceBoundary.because(format!("{} {refusal}", path.display()))
    })
}

#[cfg(all(test, unix))]
mod tests;
