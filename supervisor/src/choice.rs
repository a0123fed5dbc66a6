//! Chooses among the policies that can serve a language in one project, and finds the project's own
//! copy of a server where the user allows one.

use std::path::{Path, PathBuf};

use policies::Policy;
use protocol::Shown;
use protocol::ipc::Notice;

use crate::tree::Index;
use crate::view::View;

pub struct Choice {
    pub policy: &'static Policy,
    /// Canonical, and under the root that holds the project.
    pub workspace_copy: Option<PathBuf>,
    /// What the project calls for and does not get.
    pub shortfalls: Vec<Notice>,
}

impl View {
    pub fn choose(&self, principal: &'static Policy, project: &Path, index: &Index) -> Choice {
        let mut shortfalls = Vec::new();
        let mut fall_short =
            |message, minor| shortfalls.push(Notice { file: None, message, minor, stands_alone: true });
        let usable = principal.stand_ins().find(|policy| {
            let Some(need) = self.need_for(policy, project, index) else { return false };
            self.no_server(policy).map(|reason| fall_short(format!("{need}, and {reason}."), false)).is_none()
        });
        let policy = usable.unwrap_or(principal);
        let package = self.workspace_package(policy, project, index);
        let workspace_copy = package.and_then(|package| self.copy_in(package, policy));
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
    pub fn may_need(&self, policy: &Policy, index: &Index) -> bool {
        let mut packages = index.workspace_packages.iter();
        index.stand_in_files.contains_key(policy.name.as_str())
            || (self.serves_only_copies(policy)
                && packages.any(|package| self.copy_in(package, policy).is_some()))
    }

    fn serves_only_copies(&self, policy: &Policy) -> bool {
        self.snapshot.session.allow_workspace_copies && policy.own_extensions().next().is_none()
    }

    /// Why a project calls for a stand-in, if it does.
    fn need_for(&self, policy: &Policy, project: &Path, index: &Index) -> Option<String> {
        if self.serves_only_copies(policy) {
            let package = self.workspace_package(policy, project, index)?;
            self.copy_in(package, policy)?;
            return Some(format!(
                "{} was not used: it takes the {} provider",
                Shown::line(package.display()),
                policy.name
            ));
        }
        let files = index.stand_in_files.get(policy.name.as_str())?;
        let file = own_of(project, files.iter(), index).next()?;
        let extension = Shown::line(file.extension()?.display());
        Some(format!("Code in .{extension} files went unresolved: it takes the {} provider", policy.name))
    }

    /// The package at the project's top or the nearest above it, or else the outermost within it. The
    /// index holds none above a root.
    fn workspace_package<'a>(&self, policy: &Policy, project: &Path, index: &'a Index) -> Option<&'a Path> {
        let copy = policy.workspace_copy.as_ref().filter(|_| self.snapshot.session.allow_workspace_copies)?;
        let packages = &index.workspace_packages;
        let within = || {
            let own =
                own_of(project, packages.iter().filter(|package| package.ends_with(&copy.package)), index);
            own.min_by_key(|package| package.iter().count())
        };
        project
            .ancestors()
            .find_map(|dir| packages.get(&dir.join(&copy.package)))
            .or_else(within)
            .map(AsRef::as_ref)
    }

    /// This only advises. The kernel holds the launch to the same root.
    fn copy_in(&self, package: &Path, policy: &Policy) -> Option<PathBuf> {
        let pin = |_: &str| Some(policy.package.as_ref()?.pin()?.name.clone());
        let file = policy.workspace_copy.as_ref()?.file.fill(pin)?;
        let root = self.snapshot.session.roots.iter().find(|root| package.starts_with(root))?;
        let inside =
            |path: &Path| self.boundary.check(path).ok().filter(|real| real.path().starts_with(root));
        let file = inside(&inside(package)?.path().join(file))?;
        file.open_regular().ok()?;
        file.path().to_str().map(PathBuf::from)
    }
}

/// The paths that lie in a project, and in no project nested in it.
fn own_of<'a>(
    project: &Path,
    paths: impl Iterator<Item = &'a PathBuf>,
    index: &Index,
) -> impl Iterator<Item = &'a PathBuf> {
    let projects = index.projects();
    paths.filter(move |path| path.ancestors().find(|dir| projects.contains(*dir)) == Some(project))
}
