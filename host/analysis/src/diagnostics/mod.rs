//! A file's, a directory's or the workspace's errors. They are pulled file by file, so an answer
//! exists only once the server has checked the present text.

mod base;
mod change;
mod compare;
mod gate;
mod modules;
mod moved_modules;
mod syntax;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base::Base;
pub(crate) use change::{Change, OnDisk};
pub(crate) use compare::Likeness;
pub(crate) use gate::compile;
use lsp_types::{DiagnosticSeverity, FullDocumentDiagnosticReport, NumberOrString};
use messages::coverage::{FindUnchecked, Unchecked};
use messages::inspect::{ListFiles, Scope, Skipped};
pub(crate) use modules::needs_the_disk;
use protocol::{Code, Error, Result, Shown};
use serde::Serialize;

use crate::advice::{Advised, Weighed};
use crate::gaps::{first_of, some_of};
use crate::scope::within;
use crate::server::{Server, document, position};
use crate::{Context, Spot, count};

const FILES_PER_BATCH: usize = 100;
const MAX_MESSAGE_BYTES: usize = 1000;
const MAX_NAMED_FILES: usize = 5;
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

pub struct Question<'a> {
    /// Files and directories. Without any, the workspace.
    pub paths: &'a [PathBuf],
    /// Only what is new since the merge base with this revision.
    pub base: Option<&'a str>,
    /// The least grave that is wanted.
    pub least: Severity,
    /// Whether a language with no server gets its syntax errors.
    pub by_grammar: bool,
}

#[derive(Default)]
pub struct Diagnosed {
    /// Errors come first.
    pub found: Vec<Diagnostic>,
    /// How many more there are that the base has too.
    pub old: usize,
    /// How many were checked.
    pub files: usize,
    /// Nothing that could be checked differs from the base.
    pub is_unchanged: bool,
    /// On how the files were checked.
    pub remarks: Vec<Shown>,
    /// What no server was set up to check, in sentences: other languages, and JavaScript's types. Also where the
    /// project's own build may disagree.
    out_of_reach: Vec<String>,
}

#[derive(Default)]
struct Sources {
    /// Each with its language.
    files: Vec<(String, PathBuf)>,
    is_one_file: bool,
    /// The languages that were passed over, in sentences.
    unexamined: Vec<String>,
}

pub async fn diagnostics(cx: &Context, question: &Question<'_>) -> Result<Diagnosed> {
    let mut diagnosed = diagnose(cx, question).await?;
    diagnosed.out_of_reach.drain(..).for_each(|reason| cx.add_gap(reason));
    Ok(diagnosed)
}

async fn diagnose(cx: &Context, question: &Question<'_>) -> Result<Diagnosed> {
    cx.note().every_notice_matters = true;
    let mut places = if question.paths.is_empty() { cx.places_under(None).await? } else { BTreeSet::new() };
    for path in question.paths {
        places.extend(cx.places_under(Some(path)).await?);
    }
    let base = match question.base {
        Some(revision) => Some(Base::read(cx, revision, &places).await?),
        None => None,
    };
    let Sources { files, is_one_file, unexamined } = sources(cx, question, &places, base.as_ref()).await?;
    if files.is_empty() {
        cx.add_gap(
            "There is no source file here that a language server handles, outside ignored directories."
                .into(),
        );
    }
    // Globals and inferred types reach past imports, so all files of a language that changed are checked.
    let mut work = ByServer::new();
    for (language, file) in files {
        let can_differ = |base: &Base| match cx.no_server(&language) {
            None => base.touches(&language),
            Some(_) => base.has_changed(&language, &file),
        };
        if base.as_ref().is_none_or(can_differ) {
            let Server { language, project, .. } = cx.server(&language, &file);
            work.entry((language, project)).or_default().insert(file);
        }
    }
    let total: usize = work.values().map(BTreeSet::len).sum();
    let diagnosed = Diagnosed {
        out_of_reach: unexamined,
        is_unchanged: base.is_some() && total == 0,
        ..Diagnosed::default()
    };
    // The base may take as long again.
    let kept_time = base.as_ref().map_or(Duration::ZERO, |_| cx.time_left() / 3);
    let (least, weighed) = (question.least, Weighed::default());
    let mut run = Run { cx, base, least, is_one_file, kept_time, total, seen: 0, weighed, diagnosed };
    let mut doubted = Vec::new();
    for ((language, project), files) in work {
        let server = cx.server(&language, &project);
        match cx.no_server(&language) {
            Some(reason) if question.by_grammar => run.parse(&language, reason, files).await?,
            _ => doubted.push((run.check(&server, files).await?, server)),
        }
    }
    let Run { mut diagnosed, weighed, seen, .. } = run;
    // Probes come last, since each makes the server load the project anew.
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (unchecked, server) in doubted {
        for Unchecked { file, reason, .. } in server.still_unchecked(unchecked).await? {
            by_reason.entry(reason).or_default().push(cx.label(&file));
        }
    }
    let (disagreements, remarks) = weighed.into_sentences();
    let unchecked = by_reason.iter().map(|(reason, files)| format!("{reason}: {}.", some_of(files.iter())));
    diagnosed.out_of_reach.extend(unchecked.chain(disagreements));
    diagnosed.remarks = remarks.iter().map(|remark| Shown::line(remark).clipped(MAX_REMARK_BYTES)).collect();
    cx.note().count_done(seen, total, "files");
    diagnosed.found.sort();
    Ok(diagnosed)
}

/// One answer, as it is gathered server by server.
struct Run<'a> {
    cx: &'a Context,
    base: Option<Base>,
    least: Severity,
    is_one_file: bool,
    /// No more files are begun once only this much time is left.
    kept_time: Duration,
    total: usize,
    seen: usize,
    weighed: Weighed,
    diagnosed: Diagnosed,
}

impl Run<'_> {
    /// Returns the files whose types the server may have left unchecked.
    async fn check(&mut self, server: &Server<'_>, files: BTreeSet<PathBuf>) -> Result<Vec<Unchecked>> {
        let (cx, base) = (self.cx, self.base.as_ref());
        if let Some(reason) = &cx.traits(&server.language).unchecked {
            cx.add_gap(format!("There may be more errors: {reason}."));
        }
        let mut files = Vec::from_iter(files);
        files.sort_by_cached_key(|file| !base.is_some_and(|base| base.has_changed(&server.language, file)));
        let (mut found, mut unchecked, mut advice) = (Vec::new(), Vec::new(), None);
        for batch in files.chunks(FILES_PER_BATCH) {
            let has_begun = self.diagnosed.files > 0;
            if has_begun && cx.time_left() <= self.kept_time {
                break;
            }
            let (mut items, mut failures, advised) = match server.diagnose_advised(batch).await {
                Err(_) if cx.is_late() && has_begun => break,
                other => other?,
            };
            if let Some((_, error)) = failures.pop_if(|_| self.is_one_file) {
                return Err(error);
            }
            self.diagnosed.files += batch.len() - failures.len();
            cx.note().skip(failures.into_iter().map(|(file, error)| Skipped { file, reason: error.message }));
            cx.fold_hidden_names(&mut items);
            found.extend(items.extract_if(.., |item| base.is_some_and(|base| base.broke_import(item))));
            if base.is_none() {
                self.weighed.fold(&advised, &mut items);
            }
            found.extend(server.fold_missing_imports(items).await?);
            self.weighed.add(&advised, batch.iter().map(PathBuf::as_path), &[]);
            advice = Some(advised);
            unchecked.extend(cx.inspect(&FindUnchecked { files: batch.to_vec() }).await?);
            self.seen += batch.len();
            cx.progress(format!("checked {} of {} files", self.seen, self.total));
        }
        found.retain(|item| item.severity <= self.least);
        found.sort();
        found.dedup();
        let all = found.len();
        if let Some(base) = base {
            found = base.added(server, found).await?;
        }
        advice.inspect(|advised| self.weighed.add(advised, std::iter::empty(), &found));
        self.diagnosed.old += all - found.len();
        self.diagnosed.found.extend(found);
        Ok(unchecked)
    }

    /// `reason` says why the language has no server.
    async fn parse(&mut self, language: &str, reason: &str, files: BTreeSet<PathBuf>) -> Result<()> {
        self.seen += files.len();
        let names = first_of(MAX_NAMED_FILES, files.iter().map(|file| self.cx.label(file)));
        let (mut found, parsed) = syntax::errors(self.cx, files.into_iter().map(|file| (file, None))).await?;
        let all = found.len();
        if let Some(base) = &self.base {
            found = base.added_by_syntax(self.cx, found).await?;
        }
        self.diagnosed.out_of_reach.push(format!(
            "Only syntax was checked in {} ({names}), by a grammar that may differ from the compiler's: {}.",
            count(parsed, &format!("{language} file")),
            reason.trim_end_matches('.')
        ));
        self.diagnosed.files += parsed;
        self.diagnosed.old += all - found.len();
        self.diagnosed.found.extend(found);
        Ok(())
    }
}

async fn sources(
    cx: &Context,
    question: &Question<'_>,
    places: &BTreeSet<PathBuf>,
    base: Option<&Base>,
) -> Result<Sources> {
    let mut sources = Sources::default();
    let is_wanted = |language: &&str| question.by_grammar || cx.no_server(language).is_none();
    let languages = Vec::from_iter(cx.all_languages().filter(is_wanted));
    for path in places {
        if cx.locate(path).await?.is_dir {
            add_sources_under(cx, path, &languages, base, &mut sources).await?;
            continue;
        }
        let (file, language) = cx.locate_source(path).await?;
        if !cx.is_own(&language, &file) {
            let reason = "a server may check only the workspace's own files".into();
            cx.note().skip([Skipped { file: file.clone(), reason }]);
        }
        sources.files.push((language, file));
        sources.is_one_file = places.len() == 1;
    }
    Ok(sources)
}

async fn add_sources_under(
    cx: &Context,
    dir: &Path,
    languages: &[&str],
    base: Option<&Base>,
    sources: &mut Sources,
) -> Result<()> {
    let own = cx.projects_around(dir).await?;
    let separate = cx.separate_projects(&own, Some(dir)).collect::<Vec<_>>();
    let separate = cx.with_submodules(separate).await?;
    let before = sources.files.len();
    // Separate checkouts are checked only where the directory is nothing but a folder of them. A base is
    // no revision of theirs.
    for projects in [own].into_iter().chain(base.is_none().then_some(separate)) {
        let is_served = |(language, _): &(String, _)| cx.no_server(language).is_none();
        if projects.is_empty() || sources.files[before..].iter().any(is_served) {
            continue;
        }
        let projects = within(&projects, &[dir.into()]);
        for &language in languages {
            let scope = Scope { language: language.into(), projects: projects.clone() };
            let found = cx.with_tracked(&projects, &ListFiles { scope, under: dir.to_path_buf() }).await?;
            let is_own = |file: &Path| {
                let mut names = file.strip_prefix(dir).unwrap_or(file).iter();
                !names.any(|name| cx.traits(language).tool_files.iter().any(|tools| name == tools.as_str()))
            };
            let matters = base.is_none_or(|base| base.touches(language));
            cx.note().skip(found.skipped.into_iter().filter(|skipped| matters && is_own(&skipped.file)));
            let files = found.items.into_iter().filter(|file| is_own(file));
            sources.files.extend(files.map(|file| (language.to_owned(), file)));
        }
        let under = base.map_or_else(|| vec![dir.into()], |base| base.changed_under(dir));
        if !under.is_empty() {
            sources.unexamined.extend(cx.unexamined(&projects, under, languages).await?);
        }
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
        found.retain(|item| !advised.drops(item) && !crate::notebook::is_beside_the_point(item));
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

    /// Names those of some files in which the server would report no type error.
    pub(crate) async fn note_unchecked(&self, files: Vec<PathBuf>) -> Result<()> {
        let unchecked = self.still_unchecked(self.cx.inspect(&FindUnchecked { files }).await?).await?;
        if !unchecked.is_empty() {
            let files = some_of(unchecked.iter().map(|it| self.cx.label(&it.file)));
            self.cx.add_gap(format!(
                "No compiler checks the types of {files}, so there may be more new errors."
            ));
        }
        Ok(())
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
