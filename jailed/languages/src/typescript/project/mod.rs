//! What a project's own files say about its build: configurations, packages and the compiler's version.
//! They are read as data. The server's settings and glovebox's own resolver both come from here.

mod config;
mod deno;
mod entries;
mod packages;
mod plain;
mod resolver;
mod self_names;
mod svelte_kit;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use config::{CONFIG_NAMES, Config};
pub use deno::DENO_NAMES;
use jsonc_parser::ParseOptions;
pub use packages::{Links, PNPM_WORKSPACE, Version, package_of, required_package};
use protocol::RealPath;
pub use resolver::{Need, Resolved, Resolver};
use serde_json::Value;

use crate::disk;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// As the compiler reads JSON. What it would call an error is left for it to report.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Reads each file once, so it serves one request.
#[derive(Default)]
pub struct Projects {
    documents: Cache<PathBuf, Arc<Value>>,
    configs: Cache<PathBuf, Option<Arc<Config>>>,
    /// By the top of a workspace, each package's directory by its name.
    members: Cache<PathBuf, Arc<BTreeMap<String, PathBuf>>>,
    /// By directory and name.
    locals: Cache<(PathBuf, String), Option<packages::Local>>,
    entries: Cache<PathBuf, Arc<[entries::Entry]>>,
}

impl Projects {
    /// Every file that was read or looked for.
    pub fn consulted(&self) -> Vec<PathBuf> {
        self.documents.lock().keys().cloned().collect()
    }

    /// Null where there is no such file, or it does not parse.
    fn document(&self, file: &Path) -> Arc<Value> {
        self.documents.get(file.into(), || Arc::new(parse(file).unwrap_or_default()))
    }

    fn manifest(&self, dir: &Path) -> Arc<Value> {
        self.document(&dir.join("package.json"))
    }

    /// Whether a file belongs to a package that others can install and import.
    pub fn is_published(&self, file: &Path) -> bool {
        let mut manifests = project_dirs(file).skip(1).map(|dir| self.manifest(dir));
        manifests.find(|manifest| manifest["name"].is_string()).is_some_and(|manifest| {
            manifest["private"] != true
                && ["main", "module", "exports", "types"].iter().any(|key| !manifest[key].is_null())
        })
    }
}

fn parse(file: &Path) -> Option<Value> {
    // The supervisor follows what was looked for, and does not hear of a path that is only resolved.
    let file = Some(file).filter(|file| file.is_file())?;
    let text = disk::read_text(&file.real_path().ok()?, MAX_FILE_BYTES).ok()?;
    if file.ends_with(PNPM_WORKSPACE) {
        return serde_norway::from_str(&text).ok();
    }
    let value: Value = jsonc_parser::parse_to_serde_value(&text, &JSONC).ok()?;
    // The compiler takes an empty file for an empty object.
    Some(if value.is_null() { Value::Object(Default::default()) } else { value }).filter(Value::is_object)
}

/// A path and its ancestors, up to the top of its project.
fn project_dirs(path: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(Some(path), |dir| dir.parent().filter(|_| !disk::exists(&dir.join(".git"))))
}

/// A path as a configuration spells it.
fn spelled(path: &Path) -> String {
    protocol::all_slashed(path).into()
}

/// The strings of a list, or the one that stands in its place.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub(super) struct Cache<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    fn lock(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The lock is not held meanwhile, so `compute` may use the cache too.
    pub(super) fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        if let Some(value) = self.lock().get(&key) {
            return value.clone();
        }
        let value = compute();
        self.lock().insert(key, value.clone());
        value
    }
}
