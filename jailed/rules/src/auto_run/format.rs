//! Reads each host's file into the one tree that the rules select from.

use std::collections::HashSet;
use std::ops::Range;

use serde::Deserialize;

use crate::document::{self, Node, Parsed, Value, front_matter, ini, yaml};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Format {
    None,
    Json,
    Toml,
    Yaml,
    ByExtension,
    /// Lines of `key=value`.
    Assignments,
    /// Lines of `key value`.
    Options,
    Git,
    /// The whole file is code, for a shell unless it names another interpreter.
    Shell,
    Program,
    /// Front matter, and under the key `!` each command that the body marks as ``!`command` ``.
    Skill,
    /// TOML whose `prompt` marks commands as `!{command}`. They are under the key `!`.
    Prompt,
    /// Under the key `!`, each command that is marked as `<!(command)`.
    Gyp,
    /// Codex's `prefix_rule(…)` calls. The commands that they allow are under the key `allow`.
    PrefixRules,
    /// Under the key `source`, each server whose address follows one of the host's words.
    Addresses,
}

impl Format {
    pub fn is_program(self) -> bool {
        matches!(self, Self::Shell | Self::Program)
    }

    /// Templates and test data leave many files malformed, so one that `needs` rules out is not parsed.
    pub fn parse(self, path: &str, text: &str, needs: &[String]) -> Parsed {
        let whole = |entries| Ok(Node::map(0..text.len(), entries));
        match self {
            Self::Addresses => whole(addresses(text, needs)),
            Self::Skill => {
                let head = front_matter::of(text);
                let mut entries =
                    if may_spell(head, needs) { front_matter::parse(head)? } else { Vec::new() };
                entries.extend(skill_commands(text).chain(skill_blocks(text)));
                whole(entries)
            }
            Self::None => whole(Vec::new()),
            _ if !may_spell(text, needs) => whole(Vec::new()),
            Self::Json => document::json(text),
            Self::Toml => document::toml(text),
            Self::Yaml => yaml::parse(text),
            Self::ByExtension => {
                match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
                    "toml" => document::toml(text),
                    "yml" | "yaml" => yaml::parse(text),
                    _ => document::json(text),
                }
            }
            Self::Assignments => Ok(ini::assignments(text)),
            Self::Options => Ok(ini::options(text)),
            Self::Git => ini::git(text),
            Self::Shell | Self::Program => Ok(Node::scalar(0..text.len(), text)),
            Self::Prompt => {
                let top = document::toml(text)?;
                let commands = top.get("prompt").flat_map(|prompt| {
                    let marked = bracketed(prompt.text().unwrap_or_default(), "!{", ['{', '}']);
                    marked.map(|(_, inside)| command(prompt.range.clone(), inside))
                });
                whole(commands.collect())
            }
            Self::Gyp => {
                let marked = ["<!(", "<!@("].into_iter().flat_map(|mark| bracketed(text, mark, ['(', ')']));
                whole(marked.map(|(range, inside)| command(range, &inside.replace("\\\"", "\""))).collect())
            }
            Self::PrefixRules => whole(allowed_prefixes(text)),
        }
    }
}

pub(super) fn may_spell(text: &str, words: &[String]) -> bool {
    if words.is_empty() {
        return true;
    }
    let text = text.to_ascii_lowercase();
    let escapes = ["\\u", "\\x", "\\\n", "\\\r"];
    words.iter().map(String::as_str).chain(escapes).any(|word| text.contains(word))
}

fn command(range: Range<usize>, text: &str) -> (String, Node) {
    ("!".to_owned(), Node::scalar(range, text))
}

fn skill_commands(text: &str) -> impl Iterator<Item = (String, Node)> {
    let marks = text.match_indices("!`").map(|(at, _)| at);
    marks.filter(|at| *at == 0 || text[..*at].ends_with(char::is_whitespace)).filter_map(|at| {
        let (inside, _) = text[at + 2..].split_once('`')?;
        Some(command(at..at + 2 + inside.len(), inside))
    })
}

/// The form for several lines: a fenced block that is labelled `!`.
fn skill_blocks(text: &str) -> impl Iterator<Item = (String, Node)> {
    text.match_indices("```!").filter_map(|(at, mark)| {
        // A sentence that names the mark closes its own span right after it.
        let rest = Some(&text[at + mark.len()..]).filter(|rest| !rest.starts_with("` "))?;
        let (inside, _) = rest.split_once("```")?;
        Some(command(at..at + mark.len() + inside.len(), inside.trim()))
    })
}

/// What stands between each `mark`, which ends in an opening bracket, and the bracket that closes it.
fn bracketed<'a>(
    text: &'a str,
    mark: &'a str,
    [open, close]: [char; 2],
) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(mark)? + mark.len();
        let mut depth = 1;
        let length = text[start..].find(|c| {
            depth += i32::from(c == open) - i32::from(c == close);
            depth == 0
        });
        at = length.map_or(text.len(), |length| start + length);
        Some((start..at, &text[start..at]))
    })
}

/// A rule without a `decision` allows. Of a pattern, the words before its first list of choices count,
/// with each of those choices.
fn allowed_prefixes(text: &str) -> Vec<(String, Node)> {
    let quoted = |text: &str| Vec::from_iter(text.split(['"', '\'']).skip(1).step_by(2).map(str::to_owned));
    let mut allowed = Vec::new();
    for (range, call) in bracketed(text, "prefix_rule(", ['(', ')']) {
        let lines = call.lines().filter(|line| !line.trim_start().starts_with('#'));
        let call = lines.collect::<String>().replace(" =", "=").replace("= ", "=").replace('\'', "\"");
        if ["decision=\"prompt\"", "decision=\"forbidden\""].iter().any(|other| call.contains(other)) {
            continue;
        }
        let pattern = bracketed(&call, "pattern=[", ['[', ']']).next().map_or("", |(_, inside)| inside);
        let (fixed, rest) = pattern.split_once('[').unwrap_or((pattern, "\"\""));
        let start = quoted(fixed).into_iter().take(8).collect::<Vec<_>>().join(" ");
        let start = &start[..start.floor_char_boundary(256)];
        let choices = quoted(rest.split(']').next().unwrap_or_default());
        let prefixes =
            choices.iter().map(|choice| Node::scalar(range.clone(), format!("{start} {choice}").trim()));
        allowed.push(("allow".to_owned(), Node { value: Value::List(prefixes.collect()), range }));
    }
    allowed
}

/// Lock files are large, so they are searched and not parsed.
fn addresses(text: &str, words: &[String]) -> Vec<(String, Node)> {
    const MAX_ADDRESS_BYTES: usize = 300;
    let (mut seen, mut entries) = (HashSet::new(), Vec::new());
    for (at, word) in words.iter().flat_map(|word| text.match_indices(word.as_str())) {
        let rest = &text[at + word.len()..text.floor_char_boundary(at + MAX_ADDRESS_BYTES)];
        let is_lead = |c| matches!(c, ' ' | '\t' | '"' | '\'' | ':' | '=');
        let rest = rest.trim_start_matches(is_lead);
        // Bundler takes `github: "owner/name"` for an address there.
        let owner = rest
            .trim_start_matches(|c| c == '>' || c == '(' || is_lead(c))
            .split_once('/')
            .map(|(owner, _)| owner);
        let is_account =
            |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if let Some(owner) =
            owner.filter(|_| word == "github").filter(is_account).filter(|it| seen.insert((word, *it)))
        {
            entries
                .push(("source".to_owned(), Node::scalar(at..at + word.len(), &format!("github:{owner}"))));
        }
        let scheme = rest.find(|c: char| !c.is_ascii_alphabetic() && c != '+').unwrap_or(rest.len());
        // JSON may escape a slash, and a properties file a colon.
        let server = rest[scheme..].trim_start_matches([':', '/', '\\']);
        let marks = &rest[scheme..rest.len() - server.len()];
        let end =
            server.find(|c: char| c.is_whitespace() || "/\\\"'<,}#?".contains(c)).unwrap_or(server.len());
        let server = server[..end].rsplit('@').next().unwrap_or_default();
        if marks.contains(':') && marks.ends_with('/') && seen.insert((&rest[..scheme], server)) {
            let address = format!("{}://{server}", &rest[..scheme]);
            entries.push(("source".to_owned(), Node::scalar(at..at + word.len(), &address)));
        }
    }
    entries
}
