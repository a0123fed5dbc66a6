//! What an environment has installed, read from its files. No hook of an editable install is run.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use languages::{disk, has_extension};
use messages::inspect::Lack;
use path_clean::clean;
use regex::Regex;

use super::{stubs, text_of};
use crate::projects::entries;

const ENVIRONMENT_NAMES: [&str; 4] = [".venv", "venv", "env", ".env"];
const COMPILED: [&str; 3] = ["so", "pyd", "pyc"];
/// setuptools and scikit-build write `'name': 'path'`, and hatch and PDM write `map_module('name', 'path')`.
static MAPPED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"['"]([\w.]+)['"]\s*[:,]\s*(?:'((?:/|\w:)[^']*)'|"((?:/|\w:)[^"]*)")"#).expect("it is valid")
});

#[derive(Default)]
pub struct Environment {
    /// The directories that Python searches, each with the top-level modules in it.
    pub paths: BTreeMap<PathBuf, BTreeSet<String>>,
    /// Modules that a hook maps, each with its package's directory or its file less the ending.
    pub hooked: BTreeMap<String, PathBuf>,
}

impl Environment {
    pub fn read(dir: &Path) -> Self {
        let mut environment = Self::default();
        for packages in site_packages(dir) {
            for file in entries(&packages).iter().filter(|file| has_extension(file, &["pth"])) {
                for line in text_of(file).lines().map(str::trim).filter(|line| !line.is_empty()) {
                    match line.strip_prefix("import ") {
                        Some(code) => environment.read_hook(&packages, code),
                        None if line.starts_with('#') => {}
                        None => environment.add(clean(packages.join(line))),
                    }
                }
            }
            environment.add(packages);
        }
        environment
    }

    fn add(&mut self, dir: PathBuf) {
        self.paths.insert(dir.clone(), modules_in(&dir));
    }

    fn read_hook(&mut self, packages: &Path, code: &str) {
        let module = code.split([';', ' ', ',']).next().unwrap_or_default();
        if !module.contains("editable") || module.contains(['/', '\\']) {
            return;
        }
        for found in MAPPED.captures_iter(&text_of(&packages.join(format!("{module}.py")))) {
            let Some(path) = found.get(2).or(found.get(3)) else { continue };
            let mut path = PathBuf::from(path.as_str().replace("\\\\", "\\"));
            if path.ends_with("__init__.py") {
                path.pop();
            } else if has_extension(&path, &["py"]) {
                path.set_extension("");
            }
            self.hooked.insert(found[1].into(), path);
        }
    }

    /// Those of its directories that exist, with `site-packages` before the ones that it names.
    pub fn search_order(&self) -> Vec<PathBuf> {
        let mut dirs = Vec::from_iter(self.paths.keys().filter(|dir| dir.read_dir().is_ok()).cloned());
        dirs.sort_by_key(|dir| !dir.ends_with("site-packages"));
        dirs
    }

    pub fn has(&self, name: &str) -> bool {
        self.paths.values().any(|names| names.contains(name))
    }
}

fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let versions = entries(&environment.join("lib")).into_iter().chain([environment.join("Lib")]);
    versions.map(|dir| dir.join("site-packages")).filter(|dir| dir.read_dir().is_ok()).take(1).collect()
}

/// Every directory counts, since it may be a namespace package.
pub fn modules_in(dir: &Path) -> BTreeSet<String> {
    let module = |(name, kind): (std::ffi::OsString, std::fs::FileType)| {
        let name = name.into_string().ok()?;
        let is_code = has_extension(name.as_ref(), &["py", "pyi"]) || has_extension(name.as_ref(), &COMPILED);
        let is_dir = !kind.is_file() && !name.contains('.');
        (is_code || is_dir).then(|| name.split('.').next().unwrap_or_default().to_owned())
    };
    disk::children(dir).unwrap_or_default().into_iter().filter_map(module).collect()
}

/// The environments that one request has read, by directory.
#[derive(Default)]
pub struct Environments(Mutex<HashMap<PathBuf, Arc<Environment>>>);

impl Environments {
    fn at(&self, dir: PathBuf) -> Arc<Environment> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(dir).or_insert_with_key(|dir| Arc::new(Environment::read(dir))).clone()
    }

    /// `package` is the first part of `module`.
    pub fn lack(&self, importer_dir: &Path, reads: &[PathBuf], package: &str, module: &str) -> Option<Lack> {
        let beside = importer_dir.ancestors().flat_map(|dir| ENVIRONMENT_NAMES.map(|name| dir.join(name)));
        let mut environments = reads.iter().cloned().chain(beside).map(|dir| self.at(dir));
        let Some(environment) = environments.find(|environment| environment.has(package)) else {
            return Some(Lack::Package(package.into()));
        };
        let mut path = environment.paths.iter().find(|(_, names)| names.contains(package))?.0.clone();
        let parts = Vec::from_iter(module.split('.').map(str::trim));
        let mut is_in_package = false;
        for (depth, part) in parts.iter().enumerate() {
            let (is_listed, so_far) = (modules_in(&path).contains(*part), parts[..=depth].join("."));
            path.push(part);
            match path.is_dir() {
                true => is_in_package |= disk::exists(&path.join("__init__.py")),
                // It is compiled, or a module makes its parts as it runs.
                false if is_listed => {
                    return Some(Lack::Types { stubs: stubs::known_for(&so_far), module: so_far });
                }
                // Each part of a namespace is installed by itself.
                false => return (!is_in_package).then_some(Lack::Package(so_far)),
            }
        }
        None
    }
}
