//! Answers about a git repository, composed from its data and its working tree.

mod blame;
mod diff;
mod history;
mod status;

use std::path::{Component, Path, PathBuf};

pub use diff::Span;
pub(crate) use diff::{ChangedFile, changed_files};
pub use history::Comparison;
use messages::git::{Branch, Commit, FindCommit, Head, ListBranches, ReadHead};
use protocol::inspector::Method;
use protocol::{Code, Result};
pub use status::FileStatus;

use crate::Context;

/// A repository, and the part of it that a question is about.
pub struct Repository<'a> {
    cx: &'a Context,
    dir: PathBuf,
    /// A file or a directory, or empty for all.
    under: String,
}

impl<'a> Repository<'a> {
    /// The nearest repository around `file`, which need not exist, or else around `path`.
    pub async fn find(cx: &'a Context, path: Option<&Path>, file: Option<&Path>) -> Result<Self> {
        let (path, file) = match (path, file) {
            // `git log` takes a file as its path.
            (Some(path), None) if !cx.locate(path).await?.is_dir => (None, Some(path)),
            given => given,
        };
        let base = match (path, file) {
            (Some(path), _) => cx.locate_dir(path).await?,
            (None, Some(file)) if file.is_absolute() => PathBuf::new(),
            _ => default_directory(cx)?,
        };
        let target = match file {
            Some(file) => Some(cx.as_stored(resolve(cx, &base, file).await?).await),
            None => None,
        };
        // A submodule's own name is a file of the repository that holds it.
        let inner = target.as_deref().filter(|target| *target != base && !cx.roots().contains(*target));
        let start = inner.and_then(Path::parent).or(target.as_deref()).unwrap_or(&base);
        let dir = cx.project_of(start).ok_or_else(|| {
            Code::PathOutsideWorkspaceBoundary.because(format!(
                "{} is under no root. Only the user can add one, with --root",
                start.display()
            ))
        })?;
        let under =
            target.as_deref().and_then(|target| target.strip_prefix(dir).ok()).unwrap_or(Path::new(""));
        Ok(Self { cx, dir: dir.into(), under: protocol::slashed(under).into() })
    }

    async fn ask<T, M: Method<Answer = Result<T>>>(&self, request: M) -> Result<T> {
        self.cx.inspect(&request).await?
    }

    pub async fn head(&self) -> Result<Head> {
        self.ask(ReadHead { repository: self.dir.clone() }).await
    }

    pub async fn branches(&self, only_current: bool) -> Result<Vec<Branch>> {
        self.ask(ListBranches { repository: self.dir.clone(), only_current }).await
    }

    pub async fn commit(&self, revision: &str) -> Result<Commit> {
        match self.ask(FindCommit { repository: self.dir.clone(), revision: revision.trim().into() }).await {
            // The usual cause is a guess between `main` and `master`.
            Err(error) if error.code == Code::InvalidArgument => {
                let hint = match self.head().await {
                    Ok(Head { branch: Some(branch), commit: None, .. }) => format!(
                        ". The current branch, {branch}, has no commit yet, so commit first or leave the revision out"
                    ),
                    Ok(Head { branch: Some(branch), .. }) => format!(". The current branch is {branch}"),
                    _ => String::new(),
                };
                Err(error.code.because(error.message + &hint))
            }
            other => other,
        }
    }
}

fn default_directory(cx: &Context) -> Result<PathBuf> {
    let mut outermost = cx.roots().iter().filter(|root| cx.root_of(root) == Some(root));
    match (&cx.focus, outermost.next(), outermost.next()) {
        (Some(dir), ..) | (None, Some(dir), None) => Ok(dir.clone()),
        _ => Err(Code::InvalidArgument.because(format!(
            "there are several roots ({}). Give one as `path`",
            crate::gaps::some_of(cx.roots().iter().map(|root| root.display()))
        ))),
    }
}

/// Git knows a file by its name, so only the way to a root is resolved on disk.
async fn resolve(cx: &Context, base: &Path, file: &Path) -> Result<PathBuf> {
    let mut path = PathBuf::new();
    for part in base.join(file).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            _ => path.push(part),
        }
    }
    if cx.root_of(&path).is_some() {
        return Ok(path);
    }
    for dir in path.ancestors() {
        match cx.locate(dir).await {
            Ok(located) if located.is_dir => {
                return Ok(located
                    .path
                    .components()
                    .chain(path.components().skip(dir.components().count()))
                    .collect());
            }
            Err(error) if error.code == Code::PathOutsideWorkspaceBoundary => return Err(error),
            _ => {}
        }
    }
    Ok(path)
}
