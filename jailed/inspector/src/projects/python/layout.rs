//! The directories from which a repository's Python code imports when it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use languages::has_extension;
use path_clean::clean;

use super::text_of;

const MANIFESTS: [&str; 5] = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"];
/// Files that are started by their path, so that Python searches their directory first.
pub const ENTRY_POINTS: [&str; 10] =
    ["main", "app", "__main__", "manage", "run", "server", "wsgi", "asgi", "handler", "lambda_function"];
const SERVICE_MARKERS: [&str; 4] = ["requirements.txt", "Pipfile", "Dockerfile", "Procfile"];
/// Many directories have these, and nothing imports them.
const NEVER_IMPORTED: [&str; 6] = ["__init__", "__main__", "conftest", "setup", "manage", "noxfile"];
/// Where `pyproject.toml` lists import roots. `*` is each item of a list.
const ROOT_KEYS: [&[&str]; 8] = [
    &["pytest", "ini_options", "pythonpath"],
    &["pytest", "pythonpath"],
    &["setuptools", "package-dir", ""],
    &["setuptools", "packages", "find", "where"],
    &["poetry", "packages", "*", "from"],
    &["maturin", "python-source"],
    &["pyright", "extraPaths"],
    &["mypy", "mypy_path"],
];

/// The directories that hold a file of the project.
#[derive(Default)]
pub struct Layout(BTreeMap<PathBuf, Directory>);

#[derive(Default)]
struct Directory {
    /// Less their endings.
    modules: BTreeSet<String>,
    packages: BTreeSet<String>,
    manifests: Vec<&'static str>,
    is_service: bool,
    has_notebook: bool,
}

impl Layout {
    pub fn of(files: &[PathBuf]) -> Self {
        let mut layout = Self::default();
        for file in files {
            let (Some(dir), Some(stem)) = (file.parent(), file.file_stem().and_then(|it| it.to_str())) else {
                continue;
            };
            let is_module = has_extension(file, &["py", "pyi"]);
            let manifest = MANIFESTS.into_iter().find(|name| file.ends_with(name));
            let is_service = manifest.is_some() || SERVICE_MARKERS.iter().any(|name| file.ends_with(name));
            let is_notebook = protocol::is_notebook(file);
            if is_module || is_service || is_notebook {
                let own = layout.0.entry(dir.into()).or_default();
                own.modules.extend(is_module.then(|| stem.into()));
                own.manifests.extend(manifest);
                own.is_service |= is_service;
                own.has_notebook |= is_notebook;
            }
            if let Some((outer, name)) =
                dir.parent().zip(dir.file_name()).filter(|_| is_module && stem == "__init__")
            {
                layout.0.entry(outer.into()).or_default().packages.insert(name.to_string_lossy().into());
            }
        }
        layout
    }

    pub fn dirs(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// The top-level names that a directory offers as an import root.
    pub fn names_in(&self, dir: &Path) -> BTreeSet<String> {
        let all = self.0.get(dir).into_iter().flat_map(|own| own.modules.union(&own.packages));
        all.filter(|name| !NEVER_IMPORTED.contains(&name.as_str())).cloned().collect()
    }

    pub fn has_notebook(&self, dir: &Path) -> bool {
        self.0.get(dir).is_some_and(|own| own.has_notebook)
    }

    pub fn is_package(&self, dir: &Path) -> bool {
        self.0.get(dir).is_some_and(|own| own.modules.contains("__init__"))
    }

    /// The import roots that a directory's manifests give, apart from the directory itself.
    pub fn roots_of(&self, dir: &Path) -> Vec<PathBuf> {
        let Some(own) = self.0.get(dir).filter(|own| own.is_service) else { return Vec::new() };
        let stated = own.manifests.iter().flat_map(|name| stated_roots(name, &text_of(&dir.join(name))));
        let mut roots = Vec::from_iter(stated.chain(["src".into()]).map(|root| clean(dir.join(root))));
        let holds_code = |root: &Path| {
            self.0.range(root.to_path_buf()..).next().is_some_and(|(it, _)| it.starts_with(root))
        };
        let mut seen = BTreeSet::new();
        roots.retain(|root| {
            root != dir && holds_code(root) && !self.is_package(root) && seen.insert(root.clone())
        });
        roots
    }

    /// The names that code which is started in a directory finds there first. None if no code is.
    pub fn names_found_first(&self, dir: &Path, is_rivalled: impl Fn(&str) -> bool) -> BTreeSet<String> {
        let own = &self.0[dir];
        let mut names = self.names_in(dir);
        names.retain(|name| is_rivalled(name));
        // A kernel starts in its notebook's directory.
        if names.is_empty()
            || own.is_service
            || own.has_notebook
            || ENTRY_POINTS.iter().any(|name| own.modules.contains(*name))
        {
            return names;
        }
        // pytest searches the directory of a test that is in no package. Folders of tests mirror the code's.
        if own.modules.iter().any(|name| name == "conftest" || name.starts_with("test_")) {
            return &names - &own.packages;
        }
        let texts = Vec::from_iter(own.modules.iter().map(|name| text_of(&dir.join(format!("{name}.py")))));
        let is_script = |text: &String| text.starts_with("#!") || text.contains("__main__");
        names.retain(|_| texts.iter().any(is_script) && !texts.iter().any(|text| imports_relatively(text)));
        names
    }

    /// Whether an entry point in a package imports a sibling as a top-level module, which only a script can.
    pub fn runs_as_script(&self, package: &Path, is_elsewhere: impl Fn(&str) -> bool) -> bool {
        let (own, siblings) = (&self.0[package], self.names_in(package));
        ENTRY_POINTS.iter().filter(|name| own.modules.contains(**name)).any(|name| {
            let text = text_of(&package.join(format!("{name}.py")));
            let imported =
                text.lines().filter_map(|line| line.strip_prefix("import ").or(line.strip_prefix("from ")));
            let mut names = imported.filter_map(|rest| rest.split([' ', '.', ',']).next());
            names.any(|name| siblings.contains(name) && !is_elsewhere(name) && !is_standard(name))
                && !imports_relatively(&text)
                && !package.file_name().is_some_and(|own| text.contains(&format!("from {}", own.display())))
        })
    }
}

/// The standard modules that packages often have a namesake of.
fn is_standard(name: &str) -> bool {
    let names = "abc asyncio collections email enum html http io json logging platform queue random secrets \
        signal socket string time token types typing uuid warnings";
    names.split(' ').any(|standard| standard == name)
}

fn imports_relatively(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("from ."))
}

fn stated_roots(manifest: &str, text: &str) -> Vec<String> {
    if manifest.ends_with(".toml") {
        let document = toml::from_str(text).unwrap_or(serde_json::Value::Null);
        return ROOT_KEYS.iter().flat_map(|keys| strings_at(&document["tool"], keys)).collect();
    }
    let settings = text.lines().filter_map(|line| line.split_once('=')).filter(|_| manifest != "setup.py");
    let roots = settings.filter(|(key, _)| ["pythonpath", "where", "mypy_path"].contains(&key.trim()));
    roots.flat_map(|(_, value)| value.split_whitespace()).map(Into::into).collect()
}

fn strings_at(value: &serde_json::Value, keys: &[&str]) -> Vec<String> {
    match (value.as_array(), keys) {
        (Some(items), [] | ["*", ..]) => {
            items.iter().flat_map(|it| strings_at(it, keys.get(1..).unwrap_or(&[]))).collect()
        }
        (_, []) => value.as_str().into_iter().map(Into::into).collect(),
        (_, [key, rest @ ..]) => strings_at(&value[key], rest),
    }
}
