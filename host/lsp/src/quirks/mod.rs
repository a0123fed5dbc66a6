//! The keys of a policy's `[language]` table that describe its server's ways. None of them grants anything.

mod check;
mod migrate;
mod ready;
mod traits;

use std::collections::BTreeMap;
use std::sync::Mutex;

use check::Check;
use policies::{Names, Policy};
pub use ready::Ready;
use serde::Deserialize;
use serde_json::Value;
pub use traits::{Dialect, Traits};

use crate::lock;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quirks {
    /// The server ignores the change of a closed file whose modification time is the same.
    pub trusts_modification_time: bool,
    /// It reads a changed file in its own time, after it may have answered, so it is sent the text.
    pub reads_late: bool,
    /// It does not count a carriage return by itself as the end of a line, as LSP does.
    pub counts_only_line_feeds: bool,
    /// Whole paths whose coming or going takes a new server.
    pub restarts_when_added: Names,
    /// It publishes diagnostics, and takes no request for them.
    pub pushes_diagnostics: bool,
    pub check: Option<Check>,
    /// It answers about a file that is not open, so one open file in each of its projects is enough.
    pub answers_closed_files: bool,
    /// It learns what exists from listings alone, so the broker need not hear each of its lookups.
    pub lists_before_looking: bool,
    pub max_open_files: Option<std::num::NonZeroUsize>,
    /// The client's experimental capabilities.
    pub capabilities: Value,
    pub ready: Ready,
    pub traits: Traits,
    pub minor_notice_codes: Vec<String>,
    pub ignored_notice_codes: Vec<String>,
    pub environments: Option<Environments>,
}

/// How to recognise a directory of installed dependencies.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Environments {
    /// The file that such a directory holds.
    pub marker: String,
    /// Its usual names, best first.
    pub names: Vec<String>,
    /// Where there is none, packages find each other in this directory beside each such file.
    pub package_sources: String,
    pub package_marker: String,
}

impl Quirks {
    /// The error says what is wrong with the policy.
    pub fn parse(policy: &Policy) -> Result<Self, String> {
        let mut table = policy.language.as_ref().map(|language| language.quirks.clone()).unwrap_or_default();
        migrate::to_present(&mut table);
        let mut quirks = Self::deserialize(table).map_err(|error| format!("in [language]: {error}"))?;
        // The inspector has no outline of a language that a user's policy brings.
        quirks.traits.roles_are_coarse |= policy.is_users;
        Ok(quirks)
    }

    /// A policy lives as long as the process, so each is parsed once.
    pub fn of(policy: &'static Policy) -> &'static Self {
        static PARSED: Mutex<BTreeMap<usize, &Quirks>> = Mutex::new(BTreeMap::new());
        let parse =
            || &*Box::leak(Box::new(Self::parse(policy).expect("each policy is checked as it is loaded")));
        lock(&PARSED).entry(std::ptr::from_ref(policy).addr()).or_insert_with(parse)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_shipped_policy_has_only_known_keys() {
        for policy in policies::all() {
            assert_eq!(super::Quirks::parse(policy).err(), None, "{}", policy.name);
        }
    }
}
