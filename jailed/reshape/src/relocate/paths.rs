//! From an import's path to a file, and back. Installed packages are not followed.

use std::path::{Path, PathBuf};

use path_clean::clean;

use super::imports::{System, imports};
use super::project::{Project, name_of};
use crate::names::{is_identifier, is_keyword};
use crate::{Dialect, Result};

const EXTENSIONS: [&str; 8] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];

pub fn dir_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

pub fn extension(path: &Path) -> Option<&str> {
    path.extension()?.to_str().filter(|extension| EXTENSIONS.contains(extension))
}

/// The extension of what a file compiles to.
pub fn emitted(extension: &str) -> &str {
    match extension {
        "ts" | "tsx" => "js",
        "mts" => "mjs",
        "cts" => "cjs",
        other => other,
    }
}

/// How many steps up from a directory, and then which down, lead to a path.
pub fn route(dir: &Path, path: &Path) -> (usize, Vec<String>) {
    let shared = dir.iter().zip(path).take_while(|(a, b)| a == b).count();
    (
        dir.iter().count() - shared,
        path.iter().skip(shared).map(|part| part.to_string_lossy().into_owned()).collect(),
    )
}

pub fn spelled((up, down): (usize, Vec<String>)) -> String {
    format!("{}{}", if up == 0 { "./".into() } else { "../".repeat(up) }, down.join("/"))
}

/// Each start of an alias, the longest first, before each end of a path's names, the shortest first.
pub fn under_alias(alias: &str, names: &[String]) -> impl Iterator<Item = String> {
    let ends = alias.match_indices(['/', '#', '~', '@']).map(|(at, _)| at + 1);
    let starts =
        [format!("{alias}/")].into_iter().chain(ends.rev().chain([0]).map(|end| alias[..end].into()));
    starts.flat_map(move |start: String| {
        (1..names.len()).rev().map(move |first| format!("{start}{}", names[first..].join("/")))
    })
}

impl Project<'_> {
    pub fn resolve(&self, importer: &Path, module: &str) -> Option<PathBuf> {
        if self.system == System::Python {
            return self.resolve_dotted(importer, module).map(|(_, file)| file);
        }
        self.files.resolve(importer, module).filter(|file| extension(file).is_some())
    }

    /// The directory that the path starts from, and the file.
    fn resolve_dotted(&self, importer: &Path, module: &str) -> Option<(PathBuf, PathBuf)> {
        let names = module.trim_start_matches('.');
        let find = |dir: &Path| {
            let path = dir.join(names.replace('.', "/"));
            let files =
                [Some(path.join("__init__.py")), (!names.is_empty()).then(|| path.with_extension("py"))];
            Some((dir.to_path_buf(), files.into_iter().flatten().find(|file| self.exists(file))?))
        };
        match module.len() - names.len() {
            0 => self.python_roots(importer).chain(self.python_roots(&self.request.from)).find_map(find),
            dots => find(importer.ancestors().nth(dots)?),
        }
    }

    /// The directories above a file that are no package, the nearest first.
    fn python_roots<'p>(&self, file: &'p Path) -> impl Iterator<Item = &'p Path> {
        file.ancestors().skip(1).filter(|dir| !self.exists(&dir.join("__init__.py")))
    }

    /// How a file would name a module that the old file names so.
    pub fn respell(&self, module: &str, importer: &Path) -> Result<String> {
        let from = &self.request.from;
        if dir_of(from) == dir_of(importer) {
            return Ok(module.into());
        }
        if !module.starts_with('.') {
            // Under another configuration, an alias may mean another file or none.
            let own = self.resolve(from, module).filter(|_| self.system != System::Python);
            return match own.filter(|file| self.resolve(importer, module).as_ref() != Some(file)) {
                Some(file) if self.package_of(&file) == self.package_of(from) => {
                    self.specifier(importer, &file)
                }
                _ => Ok(module.into()),
            };
        }
        if self.system != System::Python {
            let mut route = route(dir_of(importer), &clean(dir_of(from).join(module)));
            route.1.extend(route.1.is_empty().then(|| ".".into()));
            return Ok(spelled(route).trim_end_matches("/.").into());
        }
        match self.resolve(from, module) {
            Some(file) => self.specifier(importer, &file),
            None => refuse!("the module `{module}` was not found, so its path from the new file is unknown"),
        }
    }

    /// How a file imports another, in the manner of its other imports, or else of its neighbours'.
    pub fn specifier(&self, importer: &Path, file: &Path) -> Result<String> {
        let examples = [importer, &self.request.from]
            .into_iter()
            .chain(self.request.references.iter().map(|(path, _)| path.as_path()));
        let mut own_imports =
            examples.filter_map(|path| Some((path, self.original(path).ok()?))).flat_map(|(path, source)| {
                let modules = imports(&source).into_iter().map(|import| import.module().to_owned());
                Vec::from_iter(
                    modules.filter_map(|module| Some((path, self.resolve(path, &module)?, module))),
                )
            });
        if self.system == System::Python {
            let own_imports = Vec::from_iter(own_imports);
            let is_relative = own_imports.first().is_none_or(|(_, _, module)| module.starts_with('.'));
            let absolute = own_imports
                .iter()
                .find(|(_, found, module)| *found == self.request.from && !module.starts_with('.'));
            let root = absolute
                .and_then(|(path, _, module)| self.resolve_dotted(path, module))
                .map(|(root, _)| root);
            return self.dotted(importer, file, is_relative, root);
        }
        let first = own_imports.find(|(path, found, _)| self.package_of(path) == self.package_of(found));
        let example = first.as_ref().map(|(_, found, module)| (found.as_path(), module.as_str()));
        let is_own = first.as_ref().is_some_and(|(path, ..)| *path == importer || *path == self.request.from);
        let aliased = example.filter(|_| is_own).and_then(|example| self.aliased(importer, file, example));
        Ok(aliased.unwrap_or_else(|| self.relative(importer, file, example)))
    }

    /// How a file that imports the old file as `module` is to import the new one. `None` if only a path into
    /// another package would do.
    pub fn redirected(&self, importer: &Path, module: &str) -> Result<Option<String>> {
        let (from, to) = (self.request.from.as_path(), self.request.to.as_path());
        if self.system == System::Python {
            return self.specifier(importer, to).map(Some);
        }
        if module.starts_with('.') {
            // An import of a directory says nothing about endings.
            let is_of_dir = from.file_stem().is_some_and(|stem| stem == "index") && !module.contains("index");
            let first = self.own_imports(importer).find(|(_, module)| module.starts_with('.'));
            let first = first.as_ref().map(|(found, module)| (found.as_path(), module.as_str()));
            return Ok(Some(self.relative(
                importer,
                to,
                first.filter(|_| is_of_dir).or(Some((from, module))),
            )));
        }
        let mut examples = [(from.into(), module.into())].into_iter().chain(self.own_imports(importer));
        let aliased = examples.find_map(|(found, module)| self.aliased(importer, to, (&found, &module)));
        let is_near = self.package_of(importer) == self.package_of(to);
        Ok(aliased.or_else(|| is_near.then(|| self.relative(importer, to, Some((from, module))))))
    }

    /// The project's own files that a file imports, each with its specifier.
    fn own_imports(&self, file: &Path) -> impl Iterator<Item = (PathBuf, String)> {
        let source = self.original(file).ok();
        let all = source.iter().flat_map(|source| imports(source));
        let resolved =
            all.filter_map(|import| Some((self.resolve(file, import.module())?, import.module().into())));
        Vec::from_iter(resolved).into_iter()
    }

    fn package_of<'p>(&self, file: &'p Path) -> Option<&'p Path> {
        file.ancestors().skip(1).find(|dir| self.exists(&dir.join("package.json")))
    }

    /// A file as an import ends it, given another import and the file that it names.
    fn with_ending(&self, file: &Path, example: Option<(&Path, &str)>) -> PathBuf {
        let own = extension(file).unwrap_or_default();
        let ending = match example {
            Some((found, module)) => extension(Path::new(module))
                .map(|written| if Some(written) == extension(found) { own } else { emitted(own) }),
            None if self.system == System::Common || matches!(own, "ts" | "tsx") => None,
            None => Some(emitted(own)),
        };
        let ending = ending.or(matches!(emitted(own), "mjs" | "cjs").then(|| emitted(own)));
        file.with_extension(ending.unwrap_or_default())
    }

    fn relative(&self, importer: &Path, file: &Path, example: Option<(&Path, &str)>) -> String {
        spelled(route(dir_of(importer), &self.with_ending(file, example)))
    }

    /// Keeps as much of an alias as leads towards a file. Only a spelling that resolves to the file is taken.
    fn aliased(&self, importer: &Path, file: &Path, example: (&Path, &str)) -> Option<String> {
        let alias = Some(example.1).filter(|module| !module.starts_with('.'))?;
        let names = route(Path::new(""), &self.with_ending(file, Some(example))).1;
        under_alias(alias, &names).find(|spelling| self.resolve(importer, spelling).as_deref() == Some(file))
    }

    fn dotted(
        &self,
        importer: &Path,
        file: &Path,
        is_relative: bool,
        root: Option<PathBuf>,
    ) -> Result<String> {
        let module =
            if file.ends_with("__init__.py") { dir_of(file).into() } else { file.with_extension("") };
        let (up, down) = route(dir_of(importer), &module);
        let shares_package =
            importer.ancestors().nth(up + 1).is_some_and(|dir| self.exists(&dir.join("__init__.py")));
        let (dots, names) = if is_relative && shares_package {
            (up + 1, down)
        } else {
            let root = root.as_deref().or(self.python_roots(&self.request.from).next());
            match root.map(|root| route(root, &module)) {
                Some((0, names)) => (0, names),
                _ => refuse!(
                    "{} lies outside the directory that the old file is imported from. Choose a file beneath it",
                    name_of(file)
                ),
            }
        };
        match names
            .iter()
            .find(|name| !is_identifier(name, Dialect::Python) || is_keyword(name, Dialect::Python))
        {
            Some(name) => refuse!("Python cannot import `{name}`. Choose a path made of valid names"),
            None => Ok(".".repeat(dots) + &names.join(".")),
        }
    }
}
