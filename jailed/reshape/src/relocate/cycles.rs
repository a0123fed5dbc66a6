//! Refuses a move after which a module could be used before it has finished loading.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::declaration::{Declaration, runs_at_load};
use super::imports::{Item, System, imports};
use super::project::{Project, name_of};
use crate::scopes::{Kind, Scopes};
use crate::{Result, Source};

/// For each file, the files that it loads, with the names that it needs from each at once.
type Graph = BTreeMap<PathBuf, BTreeMap<PathBuf, BTreeSet<String>>>;

pub fn check(project: &Project, declaration: &Declaration) -> Result<()> {
    let after = hazards(project, &graph(project, |path| project.read(path)));
    if after.is_empty() {
        return Ok(());
    }
    let before = hazards(project, &graph(project, |path| project.original(path)));
    // A standard module's functions exist before any module runs.
    let is_hoisted = |name: &str| {
        project.system == System::Standard && declaration.kind == Kind::Function && name == declaration.name
    };
    match after.difference(&before).find(|(_, _, name)| !is_hoisted(name)) {
        Some((file, module, name)) => refuse!(
            "{} and {} would import each other, directly or not, and the first needs `{name}` as it loads. First move what `{}` uses, or choose another file",
            name_of(file),
            name_of(module),
            declaration.name
        ),
        None => Ok(()),
    }
}

/// All that the changed files load.
fn graph(project: &Project, read: impl Fn(&Path) -> Result<Rc<Source>>) -> Graph {
    let (mut graph, mut pending) = (Graph::new(), Vec::from_iter(project.changed.keys().cloned()));
    while let Some(file) = pending.pop() {
        graph.entry(file).or_insert_with_key(|file| {
            let edges = read(file).map(|source| edges(project, file, &source)).unwrap_or_default();
            pending.extend(edges.keys().cloned());
            edges
        });
    }
    graph
}

fn edges(project: &Project, file: &Path, source: &Source) -> BTreeMap<PathBuf, BTreeSet<String>> {
    let (scopes, mut edges) = (Scopes::of(source), BTreeMap::<_, BTreeSet<_>>::new());
    let is_needed = |item: &Item| scopes.top_level_uses(item.local, source).iter().any(runs_at_load);
    for import in imports(source).iter().filter(|import| import.loads()) {
        let module = project.resolve(file, import.module());
        if import.items.is_empty() {
            edges.extend(
                module
                    .clone()
                    .filter(|module| !edges.contains_key(module))
                    .map(|module| (module, BTreeSet::new())),
            );
        }
        for item in import.items.iter().filter(|item| !item.node.has_token("type")) {
            let separator = if import.module().ends_with('.') { "" } else { "." };
            let submodule = source
                .is_python()
                .then(|| project.resolve(file, &format!("{}{separator}{}", import.module(), item.name)))
                .flatten();
            let is_copied = project.system != System::Standard && item.is_named() && submodule.is_none();
            // `module.exports = …` leaves an early importer with the old object.
            let is_eager =
                is_copied || project.system == System::Common || (!import.is_reexport() && is_needed(item));
            if let Some(module) = submodule.or(module.clone()) {
                edges.entry(module).or_default().extend(is_eager.then(|| item.local.to_owned()));
            }
        }
    }
    edges
}

/// The names needed at once across an import that lies on a cycle through a changed file.
fn hazards(project: &Project, graph: &Graph) -> BTreeSet<(PathBuf, PathBuf, String)> {
    let links = || {
        graph
            .iter()
            .flat_map(|(file, edges)| edges.keys().map(move |module| (file.as_path(), module.as_path())))
    };
    let (forward, backward) =
        (BTreeSet::from_iter(links()), BTreeSet::from_iter(links().map(|(file, module)| (module, file))));
    let mut hazards = BTreeSet::new();
    for start in project.changed.keys() {
        let cycle = &reach(&forward, start) & &reach(&backward, start);
        for &file in &cycle {
            for (module, names) in
                graph[file].iter().filter(|(module, _)| cycle.contains(module.as_path()) && *module != file)
            {
                hazards.extend(names.iter().map(|name| (file.to_path_buf(), module.clone(), name.clone())));
            }
        }
    }
    hazards
}

fn reach<'a>(links: &BTreeSet<(&'a Path, &'a Path)>, start: &'a Path) -> BTreeSet<&'a Path> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(file) = pending.pop() {
        let next = links.range((file, Path::new(""))..).take_while(|link| link.0 == file);
        pending.extend(next.map(|link| link.1).filter(|&module| seen.insert(module)));
    }
    seen
}
