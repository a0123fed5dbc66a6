//! Finds what a policy needs of the user's own installation, never in a root.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use policies::{Candidate, Catalog, Need, Policy, Template};
use protocol::ipc::Toolchain;
use protocol::{RealPath, as_program};
use tokio::process::Command;

use crate::Programs;

/// Version managers that answer `MANAGER which PROGRAM`.
const MANAGERS: [&str; 8] = ["rustup", "mise", "asdf", "volta", "goenv", "nodenv", "pyenv", "rbenv"];
/// Asking where a toolchain is must not download one.
const NO_DOWNLOADS: [(&str, &str); 3] =
    [("RUSTUP_AUTO_INSTALL", "0"), ("GOTOOLCHAIN", "local"), ("MISE_NOT_FOUND_AUTO_INSTALL", "false")];
const PATIENCE: Duration = Duration::from_secs(10);
const SHIM_BYTES: u64 = 2048;
/// Past the first header of a program that is built for two architectures.
const XCODE_SHIM_BYTES: u64 = 1 << 17;

pub struct Finder {
    pub programs: Programs,
    pub catalog: Catalog,
    /// Where to make the empty directory that commands run in, best first. Version managers read the
    /// directories above it too.
    pub private_dirs: Vec<PathBuf>,
}

impl Finder {
    pub async fn find_for(&self, language: &str) -> Result<Toolchain, String> {
        self.find(self.catalog.named(language).ok_or("it has no policy")?).await
    }

    /// The error completes a sentence with what is missing and how to install it.
    pub async fn find(&self, policy: &Policy) -> Result<Toolchain, String> {
        let mut found = Toolchain::new();
        for need in &policy.toolchain {
            for candidate in &need.find {
                if let Some(path) = self.follow(candidate, need, &found).await {
                    found.insert(need.name.clone(), path);
                    break;
                }
            }
            if !need.optional && !found.contains_key(&need.name) {
                let remedy = format!("{} was not found outside the workspace. {}", need.name, need.install);
                return Err(remedy.trim_end_matches(['.', ' ']).to_owned());
            }
        }
        Ok(found)
    }

    async fn follow(&self, candidate: &Candidate, need: &Need, found: &Toolchain) -> Option<PathBuf> {
        let fill = |text: &Template| {
            text.fill(|name| match name.strip_prefix("env.") {
                Some("HOME") if cfg!(windows) => std::env::home_dir()?.into_os_string().into_string().ok(),
                Some(variable) => std::env::var(variable).ok().filter(|value| !value.is_empty()),
                None => Some(found.get(name)?.to_str()?.to_owned()),
            })
        };
        match candidate {
            Candidate::Place(place) => self.place(&fill(place)?, Some(need)).await,
            Candidate::Command(words) => {
                let words: Vec<_> = words.iter().map(fill).collect::<Option<_>>()?;
                let (program, args) = words.split_first()?;
                self.accept(self.ask(&self.place(program, None).await?, args).await?, need).await
            }
        }
    }

    /// With no need, it is a program to ask, which keeps the name that it was found by.
    async fn place(&self, spelled: &str, need: Option<&Need>) -> Option<PathBuf> {
        let paths = match spelled.contains(std::path::is_separator) {
            true => self.expand(without_parent_steps(spelled.as_ref())),
            false => self.programs.find_all(spelled),
        };
        for path in paths {
            let path = if self.programs.trusts(&path) { path } else { as_program(path) };
            // A manager has shims for programs that it has not installed.
            let Some(path) = self.past_shim(path).await else { continue };
            let Some(need) = need else { return Some(path) };
            if let Some(path) = self.accept(path, need).await {
                return Some(path);
            }
        }
        None
    }

    /// The paths that one with a `*` stands for. The last name comes first, since it is mostly the newest.
    fn expand(&self, path: PathBuf) -> Vec<PathBuf> {
        let matches = path.ancestors().find_map(|pattern| {
            let (start, end) = pattern.file_name()?.to_str()?.split_once('*')?;
            let dir = pattern.parent().filter(|dir| self.programs.trusts(dir))?;
            let names = dir.read_dir().ok()?.flatten().filter_map(|it| it.file_name().into_string().ok());
            let names = names.filter(|name| name.strip_prefix(start).is_some_and(|it| it.ends_with(end)));
            let rest = path.strip_prefix(pattern).ok()?;
            Some(BTreeSet::from_iter(names.map(|name| dir.join(name).iter().chain(rest).collect())))
        });
        matches.map_or_else(|| vec![path.clone()], |paths| paths.into_iter().rev().collect())
    }

    async fn accept(&self, path: PathBuf, need: &Need) -> Option<PathBuf> {
        let path = self.programs.trusts(&path).then(|| path.real_path().ok())??;
        let is_wanted = need.beside.as_ref().is_none_or(|wanted| {
            let text = std::fs::read_to_string(without_parent_steps(&path.join(&wanted.file)));
            text.is_ok_and(|text| text.lines().any(|line| wanted.has_line.matches_text(line)))
        });
        (is_wanted && path.to_str().is_some() && self.offers(&path, need.offers.as_deref()).await)
            .then_some(path)
    }

    /// A shim cannot run in the jail, where it would also obey the repository.
    async fn past_shim(&self, path: PathBuf) -> Option<PathBuf> {
        if !self.programs.trusts(&path) {
            return None;
        }
        if cfg!(target_os = "macos") && path.starts_with("/usr/bin") && is_xcode_shim(&path) {
            // Where no tools are installed, `xcrun` would open a dialog that offers them.
            self.ask("/usr/bin/xcode-select".as_ref(), &["-p"]).await.filter(|tools| tools.is_dir())?;
            return self.ask("/usr/bin/xcrun".as_ref(), &["--find".as_ref(), path.file_name()?]).await;
        }
        match self.manager_of(&path) {
            Some(manager) => {
                let name = if cfg!(windows) { path.file_stem() } else { path.file_name() };
                self.ask(&manager?, &["which".as_ref(), name?]).await
            }
            None => Some(path),
        }
        .filter(|path| self.programs.trusts(path))
    }

    /// `Some(None)` for a shim whose manager cannot be found.
    fn manager_of(&self, path: &Path) -> Option<Option<PathBuf>> {
        let identity = |path: &Path| Some(jail_helper::stat_path(&path.real_path().ok()?).ok()?.identity());
        let real = path.real_path().ok().filter(|real| real.is_file())?;
        let mut script = String::new();
        if path.parent()?.ends_with("shims") {
            let _ = File::open(path).and_then(|file| file.take(SHIM_BYTES).read_to_string(&mut script));
        }
        MANAGERS.into_iter().find_map(|name| {
            let beside =
                [real.with_file_name(name), path.parent()?.with_file_name("bin").join(name)].map(as_program);
            let is_shim = identity(&beside[0]) == identity(&real)
                || real.ends_with(format!("{name}-shim"))
                || script.contains(name);
            let beside = beside.into_iter().find(|manager| self.programs.trusts(manager));
            is_shim.then(|| beside.or_else(|| self.programs.find(name)))
        })
    }

    async fn offers(&self, program: &Path, option: Option<&str>) -> bool {
        let Some(option) = option else { return true };
        self.output(program, &["--help"]).await.is_some_and(|help| help.contains(option))
    }

    async fn ask(&self, program: &Path, args: &[impl AsRef<OsStr>]) -> Option<PathBuf> {
        Some(self.output(program, args).await?.lines().next()?.into())
    }

    async fn output(&self, program: &Path, args: &[impl AsRef<OsStr>]) -> Option<String> {
        let mut private = self.private_dirs.iter().filter(|dir| self.programs.trusts(dir));
        let empty = private.find_map(|dir| tempfile::tempdir_in(dir).ok())?;
        let mut command = Command::from(self.programs.command(program, empty.path()));
        command.args(args).envs(NO_DOWNLOADS).stderr(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(PATIENCE, command.output()).await.ok()?.ok()?;
        String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
    }
}

/// Every Mac has these in `/usr/bin`. They load one library, which finds the real tool and runs it.
fn is_xcode_shim(program: &Path) -> bool {
    let mut head = Vec::new();
    let _ = File::open(program).and_then(|file| file.take(XCODE_SHIM_BYTES).read_to_end(&mut head));
    String::from_utf8_lossy(&head).contains("/usr/lib/libxcselect.dylib")
}

/// `${program}/../lib` is meant by its spelling: the kernel would refuse to step out of a file.
fn without_parent_steps(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, step| {
        match step {
            std::path::Component::ParentDir => drop(plain.pop()),
            step => plain.push(step),
        }
        plain
    })
}
