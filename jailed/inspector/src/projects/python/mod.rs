//! Gives ty the import roots that each part of a repository has when it runs.
//!
//! ty has one set of roots for each workspace folder. A root whose names are its own joins that set. One that
//! offers a name which another root offers too takes a folder of its own.

mod environment;
mod layout;
mod stubs;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use environment::Environment;
pub use environment::Environments;
use languages::disk;
use layout::{ENTRY_POINTS, Layout};
use messages::advice::AdviceByDir;
use protocol::inspector::Description;
use serde_json::{Value, json};

use super::{files_of, some_of};

const MAX_FILE_BYTES: u64 = 1 << 20;
/// Each costs the server a database of its own.
const MAX_SERVICES: usize = 64;
/// The first takes back whatever the project's settings exclude.
/// The server is sent each notebook that it needs.
const EXCLUDED: [&str; 6] = [
    "!**/*",
    "**/site-packages/",
    "**/dist-packages/",
    "**/node_modules/",
    "**/*.ipynb",
    "**/.ipynb_checkpoints/",
];

/// A folder that the server has anyway: the project, or a directory with an environment of its own.
struct Base<'a> {
    dir: &'a Path,
    layout: &'a Layout,
    /// The directories that are its own, and no other base's.
    dirs: Vec<&'a Path>,
    /// By top-level name, the import roots that offer it.
    offers: BTreeMap<String, BTreeSet<PathBuf>>,
    extra_paths: Vec<PathBuf>,
    /// Each directory that needs a folder, with the roots that it searches before the base's.
    services: BTreeMap<PathBuf, Vec<PathBuf>>,
}

/// Without `has_real_paths` the server refuses every environment, so it is given the environment's
/// directories as the last roots instead.
pub fn describe(project: &Path, variables: &Value, has_real_paths: bool) -> Description {
    let layout = Layout::of(&files_of(project));
    let given = variables["folders"].as_object().into_iter().flatten();
    let given = BTreeMap::from_iter(given.map(|(dir, variables)| (Path::new(dir), variables)));
    let (mut description, mut advice) = (Description::default(), AdviceByDir::new());
    for (&dir, variables) in &given {
        let environment = variables["environment"].as_str().map(|dir| Environment::read(dir.as_ref()));
        let environment = environment.unwrap_or_default();
        let is_own = |inner: &&Path| inner.ancestors().find(|outer| given.contains_key(outer)) == Some(dir);
        let mut base = Base::new(dir, &layout, layout.dirs().filter(is_own).collect(), &environment);
        description.caveats.extend(base.follow_hooks(&environment));
        base.place_source_roots();
        base.place_scripts();
        description.caveats.extend(base.limit_services());
        description.names.extend(base.rival_files());
        description.names.extend(base.first_notebooks());
        description.names.extend(stubs::package_dirs());
        advice.insert(dir.into(), stubs::advice(&environment));
        description.folders.extend(match has_real_paths {
            true => base.folders(&variables["environment"], &[]),
            false => base.folders(&Value::Null, &environment.search_order()),
        });
    }
    Description { advice: json!(advice), ..description }
}

impl<'a> Base<'a> {
    fn new(dir: &'a Path, layout: &'a Layout, dirs: Vec<&'a Path>, environment: &Environment) -> Self {
        let (offers, extra_paths, services) = Default::default();
        let mut base = Self { dir, layout, dirs, offers, extra_paths, services };
        for root in base.own_roots() {
            base.offer(&root, layout.names_in(&root));
        }
        for (root, names) in &environment.paths {
            // In the project, the layout tells a package from any other directory.
            let is_own = layout.dirs().any(|dir| dir == root);
            base.offer(root, if is_own { layout.names_in(root) } else { names.clone() });
        }
        base
    }

    /// Those that the server finds by itself.
    fn own_roots(&self) -> Vec<PathBuf> {
        let sources = Some(self.dir.join("src")).filter(|src| src.is_dir() && !self.layout.is_package(src));
        sources.into_iter().chain([self.dir.into()]).collect()
    }

    fn offer(&mut self, root: &Path, names: BTreeSet<String>) {
        for name in names {
            self.offers.entry(name).or_default().insert(root.into());
        }
    }

    fn is_rivalled(&self, root: &Path, name: &str) -> bool {
        self.offers.get(name).is_some_and(|roots| roots.iter().any(|other| other != root))
    }

    fn is_contested(&self, root: &Path) -> bool {
        self.layout.names_in(root).iter().any(|name| self.is_rivalled(root, name))
    }

    /// Returns a caveat on the modules that no search path can reach.
    fn follow_hooks(&mut self, environment: &Environment) -> Option<String> {
        let mut renamed = BTreeSet::new();
        for (module, path) in &environment.hooked {
            let parts = PathBuf::from_iter(module.split('.'));
            match path.ancestors().nth(parts.iter().count()).filter(|_| path.ends_with(&parts)) {
                Some(root) if root.read_dir().is_err() || self.extra_paths.iter().any(|it| it == root) => {}
                Some(root) => self.extra_paths.push(root.into()),
                None => _ = renamed.insert(module.clone()),
            }
        }
        let own_roots = self.own_roots();
        self.extra_paths.retain(|root| !own_roots.contains(root));
        let hooked = self.extra_paths.clone();
        hooked.iter().for_each(|root| self.offer(root, self.layout.names_in(root)));
        // The hook offers one package, and its directory may hold a `tests` too.
        let hides = |root: &PathBuf| {
            environment::modules_in(root)
                .iter()
                .any(|name| own_roots.iter().any(|own| self.layout.names_in(own).contains(name)))
        };
        if hooked.iter().any(hides) {
            self.extra_paths.splice(..0, own_roots);
        }
        (!renamed.is_empty()).then(|| {
            format!(
                "Imports of {} are unresolved: an editable install maps each to a directory of another name.",
                some_of(&renamed)
            )
        })
    }

    fn place_source_roots(&mut self) {
        let own_roots = self.own_roots();
        let owners = Vec::from_iter(self.dirs.iter().map(|&dir| (dir, self.layout.roots_of(dir))));
        for root in owners.iter().flat_map(|(_, roots)| roots) {
            self.offer(root, self.layout.names_in(root));
        }
        for (owner, mut roots) in owners {
            if owner != self.dir && roots.iter().any(|root| self.is_contested(root)) {
                roots.push(owner.into());
                self.services.insert(owner.into(), roots);
            } else {
                roots.retain(|root| !own_roots.contains(root) && !self.extra_paths.contains(root));
                self.extra_paths.append(&mut roots);
            }
        }
    }

    /// The server falls back on a script's siblings by itself, but only for a name that no root offers.
    fn place_scripts(&mut self) {
        let (layout, own_roots) = (self.layout, self.own_roots());
        for &dir in self.dirs.iter().filter(|dir| !own_roots.iter().any(|root| root == *dir)) {
            let is_rivalled = |name: &str| self.is_rivalled(dir, name);
            let mut outer = dir.ancestors().skip(1).take_while(|outer| *outer != self.dir);
            let needs_folder = match layout.is_package(dir) {
                _ if outer.any(|outer| layout.is_package(outer)) => false,
                true => layout.runs_as_script(dir, is_rivalled),
                false => !layout.names_found_first(dir, is_rivalled).is_empty(),
            };
            let around =
                dir.ancestors().find_map(|outer| self.services.get(outer)).cloned().unwrap_or_default();
            if needs_folder && !around.iter().any(|root| root == dir) {
                let between = dir.ancestors().take_while(|outer| *outer != self.dir);
                let between = between.filter(|outer| *outer == dir || layout.dirs().any(|it| it == *outer));
                let mut roots = Vec::from_iter(between.map(PathBuf::from));
                roots.retain(|root| !around.contains(root));
                self.services.insert(dir.into(), [roots, around].concat());
            }
        }
    }

    /// Returns a caveat on those that get no folder.
    fn limit_services(&mut self) -> Option<String> {
        let mut count = 0;
        let is_left_out = |dir: &PathBuf, _: &mut _| {
            count += 1;
            count > MAX_SERVICES || !is_literal(dir)
        };
        let left_out = self.services.extract_if(.., is_left_out);
        let names = BTreeSet::from_iter(
            left_out.map(|(dir, _)| dir.strip_prefix(self.dir).unwrap_or(&dir).display().to_string()),
        );
        (!names.is_empty()).then(|| {
            format!("An import of a sibling may be taken for its namesake at the top, in {}. Give one as the root.", some_of(&names))
        })
    }

    /// The endings of the paths at which a new file could change which directories need a folder.
    fn rival_files(&self) -> Vec<PathBuf> {
        let tops = self.dirs.iter().filter(|dir| !self.layout.is_package(dir));
        let names = tops.flat_map(|dir| self.layout.names_in(dir)).chain(ENTRY_POINTS.map(String::from));
        names.flat_map(|name| [format!("{name}.py").into(), Path::new(&name).join("__init__.py")]).collect()
    }

    /// The same for a notebook of any name, where it would find a module before that module's rival.
    fn first_notebooks(&self) -> Vec<PathBuf> {
        let would_need_folder = |dir: &Path| {
            !self.services.contains_key(dir)
                && !self.layout.has_notebook(dir)
                && !self.layout.is_package(dir)
                && self.is_contested(dir)
        };
        let dirs = self.dirs.iter().filter(|dir| would_need_folder(dir));
        dirs.filter_map(|dir| Some(Path::new(dir.file_name()?).join("*.ipynb"))).collect()
    }

    /// The variables of the base's folder and of each service's.
    fn folders(&self, environment: &Value, installed: &[PathBuf]) -> Vec<(PathBuf, Value)> {
        let folder = |dir: &Path, own: Option<&Vec<PathBuf>>| {
            let inner = self.services.keys().filter(|inner| inner.starts_with(dir) && *inner != dir);
            let excluded =
                EXCLUDED.map(String::from).into_iter().chain(inner.map(|inner| glob_of(inner) + "/"));
            let mut extra_paths =
                Vec::from_iter(self.extra_paths.iter().filter(|root| is_literal(root)).cloned());
            // These are searched before the roots, so for a service they join its roots, at the end.
            let roots = (own.is_some() || !installed.is_empty()).then(|| {
                let mut seen = BTreeSet::new();
                let joining = own.map(|_| std::mem::take(&mut extra_paths)).unwrap_or_default();
                let all = own.into_iter().flatten().cloned().chain(self.own_roots()).chain(joining);
                let all = all.chain(installed.iter().filter(|dir| is_literal(dir)).cloned());
                Vec::from_iter(all.filter(|root| seen.insert(root.clone())))
            });
            let variables = json!({
                "environment": environment,
                "package_sources": (!extra_paths.is_empty()).then_some(extra_paths),
                "included": [if own.is_some() { glob_of(dir) + "/**" } else { "**".into() }],
                "excluded": Vec::from_iter(excluded),
                "roots": roots,
            });
            (dir.to_path_buf(), variables)
        };
        let services = self.services.iter().map(|(dir, roots)| folder(dir, Some(roots)));
        services.chain([folder(self.dir, None)]).collect()
    }
}

/// The server expands variables in a path.
fn is_literal(path: &Path) -> bool {
    path.to_str().is_some_and(|path| !path.contains('$'))
}

fn glob_of(dir: &Path) -> String {
    let escape = |c: char| {
        (c.is_ascii() && !c.is_alphanumeric() && !"/._-".contains(c)).then_some('\\').into_iter().chain([c])
    };
    protocol::all_slashed(dir).chars().flat_map(escape).collect()
}

/// Empty if it cannot be read.
fn text_of(file: &Path) -> String {
    disk::read_text(file, MAX_FILE_BYTES).unwrap_or_default()
}
