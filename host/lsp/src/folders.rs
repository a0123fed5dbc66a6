//! A language server's workspace folders, and the dependency environment of each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use policies::Policy;
use protocol::ipc::Session;
use serde_json::{Value, json};

use crate::{Inventory, Quirks};

/// Each folder with the variables that a policy's settings can use.
pub type Folders = BTreeMap<PathBuf, Value>;

/// The project, and each directory in it that has an environment of its own.
pub fn folders(
    policy: &'static Policy,
    project: &Path,
    projects: &BTreeSet<PathBuf>,
    session: &Session,
    inventory: &Inventory,
) -> Folders {
    let Some(rules) = &Quirks::of(policy).environments else {
        return [(project.to_path_buf(), Value::Null)].into();
    };
    let markers = inventory.markers.iter().filter(|marker| marker.ends_with(&rules.marker));
    let mut found: Vec<&Path> =
        markers.filter_map(|marker| marker.parent()).filter(|dir| dir.to_str().is_some()).collect();
    let rank = |environment: &Path| rules.names.iter().position(|name| environment.ends_with(name));
    found.sort_by_key(|environment| rank(environment).unwrap_or(usize::MAX));

    let is_granted = |environment: &&&Path| session.reads.iter().any(|read| environment.starts_with(read));
    let in_root = |dir: &Path| session.roots.iter().any(|root| dir.starts_with(root));
    let granted = found
        .iter()
        .filter(is_granted)
        .find(|environment| session.reads.contains(**environment) || !in_root(environment));
    // A worktree without an environment uses that of the checkout around it.
    let mut around = project.ancestors().take_while(|dir| in_root(dir));
    let nearest = around.find_map(|dir| found.iter().find(|environment| environment.parent() == Some(dir)));
    let discovered = granted.or(nearest).map(|environment| environment.to_path_buf());
    let main = session.environment.clone().or(discovered).or(session.fallback_environment.clone());

    let in_project =
        |dir: &Path| dir.ancestors().find(|ancestor| projects.contains(*ancestor)) == Some(project);
    let packages =
        inventory.markers.iter().filter(|marker| main.is_none() && marker.ends_with(&rules.package_marker));
    let packages =
        packages.filter_map(|marker| marker.parent()).filter(|dir| *dir != project && in_project(dir));
    let has_own_environment = |dir: &Path| {
        found.iter().filter_map(|environment| environment.parent()).any(|owner| dir.starts_with(owner))
    };
    let sources: Vec<_> = packages
        .filter(|dir| !has_own_environment(dir))
        .filter_map(|dir| inventory.source_dirs.get(&dir.join(&rules.package_sources)))
        // The server expands variables in these paths.
        .filter_map(|dir| dir.to_str().filter(|path| !path.contains('$')))
        .collect();
    let variables = json!({"environment": main, "package_sources": (!sources.is_empty()).then_some(sources)});
    let mut folders: Folders = [(project.to_path_buf(), variables)].into();
    for environment in found.iter().filter(|environment| rank(environment).is_some()) {
        let Some(dir) = environment.parent() else { continue };
        if in_project(dir) {
            folders.entry(dir.to_path_buf()).or_insert_with(|| json!({"environment": environment}));
        }
    }
    folders
}
