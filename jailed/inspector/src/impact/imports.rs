//! The imports that may name a module, and the files that pass a module on.

use std::path::{Path, PathBuf};

use anyhow::Result;
use languages::exports::{self, beneath};
use languages::source::Source;
use languages::syntax::{ancestors, has_child};
use languages::words::Word;
use languages::{ModuleFit, SoughtModule};
use messages::impact::{FindBarrels, FindImportsOf, ImportOf};
use messages::inspect::{Found, Role, Skipped};
use protocol::Position;
use rayon::prelude::*;
use tree_sitter::Node;

use crate::workspace::Workspace;

/// These stand for their directory.
const INDEXES: [&str; 2] = ["index", "__init__"];

pub fn of(workspace: &mut Workspace, request: &FindImportsOf) -> Result<Option<Found<ImportOf>>> {
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let module = &*request.module;
    let sought = (files.language.name == "typescript").then(|| SoughtModule::new(module, &files.sources));
    let others = files.sources.par_iter().filter(|source| source.path != module);
    let results: Vec<_> = others
        .map(|source| {
            sought.as_ref().map_or_else(|| by_name(source, module), |sought| by_path(source, sought))
        })
        .collect();
    let mut found = Found { items: Vec::new(), skipped: files.skipped };
    let name = Word::new(name_of(module), files.language.spelling);
    let naming =
        files.unserved.iter().filter(|source| !source.places_of(&name).is_ok_and(|all| all.is_empty()));
    found.skipped.extend(naming.map(|source| source.unserved()));
    for result in results {
        match result {
            Ok(imports) => found.items.extend(imports),
            Err(skipped) => found.skipped.push(skipped),
        }
    }
    Ok(Some(found))
}

fn is_index(file: &Path) -> bool {
    file.file_prefix().is_some_and(|stem| INDEXES.iter().any(|index| stem == *index))
}

fn name_of(module: &Path) -> &str {
    let name =
        if is_index(module) { module.parent().and_then(Path::file_name) } else { module.file_prefix() };
    name.and_then(|name| name.to_str()).unwrap_or(INDEXES[0])
}

/// One step in is inside the quotes, or still on the first name.
fn within(path: Position) -> Position {
    Position { character: path.character + 1, ..path }
}

/// A package's `exports` and a path alias can give a script any name, so each import is weighed.
fn by_path(source: &Source, sought: &SoughtModule) -> Result<Vec<ImportOf>, Skipped> {
    let (text, outline) = source.parsed()?;
    let dir = source.path.parent().unwrap_or(&source.path);
    let import = |(path, start): (&str, Position)| {
        let fit = Some(sought.fit(dir, path)).filter(|&fit| fit != ModuleFit::No)?;
        let may_mean_build = fit == ModuleFit::Likely && !path.starts_with('.');
        Some(ImportOf { file: source.path.clone(), position: within(start), may_mean_build })
    };
    Ok(outline.imports(text).filter_map(import).collect())
}

fn by_name(source: &Source, module: &Path) -> Result<Vec<ImportOf>, Skipped> {
    let places = source.places_of(&Word::new(name_of(module), source.language.spelling))?;
    let is_neighbour = is_index(module) && module.parent().is_some_and(|dir| source.path.starts_with(dir));
    if places.is_empty() && !is_neighbour {
        return Ok(Vec::new());
    }
    let (text, outline) = source.parsed()?;
    let named = places.into_iter().map(|place| outline.position(text, place.start));
    let needs_no_import = source.language.evidence.is_some_and(|evidence| evidence.sees_neighbours);
    let named = named.filter(|&at| match outline.syntax(text, at).role {
        Role::NotASymbol | Role::Import => true,
        role => needs_no_import && matches!(role, Role::Name | Role::Member),
    });
    // Its neighbours import it as `.` or `..`.
    let dotted = outline.imports(text).filter(|(path, _)| is_neighbour && path.trim_matches('.').is_empty());
    let import = |position| ImportOf { file: source.path.clone(), position, may_mean_build: false };
    Ok(named.chain(dotted.map(|(_, start)| within(start))).map(import).collect())
}

pub fn barrels(workspace: &mut Workspace, request: &FindBarrels) -> Vec<PathBuf> {
    let files = request.files.iter().filter_map(|(path, places)| Some((workspace.source(path)?, places)));
    let files = Vec::from_iter(files);
    let barrels =
        files.par_iter().filter(|(source, places)| is_index(&source.path) || passes_on(source, places));
    barrels.map(|(source, _)| source.path.clone()).collect()
}

fn passes_on(source: &Source, imports: &[Position]) -> bool {
    let Ok((text, outline)) = source.parsed() else { return false };
    let Some(tree) = source.tree() else { return false };
    let exports = exports::of(&source.path, text, &tree);
    let is_offered = |name: Node| {
        [&exports.locals, &exports.named, &exports.listed]
            .iter()
            .any(|names| names.contains(&text[name.byte_range()]))
    };
    let passes = |statement: Node| match statement.kind() {
        "export_statement" => true,
        "expression_statement" => {
            text[statement.byte_range()].trim_start_matches("module.").starts_with("exports")
        }
        _ => {
            has_child(statement, "wildcard_import")
                || beneath(statement, &["identifier", "shorthand_property_identifier_pattern"])
                    .any(is_offered)
        }
    };
    let root = tree.root_node();
    let statements = imports.iter().filter_map(|&place| {
        let offset = outline.offset(text, place)?;
        ancestors(root.descendant_for_byte_range(offset, offset)?).take_while(|&outer| outer != root).last()
    });
    statements.into_iter().any(passes)
}
