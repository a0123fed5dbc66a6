//! What runs when a repository is opened or installed. `data/hosts.toml` says which files matter, and
//! `data/auto-run.toml` which of their keys.

mod commands;
mod follow;
mod format;
mod glob;
pub(crate) mod grants;
mod host;
mod report;
mod select;
mod standing;
mod tasks;
mod variables;

use std::collections::HashSet;

use serde::Deserialize;

pub(crate) use self::follow::installers::are_all_known;
use self::host::Host;
pub use self::host::{is_loaded_by_host, may_name_scripts};
use self::report::Report;
use self::select::Selector;
use crate::data::RuleSet;
use crate::document::Value;
use crate::rule::shown;
use crate::subject::{directory_of, name_of};
use crate::{File, Hit, Level, Repository};

static RULES: RuleSet<Selectors> = RuleSet::new(include_str!("../../data/auto-run.toml"));

#[derive(Deserialize)]
struct Selectors {
    #[serde(default)]
    when: Vec<Selector>,
}

/// The part of a setting that makes it a finding.
pub(crate) struct Cause {
    pub level: Level,
    pub text: String,
}

impl Cause {
    fn new(entry: &str, (level, effect): (Level, &str)) -> Self {
        Self { level, text: format!("{entry} {effect}") }
    }
}

pub(crate) fn scan(file: &File) -> Vec<Hit> {
    host_of(file).map_or_else(Vec::new, |host| report(file, host).into_hits())
}

fn report<'a>(file: &'a File<'a>, host: &'static Host) -> Report<'a> {
    let mut report = Report::new(file, host);
    let top = match host.format.parse(file.path, file.text, &host.needs) {
        Ok(top) if matches!(&top.value, Value::Map(map) if map.is_empty()) => return report,
        Ok(top) => top,
        Err(cause) => {
            report.unparsed(&cause);
            return report;
        }
    };
    let selectors =
        RULES.entries().iter().flat_map(|entry| entry.extra.when.iter().map(|it| (&entry.rule, it)));
    let mut selectors: Vec<_> =
        selectors.filter(|(_, selector)| selector.hosts.iter().any(|name| host.answers_to(name))).collect();
    selectors.sort_by_key(|(_, selector)| selector.fallback);
    let mut taken = HashSet::new();
    for (rule, selector) in selectors {
        let mut selected = selector.select(&top, &taken);
        if selector.together && selected.len() > 1 {
            taken.extend(selected.iter().flat_map(|(key, node)| selector.keys(key, node)));
            report.settings(rule, Some(selector), &selected);
            continue;
        }
        selected.retain(|setting| report.settings(rule, Some(selector), std::slice::from_ref(setting)));
        taken.extend(selected.iter().flat_map(|(key, node)| selector.keys(key, node)));
    }
    if (host.answers_to("vscode-tasks") || host.answers_to("vscode-workspace"))
        && let Some(task) = tasks::run_on_open(&top)
    {
        report.settings(RULES.get("auto-run-vscode-task"), None, &[("on folderOpen".to_owned(), task)]);
    }
    if host.answers_to("vscode-workspace") {
        report.workspace_folders(&top);
    }
    report
}

fn host_of(file: &File) -> Option<&'static Host> {
    let path = file.path.to_ascii_lowercase();
    let directory = directory_of(file.path);
    match Host::of(&path) {
        None if name_of(&path) == "config" && is_git_directory(file.repository, directory) => {
            Host::of(".git/config")
        }
        host => host
            .filter(|host| host.beside.iter().all(|name| holds_any_case(file.repository, directory, name))),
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
    let hit = RULES.get("auto-run-bare-repository").hit(0..0, message, directory.to_owned());
    // A setting in it that runs a program blocks by itself.
    vec![if standing::is_among_tests(directory) { Hit { level: Level::WarnUnlessAdded, ..hit } } else { hit }]
}

/// What other links lead to is scanned under the link's name.
pub(crate) fn scan_link(path: &str, target: &str) -> Option<Hit> {
    let hit = || {
        RULES.get("auto-run-submodule").hit(0..0, format!("links to {}", shown(target)), target.to_owned())
    };
    name_of(path).eq_ignore_ascii_case(".gitmodules").then(hit)
}
