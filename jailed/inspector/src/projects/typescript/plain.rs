//! Tells the packages that need no compiler for components from those that do.

use std::collections::BTreeSet;

use languages::typescript_project::Projects;
use languages::{has_extension, has_markup};
use messages::coverage::{FindPlainPackages, PlainPackages};

use super::MANIFEST;
use crate::workspace::Workspace;

/// `None` asks for a tracked list.
pub fn find(workspace: &Workspace, request: &FindPlainPackages) -> Option<PlainPackages> {
    let trees = workspace.every_file(&request.projects)?;
    let files = || trees.iter().flat_map(|tree| &tree.sources).map(|file| file.as_path());
    let packages =
        BTreeSet::from_iter(files().filter(|file| file.ends_with(MANIFEST)).filter_map(|file| file.parent()));
    let components =
        BTreeSet::from_iter(files().filter(|file| has_markup(file) && !has_extension(file, &["mdx"])));
    // The server is chosen for components that git ignores too, and where those lie is not known here.
    Some(if components.is_empty() {
        PlainPackages::new()
    } else {
        Projects::default().plain(&packages, &components)
    })
}
