//! What can reach a Python declaration without naming it.

use std::path::Path;

use messages::usage::Reach;
use tree_sitter::{Node, Tree};

use super::evidence::{OPTIONS, bases, is_mangled, is_marker, is_plain_decorator};
use crate::disk;
use crate::syntax::{ancestors, holds_outside};

const MAX_INDEX_BYTES: u64 = 1 << 20;
const SETUP_FILES: [&str; 2] = ["setup.py", "setup.cfg"];
/// Names that runners and frameworks look for.
const ENTRY_NAMES: [&str; 8] =
    ["main", "setup", "handler", "lambda_handler", "app", "application", "create_app", "load_tests"];
/// Files whose every name a tool may read.
const ENTRY_FILES: [&str; 7] = ["conf", "config", "settings", "conftest", "noxfile", "fabfile", "tasks"];
const TEST_PREFIXES: [&str; 7] = ["test", "Test", "setUp", "tearDown", "setup_", "teardown_", "pytest"];

pub fn of(path: &Path, text: &str, tree: &Tree, names: &[usize]) -> Option<Vec<Option<Reach>>> {
    let stem = path.file_stem()?.to_str()?;
    let file = File {
        text,
        is_published: is_published(path),
        is_internal: is_internal(path, stem),
        is_entry: ENTRY_FILES.contains(&stem.rsplit('.').next()?),
        is_index: stem == "__init__",
        looks_up_globals: ["globals()", "locals()", "eval(", "exec(", "sys.modules["]
            .iter()
            .any(|call| text.contains(call)),
        looks_up_members: text.split("getattr(").skip(1).any(takes_any_name)
            || ["in dir(", "getmembers("].iter().any(|call| text.contains(call)),
    };
    let is_stub = path.extension()?.eq_ignore_ascii_case("pyi");
    let name_at = |offset: usize| {
        tree.root_node().named_descendant_for_byte_range(offset, offset + 1).filter(|_| !is_stub)
    };
    Some(names.iter().map(|&offset| file.reach(name_at(offset)?)).collect())
}

/// Of what follows `getattr(`. Where a string spells the name or a part of it, the ledger judges that string.
fn takes_any_name(arguments: &str) -> bool {
    let name = arguments.split_once(',').map_or("", |(_, name)| name.trim_start());
    !name.trim_start_matches('f').starts_with(['"', '\''])
}

fn is_published(file: &Path) -> bool {
    let holds = |dir: &Path, name: &str| disk::exists(&dir.join(name));
    let mut dirs = file.ancestors().skip(1).take_while(|dir| dir.read_dir().is_ok());
    file.parent().is_some_and(|dir| holds(dir, "__init__.py") || dir.ends_with("src"))
        && dirs.any(|dir| {
            SETUP_FILES.iter().any(|name| holds(dir, name))
                || (holds(dir, "pyproject.toml") && !is_application(dir))
        })
}

/// Whether its project manager is set not to build the project as a package. uv builds none unless told how.
fn is_application(dir: &Path) -> bool {
    let text = disk::read_text(&dir.join("pyproject.toml"), MAX_INDEX_BYTES).unwrap_or_default();
    let Ok(manifest) = toml::from_str::<serde_json::Value>(&text) else { return false };
    let (uv, poetry) = (&manifest["tool"]["uv"], &manifest["tool"]["poetry"]);
    let is_uvs = !uv.is_null() || disk::exists(&dir.join("uv.lock"));
    let is_unbuilt = is_uvs && manifest["build-system"].is_null();
    poetry["package-mode"] == false || uv["package"].as_bool().map_or(is_unbuilt, |is_package| !is_package)
}

/// A module such as `_utils`, which its package's index does not take names from.
fn is_internal(file: &Path, stem: &str) -> bool {
    stem.starts_with('_')
        && !stem.starts_with("__")
        && disk::read_text(&file.with_file_name("__init__.py"), MAX_INDEX_BYTES)
            .is_ok_and(|index| !index.contains(stem))
}

struct File<'a> {
    text: &'a str,
    is_published: bool,
    is_internal: bool,
    is_entry: bool,
    is_index: bool,
    looks_up_globals: bool,
    looks_up_members: bool,
}

impl File<'_> {
    fn reach(&self, name: Node) -> Option<Reach> {
        let (spelled, declaration) = (self.spelled(name), name.parent()?);
        let scope = ancestors(declaration)
            .find(|outer| matches!(outer.kind(), "function_definition" | "class_definition"));
        let class = scope.filter(|scope| scope.kind() == "class_definition");
        let is_variable = match declaration.kind() {
            "function_definition" | "class_definition" => false,
            "assignment" if scope.is_none() => true,
            "assignment" if spelled.starts_with('_') && self.is_plain_field(class?, declaration) => true,
            _ => return None,
        };
        if spelled.starts_with("__") && spelled.ends_with("__")
            || TEST_PREFIXES.iter().any(|prefix| spelled.starts_with(prefix))
            || (class.is_some() && OPTIONS.contains(&spelled))
        {
            return None;
        }
        let is_public = !spelled.starts_with('_') && (scope.is_none() || class.is_some());
        // An object of an internal class may still reach other code.
        let is_offered = self.is_published && (class.is_some() || !self.is_internal);
        let exported = if is_offered { Reach::Published } else { Reach::Exported };
        Some(match () {
            () if self.is_registered(declaration) || self.is_test_case(declaration) => Reach::EntryPoint,
            () if is_public && scope.is_none() && (self.is_entry || ENTRY_NAMES.contains(&spelled)) => {
                Reach::EntryPoint
            }
            // A marker, such as `__unittest`, that a library looks for among a module's globals.
            () if is_variable && scope.is_none() && spelled.starts_with("__") => Reach::EntryPoint,
            // Whether a base names a protected member is for the ledger to find out.
            () if is_public && class.is_some_and(|class| !bases(class).is_empty()) => Reach::Override,
            () if is_public && (self.is_published || self.is_index || is_variable || class.is_some()) => {
                exported
            }
            // A base class may keep a list of its subclasses.
            () if self.has_acting_base(declaration) => Reach::EntryPoint,
            () if declaration.kind() != "function_definition" && has_effects(declaration) => Reach::Effects,
            () if self.looks_up_globals
                || (class.is_some() && self.looks_up_members && !is_mangled(spelled))
                || declaration.has_error() =>
            {
                Reach::Dynamic
            }
            () => Reach::Private,
        })
    }

    /// A runner finds it by its base, whatever its name.
    fn is_test_case(&self, class: Node) -> bool {
        let is_of_tests =
            |base| ["TestCase", "Tests", "Test"].iter().any(|it| self.spelled(base).ends_with(it));
        bases(class).into_iter().any(is_of_tests) && self.spelled(class).contains("def test")
    }

    fn is_registered(&self, definition: Node) -> bool {
        let Some(wrapper) = definition.parent().filter(|parent| parent.kind() == "decorated_definition")
        else {
            return false;
        };
        let registers = |child: Node| child.kind() == "decorator" && !is_plain_decorator(self.spelled(child));
        wrapper.named_children(&mut wrapper.walk()).any(registers)
    }

    fn has_acting_base(&self, class: Node) -> bool {
        let has_metaclass =
            class.child_by_field_name("superclasses").is_some_and(|list| self.spelled(list).contains('='));
        has_metaclass || bases(class).into_iter().any(|base| !is_marker(self.spelled(base)))
    }

    /// A record makes parameters of its annotated fields, and an enumeration makes values of the others.
    fn is_plain_field(&self, class: Node, assignment: Node) -> bool {
        let is_enumeration = |base: Node| ["Enum", "Flag"].iter().any(|it| self.spelled(base).ends_with(it));
        let is_bare =
            bases(class).is_empty() && class.parent().is_none_or(|it| it.kind() != "decorated_definition");
        (is_bare || assignment.child_by_field_name("type").is_none())
            && !bases(class).into_iter().any(is_enumeration)
    }

    fn spelled(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }
}

fn has_effects(declaration: Node) -> bool {
    let is_chained = declaration.kind() == "assignment"
        && [declaration.parent(), declaration.child_by_field_name("right")]
            .into_iter()
            .flatten()
            .any(|other| other.kind() == "assignment");
    is_chained
        || holds_outside(
            declaration,
            &["call", "await", "named_expression"],
            &["lambda", "function_definition"],
        )
}
