//! Finds code without its name, and describes it without its body.

pub mod behind_stubs;
pub mod by_words;

use std::path::Path;

use languages::heads;
use messages::find::{Head, NameEnclosing, ReadSignatures};

use crate::usage::purpose;
use crate::workspace::Workspace;

/// A label is not worth the wait for a larger file's parse.
const MAX_LABELLED_BYTES: usize = 512 << 10;
const AUXILIARY_DIRS: [&str; 12] = [
    "vendor",
    "vendored",
    "third_party",
    "node_modules",
    "dist",
    "migrations",
    "examples",
    "docs",
    "tests_e2e",
    "__mocks__",
    "benches",
    "benchmarks",
];

/// Whether a file is something other than the project's own source. `path` is relative to its root.
pub fn is_auxiliary(path: &Path, text: &str) -> bool {
    let purpose = purpose::of(path, text);
    let is_aside = |dir: &std::ffi::OsStr| AUXILIARY_DIRS.iter().any(|name| dir.eq_ignore_ascii_case(name));
    purpose.test || purpose.fixture || purpose.generated || path.iter().any(is_aside)
}

pub fn enclosing(workspace: &mut Workspace, request: &NameEnclosing) -> Vec<Vec<Option<String>>> {
    workspace.per_file(&request.files, None, |source, places| {
        source.text().ok().filter(|text| text.len() <= MAX_LABELLED_BYTES)?;
        let (text, outline) = source.parsed().ok()?;
        Some(places.iter().map(|&place| outline.enclosing_name(text, place)).collect())
    })
}

/// A file that cannot be read or parsed has none.
pub fn signatures(workspace: &mut Workspace, request: &ReadSignatures) -> Vec<Option<String>> {
    let source = workspace.source(&request.file);
    let Some((text, outline)) = source.as_ref().and_then(|source| source.parsed().ok()) else {
        return Vec::new();
    };
    let signature = |Head { name, extent, is_data }: &Head| {
        let offset = |position| outline.offset(text, position);
        let extent = offset(extent.start)?..offset(extent.end).unwrap_or(text.len());
        Some(heads::signature(text, offset(*name)?, extent, *is_data)).filter(|found| !found.is_empty())
    };
    request.heads.iter().map(signature).collect()
}
