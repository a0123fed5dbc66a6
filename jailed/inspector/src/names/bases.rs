//! Where a class names its bases.

use std::path::Path;

use languages::grammar_for;
use languages::source::Source;
use languages::syntax;
use messages::names::ListBases;
use protocol::Position;
use tree_sitter::Node;

use crate::workspace::Workspace;

/// The nodes that list a class's bases, in each grammar that has inheritance.
const LISTS: [&str; 13] = [
    // Python.
    "argument_list",
    // TypeScript.
    "class_heritage",
    "extends_clause",
    "implements_clause",
    "extends_type_clause",
    // Java, and with the first Ruby.
    "superclass",
    "super_interfaces",
    "extends_interfaces",
    "type_list",
    // C#, C++ and PHP.
    "base_list",
    "base_class_clause",
    "base_clause",
    "class_interface_clause",
];
/// A base's own name, as `B` in `a.B<T>` or `a.B[T]`, lies under the first of these that its node has.
const HEAD_FIELDS: [&str; 4] = ["attribute", "property", "name", "value"];
const NOT_BASES: [&str; 5] =
    ["keyword_argument", "type_arguments", "type_argument_list", "access_specifier", "comment"];

pub fn bases(workspace: &mut Workspace, request: &ListBases) -> Vec<Position> {
    let source = workspace.source(&request.file);
    let find = |source: &Source| {
        let (text, outline) = source.parsed().ok()?;
        let starts = base_names(&request.file, text, outline.offset(text, request.position)?)?;
        Some(starts.into_iter().map(|start| outline.position(text, start)).collect())
    };
    source.as_deref().and_then(find).unwrap_or_default()
}

fn base_names(file: &Path, text: &str, class_name: usize) -> Option<Vec<usize>> {
    let tree = match languages::serving(file)?.name {
        "typescript" => languages::parse_typescript(file, text)?,
        _ => syntax::parse(&(grammar_for(file)?.language)(), languages::ipython::code_of(file, text))?,
    };
    let mut class = tree.root_node().named_descendant_for_byte_range(class_name, class_name + 1)?.parent()?;
    if class.kind() == "variable_declarator" {
        class = class.child_by_field_name("value")?;
    }
    let mut pending = children(class);
    pending.retain(|child| LISTS.contains(&child.kind()));
    pending.reverse();
    let mut starts = Vec::new();
    while let Some(node) = pending.pop() {
        if LISTS.contains(&node.kind()) || node.kind() == "arguments" {
            pending.extend(children(node).into_iter().rev());
        } else if let Some(arguments) =
            node.child_by_field_name("arguments").filter(|_| node.kind().starts_with("call"))
        {
            // A mixin, as in `extends Logged(Base)`, passes on the members of what it is given.
            pending.push(arguments);
        } else if node.named_child_count() == 0 {
            starts.push(node.start_byte());
        } else {
            let head = HEAD_FIELDS.iter().find_map(|field| node.child_by_field_name(field));
            pending.extend(head.or_else(|| children(node).pop()));
        }
    }
    Some(starts)
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !NOT_BASES.contains(&child.kind())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_base_is_found_by_its_own_name() {
        for (file, text, expected) in [
            ("a.py", "class X(A, m.B[T], metaclass=M):\n  f(C)", "AB"),
            ("a.py", "class X: pass", ""),
            ("a.ts", "class X<T> extends m.A<T> implements B, n.C<T> {}", "ABC"),
            ("a.ts", "interface X extends A<T>, B {}", "AB"),
            ("a.js", "const X = class extends Mixin(A) {}", "A"),
            ("a.java", "class X<T> extends m.A<T> implements B, C {}", "ABC"),
            ("a.cs", "class X<T> : m.A<T>, B {}", "AB"),
            ("a.cpp", "class X : public m::A<T>, virtual B {};", "AB"),
            ("a.rb", "class X < M::A\nend", "A"),
            ("a.php", "<?php class X extends \\M\\A implements B {}", "AB"),
        ] {
            let starts = base_names(Path::new(file), text, text.find('X').unwrap()).unwrap();
            assert_eq!(String::from_iter(starts.iter().map(|&at| &text[at..=at])), expected, "in {text}");
        }
    }
}
