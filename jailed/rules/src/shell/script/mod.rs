//! Follows data through Python and JavaScript. The script is parsed and stepped through with values that
//! hold only what is known of their text and origin. Nothing is run.

mod evaluate;
mod functions;
mod javascript;
mod library;
mod network;
mod python;
mod tree;
mod value;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Tree;

use self::functions::Closure;
use self::network::Connection;
use self::tree::Lowering;
use self::value::{Object, ObjectKind, Shape, Value};
use super::parse::parse;
use super::{Analysis, Language, Origin, Spot};
use crate::Repository;
use crate::subject::{directory_of, resolve};

const MAX_SOURCE_BYTES: usize = 512 * 1024;
/// Of all that one script imports.
const MAX_MODULE_BYTES: usize = 2 << 20;
const MAX_MODULES: usize = 64;
/// A function is read again for each new set of arguments, so the steps are counted.
const STEPS_PER_BYTE: usize = 6;
const SPARE_STEPS: usize = 2000;
/// The name under which `from module import *` binds the module.
const EVERYTHING: &str = "*";

/// Where a script's own modules are found.
#[derive(Clone, Copy)]
pub(crate) struct Modules<'a> {
    pub repository: &'a dyn Repository,
    /// The script's.
    pub path: &'a str,
    /// A second directory that Python's imports may start from.
    pub top: &'a str,
}

struct Machine<'a> {
    analysis: &'a mut Analysis,
    language: Language,
    modules: Option<Modules<'a>>,
    /// Whether findings are placed in this script, and not at the shell command that holds it.
    is_outermost: bool,
    objects: Vec<Object>,
    closures: Vec<Closure>,
    connections: Vec<Connection>,
    /// The scope of each module, by its path.
    loaded: HashMap<String, usize>,
    called: HashSet<String>,
    frame: Frame,
    /// What functions gave, by a hash of what they were given.
    results: HashMap<u64, Value>,
    /// Counts the changes that make those results stale.
    epoch: usize,
    stdin: Origin,
    stdout: Origin,
    steps_left: usize,
    depth: usize,
}

#[derive(Default)]
struct Frame {
    scope: usize,
    /// An index into `Analysis::modules`.
    module: Option<usize>,
    /// How many enclosing statements may be skipped.
    branches: usize,
    result: Option<Value>,
}

pub(crate) fn parse_as(language: Language, source: &str, recovers: bool) -> Option<Tree> {
    let grammar = match language {
        _ if source.len() > MAX_SOURCE_BYTES => return None,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        _ => tree_sitter_javascript::LANGUAGE,
    };
    parse(source, &grammar.into(), recovers)
}

impl Analysis {
    /// Gives the origin of what the script prints, or `None` if it has a syntax error. What the parser
    /// recovers from such a script is read all the same.
    pub(super) fn read_script(
        &mut self,
        language: Language,
        source: &str,
        stdin: Origin,
        modules: Option<Modules>,
    ) -> Option<Origin> {
        let Some(tree) = parse_as(language, source, true) else {
            self.is_cut_short = true;
            return None;
        };
        let stdout = self.read_tree(language, source, &tree, stdin, modules);
        (!tree.root_node().has_error()).then_some(stdout)
    }

    pub(super) fn read_unknown_script(&mut self, source: &str) {
        let mut languages = [Language::Python, Language::JavaScript, Language::TypeScript];
        if ["const ", "require(", "=>"].iter().any(|sign| source.contains(sign)) {
            languages.rotate_left(1);
        }
        for language in languages {
            if let Some(tree) = parse_as(language, source, false).filter(|tree| !tree.root_node().has_error())
            {
                self.read_tree(language, source, &tree, Origin::default(), None);
                return;
            }
        }
    }

    fn read_tree(
        &mut self,
        language: Language,
        source: &str,
        tree: &Tree,
        stdin: Origin,
        modules: Option<Modules>,
    ) -> Origin {
        let is_outermost = self.nested_sources == 0;
        self.nested_sources += 1;
        let mut machine = Machine {
            analysis: self,
            language,
            modules,
            is_outermost,
            objects: Vec::new(),
            closures: Vec::new(),
            connections: Vec::new(),
            loaded: HashMap::new(),
            called: HashSet::new(),
            frame: Frame::default(),
            results: HashMap::new(),
            epoch: 0,
            stdin,
            stdout: Origin::default(),
            steps_left: SPARE_STEPS,
            depth: 0,
        };
        machine.run_module(modules.map_or("", |it| it.path), source, tree, None);
        machine.call_the_rest();
        let stdout = machine.stdout;
        self.nested_sources -= 1;
        if is_outermost {
            self.elsewhere = None;
        }
        stdout
    }
}

impl Machine<'_> {
    fn run_module(&mut self, path: &str, source: &str, tree: &Tree, module: Option<usize>) -> usize {
        let lower = if self.language == Language::Python { python::lower } else { javascript::lower };
        let mut lowering = Lowering::new(source, lower);
        let body = lowering.lower(tree.root_node());
        self.analysis.is_cut_short |= lowering.is_too_deep;
        self.called.extend(lowering.called.into_iter().map(str::to_owned));
        self.steps_left += source.len() * STEPS_PER_BYTE;

        let scope = self.new_object(ObjectKind::Scope, None);
        self.loaded.insert(path.to_owned(), scope);
        if self.language != Language::Python {
            let itself = ["module", "exports"].map(|name| (name.to_owned(), Value::of(Shape::Object(scope))));
            self.objects[scope].fields.extend(itself);
        }
        let outer = std::mem::replace(&mut self.frame, Frame { scope, module, ..Frame::default() });
        self.evaluate(&body);
        self.frame = outer;
        scope
    }

    fn new_object(&mut self, kind: ObjectKind, parent: Option<usize>) -> usize {
        self.objects.push(Object { kind, parent, ..Object::default() });
        self.objects.len() - 1
    }

    /// What happens next happens here.
    fn stand_at(&mut self, range: &Range<usize>) {
        if self.is_outermost {
            let module = self.frame.module;
            self.analysis.elsewhere = module.map(|_| Spot { module, range: range.clone() });
            if module.is_none() {
                self.analysis.place = range.clone();
            }
        }
    }

    fn afford(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.analysis.is_cut_short |= self.steps_left == 0;
        self.steps_left > 0
    }

    fn import(&mut self, name: &str) -> Value {
        self.import_own(name).unwrap_or_else(|| {
            let name = name.trim_start_matches("node:");
            let top = name.split(['.', '/']).next().unwrap_or_default();
            let rest = name.rsplit(['.', '/']).next().unwrap_or_default();
            Value::of(if top == name {
                Shape::Library("".into(), top.into())
            } else {
                Shape::Library(top.into(), rest.into())
            })
        })
    }

    fn import_own(&mut self, name: &str) -> Option<Value> {
        let modules = self.modules?;
        let importer = self.frame.module.map_or(modules.path, |index| &self.analysis.modules[index].0);
        let directory = directory_of(importer).to_owned();
        if self.language != Language::Python {
            let path = resolve(&directory, name).filter(|_| name.starts_with('.'))?;
            let stem = path.trim_end_matches(".js");
            let endings = ["", ".js", ".mjs", ".cjs", ".ts", "/index.js", "/index.ts"];
            return endings.iter().find_map(|ending| self.load(&format!("{stem}{ending}")));
        }
        let dotted = name.trim_start_matches('.');
        let climbs = "../".repeat((name.len() - dotted.len()).saturating_sub(1));
        let relative = climbs + &dotted.replace('.', "/");
        let starts = [&directory, directory_of(modules.path), modules.top];
        starts.iter().find_map(|start| self.load_python(&resolve(start, &relative)?))
    }

    fn load_python(&mut self, path: &str) -> Option<Value> {
        self.load(&format!("{path}.py")).or_else(|| {
            let repository = self.modules?.repository;
            if !path.is_empty() && !repository.holds(path) {
                return None;
            }
            let start = self.load(&format!("{path}/__init__.py")).map(|it| it.shape);
            let parent = if let Some(Shape::Object(scope)) = start { Some(scope) } else { None };
            Some(Value::of(Shape::Object(self.new_object(ObjectKind::Package(path.to_owned()), parent))))
        })
    }

    fn load(&mut self, path: &str) -> Option<Value> {
        if let Some(scope) = self.loaded.get(path) {
            return Some(Value::of(Shape::Object(*scope)));
        }
        let repository = self.modules?.repository;
        let is_code = [".py", ".js", ".mjs", ".cjs", ".ts"].iter().any(|ending| path.ends_with(ending));
        let source = (is_code && repository.holds(path)).then(|| repository.read(path))??;
        let language = if path.ends_with(".ts") { Language::TypeScript } else { self.language };
        let bytes: usize = self.analysis.modules.iter().map(|(_, text)| text.len()).sum();
        let Some(tree) = (self.loaded.len() < MAX_MODULES && bytes < MAX_MODULE_BYTES)
            .then(|| parse_as(language, &source, true))
            .flatten()
        else {
            self.analysis.is_cut_short = true;
            self.loaded.insert(path.to_owned(), self.frame.scope);
            return None;
        };
        self.analysis.modules.push((path.to_owned(), source.clone()));
        self.analysis.bytes_left += source.len() * 16;
        let scope = self.run_module(path, &source, &tree, Some(self.analysis.modules.len() - 1));
        Some(Value::of(Shape::Object(scope)))
    }
}
