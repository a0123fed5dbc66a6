//! A language server's quick fixes. Only the edits that come with one are taken, and never a command.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use lsp_types::WorkspaceEdit;
use protocol::{Result, Shown};
use serde::Deserialize;
use serde_json::{Value, json};

use super::server_edits::flatten;
use crate::server::{Server, document};
use crate::spot::Span;
use crate::{Context, Diagnostic};

const MAX_TITLE_BYTES: usize = 200;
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

impl Server<'_> {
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
