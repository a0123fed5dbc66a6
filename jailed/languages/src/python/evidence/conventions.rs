//! The names by which Python's frameworks and runners find code that nothing else names.

use std::path::Path;

use messages::ledger::{Owner, Sort};
use tree_sitter::Node;

use crate::evidence::{Parsed, is_named_as_test, lists};
use crate::python::prefilter::last_word;
use crate::syntax::Trail;

/// Decorators that hand a definition to nothing that outlives them.
const PLAIN_DECORATORS: &str = "staticmethod classmethod property cached_property setter getter deleter overload \
    dataclass final override abstractmethod wraps contextmanager asynccontextmanager cache lru_cache \
    total_ordering runtime_checkable";
/// Decorators that register a definition under its own name, unless they are given another.
const NAMING_DECORATORS: &str = "command group fixture task shared_task tool resource prompt hookimpl hookspec \
    filter tag simple_tag inclusion_tag template_filter template_global template_test action session";
/// These pass a request's or a command line's values by the parameters' names.
const INJECTING_PACKAGES: [&str; 6] = ["fastapi", "typer", "ninja", "litestar", "fastmcp", "strawberry"];
/// The inner classes from which a framework reads a class's options.
pub const OPTIONS: [&str; 2] = ["Meta", "Media"];
/// How the calls end that declare a field of a model, a form or a serializer.
const FIELD_MAKERS: [&str; 5] = ["Field", "Column", "mapped_column", "ForeignKey", "Serializer"];
const HOOK_PREFIXES: &str =
    "visit_ depart_ do_ help_ complete_ handle_ on_ clean_ validate_ resolve_ http_ https_";
/// A file's stem, the names that something looks for in it, and what does.
const FILE_NAMES: [(&str, &str, &str); 7] = [
    ("urls", "urlpatterns app_name handler400 handler403 handler404 handler500", "Django"),
    ("wsgi", "app application", "a WSGI server"),
    ("asgi", "app application", "an ASGI server"),
    ("app", "app application create_app make_app", "the `flask` command"),
    ("__init__", "create_app make_app default_app_config", "a framework"),
    ("", "lambda_handler load_tests makeExtension", "a runner"),
    ("conf", "*", "Sphinx"),
];
/// The same for a directory.
const DIRECTORY_NAMES: [(&str, &str, &str); 4] = [
    ("commands", "Command", "Django"),
    ("migrations", "Migration", "Django"),
    ("templatetags", "register", "Django"),
    ("versions", "upgrade downgrade revision down_revision branch_labels depends_on", "Alembic"),
];

pub struct Decorators<'a>(Vec<&'a str>);

impl<'a> Decorators<'a> {
    pub fn of(file: &Parsed<'a>, definition: Node) -> Self {
        let before = std::iter::successors(definition.prev_named_sibling(), Node::prev_named_sibling);
        let decorators = before.take_while(|node| matches!(node.kind(), "decorator" | "comment"));
        Self(decorators.filter(|node| !node.is_extra()).map(|node| file.text_of(node)).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|text| name_of(text))
    }

    pub fn texts(&self) -> &[&'a str] {
        &self.0
    }

    pub fn registers(&self) -> bool {
        self.registering().next().is_some()
    }

    pub fn registering(&self) -> impl Iterator<Item = &'a str> {
        self.names().filter(|name| !lists(PLAIN_DECORATORS, name))
    }
}

pub fn is_plain_decorator(decorator: &str) -> bool {
    lists(PLAIN_DECORATORS, name_of(decorator))
}

fn name_of(decorator: &str) -> &str {
    last_word(decorator.split(['(', '#']).next().unwrap_or_default().trim_end())
}

pub fn of_decorated(file: &Parsed, definition: Node) -> Option<String> {
    let is_named_otherwise = |text: &str| {
        let arguments = text.split_once('(').map_or("", |(_, arguments)| arguments.trim_start());
        arguments.contains("name=")
            || (arguments.starts_with(['"', '\'']) && name_of(text) != "inclusion_tag")
    };
    let mut decorators = Decorators::of(file, definition).0.into_iter();
    let naming =
        decorators.find(|text| lists(NAMING_DECORATORS, name_of(text)) && !is_named_otherwise(text))?;
    Some(format!("`@{}` registers it under that name", name_of(naming)))
}

pub fn of_top_level(path: &Path, name: &str, sort: Sort) -> Option<String> {
    let stem = path.file_stem()?.to_str()?;
    let dir = path.parent()?.file_name()?.to_str()?;
    let by_file = FILE_NAMES.iter().filter(|(file, ..)| file.is_empty() || *file == stem);
    let mut readers = by_file.chain(DIRECTORY_NAMES.iter().filter(|(known, ..)| *known == dir));
    let is_setting = sort == Sort::Variable && !name.contains(char::is_lowercase) && !name.starts_with('_');
    let reader =
        match readers.find(|(_, names, _)| lists(names, name) || (*names == "*" && sort == Sort::Variable)) {
            Some((.., reader)) => reader,
            None if is_setting && [stem, dir].iter().any(|it| it.contains("settings")) => "a framework",
            None if name.starts_with("pytest_") || (is_named_as_test(path) && is_test_name(name)) => {
                "a test runner"
            }
            None => return None,
        };
    Some(format!("{reader} looks for that name in such a file"))
}

fn is_test_name(name: &str) -> bool {
    ["test", "Test", "setUp", "tearDown", "setup_", "teardown_", "pytestmark"]
        .iter()
        .any(|it| name.starts_with(it))
}

pub fn of_member(path: &Path, name: &str, class: &str) -> Option<String> {
    match () {
        () if is_named_as_test(path) && is_test_name(name) => {
            Some("a test runner looks for such names".into())
        }
        () if OPTIONS.contains(&name) || OPTIONS.contains(&class) => {
            Some("a framework reads such options".into())
        }
        () => None,
    }
}

pub fn of_field(file: &Parsed, trail: &Trail, bases: &[&str]) -> Option<String> {
    let value = trail.child(1, "right").filter(|_| trail.field(0) == "left");
    let maker = last_word(file.text_of(value.and_then(|call| call.child_by_field_name("function"))));
    let reason = match () {
        () if trail.field(0) != "left" || bases.is_empty() => return None,
        () if maker == "auto" && bases.contains(&"StrEnum") => "its value is made from it",
        () if bases.contains(&"Namespace") => "argparse fills it from the option of that name",
        () if FIELD_MAKERS.iter().any(|ending| maker.ends_with(ending)) => {
            "its class keeps it as a column or a key of that name"
        }
        () => return None,
    };
    Some(reason.into())
}

pub fn of_parameter(file: &Parsed, function: Node, parameter: Node) -> Option<String> {
    let (decorators, name) = (Decorators::of(file, function), file.text_of(parameter));
    let is_test =
        is_named_as_test(file.path) && file.text_of(function.child_by_field_name("name")).starts_with("test");
    // An option `--dry-run` fills `dry_run`, and an argument `NAME` fills `name`.
    let spelled = name.replace('_', "-").to_lowercase();
    let is_option = |text: &&str| {
        matches!(name_of(text), "option" | "argument")
            && text.to_lowercase().replace('_', "-").contains(&spelled)
    };
    let imports =
        |package: &&str| file.outline.imports(file.text).any(|(module, _)| module.contains(*package));
    let is_routed =
        || decorators.0.iter().any(|text| text.split('(').next().is_some_and(|it| it.contains('.')));
    let reason = match () {
        () if is_test
            || decorators.names().any(|name| matches!(name, "fixture" | "hookimpl" | "hookspec")) =>
        {
            "a test runner fills it by that name"
        }
        () if file.text.contains("singledispatch")
            && decorators.names().any(|name| name == "register" || name.starts_with("singledispatch")) =>
        {
            "one call passes its keywords to whichever function is registered for a type"
        }
        () if decorators.0.iter().any(is_option) => "a decorator fills it from the option of that name",
        () if decorators.registers() && is_routed() && INJECTING_PACKAGES.iter().any(imports) => {
            "a framework fills it by that name"
        }
        () => return None,
    };
    Some(reason.into())
}

pub fn is_hook(name: &str) -> bool {
    HOOK_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
}

/// The names that frameworks derive from a field which a call declares.
pub fn spellings_of_field(file: &Parsed, trail: &Trail, owner: &Owner) -> Vec<String> {
    let is_declared =
        trail.field(0) == "left" && trail.child(1, "right").is_some_and(|it| it.kind() == "call");
    let forms = ["{}_id", "clean_{}", "validate_{}", "resolve_{}", "get_{}_display"];
    let spell = |form: &str| form.replace("{}", file.text_of(trail.node(0)));
    forms.into_iter().filter(|_| owner.is_data && is_declared).map(spell).collect()
}

/// A visitor finds its method by a class's name, and Django reaches a model's rows by that name in lower case.
pub fn spellings_of_class(file: &Parsed, trail: &Trail) -> Vec<String> {
    if trail.kind(1) != "class_definition" {
        return Vec::new();
    }
    let (name, is_model) =
        (file.text_of(trail.node(0)), file.text_of(trail.child(1, "superclasses")).contains("Model"));
    let lowered = name.to_lowercase();
    let mut spellings = vec![format!("visit_{name}"), format!("visit_{lowered}")];
    spellings.extend(is_model.then(|| format!("{lowered}_set")));
    spellings.dedup();
    spellings
}
