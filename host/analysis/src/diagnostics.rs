//! A file's, a directory's or the workspace's errors. They are pulled file by file, so an answer
//! exists only once the server has checked the present text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{DiagnosticSeverity, FullDocumentDiagnosticReport, NumberOrString};
use messages::coverage::{FindUnchecked, Unchecked};
use messages::inspect::{ListFiles, Scope, Skipped};
use protocol::{Code, Error, Result, Shown};
use serde::Serialize;

use crate::advice::{Advised, Weighed};
use crate::gaps::some_of;
use crate::scope::within;
use crate::server::{Server, document, position};
use crate::{Context, Spot};

const FILES_PER_BATCH: usize = 100;
const MAX_MESSAGE_BYTES: usize = 1000;
const MAX_REMARK_BYTES: usize = 300;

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

/// Files by their language and project, which is by their server.
pub(crate) type ByServer = BTreeMap<(String, PathBuf), BTreeSet<PathBuf>>;

pub(crate) struct Diagnosed {
    /// Errors come first.
    pub found: Vec<Diagnostic>,
    pub files: usize,
    /// What no server was set up to check, in sentences: other languages, and JavaScript's types. Also where the
    /// project's own build may disagree.
    pub out_of_reach: Vec<String>,
    remarks: Vec<String>,
}

#[derive(Default)]
struct Sources {
    /// Each with its language.
    files: Vec<(String, PathBuf)>,
    is_one_file: bool,
    /// The languages that were passed over, in sentences.
    unexamined: Vec<String>,
}

/// Returns the diagnostics, errors first, the number of files checked, and remarks on how they were checked.
pub async fn diagnostics(cx: &Context, path: Option<&Path>) -> Result<(Vec<Diagnostic>, usize, Vec<Shown>)> {
    let Diagnosed { found, files, out_of_reach, remarks } = diagnose(cx, path).await?;
    out_of_reach.into_iter().for_each(|reason| cx.add_gap(reason));
    Ok((found, files, remarks.iter().map(|remark| Shown::line(remark).clipped(MAX_REMARK_BYTES)).collect()))
}

pub(crate) async fn diagnose(cx: &Context, path: Option<&Path>) -> Result<Diagnosed> {
    cx.note().every_notice_matters = true;
    let Sources { files, is_one_file, unexamined: mut out_of_reach } = sources(cx, path).await?;
    let mut work = ByServer::new();
    for (language, file) in files {
        let Server { language, project, .. } = cx.server(&language, &file);
        work.entry((language, project)).or_default().insert(file);
    }
    let total: usize = work.values().map(BTreeSet::len).sum();
    if total == 0 {
        cx.add_gap(
            "There is no source file here that a language server handles, outside ignored directories."
                .into(),
        );
    }
    let (mut found, mut checked, mut seen, mut doubted) = (Vec::new(), 0, 0, Vec::new());
    let mut weighed = Weighed::default();
    for ((language, project), files) in work {
        let server = cx.server(&language, &project);
        if let Some(reason) = &cx.traits(&server.language).unchecked {
            cx.add_gap(format!("There may be more errors: {reason}."));
        }
        let mut unchecked = Vec::new();
        for batch in files.into_iter().collect::<Vec<_>>().chunks(FILES_PER_BATCH) {
            let (items, mut failures, advised) = match server.diagnose_advised(batch).await {
                Err(_) if cx.is_late() && checked > 0 => break,
                other => other?,
            };
            if let Some((_, error)) = failures.pop_if(|_| is_one_file) {
                return Err(error);
            }
            checked += batch.len() - failures.len();
            cx.note().skip(failures.into_iter().map(|(file, error)| Skipped { file, reason: error.message }));
            let items = server.fold_missing_imports(items).await?;
            weighed.add(&advised, batch.iter().map(PathBuf::as_path), &items);
            found.extend(items);
            unchecked.extend(cx.inspect(&FindUnchecked { files: batch.to_vec() }).await?);
            seen += batch.len();
            cx.progress(format!("checked {seen} of {total} files"));
        }
        doubted.push((server, unchecked));
    }
    // Probes come last, since each makes the server load the project anew.
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (server, unchecked) in doubted {
        for Unchecked { file, reason, .. } in server.still_unchecked(unchecked).await? {
            by_reason.entry(reason).or_default().push(cx.label(&file));
        }
    }
    out_of_reach
        .extend(by_reason.iter().map(|(reason, files)| format!("{reason}: {}.", some_of(files.iter()))));
    let (disagreements, remarks) = weighed.into_sentences();
    out_of_reach.extend(disagreements);
    cx.note().count_done(seen, total, "files");
    found.sort();
    found.dedup();
    Ok(Diagnosed { found, files: checked, out_of_reach, remarks })
}

async fn sources(cx: &Context, path: Option<&Path>) -> Result<Sources> {
    let mut sources = Sources::default();
    if let Some(path) = path
        && !cx.locate(path).await?.is_dir
    {
        let (file, language) = cx.locate_source(path).await?;
        if !cx.is_own(&language, &file) {
            let reason = "a server may check only the workspace's own files".into();
            cx.note().skip([Skipped { file: file.clone(), reason }]);
        }
        return Ok(Sources { files: vec![(language, file)], is_one_file: true, ..sources });
    }
    for dir in cx.places_under(path).await? {
        add_sources_under(cx, &dir, &mut sources).await?;
    }
    Ok(sources)
}

async fn add_sources_under(cx: &Context, dir: &Path, sources: &mut Sources) -> Result<()> {
    let own = cx.projects_around(dir).await?;
    let separate = cx.separate_projects(&own, Some(dir)).collect::<Vec<_>>();
    let separate = cx.with_submodules(separate).await?;
    let (languages, before) = (Vec::from_iter(cx.languages()), sources.files.len());
    // Separate checkouts are checked only where the directory is nothing but a folder of them.
    for projects in [own, separate] {
        if projects.is_empty() || sources.files.len() > before {
            continue;
        }
        let projects = within(&projects, &[dir.into()]);
        for &language in &languages {
            let scope = Scope { language: language.into(), projects: projects.clone() };
            let found = cx.with_tracked(&projects, &ListFiles { scope, under: dir.to_path_buf() }).await?;
            let is_own = |file: &Path| {
                let mut names = file.strip_prefix(dir).unwrap_or(file).iter();
                !names.any(|name| cx.traits(language).tool_files.iter().any(|tools| name == tools.as_str()))
            };
            cx.note().skip(found.skipped.into_iter().filter(|skipped| is_own(&skipped.file)));
            let files = found.items.into_iter().filter(|file| is_own(file));
            sources.files.extend(files.map(|file| (language.to_owned(), file)));
        }
        sources.unexamined.extend(cx.unexamined(&projects, dir, &languages).await?);
    }
    Ok(())
}

/// Hints are an editor's suggestions, not faults.
fn convert(file: &Path, item: lsp_types::Diagnostic) -> Option<Diagnostic> {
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

impl Server<'_> {
    /// The files' diagnostics, and the files that the server failed on.
    pub async fn diagnose(&self, files: &[PathBuf]) -> Result<(Vec<Diagnostic>, Vec<(PathBuf, Error)>)> {
        self.diagnose_advised(files).await.map(|(found, failures, _)| (found, failures))
    }

    async fn diagnose_advised(
        &self,
        files: &[PathBuf],
    ) -> Result<(Vec<Diagnostic>, Vec<(PathBuf, Error)>, Advised)> {
        let calls = files.iter().map(|file| document(file)).collect();
        let answers =
            self.batch::<FullDocumentDiagnosticReport>("textDocument/diagnostic", calls, Vec::new()).await?;
        let (mut found, mut failures) = (Vec::new(), Vec::new());
        for (file, result) in files.iter().zip(answers.results) {
            match result {
                Ok(report) => found.extend(report.items.into_iter().filter_map(|item| convert(file, item))),
                Err(error) => failures.push((file.clone(), error)),
            }
        }
        let advised = Advised::new(answers.advice);
        found.retain(|item| !advised.drops(item));
        if let Some(code) = &self.cx.traits(&self.language).error_cap_code {
            for Diagnostic { spot, .. } in
                found.extract_if(.., |item: &mut Diagnostic| item.code.as_ref() == Some(code))
            {
                let reason =
                    "past the errors listed, where the server stops; fix those and call again".into();
                self.cx.note().skip([Skipped { file: spot.file.to_path_buf(), reason }]);
            }
        }
        Ok((found, failures, advised))
    }

    /// Takes out the files in whose place the server finds a probe's error, since it does check those.
    async fn still_unchecked(&self, mut files: Vec<Unchecked>) -> Result<Vec<Unchecked>> {
        let probes: Vec<_> =
            files.iter().filter_map(|it| Some((it.file.clone(), it.probe.clone()?))).collect();
        let mut checked = BTreeSet::new();
        for batch in probes.chunks(FILES_PER_BATCH) {
            let probed = Vec::from_iter(batch.iter().map(|(file, _)| file.clone()));
            let server = Self { overlay: Arc::new(batch.to_vec()), ..self.clone() };
            match server.diagnose(&probed).await {
                Err(_) if self.cx.is_late() => break,
                answer => checked.extend(answer?.0.into_iter().map(|item| item.spot.file)),
            }
        }
        files.retain(|it| !checked.contains(it.file.as_path()));
        Ok(files)
    }

    pub fn is_missing_import(&self, item: &Diagnostic) -> bool {
        item.code
            .as_ref()
            .is_some_and(|code| self.cx.traits(&self.language).missing_import_codes.contains(code))
    }

    /// A package that is not installed or has no types, or a file that is withheld, is one gap and not an error at each import.
    pub async fn fold_missing_imports(&self, mut items: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        let suspects = items.iter().filter(|item| self.is_missing_import(item));
        let suspects: BTreeSet<_> = suspects.map(|item| item.spot.clone()).collect();
        let files: BTreeSet<_> = suspects.iter().map(|spot| spot.file.to_path_buf()).collect();
        if files.is_empty() {
            return Ok(items);
        }
        let mut folded = BTreeSet::new();
        for import in self.cx.imports_in(files.into_iter().collect()).await? {
            let spot = Spot::new(import.file.as_path(), import.position);
            if !suspects.contains(&spot) {
                continue;
            }
            if let Some(lack) = import.lack {
                self.cx.note().miss(&self.language, lack);
            } else if let Err(refusal) =
                self.cx.try_to_show(&import.file.with_file_name(&import.module)).await
                && refusal.code == Code::PathIsSecret
            {
                self.cx.add_gap(format!("An import was not checked: {}.", refusal.message));
            } else {
                continue;
            }
            folded.insert(spot);
        }
        items.retain(|item| !(self.is_missing_import(item) && folded.contains(&item.spot)));
        Ok(items)
    }
}
