//! A `deno.json`, as the `tsconfig.json` that says the same.

use std::path::Path;
use std::sync::Arc;

use path_clean::clean;
use serde_json::{Map, Value, json};

use super::{Config, Projects, fields, project_dirs, spelled, strings};
use crate::disk;

pub const DENO_NAMES: [&str; 3] = ["deno.json", "deno.jsonc", "deno.lock"];
/// Deno's own, or those that name what only Deno can fetch.
const FOREIGN_OPTIONS: [&str; 4] = ["jsxImportSourceTypes", "jsxPrecompileSkipElements", "lib", "types"];
/// Deno has the web's API too.
const LIBRARIES: [&str; 4] = ["esnext", "dom", "dom.iterable", "dom.asynciterable"];

impl Projects {
    pub(super) fn deno_manifest(&self, dir: &Path) -> Arc<Value> {
        let documents = DENO_NAMES[..2].iter().map(|name| self.document(&dir.join(name)));
        documents.into_iter().find(|document| !document.is_null()).unwrap_or_default()
    }

    pub(super) fn deno_config(&self, dir: &Path) -> Option<Config> {
        DENO_NAMES.iter().find(|name| disk::exists(&dir.join(name)))?;
        let mut config = Config { is_deno: true, ..Config::implied(dir) };
        let defaults = json!({
            "jsx": "react",
            "lib": LIBRARIES,
            "moduleDetection": "force",
            "noImplicitOverride": true,
            "noUncheckedSideEffectImports": false,
            "skipLibCheck": true,
        });
        config.options.extend(fields(&defaults).map(|(key, value)| (key.clone(), value.clone())));
        let is_workspace = |outer: &&Path| !self.deno_manifest(outer)["workspace"].is_null();
        let mut paths = Map::new();
        // A member inherits from its workspace.
        for owner in project_dirs(dir).skip(1).find(is_workspace).into_iter().chain([dir]) {
            let manifest = self.deno_manifest(owner);
            let own = fields(&manifest["compilerOptions"])
                .filter(|(key, _)| !FOREIGN_OPTIONS.contains(&key.as_str()));
            config.options.extend(own.map(|(key, value)| (key.clone(), value.clone())));
            let libraries = strings(&manifest["compilerOptions"]["lib"]).filter(|name| *name == "webworker");
            config.options.extend(libraries.map(|worker| ("lib".into(), json!([LIBRARIES[0], worker]))));
            if let Some(file) = manifest["importMap"].as_str().map(|file| clean(owner.join(file))) {
                add_imports(&mut paths, &self.document(&file), file.parent()?);
            }
            add_imports(&mut paths, &manifest, owner);
        }
        if config.option("jsx") == "precompile" {
            config.options["jsx"] = "react-jsx".into();
        }
        config.options.insert("paths".into(), paths.into());
        Some(config)
    }
}

/// The entries of an import map that lead to files. The others name what Deno downloads.
fn add_imports(paths: &mut Map<String, Value>, map: &Value, dir: &Path) {
    for (name, target) in fields(&map["imports"]) {
        let Some(target) = target.as_str().filter(|target| target.starts_with('.')) else { continue };
        let rest = if name.ends_with('/') { "*" } else { "" };
        paths.insert(format!("{name}{rest}"), json!([spelled(&clean(dir.join(target).join(rest)))]));
    }
}
