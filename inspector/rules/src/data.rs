//! The embedded rule files. Each is parsed when one of its rules is first needed.

use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Rule;

/// The `[[rule]]` tables of one file. `Extra` holds the fields that only their module reads.
pub(crate) struct RuleSet<Extra = NoExtra> {
    source: &'static str,
    entries: OnceLock<Vec<Entry<Extra>>>,
}

#[derive(Deserialize)]
pub(crate) struct Entry<Extra> {
    #[serde(flatten)]
    pub rule: Rule,
    #[serde(flatten)]
    pub extra: Extra,
}

#[derive(Deserialize)]
pub(crate) struct NoExtra {}

#[derive(Deserialize)]
struct Document<Extra> {
    rule: Vec<Entry<Extra>>,
}

impl<Extra: DeserializeOwned> RuleSet<Extra> {
    pub const fn new(source: &'static str) -> Self {
        Self { source, entries: OnceLock::new() }
    }

    pub fn entries(&self) -> &[Entry<Extra>] {
        self.entries.get_or_init(|| {
            toml::from_str::<Document<Extra>>(self.source).expect("the tests parse every rule file").rule
        })
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.entries().iter().map(|entry| &entry.rule)
    }

    pub fn get(&self, id: &str) -> &Rule {
        self.rules().find(|rule| rule.id == id).unwrap_or_else(|| panic!("no rule file defines {id}"))
    }
}
