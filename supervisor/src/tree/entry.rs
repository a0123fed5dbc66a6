//! One name in the tree.

use jail_helper::Watch;
use lsp::Form;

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
        self.form() == Form::Hidden
    }

    pub fn form(self) -> Form {
        match self {
            Self::Dir => Form::Dir,
            Self::File => Form::File,
            Self::Link => Form::Link,
            Self::GitDir | Self::GitFile | Self::Withheld => Form::Hidden,
        }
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
