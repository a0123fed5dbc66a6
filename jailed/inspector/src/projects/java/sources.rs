//! Gives each Java file a source root, and each root a unit: a set of roots that are compiled together.
//!
//! A build can add roots in ways that only running it would show. So a file outside the declared roots gets the
//! one that its package implies, and that root joins the module around it unless they have a class in common.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::module::{Build, Module};
use super::{all_files_under, has_extension, nearness, read};

/// Where Maven's and Gradle's plugins write sources, and IntelliJ's processors.
const GENERATED_DIRS: [&str; 4] =
    ["target/generated-sources", "target/generated-test-sources", "build/generated", "build/generated-src"];
pub const MODULE_DECLARATION: &str = "module-info.java";

pub struct Unit {
    /// The index of the module whose dependencies it has.
    pub module: usize,
    /// It is what other modules depend on. Any other unit sees that one too.
    pub is_principal: bool,
    pub roots: Vec<Root>,
    classes: HashSet<PathBuf>,
}

pub struct Root {
    pub dir: PathBuf,
    pub is_for_tests: bool,
    pub is_generated: bool,
}

/// Each root with its files, relative to it.
type Roots = BTreeMap<PathBuf, Vec<PathBuf>>;

/// The first units are the modules' principal ones, in the modules' order.
pub fn units(project: &Path, modules: &[Module], files: &BTreeSet<PathBuf>) -> Vec<Unit> {
    let unit =
        |module, is_principal| Unit { module, is_principal, roots: Vec::new(), classes: HashSet::new() };
    let mut units = Vec::from_iter((0..modules.len()).map(|module| unit(module, true)));
    let mut declared = HashMap::new();
    for (index, module) in modules.iter().enumerate() {
        for (dirs, is_for_tests) in [(&module.main_dirs, false), (&module.test_dirs, true)] {
            // With no build file, the usual layout is only a guess, and the packages say more.
            for dir in dirs.iter().filter(|dir| module.build != Build::None && dir.starts_with(project)) {
                declared.entry(dir.as_path()).or_insert((index, is_for_tests));
            }
        }
    }
    let (known, implied): (Roots, Roots) = roots_of(project, files.iter(), &declared)
        .into_iter()
        .partition(|(dir, _)| declared.contains_key(dir.as_path()));
    for (dir, classes) in known {
        let (index, is_for_tests) = declared[dir.as_path()];
        units[index].add(Root { dir, is_for_tests, is_generated: false }, classes);
    }

    let by_dir: HashMap<_, _> =
        modules.iter().enumerate().map(|(index, it)| (it.dir.as_path(), index)).collect();
    let mut others: HashMap<usize, Vec<usize>> = HashMap::new();
    for (dir, classes) in implied {
        let Some(&module) = dir.ancestors().find_map(|dir| by_dir.get(dir)) else { continue };
        let place = dir.strip_prefix(&modules[module].dir).unwrap_or(&dir).to_string_lossy().to_lowercase();
        // Sources among the resources are data for tests or templates, and may bear any library's names.
        let is_data = place.contains("resources");
        let others = others.entry(module).or_default();
        let candidates = others.iter().copied().chain((!is_data).then_some(module));
        let closeness = |index: &usize| units[*index].roots.iter().map(|it| nearness(&it.dir, &dir)).max();
        let home = candidates
            .filter(|&index| !units[index].clashes(&classes))
            .max_by_key(|index| (*index == module && modules[module].build != Build::None, closeness(index)));
        let home = home.unwrap_or_else(|| {
            others.push(units.len());
            units.push(unit(module, false));
            units.len() - 1
        });
        let is_for_tests = modules[module].build != Build::None && is_for_tests(&place);
        units[home].add(Root { dir, is_for_tests, is_generated: false }, classes);
    }
    // Gradle's settings can place a module anywhere.
    for (module, unit) in modules.iter().zip(&mut units).filter(|(it, _)| it.dir.starts_with(project)) {
        unit.add_generated(module);
    }
    units
}

/// Only what extends the main sources is compiled without the tests' libraries.
fn is_for_tests(place: &str) -> bool {
    let steps = Vec::from_iter(place.split(['/', '\\']));
    match steps[..] {
        ["src", set, ..] if steps.len() > 2 => !set.starts_with("main") && !set.contains("gen"),
        _ => place.contains("test"),
    }
}

impl Unit {
    fn add(&mut self, root: Root, classes: Vec<PathBuf>) {
        self.roots.push(root);
        self.classes.extend(classes);
    }

    fn clashes(&self, classes: &[PathBuf]) -> bool {
        let is_class =
            |file: &&PathBuf| !file.ends_with(MODULE_DECLARATION) && !file.ends_with("package-info.java");
        classes.iter().filter(is_class).any(|class| self.classes.contains(class))
    }

    /// What the user's last build left behind. Git ignores it, so the list of files lacks it.
    fn add_generated(&mut self, module: &Module) {
        let dirs = GENERATED_DIRS.iter().map(|dir| module.dir.join(dir)).filter(|dir| dir.is_dir());
        let walked = dirs.flat_map(|dir| all_files_under(&dir));
        for (dir, classes) in roots_of(&module.dir, Vec::from_iter(walked).iter(), &HashMap::new()) {
            if !self.clashes(&classes) {
                let place = dir.strip_prefix(&module.dir).unwrap_or(&dir).to_string_lossy().to_lowercase();
                self.add(Root { is_for_tests: place.contains("test"), dir, is_generated: true }, classes);
            }
        }
    }
}

/// One file of each directory is read, unless the directory lies in a declared root.
fn roots_of<'a>(
    top: &Path,
    files: impl Iterator<Item = &'a PathBuf>,
    declared: &HashMap<&Path, (usize, bool)>,
) -> Roots {
    let (mut roots, mut by_dir) = (Roots::new(), HashMap::new());
    // XML has no way to write a control character.
    let can_be_named = |file: &Path| file.to_str().is_some_and(|path| !path.contains(char::is_control));
    for file in files.filter(|file| has_extension(file, "java") && can_be_named(file)) {
        let dir = file.parent().unwrap_or(file);
        let root: &Path = by_dir.entry(dir).or_insert_with(|| {
            dir.ancestors()
                .find(|dir| declared.contains_key(dir))
                .unwrap_or_else(|| implied_root(file, dir, top))
        });
        roots.entry(root.into()).or_default().extend(file.strip_prefix(root).map(PathBuf::from));
    }
    roots
}

/// A file whose package is not its directory makes that directory a root. The server reports the mismatch.
fn implied_root<'a>(file: &Path, dir: &'a Path, top: &Path) -> &'a Path {
    let package = PathBuf::from_iter(package_of(&read(file).unwrap_or_default()).split('.').map(str::trim));
    dir.ancestors()
        .nth(package.iter().count())
        .filter(|root| dir.ends_with(&package) && root.starts_with(top))
        .unwrap_or(dir)
}

pub fn package_of(source: &str) -> &str {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        // What is never closed still matches, or each opening would be read to the end again.
        Regex::new(r#"(?s)/\*.*?(?:\*/|\z)|//[^\r\n]*|"(?:[^"\\]|\\.)*"?|(?-u:\b)package\s+([^;]+)|;"#)
            .expect("it is a pattern")
    });
    // The declaration is the first statement, if there is one.
    let first = TOKEN.captures_iter(source).find(|found| !found[0].starts_with(['/', '"']));
    first.and_then(|found| found.get(1)).map_or("", |name| name.as_str())
}
