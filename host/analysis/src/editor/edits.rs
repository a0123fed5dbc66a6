//! Edits for an editor to make. It applies them with no preview, so they are judged here.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use lsp_types::CodeActionOrCommand;
use messages::edit::{FileEdits, TextEdit};
use protocol::position::{lines, utf16_len};
use protocol::{Code, Position, Result, Shown};
use serde_json::{Value, json};

use super::Source;
use crate::refactor::server_edits::flatten;
use crate::spot::Span;
use crate::{Context, Rename};

const MAX_DIAGNOSTICS: usize = 20;
const QUICK_FIX: &str = "quickfix";

/// By canonical path. Each is a source file under a root, and no dependency's.
pub type Changes = BTreeMap<PathBuf, Vec<TextEdit>>;

pub struct QuickFix {
    pub title: String,
    pub is_preferred: bool,
    pub changes: Changes,
}

/// The fixes of the diagnostics on some lines. The server is asked for those diagnostics anew, so nothing that
/// an editor has kept from another server reaches it.
pub async fn quick_fixes(cx: &Context, source: &Source, asked: Range<Position>) -> Result<Vec<QuickFix>> {
    let line = |item: &Value, end: &str| item["range"][end]["line"].as_u64();
    let mut reported = cx.reported_diagnostics(source).await?;
    reported.retain(|item| {
        line(item, "start") <= Some(asked.end.line.into())
            && line(item, "end") >= Some(asked.start.line.into())
    });
    let mut fixes = Vec::<QuickFix>::new();
    for item in reported.iter().take(MAX_DIAGNOSTICS) {
        let params = json!({"range": item["range"], "context": {"diagnostics": [item], "only": [QUICK_FIX]}});
        for action in actions(cx, source, params).await? {
            if let Some(fix) = fix_of(cx, action).await
                && !fixes.iter().any(|known| known.title == fix.title && known.changes == fix.changes)
            {
                fixes.push(fix);
            }
        }
    }
    Ok(fixes)
}

/// Half a fix is none, so where the boundary took an edit out of the answer, all of it goes.
async fn actions(cx: &Context, Source { file, language }: &Source, mut params: Value) -> Result<Vec<Value>> {
    params["textDocument"] = json!({"uri": protocol::uri::from_path(file)});
    let (server, calls) = (cx.server(language, file), vec![(file.as_path(), params)]);
    let mut answers =
        server.batch::<Option<Vec<Value>>>("textDocument/codeAction", calls, Vec::new()).await?;
    cx.note().drop_locations(answers.dropped);
    Ok(answers.results.pop().filter(|_| answers.dropped == 0).transpose()?.flatten().unwrap_or_default())
}

/// An action with a command is left out, since its edits alone are only a part of it.
async fn fix_of(cx: &Context, action: Value) -> Option<QuickFix> {
    let CodeActionOrCommand::CodeAction(action) = serde_json::from_value(action).ok()? else { return None };
    let is_quick_fix = action.kind.is_none_or(|kind| kind.as_str().starts_with(QUICK_FIX));
    let is_whole = action.command.is_none() && action.disabled.is_none();
    let mut changes = Changes::new();
    for (Span { start, end }, text) in flatten(action.edit.filter(|_| is_quick_fix && is_whole)?).ok()? {
        let edit = TextEdit { range: start.position..end, text };
        changes.entry(start.file.to_path_buf()).or_default().push(edit);
    }
    for (file, edits) in &changes {
        cx.check_editable(file).await.ok()?;
        edits.iter().all(|edit| is_plain_text(&edit.text)).then_some(())?;
    }
    let is_preferred = action.is_preferred == Some(true);
    (!changes.is_empty()).then_some(QuickFix { title: action.title, is_preferred, changes })
}

/// Whether a text holds no character that acts on a terminal or hides other text.
pub fn is_plain_text(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        || lines(text).all(|line| Shown::line(line).as_str() == line)
}

impl Context {
    /// Fails unless the path is the canonical one of an existing source file of the user's own.
    pub async fn check_editable(&self, file: &Path) -> Result<()> {
        let (found, _) = self.locate_source(file).await?;
        if protocol::is_notebook(file) {
            return Err(Code::RefactoringRefused.because(format!(
                "{} is a notebook, which an editor's edits cannot reach. `glovebox call refactor_rename` changes it too",
                self.label(file)
            )));
        }
        let is_own = self.layout.languages.iter().all(|language| self.is_own(&language.name, file));
        if found == file && is_own {
            return Ok(());
        }
        Err(Code::RefactoringRefused.because(format!(
            "{} is no source file of the workspace, so it is not changed",
            self.label(file)
        )))
    }
}

impl Rename {
    /// The edits, and the text of each file that they were made from.
    pub async fn changes(&self, cx: &Context, new_name: &str) -> Result<(Changes, Vec<(&Path, &str)>)> {
        let (mut changes, mut bases) = (Changes::new(), Vec::new());
        for planned in &self.plan.files {
            let file = &planned.file;
            cx.check_editable(file).await?;
            if planned.to.is_some() {
                return Err(Code::RefactoringRefused.because(format!(
                    "{} must be renamed with its class, and an editor gets only edits of text. Use `glovebox call \
                     refactor_rename`",
                    cx.label(file)
                )));
            }
            let (base, edits) = respellings(planned, [&self.old_name, new_name]).ok_or_else(|| {
                Code::RefactoringRefused.because(format!(
                    "the language server would change more than the name in {}. `glovebox call refactor_rename` \
                     shows that as a diff",
                    cx.label(file)
                ))
            })?;
            bases.push((file.as_path(), base));
            changes.insert(file.clone(), edits);
        }
        Ok((changes, bases))
    }
}

fn respellings<'a>(planned: &'a FileEdits, names: [&str; 2]) -> Option<(&'a str, Vec<TextEdit>)> {
    let base = planned.base.as_deref().filter(|_| planned.to.is_none())?;
    let mut ordered = Vec::from_iter(&planned.edits);
    ordered.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let (mut offset, mut position) = (0, Position::default());
    let mut advance = |to: usize| {
        for (index, line) in lines(base.get(std::mem::replace(&mut offset, to)..to)?).enumerate() {
            if index > 0 {
                position = Position { line: position.line + 1, character: 0 };
            }
            position.character += utf16_len(line);
        }
        Some(position)
    };
    let mut edits = Vec::new();
    for edit in ordered {
        let texts = [base.get(edit.range.clone())?, &edit.text];
        texts.iter().all(|text| holds_only(text, names)).then_some(())?;
        touches(base, &edit.range, names[0]).then_some(())?;
        let range = advance(edit.range.start)?..advance(edit.range.end)?;
        edits.push(TextEdit { range, text: edit.text.clone() });
    }
    Some((base, edits))
}

/// A name without what its spellings differ in.
fn bare(word: &str) -> String {
    word.replace(['-', '#', '$'], "").to_lowercase()
}

/// Whether a range holds the name or borders on it. Elsewhere, even a space or a quote can change what code does.
fn touches(text: &str, range: &std::ops::Range<usize>, name: &str) -> bool {
    let is_attached = |c: char| c.is_alphanumeric() || "_-#${}".contains(c);
    let start = text[..range.start].trim_end_matches(is_attached).len();
    let end = text.len() - text[range.end..].trim_start_matches(is_attached).len();
    bare(&text[start..end]).contains(&bare(name))
}

/// Whether a text is made of the two names and what joins them, as in `a: b`, `a as b` or a template's `my-a`.
fn holds_only(text: &str, names: [&str; 2]) -> bool {
    let is_known = |word: &str| {
        ["", "as"].contains(&word)
            || names.iter().any(|name| bare(name) == bare(word.strip_prefix("r#").unwrap_or(word)))
    };
    text.split([' ', ':', '=', '"', '\'', '.', '{', '}']).all(is_known)
}

#[cfg(test)]
mod tests {
    use messages::edit::Edit;

    use super::*;

    #[test]
    fn a_rename_writes_only_the_two_names() {
        for (text, is_allowed) in [
            ("newName", true),
            ("old: newName", true),
            ("newName as old", true),
            (":new-name=\"old\"", true),
            ("r#newName", true),
            ("newName={old}", true),
            ("", true),
            ("newName()", false),
            ("newName; run", false),
            ("newName\n", false),
            ("process.exit", false),
        ] {
            assert_eq!(holds_only(text, ["old", "newName"]), is_allowed, "{text}");
        }
    }

    #[test]
    fn a_rename_edits_only_at_the_old_name() {
        let text = "if x: {old} # é";
        for (range, is_allowed) in
            [(7..10, true), (10..10, true), (6..6, true), (0..0, false), (12..13, false)]
        {
            assert_eq!(touches(text, &range, "old"), is_allowed, "{range:?}");
        }
    }

    #[test]
    fn offsets_become_positions_with_any_line_ending() {
        for ending in ["\n", "\r\n", "\r"] {
            let base = format!("a{ending}😀 a a");
            let edit = |(at, _)| Edit { range: at..at + 1, text: "b".into() };
            let edits = base.rmatch_indices('a').map(edit).collect();
            let planned = FileEdits { file: "f".into(), base: Some(base), edits, to: None };
            let (_, edits) = respellings(&planned, ["a", "b"]).unwrap();
            let starts = edits.iter().map(|edit| (edit.range.start.line, edit.range.start.character));
            assert_eq!(Vec::from_iter(starts), [(0, 0), (1, 3), (1, 5)]);
        }
    }
}
