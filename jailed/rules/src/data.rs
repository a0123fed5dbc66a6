//! The embedded rule files. Each is parsed when one of its rules is first needed.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Rule;

/// The `[[rule]]` tables of one file. `Extra` holds the fields that only their module reads.
pub(crate) struct RuleSet<Extra = NoExtra> {
    source: &'static str,
    entries: OnceLock<Vec<RuleWith<Extra>>>,
}

#[derive(Deserialize)]
pub(crate) struct RuleWith<Extra> {
    #[serde(flatten)]
    pub rule: Rule,
    #[serde(flatten)]
    pub extra: Extra,
}

#[derive(Deserialize)]
pub(crate) struct NoExtra {}

#[derive(Deserialize)]
struct Document<Extra> {
    rule: Vec<RuleWith<Extra>>,
}

impl<Extra: DeserializeOwned> RuleSet<Extra> {
    pub const fn new(source: &'static str) -> Self {
        Self { source, entries: OnceLock::new() }
    }

    pub fn entries(&self) -> &[RuleWith<Extra>] {
        self.entries.get_or_init(|| {
            toml::from_str::<Document<Extra>>(&without_examples(self.source))
                .expect("the tests parse every rule file")
                .rule
        })
    }

    pub fn entry(&self, id: &str) -> &RuleWith<Extra> {
        let found = self.entries().iter().find(|entry| entry.rule.id == id);
        found.unwrap_or_else(|| panic!("no rule file defines {id}"))
    }

    pub fn get(&self, id: &str) -> &Rule {
        &self.entry(id).rule
    }
}

/// The examples are most of a rule file, and only the tests read them.
fn without_examples(source: &str) -> String {
    let mut is_in_list = false;
    let is_kept = |line: &&str| {
        let is_example = is_in_list || line.starts_with("matches = [") || line.starts_with("passes = [");
        if is_example {
            is_in_list = if is_in_list { line.trim_end() != "]" } else { line.trim_end().ends_with('[') };
        }
        !is_example
    };
    source.split_inclusive('\n').filter(is_kept).collect()
}

/// Classes and letter case are ASCII only, which is far quicker to compile.
pub(crate) fn ascii_regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the tests compile every pattern")
}
