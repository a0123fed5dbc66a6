//! What runs when a repository is opened or installed. `data/auto-run.toml` says which keys matter.

mod commands;
mod follow;
mod host;
mod tasks;

use std::sync::OnceLock;

use regex::bytes::Regex;
use serde::Deserialize;

use self::follow::Follower;
use self::host::Host;
pub use self::host::is_loaded_by_host;
use crate::data::{RuleSet, ascii_regex};
use crate::document::{Node, Value};
use crate::rule::shown;
use crate::subject::{directory_of, name_of};
use crate::{File, Hit, Level, Repository, Rule};

static RULES: RuleSet<Selectors> = RuleSet::new(include_str!("../../data/auto-run.toml"));

/// A longer key is matched by its two ends, so that one key cannot slow the match of all beneath it.
const MAX_KEY_BYTES: usize = 1100;

#[derive(Deserialize)]
struct Selectors {
    #[serde(default)]
    when: Vec<Selector>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Selector {
    hosts: Vec<Host>,
    /// Matches the keys from the top down, joined by dots. Without it, the whole file is selected.
    key: Option<Pattern>,
    value: Option<Pattern>,
    unless: Option<Pattern>,
    /// The level when the value names a file of the repository.
    if_tracked: Option<Level>,
    /// The value is no command.
    #[serde(default)]
    inert: bool,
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

impl Selector {
    fn selects(&self, key: &str, node: &Node) -> bool {
        self.key.as_ref().is_none_or(|pattern| pattern.matches(key))
            && self.value.as_ref().is_none_or(|pattern| pattern.matches(&node.to_string()))
            && self.unless.as_ref().is_none_or(|pattern| !pattern.matches(&node.to_string()))
    }
}

pub(crate) fn scan(file: &File) -> Vec<Hit> {
    let Some(host) = host_of(file) else { return Vec::new() };
    let top = match host.parse(file.text) {
        Ok(top) => top,
        Err(cause) => {
            let message = format!("does not parse: {}", shown(&cause));
            let hit = RULES.get("auto-run-unreadable").hit(0..0, message, file.text.to_owned());
            return vec![if host.may_run_something(file.text) {
                hit
            } else {
                Hit { level: Level::Note, ..hit }
            }];
        }
    };
    let mut scan = Scan { file, host, follower: Follower::new(file), hits: Vec::new() };
    for entry in RULES.entries() {
        for selector in entry.extra.when.iter().filter(|selector| selector.hosts.contains(&host)) {
            scan.select(&entry.rule, selector, &mut String::new(), &top);
        }
    }
    if matches!(host, Host::VscodeTasks | Host::VscodeWorkspace)
        && let Some(task) = tasks::run_on_open(&top)
    {
        scan.report(RULES.get("auto-run-vscode-task"), None, "on folderOpen", &task);
    }
    scan.hits
}

fn host_of(file: &File) -> Option<Host> {
    let path = file.path.to_ascii_lowercase();
    let directory = directory_of(file.path);
    match Host::of(&path) {
        Some(Host::BuildScript) if !holds_any_case(file.repository, directory, "Cargo.toml") => None,
        None if name_of(&path) == "config" && is_git_directory(file.repository, directory) => {
            Some(Host::GitConfig)
        }
        host => host,
    }
}

fn holds_any_case(repository: &dyn Repository, directory: &str, name: &str) -> bool {
    let holds = |name: &str| repository.holds(format!("{directory}/{name}").trim_start_matches('/'));
    holds(name) || holds(&name.to_lowercase()) || holds(&name.to_uppercase())
}

fn is_git_directory(repository: &dyn Repository, directory: &str) -> bool {
    let holds = |name| holds_any_case(repository, directory, name);
    holds("HEAD") && (holds("objects") && holds("refs") || holds("commondir"))
}

/// The hits that follow from a file's name alone.
pub(crate) fn scan_path(path: &str, repository: &dyn Repository) -> Vec<Hit> {
    let directory = directory_of(path);
    if !name_of(path).eq_ignore_ascii_case("HEAD")
        || directory.split('/').any(|part| part == ".git")
        || !is_git_directory(repository, directory)
    {
        return Vec::new();
    }
    let message = format!("git takes {directory}/ for a repository, and obeys its configuration");
    vec![RULES.get("auto-run-bare-repository").hit(0..0, message, directory.to_owned())]
}

/// What other links lead to is scanned under the link's name.
pub(crate) fn scan_link(path: &str, target: &str) -> Option<Hit> {
    let hit = || {
        RULES.get("auto-run-submodule").hit(0..0, format!("links to {}", shown(target)), target.to_owned())
    };
    name_of(path).eq_ignore_ascii_case(".gitmodules").then(hit)
}

struct Scan<'a> {
    file: &'a File<'a>,
    host: Host,
    follower: Follower<'a>,
    hits: Vec<Hit>,
}

impl Scan<'_> {
    fn select(&mut self, rule: &'static Rule, selector: &Selector, key: &mut String, node: &Node) {
        if selector.selects(key, node) {
            // Each hook of an event is a finding of its own.
            let is_table = node.items().iter().all(|item| matches!(item.value, Value::Map(_)));
            let parts = if is_table { node.items() } else { std::slice::from_ref(node) };
            for part in parts.iter().filter(|part| !matches!(&part.value, Value::Map(map) if map.is_empty()))
            {
                self.report(rule, Some(selector), key, part);
            }
            return;
        }
        if let Value::List(items) = &node.value {
            for item in items.iter().filter(|item| item.text().is_none()) {
                self.select(rule, selector, key, item);
            }
        }
        for (name, child) in node.entries() {
            let length = key.len();
            key.extend((length > 0).then_some('.'));
            if name.len() <= MAX_KEY_BYTES {
                key.push_str(name);
            } else {
                key.push_str(&name[..name.floor_char_boundary(64)]);
                key.push_str(&name[name.floor_char_boundary(name.len() - 64)..]);
            }
            self.select(rule, selector, key, child);
            key.truncate(length);
        }
    }

    fn report(&mut self, rule: &'static Rule, selector: Option<&Selector>, key: &str, node: &Node) {
        let is_inert = selector.is_some_and(|selector| selector.inert);
        let commands = if is_inert || self.host.is_program() { Vec::new() } else { commands::of(node) };
        let mut followed = if self.host.is_program() {
            self.follower.program(matches!(self.host, Host::OptInScript | Host::GitHook))
        } else {
            self.follower.commands(&commands)
        };
        let mut message = match commands.is_empty() {
            _ if self.host.is_program() => format!("is run: {}", shown(first_code(self.file.text))),
            true => shown(&format!("{key} = {node}")),
            false => shown(&format!("{key}: {}", commands.join("; "))),
        };
        let mut level = rule.level;
        if let Some(raised) = selector.and_then(|selector| selector.if_tracked)
            && self.follower.names_tracked_file(node)
        {
            level = raised;
            message += " (a file of this repository)";
        }
        let content = format!("{key}\0{node}{}", followed.scripts).replace("\r\n", "\n");
        let range = if self.host.is_program() { 0..0 } else { node.range.clone() };
        // A tool's path need not be shell syntax.
        if selector.is_some_and(|selector| selector.if_tracked.is_some()) && level == Level::Note {
            followed.remarks.remove("auto-run-unreadable");
        }
        for (id, remark) in followed.remarks {
            let hit = RULES.get(id).hit(range.clone(), format!("{message} — {remark}"), content.clone());
            self.hits.push(Hit { also_quotes: followed.files.clone(), ..hit });
        }
        self.hits.push(Hit { level, ..rule.hit(range, message, content) });
    }
}

/// The start of a program, past its leading comments, in whole lines.
fn first_code(text: &str) -> &str {
    let is_preamble = |line: &&str| line.trim().is_empty() || line.starts_with('#') || line.starts_with("//");
    let start: usize = text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    let length: usize = text[start..].split_inclusive('\n').take(3).map(str::len).sum();
    &text[start..start + length]
}

#[cfg(test)]
#[test]
fn every_pattern_compiles() {
    for selector in RULES.entries().iter().flat_map(|entry| &entry.extra.when) {
        for pattern in [&selector.key, &selector.value, &selector.unless].into_iter().flatten() {
            assert!(!pattern.matches(""), "{} matches anything", pattern.source);
        }
    }
}
