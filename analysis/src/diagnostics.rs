//! A file's, a directory's or the workspace's errors. They are pulled file by file, so an answer
//! exists only once the server has checked the present text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_types::{DiagnosticSeverity, FullDocumentDiagnosticReport, NumberOrString};
use protocol::inspect::{ListFiles, ListImports, Scope, Skipped};
use protocol::{Result, Shown};
use serde::Serialize;

use crate::server::{Server, document, position};
use crate::{Context, Spot};

const FILES_PER_BATCH: usize = 100;
const MAX_MESSAGE_BYTES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Information,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub spot: Spot,
    pub code: Option<String>,
    pub message: Shown,
}

/// Returns the diagnostics, errors first, and the number of files checked.
pub async fn diagnostics(cx: &Context, path: Option<&Path>) -> Result<(Vec<Diagnostic>, usize)> {
    cx.note().every_notice_matters = true;
    let located = match path {
        Some(path) => Some(cx.locate(path).await?),
        None => None,
    };
    let mut work: BTreeMap<(String, PathBuf), BTreeSet<PathBuf>> = BTreeMap::new();
    let mut assign = |language: &str, file: PathBuf| {
        work.entry((language.into(), cx.server(language, &file).project)).or_default().insert(file);
    };
    let is_one_file = located.as_ref().is_some_and(|located| !located.is_dir);
    if let Some(file) = path.filter(|_| is_one_file) {
        cx.locate_source(file).await?;
    }
    match located {
        Some(protocol::ipc::Located { path, language: Some(language), .. }) => {
            if !cx.is_own(&language, &path) {
                let reason = "a server may check only the workspace's own files".into();
                cx.note().skip([Skipped { file: path.clone(), reason }]);
            }
            assign(&language, path);
        }
        other => {
            let dir = other.map(|located| located.path).or(cx.focus.clone());
            for dir in dir.map_or_else(|| cx.roots().clone(), |dir| [dir].into()) {
                sources_under(cx, &dir)
                    .await?
                    .into_iter()
                    .for_each(|(language, file)| assign(language, file));
            }
        }
    }
    let total: usize = work.values().map(BTreeSet::len).sum();
    if total == 0 {
        cx.note().add(
            "There is no source file here that a language server handles, outside ignored directories."
                .into(),
        );
    }
    let (mut found, mut checked, mut seen) = (Vec::new(), 0, 0);
    for ((language, project), files) in work {
        let server = Server { cx, language, project, overlay: Default::default() };
        if let Some(reason) = &cx.traits(&server.language).unchecked {
            cx.note().add(format!("There may be more errors: {reason}."));
        }
        for batch in files.into_iter().collect::<Vec<_>>().chunks(FILES_PER_BATCH) {
            let calls = batch.iter().map(|file| document(file)).collect();
            let answers = match server
                .batch::<FullDocumentDiagnosticReport>("textDocument/diagnostic", calls, Vec::new())
                .await
            {
                Err(_) if cx.is_late() && checked > 0 => break,
                other => other?,
            };
            let mut items = Vec::new();
            for (file, result) in batch.iter().zip(answers.results) {
                match result {
                    Ok(report) => {
                        checked += 1;
                        items.extend(report.items.into_iter().filter_map(|item| convert(file, item)));
                    }
                    Err(error) if is_one_file => return Err(error),
                    Err(error) => cx.note().skip([Skipped { file: file.clone(), reason: error.message }]),
                }
            }
            found.extend(fold_missing_imports(&server, items).await?);
            seen += batch.len();
            cx.progress(format!("checked {seen} of {total} files"));
        }
    }
    if seen < total {
        cx.note().add(format!("Time ran out after {seen} of {total} files. Ask for a smaller directory, or raise limits.answer_seconds in config.toml."));
    }
    found.sort();
    found.dedup();
    Ok((found, checked))
}

async fn sources_under<'a>(cx: &'a Context, dir: &Path) -> Result<Vec<(&'a str, PathBuf)>> {
    let mut projects = cx.projects_around(dir).await?;
    let separate = cx.separate_projects(&projects, Some(dir)).collect::<Vec<_>>();
    let separate = cx.with_submodules(separate).await?;
    let mut sources = Vec::new();
    // Separate checkouts are checked only where the directory is nothing but a folder of them.
    for next in [separate, Vec::new()] {
        for language in cx.languages().filter(|_| !projects.is_empty()) {
            let scope = Scope { language: language.into(), projects: projects.clone() };
            let files =
                cx.search(&scope, ListFiles { scope: scope.clone(), under: dir.to_path_buf() }).await?;
            sources.extend(files.into_iter().map(|file| (language, file)));
        }
        if !sources.is_empty() {
            break;
        }
        projects = next;
    }
    Ok(sources)
}

/// Hints are an editor's suggestions, not faults.
pub(crate) fn convert(file: &Path, item: lsp_types::Diagnostic) -> Option<Diagnostic> {
    let severity = match item.severity {
        Some(DiagnosticSeverity::HINT) => return None,
        Some(DiagnosticSeverity::INFORMATION) => Severity::Information,
        Some(DiagnosticSeverity::WARNING) => Severity::Warning,
        _ => Severity::Error,
    };
    let code = item.code.map(|code| match code {
        NumberOrString::Number(number) => number.to_string(),
        NumberOrString::String(text) => text,
    });
    // What follows a blank line is general advice.
    let message =
        Shown::block(item.message.split("\n\n").next().unwrap_or_default()).clipped(MAX_MESSAGE_BYTES);
    Some(Diagnostic { severity, spot: Spot::new(file, position(item.range.start)), code, message })
}

/// A package that is not installed is one gap, not an error at each import.
async fn fold_missing_imports(server: &Server<'_>, mut items: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
    let codes = &server.cx.traits(&server.language).missing_import_codes;
    let is_suspect = |item: &Diagnostic| item.code.as_ref().is_some_and(|code| codes.contains(code));
    let files: BTreeSet<_> =
        items.iter().filter(|item| is_suspect(item)).map(|item| item.spot.file.to_path_buf()).collect();
    if files.is_empty() {
        return Ok(items);
    }
    let imports = server.cx.inspect(&ListImports { files: files.into_iter().collect() }).await?;
    let packages: BTreeMap<_, _> = imports
        .into_iter()
        .filter_map(|import| Some((Spot::new(import.file, import.position), import.package?)))
        .collect();
    items.retain(|item| {
        let package = packages.get(&item.spot).filter(|_| is_suspect(item));
        package.inspect(|package| server.cx.note().miss(&server.language, package.to_string())).is_none()
    });
    Ok(items)
}
