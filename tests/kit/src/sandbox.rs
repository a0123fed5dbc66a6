//! A private home, runtime directory and root.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use protocol::RealPath;
use serde_json::Value;
use tempfile::TempDir;

use crate::{Host, once, succeed};

/// A directory that a test fills.
#[derive(Clone)]
pub struct Tree(pub PathBuf);

impl Tree {
    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.join(relative)
    }

    /// Adds files, each started by a line `--- name`. All lines lose the indentation of the first.
    pub fn add(&self, fixture: &str) -> &Self {
        let fixture = fixture.trim_start_matches('\n').trim_end();
        let indent = &fixture[..fixture.len() - fixture.trim_start().len()];
        let text: String =
            fixture.lines().map(|line| format!("\n{}", line.strip_prefix(indent).unwrap_or(line))).collect();
        for file in text.split("\n--- ").skip(1) {
            let (name, content) = file.split_once('\n').unwrap_or((file, ""));
            self.write(name, format!("{content}\n"));
        }
        self
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::write(self.with_parent(relative), content).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn link(&self, relative: &str, target: impl AsRef<Path>) {
        let link = self.with_parent(relative);
        #[cfg(unix)]
        let make = std::os::unix::fs::symlink;
        #[cfg(windows)]
        let make = {
            use std::os::windows::fs::{symlink_dir, symlink_file};
            if link.parent().unwrap().join(&target).is_dir() { symlink_dir } else { symlink_file }
        };
        make(target, link).unwrap();
    }

    /// Windows keeps only whether the owner can write.
    pub fn set_mode(&self, relative: &str, mode: u32) {
        let mut permissions = self.path(relative).metadata().unwrap().permissions();
        #[cfg(unix)]
        std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, mode);
        #[cfg(windows)]
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(self.path(relative), permissions).unwrap();
    }

    fn with_parent(&self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Runs the real git here, with no configuration but the repository's.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(&self.0).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        let settings =
            ["user.name=test", "user.email=test@example.com", "init.defaultBranch=main", "gc.auto=0"];
        succeed(git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(args))
    }

    /// Commits every file that is not ignored, making a repository if need be.
    pub fn commit(&self, subject: &str) {
        self.git(&["init", "-q"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", subject]);
    }

    /// Every entry beneath it, with the content of each file.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut contents = BTreeMap::new();
        for entry in fs::read_dir(&self.0).unwrap().map(Result::unwrap) {
            let kind = entry.file_type().unwrap();
            contents.insert(
                entry.path(),
                if kind.is_file() { fs::read(entry.path()).unwrap() } else { Vec::new() },
            );
            if kind.is_dir() {
                contents.extend(Self(entry.path()).contents());
            }
        }
        contents
    }
}

pub struct Sandbox {
    pub binary: PathBuf,
    /// Holds the root, and whatever a test needs outside it.
    pub base: Tree,
    pub root: Tree,
    /// All that glovebox gets.
    pub env: BTreeMap<&'static str, OsString>,
    _temp: TempDir,
}

impl Sandbox {
    pub fn new(binary: &str, fixture: &str) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let base = Tree(temp.path().real_path().unwrap());
        let root = Tree(base.path("root"));
        for dir in [&root.0, &base.path("home")] {
            fs::create_dir(dir).unwrap();
        }
        root.add(fixture);
        let env = [
            ("PATH", std::env::var_os("PATH").unwrap()),
            ("HOME", base.path("home").into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GLOVEBOX_CONFIG_DIR", base.path("config").into()),
            ("GLOVEBOX_RUNTIME_DIR", base.path("run").into()),
            ("GLOVEBOX_DATA_DIR", installed_providers(binary).into()),
        ];
        let mut sandbox = Self { binary: binary.into(), base, root, env: env.into(), _temp: temp };
        if cfg!(windows) {
            sandbox.env.insert("USERPROFILE", sandbox.base.path("home").into());
            let needed = ["SystemRoot", "PATHEXT", "TEMP"];
            sandbox.env.extend(needed.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
            succeed(sandbox.command(&["grants", "allow", "--yes"]).arg(&sandbox.base.0));
        }
        sandbox
    }

    /// No language server of this machine's is found, so those languages go by syntax.
    pub fn without_toolchains(mut self) -> Self {
        self.env.insert("PATH", self.base.path("home").into());
        self
    }

    /// Writes the user's `config.toml`.
    pub fn configure(&self, toml: &str) {
        self.base.write("config/config.toml", toml);
    }

    /// glovebox, started in the root.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(args).current_dir(&self.root.0).env_clear().envs(&self.env);
        command
    }

    /// The object that a command prints with `--json`, whatever its exit status.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let output = self.command(args).arg("--json").output().unwrap();
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("glovebox {args:?} printed no JSON: {output:?}"))
    }

    /// Calls a tool through this sandbox's daemon.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        self.json(&["call", tool, &arguments.to_string(), "--offline"])
    }

    /// An initialized host of `serve --structured` that declares no capability.
    pub fn serve(&self, flags: &[&str]) -> Host {
        let mut host = Host::start(self.command(&["serve", "--structured"]).args(flags));
        host.initialize(serde_json::json!({}));
        host
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.command(&["daemon", "stop"]).current_dir("/").output();
        if cfg!(windows) {
            let _ = self.command(&["grants", "revoke"]).arg(&self.base.0).current_dir("/").output();
        }
    }
}

/// Installing again does nothing, unless a pin has changed.
fn installed_providers(binary: &str) -> &'static Path {
    static DATA: OnceLock<PathBuf> = OnceLock::new();
    DATA.get_or_init(|| {
        let install =
            |data: &Path| drop(succeed(Command::new(binary).arg("install").env("GLOVEBOX_DATA_DIR", data)));
        let data = once("data", install);
        install(&data);
        data
    })
}
