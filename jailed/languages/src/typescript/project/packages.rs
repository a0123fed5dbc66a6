//! Which packages a project takes from its own repository, and which compiler it builds with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobBuilder;
use path_clean::clean;
use protocol::RealPath;
use serde_json::{Map, Value, json};

use super::{CONFIG_NAMES, Config, Projects, fields, project_dirs, spelled, strings};
use crate::disk;
use crate::language::has_extension;

pub const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";
pub(super) const DEPENDENCY_TABLES: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
const PATH_PROTOCOLS: [&str; 3] = ["file:", "link:", "portal:"];
/// A pattern such as `**/**/**` could otherwise list a tree many times over.
const MAX_LISTED_DIRS: usize = 20_000;
const MAX_PATTERN_PARTS: usize = 64;
const NODE_BUILT_INS: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process \
    punycode querystring readline repl stream string_decoder timers tls tty url util v8 vm wasi worker_threads zlib";

/// Major and minor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

/// What leads a project's imports to the sources of the repository's other packages.
#[derive(Default)]
pub struct Links {
    pub paths: Map<String, Value>,
    /// The configurations under which those sources are to be read.
    pub configs: BTreeSet<PathBuf>,
}

#[derive(Clone)]
pub(super) struct Local {
    pub dir: PathBuf,
    /// `node_modules` leads to it.
    is_linked: bool,
}

impl Projects {
    /// The installed TypeScript's version, or else the lowest that a manifest allows.
    pub fn compiler_version(&self, dir: &Path) -> Option<Version> {
        let of_dir =
            |dir: &Path| version_in(self.manifest(&dir.join("node_modules/typescript"))["version"].as_str()?);
        project_dirs(dir).find_map(of_dir).or_else(|| {
            let range = project_dirs(dir).find_map(|dir| self.declared(dir, "typescript"))?;
            let Some(name) = range.strip_prefix("catalog:") else { return version_in(&range) };
            project_dirs(dir).find_map(|dir| {
                let (pnpm, manifest) = (self.document(&dir.join(PNPM_WORKSPACE)), self.manifest(dir));
                [&*pnpm, &*manifest, &manifest["workspaces"]].into_iter().find_map(|holder| {
                    let is_default = ["", "default"].contains(&name) && !holder["catalog"].is_null();
                    let catalog = if is_default { &holder["catalog"] } else { &holder["catalogs"][name] };
                    version_in(&catalog["typescript"].to_string())
                })
            })
        })
    }

    /// The version of a package that a directory's manifest asks for.
    pub(super) fn declared(&self, dir: &Path, package: &str) -> Option<String> {
        let manifest = self.manifest(dir);
        DEPENDENCY_TABLES.iter().find_map(|table| manifest[table][package].as_str()).map(Into::into)
    }

    /// Only what the jail can list counts, so no answer tells what exists outside it.
    pub fn is_installed(&self, dir: &Path, package: &str) -> bool {
        dir.ancestors().any(|dir| dir.join("node_modules").join(package).read_dir().is_ok())
    }

    fn patterns_in(&self, dir: &Path) -> Vec<String> {
        let (pnpm, manifest, deno) =
            (self.document(&dir.join(PNPM_WORKSPACE)), self.manifest(dir), self.deno_manifest(dir));
        let (workspaces, denos) = (&manifest["workspaces"], &deno["workspace"]);
        let lists = [&pnpm["packages"], workspaces, &workspaces["packages"], denos, &denos["members"]];
        lists.into_iter().flat_map(strings).map(Into::into).collect()
    }

    /// The packages of the nearest workspace, by name.
    pub(super) fn members_around(&self, dir: &Path) -> Arc<BTreeMap<String, PathBuf>> {
        let Some(top) = project_dirs(dir).find(|dir| !self.patterns_in(dir).is_empty()) else {
            return Arc::default();
        };
        self.members.get(top.into(), || {
            let (mut dirs, mut room) = (BTreeSet::new(), MAX_LISTED_DIRS);
            for pattern in self.patterns_in(top) {
                let parts = Vec::from_iter(pattern.trim_start_matches('!').splitn(MAX_PATTERN_PARTS, '/'));
                let mut found = BTreeSet::new();
                expand(top.into(), &parts, &mut found, &mut room);
                dirs = if pattern.starts_with('!') { &dirs - &found } else { &dirs | &found };
            }
            Arc::new(dirs.into_iter().filter_map(|dir| Some((self.name_in(&dir)?, dir))).collect())
        })
    }

    pub(super) fn name_in(&self, dir: &Path) -> Option<String> {
        let name = |manifest: Arc<Value>| manifest["name"].as_str().map(String::from);
        name(self.manifest(dir)).or_else(|| name(self.deno_manifest(dir)))
    }

    /// The repository's own package that a name means in a directory.
    pub(super) fn local(&self, dir: &Path, name: &str) -> Option<Local> {
        self.locals.get((dir.into(), name.into()), || self.find_local(dir, name))
    }

    fn find_local(&self, dir: &Path, name: &str) -> Option<Local> {
        let declared = || project_dirs(dir).find_map(|dir| Some((dir, self.declared(dir, name)?)));
        let installed =
            project_dirs(dir).find_map(|dir| dir.join("node_modules").join(name).real_path().ok());
        let found = match installed {
            Some(real) if !is_in_store(&real) => Local { dir: real, is_linked: true },
            // pnpm can copy a workspace's package there.
            Some(_) if !declared().is_some_and(|(_, range)| range.starts_with("workspace:")) => return None,
            _ => {
                let by_path = declared().and_then(|(owner, range)| {
                    let path = PATH_PROTOCOLS.iter().find_map(|protocol| range.strip_prefix(protocol))?;
                    Some(clean(owner.join(path)))
                });
                let dir = by_path.or_else(|| self.members_around(dir).get(name).cloned())?;
                Local { dir, is_linked: false }
            }
        };
        self.name_in(&found.dir).map(|_| found)
    }

    /// Whether a package takes another from its repository, and `node_modules` leads to no source for it.
    pub fn needs_links(&self, config: &Config) -> bool {
        let own = self.name_in(config.dir());
        self.links(config).paths.keys().any(|pattern| package_of(pattern) != own.as_deref())
    }

    /// For the packages that a configuration's files can import, where `node_modules` leads to no source.
    pub fn links(&self, config: &Config) -> Links {
        let own = config.dir();
        let dependencies = |dir: &Path, tables: &[&str]| {
            let manifest = self.manifest(dir);
            let names = tables.iter().flat_map(|table| fields(&manifest[table]));
            Vec::from_iter(names.map(|(name, _)| (dir.to_path_buf(), name.clone())))
        };
        let mut pending = Vec::new();
        let nearest = project_dirs(own).find(|dir| !self.manifest(dir).is_null());
        // Deno's members need no declaration, and a configuration at the top may hold any member's files.
        if config.is_deno || nearest.is_none_or(|dir| !self.patterns_in(dir).is_empty()) {
            pending.extend(self.members_around(own).keys().map(|name| (own.to_path_buf(), name.clone())));
        }
        for dir in Vec::from_iter(project_dirs(own)).into_iter().rev() {
            pending.extend(dependencies(dir, &DEPENDENCY_TABLES));
        }
        pending.extend(nearest.and_then(|dir| Some((dir.to_path_buf(), self.name_in(dir)?))));

        let (mut links, mut seen) = (Links::default(), BTreeSet::new());
        while let Some((dir, name)) = pending.pop() {
            if !seen.insert(name.clone()) || config.has_alias_for(&name) {
                continue;
            }
            let Some(Local { dir, is_linked }) = self.local(&dir, &name) else { continue };
            pending.splice(..0, dependencies(&dir, &["dependencies", "peerDependencies"]));
            let before = links.paths.len();
            for entry in self.entries(&dir).iter().filter(|entry| entry.is_built || !is_linked) {
                // Its built types say more than a source that the compiler would refuse.
                let is_javascript = entry.subpath.find('*').is_none()
                    && has_extension(&entry.source, &["js", "jsx", "mjs", "cjs"]);
                if !(entry.is_built && is_javascript) || config.reads_javascript() {
                    links.paths.insert(format!("{name}{}", entry.subpath), json!([spelled(&entry.source)]));
                }
            }
            if links.paths.len() > before && !own.starts_with(&dir) && !dir.starts_with(own) {
                links
                    .configs
                    .extend(Some(dir.join(CONFIG_NAMES[0])).filter(|file| self.config(file).is_some()));
            }
        }
        links
    }
}

pub(super) fn is_in_store(path: &Path) -> bool {
    path.iter().any(|part| part == "node_modules")
}

/// The directories that the rest of a pattern names beneath one.
fn expand(dir: PathBuf, parts: &[&str], found: &mut BTreeSet<PathBuf>, room: &mut usize) {
    let Some((&part, rest)) = parts.split_first() else { return found.extend([dir]) };
    if !part.contains(['*', '?', '{', '[']) {
        return expand(clean(dir.join(part)), rest, found, room);
    }
    let (Some(left), Ok(glob)) = (room.checked_sub(1), GlobBuilder::new(part).build()) else { return };
    *room = left;
    let glob = glob.compile_matcher();
    if part == "**" {
        expand(dir.clone(), rest, found, room);
    }
    for (name, kind) in disk::children(&dir).unwrap_or_default() {
        let is_passed_over = name == "node_modules" || name.as_encoded_bytes().starts_with(b".");
        if kind.is_dir() && !is_passed_over && glob.is_match(&name) {
            expand(dir.join(name), if part == "**" { parts } else { rest }, found, room);
        }
    }
}

/// The first version in a range. A tag such as `latest` has none.
fn version_in(range: &str) -> Option<Version> {
    let range = range.rsplit('@').next()?.trim_start_matches(['^', '~', '>', '=', 'v', ' ', '"']);
    let mut numbers = range.split(|c: char| !c.is_ascii_digit()).map(str::parse);
    Some(Version(numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)))
}

/// The package that must be installed for the compiler to know a module.
pub fn required_package(specifier: &str) -> Option<&str> {
    package_of(specifier).map(|name| if is_built_in(name) { "@types/node" } else { name })
}

pub(super) fn is_built_in(package: &str) -> bool {
    package.starts_with("node:") || NODE_BUILT_INS.split(' ').any(|name| name == package)
}

/// `None` for a relative path, and for an alias that cannot be a package's name.
pub fn package_of(specifier: &str) -> Option<&str> {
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
