//! What the tree holds that bears on the choice and the set-up of a server, kept current event by event.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use policies::Catalog;

use crate::links::Links;
use crate::quirks::Environments;
use crate::stand_ins::{is_dependency, is_served_apart};
use crate::{FileEvent, Form, Quirks};

#[derive(Default)]
pub struct Inventory {
    /// Source files under the roots, by language.
    pub(crate) sources: HashMap<&'static str, usize>,
    /// Files that mark a package, or a directory of installed dependencies.
    pub(crate) markers: BTreeSet<PathBuf>,
    /// Directories with the name under which a package keeps its sources.
    pub(crate) source_dirs: BTreeSet<PathBuf>,
    /// The roots' own files that only a stand-in reads, by its name. No set is empty.
    pub(crate) stand_in_files: HashMap<&'static str, BTreeSet<PathBuf>>,
    /// The same for those that call for it only when they are asked about.
    pub(crate) served_apart: HashMap<&'static str, BTreeSet<PathBuf>>,
    /// Where a project has installed a server of its own.
    pub(crate) workspace_packages: BTreeSet<PathBuf>,
    links: Links,
    environments: Vec<&'static Environments>,
}

impl Inventory {
    pub fn new(catalog: &Catalog) -> Self {
        let environments =
            catalog.all().filter_map(|policy| Quirks::of(policy).environments.as_ref()).collect();
        Self { environments, ..Self::default() }
    }

    pub fn record(&mut self, event: &FileEvent, roots: &BTreeSet<PathBuf>, catalog: &Catalog) {
        let FileEvent { path, before, after, .. } = *event;
        let set = |paths: &mut BTreeSet<PathBuf>, is_member| match is_member {
            true => paths.insert(path.into()),
            false => paths.remove(path),
        };
        // Every entry of a tree passes here before the first answer, and comparing steps is slow.
        let last_byte = |path: &Path| path.as_os_str().as_encoded_bytes().last().copied();
        let ends_with = |end: &Path| last_byte(path) == last_byte(end) && path.ends_with(end);
        let relative = || roots.iter().rev().find_map(|root| path.strip_prefix(root).ok());
        if [before, after].contains(&Some(Form::Link)) {
            self.links.set(path, after == Some(Form::Link));
        }
        if let Some(language) = catalog.language_of(path).filter(|_| relative().is_some()) {
            let is_source = |form: Option<Form>| isize::from(form.is_some_and(|form| form != Form::Dir));
            let count = self.sources.entry(language).or_default();
            *count = count.saturating_add_signed(is_source(after) - is_source(before));
        }
        for rules in &self.environments {
            if ends_with(rules.marker.as_ref()) || ends_with(rules.package_marker.as_ref()) {
                set(&mut self.markers, after == Some(Form::File));
            } else if ends_with(rules.package_sources.as_ref()) {
                set(&mut self.source_dirs, after == Some(Form::Dir));
            }
        }
        if let Some(policy) = policies::for_source(path).filter(|policy| policy.principal().is_some())
            && relative().is_some_and(|relative| !is_dependency(policy, relative))
        {
            let by_name =
                if is_served_apart(path) { &mut self.served_apart } else { &mut self.stand_in_files };
            set(by_name.entry(&policy.name).or_default(), after == Some(Form::File));
            by_name.retain(|_, files| !files.is_empty());
        }
        for policy in policies::all() {
            if let Some(copy) = policy.workspace_copy.as_ref().filter(|copy| ends_with(&copy.package))
                && let Some(holder) =
                    relative().and_then(|own| own.ancestors().nth(copy.package.iter().count()))
                && !is_dependency(policy, holder)
            {
                set(&mut self.workspace_packages, matches!(after, Some(Form::Dir | Form::Link)));
            }
        }
    }

    /// The other paths that symlinks give a file. `target_of` resolves a link.
    pub fn aliases(&mut self, path: &Path, target_of: &dyn Fn(&Path) -> Option<PathBuf>) -> Vec<PathBuf> {
        self.links.aliases(path, target_of)
    }
}
