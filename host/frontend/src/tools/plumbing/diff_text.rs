//! Shows the lines of a patch so that no part of a change is hidden, however long they are.
//!
//! Only text that does not change is left out: the end of a long line of context, and what a long
//! line has in common with the one that replaces it. What remains is wrapped.

use protocol::Shown;

const MAX_ROW_BYTES: usize = 1000;
/// How much of the common text stays on each side of a change.
const MARGIN_BYTES: usize = 80;
/// Starts each further row of a wrapped line. No line of a patch starts with it.
const CONTINUED: &str = ">";

pub struct Line<'a> {
    /// As in the patch, with its line break.
    pub patch: &'a str,
    /// At least one.
    pub rows: Vec<Shown>,
}

pub fn lines(patch: &str) -> Vec<Line<'_>> {
    let all: Vec<_> = patch.split_inclusive('\n').collect();
    let mut lines = Vec::with_capacity(all.len());
    for hunk in all.chunk_by(|_, next| !next.starts_with("@@ ")) {
        let (hunk, after) = hunk.split_at(hunk_length(hunk));
        // Where every line ends with CRLF, that is no part of the change.
        let is_crlf = hunk.iter().skip(1).all(|line| line.ends_with("\r\n") || line.starts_with('\\'));
        let ending = if is_crlf { "\r\n" } else { "\n" };
        let texts: Vec<_> = hunk.iter().map(|line| without(line, ending)).collect();
        let shown = hunk.iter().zip(&texts).zip(counterparts(&texts));
        lines.extend(shown.map(|((&patch, text), other)| Line { patch, rows: rows(text, other) }));
        lines.extend(after.iter().map(|&patch| Line { patch, rows: rows(without(patch, "\n"), None) }));
    }
    lines
}

fn without<'a>(line: &'a str, ending: &str) -> &'a str {
    line.strip_suffix(ending).or(line.strip_suffix('\n')).unwrap_or(line)
}

/// How many of these lines belong to the hunk that they start with. The next file's names may follow it,
/// and they look like a removed and an added line.
fn hunk_length(lines: &[&str]) -> usize {
    let Some(header) = lines.first().and_then(|line| line.strip_prefix("@@ ")) else { return 0 };
    let length = |span: &str| span.split_once(',').map_or(1, |(_, length)| length.parse().unwrap_or(0));
    // A line of context counts on both sides.
    let mut left: usize = header.split(' ').take(2).map(length).fold(0, usize::saturating_add);
    let belongs = |line: &&&str| {
        let weight = if line.starts_with(' ') { 2 } else { usize::from(!line.starts_with('\\')) };
        left.checked_sub(weight).map(|rest| left = rest).is_some()
    };
    1 + lines[1..].iter().take_while(belongs).count()
}

/// For each line, the one that it replaces or is replaced by. That is plain only where as many lines
/// are added as were removed just before.
fn counterparts<'a>(lines: &[&'a str]) -> Vec<Option<&'a str>> {
    let mut others = vec![None; lines.len()];
    let signed: Vec<_> = (0..lines.len()).filter(|&at| !lines[at].starts_with('\\')).collect();
    let runs: Vec<_> = signed.chunk_by(|&a, &b| lines[a].chars().next() == lines[b].chars().next()).collect();
    for [old, new] in runs.array_windows() {
        if lines[old[0]].starts_with('-') && lines[new[0]].starts_with('+') && old.len() == new.len() {
            for (&old, &new) in old.iter().zip(*new) {
                (others[old], others[new]) = (Some(lines[new]), Some(lines[old]));
            }
        }
    }
    others
}

fn rows(line: &str, counterpart: Option<&str>) -> Vec<Shown> {
    if !line.starts_with(['-', '+']) {
        return vec![Shown::line(line).clipped(MAX_ROW_BYTES)];
    }
    let (sign, text) = line.split_at(1);
    let shown = match counterpart.filter(|other| other.len().max(line.len()) > MAX_ROW_BYTES) {
        Some(other) => Shown::line(format_args!("{sign}{}", around_change(text, &other[1..]))),
        None => Shown::line(line),
    };
    let (mut rows, mut rest) = (Vec::new(), shown.as_str());
    while !rest.is_empty() {
        let (row, more) = rest.split_at(rest.floor_char_boundary(MAX_ROW_BYTES));
        rows.push(shown!("{}{}", if rows.is_empty() { "" } else { CONTINUED }, Shown::line(row)));
        rest = more;
    }
    rows
}

/// The text, with `…` for most of the start and the end that it shares with the other.
fn around_change(text: &str, other: &str) -> String {
    let same_start = text.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let ends = text.bytes().skip(same_start).rev().zip(other.bytes().skip(same_start).rev());
    let same_end = ends.take_while(|(a, b)| a == b).count();
    let start = text.floor_char_boundary(same_start.saturating_sub(MARGIN_BYTES));
    let end = text.ceil_char_boundary(text.len() - same_end.saturating_sub(MARGIN_BYTES));
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &text[start..end], mark(end < text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(patch: &str) -> Vec<String> {
        let lines = lines(patch);
        assert_eq!(lines.iter().map(|line| line.patch).collect::<String>(), patch);
        lines.into_iter().flat_map(|line| line.rows).map(|row| row.to_string()).collect()
    }

    #[test]
    fn a_change_shows_wherever_it_lies_in_a_long_line() {
        for at in [0, 1, 39, 40, 41, 499, 500, 501, 1460, 1500] {
            let [old, new] =
                ["30", "90"].map(|days| format!("{}{days}{}", "é".repeat(at), "é".repeat(1500 - at)));
            let rows = shown(&format!("@@ -1 +1 @@\n-{old}\n\\ No newline at end of file\n+{new}\n"));
            assert!(
                rows[1].contains("30") && rows[3].contains("90") && rows[3].len() < 200,
                "{at}: {rows:?}"
            );
        }
    }

    #[test]
    fn changed_text_is_wrapped_and_never_cut() {
        let long = format!("a{}z", "é\x1b".repeat(900));
        let whole = |rows: &[String]| {
            assert!(rows.iter().all(|row| row.len() <= MAX_ROW_BYTES + 1));
            Shown::revealed(&rows.join("\n").replace("\n>", ""))
        };
        for patch in [
            format!("@@ -0,0 +1 @@\n+{long}"),
            format!("@@ -1 +1 @@\n-{long}\n+{}", long.replace(['a', 'z'], "b")),
            format!("@@ -1 +1,2 @@\n-{long}\n+{long}1\n+{long}2"),
        ] {
            assert_eq!(whole(&shown(&patch)), patch);
        }
    }

    #[test]
    fn a_line_ending_shows_only_where_it_may_be_the_change() {
        let patch =
            "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n a\r\n-b\r\n+c\r\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-a\n+a\r\n";
        let rows = shown(patch);
        assert_eq!(rows[3..8], [" a", "-b", "+c", "--- a/b", "+++ b/b"]);
        assert_eq!(rows[9..], ["-a", r"+a\u{d}"]);
    }
}
