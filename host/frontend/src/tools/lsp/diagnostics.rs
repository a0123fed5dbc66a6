use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use analysis::{Diagnosed, Diagnostic, Question, Severity, first_of};

use crate::tools::prelude::*;

/// A longer list opens with counts.
const FEW: usize = 20;
const MAX_COUNTED: usize = 6;
/// Each costs a request, so only the first on a page name their fixes, and only if those come soon.
const MAX_WITH_FIXES: usize = 10;
const PATIENCE_FOR_FIXES: Duration = Duration::from_secs(10);
const MAX_FIXES: usize = 3;
const MAX_CODE_BYTES: usize = 80;
const MAX_NAME_BYTES: usize = 120;

#[derive(Deserialize, JsonSchema)]
pub struct Diagnostics {
    /// A file or a directory. Default: the whole workspace.
    file: Option<PathBuf>,
    files: Option<Vec<PathBuf>>,
    /// Only what is new since this revision, such as HEAD.
    base: Option<String>,
    /// The least to list.
    severity: Option<Least>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Least {
    Error,
    Warning,
}

impl Tool for Diagnostics {
    const NAME: &'static str = "lsp_diagnostics";
    const DESCRIPTION: &'static str = "Compiler errors and warnings in the files as they are now, errors first. After an edit, \
        give `base` alone to see what it broke in any file.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let paths = Vec::from_iter(self.file.into_iter().chain(self.files.into_iter().flatten()));
        let least = match self.severity {
            Some(Least::Error) => Severity::Error,
            Some(Least::Warning) => Severity::Warning,
            None => Severity::Information,
        };
        let base = self.base.as_deref();
        let Diagnosed { found, old, files: checked, is_unchanged, remarks: notes, .. } =
            analysis::diagnostics(cx, &Question { paths: &paths, base, least, by_grammar: true }).await?;
        let window = self.paging.window(cx, &found)?;
        let by_kind = tally(&found, kind);
        let by_file = tally(&found, |item| cx.label(&item.spot.file));
        let mut preface = Shown::join(notes.iter().map(|note| shown!("Note: {}\n", note)), "");
        if window.start == 0 && found.len() > FEW {
            preface += shown!("By kind: {}.\nBy file: {}.\n", commonest(&by_kind), commonest(&by_file));
        }
        let fixes = analysis::quick_fixes(cx, &window.items[..window.items.len().min(MAX_WITH_FIXES)]);
        let mut fixes = tokio::time::timeout(PATIENCE_FOR_FIXES, fixes).await.unwrap_or_default().into_iter();
        let mut above = None;
        let rows = window.items.iter().map(|item| {
            let mut row = row(cx, item);
            // One edit often breaks many places alike.
            let said = Some((item.severity, &item.code, &item.message));
            if std::mem::replace(&mut above, said) == said {
                row.text = Row::at(cx, &item.spot, "the same".into(), Value::Null).text;
            }
            with_fixes(row, fixes.next().unwrap_or_default())
        });
        let page = window.after(&preface).fill(cx, rows);
        let of = |severity| found.iter().filter(|diagnostic| diagnostic.severity == severity).count();
        let (errors, warnings) = (of(Severity::Error), of(Severity::Warning));
        let noun = |noun: &str| format!("{}{noun}", if base.is_some() { "new " } else { "" });
        let mut summary = count(errors, &noun("error"));
        if least != Severity::Error {
            summary += shown!(" and {}", count(warnings, &noun("warning")));
        }
        summary += shown!(" in {}", count(checked, "checked file"));
        if old > 0 {
            summary += shown!(", leaving out {}", count(old, "old one"));
        }
        let counts = |counts: &[(Shown, usize)]| {
            Value::from_iter(counts.iter().map(|(name, number)| (name.as_str(), *number)))
        };
        let mut fields = json!({
            "diagnostics": page.values,
            "total": found.len(),
            "errors": errors,
            "warnings": warnings,
            "byKind": counts(&by_kind),
            "byFile": counts(&by_file),
            "files": checked,
            "notes": notes,
            "cursor": page.cursor,
        });
        if base.is_some() {
            fields["old"] = old.into();
        }
        let covered = match is_unchanged {
            true => Some(Covered::one("No source file differs from the base")),
            false => Covered::many("Checked", checked, "file"),
        };
        let status = Status::covering(covered, "No file was checked.");
        Ok(Answer::new(status, summary, shown!("{}{}", preface, page.text), fields))
    }
}

fn with_fixes(mut row: Row, fixes: Vec<Shown>) -> Row {
    for fix in fixes.iter().take(MAX_FIXES) {
        row.text += shown!("\n    fix: {}", fix);
    }
    if !fixes.is_empty() {
        row.value["fixes"] = json!(fixes);
    }
    row
}

/// How many diagnostics have each name, the commonest first.
fn tally(found: &[Diagnostic], name: impl Fn(&Diagnostic) -> Shown) -> Vec<(Shown, usize)> {
    let mut counts = BTreeMap::new();
    found.iter().for_each(|item| *counts.entry(name(item)).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, number)| Reverse(*number));
    counts
}

fn commonest(counts: &[(Shown, usize)]) -> Shown {
    let entry =
        |(name, number): &(Shown, usize)| format!("{} ({number})", name.clone().clipped(MAX_NAME_BYTES));
    Shown::line(first_of(MAX_COUNTED, counts.iter().map(entry)))
}

/// "error 2322".
fn kind(Diagnostic { severity, code, .. }: &Diagnostic) -> Shown {
    let code = code.as_ref().map(|code| shown!(" {}", Shown::line(code).clipped(MAX_CODE_BYTES)));
    shown!("{}{}", word(severity), code.unwrap_or_default())
}

pub fn row(cx: &Context, diagnostic: &Diagnostic) -> Row {
    let Diagnostic { severity, spot, code, message } = diagnostic;
    let code = code.as_ref().map(|code| Shown::line(code).clipped(MAX_CODE_BYTES));
    let fields = json!({"severity": severity, "code": code, "message": message});
    let message = Shown::join(message.as_str().split('\n').map(Shown::line), "\n    | ");
    Row::at(cx, spot, shown!("{}: {}", kind(diagnostic), message), fields)
}
