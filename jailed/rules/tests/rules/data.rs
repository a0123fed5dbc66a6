//! The examples in the rule files, which only the tests read.

use std::collections::BTreeMap;
use std::path::Path;

use glovebox_rules::{Level, Rule};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Illustrated {
    #[serde(flatten)]
    pub rule: Rule,
    pub matches: Vec<Example>,
    pub passes: Vec<Example>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Example {
    pub via: EntryPoint,
    pub path: String,
    /// The file's text, the link's target or the command.
    pub text: String,
    /// The repository's other files, by path.
    pub files: BTreeMap<String, String>,
    /// The level of the hit, where it is not the rule's own.
    pub level: Option<Level>,
    /// Part of the hit's message.
    pub shows: String,
    /// The programs that a validated command may run.
    pub allowed: Vec<String>,
}

/// The function that an example is given to.
#[derive(Debug, Default, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryPoint {
    #[default]
    File,
    Path,
    Link,
    LinkToSecret,
    Shell,
    /// `path` is the project's root, if any, and `allowed` holds SQL keywords.
    Input,
}

pub fn all() -> Vec<Illustrated> {
    #[derive(Deserialize)]
    struct Document {
        #[serde(default)]
        rule: Vec<Illustrated>,
    }
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("data").read_dir().unwrap();
    let texts = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    let all: Vec<_> = texts.flat_map(|text| toml::from_str::<Document>(&text).unwrap().rule).collect();
    assert!(!all.is_empty());
    all
}
