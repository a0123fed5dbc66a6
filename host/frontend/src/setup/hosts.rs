//! Where each MCP host keeps its user's servers, and what it wants to know of one.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::format::Format;
use super::language_servers::Kind;

pub struct Host {
    pub name: &'static str,
    pub(super) format: Format,
    /// The top-level key that holds the servers.
    pub(super) section: &'static str,
    pub(super) command_key: &'static str,
    /// Without one, the arguments follow the program in one list.
    pub(super) args_key: Option<&'static str>,
    pub(super) env_key: &'static str,
    /// It offers no roots and starts servers outside any project.
    pub needs_root: bool,
    /// How to give it a language server, if it runs any.
    pub(super) language_servers: Option<Kind>,
    file: fn(&Path) -> PathBuf,
    /// Where its other editions read the same, if they are installed.
    twins: fn(&Path) -> Vec<PathBuf>,
    defaults: fn() -> Value,
}

const USUAL: Host = Host {
    name: "",
    format: Format::Json,
    section: "mcpServers",
    command_key: "command",
    args_key: Some("args"),
    env_key: "env",
    needs_root: false,
    language_servers: None,
    file: Path::to_path_buf,
    twins: |_| Vec::new(),
    defaults: || json!({}),
};

pub const HOSTS: [Host; 9] = [
    Host {
        name: "claude-code",
        file: |home| dir_or("CLAUDE_CONFIG_DIR", home.into()).join(".claude.json"),
        language_servers: Some(Kind::ClaudeCode),
        defaults: || json!({"type": "stdio"}),
        ..USUAL
    },
    Host {
        name: "claude-desktop",
        needs_root: true,
        file: |home| application_data(home).join(CLAUDE_DESKTOP),
        twins: |home| match cfg!(windows) {
            true => packaged_claude(&dir_or("LOCALAPPDATA", home.join("AppData/Local"))),
            false => Vec::new(),
        },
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
        // Its Cascade agent reads the file above, and its Devin agent this one.
        twins: |home| {
            let dir = if cfg!(windows) { application_data(home) } else { xdg_config(home) }.join("devin");
            Vec::from_iter(dir.is_dir().then(|| dir.join("mcp_config.json")))
        },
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
    Host {
        name: "opencode",
        section: "mcp",
        args_key: None,
        env_key: "environment",
        language_servers: Some(Kind::Opencode),
        file: |home| {
            let [first, usual, last] = opencode_files(home);
            [&first, &usual, &last].into_iter().find(|file| file.exists()).unwrap_or(&usual).clone()
        },
        defaults: || json!({"type": "local"}),
        ..USUAL
    },
];

const CLAUDE_DESKTOP: &str = "Claude/claude_desktop_config.json";

/// Windows gives a packaged application its own copy of `AppData`.
fn packaged_claude(local_data: &Path) -> Vec<PathBuf> {
    let packages = local_data.join("Packages").read_dir().into_iter().flatten().flatten();
    let claude = packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
    claude.map(|package| package.path().join("LocalCache/Roaming").join(CLAUDE_DESKTOP)).collect()
}

/// opencode merges them, and the earlier one wins.
pub(super) fn opencode_files(home: &Path) -> [PathBuf; 3] {
    ["opencode.jsonc", "opencode.json", "config.json"]
        .map(|name| xdg_config(home).join("opencode").join(name))
}

pub(super) fn claude_code_dir(home: &Path) -> PathBuf {
    dir_or("CLAUDE_CONFIG_DIR", home.join(".claude"))
}

impl Host {
    /// The files that take the entry.
    pub fn files(&self, home: &Path) -> Vec<PathBuf> {
        [vec![(self.file)(home)], (self.twins)(home)].concat()
    }

    /// The files that may have taken it.
    pub(super) fn past_files(&self, home: &Path) -> Vec<PathBuf> {
        match self.language_servers {
            Some(Kind::Opencode) => opencode_files(home).into(),
            _ => self.files(home),
        }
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

#[cfg(test)]
mod tests {
    #[test]
    fn only_claudes_own_package_holds_its_configuration() {
        let local = tempfile::tempdir().unwrap();
        assert!(super::packaged_claude(local.path()).is_empty());
        for package in ["Claude_pzs8sxrjxfjjc", "ClaudeHelper_1", "Microsoft.Paint_8wekyb3d8bbwe"] {
            std::fs::create_dir_all(local.path().join("Packages").join(package)).unwrap();
        }
        let file = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json";
        assert_eq!(super::packaged_claude(local.path()), [local.path().join(file)]);
    }
}
