//! Finds a dependency among the crates that are already on disk, at the version that the lockfile pins.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use protocol::RealPath;
use semver::Version;
use toml::Value;

use super::manifest::{self, Dependency, Package, text, texts};
use crate::projects::entries;

/// How many characters of a commit's id name its checkout.
const SHORT_ID: usize = 7;

pub struct Sources {
    /// Unpacked crates by name.
    unpacked: HashMap<String, Vec<(Version, PathBuf)>>,
    checkouts: Option<PathBuf>,
    /// Each workspace's lockfile, by package name.
    locks: HashMap<PathBuf, HashMap<String, Vec<Locked>>>,
}

struct Locked {
    version: Version,
    /// `None` for a package that is reached by its path.
    source: Option<String>,
    dependencies: Vec<String>,
}

impl Sources {
    pub fn new(registry: Option<&Path>, checkouts: Option<&Path>) -> Self {
        let mut unpacked: HashMap<_, Vec<_>> = HashMap::new();
        for dir in registry.into_iter().flat_map(entries).flat_map(|index| entries(&index)) {
            let Some(whole) = dir.file_name().and_then(|name| name.to_str()) else { continue };
            // Both a name and a version can hold dashes.
            let split = whole
                .match_indices('-')
                .find_map(|(at, _)| Some((&whole[..at], whole[at + 1..].parse().ok()?)));
            if let Some((name, version)) = split {
                unpacked.entry(name.to_owned()).or_default().push((version, dir.clone()));
            }
        }
        Self { unpacked, checkouts: checkouts.map(Into::into), locks: HashMap::new() }
    }

    /// `workspace` is the one whose lockfile decides, which a dependency's own never does.
    pub fn find(&mut self, workspace: &Path, user: &Package, wanted: &Dependency) -> Option<PathBuf> {
        if let Some(dir) = wanted.path.as_ref().and_then(|path| path.real_path().ok()) {
            return Some(dir);
        }
        let name = &wanted.package;
        let fits = |version: &Version| {
            wanted.requirement.as_ref().is_none_or(|requirement| requirement.matches(version))
        };
        let lock = self.locks.entry(workspace.into()).or_insert_with(|| read_lock(workspace));
        let own = lock.get(&user.name).into_iter().flatten().find(|locked| locked.version == user.version);
        let is_listed = |locked: &Locked| {
            let spelled = format!("{name} {}", locked.version);
            own.is_some_and(|own| {
                own.dependencies.iter().any(|listed| listed.split(" (").next() == Some(&spelled))
            })
        };
        let pinned = lock.get(name).into_iter().flatten().filter(|locked| fits(&locked.version));
        let pinned = pinned.max_by_key(|locked| (is_listed(locked), &locked.version));
        let is_right = |version: &Version| pinned.map_or(fits(version), |locked| locked.version == *version);

        let versioned = pinned.map(|locked| format!("{name}-{}", locked.version));
        let mut vendored = versioned.iter().chain([name]).map(|dir| workspace.join("vendor").join(dir));
        let is_vendored =
            |dir: &PathBuf| Package::load(dir, |_| None).is_some_and(|found| is_right(&found.version));
        let elsewhere = || match pinned.map(|locked| locked.source.as_deref()) {
            Some(None) => patch(workspace, name),
            Some(Some(source)) if source.starts_with("git+") => {
                checkout(self.checkouts.as_ref()?, source, name)
            }
            _ => self
                .unpacked
                .get(name)?
                .iter()
                .filter(|(version, _)| is_right(version))
                .max()
                .map(|(_, dir)| dir.clone()),
        };
        vendored.find(is_vendored).or_else(elsewhere)?.real_path().ok()
    }
}

fn read_lock(workspace: &Path) -> HashMap<String, Vec<Locked>> {
    let lock = manifest::read(&workspace.join("Cargo.lock")).unwrap_or_default();
    let mut packages: HashMap<_, Vec<_>> = HashMap::new();
    for entry in lock.get("package").and_then(Value::as_array).into_iter().flatten() {
        if let (Some(name), Some(Ok(version))) = (text(entry, "name"), text(entry, "version").map(str::parse))
        {
            let (source, dependencies) =
                (text(entry, "source").map(String::from), texts(entry.get("dependencies")));
            packages.entry(name.to_owned()).or_default().push(Locked { version, source, dependencies });
        }
    }
    packages
}

fn patch(workspace: &Path, name: &str) -> Option<PathBuf> {
    let manifest = manifest::read(&workspace.join("Cargo.toml"))?;
    let mut patches = manifest.get("patch")?.as_table()?.values().filter_map(Value::as_table).flatten();
    let (_, entry) = patches.find(|(alias, entry)| text(entry, "package").unwrap_or(alias) == name)?;
    Some(workspace.join(text(entry, "path")?))
}

/// A repository may hold many packages, each up to two levels down.
fn checkout(checkouts: &Path, source: &str, name: &str) -> Option<PathBuf> {
    let id = source.rsplit_once('#')?.1.get(..SHORT_ID)?;
    let mut level: Vec<_> = entries(checkouts).iter().map(|repository| repository.join(id)).collect();
    for _ in 0..3 {
        if let Some(dir) =
            level.iter().find(|dir| Package::load(dir, |_| None).is_some_and(|found| found.name == name))
        {
            return Some(dir.clone());
        }
        level = level.iter().flat_map(|dir| entries(dir)).filter(|entry| entry.is_dir()).collect();
    }
    None
}
