//! Chooses among the policies that can serve a language in one project, and finds the project's own
//! copy of a server where the user allows one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use policies::Policy;
use protocol::Shown;
use protocol::ipc::{Notice, Relay, Session};

use crate::Inventory;
use crate::stand_ins::{is_served_apart, own_extensions, stand_ins};

/// What the supervisor has found that a server could be started from.
pub trait Machine {
    fn has_toolchain(&self, policy: &Policy) -> bool;
    fn has_package(&self, policy: &Policy) -> bool;
    /// The file that the policy would run from a package under a root, if it may.
    fn copy_in(&self, package: &Path, policy: &Policy) -> Option<PathBuf>;
}

/// By policy: how to install its toolchain, and when that was found to be missing.
pub type MissingToolchains = BTreeMap<String, (String, Instant)>;

/// The servers that one connection can have.
pub struct Servers<'a> {
    pub session: &'a Session,
    pub inventory: &'a Inventory,
    pub projects: BTreeSet<PathBuf>,
    pub missing: &'a MissingToolchains,
    pub machine: &'a dyn Machine,
}

pub struct Choice {
    pub policy: &'static Policy,
    /// Canonical, and under the root that holds the project.
    pub workspace_copy: Option<PathBuf>,
    /// What the project calls for and does not get.
    pub shortfalls: Vec<Notice>,
}

impl Servers<'_> {
    /// `documents` holds the file that each of the request's calls is about.
    pub fn choose(&self, principal: &'static Policy, request: &Relay, documents: &[PathBuf]) -> Choice {
        let project = request.project.as_path();
        let mut shortfalls = Vec::new();
        let mut fall_short =
            |message, minor| shortfalls.push(Notice { file: None, message, minor, stands_alone: true });
        let usable = stand_ins(principal).find(|policy| {
            let Some(need) = self.need_for(policy, request, documents) else { return false };
            self.no_server(policy).map(|reason| fall_short(format!("{need}, and {reason}."), false)).is_none()
        });
        let policy = usable.unwrap_or(principal);
        let package = self.workspace_package(policy, project);
        let workspace_copy = package.and_then(|package| self.machine.copy_in(package, policy));
        if let (Some(package), None) = (package, &workspace_copy) {
            let message = format!(
                "The bundled compiler answered: {} leads out of its root, or holds no version that the {} provider can run.",
                Shown::line(package.display()),
                policy.name
            );
            fall_short(message, true);
        }
        Choice { policy, workspace_copy, shortfalls }
    }

    /// Whether some project may call for a stand-in.
    pub(crate) fn may_need(&self, policy: &Policy) -> bool {
        let mut packages = self.inventory.workspace_packages.iter();
        self.inventory.stand_in_files.contains_key(policy.name.as_str())
            || self.inventory.served_apart.contains_key(policy.name.as_str())
            || (self.serves_only_copies(policy)
                && packages.any(|package| self.machine.copy_in(package, policy).is_some()))
    }

    fn serves_only_copies(&self, policy: &Policy) -> bool {
        self.session.allow_workspace_copies && own_extensions(policy).next().is_none()
    }

    /// Why a request calls for a stand-in, if it does.
    fn need_for(&self, policy: &Policy, request: &Relay, documents: &[PathBuf]) -> Option<String> {
        let project = request.project.as_path();
        if self.serves_only_copies(policy) {
            let package = self.workspace_package(policy, project)?;
            self.machine.copy_in(package, policy)?;
            return Some(format!(
                "{} was not used: it takes the {} provider",
                Shown::line(package.display()),
                policy.name
            ));
        }
        let is_own = |file: &&PathBuf| policies::for_source(file).is_some_and(|own| own.name == policy.name);
        let in_project = || {
            let files =
                self.inventory.stand_in_files.get(policy.name.as_str()).filter(|_| !request.is_plain)?;
            self.own_of(project, files.iter()).next()
        };
        let file =
            in_project().or_else(|| documents.iter().filter(|file| is_served_apart(file)).find(is_own))?;
        let extension = Shown::line(file.extension()?.display());
        Some(format!("Code in .{extension} files went unresolved: it takes the {} provider", policy.name))
    }

    /// The project's own package, or else that of the nearest directory above it within the root. Failing
    /// both, the one that lies least deep in the project.
    fn workspace_package(&self, policy: &Policy, project: &Path) -> Option<&Path> {
        let copy = policy.workspace_copy.as_ref().filter(|_| self.session.allow_workspace_copies)?;
        let packages = &self.inventory.workspace_packages;
        let within = || {
            let own =
                self.own_of(project, packages.iter().filter(|package| package.ends_with(&copy.package)));
            own.min_by_key(|package| package.iter().count())
        };
        project
            .ancestors()
            .find_map(|dir| packages.get(&dir.join(&copy.package)))
            .or_else(within)
            .map(AsRef::as_ref)
    }

    /// The paths that lie in a project, and in no project nested in it.
    fn own_of<'p>(
        &self,
        project: &Path,
        paths: impl Iterator<Item = &'p PathBuf>,
    ) -> impl Iterator<Item = &'p PathBuf> {
        paths.filter(move |path| path.ancestors().find(|dir| self.projects.contains(*dir)) == Some(project))
    }

    /// A language's own provider fails without its package. For a stand-in, the answer goes on without it.
    pub(crate) fn lacks_package(&self, policy: &Policy) -> bool {
        policy.principal().is_some() && policy.package.is_some() && !self.machine.has_package(policy)
    }

    pub(crate) fn lacks_toolchain(&self, policy: &Policy) -> bool {
        !policy.toolchain.is_empty() && !self.machine.has_toolchain(policy)
    }

    pub(crate) fn no_server(&self, policy: &Policy) -> Option<String> {
        let name = &policy.name;
        match self.missing.get(name) {
            Some((remedy, _)) => Some(remedy.clone()),
            None if !self.lacks_toolchain(policy) => None,
            None if self.lacks_package(policy) => Some(policy.not_installed().message),
            None => Some(format!("the roots hold no {name} file, so no server was looked for")),
        }
    }
}
