//! The members that JavaScript gives an object without declaring them.
//!
//! An outline leaves these out, or every key of every table would rival the functions of its name.
//! They are sought only for a qualified name that no declaration has.

use std::ops::Range;
use std::path::{Path, PathBuf};

use languages::source::Source;
use languages::syntax::{self, Trail};
use messages::inspect::Declaration;
use messages::names::FindMembers;
use rayon::prelude::*;
use tree_sitter::Node;

use super::PROTOTYPE;
use crate::workspace::Workspace;

const MAX_DEPTH: usize = 64;
/// An object inside one of these still belongs to whatever names the whole, as in `router({ … }) as R`.
const WRAPPERS: [&str; 9] = [
    "object",
    "arguments",
    "call_expression",
    "new_expression",
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
    "type_assertion",
];

struct Member {
    name: usize,
    extent: Range<usize>,
    owners: Vec<String>,
}

pub fn members(workspace: &mut Workspace, request: &FindMembers) -> Vec<Declaration> {
    let source =
        |file: &PathBuf| workspace.source(file).filter(|source| source.language.name == "typescript");
    let sources: Vec<_> = request.files.iter().filter_map(source).collect();
    let in_file = |source: &Source| {
        let (text, outline) = source.parsed().ok()?;
        let describe = |Member { name, extent, owners }| Declaration {
            file: source.path.clone(),
            name: request.name.clone(),
            containers: owners,
            kind: "property".into(),
            member: true,
            owner: None,
            position: outline.position(text, name),
            extent: outline.position(text, extent.start)..outline.position(text, extent.end),
        };
        Some(Vec::from_iter(find(&source.path, text, &request.name)?.into_iter().map(describe)))
    };
    sources.par_iter().flat_map_iter(|source| in_file(source).unwrap_or_default()).collect()
}

fn find(file: &Path, text: &str, name: &str) -> Option<Vec<Member>> {
    let (tree, mut found) = (languages::parse_typescript(file, text)?, Vec::new());
    syntax::visit(&tree, (), |trail, ()| {
        if trail.node(0).named_child_count() > 0 || &text[trail.range()] != name {
            return Some(());
        }
        // A quoted key lies one step further down.
        let key = usize::from(trail.kind(0) == "string_fragment");
        let (whole, owners) = match (trail.kind(key + 1), trail.field(key)) {
            ("pair", "key") | ("method_definition", "name") => {
                (key + 1, owners_of_entry(text, trail, key + 1))
            }
            ("object", _) => (key, owners_of_entry(text, trail, key)),
            ("member_expression", "property")
                if trail.field(1) == "left" && trail.kind(2) == "assignment_expression" =>
            {
                (2, trail.child(1, "object").and_then(|object| path_of(text, trail, object, 2)))
            }
            _ => return None,
        };
        let extent = trail.node(whole).byte_range();
        found.extend(owners.map(|owners| Member { name: trail.range().start, extent, owners }));
        None
    });
    Some(found)
}

/// The names that lead to the object literal around an entry, outermost first.
fn owners_of_entry(text: &str, trail: &Trail, entry: usize) -> Option<Vec<String>> {
    let mut keys = Vec::new();
    for up in entry + 1..entry + MAX_DEPTH {
        let named = match trail.kind(up) {
            "pair" => {
                keys.insert(
                    0,
                    text[trail.child(up, "key")?.byte_range()].trim_matches(['"', '\'']).to_owned(),
                );
                continue;
            }
            "variable_declarator" | "public_field_definition" => trail.child(up, "name")?,
            "assignment_expression" => trail.child(up, "left")?,
            "call_expression" if &text[trail.child(up, "function")?.byte_range()] == "Object.assign" => {
                match trail.child(up, "arguments")?.named_child(0)? {
                    target if target.kind() == "object" => continue,
                    target => target,
                }
            }
            kind if WRAPPERS.contains(&kind) => continue,
            // What a module exports goes by the module's name.
            "export_statement" => return Some(keys),
            _ => return None,
        };
        return Some([path_of(text, trail, named, up)?, keys].concat());
    }
    None
}

/// The names in `a.b.c`. In a constructor, `this` stands for its prototype.
fn path_of(text: &str, trail: &Trail, mut node: Node, from: usize) -> Option<Vec<String>> {
    let spelled = |node: Node| text[node.byte_range()].to_owned();
    let mut path = Vec::new();
    while node.kind() == "member_expression" && path.len() < MAX_DEPTH {
        path.push(spelled(node.child_by_field_name("property")?));
        node = node.child_by_field_name("object")?;
    }
    match node.kind() {
        "identifier" | "property_identifier" => path.push(spelled(node)),
        "this" => path.extend([PROTOTYPE.into(), spelled(constructor(trail, from)?)]),
        _ => return None,
    }
    path.reverse();
    Some(if path.starts_with(&["module".into(), "exports".into()]) { path.split_off(2) } else { path })
}

/// The name of the function or class whose `this` is meant.
fn constructor<'t>(trail: &Trail<'t>, from: usize) -> Option<Node<'t>> {
    let binds_this = ["function_declaration", "function_expression", "method_definition"];
    let up = (from..from + MAX_DEPTH).find(|&up| binds_this.contains(&trail.kind(up)))?;
    match (trail.kind(up), trail.kind(up + 1)) {
        ("method_definition", "class_body") => trail.child(up + 2, "name"),
        ("method_definition", _) => None,
        (_, "variable_declarator") => trail.child(up + 1, "name"),
        _ => trail.child(up, "name"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_belongs_to_whatever_names_its_object() {
        for (text, expected) in [
            ("const a = { x: f(), b: { 'x': 1, c: { x } } } satisfies T", &["a", "a.b", "a.b.c"][..]),
            ("export const a = router({ b: router({ x: p.query(f) }) })", &["a.b"]),
            (
                "function A() { this.x = 1 }; A.x = 2; A.prototype.x = f()",
                &["A.prototype", "A", "A.prototype"],
            ),
            (
                "A.prototype = { x: 1 }; Object.assign(B.prototype, { x() {} })",
                &["A.prototype", "B.prototype"],
            ),
            ("class A { constructor() { this.x = 1 } }", &["A.prototype"]),
            ("module.exports = { x: 1 }", &[""]),
            ("const a = { b: x, c: 'x', d: () => ({ x: 1 }) }; f({ x: 1 }); a.x; const { x } = a", &[]),
        ] {
            let found = find(Path::new("a.ts"), text, "x").unwrap();
            assert_eq!(
                Vec::from_iter(found.iter().map(|member| member.owners.join("."))),
                expected,
                "in {text}"
            );
        }
    }
}
