//! The other names that symlinks give a file. A server may know it by any of them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Links {
    all: BTreeSet<PathBuf>,
    /// Made at the first change, since a package store can hold thousands of links.
    by_target: Option<HashMap<PathBuf, Vec<PathBuf>>>,
}

impl Links {
    pub fn set(&mut self, link: &Path, exists: bool) {
        if exists {
            self.all.insert(link.to_path_buf());
        } else {
            self.all.remove(link);
        }
        self.by_target = None;
    }

    pub fn aliases(&mut self, path: &Path, target_of: &dyn Fn(&Path) -> Option<PathBuf>) -> Vec<PathBuf> {
        let by_target = self.by_target.get_or_insert_with(|| {
            let mut by_target: HashMap<_, Vec<_>> = HashMap::new();
            for link in &self.all {
                let Some(target) = target_of(link) else { continue };
                by_target.entry(target).or_default().push(link.clone());
            }
            by_target
        });
        let mut aliases = Vec::new();
        for (depth, target) in path.ancestors().enumerate() {
            let rest = || path.iter().skip(path.iter().count() - depth);
            aliases.extend(
                by_target
                    .get(target)
                    .into_iter()
                    .flatten()
                    .map(|link| link.iter().chain(rest()).collect::<PathBuf>()),
            );
        }
        aliases
    }
}
