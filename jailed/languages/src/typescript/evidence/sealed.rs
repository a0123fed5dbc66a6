//! Whether anything could find an export by a string, or through a value without a type.
//!
//! That takes either the export itself, whose name a function or class carries along, or the object of a module
//! that offers it. So this follows each such object through barrels and variables. Whatever it does not know to
//! be harmless breaks the seal, which `None` stands for here.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use messages::inspect::Role;
use messages::ledger::{IsSealed, Sort};
use protocol::Position;
use rayon::prelude::*;
use tree_sitter::Node;

use super::loads::{Load, LoadKind, clause, loads};
use super::site::callee;
use crate::evidence::Parsed;
use crate::positions::Checkpoints;
use crate::prose::{Around, is_comment_line};
use crate::source::Source;
use crate::syntax::Trail;
use crate::typescript::sought::{Fit, Target};
use crate::typescript::{SPELLING, has_markup};
use crate::words::Word;

/// Real packages pass an export through far fewer.
const MAX_MODULES: usize = 40;
/// With these, a module can run a string as its own code, or tell a worker where to load it from.
const SELF_REFERENCES: [&str; 4] = ["eval(", "__filename", "import.meta.filename", "import.meta.url"];
/// These hand what `import()` gives to a function, or to another promise.
const PROMISE_METHODS: [&str; 3] = ["then", "catch", "finally"];

/// Assertions that look at a class and do not keep it.
const TYPE_TESTS: [&str; 5] = ["toBeInstanceOf", "instanceOf", "toThrow", "toThrowError", "throws"];

struct File<'a> {
    source: &'a Source,
    text: &'a str,
    loads: Vec<Load<'a>>,
    /// The indexes of the loads that may be of a module that offers the export.
    taking: BTreeSet<usize>,
    unresolved: Vec<usize>,
}

/// The names under which modules export the object of a module that offers the export.
type Names = BTreeSet<String>;
/// That a file offers the export too: among its own exports, or inside the one with this name.
type Offer = Option<String>;

pub fn is_sealed(request: &IsSealed, sources: &[&Source]) -> bool {
    prove(request, sources).is_some()
}

fn prove(request: &IsSealed, sources: &[&Source]) -> Option<()> {
    let by_path: HashMap<&Path, &Source> = sources.iter().map(|source| (&*source.path, *source)).collect();
    let mut pending = BTreeSet::from([request.module.as_path()]);
    for (path, places) in &request.uses {
        let is_exported = File::of(by_path.get(&**path)?, &[])?.exports_any(places, request.sort)?;
        pending.extend(is_exported.then_some(&**path));
    }
    let files = sources.par_iter().map(|source| File::of(source, &request.unresolved));
    let mut files: Vec<_> = files.collect::<Option<_>>()?;
    let (mut modules, mut names) = (BTreeSet::new(), Names::new());
    loop {
        for module in std::mem::take(&mut pending).into_iter().filter(|module| modules.insert(*module)) {
            let text = by_path.get(module)?.text().ok()?;
            // Storybook picks a file's exports by strings.
            let is_read_by_tool = module.file_name()?.to_string_lossy().contains(".stories.");
            require(!is_read_by_tool && !SELF_REFERENCES.iter().any(|sign| text.contains(sign)))?;
            let target = Target::new(module, sources);
            files.par_iter_mut().try_for_each(|file| file.note_loads_of(module, &target))?;
        }
        let takers = Vec::from_iter(files.iter().filter(|file| !file.taking.is_empty()));
        // What no code loads is there for a tool to load.
        require(!takers.is_empty() && modules.len() <= MAX_MODULES)?;
        let offers: Vec<_> = takers.par_iter().map(|file| file.offers(&names)).collect::<Option<_>>()?;
        let known = names.len();
        for (file, offers) in takers.iter().zip(offers).filter(|(_, offers)| !offers.is_empty()) {
            let source: &Source = file.source;
            pending.extend(Some(&*source.path).filter(|path| !modules.contains(path)));
            names.extend(offers.into_iter().flatten());
        }
        if pending.is_empty() && names.len() == known {
            return Some(());
        }
    }
}

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

fn offsets(text: &str, places: &[Position]) -> Option<Vec<usize>> {
    let checkpoints = Checkpoints::new(text);
    places.iter().map(|&place| checkpoints.offset(text, place)).collect()
}

impl<'a> File<'a> {
    fn of(source: &'a Source, unresolved: &[(PathBuf, Vec<Position>)]) -> Option<Self> {
        let text = source.text().ok()?;
        let own = unresolved.iter().find(|(path, _)| *path == source.path);
        let unresolved = own.map_or(Some(Vec::new()), |(_, places)| offsets(text, places))?;
        let file = Self { source, text, loads: loads(text), taking: BTreeSet::new(), unresolved };
        let may_load_any = |load: &Load| load.kind == LoadKind::Computed && !file.is_text(load.keyword);
        require(!file.loads.iter().any(may_load_any))?;
        Some(file)
    }

    /// `None` for a file with markup, whose code the tree may not hold in full.
    fn parsed(&self) -> Option<Parsed<'a>> {
        require(!has_markup(&self.source.path))?;
        Some(Parsed::of(self.source)?.0)
    }

    fn is_text(&self, offset: usize) -> bool {
        self.parsed().is_some_and(|file| role(&file, offset) == Role::Text)
    }

    fn word_at(&self, offset: usize) -> Range<usize> {
        SPELLING.widen(self.text, offset..offset)
    }

    fn is_in_import(&self, offset: usize) -> bool {
        let next = self.loads.iter().find(|load| load.keyword > offset && load.kind == LoadKind::Statement);
        next.and_then(|load| clause(self.text, load.keyword))
            .is_some_and(|it| !it.is_export && it.start < offset)
    }

    /// Whether one of the export's uses exports it again.
    fn exports_any(&self, uses: &[Position], sort: Sort) -> Option<bool> {
        let mut is_exported = false;
        for offset in offsets(self.text, uses)? {
            if self.text[self.word_at(offset).end..].starts_with('(') || self.is_in_import(offset) {
                continue;
            }
            let file = self.parsed()?;
            let trail = file.trail(offset);
            let (role, alias) = (role(&file, offset), file.outline.aliases.get(&offset));
            if trail.kind(1) == "export_specifier"
                || file.outline.default_exports.contains(&offset)
                || (role == Role::Import && alias.is_some_and(|alias| alias.exported))
            {
                is_exported = true;
            } else if matches!(role, Role::Name | Role::Member | Role::Unknown) {
                // A property of this name then holds it.
                require(trail.kind(0) != "shorthand_property_identifier" && alias.is_none())?;
                require(sort == Sort::Variable || keeps_its_name_to_itself(&file, &trail))?;
            }
        }
        Some(is_exported)
    }

    fn note_loads_of(&mut self, module: &Path, target: &Target) -> Option<()> {
        let dir = self.source.path.parent()?;
        let may_take = |load: &Load| {
            matches!(load.kind, LoadKind::Statement | LoadKind::Call) && target.fit(dir, load.path) != Fit::No
        };
        self.taking.extend((0..self.loads.len()).filter(|&index| may_take(&self.loads[index])));
        let stem = module.file_stem()?.to_string_lossy();
        // A directory stands for its index.
        let package = module.parent().filter(|_| stem == "index").and_then(Path::file_name);
        let mut stems = [stem].into_iter().chain(package.map(|name| name.to_string_lossy()));
        // A worker or a deployment takes a module's path, and the name of an export beside it.
        let may_name_module = |path: &str| !path.starts_with("../") || target.fit(dir, path) != Fit::No;
        require(!stems.any(|stem| self.unloaded_paths(&stem).any(may_name_module)))
    }

    /// The quoted paths that end in a stem, other than those that are loaded here.
    fn unloaded_paths<'s>(&'s self, stem: &'s str) -> impl Iterator<Item = &'a str> + 's {
        const QUOTES: [char; 3] = ['"', '\'', '`'];
        memchr::memmem::find_iter(self.text.as_bytes(), stem).filter_map(move |start| {
            let (before, after) = (&self.text[..start], &self.text[start + stem.len()..]);
            let ending = after.strip_prefix('.').map(|rest| rest.trim_start_matches(['c', 'm']));
            let ending = ending.and_then(|it| it.strip_prefix("js").or(it.strip_prefix("ts")));
            let is_path = ending.map_or(after, |it| it.trim_start_matches('x')).starts_with(QUOTES)
                && (before.ends_with('/') || (ending.is_some() && before.ends_with(QUOTES)));
            let is_loaded = || {
                let last = self.loads[..self.loads.partition_point(|load| load.keyword < start)].last();
                last.is_some_and(|load| before[load.keyword..].matches(QUOTES).count() == 1)
            };
            require(is_path && !is_loaded() && !self.is_on_comment_line(start))?;
            Some(&self.text[before.rfind(QUOTES)? + 1..start + stem.len() + after.find(QUOTES)?])
        })
    }

    fn is_on_comment_line(&self, offset: usize) -> bool {
        let line = Around::new(self.text, offset..offset).line().before;
        is_comment_line(line) && !line.contains("*/") && !line.contains("${")
    }

    /// Follows what the file takes from the modules that offer the export.
    fn offers(&self, names: &Names) -> Option<Vec<Offer>> {
        let mut flow =
            Flow { file: self, names, variables: Vec::new(), offers: Vec::new(), may_be_promised: false };
        let mut clauses = Vec::new();
        for load in self.taking.iter().map(|&index| &self.loads[index]) {
            match clause(self.text, load.keyword).filter(|_| load.kind == LoadKind::Statement) {
                Some(clause) => {
                    clauses.push(clause.start..load.keyword);
                    let objects =
                        clause.names.iter().filter(|(name, _)| *name == "*" || names.contains(*name));
                    for &(_, alias) in objects {
                        match clause.is_export {
                            true => flow.offers.push(alias.map(Into::into)),
                            false => flow.variables.extend(alias),
                        }
                    }
                }
                None if self.is_text(load.keyword) => {}
                None => {
                    let file = self.parsed()?;
                    let trail = file.trail(load.keyword);
                    require(trail.kind(1) == "call_expression")?;
                    flow.may_be_promised |= trail.kind(2) != "await_expression";
                    flow.follow(&file, &trail, 1)?;
                }
            }
        }
        let mut followed = 0;
        while let Some(&variable) = flow.variables.get(followed) {
            followed += 1;
            let word = Word::new(variable, SPELLING);
            for found in
                word.matches(self.text).filter(|it| !clauses.iter().any(|own| own.contains(&it.start)))
            {
                flow.follow_variable(found)?;
            }
        }
        Some(flow.offers)
    }
}

fn role(file: &Parsed, offset: usize) -> Role {
    file.outline.syntax(file.text, file.position(offset)).role
}

/// Whether a use of a function or class gives no code the chance to read its `name`.
fn keeps_its_name_to_itself(file: &Parsed, trail: &Trail) -> bool {
    let is_wrapping = |up: &usize| {
        matches!(trail.kind(*up), "parenthesized_expression" | "as_expression" | "non_null_expression")
    };
    let whole = usize::from(trail.field(0) == "property");
    let up = (whole + 1..).take_while(is_wrapping).last().unwrap_or(whole);
    match (trail.kind(up + 1), trail.field(up)) {
        _ if trail.kind(0) == "type_identifier" => true,
        ("member_expression", "object") => file.text_of(trail.child(up + 1, "property")) != "name",
        ("binary_expression", _) => {
            matches!(file.text_of(trail.child(up + 1, "operator")), "instanceof" | "===" | "!==")
        }
        ("call_expression", "function") | ("new_expression", "constructor") | ("extends_clause", "value") => {
            true
        }
        ("arguments", _) => TYPE_TESTS.contains(&callee(file, trail, up)),
        ("type_query" | "nested_type_identifier" | "nested_identifier", _) => true,
        (kind, field) => kind.starts_with("jsx_") && field == "name",
    }
}

/// Where the objects of modules go in one file. A variable is followed by its name, in whatever scope.
struct Flow<'f, 'a> {
    file: &'f File<'a>,
    names: &'f Names,
    variables: Vec<&'a str>,
    offers: Vec<Offer>,
    /// One of them came from a call that is not awaited on the spot.
    may_be_promised: bool,
}

impl<'a> Flow<'_, 'a> {
    /// Whether the member that starts at an offset can be taken from such an object with no more ado.
    fn is_plain_member(&self, offset: usize) -> bool {
        let name = &self.file.text[self.file.word_at(offset)];
        let leads_on = self.names.contains(name) || (self.may_be_promised && PROMISE_METHODS.contains(&name));
        !(name.is_empty() || leads_on || self.file.unresolved.contains(&offset))
    }

    fn follow_variable(&mut self, found: Range<usize>) -> Option<()> {
        let is_plain = self.file.text[found.end..].starts_with('.') && self.is_plain_member(found.end + 1);
        if is_plain
            || self.file.text[..found.start].ends_with("./")
            || self.file.is_on_comment_line(found.start)
        {
            return Some(());
        }
        let file = self.file.parsed()?;
        let trail = file.trail(found.start);
        match role(&file, found.start) {
            Role::Name => self.follow(&file, &trail, 0),
            Role::Import if trail.kind(1) == "export_specifier" && trail.field(0) == "name" => {
                self.offers.push(Some(file.text_of(trail.child(1, "alias").or(Some(trail.node(0)))).into()));
                Some(())
            }
            role => require(role != Role::Unknown),
        }
    }

    /// The node so many steps up is such an object.
    fn follow(&mut self, file: &Parsed<'a>, trail: &Trail, mut up: usize) -> Option<()> {
        loop {
            up += match trail.kind(up + 1) {
                "await_expression" | "parenthesized_expression" | "non_null_expression" => 1,
                "spread_element" if trail.kind(up + 2) == "object" => 2,
                "member_expression" | "nested_identifier" | "nested_type_identifier" => {
                    let member = trail.child(up + 1, "property").or(trail.child(up + 1, "name"))?;
                    if !self.names.contains(file.text_of(member)) {
                        return require(self.is_plain_member(member.start_byte()));
                    }
                    1
                }
                "variable_declarator" => return self.bind(file, trail, up + 1),
                "export_statement" if !file.text_of(trail.node(up + 1)).starts_with("export =") => {
                    self.offers.push(Some("default".into()));
                    return Some(());
                }
                kind => return require(kind == "expression_statement"),
            };
        }
    }

    fn bind(&mut self, file: &Parsed<'a>, trail: &Trail, declarator: usize) -> Option<()> {
        let target = trail.child(declarator, "name")?;
        if target.kind() == "identifier" {
            let name = file.text_of(target);
            self.offers.extend((trail.kind(declarator + 2) == "export_statement").then(|| Some(name.into())));
            self.variables.extend(Some(name).filter(|name| !self.variables.contains(name)));
            return Some(());
        }
        // An exported variable would offer what it takes.
        require(target.kind() == "object_pattern" && trail.kind(declarator + 2) != "export_statement")?;
        let is_plain = |part: Node| part.is_extra() || self.is_plain_member(part.start_byte());
        require(target.named_children(&mut target.walk()).all(is_plain))
    }
}
