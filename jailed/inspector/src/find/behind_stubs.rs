//! From a declaration in a file of types to the code that it describes.

use std::path::{Path, PathBuf};

use languages::has_extension;
use languages::words::Word;
use messages::find::{CodeBehind, FindCode};
use messages::inspect::Declaration;
use protocol::RealPath;
use rayon::prelude::*;

use crate::cancel;
use crate::workspace::Workspace;

const SCRIPTS: [&str; 4] = ["js", "mjs", "cjs", "jsx"];
/// Each ending of a stub, with the extensions of the file that it may describe.
const TWINS: [(&str, &[&str]); 4] =
    [(".d.ts", &SCRIPTS), (".d.mts", &["mjs", "js"]), (".d.cts", &["cjs", "js"]), (".pyi", &["py"])];
const MAX_PACKAGE_ENTRIES: usize = 20_000;
/// A larger file is a bundle, whose lines tell a reader nothing.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;
const MAX_NAMESAKES: usize = 3;

pub fn find(workspace: &mut Workspace, request: &FindCode) -> CodeBehind {
    let declared = workspace.source(&request.stub).and_then(|stub| {
        let (text, outline) = stub.parsed().ok()?;
        outline.declaration_at(&stub.path, text, request.position)
    });
    let Some(declared) = declared else { return CodeBehind::Namesakes(Vec::new()) };
    if declared.kind == "interface" {
        return CodeBehind::OnlyAType;
    }
    let mut beside = twins(&request.stub).into_iter().map(|twin| code_in(workspace, &twin, &declared));
    if let Some(found) = beside.find(|found| !found.is_empty()) {
        return CodeBehind::Beside(found);
    }
    let mut scripts = package_of(&request.stub).map(|dir| scripts_in(&dir)).unwrap_or_default();
    // A package often holds one build for each module system, in files named as the stub is.
    scripts.sort_by_cached_key(|file| {
        (file.file_prefix() != request.stub.file_prefix(), file.components().count(), file.clone())
    });
    let scripts = scripts.par_iter().filter(|_| !cancel::is_requested());
    let mut found: Vec<_> = scripts.flat_map_iter(|file| code_in(workspace, file, &declared)).collect();
    found.truncate(MAX_NAMESAKES);
    if found.is_empty() {
        found.extend(whole_module(workspace, &declared));
    }
    CodeBehind::Namesakes(found)
}

/// `export = name` describes what a module assigns to `module.exports`, which needs no name.
fn whole_module(workspace: &Workspace, stub: &Declaration) -> Option<Declaration> {
    workspace
        .source(&stub.file)?
        .text()
        .ok()
        .filter(|text| text.contains(&format!("export = {};", stub.name)))?;
    let mut files = twins(&stub.file);
    files.extend(
        package_of(&stub.file).filter(|_| stub.file.ends_with("index.d.ts")).map(|dir| dir.join("index.js")),
    );
    let source = workspace.source(files.iter().find(|file| file.is_file())?)?;
    let (text, outline) = source.parsed().ok()?;
    let position = outline.position(text, text.rfind("module.exports =")?);
    Some(Declaration { file: source.path.clone(), position, extent: position..position, ..stub.clone() })
}

fn twins(stub: &Path) -> Vec<PathBuf> {
    let name = stub.file_name().unwrap_or_default().to_string_lossy();
    let found = TWINS.iter().find_map(|(ending, extensions)| Some((name.strip_suffix(ending)?, *extensions)));
    let (stem, extensions) = found.unwrap_or_default();
    extensions.iter().map(|extension| stub.with_file_name(format!("{stem}.{extension}"))).collect()
}

/// The installed package that a stub lies in or, for one of `@types`, describes.
fn package_of(stub: &Path) -> Option<PathBuf> {
    let store = stub.ancestors().find(|dir| dir.ends_with("node_modules"))?;
    let mut parts = stub.strip_prefix(store).ok()?.iter().map(|part| part.to_string_lossy());
    let name = match (parts.next()?, parts.next()?) {
        (scope, name) if scope != "@types" => {
            return Some(if scope.starts_with('@') {
                store.join(&*scope).join(&*name)
            } else {
                store.join(&*scope)
            });
        }
        (_, name) => {
            name.split_once("__").map_or(name.to_string(), |(scope, name)| format!("@{scope}/{name}"))
        }
    };
    // pnpm links the packages that it does not put at the top into a store of its own.
    let stores = stub.ancestors().map(|dir| dir.join("node_modules"));
    stores.filter_map(|store| store.join(&name).real_path().ok()).next()
}

fn scripts_in(package: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(package)
        .standard_filters(false)
        .max_filesize(Some(MAX_SCRIPT_BYTES))
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .build();
    let files = walk.take(MAX_PACKAGE_ENTRIES).flatten().map(ignore::DirEntry::into_path);
    files.filter(|file| has_extension(file, &SCRIPTS) && !file.to_string_lossy().contains(".min.")).collect()
}

fn code_in(workspace: &Workspace, file: &Path, stub: &Declaration) -> Vec<Declaration> {
    let Some(source) = file.is_file().then(|| workspace.source(file)).flatten() else { return Vec::new() };
    let (language, word) = (source.language, Word::new(&stub.name, source.language.spelling));
    let may_declare = |text: &&str| word.matches(text).any(|name| (language.may_declare)(text, name));
    let Some((text, outline)) = source.text().ok().filter(may_declare).and_then(|_| source.parsed().ok())
    else {
        return Vec::new();
    };
    let mut found = outline.declarations(file, text, |name| name == stub.name);
    // A bundler may wrap a module in a function, and a compiler may put a method on a prototype.
    found.retain(|code| match stub.containers.last().filter(|_| stub.member) {
        Some(owner) => code.member && code.containers.contains(owner),
        None => !code.member,
    });
    let outermost = found.iter().map(|code| code.containers.len()).min();
    found.retain(|code| Some(code.containers.len()) == outermost);
    found
}
