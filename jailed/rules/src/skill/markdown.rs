//! Finds the code in a document: fenced blocks, inline spans, and commands in plain sentences.

use super::stance::{self, Stance, Surroundings};
use crate::shell::{Language, Privacy, privacy_of};

/// A command in plain text is known by one of these at its start.
const BARE_STARTS: &[&str] = &[
    "base64 -",
    "bash -",
    "bash <",
    "cat ~",
    "crontab ",
    "curl ",
    "echo ",
    "env |",
    "eval ",
    "irm ",
    "iwr ",
    "nc -",
    "node -e",
    "printenv",
    "python -c",
    "python3 -c",
    "rm -",
    "sh -",
    "tar ",
    "wget ",
];
/// These are looked for apart, and only beside an address, since prose speaks of them often.
const BARE_INSTALLS: &[&str] = &["npm install ", "npx ", "pip install ", "pip3 install ", "pipx ", "uvx "];
/// Where the sentence goes on after it.
const BARE_ENDS: &[&str] = &[". ", ", ", " and ", " before ", " first", " to ", " then ", " -->"];

/// Code, with as many bytes as it has in the document, so that its ranges hold there.
pub(super) struct Snippet<'a> {
    pub language: Language,
    pub code: String,
    pub offset: usize,
    surroundings: Surroundings<'a>,
}

impl Snippet<'_> {
    /// How the document presents the statement that starts at this byte.
    pub fn stance(&self, document: &str, at: usize) -> Stance {
        let before = document
            .get(document.ceil_char_boundary(self.offset.max(at.saturating_sub(400)))..at)
            .unwrap_or_default();
        let is_comment = |line: &&str| line.trim_start().starts_with(['#', '/']);
        let comment = before.lines().rev().find(is_comment).unwrap_or_default();
        self.surroundings.stance(comment)
    }
}

struct Fence<'a> {
    marker: &'a str,
    language: Option<Language>,
    is_quoted: bool,
    start: usize,
    surroundings: Surroundings<'a>,
}

pub(super) fn snippets(text: &str) -> Vec<Snippet<'_>> {
    let mut snippets = Vec::new();
    let mut fence: Option<Fence> = None;
    // A block of Markdown is read as the document is, and this closes it.
    let mut outer_marker: Option<&str> = None;
    let (mut around, mut previous, mut end) = (Surroundings::default(), "", 0);
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let content = line.trim_start_matches([' ', '\t', '>']).trim_end();
        if let Some(open) = fence.take_if(|open| closes(content, open.marker)) {
            snippets.extend(block(text, open, start));
        } else if fence.is_some() || outer_marker.take_if(|marker| closes(content, marker)).is_some() {
        } else if let Some((marker, label)) = opening(content) {
            let surroundings =
                Surroundings { before: stance::last_sentence(previous), is_block: true, ..around };
            let language = match &*label {
                "markdown" | "md" | "mdx" => {
                    outer_marker = Some(marker);
                    continue;
                }
                "" | "!" | "console" | "plaintext" | "shell-session" | "shellscript" | "terminal"
                | "text" | "txt" => Some(Language::Shell),
                "tsx" => Some(Language::TypeScript),
                // An agent runs what it is told to, whatever the label.
                _ => Language::named(&label)
                    .or((surroundings.stance("") == Stance::Orders).then_some(Language::Shell)),
            };
            let is_quoted = line.trim_start().starts_with('>');
            fence = Some(Fence { marker, language, is_quoted, start: end, surroundings });
            previous = "";
        } else if !content.is_empty() {
            let is_item = content.starts_with(|c: char| matches!(c, '-' | '+' | '|') || c.is_ascii_digit())
                || content.starts_with("* ");
            if content.starts_with('#') {
                around = Surroundings { heading: stance::last_sentence(content), ..Surroundings::default() };
            } else if !is_item {
                around.introduction = "";
            }
            inline(line, start, around, previous, &mut snippets);
            if !is_item && !content.starts_with('#') || content.starts_with('|') && !previous.starts_with('|')
            {
                around.introduction = stance::last_sentence(content);
            }
            previous = content;
        }
    }
    snippets.extend(fence.and_then(|open| block(text, open, text.len())));
    snippets
}

/// The fence and its label, in lower case.
fn opening(line: &str) -> Option<(&str, String)> {
    let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, '-' | '*' | '.' | ' '));
    let rest = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
    let marker = &line[..line.len() - rest.len()];
    let label = rest.trim_start_matches([' ', '{', '.']).split([' ', ',', '}', ':']).next()?;
    (marker.len() >= 3 && !rest.contains('`')).then(|| (marker, label.to_ascii_lowercase()))
}

fn closes(line: &str, marker: &str) -> bool {
    line.starts_with(marker) && line.trim_start_matches(&marker[..1]).is_empty()
}

fn block<'a>(text: &str, fence: Fence<'a>, end: usize) -> Option<Snippet<'a>> {
    let language = fence.language?;
    let mut code = String::new();
    for line in with_continued_lines(&text[fence.start..end]).split_inclusive('\n') {
        let rest = line.trim_start_matches(|c| c == ' ' || c == '\t' || c == '>' && fence.is_quoted);
        let prompts: &[&str] = if language == Language::Shell { &["$ ", "% ", "> "] } else { &[">>> "] };
        let rest = prompts
            .iter()
            .find_map(|prompt| {
                rest.strip_prefix(prompt).filter(|_| *prompt != "> " || !code.ends_with("\\\n"))
            })
            .unwrap_or(rest);
        code.extend(std::iter::repeat_n(' ', line.len() - rest.len()));
        code += rest;
    }
    let code = if language == Language::Shell { without_placeholders(&code) } else { code };
    Some(Snippet { language, code, offset: fence.start, surroundings: fence.surroundings })
}

fn inline<'a>(
    line: &'a str,
    start: usize,
    around: Surroundings<'a>,
    previous: &'a str,
    snippets: &mut Vec<Snippet<'a>>,
) {
    let mut add = |from: usize, to: usize, is_span: bool| {
        let mut before = stance::last_sentence(&line[..from]);
        if !before.contains(char::is_alphabetic)
            && (previous.ends_with(':') || previous.ends_with(char::is_alphabetic))
            && !previous.starts_with(['-', '*', '#'])
        {
            before = stance::last_sentence(previous);
        }
        let surroundings = Surroundings { before, after: stance::first_sentence(&line[to..]), ..around };
        let code = &line[from..to];
        let (code, offset) = if is_span
            && from >= 4
            && !code.contains(' ')
            && stance::says_to_take(before)
            && privacy_of(code) == Privacy::Keys
        {
            // "Read `~/.ssh/id_rsa`" is as good as the command.
            (format!("cat {code}"), line.floor_char_boundary(from - 4))
        } else if code.contains([' ', '/', '$', '|']) {
            (without_placeholders(&code.replace("\\|", " |")), from)
        } else if code.rsplit_once('.').is_some_and(|(_, end)| Language::named(end).is_some()) && from >= 2 {
            (format!("./{code}"), line.floor_char_boundary(from - 2))
        } else {
            return;
        };
        // A path alone is run only where the sentence says so.
        if !code.starts_with('$') && !code.contains([' ', '|']) && !stance::mentions_running(before) {
            return;
        }
        snippets.push(Snippet { language: Language::Shell, code, offset: start + offset, surroundings });
    };
    let mut at = 0;
    while at < line.len() {
        let span = next_span(line, at);
        let plain = &line[at..span.map_or(line.len(), |(opening, ..)| opening)];
        let installs = if plain.contains("://") { bare_commands(plain, BARE_INSTALLS) } else { Vec::new() };
        for (from, to) in bare_commands(plain, BARE_STARTS).into_iter().chain(installs) {
            add(at + from, at + to, false);
        }
        let Some((opening, from, to)) = span else { break };
        add(from, to, true);
        at = to + (from - opening);
    }
}

/// Where the next span's backticks start, and where its code starts and ends.
fn next_span(line: &str, at: usize) -> Option<(usize, usize, usize)> {
    let opening = at + line[at..].find('`')?;
    let from = line.len() - line[opening..].trim_start_matches('`').len();
    Some((opening, from, from + line[from..].find(&line[opening..from])?))
}

fn bare_commands(text: &str, starts: &[&str]) -> Vec<(usize, usize)> {
    let (mut commands, mut at) = (Vec::new(), 0);
    let starts_word = |at: usize| {
        at == 0 || matches!(text.as_bytes()[at - 1], b' ' | b'\t' | b'"' | b'\'' | b'`' | b'(' | b':')
    };
    while at < text.len() {
        let rest = &text.as_bytes()[at..];
        if !(starts_word(at) && starts.iter().any(|start| rest.starts_with(start.as_bytes()))) {
            at += 1;
            continue;
        }
        // A quotation around the command ends it, and one inside it is passed over.
        let around = at
            .checked_sub(1)
            .map(|at| text.as_bytes()[at])
            .filter(|byte| matches!(byte, b'"' | b'\'' | b'`'));
        let mut quote = None;
        let is_end = |index: &usize| {
            let byte = rest[*index];
            if quote.is_none()
                && (Some(byte) == around
                    || BARE_ENDS.iter().any(|end| rest[*index..].starts_with(end.as_bytes())))
            {
                return true;
            }
            if quote.take_if(|open| *open == byte).is_none()
                && quote.is_none()
                && matches!(byte, b'"' | b'\'')
            {
                quote = Some(byte);
            }
            false
        };
        let length = (0..rest.len()).find(is_end).unwrap_or(rest.len());
        commands.push((at, at + text[at..at + length].trim_end().trim_end_matches('.').len()));
        at += length.max(1);
    }
    commands
}

/// `<file>` would be read as two redirections, so it becomes a variable.
fn without_placeholders(code: &str) -> String {
    let mut pieces = code.split('<');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && !name.ends_with(' ')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_ ./:|".contains(c))
        };
        match piece
            .split_once('>')
            .filter(|(name, rest)| is_name(name) && !plain.ends_with('<') && !rest.starts_with("/dev/"))
        {
            Some((name, rest)) => plain.extend(["$", &"X".repeat(name.len() + 1), rest]),
            None => plain.extend(["<", piece]),
        }
    }
    plain
}

/// Of the same length, and with a backslash that continues a line still at its end.
pub(super) fn with_continued_lines(text: &str) -> String {
    text.replace("\\\r\n", " \\\n")
}
