//! From an import's specifier to a file, by `oxc_resolver` and under the settings that the server gets.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{
    FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery,
    TsconfigOptions, TsconfigReferences,
};
use protocol::RealPath;
use serde_json::json;

use super::packages::{is_built_in, is_in_store};
use super::{Cache, Config, MAX_FILE_BYTES, Projects, package_of, project_dirs, required_package, strings};
use crate::disk;
use crate::language::has_extension;

const EXTENSIONS: [&str; 9] = [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs"];
/// An import names the file that is emitted.
const SOURCES_OF: [(&str, &[&str]); 4] = [
    (".js", &[".ts", ".tsx", ".d.ts", ".js", ".jsx"]),
    (".jsx", &[".tsx", ".ts", ".jsx"]),
    (".mjs", &[".mts", ".d.mts", ".mjs"]),
    (".cjs", &[".cts", ".d.cts", ".cjs"]),
];
const CONDITIONS: [&str; 4] = ["types", "import", "require", "node"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolved {
    /// A file outside `node_modules`.
    Own(PathBuf),
    /// A package that is installed or declared, or one of Node's modules.
    Dependency,
    Unknown,
}

/// What keeps the compiler from knowing a module, if anything does that the code cannot help.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Need {
    Package(String),
    Types(String),
}

/// Remembers what it reads, so it serves one request.
#[derive(Default)]
pub struct Resolver {
    projects: Projects,
    planned: Arc<Planned>,
    by_dir: Cache<PathBuf, Arc<Configured>>,
    by_config: Cache<PathBuf, Arc<Configured>>,
}

#[derive(Default)]
struct Planned {
    made: BTreeSet<PathBuf>,
    gone: BTreeSet<PathBuf>,
}

struct Configured {
    config: Arc<Config>,
    resolver: ResolverGeneric<Disk>,
}

impl Resolver {
    /// Takes some files to exist, though they are yet to be written, and others to be gone.
    pub fn with_planned(made: BTreeSet<PathBuf>, gone: BTreeSet<PathBuf>) -> Self {
        Self { planned: Planned { made, gone }.into(), ..Self::default() }
    }

    pub fn resolve(&self, dir: &Path, specifier: &str) -> Resolved {
        match self.file(dir, specifier) {
            Some(file) if is_in_store(&file) => Resolved::Dependency,
            Some(file) => Resolved::Own(file),
            None if package_of(specifier).is_some_and(|name| self.is_foreign(dir, specifier, name)) => {
                Resolved::Dependency
            }
            None => Resolved::Unknown,
        }
    }

    /// Whether a file belongs to the package that a specifier starts with.
    pub fn is_in_package_of(&self, file: &Path, specifier: &str) -> bool {
        let is_named =
            |name| project_dirs(file).skip(1).any(|dir| self.projects.manifest(dir)["name"] == name);
        package_of(specifier).is_some_and(is_named)
    }

    pub fn need(&self, dir: &Path, specifier: &str) -> Option<Need> {
        let (package, config) = (required_package(specifier)?, self.configured(dir).config.clone());
        let file = self.file(dir, specifier);
        let is_under_base =
            |base: PathBuf| package_of(specifier).is_some_and(|name| base.join(name).is_dir());
        match file {
            Some(file) if is_in_store(&file) && has_extension(&file, &["js", "jsx", "mjs", "cjs"]) => {
                Some(Need::Types(package.into()))
            }
            Some(_) => None,
            None if config.has_alias_for(specifier) => None,
            // Deno keeps what it downloads where no server looks.
            None if config.is_deno => Some(Need::Types(specifier.into())),
            None if self.projects.local(dir, package).is_some() => Some(Need::Package(package.into())),
            None if self.projects.is_installed(dir, package) => None,
            // Yarn's Plug'n'Play keeps packages in archives, which no server opens.
            None if self.is_foreign(dir, specifier, package)
                && project_dirs(dir).any(|dir| disk::exists(&dir.join(".pnp.cjs"))) =>
            {
                Some(Need::Types(package.into()))
            }
            None if !self.is_foreign(dir, specifier, package)
                && config.path_option("baseUrl").is_some_and(is_under_base) =>
            {
                None
            }
            None => Some(Need::Package(package.into())),
        }
    }

    fn is_foreign(&self, dir: &Path, specifier: &str, package: &str) -> bool {
        let is_declared = || project_dirs(dir).any(|dir| self.projects.declared(dir, package).is_some());
        !self.configured(dir).config.has_alias_for(specifier)
            && (is_built_in(package) || is_declared() || self.projects.is_installed(dir, package))
            && self.projects.local(dir, package).is_none()
    }

    fn file(&self, dir: &Path, specifier: &str) -> Option<PathBuf> {
        Some(self.configured(dir).resolver.resolve(dir, specifier).ok()?.into_path_buf())
    }

    fn configured(&self, dir: &Path) -> Arc<Configured> {
        self.by_dir.get(dir.into(), || {
            let config = self.projects.config_for(dir).unwrap_or_else(|| {
                let package = project_dirs(dir).find(|dir| !self.projects.manifest(dir).is_null());
                Arc::new(Config::implied(package.or(project_dirs(dir).last()).unwrap_or(dir)))
            });
            self.by_config.get(config.path.clone(), || Arc::new(self.configure(config)))
        })
    }

    fn configure(&self, config: Arc<Config>) -> Configured {
        let mut paths = config.aliases();
        paths.extend(self.projects.links(&config).paths);
        paths.values_mut().for_each(|targets| *targets = strings(targets).collect());
        let root_dirs = Vec::from_iter(strings(config.option("rootDirs")));
        let text = json!({"compilerOptions": {"paths": paths, "rootDirs": root_dirs}}).to_string();
        let mut suffixes = Vec::from_iter(strings(config.option("moduleSuffixes")));
        suffixes.extend(suffixes.is_empty().then_some(""));
        let owned = |words: &[&str]| Vec::from_iter(words.iter().map(|word| word.to_string()));
        let tsconfig =
            TsconfigOptions { config_file: config.path.clone(), references: TsconfigReferences::Disabled };
        let options = ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Manual(tsconfig)),
            condition_names: strings(config.option("customConditions"))
                .chain(CONDITIONS)
                .map(Into::into)
                .collect(),
            extensions: EXTENSIONS
                .iter()
                .flat_map(|extension| suffixes.iter().map(move |suffix| format!("{suffix}{extension}")))
                .collect(),
            extension_alias: SOURCES_OF
                .iter()
                .map(|(ending, sources)| (ending.to_string(), owned(sources)))
                .collect(),
            main_fields: owned(&["types", "typings", "main"]),
            node_path: false,
            ..ResolveOptions::default()
        };
        let disk = Disk { config: Some((config.path.clone(), text)), planned: self.planned.clone() };
        Configured { config, resolver: ResolverGeneric::new_with_file_system(disk, options) }
    }
}

/// The file that `extends` names in an installed package.
pub(super) fn installed_config(dir: &Path, specifier: &str) -> Option<PathBuf> {
    let options = ResolveOptions {
        condition_names: vec!["node".into(), "require".into()],
        extensions: vec![".json".into()],
        main_fields: vec!["tsconfig".into()],
        main_files: vec!["tsconfig".into()],
        node_path: false,
        ..ResolveOptions::default()
    };
    let found =
        ResolverGeneric::new_with_file_system(Disk::default(), options).resolve(dir, specifier).ok()?;
    Some(found.into_path_buf()).filter(|file| has_extension(file, &["json"]))
}

/// The disk, where no read can block or be of any size.
#[derive(Default)]
struct Disk {
    /// A configuration's path, and the text that stands in for it.
    config: Option<(PathBuf, String)>,
    planned: Arc<Planned>,
}

impl Disk {
    fn stat(&self, path: &Path, found: io::Result<std::fs::Metadata>) -> io::Result<FileMetadata> {
        if self.planned.gone.contains(path) {
            return Err(io::ErrorKind::NotFound.into());
        }
        found.map(Into::into).or_else(|error| {
            // What lies in a directory sorts right after it.
            let next = self.planned.made.range(path.to_path_buf()..).take(1);
            let mut files = next.chain(self.config.iter().map(|(file, _)| file));
            let file = files.find(|file| file.starts_with(path)).ok_or(error)?;
            Ok(FileMetadata::new(file == path, file != path, false))
        })
    }
}

impl FileSystem for Disk {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(Into::into)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        match &self.config {
            Some((file, text)) if file == path => Ok(text.clone()),
            _ => disk::read_text(&path.real_path()?, MAX_FILE_BYTES),
        }
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.stat(path, path.metadata())
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.stat(path, path.symlink_metadata())
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Ok(path.real_path()?)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        path.real_path()
    }
}
