//! The answers that impact needs: a file's parts, the users of a symbol, and the imports of a module.

pub mod imports;

use std::collections::BTreeMap;

use anyhow::Result;
use languages::source::Source;
use messages::impact::{FindUsers, ListParts, Part, Sort, Users};
use messages::inspect::{Declaration, ListDeclarations};
use messages::usage::FindEnclosing;
use protocol::Position;

use crate::workspace::Workspace;
use crate::{search, usage};

pub fn parts(workspace: &mut Workspace, request: ListParts) -> Result<Vec<Part>> {
    let declared = search::file_declarations(workspace, &ListDeclarations { file: request.file })?;
    Ok(sorted(workspace, declared))
}

pub fn users(workspace: &mut Workspace, request: FindUsers) -> Users {
    let request = FindEnclosing { files: request.files };
    let declared = usage::enclosing(workspace, &request);
    let mut extents = BTreeMap::<_, Vec<_>>::new();
    declared.iter().for_each(|found| extents.entry(&found.file).or_default().push(&found.extent));
    let loose = request.files.iter().filter(|(file, places)| {
        let extents = extents.get(file).map_or(&[][..], Vec::as_slice);
        places.iter().any(|place| !extents.iter().any(|extent| extent.contains(place)))
    });
    let modules = loose.map(|(file, _)| file.clone()).collect();
    let mut parts = sorted(workspace, declared);
    let places = BTreeMap::from_iter(request.files.iter().map(|(file, places)| (file, places)));
    for Part { sort, declaration } in parts.iter_mut().filter(|part| part.sort == Sort::Value) {
        let within = places.get(&declaration.file).into_iter().flat_map(|places| places.iter());
        let mut within = within.filter(|place| declaration.extent.contains(place));
        let source = workspace.source(&declaration.file);
        // A variable whose callback has the use, as in `memo(() => draw())`, is a caller like any function.
        if source.is_some_and(|source| within.all(|place| is_in_function(&source, *place) == Some(true))) {
            *sort = Sort::Plain;
        }
    }
    Users { parts, modules }
}

fn is_in_function(source: &Source, place: Position) -> Option<bool> {
    const FUNCTIONS: [&str; 4] = ["arrow_function", "function_expression", "method_definition", "lambda"];
    let ((text, outline), tree) = (source.parsed().ok()?, source.tree()?);
    let offset = outline.offset(text, place)?;
    let node = tree.root_node().descendant_for_byte_range(offset, offset)?;
    Some(languages::syntax::ancestors(node).any(|outer| FUNCTIONS.contains(&outer.kind())))
}

fn sorted(workspace: &mut Workspace, declared: Vec<Declaration>) -> Vec<Part> {
    let part = |declaration: Declaration| {
        let sort = workspace.source(&declaration.file).and_then(|source| sort_of(&source, &declaration));
        Part { sort: sort.unwrap_or(Sort::Plain), declaration }
    };
    declared.into_iter().map(part).collect()
}

fn sort_of(source: &Source, declaration: &Declaration) -> Option<Sort> {
    let (text, outline) = source.parsed().ok()?;
    let Declaration { name, kind, member, containers, position, .. } = declaration;
    let is_type_alias =
        text[..outline.offset(text, *position)?].trim_end_matches([' ', '\t']).ends_with("type");
    let initializes =
        source.language.name == "python" && ["__init__", "__new__", "__post_init__"].contains(&&**name);
    Some(match () {
        () if kind == "constructor" || (*member && initializes) => Sort::Constructor,
        () if containers.is_empty() && (kind == "variable" || (kind == "class" && is_type_alias)) => {
            Sort::Value
        }
        () => Sort::Plain,
    })
}
