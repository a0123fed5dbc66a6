use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use analysis::{Caller, Context, Impact, Spot, Subject, Symbol};
use protocol::{Code, Result, Shown};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::count;
use super::document_symbols::symbol_row;
use super::page::{Paging, Row};
use super::place::Place;
use super::{Answer, Tool, Toolset};

const MAX_REASON_BYTES: usize = 400;
const MAX_LABEL_BYTES: usize = 120;

#[derive(Deserialize, JsonSchema)]
pub struct AnalyzeImpact {
    #[serde(flatten)]
    place: Place,
    /// A git revision: judge the changes since it instead.
    base: Option<String>,
    head: Option<String>,
    /// Of callers. Default: 1.
    #[schemars(range(min = 1, max = 6))]
    depth: Option<u32>,
    format: Option<Format>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Text,
    Mermaid,
}

#[derive(Hash)]
enum Item<'a> {
    Caller(&'a Caller),
    Test(&'a Path),
    Importer(&'a Path),
    Reference(&'a Spot),
    Unresolved(&'a Spot),
}

impl Tool for AnalyzeImpact {
    const NAME: &'static str = "analyze_impact";
    const TOOLSET: Toolset = Toolset::Repo;
    const DESCRIPTION: &'static str = "What a change to a symbol, a whole file or a git range would touch: verified \
        references, callers, importers and tests, with a verdict (safe, caution, unsafe) and its reasons.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let subject = match (self.base, self.head, self.place.whole_file()) {
            (Some(base), head, _) if self.place.is_empty() => {
                match base.split_once("..").filter(|_| head.is_none()) {
                    Some((base, head)) => {
                        let head = Some(head.trim_start_matches('.'))
                            .filter(|head| !head.is_empty())
                            .unwrap_or("HEAD");
                        Subject::Range { base: base.into(), head: Some(head.into()) }
                    }
                    None => Subject::Range { base, head },
                }
            }
            (None, None, Some(file)) => Subject::File(file),
            (None, None, None) => Subject::Symbol(self.place.target(cx).await?),
            _ => {
                return Err(Code::InvalidArgument
                    .because("give `base`, with `head` if you like, or else a file or a symbol"));
            }
        };
        let impact = analysis::impact(cx, subject, self.depth.unwrap_or(1)).await?;
        let reasons: Vec<_> =
            impact.reasons.iter().map(|reason| Shown::line(reason).clipped(MAX_REASON_BYTES)).collect();
        let preface: String = reasons.iter().map(|reason| format!("* {reason}\n")).collect();
        let mut fields = json!({
            "verdict": impact.safety,
            "reasons": reasons,
            "total": impact.references.len(),
            "totalReferences": impact.references.len(),
            "affectedFiles": impact.dependants.len(),
        });
        let body = match self.format {
            Some(Format::Mermaid) => graph(cx, &self.paging, &impact, &preface, &mut fields)?,
            _ => lists(cx, &self.paging, &impact, &preface, &mut fields).await?,
        };
        let subject = match impact.symbols.as_slice() {
            [symbol] => format!("`{}`", symbol.name),
            symbols => count(symbols.len(), "symbol"),
        };
        let summary = format!(
            "Verdict: {}. {} to {subject}, {}, {}",
            fields["verdict"].as_str().unwrap_or_default(),
            count(impact.references.len(), "reference"),
            count(impact.callers.len(), "caller"),
            count(impact.tests.len(), "test file"),
        );
        Ok(Answer::new(summary, preface + &body, fields))
    }
}

async fn lists(
    cx: &Context,
    paging: &Paging,
    impact: &Impact,
    preface: &str,
    fields: &mut Value,
) -> Result<String> {
    let mut items: Vec<_> = impact.callers.iter().map(Item::Caller).collect();
    items.extend(impact.tests.iter().map(|file| Item::Test(file)));
    items.extend(impact.importers.iter().map(|file| Item::Importer(file)));
    items.extend(
        impact.references.iter().map(Item::Reference).chain(impact.unresolved.iter().map(Item::Unresolved)),
    );
    let window = paging.window(cx, &items)?.after(preface);
    let spot_of = |item: &Item| {
        if let Item::Reference(spot) | Item::Unresolved(spot) = item { Some((*spot).clone()) } else { None }
    };
    let mut quoted =
        Row::quoting(cx, &window.items.iter().filter_map(spot_of).collect::<Vec<_>>()).await?.into_iter();
    let file_row = |heading: &str, file| Row {
        heading: heading.into(),
        text: format!("  {}", cx.label(file)),
        value: json!(cx.show(file)),
    };
    let mut quote =
        |title: &str| quoted.next().map(|row| Row { heading: format!("{title} in {}", row.heading), ..row });
    let listed = window.items.iter().filter_map(|item| match item {
        Item::Caller(caller) => Some(("callers", caller_row(cx, caller))),
        Item::Test(file) => Some(("tests", file_row("Tests that reach it", *file))),
        Item::Importer(file) => Some(("importers", file_row("Imported by", *file))),
        Item::Reference(_) => Some(("locations", quote("References")?)),
        Item::Unresolved(_) => Some(("unresolved", quote("Unresolved")?)),
    });
    let (keys, rows): (Vec<_>, Vec<_>) = listed.unzip();
    let page = window.fill(cx, rows);
    for key in ["callers", "tests", "importers", "locations", "unresolved"] {
        fields[key] = keys
            .iter()
            .zip(&page.values)
            .filter(|(own, _)| **own == key)
            .map(|(_, value)| value.clone())
            .collect();
    }
    fields["cursor"] = page.cursor.into();
    Ok(page.text)
}

fn caller_row(cx: &Context, Caller { symbol, callee, depth }: &Caller) -> Row {
    let name = |symbol: &Symbol| Shown::line(symbol.qualified_name()).clipped(MAX_LABEL_BYTES);
    let mut value = symbol_row(cx, symbol, "").value;
    (value["depth"], value["calls"]) = (json!(depth), json!(name(callee)));
    Row {
        heading: format!("Callers of {}, at depth {depth}", name(callee)),
        text: format!("  {} ({})", name(symbol), cx.describe(&symbol.spot)),
        value,
    }
}

fn graph(
    cx: &Context,
    paging: &Paging,
    impact: &Impact,
    preface: &str,
    fields: &mut Value,
) -> Result<String> {
    let symbol = |symbol: &Symbol| {
        node(&symbol.spot, format!("{} ({})", symbol.qualified_name(), cx.label(&symbol.spot.file)))
    };
    let mut lines: Vec<_> = impact.symbols.iter().map(symbol).collect();
    let changed = if let [only] = &lines[..] { only.clone() } else { node("", "the change".into()) };
    lines.extend(
        impact
            .callers
            .iter()
            .map(|caller| format!("{} --> {}", symbol(&caller.symbol), symbol(&caller.callee))),
    );
    for (files, verb) in [(&impact.importers, "imports"), (&impact.tests, "tests")] {
        lines.extend(
            files
                .iter()
                .map(|file| format!("{} -.->|{verb}| {changed}", node(file, cx.label(file).to_string()))),
        );
    }
    let window = paging.window(cx, &lines)?.after(preface);
    let rows = window.items.iter().map(|line| Row {
        heading: "graph LR".into(),
        text: format!("  {line}"),
        value: json!(line),
    });
    let page = window.fill(cx, rows);
    let shown: String =
        page.values.iter().filter_map(Value::as_str).map(|line| format!("  {line}\n")).collect();
    (fields["mermaid"], fields["cursor"]) = (format!("graph LR\n{shown}").into(), page.cursor.into());
    Ok(page.text)
}

/// Every character that Mermaid could take for syntax becomes an entity.
fn node(identity: impl Hash, label: String) -> String {
    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    let escape = |c: char| {
        if c.is_alphanumeric() || " ./_-()".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    let label: String = Shown::line(label).clipped(MAX_LABEL_BYTES).as_str().chars().map(escape).collect();
    format!("n{:010x}[\"{label}\"]", hasher.finish() >> 24)
}
