//! The diagnostics that a change would add.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use messages::inspect::Skipped;
use protocol::Result;
use protocol::ipc::Located;
use protocol::position::without_bom;
use protocol::write::Rewrite;

use crate::diagnostics::ByServer;
use crate::server::Server;
use crate::{Context, Diagnostic};

/// The files at one end of a change, where they differ from the disk.
#[derive(Default)]
pub struct Version {
    pub texts: Vec<(PathBuf, String)>,
    /// Files that only the other end has.
    pub absent: BTreeSet<PathBuf>,
}

impl Version {
    fn after(rewrites: &[Rewrite]) -> Self {
        let text = |rewrite: &Rewrite| (rewrite.file.clone(), without_bom(&rewrite.after).to_owned());
        Self { texts: rewrites.iter().map(text).collect(), absent: BTreeSet::new() }
    }
}

pub async fn added_diagnostics(
    cx: &Context,
    rewrites: &[Rewrite],
    bystanders: &[PathBuf],
) -> Result<Vec<Diagnostic>> {
    let created = rewrites.iter().filter(|rewrite| rewrite.before.is_none());
    let old = Version { texts: Vec::new(), absent: created.map(|rewrite| rewrite.file.clone()).collect() };
    let files = Vec::from_iter(rewrites.iter().map(|rewrite| &rewrite.file).chain(bystanders));
    added_between(cx, &old, &Version::after(rewrites), &files).await
}

pub async fn added_between(
    cx: &Context,
    old: &Version,
    new: &Version,
    files: &[&PathBuf],
) -> Result<Vec<Diagnostic>> {
    let mut work = ByServer::new();
    for &file in files {
        match cx.locate_planned(file).await? {
            Located { language: Some(language), .. } if cx.no_server(&language).is_none() => {
                let project = cx.server(&language, file).project;
                work.entry((language, project)).or_default().insert(file.clone());
            }
            _ => cx.note().skip([unchecked(file, "no language server reads it")]),
        }
    }
    let mut added = Vec::new();
    for ((language, project), files) in work {
        let server = cx.server(&language, &project);
        let before = pull(&server.seeing(old), files.difference(&old.absent)).await?;
        let mut after = pull(&server.seeing(new), files.difference(&new.absent)).await?;
        // An import of a package that is not installed may be copied to another file.
        after.retain(|item| {
            !(server.is_missing_import(item) && before.iter().any(|old| old.message == item.message))
        });
        added.extend(without(before, after));
    }
    added.sort();
    Ok(added)
}

impl Server<'_> {
    /// The same server, answering as if the files had been rewritten.
    pub(super) fn imagining(&self, rewrites: &[Rewrite]) -> Self {
        self.seeing(&Version::after(rewrites))
    }

    pub(crate) fn seeing(&self, version: &Version) -> Self {
        Self { overlay: Arc::new(version.texts.clone()), ..self.clone() }
    }
}

/// ty takes only a file on disk for a module, so it resolves no import of a new file, and no
/// relative import in one.
pub fn needs_the_disk(missing: &Diagnostic, new_file: &Path) -> bool {
    let Some(module) = missing.message.as_str().split('`').nth(1) else { return false };
    let name = module.rsplit('.').next().unwrap_or(module);
    let path =
        if new_file.ends_with("__init__.py") { new_file.parent().unwrap_or(new_file) } else { new_file };
    path.file_stem().is_some_and(|stem| stem == name)
        || (*missing.spot.file == *new_file && module.starts_with('.'))
}

async fn pull(server: &Server<'_>, files: impl Iterator<Item = &PathBuf>) -> Result<Vec<Diagnostic>> {
    let (found, failures) = server.diagnose(&files.cloned().collect::<Vec<_>>()).await?;
    server.cx.note().skip(failures.iter().map(|(file, error)| unchecked(file, &error.message)));
    Ok(found)
}

fn unchecked(file: &Path, cause: &str) -> Skipped {
    Skipped { file: file.into(), reason: format!("for new diagnostics, since {cause}") }
}

/// Each old diagnostic accounts for one new one, the likeliest first.
fn without(mut old: Vec<Diagnostic>, mut new: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let line = |item: &Diagnostic| item.spot.line_start();
    cancel(&mut old, &mut new, |item| (line(item), item.message.clone()));
    // Code that moved keeps its message, in its own file or another.
    cancel(&mut old, &mut new, |item| (item.spot.file.clone(), item.message.clone()));
    cancel(&mut old, &mut new, |item| item.message.clone());
    // A message that quotes a renamed name keeps its line.
    cancel(&mut old, &mut new, line);
    new
}

fn cancel<K: Hash + Eq>(
    old: &mut Vec<Diagnostic>,
    new: &mut Vec<Diagnostic>,
    key: impl Fn(&Diagnostic) -> K,
) {
    let key = |item: &Diagnostic| (item.severity, item.code.clone(), key(item));
    let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
    for item in old.drain(..) {
        waiting.entry(key(&item)).or_default().push(item);
    }
    new.retain(|item| waiting.get_mut(&key(item)).and_then(Vec::pop).is_none());
    old.extend(waiting.into_values().flatten());
    old.sort();
}
