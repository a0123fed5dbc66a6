//! What a parse gave, in a form far smaller than the tree.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use protocol::Position;
use protocol::inspect::{Alias, Declaration, Role, Syntax};

use crate::positions::Checkpoints;

pub const UNKNOWN: Syntax = Syntax { role: Role::Unknown, alias: None, default_export: false };
/// With no bounds, deep nesting or one huge name would make an answer quadratic in size.
const MAX_CONTAINERS: usize = 32;
const MAX_CONTAINER_NAME_BYTES: usize = 256;

/// Every offset and range is into the text that was parsed.
pub struct Outline {
    checkpoints: Checkpoints,
    /// Ordered by start.
    roles: Vec<(Range<u32>, Role)>,
    declarations: Vec<Declared>,
    /// The path and where it starts, at its quote if it has one.
    imports: Vec<(Range<usize>, usize)>,
    /// By the start of the name that is aliased.
    pub aliases: HashMap<usize, Binding>,
    pub default_exports: HashSet<usize>,
    /// Names that are taken from a value, where the others of their role are taken from a module.
    pub destructured: HashSet<usize>,
    /// Each with its module's path, or `None` where it may come from any that the file imports.
    pub default_imports: Vec<(Binding, Option<Range<usize>>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DeclarationId(usize);

pub struct Declared {
    pub name: Range<usize>,
    pub extent: Range<usize>,
    /// Empty for what only qualifies other names, as a Go method's receiver does.
    pub kind: &'static str,
    pub member: bool,
    pub container: Option<DeclarationId>,
}

pub struct Binding {
    pub name: Range<usize>,
    pub exported: bool,
}

impl Outline {
    pub fn new(text: &str) -> Self {
        Self {
            checkpoints: Checkpoints::new(text),
            roles: Vec::new(),
            declarations: Vec::new(),
            imports: Vec::new(),
            aliases: HashMap::new(),
            default_exports: HashSet::new(),
            destructured: HashSet::new(),
            default_imports: Vec::new(),
        }
    }

    /// Calls come in the text's order.
    pub fn mark(&mut self, range: Range<usize>, role: Role) {
        self.roles.push((range.start as u32..range.end as u32, role));
    }

    pub fn declare(&mut self, declared: Declared) -> DeclarationId {
        self.declarations.push(declared);
        DeclarationId(self.declarations.len() - 1)
    }

    pub fn import(&mut self, path: Range<usize>, start: usize) {
        self.imports.push((path, start));
    }

    pub fn syntax(&self, text: &str, position: Position) -> Syntax {
        let Some(offset) = self.checkpoints.offset(text, position) else { return UNKNOWN };
        let started = &self.roles[..self.roles.partition_point(|(range, _)| range.start as usize <= offset)];
        let around = started.last().filter(|(range, _)| offset < range.end as usize);
        Syntax {
            role: around.map_or(Role::Unknown, |(_, role)| *role),
            alias: self.aliases.get(&offset).map(|binding| self.alias(text, binding)),
            default_export: self.default_exports.contains(&offset),
        }
    }

    /// The first name that overlaps a range, and where it starts.
    pub fn name_in(&self, text: &str, range: Range<Position>) -> Option<(String, Position)> {
        let from = self.checkpoints.offset(text, range.start)?;
        let (found, role) =
            self.roles.get(self.roles.partition_point(|(range, _)| range.end as usize <= from))?;
        let name = text.get(found.start as usize..found.end as usize)?;
        let start = self.checkpoints.position(text, found.start as usize);
        (start < range.end && matches!(role, Role::Name | Role::Declaration))
            .then(|| (name.to_owned(), start))
    }

    pub fn is_imported(&self, text: &str, position: Position) -> bool {
        let is_destructured = |offset| self.destructured.contains(&offset);
        self.syntax(text, position).role == Role::Import
            && !self.checkpoints.offset(text, position).is_some_and(is_destructured)
    }

    pub fn alias(&self, text: &str, binding: &Binding) -> Alias {
        let position = self.checkpoints.position(text, binding.name.start);
        Alias { name: text[binding.name.clone()].to_owned(), position, exported: binding.exported }
    }

    pub fn declarations(&self, file: &Path, text: &str, wanted: impl Fn(&str) -> bool) -> Vec<Declaration> {
        let name = |declared: &Declared| &text[declared.name.clone()];
        let container = |declared: &Declared| declared.container.map(|id| &self.declarations[id.0]);
        let describe = |declared: &Declared| {
            let outward = std::iter::successors(container(declared), |outer| container(outer)).map(name);
            let clip = |name: &str| name[..name.floor_char_boundary(MAX_CONTAINER_NAME_BYTES)].to_owned();
            let mut containers: Vec<_> = outward.take(MAX_CONTAINERS).map(clip).collect();
            containers.reverse();
            Declaration {
                file: file.to_owned(),
                name: name(declared).to_owned(),
                containers,
                kind: declared.kind.to_owned(),
                member: declared.member,
                position: self.checkpoints.position(text, declared.name.start),
                extent: self.checkpoints.position(text, declared.extent.start)
                    ..self.checkpoints.position(text, declared.extent.end),
            }
        };
        let mut found: Vec<_> = self
            .declarations
            .iter()
            .filter(|d| !d.kind.is_empty() && wanted(name(d)))
            .map(describe)
            .collect();
        found.sort_by_key(|declaration| declaration.position);
        found
    }

    pub fn imports<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (&'a str, Position)> {
        self.imports
            .iter()
            .map(|(path, start)| (&text[path.clone()], self.checkpoints.position(text, *start)))
    }
}
