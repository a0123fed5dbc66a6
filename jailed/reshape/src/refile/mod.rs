//! Moves files. Each import is resolved as the files are, and spelled so that it resolves to the same module
//! once they have moved. What cannot be spelled so is left, and said to be.

mod cycles;
mod modules;
mod python;
mod script;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use cycles::packages_at_risk;
use messages::refile::Tie;
pub use modules::{Modules, module_of};
pub use python::review as review_python;
pub use script::{Resolve, is_relative, review as review_script};

use crate::source::{Node, Source};

pub struct Moves {
    /// A file or a directory, as it was asked for.
    pub from: PathBuf,
    pub to: PathBuf,
    pub is_dir: bool,
    /// Each file's new path, by its old one.
    pub files: BTreeMap<PathBuf, PathBuf>,
}

impl Moves {
    /// Where a path will be. It need not exist.
    pub fn after(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.from) {
            Ok(rest) if self.is_dir => self.to.iter().chain(rest).collect(),
            _ => self.files.get(path).map_or(path, PathBuf::as_path).into(),
        }
    }

    pub fn changes_directory(&self, file: &Path) -> bool {
        self.after(file).parent() != file.parent()
    }
}

/// What the moves mean for one source file. Offsets are in bytes.
#[derive(Default)]
pub struct Review {
    pub edits: Vec<(Range<usize>, String)>,
    pub left: Vec<(usize, Tie)>,
    /// The text that is not code, and that was not understood as an import, in order.
    pub passages: Vec<(Range<usize>, Passage)>,
    /// The imports, and the other paths, that were understood.
    pub settled: Vec<Range<usize>>,
    /// Some of it did not parse, so an import may have been missed.
    pub has_faults: bool,
    /// It loads a module whose whole name is made at run time.
    pub loads_anything: bool,
    /// The Python modules that it imports, each with whether that happens as the file loads.
    pub imports: Vec<(PathBuf, bool)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passage {
    /// A comment or a docstring.
    Prose,
    String,
    /// A string that is joined into a path, where even one word may be a file's name.
    PathPart,
}

impl Review {
    fn of(source: &Source) -> Self {
        Self { has_faults: source.root().has_faults(), ..Self::default() }
    }

    fn leave(&mut self, node: Node, tie: Tie) {
        self.left.push((node.start(), tie));
    }

    fn replace(&mut self, bytes: Range<usize>, old: &str, new: String) {
        self.edits.extend((old != new).then_some((bytes, new)));
    }
}

/// The call that a node is an argument of.
fn call_around(node: Node) -> Option<Node> {
    Some(node.up()).filter(|list| list.is(&["arguments", "argument_list"])).map(Node::up)
}

fn callee(call: Node<'_>) -> &str {
    call.child("function").or(call.child("constructor")).map_or("", Node::text)
}

fn last_name(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or_default().trim()
}

fn kind_of_string(string: Node) -> Passage {
    let joins = "join resolve Path PurePath joinpath with_name open glob globSync globby iglob rglob scandir \
        readdir readdirSync listdir URL";
    let is_joined =
        call_around(string).is_some_and(|call| crate::names::among(joins, last_name(callee(call))));
    let is_divided = string.up().kind() == "binary_operator" && string.up().child_text("operator") == "/";
    if is_joined || is_divided { Passage::PathPart } else { Passage::String }
}
