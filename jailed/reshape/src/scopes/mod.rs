//! Which variable each name in a file means.

mod python;
mod script;

use std::collections::HashMap;
use std::ops::Range;

use crate::source::{LOOPS, Node, Source};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Parameter,
    /// Lives as long as its function: `var`, and every Python variable.
    Var,
    Let,
    Const,
    Function,
    /// A class, an enum or a namespace: both a value and a type.
    Class,
    Import,
    Type,
    TypeParameter,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// Read, then written.
    Update,
    Delete,
    /// Neither read nor written, as in `var a` or `global a`.
    Mention,
}

#[derive(Clone, Copy)]
pub struct Use<'s> {
    pub node: Node<'s>,
    pub access: Access,
    pub declares: Option<Kind>,
    /// `None` for a global or a built-in.
    pub variable: Option<usize>,
    /// The function, or the file, whose running evaluates it.
    pub frame: Node<'s>,
}

impl Use<'_> {
    pub fn reads(&self) -> bool {
        matches!(self.access, Access::Read | Access::Update | Access::Delete)
    }

    pub fn writes(&self) -> bool {
        matches!(self.access, Access::Write | Access::Update | Access::Delete)
    }

    /// Whether only a type checker looks at it.
    pub fn is_in_type(&self) -> bool {
        let types = ["type", "type_query", "nested_type_identifier", "type_predicate", "asserts"];
        self.node.kind() == "type_identifier" || self.node.inside(&types).is_some()
    }
}

pub struct Variable<'s> {
    pub name: &'s str,
    pub kind: Kind,
    pub scope: Node<'s>,
    /// The name in its first declaration.
    pub declaration: Node<'s>,
    pub uses: Vec<Use<'s>>,
    is_type: bool,
    is_value: bool,
}

impl<'s> Variable<'s> {
    pub fn frame(&self) -> Node<'s> {
        frame_from(self.scope)
    }

    /// Whether it gets one value and keeps it. A `var` in a loop is one variable for all rounds.
    pub fn is_settled(&self) -> bool {
        let is_loop = |node: Node| node.is(&LOOPS) || node.kind() == "for_in_clause";
        let repeats = |found: &&Use| {
            let is_shared = self.kind == Kind::Var || found.node.source.is_python();
            is_shared && found.node.lineage().take_while(|&node| node != self.scope).any(is_loop)
        };
        let mut writes = self.uses.iter().filter(|found| found.writes());
        !writes.next().as_ref().is_some_and(repeats) && writes.next().is_none()
    }

    pub fn is_only_a_type(&self) -> bool {
        !self.is_value
    }

    /// The type that its declaration gives it.
    pub fn annotation(&self) -> Option<Node<'s>> {
        let holders = [
            "variable_declarator",
            "required_parameter",
            "optional_parameter",
            "assignment",
            "typed_parameter",
            "typed_default_parameter",
        ];
        let annotation = Some(self.declaration.up()).filter(|holder| holder.is(&holders))?.child("type")?;
        if annotation.kind() == "type_annotation" { annotation.first() } else { Some(annotation) }
    }
}

pub struct Scopes<'s> {
    pub variables: Vec<Variable<'s>>,
    /// In the text's order.
    pub uses: Vec<Use<'s>>,
    declared: HashMap<(usize, &'s str), usize>,
    /// Python's `global` and `nonlocal` statements, by scope and name.
    redirected: HashMap<(usize, &'s str), Node<'s>>,
}

/// What a name does where it stands, and the scope in which it declares a variable.
type Meaning<'s> = (Access, Option<(Kind, Node<'s>)>);

impl<'s> Scopes<'s> {
    pub fn of(source: &'s Source) -> Self {
        let meaning = if source.is_python() { python::meaning } else { script::meaning };
        let names: Vec<_> =
            source.root().descendants().filter_map(|node| Some((node, meaning(node)?))).collect();
        let redirections =
            names.iter().filter(|(node, _)| node.up().is(&["global_statement", "nonlocal_statement"]));
        let redirected =
            redirections.map(|(node, _)| ((scope_of(*node).id, node.text()), node.up())).collect();
        let mut scopes =
            Self { variables: Vec::new(), uses: Vec::new(), declared: HashMap::new(), redirected };
        for &(node, (_, declares)) in &names {
            declares.inspect(|&(kind, scope)| scopes.declare(node, kind, scope));
        }
        for (node, (access, declares)) in names {
            let scope = declares.map_or_else(|| scope_of(node), |(_, scope)| scope);
            let fits = |variable: &Variable| match node.kind() {
                _ if declares.is_some() || node.up().is(&["export_specifier", "export_statement"]) => true,
                "type_identifier" => variable.is_type,
                _ => variable.is_value,
            };
            let variable = scopes.find(node.text(), scope, fits);
            let found = Use {
                node,
                access,
                declares: declares.map(|(kind, _)| kind),
                variable,
                frame: frame_of(node),
            };
            scopes.uses.push(found);
            variable.inspect(|&variable| scopes.variables[variable].uses.push(found));
        }
        scopes
    }

    fn declare(&mut self, node: Node<'s>, kind: Kind, scope: Node<'s>) {
        let name = node.text();
        let scope = match self.redirected.get(&(scope.id, name)).map(|statement| statement.kind()) {
            Some("global_statement") => node.source.root(),
            Some(_) => return,
            None => scope,
        };
        let index = *self.declared.entry((scope.id, name)).or_insert(self.variables.len());
        if index == self.variables.len() {
            let uses = Vec::new();
            self.variables.push(Variable {
                name,
                kind,
                scope,
                declaration: node,
                uses,
                is_type: false,
                is_value: false,
            });
        }
        let variable = &mut self.variables[index];
        variable.is_type |= matches!(kind, Kind::Class | Kind::Import | Kind::Type | Kind::TypeParameter);
        variable.is_value |= !matches!(kind, Kind::Type | Kind::TypeParameter);
    }

    fn find(&self, name: &str, start: Node<'s>, fits: impl Fn(&Variable) -> bool) -> Option<usize> {
        let mut scope = start;
        loop {
            if self
                .redirected
                .get(&(scope.id, name))
                .is_some_and(|statement| statement.kind() == "global_statement")
            {
                scope = scope.source.root();
            }
            // A Python class's names are hidden from the functions in it.
            let is_hidden = scope != start && scope.kind() == "class_definition";
            let found = self.declared.get(&(scope.id, name)).copied();
            let found = found.filter(|&found| !is_hidden && fits(&self.variables[found]));
            if found.is_some() || scope.is_root() {
                return found;
            }
            scope = scope_of(scope);
        }
    }

    /// What a name would mean in a scope.
    pub fn lookup(&self, name: &str, scope: Node<'s>) -> Option<usize> {
        self.find(name, scope, |_| true)
    }

    /// The uses among some nodes.
    pub fn within(&self, ids: Range<usize>) -> &[Use<'s>] {
        let index = |id| self.uses.partition_point(|found| found.node.id < id);
        &self.uses[index(ids.start)..index(ids.end)]
    }

    pub fn at(&self, node: Node) -> Option<&Use<'s>> {
        self.within(node.id..node.id + 1).first()
    }

    /// The variable whose name starts at an offset.
    pub fn variable_at(&self, offset: usize) -> Option<usize> {
        self.uses.iter().find(|found| found.node.start() == offset)?.variable
    }

    /// The uses of the variable that a name means at the top of the file.
    pub fn top_level_uses(&self, name: &str, source: &'s Source) -> &[Use<'s>] {
        self.lookup(name, source.root()).map_or(&[], |index| &self.variables[index].uses)
    }

    /// A name through which code can reach variables without naming them.
    pub fn reflection(&self, within: Node<'s>) -> Option<Node<'s>> {
        let reflects = |found: &&Use| match (found.node.text(), within.source.is_python()) {
            _ if found.variable.is_some() || found.node.field() != "function" => false,
            ("eval", false) | ("locals", true) => true,
            (name, true) => {
                let given = found.node.up().child("arguments").map_or(0, |list| list.children().count());
                matches!((name, given), ("eval" | "exec", 1) | ("vars" | "dir", 0))
            }
            _ => false,
        };
        let is_with = |node: &Node| node.kind() == "with_statement" && !node.source.is_python();
        let with = within.descendants().find(is_with).and_then(|statement| statement.parts().next());
        self.within(within.ids()).iter().find(reflects).map(|found| found.node).or(with)
    }
}

/// The scope in which a node is evaluated.
pub fn scope_of(node: Node) -> Node {
    let encloses = if node.source.is_python() { python::encloses } else { script::encloses };
    let mut steps = node.lineage().filter(|step| !step.is_root());
    steps.find(|&step| encloses(step, node)).map_or(node.source.root(), Node::up)
}

/// Whether the code in a scope runs at another time than the code around it.
pub fn is_frame(scope: Node) -> bool {
    scope.is_root()
        || if scope.source.is_python() { python::is_frame(scope) } else { script::is_frame(scope) }
}

pub fn frame_of(node: Node) -> Node {
    frame_from(scope_of(node))
}

fn frame_from(mut scope: Node) -> Node {
    while !is_frame(scope) {
        scope = scope_of(scope);
    }
    scope
}

/// The frame that gives `this` and `arguments` their meaning at a node.
pub fn receiver_frame(node: Node) -> Node {
    let mut frame = frame_of(node);
    while frame.kind() == "arrow_function" {
        frame = frame_of(frame);
    }
    frame
}
