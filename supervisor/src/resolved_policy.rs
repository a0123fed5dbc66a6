//! Fills a policy in with a connection's toolchain: what runs, and what it may use of the machine.

use std::path::{Path, PathBuf};

use jail_helper::{Extras, Run};
use policies::{Grant, Policy, WORKSPACE_COPY};
use protocol::ipc::{Session, Toolchain};
use protocol::{Code, RealPath, Result, as_program, inspector};
use serde_json::{Value, json};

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

    /// A grant within the workspace or around it would reach the secrets there, so it is passed over.
    fn granted<'g>(&self, grants: impl Iterator<Item = &'g Grant>) -> Vec<PathBuf> {
        let outer_dirs = || self.session.roots.union(&self.session.reads);
        let paths = grants.filter_map(|grant| grant.path.filled(&self.variables)).map(PathBuf::from);
        let real = |path: PathBuf| path.real_path().or_else(|_| as_program(path).real_path()).ok();
        let paths = paths.filter(|path| path.is_absolute()).filter_map(real);
        let is_apart = |path: &PathBuf| {
            path.to_str().is_some()
                && self.root_around(path).is_none()
                && !outer_dirs().chain(&self.session.home).any(|top| top.starts_with(path))
        };
        paths.filter(is_apart).collect()
    }

    /// The directories into which a definition may lead.
    pub fn libraries(&self) -> Vec<PathBuf> {
        self.granted(self.policy.reads.iter()).into_iter().filter(|path| path.is_dir()).collect()
    }

    pub fn extras(&self, variables: &Value) -> Extras {
        let Policy { reads, runs, environment, .. } = self.policy;
        let filled =
            |variable: &policies::Variable| Some((variable.name.clone(), variable.value.filled(variables)?));
        // What lies in the workspace is readable already, apart from its secrets.
        let in_workspace =
            |path: &PathBuf| self.session.roots.union(&self.session.reads).any(|top| path.starts_with(top));
        let mut data = self.granted(reads.iter().filter(|grant| !grant.code));
        data.retain(|path| !in_workspace(path));
        Extras {
            data,
            code: self.granted(reads.iter().filter(|grant| grant.code)),
            programs: self.granted(runs.iter()).into_iter().filter(|path| path.is_file()).collect(),
            program_root: self.workspace_program().map(|(_, root)| root.clone()),
            starts_processes: !runs.is_empty(),
            socket_pairs: self.policy.program.as_ref().is_some_and(|program| program.socket_pairs),
            ignores_file_locks: self
                .policy
                .program
                .as_ref()
                .is_some_and(|program| program.ignores_file_locks),
            environment: environment.iter().filter_map(filled).collect(),
        }
    }
}
