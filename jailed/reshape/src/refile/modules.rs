//! Python's modules, before and after the moves. A module is known by its path without an extension, and a
//! package by its directory.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Moves;
use crate::names::{among, is_identifier, is_keyword};
use crate::relocate::INERT;
use crate::relocate::imports::imports_of;
use crate::relocate::paths::{dir_of, route};
use crate::scopes::Scopes;
use crate::{Dialect, Source};

const INIT: &str = "__init__";

pub struct Modules<'a> {
    moves: &'a Moves,
    pub(super) before: Tree,
    pub(super) after: Tree,
    /// The module that was asked to move, as it is and as it will be. None moves with a file of another kind.
    pub(super) moved: Option<[PathBuf; 2]>,
    /// The old and the new package of that module, if they give its name to something else.
    hidden: [bool; 2],
    /// Whether the old package imports the module under its name.
    pub(super) is_imported_by_package: bool,
    /// The `__init__.py` files that new directories need.
    pub made: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Tree {
    /// No import is looked for above these.
    tops: Vec<PathBuf>,
    files: BTreeSet<PathBuf>,
    packages: BTreeSet<PathBuf>,
    /// Every directory that holds a module, at any depth.
    dirs: BTreeSet<PathBuf>,
    /// The directories outside packages that offer each top-level name.
    offering: HashMap<OsString, BTreeSet<PathBuf>>,
}

#[derive(Debug, PartialEq)]
pub enum Found {
    /// Beneath this root.
    At(PathBuf),
    /// Beneath one of these roots, or in a dependency.
    Perhaps(Vec<PathBuf>),
}

pub fn module_of(file: &Path) -> PathBuf {
    if is_init(file) { dir_of(file).into() } else { file.with_extension("") }
}

fn is_init(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem == INIT)
}

fn is_python(file: &Path) -> bool {
    file.extension().is_some_and(|it| it.eq_ignore_ascii_case("py") || it.eq_ignore_ascii_case("pyi"))
}

pub fn name_of(module: &Path) -> &str {
    module.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn beneath(dir: &Path, dotted: &str) -> PathBuf {
    dir.iter()
        .chain(dotted.split('.').map(str::trim).filter(|name| !name.is_empty()).map(AsRef::as_ref))
        .collect()
}

impl Tree {
    fn new(files: impl Iterator<Item = PathBuf>, tops: &[PathBuf]) -> Self {
        let mut tree = Self { tops: tops.into(), ..Self::default() };
        for file in files {
            if is_init(&file) { &mut tree.packages } else { &mut tree.files }.insert(module_of(&file));
            let dirs = file.ancestors().skip(1).take_while(|dir| tops.iter().any(|top| dir.starts_with(top)));
            tree.dirs.extend(dirs.map(Path::to_path_buf));
        }
        let mut offering = HashMap::<_, BTreeSet<_>>::new();
        for module in tree.files.union(&tree.dirs).filter(|module| !tree.is_in_package(dir_of(module))) {
            // A project's own directory is a module only if it is a package.
            if !tops.contains(module) || tree.packages.contains(module) {
                offering.entry(name_of(module).into()).or_default().insert(dir_of(module).to_path_buf());
            }
        }
        Self { offering, ..tree }
    }

    pub fn has(&self, module: &Path) -> bool {
        self.is_file(module) || self.dirs.contains(module)
    }

    fn is_file(&self, module: &Path) -> bool {
        self.files.contains(module) || self.packages.contains(module)
    }

    pub fn is_package(&self, dir: &Path) -> bool {
        self.packages.contains(dir)
    }

    pub fn is_in_package(&self, dir: &Path) -> bool {
        dir.ancestors().any(|dir| self.is_package(dir))
    }

    /// The directory that holds a module's outermost package, or else the module.
    pub fn root_of<'p>(&self, module: &'p Path) -> &'p Path {
        dir_of(module.ancestors().filter(|dir| self.is_package(dir)).last().unwrap_or(module))
    }

    /// Where an absolute import leads. The importer's own directories come first, as for a script or a test.
    pub fn find(&self, importer: &Path, dotted: &str) -> Found {
        let first = dotted.split('.').next().unwrap_or_default().trim();
        let roots = self.offering.get(std::ffi::OsStr::new(first)).into_iter().flatten();
        // A plain directory gives way to any package of its name, unless it holds what is sought.
        let mut roots = Vec::from_iter(
            roots.filter(|root| self.is_file(&root.join(first)) || self.has(&beneath(root, dotted))),
        );
        if roots.iter().any(|root| self.has(&beneath(root, dotted))) {
            roots.retain(|root| self.has(&beneath(root, dotted)));
        }
        if roots.iter().any(|root| self.is_file(&root.join(first))) {
            roots.retain(|root| self.is_file(&root.join(first)));
        }
        let is_likely =
            |root: &Path| self.is_package(&root.join(first)) || dotted.contains('.') || root.ends_with("src");
        match (roots.iter().rfind(|root| importer.starts_with(root)), &roots[..]) {
            (Some(root), _) => Found::At(root.into()),
            (None, [root]) if is_likely(root) => Found::At(root.into()),
            _ => Found::Perhaps(roots.into_iter().cloned().collect()),
        }
    }

    /// The name that leads from an importer to a module. `root` is tried first.
    pub fn absolute(&self, importer: &Path, module: &Path, root: Option<&Path>) -> Option<String> {
        let nearest = module.ancestors().skip(1).filter(|dir| !self.is_in_package(dir));
        let nearest =
            nearest.filter(|dir| importer.starts_with(dir) && self.tops.iter().any(|it| dir.starts_with(it)));
        let own = Some(self.root_of(module)).filter(|_| self.is_in_package(module));
        root.into_iter().chain(own).chain(nearest.last()).find_map(|root| {
            let (0, names) = route(root, module) else { return None };
            Some(dotted(&names)?).filter(|name| self.find(importer, name) == Found::At(root.into()))
        })
    }

    /// Dots can climb only within a package.
    pub fn relative(&self, importer: &Path, module: &Path, may_lack_package: bool) -> Option<String> {
        let (up, names) = route(dir_of(importer), module);
        let shared = importer.ancestors().nth(up + 1)?;
        (may_lack_package || self.is_in_package(shared)).then_some(".".repeat(up + 1) + &dotted(&names)?)
    }
}

/// `None` if Python cannot spell one of the names.
pub fn dotted(names: &[String]) -> Option<String> {
    let is_valid = |name: &String| is_identifier(name, Dialect::Python) && !is_keyword(name, Dialect::Python);
    names.iter().all(is_valid).then(|| names.join("."))
}

impl<'a> Modules<'a> {
    /// `read` parses one of the files.
    pub fn new(
        moves: &'a Moves,
        files: &[&Path],
        tops: &[PathBuf],
        read: impl Fn(&Path) -> Option<Source>,
    ) -> Self {
        let files = Vec::from_iter(files.iter().filter(|file| is_python(file)));
        let before = Tree::new(files.iter().map(|file| file.to_path_buf()), tops);
        let moved = match moves.is_dir {
            true => before.has(&moves.from).then(|| [moves.from.clone(), moves.to.clone()]),
            false => is_python(&moves.from).then(|| [&moves.from, &moves.to].map(|file| module_of(file))),
        };
        // Tools that collect packages pass over a directory without this file.
        let mut made = Vec::new();
        if let Some([old, new]) = &moved {
            let missing = new
                .ancestors()
                .skip(1)
                .take_while(|dir| !before.has(dir) && !tops.iter().any(|it| it == dir));
            let missing = Vec::from_iter(missing);
            if missing.last().is_some_and(|dir| before.is_package(dir_of(dir))) && before.is_in_package(old) {
                made.extend(missing.into_iter().map(|dir| dir.join("__init__.py")));
            }
        }
        let after = Tree::new(files.iter().map(|file| moves.after(file)).chain(made.iter().cloned()), tops);
        let bindings = moved.iter().flatten().map(|module| {
            let package = Some(dir_of(module)).filter(|dir| before.is_package(dir))?;
            binds_other(&read(&package.join("__init__.py"))?, module)
        });
        let bindings = Vec::from_iter(bindings);
        let hidden = [0, 1].map(|side| bindings.get(side) == Some(&Some(true)));
        let is_imported_by_package = bindings.first() == Some(&Some(false));
        Self { moves, before, after, moved, hidden, is_imported_by_package, made }
    }

    pub(super) fn moves(&self) -> &Moves {
        self.moves
    }

    /// Where a module will be.
    pub(super) fn after(&self, module: &Path) -> PathBuf {
        match &self.moved {
            Some([old, new]) if module == old => new.clone(),
            _ if self.moves.is_dir => self.moves.after(module),
            _ => module.into(),
        }
    }

    /// Whether a package's member of this name is its submodule. `from .cli import cli` makes it a function.
    pub(super) fn is_submodule(&self, module: &Path) -> bool {
        self.before.has(module) && !(self.hidden[0] && self.is_moved(module))
    }

    pub(super) fn is_moved(&self, module: &Path) -> bool {
        self.moved.as_ref().is_some_and(|[old, new]| old == module && old != new)
    }

    /// The dotted names that the module has now, from each directory that may be an import root.
    pub fn old_names(&self) -> Vec<String> {
        let Some([old, _]) = self.moved.as_ref().filter(|[old, new]| old != new) else { return Vec::new() };
        let own = self.before.root_of(old);
        let roots = own
            .ancestors()
            .filter(|dir| *dir == own || self.before.tops.iter().any(|it| dir.starts_with(it)));
        roots.filter_map(|root| dotted(&route(root, old).1)).collect()
    }

    /// Each completes a sentence that starts with the name of what moves.
    pub fn risks(&self) -> Vec<String> {
        let Some([old, new]) = self.moved.as_ref().filter(|[old, new]| old != new) else { return Vec::new() };
        let outermost = |tree: &Tree, module: &Path| {
            module.ancestors().skip(1).filter(|dir| tree.is_package(dir)).last().map(Path::to_path_buf)
        };
        let changes_package = outermost(&self.before, old) != outermost(&self.after, new);
        let is_taken = self.before.has(new) && (self.before.is_file(new) || !is_init(&self.moves.to));
        let risks = [
            (changes_package, "changes its top-level package, which may be installed in another way"),
            (self.hidden[1], "takes a name that its new package's `__init__.py` gives to something else"),
            (is_taken, "takes the name of another module"),
            (
                !self.after.is_in_package(dir_of(new)) && among(INERT, name_of(new)),
                "takes the name of a standard module",
            ),
            (
                new.ancestors().skip(1).any(|dir| self.after.files.contains(dir)),
                "enters a directory that has the name of a module beside it",
            ),
            (
                !self.moves.is_dir && is_init(&self.moves.from),
                "makes its directory a package, and runs before each module in it",
            ),
            (
                !self.moves.is_dir && is_init(&self.moves.to) && self.before.has(new),
                "would run before each module of its new directory",
            ),
        ];
        risks.into_iter().filter(|(holds, _)| *holds).map(|(_, risk)| risk.into()).collect()
    }
}

/// Whether a package's `__init__.py` gives a submodule's name to something else. `None` if it binds no such name.
fn binds_other(init: &Source, module: &Path) -> Option<bool> {
    let (scopes, name) = (Scopes::of(init), name_of(module));
    let is_module = |node: crate::source::Node| {
        let statements = node.inside(&["import_from_statement", "import_statement"]);
        statements.into_iter().flat_map(imports_of).any(|import| {
            let (from, package) = (import.module(), name_of(dir_of(module)));
            import.items.iter().filter(|item| item.local == name).any(|item| match item.is_named() {
                true => item.name == name && (from == "." || super::last_name(from) == package),
                false => super::last_name(from) == name,
            })
        })
    };
    let writes = scopes.top_level_uses(name, init).iter().filter(|found| found.writes());
    writes.map(|found| !is_module(found.node)).max()
}
