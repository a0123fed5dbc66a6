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
