//! The one spelling of a path, which every process must agree on.

use std::io;
use std::path::{Path, PathBuf};

pub trait RealPath {
    /// Absolute, without symlinks, and spelled as the filesystem does. Use it in place of `canonicalize`.
    fn real_path(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    #[cfg(target_os = "linux")]
    fn real_path(&self) -> io::Result<PathBuf> {
        self.canonicalize()
    }

    /// `realpath` settles `/private`, letter case and Unicode form. It leaves one more spelling: most of
    /// the data volume also appears at the top, which is how the sandbox knows it.
    #[cfg(target_os = "macos")]
    fn real_path(&self) -> io::Result<PathBuf> {
        use std::os::unix::fs::MetadataExt;

        let path = self.canonicalize()?;
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let at_top = path.strip_prefix("/System/Volumes/Data").ok().map(|rest| Path::new("/").join(rest));
        let at_top = at_top.filter(|at_top| identity(at_top) == identity(&path));
        at_top.map_or(Ok(path), |at_top| at_top.canonicalize())
    }
}
