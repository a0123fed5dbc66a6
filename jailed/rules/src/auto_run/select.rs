//! Picks from a file's settings those that a rule is about.

use std::collections::HashSet;
use std::sync::OnceLock;

use regex::bytes::Regex;
use serde::Deserialize;

use crate::Level;
use crate::data::ascii_regex;
use crate::document::{Node, Value};

/// A longer key is matched by its two ends, so that one key cannot slow the match of all beneath it.
const MAX_KEY_BYTES: usize = 1100;
/// Beside a command, these are part of what it does.
const COMMAND_DETAILS: &[&str] = &["args", "arguments", "env", "cwd"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Selector {
    pub hosts: Vec<String>,
    /// Matches the keys from the top down, joined by dots. Without it, the whole file is selected.
    key: Option<Pattern>,
    value: Option<Pattern>,
    unless: Option<Pattern>,
    /// Selects the entries of a table whose own names match, with their arguments.
    holds: Option<Pattern>,
    /// In place of the rule's.
    pub level: Option<Level>,
    /// The level when the value names a file of the repository.
    pub if_tracked: Option<Level>,
    /// Code that says which parts of the value matter, if any.
    pub judge: Option<Judge>,
    /// The value is no command.
    #[serde(default)]
    pub inert: bool,
    /// A list holds a command in each element, and not the words of one.
    #[serde(default)]
    pub lines: bool,
    /// All that it selects in a file is one finding.
    #[serde(default)]
    pub together: bool,
    /// It goes by shape, so it leaves alone what another selector has taken.
    #[serde(default)]
    pub fallback: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Judge {
    AllowedTools,
    /// The same, for as long as one skill runs.
    SkillTools,
    AllowedCommands,
    Directories,
    Environment,
    SentCredentials,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Pattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Pattern {
    fn matches(&self, text: &str) -> bool {
        self.compiled.get_or_init(|| ascii_regex(&format!("(?i){}", self.source))).is_match(text.as_bytes())
    }
}

/// Settings with their keys.
pub(super) type Selected = Vec<(String, Node)>;

impl Selector {
    /// Leaves out the keys that are `taken`, if it is a fallback, and all beneath them.
    pub fn select(&self, top: &Node, taken: &HashSet<String>) -> Selected {
        let mut selected = Vec::new();
        self.visit(&mut String::new(), top, taken, &mut selected);
        selected
    }

    fn selects(&self, key: &str, node: &Node) -> bool {
        self.key.as_ref().is_none_or(|pattern| pattern.matches(key))
            && self.value.as_ref().is_none_or(|pattern| pattern.matches(&node.to_string()))
            && self.unless.as_ref().is_none_or(|pattern| !pattern.matches(&node.to_string()))
    }

    fn visit(&self, key: &mut String, node: &Node, taken: &HashSet<String>, selected: &mut Selected) {
        if self.fallback && taken.contains(key) {
            return;
        }
        if let Some(pattern) = &self.holds {
            // Any setting beside an address may say what is sent there.
            let is_detail = |name: &str| self.judge.is_some() || COMMAND_DETAILS.contains(&name);
            let held = held(pattern, node, is_detail, |name| taken.contains(&joined(key, name)));
            selected.extend(held.filter(|held| self.selects(key, held)).map(|held| (key.clone(), held)));
        } else if self.selects(key, node) {
            // Each hook of an event is a finding of its own.
            let is_table = node.items().iter().all(|item| matches!(item.value, Value::Map(_)));
            let parts = if is_table { node.items() } else { std::slice::from_ref(node) };
            let parts = parts.iter().filter(|part| !matches!(&part.value, Value::Map(map) if map.is_empty()));
            selected.extend(parts.map(|part| (key.clone(), part.clone())));
            return;
        }
        if let Value::List(items) = &node.value {
            for item in items.iter().filter(|item| item.text().is_none()) {
                self.visit(key, item, taken, selected);
            }
        }
        for (name, child) in node.entries() {
            let length = key.len();
            push_name(key, name);
            self.visit(key, child, taken, selected);
            key.truncate(length);
        }
    }

    /// The keys that a selected setting stands for.
    pub fn keys(&self, key: &str, node: &Node) -> Vec<String> {
        match self.holds {
            Some(_) => node.entries().iter().map(|(name, _)| joined(key, name)).collect(),
            None => vec![key.to_owned()],
        }
    }
}

fn held(
    pattern: &Pattern,
    table: &Node,
    is_detail: impl Fn(&str) -> bool,
    is_taken: impl Fn(&str) -> bool,
) -> Option<Node> {
    let is_words = |node: &Node| {
        let is_word =
            |text: &str| text.contains(char::is_alphabetic) && !matches!(text, "true" | "false" | "null");
        node.items().iter().any(|item| item.text().is_some_and(is_word))
    };
    let is_held = |(name, node): &&(String, Node)| is_words(node) && pattern.matches(name) && !is_taken(name);
    let first = table.entries().iter().find(is_held)?;
    let entries = table.entries().iter().filter(|entry| is_held(entry) || is_detail(&entry.0));
    Some(Node::map(first.1.range.clone(), entries.cloned().collect()))
}

fn joined(key: &str, name: &str) -> String {
    let mut key = key.to_owned();
    push_name(&mut key, name);
    key
}

fn push_name(key: &mut String, name: &str) {
    key.extend((!key.is_empty()).then_some('.'));
    if name.len() <= MAX_KEY_BYTES {
        key.push_str(name);
    } else {
        key.push_str(&name[..name.floor_char_boundary(64)]);
        key.push_str(&name[name.floor_char_boundary(name.len() - 64)..]);
    }
}

#[cfg(test)]
#[test]
fn every_selector_compiles_and_names_hosts_of_the_table() {
    for selector in super::RULES.entries().iter().flat_map(|entry| &entry.extra.when) {
        for pattern in
            [&selector.key, &selector.value, &selector.unless, &selector.holds].into_iter().flatten()
        {
            assert!(!pattern.matches(""), "{} matches anything", pattern.source);
        }
        for name in &selector.hosts {
            assert!(super::host::TABLE.hosts.iter().any(|host| host.answers_to(name)), "no host is {name}");
        }
    }
}
