//! Refactorings. A planner makes a plan, and every plan is previewed and applied alike.

mod check;
mod rename;
pub mod reshape;
mod write;

use std::path::{Path, PathBuf};

use protocol::edit::{Plan, Render, Rendered};
use protocol::{Code, Result};
pub use rename::{Rename, rename};
pub use write::{apply, init_repository, recover};

use crate::{Context, Diagnostic};

pub struct Preview {
    pub rendered: Rendered,
    /// Where to run `git apply`.
    pub dir: PathBuf,
    /// What the change would add, at positions in the changed text.
    pub diagnostics: Vec<Diagnostic>,
}

/// `bystanders` are files that the plan leaves alone but might break.
pub async fn preview(cx: &Context, plan: Plan, bystanders: &[PathBuf]) -> Result<Preview> {
    let (rendered, dir) = render(cx, plan).await?;
    let diagnostics = check::added_diagnostics(cx, &rendered.rewrites, bystanders).await?;
    Ok(Preview { rendered, dir, diagnostics })
}

async fn render(cx: &Context, plan: Plan) -> Result<(Rendered, PathBuf)> {
    let dir = common_root(cx, &plan)?;
    Ok((cx.inspect(&Render { plan, dir: dir.clone() }).await??, dir))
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
