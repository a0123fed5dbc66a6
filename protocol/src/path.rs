//! The one spelling of a path, which every process must agree on.

use std::borrow::Cow;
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

    /// The links are followed here first, since Windows would follow one to a share. A share, by its name
    /// or as a mapped drive, is refused with `InvalidInput` before anything on it is opened.
    #[cfg(windows)]
    fn real_path(&self) -> io::Result<PathBuf> {
        use crate::drive_path::{DrivePath, Found, Refusal};

        let refused = |refusal| io::Error::new(io::ErrorKind::InvalidInput, format!("it {refusal}"));
        let parse = |path: PathBuf| DrivePath::parse(path.to_str().ok_or(Refusal::Character)?);
        let look = |path: &DrivePath| {
            if path.names().is_empty()
                && winsafe::GetDriveType(Some(&path.to_string())) == winsafe::co::DRIVE::REMOTE
            {
                return Found::Remote;
            }
            match std::fs::read_link(path.verbatim()) {
                Ok(target) => Found::Link(target.to_string_lossy().into()),
                Err(error) if error.kind() == io::ErrorKind::NotFound => Found::Nothing,
                Err(_) => Found::Entry(path.names().last().cloned().unwrap_or_default()),
            }
        };
        let path = parse(std::path::absolute(self)?).and_then(|path| path.resolve(look)).map_err(refused)?;
        let path = match std::fs::canonicalize(path.verbatim()) {
            // A container may not ask for a drive's letter, so there a name keeps the spelling it came in.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                std::fs::metadata(path.verbatim()).map(|_| path)?
            }
            stored => parse(stored?).map_err(refused)?,
        };
        Ok(path.to_string().into())
    }
}

/// Its outputs are data, so it is source code that is withheld where git ignores it.
pub fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"))
}

/// A policy names a program as Unix does, without `.exe`.
pub fn as_program(path: PathBuf) -> PathBuf {
    if cfg!(windows) && path.extension().is_none() { path.with_extension("exe") } else { path }
}

/// A relative path as git, diffs and patterns spell it: with slashes, on every system.
pub fn slashed(path: &Path) -> Cow<'_, str> {
    if path.is_relative() { all_slashed(path) } else { path.to_string_lossy() }
}

/// The same for an absolute path too, which is then fit for matching but not for showing.
pub fn all_slashed(path: &Path) -> Cow<'_, str> {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/").into() } else { text }
}

/// [`Path::starts_with`], for paths without `.` or a doubled separator. It is several times quicker.
pub fn is_within(path: &Path, dir: &Path) -> bool {
    let rest = path.as_os_str().as_encoded_bytes().strip_prefix(dir.as_os_str().as_encoded_bytes());
    rest.is_some_and(|rest| {
        rest.first().is_none_or(|it| std::path::is_separator((*it).into())) || dir.parent().is_none()
    })
}
