//! Which files an agent reads as instructions.

use crate::subject::name_of;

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
