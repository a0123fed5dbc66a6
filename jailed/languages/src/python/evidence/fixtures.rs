//! Which fixture pytest passes for a parameter, by the rules that it follows itself.

use tree_sitter::Node;

use super::conventions::Decorators;
use super::profile::{bases, definitions};
use super::variables::Bindings;
use crate::evidence::{Parsed, is_named_as_test};
use crate::python::SPELLING;
use crate::words::Word;

/// How far after `parametrize(` the names that it fills may stand.
const PARAMETRIZED_NAMES_BYTES: usize = 200;

/// Where a test looks for its fixtures.
pub struct Lookup<'a> {
    /// The test's own file, and then each `conftest.py` above it, nearest first.
    pub files: &'a [&'a Parsed<'a>],
    pub class: Option<Node<'a>>,
}

impl<'a> Lookup<'a> {
    /// `None` where the syntax cannot tell, as for a fixture that is imported, inherited or a plugin's.
    pub fn find(&self, name: &str) -> Option<(&'a Parsed<'a>, Node<'a>)> {
        if self.files.iter().any(|file| may_parametrize(file, name)) {
            return None;
        }
        if let Some(class) = self.class {
            let own = named(self.files[0], definitions(class), name);
            if !own.is_empty() || !bases(class).is_empty() {
                return sole_fixture(self.files[0], &own);
            }
        }
        for &file in self.files {
            let root = file.tree.root_node();
            let statements = Vec::from_iter(root.named_children(&mut root.walk()));
            let unwrapped =
                statements.into_iter().map(|it| it.child_by_field_name("definition").unwrap_or(it));
            let found = named(file, unwrapped.collect(), name);
            let is_given_by_argument =
                ["name=\"", "name='"].iter().any(|it| file.text.contains(&format!("{it}{name}")));
            if is_given_by_argument || Bindings::of(file, name).may_be_imported() {
                return None;
            }
            if !found.is_empty() {
                return sole_fixture(file, &found);
            }
        }
        None
    }
}

/// The statements that define or assign a name, or that may hold one that does.
fn named<'t>(file: &Parsed, mut statements: Vec<Node<'t>>, name: &str) -> Vec<Node<'t>> {
    statements.retain(|statement| match statement.child_by_field_name("name") {
        Some(own) => file.text_of(own) == name,
        None => {
            let text = file.text_of(*statement);
            text.starts_with(&format!("{name} =")) || text.contains(&format!("def {name}("))
        }
    });
    statements
}

fn sole_fixture<'a>(file: &'a Parsed<'a>, found: &[Node<'a>]) -> Option<(&'a Parsed<'a>, Node<'a>)> {
    let [function] = *found else { return None };
    let decorators = Decorators::of(file, function);
    let is_plain = decorators.names().eq(["fixture"]) && !decorators.texts()[0].contains("name=");
    // What an asynchronous one gives depends on a plugin.
    (is_plain && file.text_of(function).starts_with("def")).then_some((file, function))
}

fn may_parametrize(file: &Parsed, name: &str) -> bool {
    let word = Word::new(name, SPELLING);
    file.text.split("parametrize(").skip(1).any(|rest| {
        let rest = rest[..rest.floor_char_boundary(PARAMETRIZED_NAMES_BYTES)].trim_start();
        let names = match rest.chars().next() {
            Some(quote @ ('"' | '\'')) => rest[1..].split_once(quote),
            Some('(' | '[') => rest.split_once([')', ']']),
            _ => None,
        };
        names.is_none_or(|(names, _)| word.matches(names).next().is_some())
    })
}

/// Whether pytest alone fills a function's parameters. Another decorator, such as `patch`, may fill them too.
pub fn is_filled_by_pytest(file: &Parsed, function: Node) -> bool {
    let decorators = Decorators::of(file, function);
    let is_test = file.text_of(function.child_by_field_name("name")).starts_with("test");
    is_named_as_test(file.path)
        && (is_test || decorators.names().any(|name| name == "fixture"))
        && has_only_marks(file, function)
}

pub fn has_only_marks(file: &Parsed, definition: Node) -> bool {
    let is_pytests = |text: &&str| ["@pytest.", "@mark.", "@fixture"].iter().any(|it| text.starts_with(it));
    Decorators::of(file, definition).texts().iter().all(is_pytests)
}

/// The parameters that have neither a type nor a default.
pub fn requests<'a>(file: &Parsed<'a>, function: Node) -> Vec<&'a str> {
    let Some(list) = function.child_by_field_name("parameters") else { return Vec::new() };
    let mut cursor = list.walk();
    let plain = list.named_children(&mut cursor).filter(|it| it.kind() == "identifier");
    plain.map(|name| file.text_of(name)).filter(|name| *name != "self").collect()
}
