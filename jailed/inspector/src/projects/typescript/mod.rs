//! Shows a TypeScript server each configuration as the project's own build understands it.

mod deno;
pub mod plain;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use languages::typescript_project::{CONFIG_NAMES, Config, DENO_NAMES, PNPM_WORKSPACE, Projects, Version};
use messages::advice::{Advice, AdviceByDir};
use policies::WORKSPACE_COPY;
use protocol::inspector::{DescribeProject, Description};
use serde_json::{Map, Value, json};

use super::{entries, files_of, some_of};

const MANIFEST: &str = "package.json";
/// The native server builds a program for each configuration that is opened, unless it holds nothing.
const PLACEHOLDER: &str =
    r#"{"files": [], "references": [], "compilerOptions": {"noLib": true, "types": []}}"#;
/// With JSON's escapes, this much still fits a frame.
const MAX_TEXT_BYTES: usize = 8 << 20;
/// What would be wrong with the output if the build, too, took in another package's source: a type that its
/// declarations cannot name, and a file outside `rootDir` or a composite project's list.
const OUTPUT_CODES: [u32; 4] = [2742, 2883, 6059, 6307];
const FROM_SOURCE: &str = "The workspace's packages were read from their sources. A compiler that \
    reads their output may find other errors until they are built.";

struct Deriving<'a> {
    projects: Projects,
    /// `None` where the project's own compiler answers.
    served_by: Option<Version>,
    scratch: &'a Path,
}

pub fn describe(request: &DescribeProject, has_real_paths: bool) -> Description {
    let is_native = request.language == "typescript";
    let bundled = if is_native { versions::NATIVE } else { versions::WITH_VUE };
    let deriving = Deriving {
        projects: Projects::default(),
        served_by: request.variables[WORKSPACE_COPY].is_null().then_some(bundled),
        scratch: request.variables["scratch"].as_str().unwrap_or_default().as_ref(),
    };
    let (mut advice, mut texts, mut is_needed) = (AdviceByDir::new(), Vec::new(), false);
    for original in deriving.configs(&request.project).into_values() {
        let mut config = Config::clone(&original);
        let found = deriving.derive(&mut config);
        let own = advice.entry(config.dir().into()).or_default();
        own.extend(Vec::from_iter(found.into_iter().filter(|advice| !own.contains(advice))));
        is_needed |= config.is_made_up || !config.path.exists() || config.to_json() != original.to_json();
        texts.push((config.path.clone(), config.to_json().to_string()));
    }
    let names = [&CONFIG_NAMES[..], &DENO_NAMES, &[MANIFEST, PNPM_WORKSPACE]].concat();
    let mut description = Description {
        files: deriving.projects.consulted().into_iter().collect(),
        names: names.into_iter().map(PathBuf::from).collect(),
        ..Description::default()
    };
    if is_native && !has_real_paths {
        description.gaps.extend(unfollowed_links(&request.project));
    }
    if texts.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_TEXT_BYTES {
        description.caveats.push(format!(
            "The project's configurations are too large to adapt, so they are read as they stand. {}",
            versions::REMEDY
        ));
        return description;
    }
    // One that stayed as it is could inherit from one that did not, so all are shown or none.
    if is_needed {
        texts.sort_by_key(|(path, _)| {
            (path.iter().count(), !CONFIG_NAMES.iter().any(|name| path.ends_with(name)))
        });
        let placeholders =
            texts.iter().filter(|_| is_native).map(|(path, _)| (path.clone(), PLACEHOLDER.into()));
        description.documents = placeholders.collect();
        description.documents.append(&mut texts);
    }
    Description { advice: json!(advice), ..description }
}

/// A gap on the packages that are installed as links, as pnpm and workspaces install them.
fn unfollowed_links(project: &Path) -> Option<String> {
    let manifests = files_of(project).into_iter().filter(|file| file.ends_with(MANIFEST));
    let mut linked = BTreeSet::new();
    for store in manifests.map(|manifest| manifest.with_file_name("node_modules")) {
        let is_scope =
            |dir: &&PathBuf| dir.file_name().is_some_and(|name| name.to_string_lossy().starts_with('@'));
        let top = entries(&store);
        let scoped = top.iter().filter(is_scope).filter(|dir| !dir.is_symlink()).flat_map(|dir| entries(dir));
        let links = scoped.chain(top.iter().cloned()).filter(|package| package.is_symlink());
        linked.extend(
            links.filter_map(|link| Some(protocol::slashed(link.strip_prefix(&store).ok()?).into_owned())),
        );
    }
    (!linked.is_empty()).then(|| {
        format!(
            "On Windows the jailed TypeScript resolves no link, so uses and types that pass through these \
             linked packages may be missed: {}.",
            some_of(&linked)
        )
    })
}

impl Deriving<'_> {
    /// Those that a server would find, and one for each package that has none and needs one.
    fn configs(&self, project: &Path) -> BTreeMap<PathBuf, Arc<Config>> {
        let files = files_of(project);
        let dirs_with = |names: &[&str]| {
            let named = files.iter().filter(|file| names.iter().any(|name| file.ends_with(name)));
            BTreeSet::from_iter(named.filter_map(|file| file.parent()))
        };
        let configured = &dirs_with(&CONFIG_NAMES) | &dirs_with(&DENO_NAMES);
        let mut pending = Vec::from_iter(configured.iter().filter_map(|dir| self.projects.config_in(dir)));
        let is_bare = |dir: &&Path| !dir.ancestors().any(|dir| configured.contains(dir));
        let bare = dirs_with(&[MANIFEST]).into_iter().filter(is_bare).map(Config::implied);
        pending.extend(bare.filter(|config| self.projects.needs_links(config)).map(Arc::new));
        let mut configs = BTreeMap::new();
        while let Some(config) = pending.pop() {
            if configs.insert(config.path.clone(), config.clone()).is_none() {
                let references = config.references().into_iter().filter(|file| file.starts_with(project));
                pending.extend(references.filter_map(|file| self.projects.config(&file)));
            }
        }
        configs
    }

    fn derive(&self, config: &mut Config) -> Vec<Advice> {
        let (links, mut advice) = (self.projects.links(config), Vec::new());
        if config.is_deno {
            advice.extend(deno::declare(config, &self.projects, self.scratch));
        } else if let Some(served_by) = self.served_by.filter(|_| config.path.exists()) {
            advice.extend(versions::adapt(config, self.projects.compiler_version(config.dir()), served_by));
        }
        if config.option("resolvePackageJsonExports") == false {
            add_paths(config, self.projects.paths_as_in_node10(config.dir()));
        }
        if links.paths.is_empty() {
            return advice;
        }
        add_paths(config, links.paths);
        // As a reference, a package's source keeps its own aliases.
        let known = config.references();
        let added = links.configs.iter().filter(|file| !known.contains(file));
        if let Value::Array(references) = config.rest.entry("references").or_insert(json!([])) {
            references.extend(added.map(|file| json!({"path": protocol::all_slashed(file)})));
        }
        config.options.remove("disableSourceOfProjectReferenceRedirect");
        advice.push(dropping(&OUTPUT_CODES));
        // Deno reads the sources too.
        advice.extend((!config.is_deno).then(|| Advice::Remark(FROM_SOURCE.into())));
        advice
    }
}

/// The project's own come first.
fn add_paths(config: &mut Config, more: Map<String, Value>) {
    for (pattern, targets) in more {
        if let Value::Object(paths) = config.options.entry("paths").or_insert(json!({})) {
            paths.entry(pattern).or_insert(targets);
        }
    }
}

fn codes(numbers: &[u32]) -> Vec<String> {
    numbers.iter().map(u32::to_string).collect()
}

fn dropping(numbers: &[u32]) -> Advice {
    Advice::Drop { codes: codes(numbers) }
}
