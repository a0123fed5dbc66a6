//! The name by which a method knows its own object. `self` is only a custom.

use tree_sitter::Node;

use super::SPELLING;
use crate::syntax::Trail;

/// The steps up to the class whose instance, or which itself, a name stands for at the trail's end.
pub fn own_class(text: &str, trail: &Trail, name: &str) -> Option<usize> {
    let class = trail.find(|up| trail.kind(up) == "class_definition")?;
    let is_first_parameter = || {
        let method = (0..class).rfind(|&up| trail.kind(up) == "function_definition");
        method.is_some_and(|up| of_method(text, trail.node(up), trail.node(up + 1)) == Some(name))
    };
    (matches!(name, "self" | "cls") || is_first_parameter()).then_some(class)
}

fn of_method<'a>(text: &'a str, method: Node, parent: Node) -> Option<&'a str> {
    let decorators = &text[parent.start_byte()..method.start_byte()];
    let is_static = parent.kind() == "decorated_definition" && decorators.contains("staticmethod");
    first_parameter(&text[method.byte_range()]).filter(|_| !is_static)
}

/// Of a text that starts with a function's definition.
pub fn first_parameter(definition: &str) -> Option<&str> {
    let mut list = definition.split_once('(')?.1.trim_start();
    while list.starts_with('#') {
        list = list.split_once(['\n', '\r'])?.1.trim_start();
    }
    Some(&list[SPELLING.widen(list, 0..0)]).filter(|name| !name.is_empty())
}
