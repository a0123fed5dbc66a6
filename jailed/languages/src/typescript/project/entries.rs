//! The source behind each of a package's entry points, whether or not the package has been built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use path_clean::clean;
use serde_json::Value;

use super::{Projects, fields};
use crate::language::has_extension;

/// Those that the compiler goes by.
const CONDITIONS: [&str; 7] = ["types", "import", "require", "module", "node", "default", "development"];
const ENTRY_FIELDS: [&str; 4] = ["types", "typings", "module", "main"];
const CONFIGS: [&str; 3] = ["tsconfig.json", "tsconfig.build.json", "tsconfig.lib.json"];
const OUTPUT_DIRS: [&str; 3] = ["dist", "build", "out"];
/// Some projects write these by hand.
const USUAL_OUTPUT_DIRS: [&str; 8] = ["lib", "esm", "cjs", "es", "umd", "commonjs", "types", "declarations"];
const SOURCE_DIRS: [&str; 4] = ["src", "source", "lib", ""];
const EMITTED: [&str; 7] = [".d.ts", ".d.mts", ".d.cts", ".js", ".mjs", ".cjs", ".jsx"];
const TYPESCRIPT: [&str; 4] = ["ts", "tsx", "mts", "cts"];
const JAVASCRIPT: [&str; 4] = ["js", "jsx", "mjs", "cjs"];

pub struct Entry {
    /// What follows the package's name in an import. With a `*`, the source has one too.
    pub subpath: String,
    pub source: PathBuf,
    /// The manifest leads to build output instead.
    pub is_built: bool,
}

struct Package<'a> {
    dir: &'a Path,
    /// Each directory that a configuration emits into.
    outputs: Vec<PathBuf>,
    /// Where sources may lie, likeliest first.
    sources: Vec<PathBuf>,
}

/// The files that a manifest gives for one subpath.
#[derive(Default)]
struct Targets<'a> {
    files: Vec<&'a str>,
    /// Those that it calls the source.
    sources: Vec<&'a str>,
}

impl Projects {
    pub(super) fn entries(&self, dir: &Path) -> Arc<[Entry]> {
        self.entries.get(dir.into(), || {
            let configs = Vec::from_iter(CONFIGS.iter().filter_map(|name| self.config(&dir.join(name))));
            let dirs = |names: &[&str]| {
                let all = configs
                    .iter()
                    .flat_map(|config| names.iter().filter_map(|name| config.path_option(name)));
                Vec::from_iter(all)
            };
            let (mut outputs, mut sources) = (dirs(&["outDir", "declarationDir"]), dirs(&["rootDir"]));
            outputs.retain(|output| !dir.starts_with(output));
            sources.extend(SOURCE_DIRS.map(|name| clean(dir.join(name))));
            let manifest = Some(self.manifest(dir)).filter(|manifest| !manifest.is_null());
            Package { dir, outputs, sources }
                .entries(&manifest.unwrap_or_else(|| self.deno_manifest(dir)))
                .into()
        })
    }
}

impl<'a> Targets<'a> {
    fn add(&mut self, target: &'a Value, is_source: bool) {
        match target {
            Value::String(file) if is_source || is_typescript(file) => self.sources.push(file),
            Value::String(file) => self.files.push(file),
            Value::Array(targets) => targets.iter().for_each(|target| self.add(target, is_source)),
            _ => {
                for (condition, target) in fields(target) {
                    let names_source = condition.contains("source");
                    if names_source || CONDITIONS.contains(&condition.as_str()) {
                        self.add(target, is_source || names_source);
                    }
                }
            }
        }
    }
}

fn is_typescript(file: &str) -> bool {
    has_extension(file.as_ref(), &TYPESCRIPT) && !EMITTED.iter().any(|ending| file.ends_with(ending))
}

impl Package<'_> {
    fn entries(&self, manifest: &Value) -> Vec<Entry> {
        let exports = &manifest["exports"];
        let mut subpaths =
            Vec::from_iter(fields(exports).filter_map(|(key, it)| Some((key.strip_prefix('.')?, it))));
        if subpaths.is_empty() {
            subpaths.push(("", exports));
        }
        let mut entries = Vec::new();
        for (subpath, target) in subpaths {
            let mut targets = Targets::default();
            targets.add(target, false);
            if exports.is_null() {
                ENTRY_FIELDS.iter().for_each(|field| targets.add(&manifest[field], false));
                targets
                    .files
                    .extend((targets.files.is_empty() && targets.sources.is_empty()).then_some("index"));
            }
            if subpath.is_empty() {
                targets.add(&manifest["source"], true);
            }
            entries.extend(self.entry(subpath, &targets));
        }
        if exports.is_null() {
            entries.extend(self.deep_imports(manifest));
        }
        entries
    }

    fn entry(&self, subpath: &str, targets: &Targets) -> Option<Entry> {
        let entry = |source, is_built| Entry { subpath: subpath.into(), source, is_built };
        let paths = |files: &[&str]| Vec::from_iter(files.iter().map(|file| clean(self.dir.join(file))));
        let files = paths(&targets.files);
        let stated = paths(&targets.sources).into_iter().find(|source| exists(source));
        let derived = files.iter().find_map(|file| self.source_of(file));
        let is_built = derived.is_some() || files.iter().any(|file| self.is_output(file));
        // A bundle's name says nothing about its source.
        let usual = || {
            let mut indexes = self.sources.iter().map(|dir| dir.join("index"));
            indexes.find_map(|index| module_at(&index, true)).filter(|_| is_built && subpath.is_empty())
        };
        match stated.or(derived).or_else(usual) {
            Some(source) => Some(entry(source, is_built)),
            None => {
                let as_is =
                    |file: &PathBuf| module_at(&stem(file), false).or(exists(file).then(|| file.clone()));
                Some(entry(
                    files.iter().find_map(|file| as_is(file).or_else(|| module_at(file, true)))?,
                    false,
                ))
            }
        }
    }

    /// Without `exports`, every file can be imported by its path.
    fn deep_imports(&self, manifest: &Value) -> Vec<Entry> {
        let mut entries = vec![Entry { subpath: "/*".into(), source: self.dir.join("*"), is_built: false }];
        let main = manifest["main"].as_str().map(|main| clean(self.dir.join(main)));
        if let Some(main) = main.filter(|main| self.source_of(main).is_some())
            && let Some(all) = main.parent().map(|dir| dir.join("*"))
            && let (Ok(subpath), Some(source)) = (all.strip_prefix(self.dir), self.source_in(&all, true))
        {
            entries.push(Entry {
                subpath: format!("/{}", protocol::slashed(subpath)),
                source,
                is_built: true,
            });
        }
        entries
    }

    fn is_output(&self, file: &Path) -> bool {
        self.outputs.iter().any(|dir| file.starts_with(dir))
            || OUTPUT_DIRS.iter().any(|name| file.starts_with(self.dir.join(name)))
    }

    fn source_of(&self, file: &Path) -> Option<PathBuf> {
        let is_script = stem(file) != file || file.extension().is_none();
        self.source_in(file, self.is_output(file) || !exists(file)).filter(|_| is_script)
    }

    /// Unless the file `is_built` for sure, only TypeScript is taken for its source.
    fn source_in(&self, file: &Path, is_built: bool) -> Option<PathBuf> {
        let mut rests = Vec::from_iter(self.outputs.iter().filter_map(|dir| file.strip_prefix(dir).ok()));
        let mut parts = file.strip_prefix(self.dir).ok()?.iter();
        while parts
            .next()
            .is_some_and(|part| OUTPUT_DIRS.iter().chain(&USUAL_OUTPUT_DIRS).any(|name| part == *name))
        {
            rests.push(parts.as_path());
        }
        // The longest way in comes first, since `dist/esm/*` would otherwise match `src/esm/*` too easily.
        rests.sort_by_key(|rest| rest.iter().count());
        let sources = self.sources.iter().filter(|dir| **dir == self.dir || !file.starts_with(dir));
        let mut candidates = sources.flat_map(|dir| rests.iter().map(move |rest| dir.join(rest)));
        candidates.find_map(|path| match (stem(&path), is_pattern(&path)) {
            (stem, false) => module_at(&stem, is_built),
            (_, true) if !is_built || !exists(&path) => None,
            // The compiler takes this ending for that of any source.
            (stem, true) if stem != path => Some(stem.with_added_extension("js")),
            (_, true) => Some(path),
        })
    }
}

fn is_pattern(path: &Path) -> bool {
    path.to_string_lossy().contains('*')
}

/// Of a pattern, whether the directory before its wildcard does.
fn exists(path: &Path) -> bool {
    match path.ancestors().find(|dir| !is_pattern(dir)) {
        Some(dir) if dir != path => dir.is_dir(),
        _ => path.is_file(),
    }
}

fn stem(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let stem = EMITTED.iter().find_map(|ending| name.strip_suffix(ending));
    stem.map_or_else(|| file.into(), |stem| file.with_file_name(stem))
}

fn module_at(stem: &Path, with_javascript: bool) -> Option<PathBuf> {
    let extensions = TYPESCRIPT.iter().chain(JAVASCRIPT.iter().filter(|_| with_javascript));
    let files =
        extensions.flat_map(|it| [stem.with_added_extension(it), stem.join("index").with_extension(it)]);
    files.into_iter().find(|file| file.is_file())
}
