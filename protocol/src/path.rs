//! The one spelling of a path, which every process must agree on.

use std::io;
use std::path::{Path, PathBuf};

pub trait RealPath {
    /// Absolute, without symlinks, and spelled as the filesystem does. Use it in place of `canonicalize`.
    fn real_path(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        self.canonicalize()
    }
}
