//! Importing a Python module first runs the `__init__.py` of each package around it. A move changes which
//! those are, and with them the order in which modules load.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Modules;
use crate::Source;
use crate::relocate::declaration::acts;
use crate::relocate::paths::dir_of;

/// Each module's imports, with whether they happen as it loads.
type Imports = BTreeMap<PathBuf, Vec<(PathBuf, bool)>>;

/// The `__init__.py` files that would newly run before the module, or no longer, where that may matter. Each
/// comes with the end of a sentence.
pub fn packages_at_risk(
    modules: &Modules,
    imports: &Imports,
    read: impl Fn(&Path) -> Option<Source>,
) -> Vec<(PathBuf, String)> {
    let Some([old, new]) = &modules.moved else { return Vec::new() };
    let around = |module: &Path| {
        BTreeSet::from_iter(
            module.ancestors().skip(1).filter(|dir| modules.before.is_package(dir)).map(PathBuf::from),
        )
    };
    let (before, after) = (around(old), around(new));
    let shared = &before & &after;
    let is_moved = |module: &&Path| module.starts_with(old);
    let moved = Vec::from_iter(imports.keys().map(PathBuf::as_path).filter(is_moved));
    let loaded_by_moved = reach(imports, moved, &shared);
    let risk = |package: &PathBuf| {
        let (init, is_new) = (package.join("__init__.py"), after.contains(package));
        let loaded = reach(imports, vec![package], &shared);
        let imports_it = |module: &&Path| {
            let own = imports.get(*module).into_iter().flatten();
            *module != package && !is_moved(module) && own.into_iter().any(|(it, _)| it.starts_with(old))
        };
        let may_circle = (is_new && loaded.iter().any(imports_it))
            || (loaded.iter().any(is_moved) && loaded_by_moved.contains(package.as_path()));
        let when = if is_new { "would now run" } else { "would no longer run" };
        let cause = match () {
            () if may_circle => "which changes the order of imports that form a circle",
            () if read(&init).is_none_or(|source| source.root().children().any(acts)) => "and it runs code",
            () => return None,
        };
        Some((init, format!("{when} before the module that moves, {cause}")))
    };
    before.symmetric_difference(&after).filter_map(risk).collect()
}

/// The modules that loading some others loads. The `started` packages are running already.
fn reach<'a>(
    imports: &'a Imports,
    mut pending: Vec<&'a Path>,
    started: &BTreeSet<PathBuf>,
) -> BTreeSet<&'a Path> {
    let mut reached = BTreeSet::new();
    while let Some(module) = pending.pop() {
        if !reached.insert(module) {
            continue;
        }
        for (next, _) in imports.get(module).into_iter().flatten().filter(|(_, loads)| *loads) {
            pending.push(next);
            pending.extend(
                dir_of(next).ancestors().filter(|dir| imports.contains_key(*dir) && !started.contains(*dir)),
            );
        }
    }
    reached
}
