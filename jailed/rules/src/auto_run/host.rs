//! Which files something loads, and how it reads them.

use serde::Deserialize;

use crate::document::{self, Node, Parsed, ini, yaml};
use crate::subject::{directory_of, name_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Host {
    VscodeTasks,
    VscodeSettings,
    VscodeWorkspace,
    Devcontainer,
    Claude,
    Skill,
    Mcp,
    Cursor,
    Codex,
    Hooks,
    Gemini,
    Opencode,
    OpencodePlugin,
    Zed,
    AgentEnv,
    PackageJson,
    Npmrc,
    Yarnrc,
    Pnpmfile,
    PythonSetup,
    Pyproject,
    Pth,
    PythonStartup,
    BuildScript,
    CargoManifest,
    CargoConfig,
    RustToolchain,
    OptInScript,
    Mise,
    GitConfig,
    GitHook,
    Gitmodules,
}

impl Host {
    /// `path` is in lower case.
    pub fn of(path: &str) -> Option<Self> {
        let (directory, name) = (directory_of(path), name_of(path));
        let under = |ancestor| directory.split('/').any(|part| part == ancestor);
        Some(match (name_of(directory), name) {
            (".vscode", "tasks.json") => Self::VscodeTasks,
            (".vscode", "settings.json") => Self::VscodeSettings,
            (_, "devcontainer.json" | ".devcontainer.json") => Self::Devcontainer,
            (".claude", _) if name.starts_with("settings") && name.ends_with(".json") => Self::Claude,
            (_, ".mcp.json") | (".vscode" | ".cursor" | ".roo" | ".github" | ".amazonq", "mcp.json") => {
                Self::Mcp
            }
            ("settings", "mcp.json") if under(".kiro") => Self::Mcp,
            (".cursor", "hooks.json" | "environment.json") => Self::Cursor,
            (".codex", "config.toml") => Self::Codex,
            (".codex" | ".windsurf", "hooks.json") => Self::Hooks,
            ("hooks", _) if directory.ends_with(".github/hooks") && name.ends_with(".json") => Self::Hooks,
            (_, "opencode.json" | "opencode.jsonc") => Self::Opencode,
            ("plugin" | "plugins", _)
                if name_of(directory_of(directory)) == ".opencode"
                    && (name.ends_with(".js") || name.ends_with(".ts")) =>
            {
                Self::OpencodePlugin
            }
            (".zed", "settings.json") => Self::Zed,
            (".gemini", "settings.json") => Self::Gemini,
            (".gemini" | ".codex", ".env") => Self::AgentEnv,
            (_, "package.json") => Self::PackageJson,
            (_, ".npmrc") => Self::Npmrc,
            (_, ".yarnrc.yml") => Self::Yarnrc,
            (_, ".pnpmfile.cjs" | ".pnpmfile.mjs") => Self::Pnpmfile,
            (_, "setup.py" | "conftest.py") => Self::PythonSetup,
            (_, "pyproject.toml") => Self::Pyproject,
            (_, "sitecustomize.py" | "usercustomize.py") => Self::PythonStartup,
            (_, "build.rs") => Self::BuildScript,
            (_, "cargo.toml") => Self::CargoManifest,
            (".cargo", "config" | "config.toml") => Self::CargoConfig,
            (_, "rust-toolchain.toml" | "rust-toolchain") => Self::RustToolchain,
            (_, "mise.toml" | ".mise.toml" | "mise.local.toml") | ("mise" | ".mise", "config.toml") => {
                Self::Mise
            }
            (_, ".gitmodules") => Self::Gitmodules,
            (_, "config" | "config.worktree") if under(".git") && !under("refs") => Self::GitConfig,
            ("hooks", _) if under(".git") && !under("refs") && !name.ends_with(".sample") => Self::GitHook,
            (_, ".envrc") => Self::OptInScript,
            (".husky", _) if !name.contains('.') => Self::OptInScript,
            ("_", _) if directory.ends_with(".husky/_") && !name.starts_with('.') => Self::OptInScript,
            _ => match name.rsplit_once('.')?.1 {
                "code-workspace" => Self::VscodeWorkspace,
                "pth" => Self::Pth,
                "md" if under(".claude") => Self::Skill,
                _ => return None,
            },
        })
    }

    /// Whether the whole file is code, and not settings.
    pub fn is_program(self) -> bool {
        use Host::*;
        matches!(
            self,
            OpencodePlugin
                | Pnpmfile
                | PythonSetup
                | Pth
                | PythonStartup
                | BuildScript
                | OptInScript
                | GitHook
        )
    }

    pub fn parse(self, text: &str) -> Parsed {
        use Host::*;
        match self {
            _ if self.is_program() => Ok(Node::scalar(0..text.len(), text)),
            // The older form is a channel's name alone.
            RustToolchain if !text.contains('=') => Ok(Node::scalar(0..text.len(), text)),
            Codex | Pyproject | CargoManifest | CargoConfig | RustToolchain | Mise => document::toml(text),
            Skill => skill(text),
            Yarnrc => yaml::parse(text),
            Npmrc | AgentEnv => Ok(ini::assignments(text)),
            GitConfig | Gitmodules => ini::git(text),
            _ => document::json(text),
        }
    }

    /// Templates and test data leave many of these files malformed. However leniently one is read, it runs
    /// nothing unless it spells one of its keys, or has an escape that could.
    pub fn may_run_something(self, text: &str) -> bool {
        let (text, keys): (_, &[&str]) = match self {
            Self::PackageJson => (text, &["install\"", "prepare\"", "prepublish\"", "\\u"]),
            Self::Pyproject => (text, &["backend-path", "\\u", "\\U", "\\x"]),
            Self::CargoManifest => (text, &["build =", "build=", "proc-macro =", "\\u", "\\U", "\\x"]),
            Self::Skill if text.contains(" !`") || text.contains("\n!`") => return true,
            Self::Skill => (
                yaml::front_matter(text),
                &["hooks", "allowed-tools", "mcpServers", "permissionMode", "\\u", "\\x"],
            ),
            _ => return true,
        };
        keys.iter().any(|key| text.contains(key))
    }
}

/// The front matter, and under the key `!` each command that the body marks as ``!`command` ``.
fn skill(text: &str) -> Parsed {
    let settings = yaml::parse(yaml::front_matter(text))?;
    let mut entries: Vec<_> = settings.items().iter().flat_map(Node::entries).cloned().collect();
    for (at, _) in
        text.match_indices("!`").filter(|(at, _)| *at == 0 || text[..*at].ends_with(char::is_whitespace))
    {
        if let Some((command, _)) = text[at + 2..].split_once('`') {
            entries.push(("!".to_owned(), Node::scalar(at..at + 2 + command.len(), command)));
        }
    }
    Ok(Node::map(0..text.len(), entries))
}

/// Whether an editor, an agent host, a package manager or git loads this file unasked.
pub fn is_loaded_by_host(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    match Host::of(&path) {
        // Elsewhere, this is PyTorch's name for weights.
        Some(Host::Pth) => path.contains("-packages/"),
        Some(_) => true,
        None => crate::workflow::applies_to(&path) || is_agent_rule_file(&path),
    }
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
