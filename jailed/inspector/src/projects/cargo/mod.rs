//! A Cargo project as rust-analyzer's list of crates, from the manifests and the lockfile alone.

mod graph;
mod host;
mod manifest;
mod sources;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use graph::{Graph, Node};
use manifest::Kind;
use protocol::inspector::Description;
use serde_json::{Value, json};
use sources::Sources;

use super::{files_of, some_of};

/// Each library of the sysroot, and those that it needs.
const STANDARD: [(&str, &[&str]); 5] = [
    ("core", &[]),
    ("alloc", &["core"]),
    ("std", &["core", "alloc"]),
    ("proc_macro", &["core", "std"]),
    ("test", &["core", "std"]),
];
const MAX_LOOSE_FILES: usize = 200;

pub fn describe(project: &Path, toolchain: &Value) -> Description {
    let path = |name: &str| toolchain[name].as_str().map(Path::new);
    let files = files_of(project);
    let manifests = files.iter().filter(|file| file.ends_with("Cargo.toml"));
    let is_vendored = |dir: &Path| dir.join(".cargo-checksum.json").exists();
    let members: Vec<_> =
        manifests.filter_map(|file| file.parent()).filter(|dir| !is_vendored(dir)).collect();
    let graph = Graph::new(&members, Sources::new(path("registry"), path("checkouts")));

    let mut crates = if members.is_empty() { loose_crates(&files) } else { crates(&graph) };
    let standard =
        path("rust-src").map(|library| standard_library(library, crates.len())).unwrap_or_default();
    let links = standard_links(crates.len(), standard.iter().filter_map(|it| it["display_name"].as_str()));
    for described in &mut crates {
        described["cfg"]
            .as_array_mut()
            .into_iter()
            .for_each(|cfg| cfg.extend(host::CFG.iter().map(|it| json!(it))));
        described["deps"].as_array_mut().into_iter().for_each(|deps| drop(deps.splice(..0, links.clone())));
    }
    crates.extend(standard);

    let unread =
        members.iter().map(|dir| dir.join("Cargo.toml")).filter(|file| manifest::read(file).is_none());
    let unread = unread
        .filter_map(|file| Some(protocol::slashed(file.strip_prefix(project).ok()?).into_owned()))
        .collect();
    let mut caveats = caveats(&graph, &unread);
    caveats.extend(path("rust-src").is_none().then(|| {
        "The standard library's source is missing. Install it with `rustup component add rust-src`.".into()
    }));
    caveats.extend(members.is_empty().then(|| "There is no Cargo.toml, so the crates were guessed.".into()));
    Description { variables: json!({"crates": {"crates": crates}}), caveats, ..Description::default() }
}

/// In the repository, cargo would obey its `rust-toolchain.toml` and `.cargo/config.toml`, which can name programs.
const FETCH: &str =
    " From a directory outside the repository, run `cargo fetch --manifest-path PROJECT/Cargo.toml`.";

fn caveats(graph: &Graph, unread: &BTreeSet<String>) -> Vec<String> {
    let named =
        |nodes: &mut dyn Iterator<Item = &Node>| nodes.map(|node| node.package.name.clone()).collect();
    let members = || graph.nodes.iter().filter(|node| node.is_member);
    let scripts = named(&mut members().filter(|node| node.package.build_script.is_some()));
    let macros = named(
        &mut graph.nodes.iter().filter(|node| node.package.library.as_ref().is_some_and(|it| it.is_macro)),
    );
    let lists: [(&BTreeSet<String>, &str, &str); 4] = [
        (unread, "These manifests are not valid TOML", ""),
        (&graph.missing, "Dependencies are missing", FETCH),
        (&scripts, "No build script ran, so what these packages generate is unresolved", ""),
        (&macros, "No procedural macro ran, so what these generate is unresolved", ""),
    ];
    let present = lists.into_iter().filter(|(names, ..)| !names.is_empty());
    present.map(|(names, what, remedy)| format!("{what}: {}.{remedy}", some_of(names))).collect()
}

/// Libraries come first, so that a dependency can name one by its place.
fn crates(graph: &Graph) -> Vec<Value> {
    let mut count = 0..;
    let places: Vec<_> =
        graph.nodes.iter().map(|node| node.package.library.as_ref().and_then(|_| count.next())).collect();
    let link = |node: usize, alias: Option<&String>| {
        let name = alias.map(|alias| alias.replace('-', "_"));
        Some(
            json!({"crate": places[node]?, "name": name.as_ref().unwrap_or(&graph.nodes[node].package.library.as_ref()?.name)}),
        )
    };
    let links = |node: &Node, kinds: &[Kind]| -> Vec<Value> {
        let of_kind = |kind: &Kind| {
            let edges = node.edges.iter().map(|(place, found)| (&node.package.dependencies[*place], *found));
            Vec::from_iter(edges.filter(|(it, _)| it.kind == *kind))
        };
        let edges = kinds.iter().flat_map(of_kind);
        edges.filter_map(|(it, found)| link(found?, (it.alias != it.package).then_some(&it.alias))).collect()
    };
    let (mut libraries, mut others) = (Vec::new(), Vec::new());
    for (index, node) in graph.nodes.iter().enumerate() {
        let package = &node.package;
        if let Some(library) = &package.library {
            let mut dependencies = links(node, &[Kind::Normal]);
            // A package that only its tests need may be built on it, and the server takes no cycle.
            let for_tests = node
                .edges
                .iter()
                .filter(|(place, _)| package.dependencies[**place].kind == Kind::Development);
            let cyclic: Vec<_> = for_tests
                .filter_map(|(_, found)| *found)
                .filter(|&it| needs(graph, it, index))
                .map(|it| places[it])
                .collect();
            dependencies.extend(
                links(node, &[Kind::Development])
                    .into_iter()
                    .filter(|it| !cyclic.iter().any(|place| it["crate"] == json!(place))),
            );
            let mut described = describe_crate(node, &library.name, &library.root, dependencies);
            described["is_proc_macro"] = library.is_macro.into();
            libraries.push(described);
        }
        if node.is_member {
            for root in package.other_roots() {
                let dependencies =
                    links(node, &[Kind::Normal, Kind::Development]).into_iter().chain(link(index, None));
                others.push(describe_crate(
                    node,
                    &crate_name(&root, &package.name),
                    &root,
                    dependencies.collect(),
                ));
            }
            let script = |root: &PathBuf| {
                describe_crate(node, "build_script_build", root, links(node, &[Kind::Build]))
            };
            others.extend(package.build_script.as_ref().map(script));
        }
    }
    [libraries, others].concat()
}

/// Whether one package's library is built on another's.
fn needs(graph: &Graph, user: usize, used: usize) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![user]);
    while let Some(index) = pending.pop() {
        let node = &graph.nodes[index];
        if seen.insert(index) {
            let normal = node
                .edges
                .iter()
                .filter(|(place, _)| node.package.dependencies[**place].kind == Kind::Normal);
            pending.extend(normal.filter_map(|(_, found)| *found));
        }
    }
    seen.contains(&used)
}

fn crate_name(root: &Path, package: &str) -> String {
    let named = if root.ends_with("main.rs") { root.parent().unwrap_or(root) } else { root };
    let stem = named.file_stem().and_then(|stem| stem.to_str()).filter(|stem| *stem != "src");
    stem.unwrap_or(package).replace('-', "_")
}

fn describe_crate(node: &Node, name: &str, root: &Path, dependencies: Vec<Value>) -> Value {
    let package = &node.package;
    let features =
        node.features.iter().filter(|name| !name.contains('"')).map(|name| format!("feature=\"{name}\""));
    // Crates whose directories overlap must name the same ones, or the server loses their modules.
    let dirs = [Some(package.dir.as_path()), root.parent().filter(|dir| !dir.starts_with(&package.dir))];
    let unused: &[&str] = if node.is_member { &["target"] } else { &["tests", "examples", "benches"] };
    let unused = unused.iter().map(|dir| package.dir.join(dir)).filter(|dir| !root.starts_with(dir));
    json!({
        "display_name": name,
        "root_module": root,
        "edition": package.edition,
        "version": package.version.to_string(),
        "deps": dependencies,
        "cfg": Vec::from_iter(features.chain(node.is_member.then(|| "test".into()))),
        "env": {
            "CARGO_MANIFEST_DIR": package.dir,
            "CARGO_PKG_NAME": package.name,
            "CARGO_PKG_VERSION": package.version.to_string(),
            "CARGO_CRATE_NAME": name,
        },
        "is_workspace_member": node.is_member,
        "source": {
            "include_dirs": Vec::from_iter(dirs.into_iter().flatten()),
            "exclude_dirs": Vec::from_iter(unused),
        },
    })
}

fn loose_crates(files: &[PathBuf]) -> Vec<Value> {
    let sources = files.iter().filter(|file| manifest::is_loadable(file));
    let roots: Vec<_> =
        sources.clone().filter(|file| file.ends_with("lib.rs") || file.ends_with("main.rs")).collect();
    let is_module =
        |file: &&PathBuf| roots.iter().filter_map(|root| root.parent()).any(|dir| file.starts_with(dir));
    let roots = roots.iter().copied().chain(sources.filter(|file| !is_module(file))).take(MAX_LOOSE_FILES);
    let describe = |root: &PathBuf| json!({"display_name": crate_name(root, "main"), "root_module": root, "edition": "2021", "deps": [], "cfg": ["test"], "is_workspace_member": true});
    roots.map(describe).collect()
}

fn standard_links<'a>(first: usize, names: impl Iterator<Item = &'a str>) -> Vec<Value> {
    names.zip(first..).map(|(name, place)| json!({"crate": place, "name": name})).collect()
}

/// Described as a sysroot, it would get its `cfg` from rustc. `first` is the place of its first crate.
fn standard_library(library: &Path, first: usize) -> Vec<Value> {
    let core = manifest::read(&library.join("core/Cargo.toml"));
    let edition =
        core.as_ref().and_then(|core| manifest::text(core.get("package")?, "edition")).unwrap_or("2021");
    let root = |name: &str| library.join(name).join("src/lib.rs");
    let present: Vec<_> = STANDARD.iter().filter(|(name, _)| manifest::is_loadable(&root(name))).collect();
    let describe = |(name, needs): &&(&str, &[&str])| {
        let mut links = standard_links(first, present.iter().map(|(name, _)| *name));
        links.retain(|link| needs.iter().any(|need| link["name"] == *need));
        json!({
            "display_name": name,
            "root_module": root(name),
            "edition": edition,
            "deps": links,
            "cfg": *host::CFG,
            "is_workspace_member": false,
            // They take modules from the directories beside their own.
            "source": {"include_dirs": [library], "exclude_dirs": []},
        })
    };
    present.iter().map(describe).collect()
}
