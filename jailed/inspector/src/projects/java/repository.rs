//! The libraries that the user's Maven and Gradle have already downloaded.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::module::Name;
use super::{is_readable, name_of, versions};
use crate::projects::entries;

pub struct Repository {
    /// Directories in Maven's layout.
    maven: Vec<PathBuf>,
    gradle: Option<PathBuf>,
    /// By name, version and the ending of the file's name. Modules mostly ask for the same.
    found: RefCell<HashMap<(Name, String, String), Option<Found>>>,
}

#[derive(Clone)]
pub struct Found {
    pub file: PathBuf,
    pub version: String,
    /// It is the newest at hand, and not the one that was asked for.
    pub is_substitute: bool,
}

impl Repository {
    pub fn new(variables: &Value) -> Self {
        let dir = |name: &str| variables[name].as_str().map(PathBuf::from);
        let maven = ["maven-cache", "system-maven-cache"].into_iter().filter_map(dir).collect();
        Self { maven, gradle: dir("gradle-cache"), found: RefCell::default() }
    }

    /// `ending` follows the version in the file's name, as `.pom` and `-tests.jar` do.
    pub fn find(&self, name: &Name, wanted: &str, ending: &str) -> Option<Found> {
        let search = || {
            if let Some(file) = self.file(name, wanted, ending) {
                return Some(Found { file, version: wanted.into(), is_substitute: false });
            }
            let found = self.versions(name).into_iter().filter_map(|version| {
                let file = self.file(name, &version, ending)?;
                Some(Found { file, is_substitute: !versions::fits(wanted, &version), version })
            });
            found.max_by(|a, b| {
                b.is_substitute.cmp(&a.is_substitute).then_with(|| versions::compare(&a.version, &b.version))
            })
        };
        let key = (name.clone(), wanted.into(), ending.into());
        self.found.borrow_mut().entry(key).or_insert_with(search).clone()
    }

    pub fn file(&self, name: &Name, version: &str, ending: &str) -> Option<PathBuf> {
        let file = format!("{}-{version}{ending}", name.1);
        if !is_one_step(version) || !is_one_step(&file) {
            return None;
        }
        let in_maven = self.maven_dirs(name).map(|dir| dir.join(version));
        // Gradle keeps each file in a directory that is named after its checksum.
        let in_gradle = self.gradle_dir(name).into_iter().flat_map(|dir| entries(&dir.join(version)));
        in_maven.chain(in_gradle).map(|dir| dir.join(&file)).find(|file| is_readable(file))
    }

    fn versions(&self, name: &Name) -> Vec<String> {
        let dirs = self.maven_dirs(name).chain(self.gradle_dir(name)).flat_map(|dir| entries(&dir));
        dirs.map(|dir| name_of(&dir).to_owned()).collect()
    }

    fn maven_dirs(&self, name @ (group, artifact): &Name) -> impl Iterator<Item = PathBuf> {
        let place = Path::new(&group.replace('.', "/")).join(artifact);
        self.maven.iter().filter(|_| is_plain(name)).map(move |top| top.join(&place))
    }

    fn gradle_dir(&self, name @ (group, artifact): &Name) -> Option<PathBuf> {
        self.gradle.as_ref().filter(|_| is_plain(name)).map(|top| top.join(group).join(artifact))
    }
}

fn is_plain((group, artifact): &Name) -> bool {
    is_one_step(group) && is_one_step(artifact)
}

/// A build file must not lead the search out of a cache.
fn is_one_step(text: &str) -> bool {
    !text.is_empty() && !text.starts_with('.') && !text.contains(['/', '\\', ':'])
}
