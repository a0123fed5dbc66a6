//! Fills a policy in with a connection's toolchain: what runs, and what it may use of the machine.

use std::path::{Path, PathBuf};

use jail_helper::{Extras, Run};
use policies::{Allowed, Grant, Policy, WORKSPACE_COPY};
use protocol::ipc::{Session, Toolchain};
use protocol::{Code, RealPath, Result, as_program, inspector};
use serde_json::{Value, json};

const OWN_ENTRIES: &str = "/proc/self";

pub struct ResolvedPolicy<'a> {
    policy: &'a Policy,
    session: &'a Session,
    /// The toolchain's paths, and `package`. Only the workspace's copy leads through a root.
    pub variables: Value,
}

impl<'a> ResolvedPolicy<'a> {
    pub fn new(policy: &'a Policy, toolchain: &Toolchain, session: &'a Session) -> Self {
        let mut variables = json!(toolchain);
        variables["package"] =
            policy.installed_dir(&session.provider_dirs).as_deref().and_then(Path::to_str).into();
        Self { policy, session, variables }
    }

    /// The root that supplies a path. Only the user can make a root of their home, and what they
    /// installed there is still theirs.
    fn root_around(&self, path: &Path) -> Option<&PathBuf> {
        let holds_home = |root: &Path| self.session.home.as_ref().is_some_and(|home| home.starts_with(root));
        self.session.roots.iter().find(|root| path.starts_with(root) && !holds_home(root))
    }

    /// The project's own copy of the program, with its root.
    fn workspace_program(&self) -> Option<(&Path, &PathBuf)> {
        self.policy
            .workspace_copy
            .as_ref()
            .filter(|copy| copy.is_program && self.session.allow_workspace_copies)?;
        let program = Path::new(self.variables[WORKSPACE_COPY].as_str()?);
        Some((program, self.session.roots.iter().find(|root| program.starts_with(root))?))
    }

    pub fn program(&self) -> Result<PathBuf> {
        if let Some((program, _)) = self.workspace_program() {
            return Ok(program.into());
        }
        let package = self.variables["package"].as_str().map(Path::new);
        if self.policy.package.is_some() && package.is_none() {
            return Err(self.policy.not_installed());
        }
        let file = self.policy.program.as_ref().and_then(|program| program.file.filled(&self.variables));
        let path =
            file.map(|file| package.unwrap_or(Path::new("")).join(file)).filter(|path| path.is_absolute());
        let program = path.map(as_program).and_then(|path| path.real_path().ok()).ok_or_else(|| {
            Code::ProviderNotInstalled.because(format!(
                "the {} provider's program is missing. Run `glovebox doctor`",
                self.policy.name
            ))
        })?;
        let mut own = [Some(program.as_path()), package].into_iter().flatten();
        match own.find_map(|path| Some((path, self.root_around(path)?))) {
            None => Ok(program.clone()),
            Some((path, root)) => Err(Code::InvalidConfiguration.because(format!(
                "{} lies under the root {}, and no program is taken from a root. Set GLOVEBOX_DATA_DIR to a \
                 directory outside it and run `glovebox install`",
                path.display(),
                root.display()
            ))),
        }
    }

    /// `variables` adds those of the launch to the resolved policy's own.
    pub fn run(&self, variables: &Value) -> Result<Run> {
        let Some(program) = &self.policy.program else { return Ok(Run::Builtin(inspector::ROLE.into())) };
        let args = program.args.iter().filter_map(|arg| arg.filled(variables)).collect();
        Ok(Run::Program { path: self.program()?, args })
    }

    fn spelled<'g>(&self, grants: impl IntoIterator<Item = &'g Grant>) -> impl Iterator<Item = PathBuf> {
        let paths = grants.into_iter().filter_map(|grant| grant.path.filled(&self.variables));
        paths.map(PathBuf::from).filter(|path| path.is_absolute())
    }

    /// A grant within the workspace or around it would reach the secrets there, so it is passed over.
    /// So is one that leads into this process's own entries, which are not the provider's.
    fn grant_at(&self, spelled: &Path) -> Option<PathBuf> {
        let path = spelled.real_path().or_else(|_| as_program(spelled.into()).real_path()).ok()?;
        let mut outer_dirs = self.session.roots.union(&self.session.reads).chain(&self.session.home);
        let is_apart = path.to_str().is_some()
            && self.root_around(&path).is_none()
            && !outer_dirs.any(|top| top.starts_with(&path))
            && !path.starts_with(format!("/proc/{}", std::process::id()));
        is_apart.then_some(path)
    }

    fn granted<'g>(&self, grants: impl IntoIterator<Item = &'g Grant>) -> Vec<PathBuf> {
        self.spelled(grants).filter_map(|path| self.grant_at(&path)).collect()
    }

    /// The grants that exist and are not given.
    pub fn passed_over(&self) -> Vec<PathBuf> {
        let paths = self.spelled(self.policy.reads.iter().chain(&self.policy.runs));
        paths.filter(|path| path.exists() && !is_own_entry(path) && self.grant_at(path).is_none()).collect()
    }

    /// The directories into which a definition may lead.
    pub fn libraries(&self) -> Vec<PathBuf> {
        self.granted(&self.policy.reads).into_iter().filter(|path| path.is_dir()).collect()
    }

    pub fn extras(&self, variables: &Value) -> Extras {
        let Policy { reads, runs, environment, allows, program, .. } = self.policy;
        let filled =
            |variable: &policies::Variable| Some((variable.name.clone(), variable.value.filled(variables)?));
        // What lies in the workspace is readable already, apart from its secrets.
        let in_workspace =
            |path: &PathBuf| self.session.roots.union(&self.session.reads).any(|top| path.starts_with(top));
        let mut data = self.granted(reads.iter().filter(|grant| !grant.code));
        data.retain(|path| !in_workspace(path));
        let links = self.spelled(reads.iter().chain(runs)).filter(|link| !link.starts_with(OWN_ENTRIES));
        let links = links.filter_map(|link| self.grant_at(&link).map(|target| (link, target)));
        Extras {
            data,
            code: self.granted(reads.iter().filter(|grant| grant.code)),
            programs: self.granted(runs).into_iter().filter(|path| path.is_file()).collect(),
            program_root: self.workspace_program().map(|(_, root)| root.clone()),
            starts_processes: !runs.is_empty(),
            socket_pairs: program.as_ref().is_some_and(|program| program.socket_pairs),
            ignores_file_locks: program.as_ref().is_some_and(|program| program.ignores_file_locks),
            processor_calls: allows.iter().any(|rule| rule.what == Allowed::ProcessorCalls),
            own_entries: self.spelled(reads).filter(|path| is_own_entry(path)).collect(),
            links: links.filter(|(link, target)| link != target).collect(),
            environment: environment.iter().filter_map(filled).collect(),
        }
    }
}

/// Whether a path stays among a process's own entries. Some of them are links that lead elsewhere.
fn is_own_entry(path: &Path) -> bool {
    let beneath = path.strip_prefix(OWN_ENTRIES).ok().zip(Path::new(OWN_ENTRIES).real_path().ok());
    beneath.is_some_and(|(entry, own)| path.real_path().is_ok_and(|real| real == own.join(entry)))
}
