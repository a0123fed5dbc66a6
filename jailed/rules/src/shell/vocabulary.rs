//! The sources and sinks that `data/flow.toml` lists.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::subject::name_of;

pub(super) static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| toml::from_str(include_str!("../../data/flow.toml")).expect("the tests parse it"));

#[derive(Deserialize)]
pub(super) struct Vocabulary {
    pub readers: Vec<String>,
    pub describers: Vec<String>,
    pub keys: Paths,
    pub settings: Paths,
    pub startup: Paths,
    pub irreplaceable: Paths,
    call: Vec<Calls>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Paths {
    names: Vec<String>,
    starts: Vec<String>,
    endings: Vec<String>,
    parts: Vec<String>,
    matches: Vec<String>,
    passes: Vec<String>,
}

impl Paths {
    pub fn hold(&self, path: &str) -> bool {
        let whole = path.trim_end_matches(['/', '*']);
        let name = name_of(whole);
        let is_public = [".pub", ".example", ".sample", ".template"].iter().any(|end| name.ends_with(end));
        !is_public
            && !path.contains("://")
            && (self.names.iter().any(|it| it == name)
                || self.starts.iter().any(|start| name.starts_with(start))
                || self.endings.iter().any(|end| whole.ends_with(end))
                || self.parts.iter().any(|part| path.contains(part)))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Calls {
    does: Role,
    of: Vec<String>,
    names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Role {
    Request,
    Download,
    Connect,
    Attach,
    Open,
    OpenToWrite,
    Temporary,
    Read,
    Write,
    Copy,
    Delete,
    List,
    Start,
    Evaluate,
    Unpickle,
    Decode,
    Buffer,
    Variable,
    DescribeMachine,
    Input,
    Print,
    Home,
    JoinPath,
    Import,
    Member,
    Keep,
    Measure,
}

pub(super) fn role(module: &str, name: &str) -> Option<Role> {
    static BY_NAME: LazyLock<HashMap<&str, Vec<&Calls>>> = LazyLock::new(|| {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for calls in &VOCABULARY.call {
            calls.names.iter().for_each(|name| by_name.entry(name.as_str()).or_default().push(calls));
        }
        by_name
    });
    BY_NAME.get(name)?.iter().find(|calls| calls.of.iter().any(|it| it == module)).map(|calls| calls.does)
}

#[cfg(test)]
#[test]
fn every_list_of_paths_agrees_with_its_examples() {
    for list in [&VOCABULARY.keys, &VOCABULARY.settings, &VOCABULARY.startup, &VOCABULARY.irreplaceable] {
        assert!(!list.matches.is_empty() && !list.passes.is_empty());
        list.matches.iter().for_each(|path| assert!(list.hold(path), "{path}"));
        list.passes.iter().for_each(|path| assert!(!list.hold(path), "{path}"));
    }
}
