//! One name in the tree, and a change to it.

use std::path::PathBuf;

use jail_helper::Watch;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Dir,
    File,
    Link,
    /// A `.git`, or an entry that git owns in a directory of its own under another name.
    GitDir,
    GitFile,
    /// Never granted: a secret, a FIFO or device that would hang a reader, a source file over the
    /// size limit, or a directory that could not be searched for those.
    Withheld,
}

impl Kind {
    pub fn is_hidden(self) -> bool {
        matches!(self, Self::GitDir | Self::GitFile | Self::Withheld)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub kind: Kind,
    pub inode: u64,
    /// A hash of the size and times, or 0 where events make it needless.
    pub stamp: u64,
    /// A hash of the content, while it is so new that a further write might leave the stamp as it is.
    pub digest: Option<u64>,
    pub watch: Option<Watch>,
}

impl Entry {
    pub fn new(kind: Kind, inode: u64) -> Self {
        Self { kind, inode, stamp: 0, digest: None, watch: None }
    }
}

#[derive(Debug, Clone)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<Kind>,
    pub after: Option<Kind>,
    /// The name leads to another inode now, which no rule bound to the old one covers.
    pub replaced: bool,
    /// The path is a root or a read grant itself.
    pub is_top: bool,
    /// Other paths to the same file, through symlinks.
    pub aliases: Vec<PathBuf>,
}

impl Change {
    /// Whether rules made before this change could let a provider read what it must not.
    pub fn exposes(&self) -> bool {
        // Git saves each of its files by replacing it, in a directory that is granted entry by entry.
        let is_saved_by_git = [self.before, self.after] == [Some(Kind::GitFile); 2];
        self.replaced && !is_saved_by_git && self.after.is_some_and(Kind::is_hidden)
    }

    /// Emacs marks a file as being edited with a symlink, which is no change to the project.
    pub fn relinks(&self) -> bool {
        let is_lock = self.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".#"));
        [self.before, self.after].contains(&Some(Kind::Link)) && !is_lock
    }

    pub fn is_of_dir(&self) -> bool {
        self.after.or(self.before) == Some(Kind::Dir)
    }
}
