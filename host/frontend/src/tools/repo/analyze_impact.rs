use std::collections::HashSet;
use std::path::Path;

use analysis::{Caller, Diagnostic, Doubt, Impact, Spot, Subject, Symbol, Touched};

use super::impact_graph;
use crate::tools::lsp::diagnostics;
use crate::tools::plumbing::symbol_rows::symbol_row;
use crate::tools::prelude::*;

const MAX_REASON_BYTES: usize = 400;
const MAX_LABEL_BYTES: usize = 120;

#[derive(Deserialize, JsonSchema)]
pub struct AnalyzeImpact {
    #[serde(flatten)]
    place: Place,
    /// Judge the changes since this revision instead; HEAD for uncommitted work.
    base: Option<String>,
    head: Option<String>,
    /// Of callers. Default: 1.
    #[schemars(range(min = 1, max = 6))]
    depth: Option<u32>,
    format: Option<Format>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Text,
    Mermaid,
}

const IMPORTED_BY: &str = "Imported by";

/// A file comes with its heading.
#[derive(Hash)]
enum Item<'a> {
    Error(&'a Diagnostic),
    Caller(&'a Caller),
    File(&'static str, &'a Path),
    Use(&'a Spot),
    Open(&'a Spot, Doubt),
}

impl Tool for AnalyzeImpact {
    const NAME: &'static str = "analyze_impact";
    const DESCRIPTION: &'static str = "What a change to a symbol, a whole file or a git range would touch: verified \
        references, callers, importers and tests, with a verdict (safe, caution, unsafe) and its reasons.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let subject = match (self.base, self.head, self.place.whole_file()) {
            (Some(base), head, _) if self.place.is_empty() => Subject::Range { base, head },
            (None, None, Some(file)) => Subject::File(file),
            (None, None, None) if !self.place.is_empty() => Subject::Symbol(self.place.target(cx).await?),
            _ => {
                return Err(Code::InvalidArgument.because(
                    "give `symbol` or `file`, or else `base` with `head` if you like. Base HEAD is the uncommitted work",
                ));
            }
        };
        let depth = self.depth.unwrap_or(1);
        let Impact { touched: impact, safety, reasons, status } =
            analysis::impact(cx, subject, depth).await?;
        let reasons: Vec<_> =
            reasons.iter().map(|reason| Shown::line(reason).clipped(MAX_REASON_BYTES)).collect();
        let preface = Shown::join(reasons.iter().map(|reason| shown!("* {}\n", reason)), "");
        let (body, mut fields) = match self.format {
            Some(Format::Mermaid) => graph(cx, &self.paging, &impact, &preface)?,
            _ => lists(cx, &self.paging, &impact, &preface).await?,
        };
        for (key, value) in [
            ("verdict", json!(safety.word())),
            ("reasons", json!(reasons)),
            ("removed", impact.removed.iter().map(|name| json!(Shown::line(name))).collect()),
            ("doubts", json!(impact.doubts)),
            ("total", impact.references.len().into()),
            ("totalReferences", impact.references.len().into()),
            ("affectedFiles", impact.dependants.len().into()),
        ] {
            fields[key] = value;
        }
        let is_unlisted = |name: &&String| impact.symbols.iter().all(|symbol| symbol.name != **name);
        let removed = impact.removed.iter().filter(is_unlisted);
        let names: Vec<_> = impact.symbols.iter().map(|symbol| &symbol.name).chain(removed).collect();
        let summary = shown!(
            "Verdict: {}. {} to {}, {}, {}",
            safety.word(),
            count(impact.references.len(), "reference"),
            if let [name] = names[..] {
                shown!("`{}`", Shown::line(name))
            } else {
                count(names.len(), "symbol")
            },
            count(impact.callers.len(), "caller"),
            count(impact.tests.len() + impact.importing_tests.len(), "test file"),
        );
        Ok(Answer::new(status, summary, shown!("{}{}", preface, body), fields))
    }
}

async fn lists(cx: &Context, paging: &Paging, impact: &Touched, preface: &Shown) -> Result<(Shown, Value)> {
    let reaching = impact.tests.iter().map(|file| Item::File("Tests that reach it", file));
    let importing = impact.importing_tests.iter().map(|file| Item::File("Tests that may reach it", file));
    let lists: [(_, Vec<_>); 6] = [
        ("tests", reaching.chain(importing).collect()),
        ("newErrors", impact.new_errors.iter().map(Item::Error).collect()),
        ("callers", impact.callers.iter().map(Item::Caller).collect()),
        ("importers", impact.importers.iter().map(|file| Item::File(IMPORTED_BY, file)).collect()),
        ("locations", impact.references.iter().map(Item::Use).collect()),
        ("unresolved", impact.unresolved.iter().map(|(spot, doubt)| Item::Open(spot, *doubt)).collect()),
    ];
    let items: Vec<_> = lists.iter().flat_map(|(_, items)| items).collect();
    let window = paging.window(cx, &items)?.after(preface);
    let spots = window.items.iter().filter_map(|item| match item {
        Item::Use(spot) | Item::Open(spot, _) => Some((*spot).clone()),
        _ => None,
    });
    let spots: Vec<_> = spots.collect();
    let referring = HashSet::<&Path>::from_iter(impact.references.iter().map(|spot| &*spot.file));
    let mut quoted = Row::quoting(cx, &spots).await?.into_iter();
    let rows = window.items.iter().filter_map(|item| match **item {
        Item::Error(error) => Some(diagnostics::row(cx, error).under("New errors in")),
        Item::Caller(caller) => Some(caller_row(cx, caller)),
        Item::File(heading, file) => Some(Row {
            heading: heading.into(),
            text: shown!("  {}", cx.label(file)),
            value: json!(cx.show(file)),
        }),
        Item::Use(_) => Some(quoted.next()?.under("References in")),
        Item::Open(_, doubt) => Some(quoted.next()?.doubted(doubt).under("Unresolved in")),
    });
    // The references show such a file's import.
    let is_repeated =
        |item: &&Item| matches!(**item, Item::File(IMPORTED_BY, file) if referring.contains(file));
    let rows = rows.zip(window.items.iter().map(is_repeated));
    let mut page = window.fill_folding(cx, rows);
    let (mut fields, mut start) = (json!({"cursor": page.cursor}), items.len());
    for (key, items) in lists.iter().rev() {
        start -= items.len();
        fields[key] = page.take_from(start).into();
    }
    Ok((page.text, fields))
}

fn caller_row(cx: &Context, Caller { symbol, callee, depth }: &Caller) -> Row {
    let name = |symbol: &Symbol| Shown::line(symbol.qualified_name()).clipped(MAX_LABEL_BYTES);
    let mut value = symbol_row(cx, symbol, "").value;
    (value["depth"], value["calls"]) = (json!(depth), json!(name(callee)));
    Row {
        heading: shown!("Callers of {}, at depth {}", name(callee), depth),
        text: shown!("  {} ({})", name(symbol), Shown::line(cx.describe(&symbol.spot))),
        value,
    }
}

fn graph(cx: &Context, paging: &Paging, impact: &Touched, preface: &Shown) -> Result<(Shown, Value)> {
    let lines = impact_graph::lines(cx, impact);
    let window = paging.window(cx, &lines)?.after(preface);
    let row = |line: &Shown| Row {
        heading: impact_graph::HEADER.into(),
        text: shown!("  {}", line),
        value: json!(line),
    };
    let rows = window.items.iter().map(row);
    let page = window.fill(cx, rows);
    let shown: String =
        page.values.iter().filter_map(Value::as_str).map(|line| format!("  {line}\n")).collect();
    Ok((page.text, json!({"mermaid": format!("{}\n{shown}", impact_graph::HEADER), "cursor": page.cursor})))
}
