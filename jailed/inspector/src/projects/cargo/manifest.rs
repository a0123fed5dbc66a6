//! One `Cargo.toml`, with what it inherits from its workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use languages::disk;
use protocol::RealPath;
use semver::{Version, VersionReq};
use toml::{Table, Value};

use super::host;
use crate::projects::entries;

const MAX_BYTES: u64 = 16 << 20;
/// Each kind of target, and the directory in which cargo finds more of them.
const DISCOVERED: [(&str, &str); 4] =
    [("bin", "src/bin"), ("test", "tests"), ("example", "examples"), ("bench", "benches")];

pub struct Package {
    pub dir: PathBuf,
    /// The workspace's directory, or its own. The lockfile is there.
    pub workspace: PathBuf,
    pub name: String,
    pub version: Version,
    pub edition: String,
    pub library: Option<Library>,
    pub build_script: Option<PathBuf>,
    pub features: BTreeMap<String, Vec<String>>,
    pub dependencies: Vec<Dependency>,
    manifest: Table,
}

pub struct Library {
    pub name: String,
    pub root: PathBuf,
    pub is_macro: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Normal,
    Development,
    Build,
}

#[derive(Clone)]
pub struct Dependency {
    /// Its key in the manifest.
    pub alias: String,
    pub package: String,
    pub kind: Kind,
    pub requirement: Option<VersionReq>,
    pub path: Option<PathBuf>,
    pub is_optional: bool,
    pub features: Vec<String>,
}

pub fn read(file: &Path) -> Option<Table> {
    disk::read_text(&file.real_path().ok()?, MAX_BYTES).ok()?.parse().ok()
}

pub fn text<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value.get(key)?.as_str()
}

pub fn texts(value: Option<&Value>) -> Vec<String> {
    value
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(String::from)
        .collect()
}

/// Cargo takes a key with dashes or with underscores.
fn either<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    value.get(key).or_else(|| value.get(key.replace('-', "_")))
}

fn flag(value: &Value, key: &str) -> Option<bool> {
    either(value, key)?.as_bool()
}

impl Package {
    pub fn load(dir: &Path, find_workspace: impl FnOnce(&Path) -> Option<(PathBuf, Value)>) -> Option<Self> {
        let manifest = read(&dir.join("Cargo.toml"))?;
        let package = manifest.get("package")?;
        let nothing = Value::Table(Table::new());
        let start = text(package, "workspace").and_then(|path| dir.join(path).real_path().ok());
        let (workspace, shared) =
            find_workspace(start.as_deref().unwrap_or(dir)).unwrap_or((dir.into(), nothing.clone()));
        let inherited = |key: &str| package.get(key)?.as_str().or_else(|| text(shared.get("package")?, key));
        let name = text(package, "name")?.to_owned();

        let lib = manifest.get("lib").unwrap_or(&nothing);
        let library = file(dir, text(lib, "path").unwrap_or("src/lib.rs")).map(|root| Library {
            name: text(lib, "name").unwrap_or(&name).replace('-', "_"),
            root,
            is_macro: flag(lib, "proc-macro") == Some(true),
        });
        let build_script = file(dir, text(package, "build").unwrap_or("build.rs"));
        let features = manifest.get("features").and_then(Value::as_table).into_iter().flatten();

        let platforms = manifest.get("target").and_then(Value::as_table).into_iter().flatten();
        let here = platforms.filter(|(key, _)| host::is(key));
        let own = Value::Table(manifest.clone());
        let mut dependencies = Vec::new();
        for section in [&own].into_iter().chain(here.map(|(_, section)| section)) {
            for (key, kind) in [
                ("dependencies", Kind::Normal),
                ("dev-dependencies", Kind::Development),
                ("build-dependencies", Kind::Build),
            ] {
                for (alias, entry) in either(section, key).and_then(Value::as_table).into_iter().flatten() {
                    let base = shared.get("dependencies").and_then(|all| all.get(alias));
                    let base = base.filter(|_| flag(entry, "workspace") == Some(true));
                    let (source, from) = base.map_or((entry, dir), |base| (base, &workspace));
                    dependencies.push(Dependency::new(alias, kind, entry, source, from));
                }
            }
        }
        Some(Self {
            dir: dir.into(),
            version: inherited("version").and_then(|text| text.parse().ok()).unwrap_or(Version::new(0, 0, 0)),
            edition: inherited("edition")
                .filter(|year| ["2018", "2021", "2024"].contains(year))
                .unwrap_or("2015")
                .into(),
            library,
            build_script: build_script.filter(|_| flag(package, "build") != Some(false)),
            features: features.map(|(name, enables)| (name.clone(), texts(Some(enables)))).collect(),
            dependencies,
            workspace,
            name,
            manifest,
        })
    }

    /// The root file of each program, test, example and benchmark.
    pub fn other_roots(&self) -> Vec<PathBuf> {
        let mut roots = Vec::from_iter(file(&self.dir, "src/main.rs"));
        for (kind, usual) in DISCOVERED {
            let declared = self.manifest.get(kind).and_then(Value::as_array).into_iter().flatten();
            roots.extend(declared.filter_map(|target| file(&self.dir, text(target, "path")?)));
            let found =
                entries(&self.dir.join(usual)).into_iter().filter_map(|entry| match entry.extension() {
                    Some(extension) if extension == "rs" => file(&entry, ""),
                    _ => file(&entry, "main.rs"),
                });
            roots.extend(found);
        }
        roots.sort();
        roots.dedup();
        roots.retain(|root| self.library.as_ref().is_none_or(|library| library.root != *root));
        roots
    }
}

impl Dependency {
    /// `source` is the entry itself, or the workspace's that it inherits, whose paths start at `from`.
    fn new(alias: &str, kind: Kind, entry: &Value, source: &Value, from: &Path) -> Self {
        let mut features = [texts(entry.get("features")), texts(source.get("features"))].concat();
        if flag(source, "default-features") != Some(false) || flag(entry, "default-features") == Some(true) {
            features.push("default".into());
        }
        Self {
            alias: alias.into(),
            package: text(source, "package").unwrap_or(alias).into(),
            kind,
            requirement: source.as_str().or(text(source, "version")).and_then(|text| text.parse().ok()),
            path: text(source, "path").map(|path| from.join(path)),
            is_optional: flag(entry, "optional") == Some(true),
            features,
        }
    }
}

fn file(dir: &Path, relative: &str) -> Option<PathBuf> {
    let path = if relative.is_empty() { dir.into() } else { dir.join(relative) };
    path.real_path().ok().filter(|path| is_loadable(path))
}

/// With one crate whose root it cannot load, rust-analyzer reports no diagnostics for any.
pub fn is_loadable(root: &Path) -> bool {
    root.extension().is_some_and(|extension| extension == "rs")
        && root.to_str().is_some()
        && root.real_path().is_ok_and(|file| disk::open(&file).is_ok())
}
