//! Whether an import's path could name a given module. No `tsconfig.json` is read.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use path_clean::clean;
use protocol::RealPath;
use serde_json::Value;

use super::LANGUAGE;
use crate::disk;
use crate::language::has_extension;
use crate::source::Source;

const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const DEPENDENCY_TABLES: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
const LOCAL_VERSIONS: [&str; 5] = ["workspace:", "file:", "link:", "portal:", "."];
const ASSETS: [&str; 11] =
    ["css", "scss", "less", "json", "svg", "png", "jpg", "gif", "webp", "svelte", "astro"];
const NODE_BUILT_INS: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process \
    punycode querystring readline repl stream string_decoder timers tls tty url util v8 vm wasi worker_threads zlib";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Maybe,
    Likely,
}

/// The module that is sought, among the other source files.
pub struct Target<'a> {
    module: &'a Path,
    /// Every name by which some source file can be imported.
    source_names: HashSet<&'a str>,
    source_stems: HashSet<PathBuf>,
    manifests: Mutex<HashMap<PathBuf, Arc<Value>>>,
    fits: Mutex<HashMap<(PathBuf, String), Fit>>,
}

impl<'a> Target<'a> {
    pub fn new(module: &'a Path, sources: &[&'a Source]) -> Self {
        Self {
            module,
            source_names: sources.iter().flat_map(|source| names(&source.path)).collect(),
            source_stems: sources.iter().map(|source| stem_path(&source.path)).collect(),
            manifests: Mutex::default(),
            fits: Mutex::default(),
        }
    }

    pub fn fit(&self, importer_dir: &Path, specifier: &str) -> Fit {
        cached(&self.fits, (importer_dir.to_owned(), specifier.to_owned()), || {
            let specifier = specifier.split('?').next().unwrap_or_default();
            if is_relative(specifier) {
                self.fit_path(&clean(importer_dir.join(specifier)))
            } else {
                self.fit_bare(importer_dir, specifier)
            }
        })
    }

    fn fit_path(&self, path: &Path) -> Fit {
        let (stem, index, wanted) = (stem_path(path), path.join("index"), stem_path(self.module));
        if stem == wanted || index == wanted {
            Fit::Likely
        } else if self.module.starts_with(path) && !self.manifest(path).is_null() {
            // The manifest may name any file beneath it.
            Fit::Maybe
        } else if self.source_stems.contains(&stem) || self.source_stems.contains(&index) {
            Fit::No
        } else if self.is_named_by(path) {
            // Build output, or a path through a symlink.
            Fit::Maybe
        } else if has_extension(path, &ASSETS) || path.symlink_metadata().is_ok_and(|entry| entry.is_file()) {
            Fit::No
        } else {
            Fit::Maybe
        }
    }

    fn fit_bare(&self, importer_dir: &Path, specifier: &str) -> Fit {
        let (path, package) = (Path::new(specifier), package(specifier));
        let is_named = self.is_named_by(path);
        if let Some(package) = package {
            if project_dirs(self.module).any(|dir| self.manifest(dir)["name"] == package) {
                // A package's `exports` may give any of its files any name.
                return if is_named || specifier == package { Fit::Likely } else { self.fit_alias(path) };
            }
            if package.starts_with("node:") || self.is_third_party(importer_dir, package) {
                return Fit::No;
            }
            if is_built_in(package) {
                // `baseUrl` lets a source file take a built-in's name.
                return if is_named { Fit::Maybe } else { Fit::No };
            }
        }
        if is_named { Fit::Likely } else { self.fit_alias(path) }
    }

    fn fit_alias(&self, path: &Path) -> Fit {
        if self.source_names.contains(stem(path)) || has_extension(path, &ASSETS) {
            Fit::No
        } else {
            Fit::Maybe
        }
    }

    fn is_named_by(&self, path: &Path) -> bool {
        names(self.module)
            .any(|name| name == stem(path).trim_start_matches(['#', '~', '@']) || name == stem(path))
    }

    fn is_third_party(&self, importer_dir: &Path, package: &str) -> bool {
        let verdict = |dir: &Path| {
            if let Ok(installed) = dir.join("node_modules").join(package).real_path() {
                return Some(installed.iter().any(|part| part == "node_modules"));
            }
            let manifest = self.manifest(dir);
            let version = DEPENDENCY_TABLES.iter().find_map(|table| manifest[table][package].as_str())?;
            Some(!LOCAL_VERSIONS.iter().any(|prefix| version.starts_with(prefix)))
        };
        project_dirs(importer_dir).find_map(verdict).unwrap_or(false)
    }

    fn manifest(&self, dir: &Path) -> Arc<Value> {
        cached(&self.manifests, dir.to_owned(), || Arc::new(manifest(dir)))
    }
}

/// Null where a directory has no readable `package.json`.
fn manifest(dir: &Path) -> Value {
    let text = disk::read_text(&dir.join("package.json"), MAX_MANIFEST_BYTES).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// Whether a file belongs to a package that others can install and import.
pub fn is_published(file: &Path) -> bool {
    let nearest = project_dirs(file).skip(1).map(manifest).find(|manifest| manifest["name"].is_string());
    let is_importable =
        |manifest: &Value| ["main", "module", "exports", "types"].iter().any(|key| !manifest[key].is_null());
    nearest.is_some_and(|manifest| manifest["private"] != true && is_importable(&manifest))
}

/// The package that must be installed for the compiler to know a module.
pub fn required_package(specifier: &str) -> Option<&str> {
    package(specifier)
        .map(|name| if name.starts_with("node:") || is_built_in(name) { "@types/node" } else { name })
}

fn is_built_in(package: &str) -> bool {
    NODE_BUILT_INS.split(' ').any(|name| name == package)
}

/// `None` for a relative path, and for an alias that cannot be a package's name.
fn package(specifier: &str) -> Option<&str> {
    if specifier.is_empty() || specifier.starts_with(['.', '/', '~', '#', '$']) || specifier.starts_with("@/")
    {
        return None;
    }
    let segments = if specifier.starts_with('@') { 2 } else { 1 };
    if segments == 2 && !specifier.contains('/') {
        return None;
    }
    Some(specifier.match_indices('/').nth(segments - 1).map_or(specifier, |(end, _)| &specifier[..end]))
}

fn cached<K: Eq + std::hash::Hash, V: Clone>(
    cache: &Mutex<HashMap<K, V>>,
    key: K,
    compute: impl FnOnce() -> V,
) -> V {
    let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(value) = lock().get(&key) {
        return value.clone();
    }
    let value = compute();
    lock().insert(key, value.clone());
    value
}

/// A path and its ancestors, up to the top of its project.
fn project_dirs(path: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(Some(path), |dir| dir.parent().filter(|_| !disk::exists(&dir.join(".git"))))
}

/// The module that a relative import names, without its extension.
pub fn relative_stem(importer: &Path, specifier: &str) -> Option<PathBuf> {
    is_relative(specifier).then(|| stem_path(&clean(importer.with_file_name(specifier))))
}

fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

/// A file's name without `.ts`, `.d.ts`, `.js` and the like.
fn stem(path: &Path) -> &str {
    let name = if LANGUAGE.serves(path) { path.file_stem() } else { path.file_name() };
    let name = name.and_then(|name| name.to_str()).unwrap_or_default();
    name.strip_suffix(".d").unwrap_or(name)
}

fn stem_path(path: &Path) -> PathBuf {
    path.with_file_name(stem(path))
}

/// The last segments of the paths that name a file: its stem, and an index's directory.
fn names(file: &Path) -> impl Iterator<Item = &str> {
    let own = stem(file);
    std::iter::once(own).chain(file.parent().filter(|_| own == "index").map(stem))
}
