//! What a parse gave, in a form far smaller than the tree.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use messages::find::is_data;
use messages::inspect::{Alias, Declaration, Role, Syntax, Taken};
use protocol::Position;

use crate::positions::Checkpoints;

pub const UNKNOWN: Syntax = Syntax { role: Role::Unknown, alias: None, default_export: false, meaning: None };
/// With no bounds, deep nesting or one huge name would make an answer quadratic in size.
const MAX_CONTAINERS: usize = 32;
const MAX_CONTAINER_NAME_BYTES: usize = 256;

/// Every offset and range is into the text that was parsed.
pub struct Outline {
    checkpoints: Checkpoints,
    /// Ordered by start.
    roles: Vec<(Range<u32>, Role)>,
    /// Where the receiver of a member starts, by the start of the member's name.
    pub receivers: HashMap<u32, u32>,
    /// Hashes of the names that the file declares in any scope.
    locals: OnceLock<HashSet<u64>>,
    declarations: Vec<Declared>,
    /// The declarations that hold code, ordered by start, each with the place in this list of the one around it.
    bodies: OnceLock<Vec<(DeclarationId, Option<usize>)>>,
    /// The path and where it starts, at its quote if it has one.
    imports: Vec<(Range<usize>, usize)>,
    /// By the start of the name that is aliased.
    pub aliases: HashMap<usize, Binding>,
    pub default_exports: HashSet<usize>,
    /// Names that are taken from a value, where the others of their role are taken from a module.
    pub destructured: HashSet<usize>,
    /// Each with its module's path, or `None` where it may come from any that the file imports.
    pub default_imports: Vec<(Binding, Option<Range<usize>>, Taken)>,
    /// The tree that it was made from, until its source takes that.
    pub tree: Option<tree_sitter::Tree>,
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
            receivers: HashMap::new(),
            locals: OnceLock::new(),
            declarations: Vec::new(),
            bodies: OnceLock::new(),
            imports: Vec::new(),
            aliases: HashMap::new(),
            default_exports: HashSet::new(),
            destructured: HashSet::new(),
            default_imports: Vec::new(),
            tree: None,
        }
    }

    /// Calls come in the text's order.
    pub fn mark(&mut self, range: Range<usize>, role: Role) {
        self.roles.push((range.start as u32..range.end as u32, role));
    }

    pub fn marks(&self) -> impl Iterator<Item = (Range<usize>, Role)> {
        self.roles.iter().map(|(range, role)| (range.start as usize..range.end as usize, *role))
    }

    pub fn replace_marks(&mut self, in_order: Vec<(Range<usize>, Role)>) {
        self.roles.clear();
        in_order.into_iter().for_each(|(range, role)| self.mark(range, role));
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
            meaning: around.and_then(|(range, _)| self.meaning(text, range)),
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

    /// A hash of the expression that ends with a name, if each name in it is imported or global.
    fn meaning(&self, text: &str, name: &Range<u32>) -> Option<u64> {
        let start = *self.receivers.get(&name.start)?;
        let spelled = |range: &Range<u32>| &text[range.start as usize..range.end as usize];
        let locals = self.locals.get_or_init(|| {
            let is_local = |(range, role): &&(Range<u32>, Role)| {
                matches!(role, Role::Declaration | Role::Unknown)
                    || self.destructured.contains(&(range.start as usize))
            };
            self.roles.iter().filter(is_local).map(|(range, _)| hash(spelled(range))).collect()
        });
        let inside = self.roles[self.roles.partition_point(|(range, _)| range.start < start)..].iter();
        let is_fixed =
            inside.take_while(|(range, _)| range.start < name.start).all(|(range, role)| match role {
                Role::Name => !locals.contains(&hash(spelled(range))),
                Role::NotASymbol => !matches!(spelled(range), "this" | "super"),
                _ => matches!(role, Role::Member | Role::Key | Role::Text),
            });
        is_fixed.then(|| hash(spelled(&(start..name.end))))
    }

    pub fn offset(&self, text: &str, position: Position) -> Option<usize> {
        self.checkpoints.offset(text, position)
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        self.checkpoints.position(text, offset)
    }

    /// The names that use a symbol, rather than declare or import it.
    pub fn uses(&self) -> impl Iterator<Item = Range<usize>> {
        let uses = self.roles.iter().filter(|(_, role)| matches!(role, Role::Name | Role::Member));
        uses.map(|(range, _)| range.start as usize..range.end as usize)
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
        self.described(file, text, |name| wanted(&text[name.clone()]))
    }

    /// The names of the members that the declaration whose name starts at an offset holds.
    pub fn members_of<'a>(&self, text: &'a str, owner: usize) -> Vec<&'a str> {
        let is_held = |declared: &&Declared| {
            declared.member
                && declared.container.is_some_and(|id| self.declarations[id.0].name.start == owner)
        };
        self.declarations.iter().filter(is_held).map(|declared| &text[declared.name.clone()]).collect()
    }

    pub fn declaration_at(&self, file: &Path, text: &str, position: Position) -> Option<Declaration> {
        let offset = self.offset(text, position)?;
        self.described(file, text, |name| name.start == offset).pop()
    }

    /// The innermost declaration around a position, other than a field or one that is named on its line.
    pub fn enclosing_name(&self, text: &str, position: Position) -> Option<String> {
        let offset = self.offset(text, position)?;
        let bodies = self.bodies.get_or_init(|| self.nested_bodies());
        let declared = |index: usize| &self.declarations[bodies[index].0.0];
        let last = bodies.partition_point(|(id, _)| self.declarations[id.0].extent.start <= offset);
        let outward = std::iter::successors(last.checked_sub(1), |&index| bodies[index].1);
        let around = outward.take(MAX_CONTAINERS).map(declared).find(|around| {
            offset < around.extent.end && self.position(text, around.name.start).line != position.line
        })?;
        let name = |declared: &Declared| {
            let name = &text[declared.name.clone()];
            &name[..name.floor_char_boundary(MAX_CONTAINER_NAME_BYTES)]
        };
        Some(match around.container {
            Some(owner) => format!("{}.{}", name(&self.declarations[owner.0]), name(around)),
            None => name(around).to_owned(),
        })
    }

    fn nested_bodies(&self) -> Vec<(DeclarationId, Option<usize>)> {
        let holds_code = |it: &Declared| !(it.kind.is_empty() || (it.member && is_data(it.kind)));
        let mut ids =
            Vec::from_iter((0..self.declarations.len()).filter(|&id| holds_code(&self.declarations[id])));
        let extent = |id: usize| &self.declarations[id].extent;
        ids.sort_by_key(|&id| extent(id).start);
        let mut open = Vec::<usize>::new();
        let nest = |(index, &id): (usize, &usize)| {
            while open.pop_if(|outer| extent(ids[*outer]).end <= extent(id).start).is_some() {}
            let outer = open.last().copied();
            open.push(index);
            (DeclarationId(id), outer)
        };
        ids.iter().enumerate().map(nest).collect()
    }

    fn described(&self, file: &Path, text: &str, wanted: impl Fn(&Range<usize>) -> bool) -> Vec<Declaration> {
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
                owner: container(declared).map(|outer| self.checkpoints.position(text, outer.name.start)),
                position: self.checkpoints.position(text, declared.name.start),
                extent: self.checkpoints.position(text, declared.extent.start)
                    ..self.checkpoints.position(text, declared.extent.end),
            }
        };
        let mut found: Vec<_> = self
            .declarations
            .iter()
            .filter(|d| !d.kind.is_empty() && wanted(&d.name))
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

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}
