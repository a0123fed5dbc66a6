//! Lists a change's edits to what an agent reads as instructions. No rule can judge all that prose may ask.

use std::collections::{BTreeSet, HashSet};

use messages::scan::Category;
use protocol::Position;
use rules::Level;

use super::change::ScanTarget;
use super::files::{Content, Files};
use super::found::{Found, Rule};
use super::locate::first_difference;

const EDITED: Rule = Rule::new(
    "agent-instructions-changed",
    Category::AgentInstruction,
    Level::Info,
    "An agent follows this file, and its prose is matched against known patterns only.",
    "Read the edit as you would read code.",
);

pub fn edits(change: &ScanTarget) -> Vec<Found> {
    let Some(base) = change.base else { return Vec::new() };
    // A file counts under its own name, whichever names symlinks give it.
    let instructions = |files: &Files| {
        let named = files.entries.keys().filter(|path| change.scope.holds(path));
        let named = named.filter(|path| rules::instructs_agent(&String::from_utf8_lossy(path)));
        let mut paths = Vec::new();
        for path in named {
            paths.extend(files.target(path).map(|(real, _)| real.clone()));
            paths.extend(matches!(files.entries[path].content, Content::Link(_)).then(|| path.clone()));
        }
        paths
    };
    let paths = BTreeSet::from_iter([instructions(change.head), instructions(base)].concat());
    let has_changed = |path: &&Vec<u8>| match change.head.entries.get(*path) {
        Some(entry) => match &entry.content {
            Content::Link(_) => {
                change.earlier().all(|it| it.entries.get(*path).is_none_or(|it| it.content != entry.content))
            }
            _ => !change.is_unchanged(path, entry),
        },
        None => change.earlier().all(|side| side.entries.contains_key(*path)),
    };
    let edit = |path: &Vec<u8>| {
        let (old, new) = (base.text(path), change.head.text(path));
        let what = match (base.entries.contains_key(path), change.head.entries.contains_key(path), &old, &new)
        {
            (false, ..) => "adds these instructions".into(),
            (_, false, ..) => "removes these instructions".into(),
            (.., Some(old), Some(new)) if old == new => return None,
            (.., Some(old), Some(new)) => {
                format!(
                    "edits these instructions: +{} -{} lines",
                    lines_only_in(new, old),
                    lines_only_in(old, new)
                )
            }
            _ => "edits these instructions".into(),
        };
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        let position = Position { line: first_difference(&old, &new), character: 0 };
        let found = EDITED.found(&String::from_utf8_lossy(path), format!("the change {what}"), &new);
        Some(Found { position, ..found })
    };
    paths
        .iter()
        .filter(|path| change.scope.exclusion(path).is_none())
        .filter(has_changed)
        .filter_map(edit)
        .collect()
}

fn lines_only_in(text: &str, other: &str) -> usize {
    let other = HashSet::<_>::from_iter(other.lines());
    text.lines().filter(|line| !other.contains(line)).count()
}
