//! Reads import statements, in each module system.

use crate::source::{Node, Source};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    /// ECMAScript modules.
    Standard,
    /// CommonJS.
    Common,
    Python,
}

impl System {
    /// `None` for a script.
    pub fn of(source: &Source) -> Option<Self> {
        let is_common = |node: Node| {
            node.kind() == "identifier" && matches!(node.text(), "require" | "module" | "exports")
        };
        if source.is_python() {
            Some(Self::Python)
        } else if source
            .root()
            .children()
            .any(|statement| statement.is(&["import_statement", "export_statement"]))
        {
            Some(Self::Standard)
        } else {
            source.root().descendants().any(is_common).then_some(Self::Common)
        }
    }
}

pub struct Import<'s> {
    pub statement: Node<'s>,
    /// The module's path, with its quotes if it has any.
    pub path: Node<'s>,
    pub items: Vec<Item<'s>>,
    /// Only a type checker follows it.
    pub is_type: bool,
    /// It takes every name, unnamed.
    pub is_star: bool,
}

#[derive(Clone, Copy)]
pub struct Item<'s> {
    pub node: Node<'s>,
    /// The name in the other module, or [`WHOLE`] or [`DEFAULT`].
    pub name: &'s str,
    pub local: &'s str,
}

const WHOLE: &str = "*";
const DEFAULT: &str = "*default";

/// An import to add.
#[derive(Clone)]
pub struct Wanted {
    pub module: String,
    /// As it is written in the statement.
    pub item: String,
    pub is_named: bool,
    pub is_type: bool,
    pub is_reexport: bool,
}

impl Wanted {
    pub fn named(module: String, name: &str, is_type: bool) -> Self {
        Self { module, item: name.into(), is_named: true, is_type, is_reexport: false }
    }
}

impl Item<'_> {
    pub fn is_named(&self) -> bool {
        !self.name.starts_with(WHOLE)
    }
}

impl<'s> Import<'s> {
    pub fn module(&self) -> &'s str {
        self.path.text().trim_matches(['"', '\''])
    }

    pub fn is_reexport(&self) -> bool {
        self.statement.kind() == "export_statement"
    }

    /// Whether it runs when its file is loaded.
    pub fn loads(&self) -> bool {
        let is_in_function = self
            .statement
            .lineage()
            .skip(1)
            .any(|node| node.child("parameters").is_some() || node.kind() == "arrow_function");
        !self.is_type && !is_in_function
    }

    /// Whether it stands at the top level, under no condition but `TYPE_CHECKING`.
    pub fn is_plain(&self) -> bool {
        self.statement.up().is_root() || (self.is_type && self.statement.up().up().up().is_root())
    }

    pub fn wanted(&self, item: &Item, module: String) -> Wanted {
        Wanted {
            module,
            item: item.node.text().into(),
            is_named: item.is_named(),
            is_type: self.is_type,
            is_reexport: self.is_reexport(),
        }
    }
}

/// A file's imports, at any depth.
pub fn imports(source: &Source) -> Vec<Import<'_>> {
    source.root().descendants().flat_map(imports_of).collect()
}

/// None unless the node is an import statement.
pub fn imports_of(node: Node) -> Vec<Import> {
    if node.source.is_python() {
        python(node)
    } else {
        Vec::from_iter(standard(node).or_else(|| common(node)))
    }
}

pub fn is_for_checker(statement: Node) -> bool {
    statement.kind() == "if_statement"
        && statement.child_text("condition").rsplit('.').next() == Some("TYPE_CHECKING")
        && !statement.child_text("condition").contains(' ')
}

fn python(statement: Node) -> Vec<Import> {
    if !statement.is(&["import_statement", "import_from_statement"]) {
        return Vec::new();
    }
    let is_type = statement.up().field() == "consequence" && is_for_checker(statement.up().up());
    let items = statement.children().filter(|child| child.field() == "name").map(|node| {
        let name = node.child("name").unwrap_or(node).text();
        Item {
            node,
            name,
            local: node.child("alias").map_or(name.split('.').next().unwrap_or(name), Node::text),
        }
    });
    let Some(path) = statement.child("module_name") else {
        let whole = |item: Item<'_>| item.node.child("name").unwrap_or(item.node).id;
        let import = |item| Import {
            statement,
            path: Node { id: whole(item), ..statement },
            items: vec![Item { name: WHOLE, ..item }],
            is_type,
            is_star: false,
        };
        return items.map(import).collect();
    };
    let is_star = statement.children().any(|child| child.kind() == "wildcard_import");
    vec![Import { statement, path, items: items.collect(), is_type, is_star }]
}

fn standard<'s>(statement: Node<'s>) -> Option<Import<'s>> {
    let path =
        Some(statement).filter(|node| node.is(&["import_statement", "export_statement"]))?.child("source")?;
    let item = |node: Node<'s>| match node.kind() {
        "import_specifier" | "export_specifier" => Some(Item {
            node,
            name: node.child_text("name"),
            local: node.child("alias").or(node.child("name"))?.text(),
        }),
        "namespace_import" => Some(Item { node, name: WHOLE, local: node.first()?.text() }),
        "identifier" if node.up().kind() == "import_clause" => {
            Some(Item { node, name: DEFAULT, local: node.text() })
        }
        _ => None,
    };
    let is_star =
        statement.has_token("*") || statement.children().any(|child| child.kind() == "namespace_export");
    Some(Import {
        statement,
        path,
        items: statement.descendants().filter_map(item).collect(),
        is_type: statement.has_token("type"),
        is_star,
    })
}

/// `const a = require("b")` and `const { a } = require("b")`.
fn common<'s>(statement: Node<'s>) -> Option<Import<'s>> {
    let is_sole =
        statement.is(&["lexical_declaration", "variable_declaration"]) && statement.children().count() == 1;
    let declarator = statement.first().filter(|_| is_sole)?;
    let call = declarator.child("value").filter(|value| value.child_text("function") == "require")?;
    let path = call.child("arguments")?.first().filter(|path| path.kind() == "string")?;
    let target = declarator.child("name")?;
    let item = |node: Node<'s>| match node.kind() {
        "shorthand_property_identifier_pattern" => Some(Item { node, name: node.text(), local: node.text() }),
        "pair_pattern" => {
            let local = node.child("value").filter(|value| value.kind() == "identifier")?;
            Some(Item { node, name: node.child_text("key"), local: local.text() })
        }
        _ => None,
    };
    let items = match target.kind() {
        "identifier" => vec![Item { node: target, name: WHOLE, local: target.text() }],
        _ => target.children().map(item).collect::<Option<_>>()?,
    };
    Some(Import { statement, path, items, is_type: false, is_star: false })
}
