//! Refactorings. A planner makes a plan, and every plan is previewed and applied alike.

pub(crate) mod check;
mod fix;
mod hidden;
mod rename;
pub mod reshape;
mod server_edits;
mod write;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use fix::quick_fixes;
use messages::edit::{Plan, Render, Rendered};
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
}

impl Preview {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.rewrites.iter().map(|rewrite| rewrite.file.as_path())
    }
}

/// `bystanders` are files that the plan leaves alone but might break.
pub async fn preview(cx: &Context, plan: Plan, bystanders: &[PathBuf]) -> Result<Preview> {
    let (Rendered { rewrites }, dir) = render(cx, plan).await?;
    let (comparison, diagnostics) = tokio::try_join!(
        cx.ask(Compare { rewrites: rewrites.clone(), dir: dir.clone() }),
        check::added_diagnostics(cx, &rewrites, bystanders),
    )?;
    Ok(Preview { rewrites, comparison, dir, diagnostics })
}

/// The rewrites are ordered by path, without the files that stay as they are.
async fn render(cx: &Context, plan: Plan) -> Result<(Rendered, PathBuf)> {
    let dir = common_root(cx, &plan)?;
    let planned: BTreeSet<_> = plan.files.iter().map(|edits| edits.file.clone()).collect();
    let Rendered { mut rewrites } = cx.inspect(&Render { plan }).await??;
    // Only the plan's files were checked to be the user's own.
    if rewrites.iter().any(|rewrite| !planned.contains(&rewrite.file)) {
        return Err(Code::ProviderFailed.because(
            "the inspector rewrote a file that is no part of the change. Run `glovebox daemon stop`, and call again",
        ));
    }
    rewrites.retain(|rewrite| rewrite.before.as_deref().unwrap_or_default() != rewrite.after);
    rewrites.sort_by(|a, b| a.file.cmp(&b.file));
    Ok((Rendered { rewrites }, dir))
}

/// The root of the plan's files, or the directory that holds their roots.
fn common_root(cx: &Context, plan: &Plan) -> Result<PathBuf> {
    let mut common: Option<&Path> = None;
    for file in plan.files.iter().map(|edits| &edits.file) {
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
