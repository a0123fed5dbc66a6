//! The packages that a project's own ones need, with the features that they turn on in each other.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use toml::Value;

use super::manifest::{self, Kind, Package};
use super::sources::Sources;

pub struct Node {
    pub package: Package,
    pub is_member: bool,
    pub features: BTreeSet<String>,
    /// The node of each dependency that is turned on, by its place in the manifest, if it was found.
    pub edges: BTreeMap<usize, Option<usize>>,
    /// Features asked of a dependency, by its alias. A weak one waits here until that is turned on.
    asked: BTreeSet<(String, String)>,
    /// The workspace through which it was first reached.
    lock_dir: PathBuf,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    pub missing: BTreeSet<String>,
    by_dir: HashMap<PathBuf, Option<usize>>,
    workspaces: HashMap<PathBuf, Option<Value>>,
    sources: Sources,
    pending: Vec<Step>,
}

enum Step {
    Feature(usize, String),
    Dependency(usize, usize),
}

impl Graph {
    /// Members get their default features, as with `cargo check --workspace`.
    pub fn new(members: &[&Path], sources: Sources) -> Self {
        let (nodes, missing, by_dir, workspaces, pending) = Default::default();
        let mut graph = Self { nodes, missing, by_dir, workspaces, sources, pending };
        for dir in members {
            let found = graph.node(dir, None);
            graph.pending.extend(found.map(|node| Step::Feature(node, "default".into())));
        }
        while let Some(step) = graph.pending.pop() {
            match step {
                Step::Feature(node, feature) => graph.enable(node, &feature),
                Step::Dependency(node, place) => graph.link(node, place),
            }
        }
        graph
    }

    /// A member is reached through no other workspace.
    fn node(&mut self, dir: &Path, through: Option<PathBuf>) -> Option<usize> {
        if let Some(known) = self.by_dir.get(dir) {
            return *known;
        }
        let find_workspace = |start: &Path| {
            start.ancestors().find_map(|dir| {
                let load = || manifest::read(&dir.join("Cargo.toml"))?.remove("workspace");
                Some((dir.to_path_buf(), self.workspaces.entry(dir.into()).or_insert_with(load).clone()?))
            })
        };
        let package = dir.to_str().and_then(|_| Package::load(dir, find_workspace));
        let index = package.is_some().then_some(self.nodes.len());
        self.by_dir.insert(dir.into(), index);
        let (package, index, is_member) = (package?, index?, through.is_none());
        let needed = package.dependencies.iter().enumerate();
        let needed = needed.filter(|(_, it)| !it.is_optional && (is_member || it.kind == Kind::Normal));
        self.pending.extend(needed.map(|(place, _)| Step::Dependency(index, place)));
        let (features, edges, asked) = Default::default();
        let lock_dir = through.unwrap_or_else(|| package.workspace.clone());
        self.nodes.push(Node { package, is_member, features, edges, asked, lock_dir });
        Some(index)
    }

    fn link(&mut self, user: usize, place: usize) {
        let node = &self.nodes[user];
        let wanted = node.package.dependencies[place].clone();
        if node.edges.contains_key(&place) || (!node.is_member && wanted.kind != Kind::Normal) {
            return;
        }
        let lock_dir = node.lock_dir.clone();
        let found = self
            .sources
            .find(&lock_dir, &node.package, &wanted)
            .and_then(|dir| self.node(&dir, Some(lock_dir)));
        let node = &mut self.nodes[user];
        node.edges.insert(place, found);
        let Some(found) = found else {
            self.missing.insert(wanted.package);
            return;
        };
        let asked = node.asked.iter().filter(|(alias, _)| *alias == wanted.alias).map(|(_, feature)| feature);
        self.pending
            .extend(wanted.features.iter().chain(asked).map(|feature| Step::Feature(found, feature.clone())));
    }

    /// `entry` is written as in a list under `[features]`.
    fn enable(&mut self, index: usize, entry: &str) {
        let Node { package, features, edges, asked, .. } = &mut self.nodes[index];
        let places = |alias: &str| {
            Vec::from_iter(
                (0..package.dependencies.len()).filter(|&place| package.dependencies[place].alias == alias),
            )
        };
        let turn_on = |alias: &str| places(alias).into_iter().map(|place| Step::Dependency(index, place));
        if let Some(alias) = entry.strip_prefix("dep:") {
            self.pending.extend(turn_on(alias));
        } else if let Some((spelled, feature)) = entry.split_once('/') {
            let alias = spelled.trim_end_matches('?');
            let is_optional = places(alias).iter().any(|&place| package.dependencies[place].is_optional);
            if alias == spelled && is_optional {
                self.pending.extend(turn_on(alias).chain([Step::Feature(index, alias.into())]));
            }
            if asked.insert((alias.into(), feature.into())) {
                let linked = places(alias).into_iter().filter_map(|place| *edges.get(&place)?);
                self.pending.extend(linked.map(|node| Step::Feature(node, feature.into())));
            }
        } else if features.insert(entry.into()) {
            match package.features.get(entry) {
                Some(entries) => {
                    self.pending.extend(entries.iter().map(|entry| Step::Feature(index, entry.clone())))
                }
                // An optional dependency is a feature of its own name.
                None => self.pending.extend(turn_on(entry)),
            }
        }
    }
}
