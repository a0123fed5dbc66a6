//! Roles, declarations and imports from a Python tree.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use messages::inspect::Role;
use tree_sitter::Node;

use super::prefilter::last_word;
use super::receiver::own_class;
use super::{SPELLING, ipython};
use crate::outline::{Binding, DeclarationId, Declared, Outline};
use crate::syntax::{self, KEYWORD, Trail};

/// Functions whose second argument names a member of their first. `object` is `patch.object`.
const MEMBER_NAMERS: [&str; 5] = ["getattr", "setattr", "hasattr", "delattr", "object"];

pub fn build(path: &Path, text: &str) -> Option<Outline> {
    let tree = syntax::parse(&tree_sitter_python::LANGUAGE.into(), ipython::code_of(path, text))?;
    let mut builder =
        Builder { text, outline: Outline::new(text), assigned: HashSet::new(), shared_names: HashSet::new() };
    syntax::visit(&tree, Context::default(), |trail, outer| builder.enter(trail, outer));
    builder.outline.tree = Some(tree);
    if protocol::is_notebook(path) {
        ipython::Translation::of(text).mark_prose(&mut builder.outline);
    }
    Some(builder.outline)
}

#[derive(Clone, Copy, Default)]
struct Context {
    level: Level,
    container: Option<DeclarationId>,
    class: Option<DeclarationId>,
    target: Option<Target>,
    /// Strings here hold names: forward references, or the entries of `__all__`.
    quoted_names: bool,
    /// In the arguments of `Annotated`, where only the first is a type.
    annotated: bool,
    /// In a class whose fields are reached as string keys.
    typed_dict: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Level {
    #[default]
    Module,
    Class,
    Function,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Assigned,
    /// A parameter, a loop's variable and the like.
    Bound,
}

struct Builder<'a> {
    text: &'a str,
    outline: Outline,
    /// Only the first assignment to a name declares it.
    assigned: HashSet<(Option<DeclarationId>, &'a str)>,
    /// Named by `global` or `nonlocal`, so an assignment may be to an outer variable.
    shared_names: HashSet<&'a str>,
}

impl<'a> Builder<'a> {
    fn enter(&mut self, trail: &Trail, outer: Context) -> Option<Context> {
        let mut context = Context { target: target(trail, outer), annotated: false, ..outer };
        context.quoted_names = self.quotes_names(trail, outer);
        let range = trail.range();
        match trail.kind(0) {
            "identifier" => self.identifier(trail, context),
            "comment" => {
                // After an error, what looks like a comment could lie in an f-string.
                let sure =
                    syntax::starts_line(self.text, range.start) && !self.text[range.clone()].contains('{');
                self.outline.mark(range, if sure || !trail.in_error() { Role::Text } else { Role::Unknown });
            }
            "string_content" if context.quoted_names => self.quoted_names(trail),
            "string_content" => self.string(trail),
            KEYWORD | "string_start" | "type_conversion" | "true" | "false" | "none" => {
                self.mark(trail, range, Role::NotASymbol);
            }
            "dotted_name" | "relative_import" if is_module_path(trail) => {
                self.outline.import(range.clone(), range.start);
                if let Some(alias) = trail.child(1, "alias") {
                    let last = range.end - last_word(&self.text[range.clone()]).len();
                    self.outline.aliases.insert(
                        last,
                        Binding { name: alias.byte_range(), exported: context.level == Level::Module },
                    );
                }
                self.mark(trail, range, Role::NotASymbol);
            }
            kind => {
                match kind {
                    "function_definition" | "class_definition" => self.definition(trail, &mut context),
                    "lambda" => context.level = Level::Function,
                    "format_specifier" => self.mark(trail, range, Role::Text),
                    "type_parameter" => context.annotated = self.generic_name(trail.node(1)) == "Annotated",
                    _ => {}
                }
                return Some(context);
            }
        }
        None
    }

    /// A string is text, unless its place makes it a member's name.
    fn string(&mut self, trail: &Trail) {
        let range = trail.range();
        let callee =
            last_word(self.text_of(trail.child(3, "function").filter(|_| trail.kind(2) == "argument_list")));
        let is_key = match (trail.kind(2), trail.field(1)) {
            ("subscript", "subscript") => {
                !["Literal", "Annotated"].contains(&self.generic_name(trail.node(2)))
            }
            place => place == ("pair", "key"),
        };
        if trail.index(1) == 1 && MEMBER_NAMERS.contains(&callee) {
            self.mark(trail, range, Role::Member);
        } else if trail.index(1) == 0 && ["patch", "setattr"].contains(&callee) {
            let last = range.end - last_word(&self.text[range.clone()]).len();
            self.mark(trail, range.start..last, Role::Text);
            self.mark(trail, last..range.end, Role::Member);
        } else {
            self.mark(
                trail,
                range,
                if is_key || (trail.index(1) == 0 && callee == "get") { Role::Quoted } else { Role::Text },
            );
        }
    }

    fn mark(&mut self, trail: &Trail, range: Range<usize>, role: Role) {
        self.outline.mark(range, if trail.in_error() { Role::Unknown } else { role });
    }

    fn text_of(&self, node: Option<Node>) -> &'a str {
        node.map_or("", |node| &self.text[node.byte_range()])
    }

    fn definition(&mut self, trail: &Trail, context: &mut Context) {
        let Some(name) = trail.child(0, "name") else { return };
        let (is_class, member) = (trail.kind(0) == "class_definition", context.level == Level::Class);
        let kind = match (is_class, member) {
            (true, _) => "class",
            (false, true) => "method",
            (false, false) => "function",
        };
        self.assigned.insert((context.container, self.text_of(Some(name))));
        let extent = trail.node(usize::from(trail.kind(1) == "decorated_definition")).byte_range();
        let declared =
            Declared { name: name.byte_range(), extent, kind, member, container: context.container };
        context.container = Some(self.outline.declare(declared));
        if is_class {
            (context.level, context.class) = (Level::Class, context.container);
            context.typed_dict = self.text_of(trail.child(0, "superclasses")).contains("TypedDict");
        } else {
            context.level = Level::Function;
        }
    }

    fn identifier(&mut self, trail: &Trail, context: Context) {
        let name = &self.text[trail.range()];
        let role = match (trail.kind(1), trail.field(0)) {
            ("attribute", "attribute") => {
                let is_own = || own_class(self.text, trail, self.text_of(trail.child(1, "object"))).is_some();
                if context.target == Some(Target::Assigned) && context.class.is_some() && is_own() {
                    self.assign(trail, "field", context.class);
                }
                Role::Member
            }
            ("member_type", _) => Role::Member,
            ("keyword_argument", "name") => Role::Key,
            ("keyword_pattern", _) if trail.index(0) == 0 => Role::Key,
            ("function_definition" | "class_definition", "name") => Role::Declaration,
            ("aliased_import", _) => Role::Import,
            ("dotted_name", _) if trail.field(1) == "name" => {
                if let Some(alias) = trail.child(2, "alias") {
                    let binding =
                        Binding { name: alias.byte_range(), exported: context.level == Level::Module };
                    self.outline.aliases.insert(trail.range().start, binding);
                }
                Role::Import
            }
            ("dotted_name", _) if trail.index(0) > 0 => Role::Member,
            ("global_statement" | "nonlocal_statement", _) => {
                self.shared_names.insert(name);
                Role::Name
            }
            ("ERROR", _) => {
                self.salvage_definition(trail, context);
                Role::Unknown
            }
            _ => match (context.target, context.level) {
                (None, _) => Role::Name,
                (Some(_), Level::Function) if self.shared_names.contains(name) => Role::Name,
                (Some(Target::Bound), _) | (_, Level::Function) => Role::Declaration,
                (Some(Target::Assigned), level) => {
                    self.assign(
                        trail,
                        match level {
                            Level::Class if context.typed_dict => "key",
                            Level::Class => "field",
                            _ => "variable",
                        },
                        context.container,
                    );
                    Role::Declaration
                }
            },
        };
        self.mark(trail, trail.range(), role);
    }

    fn assign(&mut self, trail: &Trail, kind: &'static str, container: Option<DeclarationId>) {
        if self.assigned.insert((container, &self.text[trail.range()])) {
            let statement =
                (1..4).find(|&up| matches!(trail.kind(up), "assignment" | "type_alias_statement"));
            let extent = trail.node(statement.unwrap_or(0)).byte_range();
            self.outline.declare(Declared {
                name: trail.range(),
                extent,
                kind,
                member: kind != "variable",
                container,
            });
        }
    }

    /// A definition that did not parse still declares the name after its keyword.
    fn salvage_definition(&mut self, trail: &Trail, context: Context) {
        let kind = match last_word(self.text[..trail.range().start].trim_end()) {
            "def" => "function",
            "class" => "class",
            _ => return,
        };
        let member = context.level == Level::Class;
        self.outline.declare(Declared {
            name: trail.range(),
            extent: trail.range(),
            kind,
            member,
            container: context.container,
        });
    }

    fn quotes_names(&self, trail: &Trail, outer: Context) -> bool {
        let index = trail.index(0);
        match (trail.kind(1), trail.field(0)) {
            (_, "type" | "return_type" | "type_parameters") | ("type_alias_statement", _) => true,
            ("assignment" | "augmented_assignment", "right") => {
                self.text_of(trail.child(1, "left")) == "__all__"
                    || self.text_of(trail.child(1, "type")).ends_with("TypeAlias")
            }
            ("generic_type", _) => self.generic_name(trail.node(1)) != "Literal",
            ("type_parameter", _) if outer.annotated => index == 0,
            ("subscript", "subscript") => match self.generic_name(trail.node(1)) {
                "Literal" => false,
                "Annotated" => index == 1,
                name => outer.quoted_names || may_be_generic(name),
            },
            ("argument_list", _) if trail.kind(2) == "call" => {
                let callee = self.text_of(trail.child(2, "function"));
                match last_word(callee) {
                    "cast" | "ForwardRef" => index == 0,
                    "TypeVar" | "ParamSpec" | "NewType" | "TypeAliasType" | "assert_type" => index > 0,
                    _ => callee.starts_with("__all__."),
                }
            }
            ("interpolation", _) => false,
            _ => outer.quoted_names,
        }
    }

    /// The `B` of `a.B[c]`.
    fn generic_name(&self, subscripted: Node) -> &'a str {
        last_word(self.text_of(subscripted.child(0)))
    }

    fn quoted_names(&mut self, trail: &Trail) {
        let range = trail.range();
        let content = &self.text[range.clone()];
        let has_literals = content.contains("Literal");
        let (mut start, mut quoted) = (range.start, false);
        for piece in content.split_inclusive(|c| !SPELLING.continues(c)) {
            let role = match () {
                () if quoted && has_literals => Role::Text,
                () if self.text[..start].ends_with('.') => Role::Member,
                () => Role::Name,
            };
            self.mark(trail, start..start + piece.len(), role);
            start += piece.len();
            quoted ^= piece.ends_with(['"', '\'']);
        }
    }
}

fn target(trail: &Trail, outer: Context) -> Option<Target> {
    match (trail.kind(1), trail.field(0)) {
        ("assignment" | "type_alias_statement", "left") => Some(Target::Assigned),
        ("for_statement" | "for_in_clause", "left")
        | ("named_expression" | "default_parameter" | "typed_default_parameter", "name")
        | ("as_pattern" | "except_clause", "alias")
        | ("parameters" | "lambda_parameters" | "typed_parameter", "") => Some(Target::Bound),
        ("generic_type", _) if trail.index(0) > 0 => None,
        ("attribute", "attribute")
        | ("pattern_list" | "tuple_pattern" | "list_pattern" | "list_splat_pattern", _)
        | ("dictionary_splat_pattern" | "as_pattern_target" | "tuple" | "type" | "generic_type", _) => {
            outer.target
        }
        _ => None,
    }
}

fn is_module_path(trail: &Trail) -> bool {
    trail.field(0) == "module_name"
        || trail.kind(1) == "import_statement"
        || (trail.kind(1) == "aliased_import" && trail.kind(2) == "import_statement")
}

/// Tells `Optional["A"]` from `options["a"]` and `OPTIONS["a"]` by convention.
fn may_be_generic(name: &str) -> bool {
    matches!(name, "list" | "dict" | "set" | "frozenset" | "tuple" | "type")
        || (name.trim_start_matches('_').starts_with(char::is_uppercase) && name.contains(char::is_lowercase))
}
