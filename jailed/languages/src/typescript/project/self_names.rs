//! A package can import itself by name, which Node 10's resolution did not know, and which no option of a newer
//! compiler turns off. It then goes by `exports`, and may reach another file than its users do.

use std::path::{Path, PathBuf};

use protocol::RealPath;
use serde_json::{Map, Value, json};

use super::{MAX_FILE_BYTES, Projects, fields, project_dirs, spelled};
use crate::disk;

/// A package with more is not written by hand.
const MAX_SUBPATHS: usize = 32;

impl Projects {
    /// `paths` for the dependencies that declare their types as additions to their own modules. Those would
    /// otherwise be added to the wrong file.
    pub fn paths_as_in_node10(&self, dir: &Path) -> Map<String, Value> {
        let mut paths = Map::new();
        for owner in project_dirs(dir) {
            for (name, _) in fields(&self.manifest(owner)["dependencies"]) {
                let modules = self.declared_subpaths(&owner.join("node_modules").join(name), name);
                let adds_to_itself = |(_, file): &(String, PathBuf)| {
                    let text = disk::read_text(file, MAX_FILE_BYTES).unwrap_or_default();
                    ['"', '\''].iter().any(|quote| text.contains(&format!("declare module {quote}{name}/")))
                };
                if modules.iter().any(adds_to_itself) {
                    paths.extend(modules.into_iter().map(|(module, file)| (module, json!([spelled(&file)]))));
                }
            }
        }
        paths
    }

    /// Each module in a package's `exports` for which a file of declarations has that very path.
    fn declared_subpaths(&self, package: &Path, name: &str) -> Vec<(String, PathBuf)> {
        let manifest = self.manifest(package);
        let subpaths =
            Vec::from_iter(fields(&manifest["exports"]).filter_map(|(key, _)| key.strip_prefix("./")));
        let module = |subpath: &&str| {
            let file = package.join(subpath).with_added_extension("d.ts").real_path().ok()?;
            Some((format!("{name}/{subpath}"), file))
        };
        subpaths.iter().filter(|_| subpaths.len() <= MAX_SUBPATHS).filter_map(module).collect()
    }
}
