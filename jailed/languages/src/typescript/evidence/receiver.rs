//! Whose member a name is, where the syntax says so. No compiler follows a constructor function's members.

use messages::ledger::Receiver;
use tree_sitter::Node;

use crate::evidence::Parsed;
use crate::syntax::Trail;
use crate::typescript::SPELLING;
use crate::words::Word;

pub const FUNCTIONS: [&str; 6] = [
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
    "arrow_function",
];
/// In a larger scope, a variable's assignments are not gathered.
const MAX_ASSIGNMENTS_SCOPE_BYTES: usize = 64 << 10;

pub fn of(file: &Parsed, trail: &Trail) -> Option<Receiver> {
    if let Some(class) = own_constructor(file, trail) {
        return Some(Receiver::Own(file.start_of(class)));
    }
    let object = trail.child(1, "object").filter(|_| trail.field(0) == "property")?;
    let maker = match object.kind() {
        "identifier" => variable_maker(file, trail, file.text_of(object)),
        "member_expression" => field_maker(file, object),
        _ => maker(object),
    };
    Some(Receiver::Made(file.start_of(maker?)))
}

/// The constructor function of `this.a`, `A.prototype.a`, or a key in `A.prototype = { a }`.
pub fn own_constructor<'t>(file: &Parsed, trail: &Trail<'t>) -> Option<Node<'t>> {
    if trail.field(0) != "property" {
        let literal = (1..3).find(|&up| trail.kind(up) == "object" && trail.field(0) != "value")?;
        return prototype_literal(file, trail, literal);
    }
    let object = trail.child(1, "object")?;
    let is_this =
        object.kind() == "this" || (object.kind() == "identifier" && is_saved_this(file, trail, object));
    if !is_this {
        return prototype_of(file, object);
    }
    let binds_this = |up| FUNCTIONS[..5].contains(&trail.kind(up)) || trail.kind(up) == "class_body";
    let mut functions = (0..trail.len()).filter(|&up| binds_this(up));
    match object.kind() {
        "this" => this_in(file, trail, functions.next()?),
        _ => this_in(file, trail, functions.next_back()?),
    }
}

/// As `self` is after `const self = this`, in the outermost function around it.
fn is_saved_this(file: &Parsed, trail: &Trail, variable: Node) -> bool {
    let name = file.text_of(variable);
    let outermost = || (0..trail.len()).rfind(|&up| FUNCTIONS.contains(&trail.kind(up)));
    let saves_this = |statement: Node| {
        statement.named_child(0).is_some_and(|it| {
            file.text_of(it.child_by_field_name("name")) == name
                && file.text_of(it.child_by_field_name("value")) == "this"
        })
    };
    matches!(name, "self" | "that" | "_this" | "me")
        && outermost()
            .and_then(|up| trail.child(up, "body"))
            .is_some_and(|body| body.named_children(&mut body.walk()).any(saves_this))
}

/// The constructor function whose instance is `this` in the function so many steps up.
fn this_in<'t>(file: &Parsed, trail: &Trail<'t>, function: usize) -> Option<Node<'t>> {
    let capitalized =
        |name: Option<Node<'t>>| name.filter(|name| file.text_of(*name).starts_with(char::is_uppercase));
    match (trail.kind(function), trail.kind(function + 1)) {
        ("function_declaration", _) => capitalized(trail.child(function, "name")),
        ("method_definition", "object") => prototype_literal(file, trail, function + 1),
        ("function_expression", "variable_declarator") => capitalized(trail.child(function + 1, "name")),
        ("function_expression", "pair") => prototype_literal(file, trail, function + 2),
        ("function_expression" | "generator_function", "assignment_expression") => {
            let target = trail.child(function + 1, "left")?;
            let as_member =
                target.child_by_field_name("object").and_then(|object| prototype_of(file, object));
            as_member.or_else(|| capitalized(trail.child(function, "name")))
        }
        _ => None,
    }
}

fn prototype_of<'t>(file: &Parsed, node: Node<'t>) -> Option<Node<'t>> {
    let is_prototype = file.text_of(node.child_by_field_name("property")) == "prototype";
    node.child_by_field_name("object").filter(|class| is_prototype && class.kind() == "identifier")
}

/// The `A` of `A.prototype = { … }` or `Object.assign(A.prototype, { … })`.
fn prototype_literal<'t>(file: &Parsed, trail: &Trail<'t>, literal: usize) -> Option<Node<'t>> {
    match trail.kind(literal + 1) {
        "assignment_expression" => prototype_of(file, trail.child(literal + 1, "left")?),
        "arguments" if file.text_of(trail.child(literal + 2, "function")) == "Object.assign" => {
            prototype_of(file, trail.node(literal + 1).named_child(0)?)
        }
        _ => None,
    }
}

/// The `A` of `new A()` or `A()`.
fn maker(value: Node) -> Option<Node> {
    let callee = match value.kind() {
        "parenthesized_expression" => return maker(value.named_child(0)?),
        "new_expression" => value.child_by_field_name("constructor")?,
        "call_expression" => value.child_by_field_name("function")?,
        _ => return None,
    };
    Some(callee.child_by_field_name("property").unwrap_or(callee))
}

/// What makes every value that the file gives to a field such as `this.a`, if one thing does.
fn field_maker<'t>(file: &'t Parsed, field: Node) -> Option<Node<'t>> {
    let name = field.child_by_field_name("property").filter(|_| file.text_of(field).starts_with("this."))?;
    let is_direct = field.child_by_field_name("object")?.kind() == "this";
    let word = Word::new(file.text_of(name), SPELLING);
    let values = assigned_values(file, file.tree.root_node(), &word).filter(|_| is_direct)?;
    one_maker(file, values)
}

fn one_maker<'t>(file: &Parsed, values: impl IntoIterator<Item = Node<'t>>) -> Option<Node<'t>> {
    let mut makers = values.into_iter().filter(|value| value.kind() != "null").map(maker);
    let one = makers.next()??;
    makers.all(|other| file.text_of(other) == file.text_of(one)).then_some(one)
}

/// What makes every value of a variable, if one thing does.
fn variable_maker<'t>(file: &'t Parsed, trail: &Trail<'t>, name: &str) -> Option<Node<'t>> {
    let word = Word::new(name, SPELLING);
    for up in 1..trail.len() {
        let binders = ["parameters", "parameter", "left", "initializer"].map(|field| trail.child(up, field));
        let is_binder = FUNCTIONS.contains(&trail.kind(up))
            || trail.kind(up).starts_with("for_")
            || trail.kind(up) == "catch_clause";
        if is_binder && binders.into_iter().any(|binder| word.matches(file.text_of(binder)).next().is_some())
        {
            return None;
        }
        let block = trail.node(up);
        if !matches!(block.kind(), "statement_block" | "program") {
            continue;
        }
        for statement in
            block.named_children(&mut block.walk()).filter(|it| it.kind().ends_with("_declaration"))
        {
            for declarator in statement
                .named_children(&mut statement.walk())
                .filter(|it| it.kind() == "variable_declarator")
            {
                let declared = file.text_of(declarator.child_by_field_name("name"));
                if word.matches(declared).next().is_some() {
                    let is_constant = file.text_of(statement.child(0)) == "const";
                    let first = declarator.child_by_field_name("value");
                    let later = if is_constant { Vec::new() } else { assigned_values(file, block, &word)? };
                    return one_maker(file, first.into_iter().chain(later)).filter(|_| declared == name);
                }
            }
        }
    }
    None
}

fn assigned_values<'t>(file: &'t Parsed, block: Node, variable: &Word) -> Option<Vec<Node<'t>>> {
    let text = Some(file.text_of(block)).filter(|text| text.len() <= MAX_ASSIGNMENTS_SCOPE_BYTES)?;
    let may_assign = |end: usize| text[end..].trim_start().starts_with('=');
    let trails = variable.matches(text).filter(|found| may_assign(found.end));
    let trails = trails.map(|found| file.trail(block.start_byte() + found.start));
    let value = |trail: Trail<'t>| {
        let up = usize::from(trail.field(0) == "property");
        let is_assigned = trail.kind(up + 1) == "assignment_expression" && trail.field(up) == "left";
        trail.child(up + 1, "right").filter(|_| is_assigned)
    };
    Some(trails.filter_map(value).collect())
}
