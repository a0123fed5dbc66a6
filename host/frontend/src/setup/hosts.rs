//! Where each MCP host keeps its user's servers, and what it wants to know of one.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::format::Format;

pub struct Host {
    pub name: &'static str,
    pub(super) format: Format,
    /// The top-level key that holds the servers.
    pub(super) section: &'static str,
    pub(super) command_key: &'static str,
    pub(super) env_key: &'static str,
    /// It offers no roots and starts servers outside any project.
    pub needs_root: bool,
    file: fn(&Path) -> PathBuf,
    defaults: fn() -> Value,
}

const USUAL: Host = Host {
    name: "",
    format: Format::Json,
    section: "mcpServers",
    command_key: "command",
    env_key: "env",
    needs_root: false,
    file: Path::to_path_buf,
    defaults: || json!({}),
};

pub const HOSTS: [Host; 8] = [
    Host {
        name: "claude-code",
        file: |home| dir_or("CLAUDE_CONFIG_DIR", home.into()).join(".claude.json"),
        defaults: || json!({"type": "stdio"}),
        ..USUAL
    },
    Host {
        name: "claude-desktop",
        needs_root: true,
        file: |home| application_data(home).join("Claude/claude_desktop_config.json"),
        ..USUAL
    },
    Host {
        name: "codex",
        format: Format::Toml,
        section: "mcp_servers",
        file: |home| dir_or("CODEX_HOME", home.join(".codex")).join("config.toml"),
        ..USUAL
    },
    Host {
        name: "gemini",
        file: |home| dir_or("GEMINI_CLI_HOME", home.into()).join(".gemini/settings.json"),
        ..USUAL
    },
    Host {
        name: "cursor",
        file: |home| home.join(".cursor/mcp.json"),
        // Some versions declare roots and then refuse to list them.
        defaults: || json!({"env": {"GLOVEBOX_ROOTS": "${workspaceFolder}"}}),
        ..USUAL
    },
    Host {
        name: "vscode",
        section: "servers",
        file: |home| {
            let portable = dir_in("VSCODE_PORTABLE").map(|dir| dir.join("user-data"));
            let usual = || dir_or("VSCODE_APPDATA", application_data(home)).join("Code");
            portable.unwrap_or_else(usual).join("User/mcp.json")
        },
        defaults: || json!({"type": "stdio"}),
        ..USUAL
    },
    Host {
        name: "windsurf",
        needs_root: true,
        file: |home| home.join(".codeium/windsurf/mcp_config.json"),
        ..USUAL
    },
    Host {
        name: "goose",
        format: Format::Yaml,
        section: "extensions",
        command_key: "cmd",
        env_key: "envs",
        file: |home| match dir_in("GOOSE_PATH_ROOT") {
            Some(root) => root.join("config/config.yaml"),
            None if cfg!(windows) => application_data(home).join("Block/goose/config/config.yaml"),
            None => xdg_config(home).join("goose/config.yaml"),
        },
        defaults: || {
            let description = "Jailed code intelligence";
            json!({"enabled": true, "type": "stdio", "name": super::SERVER, "description": description, "timeout": 300})
        },
        ..USUAL
    },
];

impl Host {
    pub fn file(&self, home: &Path) -> PathBuf {
        (self.file)(home)
    }

    pub(super) fn defaults(&self) -> Map<String, Value> {
        (self.defaults)().as_object().cloned().unwrap_or_default()
    }
}

fn dir_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|dir| dir.is_absolute())
}

fn dir_or(variable: &str, default: PathBuf) -> PathBuf {
    dir_in(variable).unwrap_or(default)
}

fn xdg_config(home: &Path) -> PathBuf {
    dir_or("XDG_CONFIG_HOME", home.join(".config"))
}

fn application_data(home: &Path) -> PathBuf {
    match env::consts::OS {
        "windows" => dir_or("APPDATA", home.join("AppData/Roaming")),
        "macos" => home.join("Library/Application Support"),
        _ => xdg_config(home),
    }
}
