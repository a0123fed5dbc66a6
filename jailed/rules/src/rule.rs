//! A rule, as `data/*.toml` gives it, and a place where one matched.

use std::ops::Range;

use messages::scan::{Category, Sensitivity};
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// Shown only at the end, whatever the change.
    Info,
    /// Ordinary; a warning when a change adds or alters it.
    Note,
    Warn,
    /// A warning that blocks when a change adds it, as a secret in a test fixture.
    WarnUnlessAdded,
    /// Needs a person's review, and blocks when a change adds or alters it.
    New,
    Block,
}

#[derive(Debug, Deserialize)]
pub struct Rule {
    /// Stored in baselines, so it never changes.
    pub id: String,
    pub category: Category,
    pub level: Level,
    /// The lowest sensitivity at which its warnings are reported.
    #[serde(default = "always")]
    pub sensitivity: Sensitivity,
    pub reason: String,
    pub remedy: String,
}

fn always() -> Sensitivity {
    Sensitivity::Low
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub rule: &'static Rule,
    /// The rule's own, unless the context raises or lowers it.
    pub level: Level,
    /// Bytes of the text.
    pub range: Range<usize>,
    /// One short line, with every secret redacted.
    pub message: String,
    /// What identifies the finding wherever it moves in its file: the secret, or the command with the
    /// scripts that it runs. It is only ever hashed.
    pub content: String,
    /// Other files that the message may quote, named as the examined one is.
    pub also_quotes: Vec<String>,
}

impl Rule {
    pub(crate) fn hit(&'static self, range: Range<usize>, message: String, content: String) -> Hit {
        Hit { rule: self, level: self.level, range, message, content, also_quotes: Vec::new() }
    }
}

/// A command as one short line. It is redacted before it is cut, since half a token matches no rule.
pub(crate) fn shown(command: &str) -> String {
    const MAX_CHARACTERS: usize = 200;
    let redacted = crate::redact(command);
    let mut characters = redacted.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let line: String = characters.by_ref().take(MAX_CHARACTERS).collect();
    if characters.next().is_some() { line + "…" } else { line }
}
