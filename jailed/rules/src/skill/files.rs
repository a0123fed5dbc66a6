//! Which files an agent reads as instructions, and which belong to a skill.

use crate::shell::Language;
use crate::subject::{directory_of, name_of};
use crate::{File, Repository};

const NAMES: &[&str] = &[
    "agent.md",
    "agents.md",
    "agents.override.md",
    "claude.md",
    "claude.local.md",
    "gemini.md",
    "qwen.md",
    "warp.md",
    "skill.md",
    "copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".roorules",
    ".goosehints",
    ".rules",
];
const ENDINGS: &[&str] = &[".mdc", ".instructions.md", ".prompt.md", ".agent.md", ".chatmode.md"];
/// Every document beneath one of these is written for an agent.
const HOST_DIRECTORIES: &[&str] = &[
    ".agent",
    ".agents",
    ".amazonq",
    ".augment",
    ".claude",
    ".clinerules",
    ".codex",
    ".continue",
    ".cursor",
    ".factory",
    ".gemini",
    ".junie",
    ".kilocode",
    ".kiro",
    ".opencode",
    ".openhands",
    ".qwen",
    ".roo",
    ".trae",
    ".windsurf",
];

/// Whether an agent reads the file at this path as instructions. The path alone decides, so the documents
/// of a skill that lies outside a host's directory do not count, except its `SKILL.md`.
pub fn instructs_agent(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let name = name_of(&path);
    let is_under = |directories: [&str; 3]| directories.iter().any(|it| format!("/{path}").contains(it));
    NAMES.contains(&name)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.ends_with(".md")
            && (is_in_host_directory(&path)
                || is_under(["/.github/agents/", "/.github/skills/", "/.github/prompts/"]))
        || name.ends_with(".txt") && is_under(["/.clinerules/", "/.roo/rules", "/.kilocode/rules"])
        || name.ends_with(".toml") && is_under(["/.gemini/commands/", "/.qwen/commands/", "/.codex/agents/"])
}

fn is_in_host_directory(path: &str) -> bool {
    path.split('/').any(|part| HOST_DIRECTORIES.iter().any(|name| part.eq_ignore_ascii_case(name)))
}

/// Where a skill keeps its files, if its folder also holds a project's own code.
const SKILL_DIRECTORIES: &[&str] =
    &["assets", "reference", "references", "resources", "scripts", "templates"];
const FIXTURE_DIRECTORIES: &[&str] =
    &["__fixtures__", "__tests__", "evals", "fixtures", "test", "testdata", "tests"];

#[derive(Clone, Copy)]
pub(super) struct Skill<'a> {
    pub folder: &'a str,
    /// How its `SKILL.md` is spelled.
    pub name: &'a str,
}

impl<'a> Skill<'a> {
    /// The nearest skill that this file is a part of.
    fn of(path: &'a str, repository: &dyn Repository) -> Option<Self> {
        if name_of(path).eq_ignore_ascii_case("skill.md") {
            return Some(Self { folder: directory_of(path), name: name_of(path) });
        }
        let is_skills_place =
            |folder: &str| is_in_host_directory(folder) || folder.to_ascii_lowercase().contains("skill");
        let names: &[&str] =
            if is_skills_place(path) { &["SKILL.md", "skill.md", "Skill.md"] } else { &["SKILL.md"] };
        let folders =
            path.rmatch_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..])).chain([("", path)]);
        let mut folders =
            folders.take_while(|(folder, _)| name_of(folder) != "node_modules").filter(|(folder, rest)| {
                rest.split_once('/')
                    .is_none_or(|(first, _)| SKILL_DIRECTORIES.contains(&first) || is_skills_place(folder))
            });
        folders.find_map(|(folder, _)| {
            names.iter().map(|name| Self { folder, name }).find(|skill| repository.holds(&skill.path()))
        })
    }

    pub fn path(&self) -> String {
        if self.folder.is_empty() { self.name.to_owned() } else { format!("{}/{}", self.folder, self.name) }
    }

    /// No host looks for skills among a project's test data.
    pub fn is_fixture(&self) -> bool {
        !is_in_host_directory(self.folder) && is_among_tests(self.folder)
    }

    /// Whether this file of the skill tests the others.
    pub fn is_tested_by(&self, path: &str) -> bool {
        is_among_tests(&path[self.folder.len()..])
            || name_of(path).starts_with("test_")
            || name_of(path).contains(".test.")
    }
}

fn is_among_tests(path: &str) -> bool {
    directory_of(path).split('/').any(|part| FIXTURE_DIRECTORIES.contains(&part))
}

/// A file that is judged by what it has an agent do.
pub(super) struct Subject<'a> {
    /// `None` for a document.
    pub script: Option<Language>,
    pub skill: Option<Skill<'a>>,
}

impl<'a> Subject<'a> {
    pub fn of(file: &File<'a>) -> Option<Self> {
        let is_instructions = instructs_agent(file.path) || is_plugin_document(file.path, file.repository);
        let script = language_of(file.path, file.text).filter(|_| !is_instructions);
        if !is_instructions && script.is_none() && !is_document(file.path) {
            return None;
        }
        let skill = Skill::of(file.path, file.repository);
        (is_instructions || skill.is_some()).then_some(Self { script, skill })
    }
}

/// Whether the file is judged by what it has an agent do. Its findings then rest on other files too: the
/// skill's description, and the scripts and modules that it leads to.
pub fn is_judged_as_instructions(path: &str, repository: &dyn Repository) -> bool {
    instructs_agent(path)
        || is_plugin_document(path, repository)
        || (is_document(path) || may_be_script(path)) && Skill::of(path, repository).is_some()
}

/// A plugin keeps its commands and agents beside its `.claude-plugin` directory.
fn is_plugin_document(path: &str, repository: &dyn Repository) -> bool {
    let is_plugins = |(at, _): (usize, &str)| {
        (at == 0 || path[..at].ends_with('/')) && repository.holds(&format!("{}.claude-plugin", &path[..at]))
    };
    is_document(path) && ["commands/", "agents/"].iter().flat_map(|it| path.match_indices(it)).any(is_plugins)
}

fn extension_of(path: &str) -> String {
    name_of(path).rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase()
}

fn is_document(path: &str) -> bool {
    matches!(&*extension_of(path), "md" | "mdx" | "markdown" | "txt")
}

pub(super) fn may_be_script(path: &str) -> bool {
    !name_of(path).contains('.') || Language::named(&extension_of(path)).is_some()
}

/// By its extension, or else by its `#!` line.
pub(super) fn language_of(path: &str, text: &str) -> Option<Language> {
    Language::named(&extension_of(path)).or_else(|| {
        let line = text.strip_prefix("#!")?.lines().next()?;
        Some(line.split([' ', '/']).find_map(Language::named).unwrap_or(Language::Other))
    })
}

/// Where an agent that reads this file works: above the host's directory, or else beside the file.
pub(super) fn project_of(path: &str) -> &str {
    let directory = directory_of(path);
    directory
        .find("/.")
        .or(directory.starts_with('.').then_some(0))
        .map_or(directory, |end| &directory[..end])
}
