//! The statements that move, and what would tie them to their file.

use std::ops::Range;

use super::imports::{System, is_for_checker};
use crate::Result;
use crate::flow::{Event, event_of};
use crate::names::{among, in_type};
use crate::scopes::{Kind, Scopes, Use, frame_of};
use crate::source::{Node, Source};
use crate::text::Edit;

/// Calls and decorators that only make a value, by the last part of their name.
const PURE: &str = "Map Set WeakMap WeakSet RegExp Symbol freeze compile frozenset set dict list tuple range object \
    TypeVar ParamSpec NewType namedtuple auto dataclass field property setter deleter getter staticmethod \
    classmethod abstractmethod overload override final wraps cache lru_cache cached_property contextmanager \
    asynccontextmanager total_ordering runtime_checkable unique";
/// These make a value too, and leave nothing behind that other code could miss.
const READERS: &str = "getLogger get_logger getenv get Path resolve join dirname abspath Decimal timedelta require \
    createContext forwardRef memo lazy int float str bool len Number String parseInt";
const OWN_MODULE: &str =
    "__file__ __name__ __package__ __spec__ __doc__ globals __dirname __filename module exports";

pub struct Declaration<'s> {
    pub source: &'s Source,
    pub name: &'s str,
    pub index: usize,
    pub kind: Kind,
    pub is_type: bool,
    /// More than one for overloads, and for a type and a value of one name.
    pub statements: Vec<Node<'s>>,
    pub is_exported_in_place: bool,
    pub is_used_by_rest: bool,
    /// Whether the rest of the file, as it loads, does more than declare things.
    pub rest_acts: bool,
    /// Whether it does, or runs code for a declaration or a bare import. An importer may rely on any of those.
    pub rest_has_effects: bool,
}

impl<'s> Declaration<'s> {
    pub fn at(offset: usize, scopes: &Scopes<'s>, source: &'s Source) -> Result<Self> {
        let is_own = |&index: &usize| {
            scopes.variables[index].scope.is_root() && scopes.variables[index].kind != Kind::Import
        };
        let Some(index) = scopes.variable_at(offset).filter(is_own) else {
            refuse!(
                "line {} declares nothing at the top level of its file. Only such a declaration can move",
                source.line_of(offset)
            );
        };
        let variable = &scopes.variables[index];
        let (name, mut statements) = (variable.name, Vec::new());
        for found in variable.uses.iter().filter(|found| found.declares.is_some() && found.frame.is_root()) {
            let statement = found.node.top_statement();
            let is_inner = |node: Node| {
                node != statement
                    && (node.is_statement()
                        || node.kind().ends_with("pattern")
                        || node.kind() == "pattern_list")
            };
            let declared = scopes
                .within(statement.ids())
                .iter()
                .filter(|other| other.declares.is_some() && other.frame.is_root());
            let mut others = declared.filter_map(|other| other.variable).filter(|&other| other != index);
            if found.node.lineage().any(is_inner)
                || !is_declaration(statement)
                || others.any(|other| scopes.variables[other].scope.is_root())
            {
                refuse!(
                    "the statement at line {} does more than declare `{name}`. Give it a statement of its own",
                    statement.line()
                );
            }
            if statement.has_token("default") {
                refuse!("`{name}` is its file's default export. Export it by name first");
            }
            statements.push(statement);
        }
        let is_rest = |node: Node| !statements.contains(&node.top_statement());
        let mut writes = variable.uses.iter().filter(|found| found.writes());
        let again =
            if variable.kind == Kind::Var { writes.nth(1) } else { writes.find(|found| is_rest(found.node)) };
        if let Some(again) =
            again.or(variable.uses.iter().find(|found| found.writes() && is_rest(found.node)))
        {
            refuse!("line {} assigns `{name}`, which it could not do to an import", again.node.line());
        }
        let is_handed_over = |found: &Use| {
            is_rest(found.node)
                && runs_at_load(found)
                && found.node.inside(&["call", "call_expression", "decorator"]).is_some()
        };
        let rest = || source.root().children().filter(|&statement| is_rest(statement));
        let rest_acts =
            rest().any(acts) || (variable.kind != Kind::Function && variable.uses.iter().any(is_handed_over));
        Ok(Self {
            source,
            name,
            index,
            kind: variable.kind,
            is_type: variable.is_only_a_type(),
            is_exported_in_place: statements.iter().any(|statement| statement.kind() == "export_statement"),
            is_used_by_rest: variable.uses.iter().any(|found| is_rest(found.node))
                || rest().any(|statement| quoted_names(statement).contains(&name)),
            rest_acts,
            rest_has_effects: rest_acts || rest().any(has_quiet_effects),
            statements,
        })
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'s>> {
        self.statements.iter().flat_map(|statement| statement.descendants())
    }

    pub fn uses<'a>(&'a self, scopes: &'a Scopes<'s>) -> impl Iterator<Item = &'a Use<'s>> {
        self.statements.iter().flat_map(|statement| scopes.within(statement.ids()))
    }

    pub fn check(&self, scopes: &Scopes<'s>, keeps_directory: bool) -> Result<()> {
        let name = self.name;
        for node in self.nodes() {
            let is_own_module = scopes
                .at(node)
                .is_some_and(|found| found.variable.is_none() && among(OWN_MODULE, node.text()));
            if is_own_module || (node.kind() == "meta_property" && node.text().starts_with("import")) {
                refuse!("`{}` at line {} would mean the new file", node.text(), node.line());
            }
            let is_loaded = || matches!(node.up().up().child_text("function"), "import" | "require");
            if !keeps_directory
                && (node.kind() == "relative_import"
                    || (node.is(&["string", "template_string"])
                        && node.text()[1..].starts_with('.')
                        && is_loaded()))
            {
                refuse!(
                    "the relative import at line {} would mean another module. Move it to the top of the file first",
                    node.line()
                );
            }
            if let Some(callee) = callee_with_effects(node).filter(|_| is_load_frame(frame_of(node))) {
                refuse!(
                    "declaring `{name}` runs `{callee}` at line {}, which would then run at another time, or never",
                    node.line()
                );
            }
        }
        for found in self.uses(scopes) {
            let Some(variable) =
                found.variable.filter(|&index| index != self.index).map(|index| &scopes.variables[index])
            else {
                continue;
            };
            if !variable.scope.is_root() {
                continue;
            }
            if found.writes() {
                refuse!(
                    "`{name}` assigns `{}` at line {}, which it could not do to an import",
                    variable.name,
                    found.node.line()
                );
            }
            if self.rest_acts
                && runs_at_load(found)
                && matches!(variable.kind, Kind::Var | Kind::Let | Kind::Const)
            {
                refuse!(
                    "`{name}` reads `{}` as the file loads, and would then read it only after the file's other statements have run",
                    variable.name
                );
            }
            let writes = Vec::from_iter(variable.uses.iter().filter(|other| other.writes()));
            let is_snapshot = System::of(self.source) != Some(System::Standard);
            let is_changed = |other: &&&Use| {
                (is_snapshot && !other.frame.is_root())
                    || (runs_at_load(found)
                        && other.node.id > found.node.id
                        && variable.kind != Kind::Function)
            };
            if let Some(write) = writes.iter().find(is_changed) {
                refuse!(
                    "line {} assigns `{}`, and `{name}` would see another value through an import",
                    write.node.line(),
                    variable.name
                );
            }
        }
        Ok(())
    }

    /// A Python base can keep a list of its heirs, and knows only those whose modules have been loaded.
    pub fn may_be_registered(&self) -> bool {
        let mut bases = self.nodes().filter(|node| node.field() == "superclasses").flat_map(Node::children);
        bases.any(|base| !among("object Exception Protocol NamedTuple TypedDict Enum ABC", base.text()))
    }

    /// Each statement, with its comments.
    pub fn extents(&self) -> Vec<Range<usize>> {
        self.statements.iter().map(|&statement| extent(statement)).collect()
    }

    pub fn removals(&self) -> Vec<Edit> {
        removals(self.source, self.extents())
    }
}

/// A statement, with its comments.
pub fn extent(statement: Node) -> Range<usize> {
    let source = statement.source;
    let least = if source.is_python() { statement.end() } else { 0 };
    source.start_with_comments(statement)..source.end_with_comment(statement).max(least)
}

/// Leaves one gap where there were two. The extents are in the text's order.
pub fn removals(source: &Source, extents: Vec<Range<usize>>) -> Vec<Edit> {
    let mut runs = Vec::<Range<usize>>::new();
    for extent in extents {
        match runs.last_mut().filter(|last| source.text[last.end..extent.start].trim().is_empty()) {
            Some(last) => last.end = extent.end,
            None => runs.push(extent),
        }
    }
    let removal = |run| {
        let (mut bytes, nothing) = source.removal(run);
        let (before, after) = (source.text[..bytes.start].trim_end(), source.text[bytes.end..].trim_start());
        let above = if before.is_empty() { 0 } else { source.next_line(before.len()).min(bytes.start) };
        let below = source.line_start(source.text.len() - after.len()).max(bytes.end);
        if after.is_empty() {
            bytes = above..source.text.len();
        } else if before.is_empty() || bytes.start - above >= below - bytes.end {
            bytes.end = below;
        } else {
            bytes.start = above;
        }
        (bytes, nothing)
    };
    runs.into_iter().map(removal).collect()
}

/// What a node runs, unless that only makes a value.
pub fn callee_with_effects(node: Node<'_>) -> Option<&str> {
    let node = Some(node).filter(|&node| event_of(node) == Some(Event::Effect))?;
    let callee = node.child("function").or(node.child("constructor")).or(node.first());
    let callee = callee.map_or("", |callee| callee.child("function").unwrap_or(callee).text());
    Some(callee).filter(|callee| !among(PURE, callee.rsplit('.').next().unwrap_or_default()))
}

fn is_declaration(statement: Node) -> bool {
    let is_assignment = statement.first().is_some_and(|first| {
        first.kind() == "assignment" && first.child("left").is_some_and(|left| left.kind() == "identifier")
    });
    let is_namespace = statement.first().is_some_and(|first| first.kind() == "internal_module");
    is_assignment
        || is_namespace
        || !statement.kind().ends_with("_statement")
        || statement.is(&["export_statement", "type_alias_statement"])
}

/// Whether a top-level statement does more than declare, import or export.
pub fn acts(statement: Node) -> bool {
    let is_main = statement.child_text("condition").contains("__main__");
    let is_export =
        ["module.exports", "exports.", "__all__"].iter().any(|start| statement.text().starts_with(start));
    let has_effect = |node: Node| {
        event_of(node) == Some(Event::Effect)
            && !node.kind().starts_with("import")
            && frame_of(node).is_root()
    };
    !is_declaration(statement)
        && !is_main
        && !is_export
        && !is_for_checker(statement)
        && statement.descendants().any(has_effect)
}

/// As `import "./polyfill"` and `loaded = load_env()` have, though they look like plain declarations.
fn has_quiet_effects(statement: Node) -> bool {
    let source = statement.source;
    let is_bare_import = match source.is_python() {
        true => source.text[statement.end()..source.end_with_comment(statement).max(statement.end())]
            .contains("noqa"),
        false => statement.first().is_some_and(|first| first.field() == "source"),
    };
    let runs_code = |node: Node| {
        callee_with_effects(node)
            .is_some_and(|callee| !among(READERS, callee.rsplit('.').next().unwrap_or_default()))
            && frame_of(node).is_root()
    };
    match statement.kind() {
        "import_statement" | "import_from_statement" => is_bare_import,
        _ => is_declaration(statement) && statement.descendants().any(runs_code),
    }
}

pub fn is_load_frame(frame: Node) -> bool {
    let is_static = frame.is(&["class_definition", "class_static_block"])
        || (frame.kind().ends_with("field_definition") && frame.has_token("static"));
    frame.is_root() || (is_static && is_load_frame(frame_of(frame)))
}

/// Whether loading the file needs the name's value.
pub fn runs_at_load(found: &Use) -> bool {
    let is_unevaluated = found.node.up().kind() == "export_specifier"
        || (found.is_in_type()
            && (!found.node.source.is_python() || found.node.source.has_lazy_annotations()));
    found.reads() && !is_unevaluated && is_load_frame(found.frame)
}

/// The names in Python's quoted types, and in `__all__`.
pub fn quoted_names(statement: Node<'_>) -> Vec<&str> {
    let is_type = |string: &Node| {
        let call = string.up().up().child_text("function");
        let is_listed = statement.text().starts_with("__all__");
        let is_literal = string.lineage().any(|node| {
            node.is(&["subscript", "generic_type"])
                && node.first().is_some_and(|first| first.text().ends_with("Literal"))
        });
        !is_literal
            && (is_listed
                || string.inside(&["type"]).is_some()
                || call.ends_with("cast")
                || string.up().child_text("name") == "bound")
    };
    let strings = statement.descendants().filter(|node| node.source.is_python() && node.kind() == "string");
    strings.filter(is_type).flat_map(|string| in_type(string.text())).collect()
}
