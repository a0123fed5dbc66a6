//! Moves a file or a directory. The inspector plans it, and the language server checks the result.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use messages::refile::{FileMove, PlanFileMove, Tie};
use protocol::{Code, Result};

use super::{Preview, preview_of};
use crate::{Context, Spot, count, first_of};

const MAX_PLACES_IN_GAP: usize = 3;
/// The new name is written into imports, where any other character could end a string or start code.
const PUNCTUATION: &str = " ._-+@~$()[],=";

pub struct MovedFile {
    pub from: PathBuf,
    pub to: PathBuf,
    pub preview: Preview,
    /// The places that name what moves, or may, and that stay as they are.
    pub left: BTreeMap<Spot, Tie>,
    /// Whether some of the files were out of their server's sight.
    pub is_partly_checked: bool,
}

pub async fn move_file(cx: &Context, from: &Path, to: &Path) -> Result<MovedFile> {
    let from = cx.locate(from).await?.path;
    let to = vacant(cx, to).await?;
    check_target(cx, &from, &to)?;
    let request = PlanFileMove { projects: cx.projects_around(&from).await?, from, to };
    let FileMove { plan, left, risks, skipped } = cx.with_tracked(&request.projects, &request).await??;
    // A file in a directory, and its twin, may each get a name that is a secret's.
    for path in plan.files.iter().filter_map(|edits| edits.to.as_ref()) {
        vacant(cx, path).await?;
    }
    cx.note().skip(skipped);
    risks.iter().for_each(|(file, risk)| cx.add_gap(format!("{} {risk}.", cx.label(file))));
    let left =
        BTreeMap::from_iter(left.into_iter().map(|(file, at, tie)| (Spot::new(file.as_path(), at), tie)));
    for tie in BTreeSet::from_iter(left.values().filter(|tie| **tie != Tie::Prose)) {
        let spots =
            Vec::from_iter(left.iter().filter(|(_, own)| *own == tie).map(|(spot, _)| cx.describe(spot)));
        let number = count(spots.len(), "place");
        cx.add_gap(format!("{number} {}: {}.", tie.explanation(), first_of(MAX_PLACES_IN_GAP, spots.iter())));
    }
    // ty takes only a file on disk for a module, so it would call every new import wrong.
    let is_python =
        |file: &Path| file.extension().is_some_and(|it| it == "py" || it == "pyi" || it == "ipynb");
    let is_partly_checked = plan.files.iter().any(|edits| is_python(&edits.file));
    let unread = plan.files.iter().filter(|edits| edits.base.is_none()).filter_map(|edits| edits.to.clone());
    let unread = BTreeSet::from_iter(unread);
    let mut preview = preview_of(cx, plan, &[], |file| !is_python(file) && !unread.contains(file)).await?;
    preview.diagnostics.retain(|added| !imports_one_of(added, &unread));
    preview.not_source = unread.into_iter().collect();
    Ok(MovedFile { from: request.from, to: request.to, preview, left, is_partly_checked })
}

/// A server is shown only sources, so it misses a JSON file at its new place.
fn imports_one_of(added: &crate::Diagnostic, files: &BTreeSet<PathBuf>) -> bool {
    let module = added.message.as_str().split('\'').nth(1).and_then(|module| module.rsplit('/').next());
    module.is_some_and(|name| files.iter().any(|file| file.ends_with(name)))
}

pub(super) async fn vacant(cx: &Context, path: &Path) -> Result<PathBuf> {
    let path = cx.locate_planned(path).await?.path;
    match cx.locate(&path).await {
        Err(error) if error.code == Code::FileNotFound => Ok(path),
        Err(error) => Err(error),
        Ok(_) => Err(Code::RefactoringRefused.because(format!(
            "{} already exists, and nothing is overwritten. Give the new path in full, under a name that is free",
            cx.label(&path)
        ))),
    }
}

fn check_target(cx: &Context, from: &Path, to: &Path) -> Result<()> {
    if let Some(outside) = [from, to].into_iter().find(|path| cx.root_of(path).is_none()) {
        return Err(Code::PathOutsideWorkspaceBoundary
            .because(format!("{} is not under a root, and files move only there", outside.display())));
    }
    if to.starts_with(from) {
        return Err(Code::InvalidArgument.because(format!("{} cannot move into itself", cx.label(from))));
    }
    let shared = from.iter().zip(to).take_while(|(old, new)| old == new).count();
    let new_names = String::from_iter(to.iter().skip(shared).map(|name| name.to_string_lossy()));
    match new_names.chars().find(|&c| !unicode_ident::is_xid_continue(c) && !PUNCTUATION.contains(c)) {
        Some(odd) => Err(Code::InvalidArgument.because(format!(
            "`targetFile` holds {odd:?}, which an import cannot spell safely. Use letters, digits and `{PUNCTUATION}`"
        ))),
        None => Ok(()),
    }
}
