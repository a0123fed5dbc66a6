//! The ignored files that are no secrets, besides source code.

use std::ffi::OsStr;
use std::path::Path;

/// Package managers fill these with published code, whose manifests and documents explain it.
#[rustfmt::skip]
const DEPENDENCY_DIRS: [&str; 9] = [
    ".pnpm-store", "Pods", "__pypackages__", "bower_components", "dist-packages", "node_modules", "site-packages",
    "vcpkg_installed", "vendor",
];

/// A directory that holds one of these is a Python environment, whatever its name.
pub const ENVIRONMENT_MARKERS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];

pub fn is_dependency_dir(name: &OsStr) -> bool {
    DEPENDENCY_DIRS.iter().any(|dir| name == *dir)
}

/// Whether source code can import this file as data, which puts its keys into types and messages.
/// Frameworks generate a `tsconfig.json` and builds a `package.json`, and no project loads without them.
pub fn is_importable(file: &Path) -> bool {
    let describes_project = |stem: &OsStr| {
        let stem = stem.to_string_lossy().to_lowercase();
        stem == "package" || stem.contains("tsconfig") || stem.contains("jsconfig")
    };
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        && !file.file_stem().is_some_and(describes_project)
}

/// Whether a change to this entry can change what is withheld around it.
pub fn bears_on_verdicts(entry: &Path) -> bool {
    let mut names = [".gitignore", ".git"].iter().chain(&ENVIRONMENT_MARKERS);
    entry.file_name().is_some_and(|name| names.any(|known| name.eq_ignore_ascii_case(known)))
}

impl crate::Policy {
    /// Whether its server may be handed a file of this name from a root.
    pub fn reads_kind_of(&self, file: &Path) -> bool {
        let is_input = self.language.as_ref().is_some_and(|language| language.depends_on(file));
        is_input || self.workspace.kinds.as_ref().is_none_or(|kinds| kinds.matches(file))
    }

    /// Whether a source could bring this file into its server's answers, although it is no source: as data
    /// that it imports or includes, or through a symlink. It is then withheld if git ignores it.
    pub fn may_quote_data(&self, top: &Path, spelled: &Path, file: &Path) -> bool {
        let Some(language) = &self.language else { return false };
        let is_data = match language.reads.matches(file) {
            // Where git ignores this one, it is for the passwords in it.
            true => is_importable(file) || file.ends_with("gradle.properties"),
            // What else a user's own server reads may be generated settings that it cannot do without.
            false => !self.is_users && crate::language_of(file).is_none(),
        };
        let is_dependency = || file.strip_prefix(top).unwrap_or(file).iter().any(is_dependency_dir);
        let is_notebook = protocol::is_notebook(file);
        (language.id_of(file).is_none() || is_notebook)
            && !language.restarts.matches(file)
            && (spelled.file_name() != file.file_name() || ((is_data || is_notebook) && !is_dependency()))
    }
}
