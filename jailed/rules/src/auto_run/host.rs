//! Which files something loads, as `data/hosts.toml` lists them.

use std::sync::LazyLock;

use serde::Deserialize;

use super::format::Format;
use super::glob::{Glob, Index};
use crate::Level;
use crate::subject::{directory_of, name_of};

/// One kind of settings file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Host {
    pub name: String,
    /// Other names by which a rule selects it.
    #[serde(default)]
    pub is: Vec<String>,
    paths: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    /// It counts only if a file of this name lies beside it.
    pub beside: Option<String>,
    pub format: Format,
    #[serde(default)]
    pub read: Read,
    /// A file that spells none of these words, and has no escape that could, holds nothing that matters.
    #[serde(default)]
    pub needs: Vec<String>,
    /// If there are any, a file that does not parse needs review only if it may spell one of these.
    #[serde(default)]
    pub alarms: Vec<String>,
    /// Its text is often a template or no shell syntax, so what does not parse is noted and stops nothing.
    #[serde(default)]
    pub lenient: bool,
    /// The level of a dangerous command, where it is not known to run unasked.
    pub dangers: Option<Level>,
    /// Its commands start in the directory above its own.
    #[serde(default)]
    pub in_subdirectory: bool,
    /// What it imports is the project itself, which is not followed.
    #[serde(default)]
    pub imports_product: bool,
}

/// When a file takes effect.
#[derive(Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Read {
    /// A tool finds it, wherever it lies.
    #[default]
    Anywhere,
    /// When its own directory is the one that is opened.
    OnOpen,
    /// When an agent comes to work in its directory.
    OnLoad,
    OnceInstalled,
    /// No host is known to run anything from it.
    AsData,
}

pub(super) struct Table {
    pub hosts: Vec<Host>,
    index: Index,
    /// For each host.
    exceptions: Vec<Vec<Glob>>,
}

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Document {
        host: Vec<Host>,
    }
    let source = include_str!("../../data/hosts.toml");
    let hosts = toml::from_str::<Document>(source).expect("the tests parse the table of hosts").host;
    let mut index = Index::default();
    for (number, host) in hosts.iter().enumerate() {
        host.paths.iter().for_each(|pattern| index.add(pattern, number));
    }
    let globs = |host: &Host| host.except.iter().flat_map(|pattern| Glob::all(pattern)).collect();
    Table { exceptions: hosts.iter().map(globs).collect(), hosts, index }
});

impl Host {
    /// `path` is in lower case.
    pub fn of(path: &str) -> Option<&'static Self> {
        let is_excepted = |number: &usize| TABLE.exceptions[*number].iter().any(|glob| glob.matches(path));
        let first = TABLE.index.find(path).filter(|number| !is_excepted(number)).min()?;
        Some(&TABLE.hosts[first]).filter(|host| host.format != Format::None)
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.is.iter().any(|other| other == name)
    }

    /// Where the commands of the file at `path` start: above its dot directory, or else beside it.
    pub fn project<'a>(&self, path: &'a str) -> &'a str {
        let directory = directory_of(path);
        let above = directory.rfind("/.").or(directory.starts_with('.').then_some(0));
        match above {
            _ if self.in_subdirectory => directory_of(directory),
            Some(end) if !name_of(path).eq_ignore_ascii_case("package.json") => &directory[..end],
            _ => directory,
        }
    }
}

/// Whether an editor, an agent host, a package manager or git loads this file unasked.
pub fn is_loaded_by_host(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    // In an absolute path, the dot directory that looks like a tool's may lie above the repository.
    let is_absolute = path.starts_with('/') || path.get(1..3) == Some(":/");
    Host::of(&path).is_some_and(|host| host.read != Read::AsData && !(is_absolute && host.answers_to("tool")))
        || crate::workflow::applies_to(&path)
        || is_agent_rule_file(&path)
}

/// Whether what is found in this file can change when only another file does.
pub fn may_name_scripts(path: &str) -> bool {
    Host::of(&path.to_ascii_lowercase()).is_some_and(|host| host.format != Format::Addresses)
}

fn is_agent_rule_file(path: &str) -> bool {
    let names = [
        "agents.md",
        "agents.override.md",
        "claude.md",
        "claude.local.md",
        "gemini.md",
        "skill.md",
        "copilot-instructions.md",
        ".cursorrules",
        ".windsurfrules",
        ".clinerules",
    ];
    let is_rule_directory = |part| matches!(part, ".cursor" | ".windsurf" | ".clinerules" | ".roo" | ".kiro");
    names.contains(&name_of(path))
        || [".mdc", ".instructions.md", ".prompt.md", ".agent.md"].iter().any(|end| path.ends_with(end))
        || path.ends_with(".md") && path.split('/').any(is_rule_directory)
}
