//! Describes a project to its language server, in place of the build tool that would run its code.

mod cargo;
mod clang;
mod go;
mod java;
mod lacks;
mod python;
mod typescript;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use lacks::Lacks;
use protocol::inspector::{DescribeProject, Description};

use crate::walk::{self, Wanted};

const MAX_NAMES: usize = 8;

pub fn describe(request: &DescribeProject) -> Description {
    match request.language.as_str() {
        "rust" => cargo::describe(&request.project, &request.variables),
        "cpp" => clang::describe(&request.project),
        "go" => go::describe(&request.project, &request.variables),
        "java" => java::describe(&request.project, &request.variables),
        "python" => python::describe(&request.project, &request.variables),
        "typescript" | "tsserver" | "vue" => typescript::describe(request),
        _ => Description::default(),
    }
}

fn files_of(project: &Path) -> Vec<PathBuf> {
    walk::walk(project, Wanted::AnyFile, &[], &Default::default()).sources
}

/// Sorted. A directory that cannot be read has none.
fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> =
        dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}

/// "a, b and 3 more".
fn some_of(names: &BTreeSet<String>) -> String {
    first_of(MAX_NAMES, names)
}

fn first_of(most: usize, names: &BTreeSet<String>) -> String {
    let listed = Vec::from_iter(names.iter().take(most).map(String::as_str)).join(", ");
    match names.len().saturating_sub(most) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
