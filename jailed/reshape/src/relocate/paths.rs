//! From an import's path to a file, and back. Aliases and installed packages are not followed.

use std::path::{Path, PathBuf};

use path_clean::clean;

use super::imports::{System, imports};
use super::project::{Project, name_of};
use crate::names::{is_identifier, is_keyword};
use crate::{Dialect, Result};

const EXTENSIONS: [&str; 8] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];

fn dir_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

fn extension(path: &Path) -> Option<&str> {
    path.extension()?.to_str().filter(|extension| EXTENSIONS.contains(extension))
}

/// The extension of what a file compiles to.
fn emitted(extension: &str) -> &str {
    match extension {
        "ts" | "tsx" => "js",
        "mts" => "mjs",
        "cts" => "cjs",
        other => other,
    }
}

/// How many steps up from a directory, and then which down, lead to a path.
fn route(dir: &Path, path: &Path) -> (usize, Vec<String>) {
    let shared = dir.iter().zip(path).take_while(|(a, b)| a == b).count();
    (
        dir.iter().count() - shared,
        path.iter().skip(shared).map(|part| part.to_string_lossy().into_owned()).collect(),
    )
}

fn spelled((up, down): (usize, Vec<String>)) -> String {
    format!("{}{}", if up == 0 { "./".into() } else { "../".repeat(up) }, down.join("/"))
}

impl Project<'_> {
    pub fn resolve(&self, importer: &Path, module: &str) -> Option<PathBuf> {
        if self.system == System::Python {
            return self.resolve_dotted(importer, module).map(|(_, file)| file);
        }
        let path = module.starts_with('.').then(|| clean(dir_of(importer).join(module)))?;
        let compiled = EXTENSIONS
            .iter()
            .filter(|source| Some(emitted(source)) == extension(&path))
            .map(|source| path.with_extension(source));
        let bare = [path.clone(), path.join("index")]
            .into_iter()
            .flat_map(|stem| EXTENSIONS.map(|extension| stem.with_added_extension(extension)));
        compiled.chain([path.clone()]).chain(bare).find(|file| extension(file).is_some() && self.exists(file))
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
        if !module.starts_with('.') || dir_of(from) == dir_of(importer) {
            return Ok(module.into());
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
        let own = extension(file).unwrap_or_default();
        let ending = match own_imports.next() {
            Some((_, found, module)) => extension(Path::new(&module))
                .map(|written| if Some(written) == extension(&found) { own } else { emitted(own) }),
            None if self.system == System::Common || matches!(own, "ts" | "tsx") => None,
            None => Some(emitted(own)),
        };
        let ending = ending.or(matches!(emitted(own), "mjs" | "cjs").then(|| emitted(own)));
        Ok(spelled(route(dir_of(importer), &file.with_extension(ending.unwrap_or_default()))))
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
