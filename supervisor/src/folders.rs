//! A language server's workspace folders, and the dependency environment of each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use policies::Environments;
use protocol::ipc::Session;

use crate::tree::Index;

pub type Folders = BTreeMap<PathBuf, Option<PathBuf>>;

/// The project, and each directory in it that has an environment of its own.
pub fn of(project: &Path, rules: Option<&Environments>, session: &Session, index: &Index) -> Folders {
    let Some(rules) = rules else { return [(project.to_path_buf(), None)].into() };
    let markers = index.markers.iter().filter(|marker| marker.ends_with(&rules.marker));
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

    let projects = index.projects();
    let mut folders: Folders = [(project.to_path_buf(), main)].into();
    for environment in found.iter().filter(|environment| rank(environment).is_some()) {
        let Some(dir) = environment.parent() else { continue };
        if dir.ancestors().find(|ancestor| projects.contains(*ancestor)) == Some(project) {
            folders.entry(dir.to_path_buf()).or_insert_with(|| Some(environment.to_path_buf()));
        }
    }
    folders
}
