//! Gradle's scripts are programs. This reads what most of them state plainly, and names what they compute.

mod catalog;
mod project;
mod script;
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use self::project::{Project, Scripts};
use self::settings::{Settings, script_name};
use super::maven::Poms;
use super::module::Module;
use super::name_of;

/// A directory that also has a POM is left to that, which says more.
pub fn modules(files: &BTreeSet<PathBuf>, poms: &Poms, maven_dirs: &BTreeSet<PathBuf>) -> Vec<Module> {
    let (mut tops, mut build_scripts) = (BTreeSet::new(), BTreeMap::new());
    for (file, name, dir) in files.iter().filter_map(|file| Some((file, script_name(file)?, file.parent()?)))
    {
        if name == "settings" {
            tops.insert(dir);
        // Large builds name each script after its project.
        } else if name == "build" || (name == name_of(dir) && name != "gradle") {
            build_scripts.entry(dir).or_insert(file.as_path());
        }
    }
    let mut builds: BTreeMap<&Path, _> = tops.iter().map(|top| (*top, Settings::new(top, files))).collect();
    for dir in build_scripts.keys() {
        let top = dir.ancestors().find(|dir| builds.contains_key(dir)).unwrap_or(dir);
        builds.entry(top).or_insert_with(|| Settings::new(top, files)).include(dir);
    }
    let scripts = Scripts::new(files, build_scripts);
    let mut modules = BTreeMap::new();
    for settings in builds.values() {
        for dir in settings.dirs().filter(|dir| !maven_dirs.contains(*dir)) {
            modules.insert(dir, Project::read(dir, settings, &scripts).into_module(poms));
        }
    }
    modules.into_values().collect()
}
