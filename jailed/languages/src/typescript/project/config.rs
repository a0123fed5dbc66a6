//! A `tsconfig.json` with all that it inherits, and with absolute paths.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use path_clean::clean;
use serde_json::{Map, Value, json};

use super::{Projects, fields, project_dirs, resolver, spelled, strings, svelte_kit};
use crate::disk;

/// The names under which the compiler finds a configuration by itself, best first.
pub const CONFIG_NAMES: [&str; 2] = ["tsconfig.json", "jsconfig.json"];
const PATH_OPTIONS: [&str; 7] =
    ["baseUrl", "declarationDir", "outDir", "rootDir", "rootDirs", "tsBuildInfoFile", "typeRoots"];
const FILE_LISTS: [&str; 3] = ["files", "include", "exclude"];
/// Stands for the directory of the configuration that inherits a path.
const CONFIG_DIR: &str = "${configDir}";
/// More than this is a cycle, which the compiler reports.
const MAX_BASES: usize = 64;

#[derive(Debug, Clone, Default)]
pub struct Config {
    /// It need not exist.
    pub path: PathBuf,
    pub options: Map<String, Value>,
    /// The other keys. `extends` holds only the bases that were not found.
    pub rest: Map<String, Value>,
    pub is_deno: bool,
    /// A base that a framework has yet to generate was put in, so a server must be shown this in the file's place.
    pub is_made_up: bool,
}

struct Inheriting {
    config: Config,
    /// That of the file which sets `paths`.
    paths_dir: PathBuf,
    unfound: Vec<String>,
    bases_left: usize,
}

impl Projects {
    /// `None` if the file or one of its bases does not parse.
    pub fn config(&self, file: &Path) -> Option<Arc<Config>> {
        self.configs.get(file.into(), || {
            let config = Config { path: file.into(), ..Config::default() };
            let mut state =
                Inheriting { config, paths_dir: PathBuf::new(), unfound: Vec::new(), bases_left: MAX_BASES };
            self.inherit(file, &mut state)?;
            let Inheriting { mut config, paths_dir, unfound, .. } = state;
            let dir = config.dir().to_path_buf();
            let base = config.path_option("baseUrl").unwrap_or(paths_dir);
            for (_, targets) in
                config.options.get_mut("paths").and_then(Value::as_object_mut).into_iter().flatten()
            {
                *targets = rebased(targets, &base, &dir);
            }
            config.rest.extend((!unfound.is_empty()).then(|| ("extends".into(), json!(unfound))));
            Some(Arc::new(config))
        })
    }

    fn inherit(&self, file: &Path, state: &mut Inheriting) -> Option<()> {
        self.inherit_from(&self.document(file), file, state)
    }

    /// `file` is where the document's paths are relative to.
    fn inherit_from(&self, document: &Value, file: &Path, state: &mut Inheriting) -> Option<()> {
        state.bases_left = state.bases_left.checked_sub(1)?;
        let (dir, top) = (file.parent()?, state.config.dir().to_path_buf());
        for base in strings(&document["extends"]) {
            match self.base_of(dir, base) {
                Some(found) => self.inherit(&found, state)?,
                None if base.strip_prefix("./") == Some(svelte_kit::GENERATED) => {
                    state.config.is_made_up = true;
                    self.inherit_from(&self.kit_config(dir), file, state)?
                }
                None if base.starts_with('.') && dir != top => {
                    state.unfound.push(spelled(&clean(dir.join(base))))
                }
                None => state.unfound.push(base.into()),
            }
        }
        for (key, value) in document.as_object()? {
            let is_inherited = !["extends", "compilerOptions", "references"].contains(&key.as_str());
            if is_inherited || (key == "references" && file == state.config.path) {
                let is_list = FILE_LISTS.contains(&key.as_str());
                state
                    .config
                    .rest
                    .insert(key.clone(), if is_list { rebased(value, dir, &top) } else { value.clone() });
            }
        }
        for (key, value) in fields(&document["compilerOptions"]) {
            let options = &mut state.config.options;
            match value {
                Value::Null => options.remove(key),
                _ if PATH_OPTIONS.contains(&key.as_str()) => {
                    options.insert(key.clone(), rebased(value, dir, &top))
                }
                _ => options.insert(key.clone(), value.clone()),
            };
            if key == "paths" {
                state.paths_dir = dir.into();
            }
        }
        Some(())
    }

    fn base_of(&self, dir: &Path, base: &str) -> Option<PathBuf> {
        let as_file = |path: PathBuf| {
            let candidates = [path.clone(), path.with_added_extension("json")];
            // Asking for it makes it one of the files that were consulted.
            candidates.into_iter().find(|file| !self.document(file).is_null() || file.is_file())
        };
        if base.starts_with('.') || Path::new(base).is_absolute() {
            return as_file(clean(dir.join(base)));
        }
        resolver::installed_config(dir, base).or_else(|| {
            let name = super::package_of(base)?;
            let package = self.members_around(dir).get(name)?.clone();
            let subpath = &base[name.len()..];
            let exported = &self.manifest(&package)["exports"][format!(".{subpath}")];
            let own = exported.as_str().or(subpath.strip_prefix('/')).unwrap_or(CONFIG_NAMES[0]);
            as_file(clean(package.join(own)))
        })
    }

    /// The configuration that the compiler finds in a directory, or that Deno's stands for.
    pub fn config_in(&self, dir: &Path) -> Option<Arc<Config>> {
        match CONFIG_NAMES.iter().map(|name| dir.join(name)).find(|file| disk::exists(file)) {
            Some(file) => self.config(&file),
            None => self.deno_config(dir).map(Arc::new),
        }
    }

    /// The nearest configuration, or the one among its references that is meant for the directory.
    pub fn config_for(&self, dir: &Path) -> Option<Arc<Config>> {
        let nearest = project_dirs(dir).find_map(|dir| self.config_in(dir))?;
        if nearest.covers(dir) {
            return Some(nearest);
        }
        let mut references = nearest.references().into_iter().filter_map(|file| self.config(&file));
        Some(references.find(|config| config.covers(dir)).unwrap_or(nearest))
    }
}

impl Config {
    /// What the compiler assumes of files that have none.
    pub fn implied(dir: &Path) -> Self {
        let options = json!({
            "allowImportingTsExtensions": true,
            "allowJs": true,
            "jsx": "react-jsx",
            "module": "esnext",
            "moduleResolution": "bundler",
            "noEmit": true,
            "resolveJsonModule": true,
            "strict": true,
            "target": "esnext",
        });
        let options = options.as_object().cloned().unwrap_or_default();
        Self { path: dir.join(CONFIG_NAMES[0]), options, ..Self::default() }
    }

    pub fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn option(&self, name: &str) -> &Value {
        self.options.get(name).unwrap_or(&Value::Null)
    }

    pub(super) fn path_option(&self, name: &str) -> Option<PathBuf> {
        self.option(name).as_str().map(clean)
    }

    pub fn is_for_javascript(&self) -> bool {
        self.path.ends_with(CONFIG_NAMES[1])
    }

    pub(super) fn reads_javascript(&self) -> bool {
        let is_set = self.option("allowJs").as_bool().or(self.option("checkJs").as_bool());
        self.is_for_javascript() || is_set == Some(true)
    }

    pub fn references(&self) -> Vec<PathBuf> {
        let listed = self.rest.get("references").and_then(Value::as_array).into_iter().flatten();
        let paths = listed.filter_map(|reference| Some(clean(self.dir().join(reference["path"].as_str()?))));
        let is_file = |path: &Path| path.extension().is_some_and(|extension| extension == "json");
        paths.map(|path| if is_file(&path) { path } else { path.join(CONFIG_NAMES[0]) }).collect()
    }

    /// `paths`, with one last pattern that does what `baseUrl` does.
    pub fn aliases(&self) -> Map<String, Value> {
        let mut paths = self.option("paths").as_object().cloned().unwrap_or_default();
        if let Some(base) = self.path_option("baseUrl")
            && let Value::Array(targets) = paths.entry("*").or_insert(json!([]))
        {
            targets.push(spelled(&base.join("*")).into());
        }
        paths
    }

    /// Whether `paths` has a pattern for a specifier, other than one that takes all.
    pub(super) fn has_alias_for(&self, specifier: &str) -> bool {
        fields(self.option("paths")).any(|(pattern, _)| match pattern.split_once('*') {
            Some((start, end)) => pattern != "*" && specifier.starts_with(start) && specifier.ends_with(end),
            None => pattern == specifier,
        })
    }

    /// Goes by the directories that `include` and `files` spell before any wildcard.
    fn covers(&self, dir: &Path) -> bool {
        let lists = Vec::from_iter(["include", "files"].iter().filter_map(|key| self.rest.get(*key)));
        let reaches = |pattern: &str| {
            let parts = Path::new(pattern).iter();
            let start: PathBuf =
                parts.take_while(|part| !part.to_string_lossy().contains(['*', '?'])).collect();
            dir.starts_with(&start) || (start.parent() == Some(dir) && start.is_file())
        };
        lists.is_empty() || lists.into_iter().flat_map(strings).any(reaches)
    }

    pub fn to_json(&self) -> Value {
        let options = ("compilerOptions".into(), self.options.clone().into());
        Value::Object(self.rest.clone().into_iter().chain([options]).collect())
    }
}

/// A path or a list of them. What is neither stays, for the compiler to report.
fn rebased(value: &Value, dir: &Path, config_dir: &Path) -> Value {
    match value {
        Value::String(path) => spelled(&clean(match path.strip_prefix(CONFIG_DIR) {
            Some(rest) => config_dir.join(rest.trim_start_matches(['/', '\\']).replace('\\', "/")),
            None => dir.join(path.replace('\\', "/")),
        }))
        .into(),
        Value::Array(paths) => paths.iter().map(|path| rebased(path, dir, config_dir)).collect(),
        other => other.clone(),
    }
}
