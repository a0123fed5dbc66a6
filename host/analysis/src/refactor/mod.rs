//! Refactorings. A planner makes a plan, and every plan is previewed and applied alike.

pub(crate) mod check;
mod delete;
mod fix;
mod hidden;
mod move_file;
mod organized;
mod rename;
pub mod reshape;
pub(crate) mod server_edits;
mod write;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use delete::{Deletion, delete};
pub use fix::{fix, organize_imports, quick_fixes};
use messages::edit::{FileEdits, Plan, Render, Rendered};
pub use move_file::{MovedFile, move_file};
use protocol::write::{Compare, Comparison, Rewrite};
use protocol::{Code, Result};
pub use rename::{Rename, rename};
pub use write::{apply, init_repository, recover};

use crate::{Context, Diagnostic};

pub struct Preview {
    /// What would be written. It is private, so that nothing parts it from its comparison.
    rewrites: Vec<Rewrite>,
    pub comparison: Comparison,
    /// Where to run `git apply`.
    pub dir: PathBuf,
    /// What the change would add, at positions in the changed text.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that move and are no source, which the writer refuses.
    pub not_source: Vec<PathBuf>,
}

impl Preview {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.rewrites.iter().map(|rewrite| rewrite.file.as_path())
    }
}

/// `bystanders` are files that the plan leaves alone but might break.
pub async fn preview(cx: &Context, plan: Plan, bystanders: &[PathBuf]) -> Result<Preview> {
    preview_of(cx, plan, bystanders, |_| true).await
}

/// Only the files that are `is_checked` are shown to a server.
async fn preview_of(
    cx: &Context,
    plan: Plan,
    bystanders: &[PathBuf],
    is_checked: impl Fn(&Path) -> bool,
) -> Result<Preview> {
    let (Rendered { rewrites }, mut dir) = render(cx, plan).await?;
    if rewrites.iter().any(|rewrite| rewrite.from.is_some()) {
        // Git takes the paths of a diff that moves files from the top of the repository, wherever it runs.
        dir = cx.repository_around(&dir).unwrap_or(dir);
    }
    let checked = Vec::from_iter(rewrites.iter().filter(|rewrite| is_checked(&rewrite.file)).cloned());
    let (comparison, diagnostics) = tokio::try_join!(
        cx.ask(Compare { rewrites: rewrites.clone(), dir: dir.clone() }),
        check::added_diagnostics(cx, &checked, bystanders),
    )?;
    Ok(Preview { rewrites, comparison, dir, diagnostics, not_source: Vec::new() })
}

/// The rewrites are ordered by path, without the files that stay as they are.
async fn render(cx: &Context, plan: Plan) -> Result<(Rendered, PathBuf)> {
    let dir = common_root(cx, &plan)?;
    let ends = |edits: &FileEdits| match edits.to.clone() {
        Some(to) => (Some(edits.file.clone()), to),
        None => (None, edits.file.clone()),
    };
    let planned = BTreeSet::from_iter(plan.files.iter().map(ends));
    let Rendered { mut rewrites } = cx.inspect(&Render { plan }).await??;
    // Only the plan's files were checked to be the user's own.
    if rewrites.iter().any(|rewrite| !planned.contains(&(rewrite.from.clone(), rewrite.file.clone()))) {
        return Err(Code::ProviderFailed.because(
            "the inspector rewrote a file that is no part of the change. Run `glovebox daemon stop`, and call again",
        ));
    }
    rewrites.retain(|rewrite| rewrite.from.is_some() || rewrite.before.as_ref() != Some(&rewrite.after));
    rewrites.sort_by(|a, b| a.file.cmp(&b.file));
    Ok((Rendered { rewrites }, dir))
}

/// The root of the plan's files, or the directory that holds their roots.
fn common_root(cx: &Context, plan: &Plan) -> Result<PathBuf> {
    let mut common: Option<&Path> = None;
    for file in plan.files.iter().flat_map(|edits| edits.to.iter().chain([&edits.file])) {
        let is_own = cx.layout.languages.iter().all(|language| cx.is_own(&language.name, file));
        let root = cx.root_of(file).filter(|_| is_own).ok_or_else(|| {
            Code::RefactoringRefused
                .because(format!("{} belongs to a dependency, and those are never changed", cx.label(file)))
        })?;
        common = common.unwrap_or(root).ancestors().find(|dir| root.starts_with(dir));
    }
    common
        .map(Path::to_path_buf)
        .ok_or_else(|| Code::RefactoringRefused.because("there is nothing to change"))
}
