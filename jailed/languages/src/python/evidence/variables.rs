//! Which scope binds a name. In Python that follows from the syntax alone.

use std::collections::{HashMap, HashSet};

use messages::ledger::Variable;
use tree_sitter::Node;

use crate::evidence::Parsed;
use crate::python::SPELLING;
use crate::syntax::Trail;
use crate::words::Word;

const COMPREHENSIONS: [&str; 4] =
    ["list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression"];
const MODULE: u32 = 0;

#[derive(Clone, Copy, PartialEq)]
enum Occurrence {
    Read,
    Bound,
    Imported,
    Global,
    Nonlocal,
}

#[derive(Clone, Copy)]
pub struct Scope {
    /// The steps from the name up to the scope's node.
    pub up: usize,
    id: u32,
    pub is_class: bool,
}

/// Where one name is bound in one file.
#[derive(Default)]
pub struct Bindings {
    /// Whether an import is among the scope's bindings, by scope.
    bound: HashMap<u32, bool>,
    /// By scope, the offset from which the name has a value there.
    set_from: HashMap<u32, usize>,
    /// The scopes where it may be a type, which an annotation can name before it is set.
    types: HashSet<u32>,
    global: HashSet<u32>,
    nonlocal: HashSet<u32>,
    has_star_import: bool,
}

impl Bindings {
    pub fn of(file: &Parsed, name: &str) -> Self {
        let word = Word::new(name, SPELLING);
        let trails = word.matches(file.text).map(|found| file.trail(found.start));
        let found: Vec<_> =
            trails.filter_map(|trail| Some((occurrence(&trail)?, scopes(&trail), trail))).collect();
        let mut bindings = Self { has_star_import: file.text.contains("import *"), ..Self::default() };
        let own = |scopes: &[Scope]| scopes.first().map_or(MODULE, |scope| scope.id);
        for (occurrence, scopes, _) in &found {
            bindings.global.extend((*occurrence == Occurrence::Global).then(|| own(scopes)));
            bindings.nonlocal.extend((*occurrence == Occurrence::Nonlocal).then(|| own(scopes)));
        }
        for (occurrence, scopes, trail) in &found {
            let scope = if bindings.global.contains(&own(scopes)) { MODULE } else { own(scopes) };
            if matches!(occurrence, Occurrence::Bound | Occurrence::Imported)
                && !bindings.nonlocal.contains(&scope)
            {
                *bindings.bound.entry(scope).or_default() |= *occurrence == Occurrence::Imported;
                let from = bindings.set_from.entry(scope).or_insert(usize::MAX);
                *from = set_from(trail).min(*from);
                let is_no_type = trail.kind(1) == "function_definition" || trail.child(1, "type").is_some();
                bindings.types.extend((!is_no_type).then_some(scope));
            }
        }
        bindings
    }

    /// `None` where the name is no variable, nothing in the file binds it, or only running the code tells.
    pub fn variable(&self, trail: &Trail) -> Option<Variable> {
        self.resolve(trail, occurrence(trail)?)
    }

    /// For a name in a string.
    pub fn seen_from(&self, trail: &Trail) -> Option<Variable> {
        self.resolve(trail, Occurrence::Read)
    }

    fn resolve(&self, trail: &Trail, occurrence: Occurrence) -> Option<Variable> {
        let variable = |scope| {
            let is_starred = scope == MODULE && self.has_star_import;
            self.bound
                .get(&scope)
                .map(|&is_imported| Variable { scope, is_imported: is_imported || is_starred })
        };
        for (depth, scope) in scopes(trail).iter().enumerate() {
            match variable(scope.id) {
                // What a class's body binds is out of its methods' sight.
                _ if scope.is_class && depth > 0 => {}
                _ if self.global.contains(&scope.id) => break,
                Some(_) if scope.is_class && occurrence == Occurrence::Read => {
                    let outer = Variable { scope: MODULE, is_imported: self.has_star_import };
                    return self.is_read_before_set(trail, scope).then(|| variable(MODULE).unwrap_or(outer));
                }
                Some(variable) => return Some(variable),
                None => {}
            }
        }
        variable(MODULE)
    }

    /// A class's body reads the module's name until it has set its own, as in `limit = limit`.
    fn is_read_before_set(&self, trail: &Trail, class: &Scope) -> bool {
        let is_around = |kinds: &[&str]| (0..class.up).any(|up| kinds.contains(&trail.kind(up)));
        self.set_from.get(&class.id).is_some_and(|from| trail.range().start < *from)
            && !is_around(&["for_statement", "while_statement"])
            && !(self.types.contains(&class.id) && is_around(&["type", "string", "type_alias_statement"]))
    }

    /// Whether an import may bind the name at the top of the file.
    pub fn may_be_imported(&self) -> bool {
        self.has_star_import || self.bound.get(&MODULE) == Some(&true)
    }

    pub fn is_global(&self, trail: &Trail) -> bool {
        self.variable(trail).is_some_and(|variable| variable.scope == MODULE)
    }

    /// The scope that binds the name, unless it is the module's.
    pub fn scope(&self, trail: &Trail) -> Option<Scope> {
        let variable = self.variable(trail)?;
        scopes(trail).into_iter().find(|scope| scope.id == variable.scope)
    }
}

/// Where a function binds a name, its own parameters and its inner scopes included.
pub fn bindings_in<'t>(file: &'t Parsed, function: Node, name: &str) -> Vec<Trail<'t>> {
    let word = Word::new(name, SPELLING);
    let trails = word.matches(file.text_of(function)).map(|it| file.trail(function.start_byte() + it.start));
    trails.filter(|trail| occurrence(trail).is_some_and(|it| it != Occurrence::Read)).collect()
}

/// Where a binding has given its name a value. A bare annotation gives none.
fn set_from(binding: &Trail) -> usize {
    match binding.kind(1) {
        "assignment" if binding.child(1, "right").is_none() => usize::MAX,
        "assignment" | "function_definition" | "class_definition" => binding.node(1).end_byte(),
        _ => binding.range().end,
    }
}

/// Whether anything but a definition or an import gives a value to a variable or a member of some name.
pub fn is_assigned(file: &Parsed, name: &str, as_member: bool) -> bool {
    let assigns = |trail: Trail| match trail.kind(1) {
        "attribute" => as_member && trail.field(0) == "attribute" && is_target_at(&trail, 1),
        kind if kind.ends_with("_definition") => false,
        _ => binds(&trail) && (!as_member || scopes(&trail).first().is_some_and(|scope| scope.is_class)),
    };
    Word::new(name, SPELLING).matches(file.text).map(|found| file.trail(found.start)).any(assigns)
}

pub fn binds(trail: &Trail) -> bool {
    occurrence(trail) == Some(Occurrence::Bound)
}

/// The steps from a parameter's name up to its function's list of them.
pub fn parameter_list(trail: &Trail) -> Option<usize> {
    let mut up = 0;
    loop {
        match (trail.kind(up + 1), trail.field(up)) {
            ("parameters" | "lambda_parameters", _) => return Some(up + 1),
            ("default_parameter" | "typed_default_parameter", "name")
            | ("typed_parameter" | "list_splat_pattern" | "dictionary_splat_pattern", "") => up += 1,
            _ => return None,
        }
    }
}

fn occurrence(trail: &Trail) -> Option<Occurrence> {
    if trail.kind(0) != "identifier" || trail.in_error() {
        return None;
    }
    let is_first = trail.index(0) == 0;
    Some(match (trail.kind(1), trail.field(0)) {
        ("attribute", "attribute")
        | ("keyword_argument", "name")
        | ("member_type" | "keyword_pattern", _) => {
            return None;
        }
        ("global_statement", _) => Occurrence::Global,
        ("nonlocal_statement", _) => Occurrence::Nonlocal,
        ("aliased_import", "alias") => Occurrence::Imported,
        ("dotted_name", _) if !is_first => return None,
        ("dotted_name", _) => match (trail.kind(2), trail.field(1)) {
            ("import_statement" | "import_from_statement", "name") => Occurrence::Imported,
            ("case_pattern" | "keyword_pattern", _) if trail.node(1).named_child_count() == 1 => {
                Occurrence::Bound
            }
            ("case_pattern" | "keyword_pattern" | "class_pattern" | "union_pattern", _) => Occurrence::Read,
            _ => return None,
        },
        ("function_definition" | "class_definition" | "named_expression", "name")
        | ("splat_pattern", _)
        | ("except_clause", "alias") => Occurrence::Bound,
        ("as_pattern", _) if !is_first => Occurrence::Bound,
        _ if parameter_list(trail).is_some() || is_target(trail) || is_type_parameter(trail) => {
            Occurrence::Bound
        }
        _ => Occurrence::Read,
    })
}

/// Whether the node at the trail's end, or so many steps up, is assigned to.
pub fn is_target_at(trail: &Trail, mut up: usize) -> bool {
    loop {
        match (trail.kind(up + 1), trail.field(up)) {
            ("assignment" | "augmented_assignment" | "for_statement" | "for_in_clause", "left")
            | ("type_alias_statement", "left")
            | ("as_pattern_target" | "delete_statement", _) => return true,
            ("pattern_list" | "tuple_pattern" | "list_pattern" | "list_splat_pattern", _)
            | ("tuple" | "list" | "expression_list" | "parenthesized_expression", _) => up += 1,
            ("type", _) if trail.field(up + 1) == "left" => up += 1,
            _ => return false,
        }
    }
}

fn is_target(trail: &Trail) -> bool {
    is_target_at(trail, 0)
}

fn is_type_parameter(trail: &Trail) -> bool {
    let mut up = 0;
    while matches!(trail.kind(up + 1), "type" | "constrained_type" | "splat_type")
        && (up > 0 || trail.index(0) == 0)
    {
        if trail.kind(up + 1) == "constrained_type" && trail.index(up) > 0 {
            return false;
        }
        up += 1;
    }
    trail.field(up + 1) == "type_parameters"
}

/// From the innermost outwards, without the module.
fn scopes(trail: &Trail) -> Vec<Scope> {
    let own_list = parameter_list(trail);
    let is_walrus = trail.kind(1) == "named_expression" && trail.field(0) == "name";
    let mut scopes = Vec::new();
    for up in 1..trail.len() {
        let (kind, node) = (trail.kind(up), trail.node(up));
        let is_definition = matches!(kind, "function_definition" | "class_definition" | "lambda");
        // A definition's type parameters have a scope of their own, around all of it but its name.
        let has_type_scope =
            is_definition && trail.field(up - 1) != "name" && trail.child(up, "type_parameters").is_some();
        let is_inside = if is_definition {
            trail.field(up - 1) == "body" || own_list == Some(up - 1)
        } else {
            // The first iterable is evaluated outside.
            let is_first_iterable = up >= 2
                && trail.kind(up - 1) == "for_in_clause"
                && trail.index(up - 1) == 1
                && trail.field(up - 2) == "right";
            COMPREHENSIONS.contains(&kind) && !is_first_iterable && !is_walrus
        };
        // No two scopes start at one offset, and each is longer than two bytes.
        let id = node.start_byte() as u32 + 1;
        scopes.extend(is_inside.then_some(Scope { up, id, is_class: kind == "class_definition" }));
        if has_type_scope && (is_type_parameter(trail) || !binds(trail)) {
            scopes.push(Scope { up, id: id + 1, is_class: false });
        }
    }
    scopes
}
