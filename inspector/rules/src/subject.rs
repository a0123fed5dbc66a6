//! What a rule may look at.

pub struct File<'a> {
    /// Relative to the repository's top, with `/` between its parts.
    pub path: &'a str,
    /// Without a byte order mark. Bytes that are not UTF-8 have become U+FFFD.
    pub text: &'a str,
    pub repository: &'a dyn Repository,
}

/// The other files of the same revision, for rules that follow a command into its script.
pub trait Repository: Sync {
    /// Whether the repository itself supplies a file or directory at this path.
    fn holds(&self, path: &str) -> bool;
    /// Follows symlinks inside the repository.
    fn read(&self, path: &str) -> Option<String>;
}
