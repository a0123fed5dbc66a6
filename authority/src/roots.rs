//! Turns flags, variables and the host's roots into the session that fixes a snapshot.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use policies::Catalog;
use protocol::config::Config;
use protocol::inspector::GuardModel;
use protocol::ipc::Session;
use protocol::{Code, RealPath, Result, Shown, uri};

use crate::{Finder, Programs, protected, settings};

const ROOT_VARIABLES: [&str; 3] =
    ["GLOVEBOX_ROOTS", "SEMANTIC_JS_MCP_WORKSPACE_ROOTS", "TREE_SITTER_PROJECT_ROOT"];
const WORKSPACE_TYPESCRIPT_VARIABLE: &str = "SEMANTIC_JS_MCP_ALLOW_WORKSPACE_TYPESCRIPT";
/// What `setup` writes for Cursor to replace with the project's directory. Its agent does not.
const PROJECT_PLACEHOLDERS: [&str; 2] = ["${workspaceFolder}", "${workspaceRoot}"];
/// As in Linux.
const MAX_SYMLINKS: usize = 40;

/// The flags of every command that starts a jail.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct JailFlags {
    /// A directory to analyse; repeat for more [default: the working directory]
    #[arg(long = "root", value_name = "DIR")]
    pub roots: Vec<PathBuf>,
    /// A directory of dependencies that providers may read; repeat for more
    #[arg(long = "read", value_name = "DIR")]
    pub reads: Vec<PathBuf>,
    /// A local Hugging Face classifier whose scores add warnings to scans
    #[arg(long, value_name = "DIR")]
    pub guard_model: Option<PathBuf>,
    /// Run even where the kernel lacks a required layer of the jail
    #[arg(long)]
    pub accept_weak_jail: bool,
    /// Run a project's own node_modules/typescript, in the jail, instead of the bundled compiler
    #[arg(long)]
    pub allow_workspace_typescript: bool,
}

/// Roots that were named, each resolved once, so that a later change of symlinks moves none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Offered {
    accepted: BTreeSet<PathBuf>,
    refused: Vec<String>,
}

impl Offered {
    /// Roots from a source that may not name a protected directory.
    pub fn from(source: &str, dirs: impl IntoIterator<Item = PathBuf>) -> Self {
        Self::of(source, dirs.into_iter().map(|dir| unprotected(&dir)))
    }

    pub fn by_host(uris: &[String]) -> Self {
        Self::of("the host's roots", uris.iter().map(|uri| unprotected(&meant_by(uri)?)))
    }

    fn of(source: &str, dirs: impl Iterator<Item = Result<PathBuf, String>>) -> Self {
        let mut offered = Self::default();
        for dir in dirs {
            match dir {
                Ok(dir) => drop(offered.accepted.insert(dir)),
                Err(cause) => {
                    let refusal = Shown::line(format!("{cause} ({source})")).to_string();
                    tracing::info!("not a root: {refusal}");
                    offered.refused.push(refusal);
                }
            }
        }
        offered
    }

    pub fn has_refusals(&self) -> bool {
        !self.refused.is_empty()
    }

    fn add(&mut self, other: &Self) {
        self.accepted.extend(other.accepted.iter().cloned());
        self.refused.extend(other.refused.iter().cloned());
    }
}

/// What a process was started with.
pub struct Launch {
    pub flags: JailFlags,
    pub config: Config,
    /// The user's own, each with its file.
    policies: Vec<(PathBuf, String)>,
    named: Offered,
    /// One of the named roots was a placeholder for the project's directory.
    names_project: bool,
    working_dir: Option<PathBuf>,
}

impl Launch {
    pub fn new(flags: JailFlags) -> Result<Self> {
        let mut named = Offered::default();
        let mut names_project = false;
        let mut is_path = |dir: &Path| {
            let is_placeholder = PROJECT_PLACEHOLDERS.iter().any(|placeholder| dir == Path::new(placeholder));
            names_project |= is_placeholder;
            !is_placeholder
        };
        for root in flags.roots.iter().filter(|root| is_path(root)) {
            named.accepted.insert(
                flagged_root(root)
                    .map_err(|cause| Code::NoWorkspaceRoot.because(format!("--root {cause}")))?,
            );
        }
        for name in ROOT_VARIABLES {
            let list = env::var_os(name).unwrap_or_default();
            let dirs = env::split_paths(&list).filter(|dir| !dir.as_os_str().is_empty() && is_path(dir));
            named.add(&Offered::from(name, dirs));
        }
        Ok(Self {
            flags,
            config: settings::config()?,
            policies: settings::policies()?,
            named,
            names_project,
            working_dir: env::current_dir().ok(),
        })
    }

    pub fn has_present_policies(&self) -> bool {
        settings::policies().is_ok_and(|policies| policies == self.policies)
    }

    /// The directories from which no program is taken.
    pub fn untrusted_dirs(&self) -> Vec<PathBuf> {
        self.untrusted_with(&self.named.accepted)
    }

    /// Finds toolchains outside a session's roots.
    pub fn finder(&self, session: &Session) -> Finder {
        let in_runtime_dir = settings::runtime_dir().ok().and_then(|dir| dir.subdir("shims").ok());
        Finder {
            programs: Programs::outside(self.untrusted_with(&session.roots)),
            catalog: Catalog::new(&session.policies).unwrap_or_default(),
            private_dirs: settings::data_dir()
                .into_iter()
                .chain(in_runtime_dir)
                .chain([env::temp_dir()])
                .collect(),
        }
    }

    fn untrusted_with(&self, roots: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let holds_home = |dir: &PathBuf| home().is_some_and(|home| home.starts_with(dir));
        let working_dir = self.working_dir.iter().filter(|dir| protected::reason(dir).is_none());
        roots.iter().filter(|root| !holds_home(root)).chain(working_dir).cloned().collect()
    }

    /// A policy chooses a program, so one that a root supplies is left out.
    fn policies_outside(&self, roots: &BTreeSet<PathBuf>) -> Vec<String> {
        let trusted = self.policies.iter().filter(|(file, _)| {
            let is_trusted = Programs::outside(self.untrusted_with(roots)).trusts(file);
            if !is_trusted {
                tracing::warn!("{} is ignored: it lies in the workspace", Shown::line(file.display()));
            }
            is_trusted
        });
        trusted.map(|(_, text)| text.clone()).collect()
    }

    /// All of a session but its directories.
    pub fn bare_session(&self) -> Session {
        Session {
            policies: self.policies_outside(&self.named.accepted),
            provider_dirs: settings::provider_dirs(),
            home: home(),
            accept_weak_jail: self.flags.accept_weak_jail,
            allow_workspace_copies: self.flags.allow_workspace_typescript
                || env::var_os(WORKSPACE_TYPESCRIPT_VARIABLE).is_some_and(|value| value == "1"),
            config: self.config.clone(),
            ..Session::default()
        }
    }

    pub fn session(&self, from_host: &Offered, authorized: &BTreeSet<PathBuf>) -> Result<Session> {
        let mut offered = self.named.clone();
        offered.add(from_host);
        if offered == Offered::default() || (self.names_project && *from_host == Offered::default()) {
            offered.add(&Offered::from("the working directory", self.working_dir.clone()));
        }
        let mut session = Session {
            roots: &offered.accepted | authorized,
            writes_dir: settings::data_dir().ok().map(|dir| dir.join("writes")),
            ..self.bare_session()
        };
        if session.roots.is_empty() {
            return Err(Code::NoWorkspaceRoot.because(format!(
                "there is no workspace root: {}. Start glovebox in a project's directory, or with --root DIR or \
                 GLOVEBOX_ROOTS",
                if offered.refused.is_empty() { "the working directory is gone".into() } else { offered.refused.join("; ") }
            )));
        }
        session.policies = self.policies_outside(&session.roots);
        for read in &self.flags.reads {
            let dir = directory(read).and_then(|dir| grantable(read, dir, &session.roots));
            session
                .reads
                .insert(dir.map_err(|cause| Code::InvalidArgument.because(format!("--read {cause}")))?);
        }
        if let Some(dir) = &self.flags.guard_model {
            let model = guard_model(dir, &session.roots)
                .map_err(|cause| Code::InvalidArgument.because(format!("--guard-model {cause}")))?;
            session.guard_model = Some(model);
        }
        session.environment = environment("VIRTUAL_ENV", &session.roots);
        // A shell often has conda's base environment active, whatever the project.
        session.fallback_environment = environment("CONDA_PREFIX", &session.roots);
        session.reads.extend(session.environment.iter().chain(&session.fallback_environment).cloned());
        Ok(session)
    }
}

fn home() -> Option<PathBuf> {
    env::home_dir()?.real_path().ok()
}

fn environment(variable: &str, roots: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let spelled = settings::variable(variable)?;
    let dir = unprotected(&spelled).and_then(|dir| grantable(&spelled, dir, roots));
    dir.inspect_err(|cause| tracing::warn!("{variable} is ignored: {}", Shown::line(cause))).ok()
}

/// Each file is resolved by itself, since those in Hugging Face's cache are symlinks.
fn guard_model(dir: &Path, roots: &BTreeSet<PathBuf>) -> Result<GuardModel, String> {
    directory(dir)?;
    let file = |name| {
        let spelled = dir.join(name);
        let real = spelled.real_path().ok().filter(|real| real.is_file() && real.to_str().is_some());
        let real = real.ok_or_else(|| {
            format!(
                "{} has no {name}. A model's directory needs config.json, tokenizer.json and model.safetensors",
                dir.display()
            )
        })?;
        grantable(&spelled, real, roots)
    };
    Ok(GuardModel {
        config: file("config.json")?,
        tokenizer: file("tokenizer.json")?,
        weights: file("model.safetensors")?,
    })
}

/// The directory that a host's URI names. Where both of its readings exist, only the working directory
/// can tell which the host means.
fn meant_by(uri: &str) -> Result<PathBuf, String> {
    let readings = uri::readings(uri);
    let first = readings.first().ok_or_else(|| format!("{uri} names no local directory"))?;
    let found: Vec<_> = readings.iter().filter_map(|path| Some((path, directory(path).ok()?))).collect();
    let working_dir = env::current_dir().and_then(|dir| dir.real_path()).unwrap_or_default();
    match &found[..] {
        [] => Ok(first.clone()),
        [(only, _)] => Ok(only.to_path_buf()),
        [(one, _), (other, _), ..] => {
            let around = found.iter().find(|(_, real)| working_dir.starts_with(real));
            let unclear = || format!("{uri} may mean {} or {}", one.display(), other.display());
            around.map(|(path, _)| path.to_path_buf()).ok_or_else(unclear)
        }
    }
}

pub fn directory(spelled: &Path) -> Result<PathBuf, String> {
    let shown = spelled.display();
    let unexpanded = || Err(format!("{shown} was not expanded by the host; give the full path"));
    // It would be resolved in the working directory, where a repository can plant a symlink of that name.
    if spelled.to_string_lossy().starts_with(['$', '~', '%']) {
        return unexpanded();
    }
    match spelled.real_path() {
        Ok(dir) if dir.to_str().is_none() => Err(format!("{shown} has a name that is not UTF-8; rename it")),
        Ok(dir) if dir.is_dir() => Ok(dir),
        Ok(_) => Err(format!("{shown} is not a directory")),
        Err(_) if spelled.to_string_lossy().contains("${") => unexpanded(),
        Err(error) => Err(format!("{shown} cannot be opened: {error}")),
    }
}

fn unprotected(spelled: &Path) -> Result<PathBuf, String> {
    let dir = directory(spelled)?;
    protected::reason(&dir).map_or(Ok(dir), |reason| Err(format!("{} is {reason}", spelled.display())))
}

/// The user may name a protected directory, but a repository's symlink may not do so for them.
fn flagged_root(spelled: &Path) -> Result<PathBuf, String> {
    let dir = directory(spelled)?;
    if protected::reason(&dir).is_some() { grantable(spelled, dir, &BTreeSet::new()) } else { Ok(dir) }
}

/// A repository's `.venv` can be a symlink to anywhere, and no symlink in a root creates a grant. Nor does
/// one in the working directory, which is often the repository around a root.
fn grantable(spelled: &Path, dir: PathBuf, roots: &BTreeSet<PathBuf>) -> Result<PathBuf, String> {
    let in_root = |path: &Path| roots.iter().any(|root| path.starts_with(root));
    let working_dir = env::current_dir().ok().filter(|dir| protected::reason(dir).is_none());
    let mut paths = Vec::from_iter(path::absolute(spelled));
    let mut links = 0;
    while let Some(path) = paths.pop().filter(|_| !in_root(&dir)) {
        for step in path.ancestors() {
            let step: PathBuf = step.components().collect();
            let Some((target, parent)) = fs::read_link(&step).ok().zip(step.parent()) else { continue };
            let parent = parent.real_path().map_err(|error| error.to_string())?;
            links += 1;
            let in_working_dir = working_dir.as_ref().is_some_and(|dir| parent.starts_with(dir));
            if in_root(&parent) || in_working_dir || links > MAX_SYMLINKS {
                return Err(format!(
                    "{} leaves the workspace through a symlink in it. If you trust {}, give that path instead",
                    spelled.display(),
                    dir.display()
                ));
            }
            paths.push(parent.join(target));
        }
    }
    Ok(dir)
}
