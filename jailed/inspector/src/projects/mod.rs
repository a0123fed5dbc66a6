//! Describes a project to its language server, in place of the build tool that would run its code.

mod cargo;
mod clang;
mod go;
mod java;
mod lacks;
mod python;
pub mod typescript;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use lacks::Lacks;
use protocol::inspector::{DescribeProject, Description};

use crate::walk::{self, Wanted};

const MAX_NAMES: usize = 8;
/// A Windows container may not ask for a file's final path, which is how ty and the native TypeScript
/// resolve links.
const HAS_REAL_PATHS: bool = !cfg!(windows);

pub fn describe(request: &DescribeProject) -> Description {
    match request.language.as_str() {
        "rust" => cargo::describe(&request.project, &request.variables),
        "cpp" => clang::describe(&request.project),
        "go" => go::describe(&request.project, &request.variables),
        "java" => java::describe(&request.project, &request.variables),
        "python" => python::describe(&request.project, &request.variables, HAS_REAL_PATHS),
        "typescript" | "tsserver" | "vue" => typescript::describe(request, HAS_REAL_PATHS),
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

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use languages::testing::TempProject;
    use serde_json::json;

    use super::*;

    #[test]
    fn without_real_paths_an_environment_becomes_the_last_roots() {
        let files = TempProject::new(&[
            ("src/shop/__init__.py", ""),
            (".linked/tool.py", ""),
            (".venv/Lib/site-packages/a.pth", "../../../.linked\n../../../gone\n"),
        ]);
        let project = files.dir.clone();
        let given = json!({"folders": {project.to_str().unwrap(): {"environment": project.join(".venv")}}});
        let folder =
            |has_real_paths| python::describe(&project, &given, has_real_paths).folders[&project].clone();
        assert_eq!(folder(true)["environment"], json!(project.join(".venv")));
        assert!(folder(true)["roots"].is_null() && folder(false)["environment"].is_null());
        let roots = [
            project.join("src"),
            project.clone(),
            project.join(".venv/Lib/site-packages"),
            project.join(".linked"),
        ];
        assert_eq!(folder(false)["roots"], json!(roots));
    }

    #[test]
    fn without_real_paths_linked_packages_are_a_gap() {
        let files = TempProject::new(&[("package.json", "{}"), ("node_modules/@shop/copied/index.js", "")]);
        let project = &files.dir;
        let request =
            DescribeProject { language: "typescript".into(), project: project.clone(), variables: json!({}) };
        assert!(typescript::describe(&request, false).gaps.is_empty());
        symlink("copied", project.join("node_modules/@shop/cart")).unwrap();
        symlink("@shop/copied", project.join("node_modules/zod")).unwrap();
        assert!(typescript::describe(&request, false).gaps[0].ends_with(": @shop/cart, zod."));
        assert!(typescript::describe(&request, true).gaps.is_empty());
    }
}
