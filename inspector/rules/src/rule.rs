//! A rule, as `data/*.toml` gives it, and a place where one matched.

use std::ops::Range;

use protocol::scan::{Category, Sensitivity};
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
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
    pub matches: Vec<Example>,
    pub passes: Vec<Example>,
}

fn always() -> Sensitivity {
    Sensitivity::Low
}

#[derive(Debug, Deserialize)]
pub struct Example {
    pub path: String,
    pub text: String,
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
}
