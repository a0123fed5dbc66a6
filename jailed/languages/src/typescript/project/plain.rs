//! The packages that a compiler can serve without knowing any component.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::packages::DEPENDENCY_TABLES;
use super::{Projects, fields, project_dirs, strings};

/// A package that takes one of these may import the components of others.
const FRAMEWORKS: [&str; 5] = ["vue", "nuxt", "svelte", "@sveltejs/kit", "astro"];

impl Projects {
    /// Whether each package is plain: it holds no component, and takes nothing from a package that is not plain.
    pub fn plain(&self, packages: &BTreeSet<&Path>, components: &BTreeSet<&Path>) -> BTreeMap<PathBuf, bool> {
        let holds_one = |dir: &Path| components.range(dir..).next().is_some_and(|file| file.starts_with(dir));
        let (mut pending, mut takers) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for &dir in packages {
            if holds_one(dir) || FRAMEWORKS.iter().any(|name| self.declared(dir, name).is_some()) {
                pending.push(dir);
                continue;
            }
            for path in self.taken_by(dir) {
                let giver = project_dirs(&path).find_map(|outer| packages.get(outer));
                takers.entry(giver.copied()).or_default().push(dir);
            }
        }
        let mut plain = BTreeMap::from_iter(packages.iter().map(|dir| (dir.to_path_buf(), true)));
        while let Some(dir) = pending.pop() {
            plain.insert(dir.into(), false);
            pending.extend(takers.remove(&Some(dir)).unwrap_or_default());
        }
        plain
    }

    /// The places in the repository that a package's manifest and configuration lead to.
    fn taken_by(&self, dir: &Path) -> Vec<PathBuf> {
        let manifest = self.manifest(dir);
        let names = DEPENDENCY_TABLES.iter().flat_map(|table| fields(&manifest[table]));
        let members = self.members_around(dir);
        let local = |(name, range): (&String, &serde_json::Value)| {
            let is_path = range.as_str().is_some_and(|range| range.contains(':'));
            members.get(name).cloned().or_else(|| Some(is_path.then(|| self.local(dir, name))??.dir))
        };
        let mut taken = Vec::from_iter(names.filter_map(local));
        if let Some(config) = self.config_for(dir) {
            taken.extend(config.references());
            taken.extend(
                fields(config.option("paths")).flat_map(|(_, paths)| strings(paths)).map(PathBuf::from),
            );
            // A configuration further up makes one program of this package and others.
            taken.push(config.path.clone());
        }
        taken
    }
}
