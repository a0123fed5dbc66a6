//! A language server's quick fixes. Only the edits that come with one are taken, and never a command.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use lsp_types::WorkspaceEdit;
use messages::edit::{Plan, Respell, TextEdit};
use messages::reshape::PruneImports;
use protocol::{Code, Position, Result, Shown};
use serde::Deserialize;
use serde_json::{Value, json};

use super::organized::{line_of_lost_comment, loads_for_effects};
use super::server_edits::flatten;
use super::{Preview, preview};
use crate::gaps::some_of;
use crate::notebook::{split_cell, with_cell};
use crate::server::{Server, document};
use crate::spot::Span;
use crate::{Context, Diagnostic};

const MAX_TITLE_BYTES: usize = 200;
const MAX_DIAGNOSTICS_AT_LINE: usize = 20;
const ORGANIZE: &str = "source.organizeImports";
const REMOVE_UNUSED: &str = "source.removeUnusedImports";
const QUICK_FIX: &str = "quickfix";
/// A fix that adds one of these hides the diagnostic, and mends nothing.
const SILENCERS: [&str; 5] = ["ty: ignore", "ty:ignore", "type: ignore", "@ts-ignore", "@ts-nocheck"];

#[derive(Deserialize)]
struct Action {
    title: String,
    kind: Option<String>,
    edit: Option<WorkspaceEdit>,
    command: Option<Value>,
    disabled: Option<Value>,
}

#[derive(Deserialize)]
struct Report {
    items: Vec<Value>,
}

struct Fix {
    title: Shown,
    edits: Vec<(Span, String)>,
}

impl Fix {
    /// An action with a command is left out, since its edits alone are only a part of it.
    fn of(action: Action, kind: &str) -> Option<Self> {
        let is_whole = action.command.is_none() && action.disabled.is_none();
        let is_wanted = is_whole && action.kind.is_none_or(|own| own.starts_with(kind));
        let edits = flatten(action.edit.filter(|_| is_wanted)?).ok()?;
        Some(Self { title: Shown::line(action.title.trim()).clipped(MAX_TITLE_BYTES), edits })
    }

    fn only_silences(&self) -> bool {
        self.edits.iter().any(|(_, text)| SILENCERS.iter().any(|mark| text.contains(mark)))
    }
}

/// The titles of each diagnostic's quick fixes, in the server's order, as `refactor_fix` takes them. Those
/// that only silence it are left out. A server that offers none, fails or runs out of time gives none, and
/// no gap. Each diagnostic costs a request, so ask only about those that are shown.
pub async fn quick_fixes(cx: &Context, diagnostics: &[Diagnostic]) -> Vec<Vec<Shown>> {
    let mut by_file: BTreeMap<&Path, Vec<usize>> = BTreeMap::new();
    for (index, diagnostic) in diagnostics.iter().enumerate() {
        by_file.entry(&diagnostic.spot.file).or_default().push(index);
    }
    let mut titles = vec![Vec::new(); diagnostics.len()];
    for (file, indexes) in by_file {
        let wanted = Vec::from_iter(indexes.iter().map(|&index| &diagnostics[index]));
        // The titles are hints, and claim nothing.
        let found = cx.collect(async |cx| titles_in(cx, file, &wanted).await).await.ignoring_gaps();
        indexes.into_iter().zip(found.unwrap_or_default()).for_each(|(index, found)| titles[index] = found);
    }
    titles
}

async fn titles_in(cx: &Context, file: &Path, wanted: &[&Diagnostic]) -> Result<Vec<Vec<Shown>>> {
    let (file, language) = cx.locate_source(file).await?;
    let server = cx.server(&language, &file);
    let reported = server.reported(&file).await?;
    let as_reported = |diagnostic: &&Diagnostic| {
        let has_code = |item: &Value| {
            diagnostic.code.as_ref().is_none_or(|code| item["code"].to_string().trim_matches('"') == code)
        };
        reported
            .iter()
            .find(|item| item["range"]["start"] == json!(diagnostic.spot.position) && has_code(item))
    };
    let items = Vec::from_iter(wanted.iter().map(as_reported));
    let mut fixes = server.fixes(&file, items.iter().flatten().copied()).await?.0.into_iter();
    let titles = |item: &Option<&Value>| {
        let (own, mut seen) = (item.and_then(|_| fixes.next()).unwrap_or_default(), BTreeSet::new());
        let mending = own.into_iter().filter(|fix| !fix.only_silences()).map(|fix| fix.title);
        mending.filter(|title| seen.insert(title.clone())).collect()
    };
    Ok(items.iter().map(titles).collect())
}

/// The fix of a diagnostic at a line, with its title. `wanted` only chooses among the server's fixes.
pub async fn fix(cx: &Context, file: &Path, line: u32, wanted: Option<&str>) -> Result<(Shown, Preview)> {
    let (given, (file, language)) = (file, cx.locate_source(file).await?);
    let place = format!("{}:{line}", with_cell(cx.label(&file), split_cell(given).1));
    let line = cx.line_in(&file, given, line)?.saturating_add(1);
    let server = cx.server(&language, &file);
    let mut reported = server.reported(&file).await?;
    let line_of =
        |item: &Value, end: &str| item["range"][end]["line"].as_u64().unwrap_or(u64::MAX).saturating_add(1);
    reported.retain(|item| (line_of(item, "start")..=line_of(item, "end")).contains(&line.into()));
    reported.sort_by_key(|item| {
        (line_of(item, "start") != u64::from(line), item["range"]["start"]["character"].as_u64())
    });
    if reported.is_empty() {
        return Err(Code::InvalidArgument
            .because(format!("{place} has no diagnostic, so there is nothing to fix. See lsp_diagnostics")));
    }
    let (fixes, dropped) = server.fixes(&file, reported.iter().take(MAX_DIAGNOSTICS_AT_LINE)).await?;
    let mut seen = BTreeSet::new();
    let fixes = fixes.into_iter().flatten().filter(|fix| seen.insert(fix.title.clone()));
    let fix = choose(fixes.collect(), wanted, &place)?;
    cx.note().drop_locations(dropped);
    Ok((fix.title, preview(cx, plan_of(cx, fix.edits).await?, &[]).await?))
}

/// A whole title comes first, then a part of just one. One that only silences must be asked for.
fn choose(mut fixes: Vec<Fix>, wanted: Option<&str>, place: &str) -> Result<Fix> {
    let wanted = wanted.map(str::trim);
    let fits = |fix: &Fix| match wanted {
        Some(part) => fix.title.as_str().to_lowercase().contains(&part.to_lowercase()),
        None => !fix.only_silences(),
    };
    let fitting = Vec::from_iter((0..fixes.len()).filter(|&index| fits(&fixes[index])));
    let exact = fixes.iter().position(|fix| Some(fix.title.as_str()) == wanted);
    match (exact, &fitting[..]) {
        (Some(index), _) | (None, &[index]) => Ok(fixes.swap_remove(index)),
        _ if fixes.is_empty() => Err(Code::RefactoringRefused.because(format!(
            "the language server offers no fix at {place} that consists of edits. Edit it by hand"
        ))),
        _ => Err(Code::InvalidArgument.because(format!(
            "give `fix` the title of one of the fixes at {place}: {}",
            some_of(fixes.iter().map(|fix| format!("«{}»", fix.title)))
        ))),
    }
}

/// Also returns what that means in the file's language.
pub async fn organize_imports(cx: &Context, file: &Path) -> Result<(Shown, Preview)> {
    let (file, language) = cx.locate_source(file).await?;
    let as_they_are = |words: &str| {
        Code::RefactoringRefused
            .because(format!("{} {words}, so there is nothing to change", cx.label(&file)))
    };
    if language == "python" {
        let request = PruneImports { scope: cx.scope_around(&language, &file).await?, file: file.clone() };
        let pruned = cx.with_tracked(&request.scope.projects, &request).await??;
        if pruned.plan.files.is_empty() {
            return Err(as_they_are("has no import that is sure to be unused"));
        }
        pruned.risks.into_iter().for_each(|risk| cx.add_gap(risk));
        return Ok(("Remove unused imports".into(), preview(cx, pruned.plan, &[]).await?));
    }
    let server = cx.server(&language, &file);
    let (mut title, mut plan) = ("Organize imports", server.plan_for_whole(&file, ORGANIZE).await?);
    let mut nothing = "has its imports in order, or its language server does not organize them";
    // Sorting puts such an import last, after the modules that may need what it does.
    if plan.files.iter().any(loads_for_effects) {
        title = "Remove unused imports, without sorting, since a module is imported for its effects";
        nothing = "has no unused import, and is not sorted since it imports a module for its effects";
        plan = server.plan_for_whole(&file, REMOVE_UNUSED).await?;
    }
    if plan.files.is_empty() {
        return Err(as_they_are(nothing));
    }
    if let Some(line) = plan.files.iter().find_map(line_of_lost_comment) {
        cx.add_gap(format!(
            "The language server drops comments among the imports, first at {}:{line}. Put back those that matter.",
            cx.label(&file)
        ));
    }
    let preview = preview(cx, plan, &[]).await?;
    if preview.files().next().is_none() {
        return Err(as_they_are(nothing));
    }
    Ok((title.into(), preview))
}

async fn plan_of(cx: &Context, edits: Vec<(Span, String)>) -> Result<Plan> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (Span { start, end }, text) in edits {
        files
            .entry(start.file.to_path_buf())
            .or_default()
            .push(TextEdit { range: start.position..end, text });
    }
    cx.inspect(&Respell { files: files.into_iter().collect(), shorten: false }).await?
}

impl Server<'_> {
    /// The plan of an action on a whole file. It is empty if the server offers none.
    async fn plan_for_whole(&self, file: &Path, kind: &str) -> Result<Plan> {
        let start = json!(Position::default());
        let question = (json!({"start": start, "end": start}), json!([]));
        let (mut answers, dropped) = self.actions(file, kind, vec![question]).await?;
        self.cx.note().drop_locations(dropped);
        let fix = answers.pop().transpose()?.into_iter().flatten().next();
        plan_of(self.cx, fix.map(|fix| fix.edits).unwrap_or_default()).await
    }

    /// A file's diagnostics as the server wrote them, since it finds its fixes by what it put there.
    async fn reported(&self, file: &Path) -> Result<Vec<Value>> {
        Ok(self.call::<Report>("textDocument/diagnostic", document(file), Vec::new()).await?.items)
    }

    /// Each diagnostic's fixes, and how many places the boundary took out of them.
    async fn fixes(
        &self,
        file: &Path,
        diagnostics: impl Iterator<Item = &Value>,
    ) -> Result<(Vec<Vec<Fix>>, usize)> {
        let questions = diagnostics.map(|item| (item["range"].clone(), json!([item])));
        let (answers, dropped) = self.actions(file, QUICK_FIX, questions.collect()).await?;
        let with_edits = |fixes: Vec<Fix>| fixes.into_iter().filter(|fix| !fix.edits.is_empty()).collect();
        Ok((answers.into_iter().map(|fixes| with_edits(fixes.unwrap_or_default())).collect(), dropped))
    }

    /// Each question is a range and the diagnostics in it.
    async fn actions(
        &self,
        file: &Path,
        kind: &str,
        questions: Vec<(Value, Value)>,
    ) -> Result<(Vec<Result<Vec<Fix>>>, usize)> {
        let call = |(range, diagnostics)| {
            let (file, mut params) = document(file);
            params["range"] = range;
            params["context"] = json!({"diagnostics": diagnostics, "only": [kind]});
            (file, params)
        };
        let calls = questions.into_iter().map(call).collect();
        let answers = self.batch::<Option<Vec<Action>>>("textDocument/codeAction", calls, Vec::new()).await?;
        let fixes = |actions: Option<Vec<Action>>| {
            actions.into_iter().flatten().filter_map(|action| Fix::of(action, kind)).collect()
        };
        Ok((answers.results.into_iter().map(|result| result.map(fixes)).collect(), answers.dropped))
    }
}
