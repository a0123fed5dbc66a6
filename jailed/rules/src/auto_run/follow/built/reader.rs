//! Works out the text that a script's expressions may hold. Scopes and branches are not told apart, so a name
//! holds whatever is given to it anywhere.

use std::collections::{HashMap, HashSet};

use tree_sitter::Node;

use super::uses::Uses;
use super::values::{NEXT_ITEM, OWN_FILE, Value};
use crate::shell::{Language, parse_as};

const MAX_DEPTH: usize = 150;
const MAX_NAME_BYTES: usize = 128;
const MAX_PARENTS: usize = 16;
/// Of a format such as `%s/a.py`.
const MAX_GAPS: usize = 8;
/// The values that are made may add up to this, so that the work is linear in the script.
const VALUE_BYTES_PER_BYTE: usize = 128;
const SPARE_BYTES: usize = 256 * 1024;

pub(super) struct Reader<'a> {
    source: &'a str,
    pub uses: Uses,
    variables: HashMap<&'a str, Value>,
    /// The first names of the functions and modules that are known here by another.
    pub aliases: HashMap<&'a str, &'a str>,
    pub own_functions: HashSet<&'a str>,
    depth: usize,
    bytes_left: usize,
}

/// Also gives how many bytes of values that took.
pub(super) fn read(language: Language, source: &str) -> (Uses, usize) {
    let Some(tree) = parse_as(language, source, true) else {
        return (Uses { is_partial: true, ..Uses::default() }, 0);
    };
    let budget = source.len() * VALUE_BYTES_PER_BYTE + SPARE_BYTES;
    let (uses, variables, aliases, own_functions) = Default::default();
    let mut reader = Reader { source, uses, variables, aliases, own_functions, depth: 0, bytes_left: budget };
    // A function may use a name that is set further down, so the first pass only learns the names.
    reader.value(tree.root_node());
    reader.uses = Uses::default();
    let first_pass = budget - std::mem::replace(&mut reader.bytes_left, budget);
    reader.value(tree.root_node());
    (reader.uses.finish(), first_pass + budget - reader.bytes_left)
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub(super) fn field<'t>(node: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    names.iter().find_map(|name| node.child_by_field_name(name))
}

impl<'a> Reader<'a> {
    /// Empty for what is too long to be a name.
    pub fn name(&self, node: Option<Node>) -> &'a str {
        let text = node.and_then(|node| self.source.get(node.byte_range()));
        text.filter(|text| text.len() <= MAX_NAME_BYTES).unwrap_or_default()
    }

    pub fn value(&mut self, node: Node) -> Value {
        if self.depth == MAX_DEPTH || self.bytes_left == 0 {
            self.uses.is_partial = true;
            return Value::unknown();
        }
        self.depth += 1;
        let value = self.evaluate(node);
        self.depth -= 1;
        self.bytes_left = self.bytes_left.saturating_sub(value.bytes());
        self.uses.built.extend(value.choices());
        value
    }

    pub fn value_of(&mut self, node: Node, fields: &[&str]) -> Value {
        field(node, fields).map_or_else(Value::unknown, |child| self.value(child))
    }

    fn values(&mut self, node: Node) -> Vec<Value> {
        let values = children(node).into_iter().map(|child| self.value(child)).collect();
        self.afforded(values)
    }

    /// Pays for joining the values. Past the budget, none of them is known.
    pub fn afforded(&mut self, values: Vec<Value>) -> Vec<Value> {
        self.bytes_left = self.bytes_left.saturating_sub(Value::bytes_to_join(&values));
        self.uses.is_partial |= self.bytes_left == 0;
        if self.bytes_left == 0 { vec![Value::unknown()] } else { values }
    }

    pub fn assign(&mut self, name: &'a str, value: &Value) {
        let all = self.variables.get(name).map_or_else(|| value.clone(), |held| held.or(value));
        self.bytes_left = self.bytes_left.saturating_sub(all.bytes());
        self.variables.extend((!name.is_empty()).then_some((name, all)));
    }

    fn evaluate(&mut self, node: Node) -> Value {
        match node.kind() {
            "identifier" | "attribute" | "member_expression" => self.named(node),
            "call" | "call_expression" | "new_expression" => self.call(node),
            "string" | "template_string" => self.string(node),
            "concatenated_string" => Value::joined(&self.values(node), ""),
            "list" | "tuple" | "set" | "array" => Value::joined(&self.values(node), NEXT_ITEM),
            "binary_operator" | "binary_expression" | "boolean_operator" => self.operation(node),
            "conditional_expression" | "ternary_expression" => {
                let mut values = self.values(node);
                let condition = usize::from(node.kind() == "conditional_expression");
                if condition < values.len() {
                    values.remove(condition);
                }
                Value::any_of(values.iter().flat_map(Value::choices))
            }
            "parenthesized_expression"
            | "await"
            | "await_expression"
            | "list_splat"
            | "spread_element"
            | "interpolation"
            | "template_substitution"
            | "as_expression"
            | "non_null_expression" => self.values(node).into_iter().next().unwrap_or_else(Value::unknown),
            "subscript" | "subscript_expression" => self.subscript(node),
            _ => {
                self.statement(node);
                Value::unknown()
            }
        }
    }

    fn statement(&mut self, node: Node) {
        let target = self.name(field(node, &["left", "name", "key"]));
        match node.kind() {
            "assignment" | "assignment_expression" | "variable_declarator" => {
                let value = self.value_of(node, &["right", "value"]);
                self.assign(target, &value);
                let text = self.name(field(node, &["right", "value"]));
                if let Some((_, function)) = text.split_once("promisify(") {
                    let function = function.trim_end_matches(')').rsplit('.').next().unwrap_or_default();
                    self.aliases.insert(target, function);
                }
                field(node, &["name"]).filter(|it| it.kind() != "identifier").map(|it| self.value(it));
            }
            "augmented_assignment" | "augmented_assignment_expression" => {
                let value = self.operation(node);
                self.assign(target, &value);
            }
            "for_statement" | "for_in_statement" if field(node, &["right"]).is_some() => {
                let item = self.value_of(node, &["right"]).item();
                self.assign(target, &item);
                self.value_of(node, &["body"]);
                self.value_of(node, &["alternative"]);
            }
            "as_pattern" => {
                let value = self.values(node).into_iter().next().unwrap_or_else(Value::unknown);
                self.assign(self.name(field(node, &["alias"])), &value);
            }
            "aliased_import" | "import_specifier" | "pair_pattern" => {
                let alias = self.name(field(node, &["alias", "value"]));
                self.aliases.extend((!alias.is_empty()).then_some((alias, target)));
            }
            "keyword_argument" | "pair" if target == "cwd" => {
                let value = self.value_of(node, &["value"]);
                self.uses.working_directories.extend(value.choices());
            }
            kind => {
                if matches!(kind, "function_definition" | "function_declaration") {
                    self.own_functions.insert(target);
                }
                // A parameter may hold anything, whatever a variable of that name holds elsewhere.
                if let Some(parameters) = field(node, &["parameters", "parameter"]) {
                    for parameter in children(parameters).into_iter().chain([parameters]) {
                        let name = children(parameter).first().copied().unwrap_or(parameter);
                        self.assign(self.name(Some(name)), &Value::unknown());
                    }
                }
                children(node).into_iter().for_each(|child| _ = self.value(child));
            }
        }
    }

    fn named(&mut self, node: Node) -> Value {
        match self.name(Some(node)) {
            "__file__" | "__filename" | "import.meta.url" | "import.meta.filename" => Value::of(OWN_FILE),
            "__dirname" | "import.meta.dirname" | "import.meta.dir" => Value::of(OWN_FILE).beneath(".."),
            "sys.executable" => Value::of("python"),
            "process.execPath" => Value::of("node"),
            name if self.variables.contains_key(name) => self.variables[name].clone(),
            _ => {
                let object = self.value_of(node, &["object"]);
                match self.name(field(node, &["attribute", "property"])) {
                    "parent" => object.beneath(".."),
                    "href" | "pathname" | "parents" => object,
                    _ => Value::unknown(),
                }
            }
        }
    }

    fn string(&mut self, node: Node) -> Value {
        let part = |child: Node| match child.kind() {
            "string_start" | "string_end" => Value::of(""),
            "interpolation" | "template_substitution" => self.value(child),
            _ => Value::of(self.source.get(child.byte_range()).unwrap_or_default()),
        };
        let parts = children(node).into_iter().map(part).collect();
        Value::joined(&self.afforded(parts), "")
    }

    fn operation(&mut self, node: Node) -> Value {
        let parts = [self.value_of(node, &["left"]), self.value_of(node, &["right"])];
        let is_list = |name| field(node, &[name]).is_some_and(|it| it.kind() == "list");
        match self.name(field(node, &["operator"])) {
            "/" | "/=" => Value::path(&parts),
            "+" | "+=" => {
                Value::joined(&parts, if is_list("left") || is_list("right") { NEXT_ITEM } else { "" })
            }
            "%" => parts[0].combine(&parts[1], |format, list| {
                list.split(NEXT_ITEM)
                    .take(MAX_GAPS)
                    .fold(format.to_owned(), |text, item| text.replacen("%s", item, 1))
            }),
            "or" | "||" | "??" => parts[0].or(&parts[1]),
            _ => Value::unknown(),
        }
    }

    fn subscript(&mut self, node: Node) -> Value {
        let whole = self.value_of(node, &["value", "object"]);
        self.value_of(node, &["subscript", "index"]);
        let is_parents = self.name(field(node, &["value"])).ends_with(".parents");
        match self.name(field(node, &["subscript"])).parse::<usize>() {
            Ok(index) if is_parents && index < MAX_PARENTS => whole.beneath(&vec![".."; index + 1].join("/")),
            _ => whole.item(),
        }
    }
}
