//! Removes a declaration that nothing uses, and imports that nothing uses.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::declaration::{acts, callee_with_effects, extent, is_load_frame, removals};
use super::imports::{Import, System, imports};
use super::project::{Project, name_of};
use super::{ChangedFile, Files, Move, edit_imports, exports};
use crate::Result;
use crate::names::{among, in_type};
use crate::scopes::frame_of;
use crate::source::{Node, Source};
use crate::text::{Edit, has_comments, insertion, without_items};

const NAMED: [&str; 18] = [
    "abstract_class_declaration",
    "abstract_method_signature",
    "class_declaration",
    "class_definition",
    "enum_declaration",
    "field_definition",
    "function_declaration",
    "function_definition",
    "function_signature",
    "generator_function_declaration",
    "interface_declaration",
    "internal_module",
    "method_definition",
    "method_signature",
    "property_signature",
    "public_field_definition",
    "type_alias_declaration",
    "variable_declarator",
];
const WRAPPERS: [&str; 6] = [
    "ambient_declaration",
    "decorated_definition",
    "export_statement",
    "expression_statement",
    "lexical_declaration",
    "variable_declaration",
];
/// Python's common standard modules, none of which is imported for what it does as it loads.
pub const INERT: &str = "abc argparse array ast asyncio atexit base64 binascii bisect builtins calendar codecs \
    collections configparser contextlib contextvars copy csv ctypes dataclasses datetime decimal difflib email \
    enum errno fnmatch fractions functools gc getpass glob gzip hashlib heapq hmac html http importlib inspect io \
    ipaddress itertools json locale logging math mimetypes multiprocessing numbers operator os pathlib pdb pickle \
    platform pprint queue random re secrets select shlex shutil signal socket sqlite3 ssl stat statistics string \
    struct subprocess sys tarfile tempfile textwrap threading time timeit tomllib traceback types typing \
    unicodedata unittest urllib uuid warnings weakref xml zipfile zlib zoneinfo";

/// Offsets are where names start.
pub struct Deletion {
    pub declarations: BTreeMap<PathBuf, Vec<usize>>,
    pub references: BTreeMap<PathBuf, Vec<usize>>,
    /// Files that may take from a declaring file what that only imports.
    pub bystanders: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Deleted {
    pub files: Vec<ChangedFile>,
    /// The references that would stay. No file changes if there is one.
    pub uses: Vec<(PathBuf, usize)>,
    pub risks: Vec<String>,
    pub extents: Vec<(PathBuf, Range<usize>)>,
}

pub fn delete(request: &Deletion, files: &dyn Files) -> Result<Deleted> {
    let mut deleted = Deleted::default();
    let paths = BTreeSet::from_iter(request.declarations.keys().chain(request.references.keys()));
    for path in paths {
        let own = staying(path, &request.bystanders);
        let mut project = Project::new(files, &own);
        let source = project.read(path)?;
        source.root().must_parse()?;
        project.system = System::of(&source).unwrap_or(System::Common);
        let tokens = |offsets: Option<&Vec<usize>>| tokens_at(&source, offsets.map_or(&[], Vec::as_slice));
        let mut gone = Vec::new();
        for name in tokens(request.declarations.get(path)) {
            gone.push(declaration_of(name)?);
        }
        gone.dedup();
        gone.iter().for_each(|&node| deleted.risks.extend(risk_of(node)));
        let mut listed = Vec::new();
        for name in tokens(request.references.get(path)) {
            match listing_of(name) {
                _ if gone.iter().any(|node| node.holds(name)) => {}
                Some(item) => listed.push(item),
                None => deleted.uses.push((path.clone(), name.start())),
            }
        }
        deleted.extents.extend(gone.iter().map(|&node| (path.clone(), extent_of(node))));
        let mut edits = without_declarations(&source, &gone);
        for import in imports(&source) {
            let goes = |node: Node| listed.contains(&node);
            if import.loads() && !import.items.is_empty() && import.items.iter().all(|item| goes(item.node)) {
                deleted.risks.extend(risk_of_unloading(&project, path, &import));
            }
            edits.extend(edit_imports::remove(&import, |item| goes(item.node)));
            listed.retain(|node| !import.statement.holds(*node));
        }
        edits.extend(without_listings(&listed));
        project.edit(path, edits)?;
        let needed = gone.iter().flat_map(|node| in_type(node.text())).map(str::to_owned);
        let unused = prunable(&project, &source, &gone, &needed.collect());
        edit_imports::prune(&mut project, &unused)?;
        deleted.risks.extend(risks_of_pruning(&project, &source, &unused)?);
        exports::stay_a_module(&mut project, path)?;
        deleted.files.extend(project.into_changes()?);
    }
    if !deleted.uses.is_empty() {
        deleted.files.clear();
    }
    Ok(deleted)
}

/// For Python. The order of the others stays, since it is the order in which they run.
pub fn prune_imports(path: &Path, bystanders: &[PathBuf], files: &dyn Files) -> Result<Deleted> {
    let own = staying(path, bystanders);
    let mut project = Project::new(files, &own);
    project.system = System::Python;
    let source = project.read(path)?;
    source.root().must_parse()?;
    let all = imports(&source);
    let names = all.iter().flat_map(|import| &import.items).map(|item| item.local.to_owned());
    let names = prunable(&project, &source, &[], &names.collect());
    edit_imports::prune(&mut project, &names)?;
    let mut risks = risks_of_pruning(&project, &source, &names)?;
    // `import readline` and `import pillow_avif` are there for what they do, and their code is out of sight.
    let after = project.read(path)?;
    let loaded = BTreeSet::from_iter(imports(&after).iter().map(Import::module));
    let is_bare = |import: &&Import| import.loads() && import.path.up().kind() == "import_statement";
    let modules = all.iter().filter(is_bare).map(Import::module);
    risks.extend(modules.filter(|module| !loaded.contains(module) && !among(INERT, module)).map(|module| {
        format!("`{module}` may be imported for what it does as it loads. If so, mark its import `# noqa`.")
    }));
    Ok(Deleted { files: project.into_changes()?, risks, ..Deleted::default() })
}

/// The planner of moves edits imports, and this is a move that goes nowhere.
fn staying(path: &Path, bystanders: &[PathBuf]) -> Move {
    let (from, to, bystanders) = (path.into(), path.into(), bystanders.into());
    Move { from, offset: 0, to, references: Vec::new(), is_complete: true, bystanders }
}

/// Those of some imported names that cannot be there for a reason that scopes do not show: a mark for a
/// linter, a module that is loaded for its effects, a fixture that a parameter names, or an example.
fn prunable(project: &Project, source: &Source, gone: &[Node], names: &BTreeSet<String>) -> Vec<String> {
    let (path, all) = (&project.request.from, imports(source));
    let stays = |node: &Node| !gone.iter().any(|outer| outer.holds(*node));
    let may_name = |node: &Node| {
        let is_parameter = node.kind() == "identifier" && node.up().kind().contains("parameter");
        let is_example = node.kind() == "string" && node.text().contains(">>>");
        let has_types = node.is_comment() && ["type:", "@", "{"].iter().any(|it| node.text().contains(it));
        let asks_for_fixture = node.kind() == "call" && node.child_text("function").ends_with("fixtures");
        (is_parameter && source.is_python()) || is_example || has_types || asks_for_fixture
    };
    let hints = source.root().descendants().filter(may_name).filter(stays);
    let named = BTreeSet::from_iter(hints.flat_map(|node| in_type(node.text())));
    let mut kept = BTreeSet::new();
    for import in &all {
        let text = &source.text[import.statement.start()..source.line_end(import.statement.end())];
        let is_marked = ["noqa", "unused-import", "eslint-disable"].iter().any(|mark| text.contains(mark));
        let is_own = project.resolve(path, import.module()).is_some();
        for item in &import.items {
            let dot = if import.module().ends_with('.') { "" } else { "." };
            let is_module = source.is_python()
                && match item.is_named() {
                    true => {
                        project.resolve(path, &format!("{}{dot}{}", import.module(), item.name)).is_some()
                    }
                    false => is_own || import.module().contains('.'),
                };
            // pytest finds an `autouse` fixture, and a test, wherever it is imported.
            let is_for_runner = is_own && source.is_python() && is_test(path) && gone.is_empty();
            kept.extend((is_marked || is_module || is_for_runner).then_some(item.local));
        }
    }
    let is_free = |name: &&String| !kept.contains(name.as_str()) && !named.contains(name.as_str());
    names.iter().filter(is_free).cloned().collect()
}

fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.starts_with("test") || stem.ends_with("_test") || stem == "conftest"
}

/// The innermost node around each offset, in the text's order.
fn tokens_at<'s>(source: &'s Source, offsets: &[usize]) -> Vec<Node<'s>> {
    let offsets = BTreeSet::from_iter(offsets.iter().copied());
    let holds_one = |node: &Node| offsets.range(node.start()..).next().is_some_and(|&at| at < node.end());
    source.root().descendants().filter(|node| node.is_token()).filter(holds_one).collect()
}

/// The statement, member or declarator that holds nothing but the declaration of a name.
fn declaration_of(name: Node) -> Result<Node> {
    let holder = name.up();
    let is_assigned = name.role() == ("assignment", "left")
        && holder.up().kind() == "expression_statement"
        && holder.child("right").is_none_or(|value| value.kind() != "assignment");
    let mut node = match () {
        () if is_assigned => holder,
        () if holder.is(&NAMED) && matches!(name.field(), "name" | "property") => holder,
        () if holder.role() == ("type_alias_statement", "left") => holder.up(),
        () => refuse!(
            "line {} declares `{}` as part of something else, such as a list of parameters. Only a function, a \
             type, a member of a class or a variable with a declaration of its own can be deleted",
            name.line(),
            name.text()
        ),
    };
    while node.up().is(&WRAPPERS) && !is_one_of_several(node) {
        node = node.up();
    }
    let list = if is_one_of_several(node) { node.up() } else { node };
    let holders = ["module", "block", "program", "statement_block", "class_body", "interface_body"];
    if !list.up().is(&holders) && !list.up().is(&["export_statement", "switch_case", "switch_default"]) {
        refuse!(
            "`{}` at line {} is part of an expression or a loop. Edit it by hand",
            name.text(),
            name.line()
        );
    }
    Ok(node)
}

fn is_one_of_several(node: Node) -> bool {
    node.kind() == "variable_declarator" && node.up().children().count() > 1
}

/// A member's decorators and its separator stand beside it.
fn extent_of(node: Node) -> Range<usize> {
    if !node.up().is(&["class_body", "interface_body"]) {
        return if is_one_of_several(node) { node.bytes() } else { extent(node) };
    }
    let parts = Vec::from_iter(node.up().parts().filter(|part| !part.is_comment()));
    let at = parts.iter().position(|part| *part == node).unwrap_or(0);
    let first = parts[..at].iter().rev().take_while(|part| part.kind() == "decorator").last();
    let last = parts.get(at + 1).filter(|part| matches!(part.text(), ";" | ","));
    extent(*first.unwrap_or(&node)).start..extent(*last.unwrap_or(&node)).end
}

fn without_declarations(source: &Source, gone: &[Node]) -> Vec<Edit> {
    let (mut edits, mut extents) = (Vec::new(), Vec::new());
    for &node in gone {
        let siblings = || node.up().children();
        if is_one_of_several(node) {
            edits.extend(without_items(&Vec::from_iter(siblings()), |item| item == node));
        } else if node.up().kind() == "block"
            && node.up().first() == Some(node)
            && siblings().all(|sibling| gone.contains(&sibling))
        {
            edits.push((extent_of(node), "pass".into()));
        } else {
            extents.push(extent_of(node));
            edits.extend(guard_after(node, gone));
        }
    }
    for (mut bytes, nothing) in removals(source, extents) {
        // The gap before a last member goes with it.
        if source.text[bytes.end..].trim_start().starts_with('}') && source.starts_line(bytes.start) {
            bytes.start = source.next_line(source.text[..bytes.start].trim_end().len()).min(bytes.start);
        }
        edits.push((bytes, nothing));
    }
    edits
}

/// Without semicolons, a statement that starts with a bracket or a sign would continue the one that comes to
/// stand before it.
fn guard_after(node: Node, gone: &[Node]) -> Option<Edit> {
    let parts = || node.up().parts().filter(|part| !part.is_comment());
    let next = parts().find(|part| part.id > node.id && part.text() != ";")?;
    let stays = |part: &Node| !gone.contains(part) && part.kind() != "decorator";
    let previous = parts().take_while(|part| *part != node).filter(stays).last()?;
    let is_guarded = previous.text().ends_with(';')
        || previous.is(&["", "method_definition", "function_declaration", "class_declaration"])
        || node.code_end() < node.end() && node.text().ends_with(';');
    let continues =
        next.text().starts_with(['(', '[', '`', '+', '-', '/', '*', '<']) && !gone.contains(&next);
    let needs_one = !node.source.is_python() && node.up().kind() != "interface_body";
    (needs_one && continues && !is_guarded).then(|| insertion(next.start(), ";".into()))
}

/// The item of an import or of a list of exports that does nothing but pass a name on.
fn listing_of(name: Node) -> Option<Node> {
    let holders =
        ["import_statement", "import_from_statement", "lexical_declaration", "variable_declaration"];
    if let Some(statement) = name.inside(&holders) {
        let own = super::imports::imports_of(statement);
        return own.iter().flat_map(|import| &import.items).map(|item| item.node).find(|it| it.holds(name));
    }
    let statement = name.top_statement();
    let target = statement.first().map_or("", |assignment| assignment.child_text("left"));
    let is_assigned = |list: Node| list.field() == "right" && list.up().up() == statement;
    match (name.up().kind(), target) {
        ("export_specifier", _) => Some(name.up()),
        ("export_statement", _) => Some(statement),
        ("string", "__all__") if is_assigned(name.up().up()) => Some(name.up()),
        ("object", "module.exports") if is_assigned(name.up()) => Some(name),
        ("pair", "module.exports") if is_assigned(name.up().up()) && is_bare(name.up().child("value")) => {
            Some(name.up())
        }
        _ if target.trim_start_matches("module.").starts_with("exports.")
            && is_bare(statement.first()?.child("right")) =>
        {
            Some(statement)
        }
        _ => None,
    }
}

fn is_bare(value: Option<Node>) -> bool {
    value.is_some_and(|value| value.kind() == "identifier")
}

fn without_listings(listed: &[Node]) -> Vec<Edit> {
    let (mut edits, mut done) = (Vec::new(), BTreeSet::new());
    for &item in listed {
        let (list, source) = (item.up(), item.source);
        if !done.insert(if list.is_root() { item.id } else { list.id }) {
            continue;
        }
        let items = Vec::from_iter(list.children());
        let kept = items.iter().filter(|item| !listed.contains(item)).count();
        edits.extend(match list.kind() {
            _ if list.is_root() => removals(source, vec![extent(item)]),
            "export_clause" if kept == 0 => removals(source, vec![extent(list.up())]),
            "expression_list" if kept == 0 => vec![(list.bytes(), "()".into())],
            _ if kept == 0 => vec![(list.start() + 1..list.end() - 1, String::new())],
            // A tuple of one needs its comma.
            "tuple" | "expression_list" if kept == 1 && !has_comments(list) => {
                let last = items.iter().find(|item| !listed.contains(item)).map_or("", |item| item.text());
                vec![(list.bytes(), format!("({last},)"))]
            }
            "tuple" if kept == 1 && list.parts().filter(|part| part.text() == ",").count() < items.len() => {
                let last = items.last().filter(|last| !listed.contains(last));
                let comma = last.map(|last| insertion(last.end(), ",".into()));
                without_items(&items, |item| listed.contains(&item)).into_iter().chain(comma).collect()
            }
            _ => without_items(&items, |item| listed.contains(&item)),
        });
    }
    edits
}

fn risk_of(node: Node) -> Option<String> {
    let runs_with_it = |inner: &Node| {
        let frame = frame_of(*inner);
        frame == frame_of(node) || frame.kind().ends_with("field_definition") || is_load_frame(frame)
    };
    let is_class = node.up().up().kind() == "class_definition";
    let is_declared_field = is_class
        && node.kind() == "expression_statement"
        && (node.up().up().child("superclasses").is_some()
            || node.up().up().up().kind() == "decorated_definition");
    if is_declared_field {
        return Some(format!(
            "A base or a decorator may read the field at line {}, as a dataclass or an enumeration does.",
            node.line()
        ));
    }
    let mut running = node.descendants().filter(|inner| callee_with_effects(*inner).is_some());
    let call = running.find(runs_with_it)?;
    Some(format!("`{}` at line {} would no longer run.", callee_with_effects(call)?, call.line()))
}

fn risk_of_unloading(project: &Project, importer: &Path, import: &Import) -> Option<String> {
    let module = project.resolve(importer, import.module())?;
    let acting = project.original(&module).map_or(true, |source| source.root().children().any(acts));
    acting.then(|| {
        format!(
            "{} would no longer load {}, which runs code as it loads.",
            name_of(importer),
            name_of(&module)
        )
    })
}

fn risks_of_pruning(project: &Project, before: &Source, names: &[String]) -> Result<Vec<String>> {
    let path = &project.request.from;
    let after = project.read(path)?;
    let loaded = BTreeSet::from_iter(imports(&after).iter().filter(|it| it.loads()).map(Import::module));
    let is_pruned = |import: &&Import| {
        let had_one = import.items.iter().any(|item| names.iter().any(|name| name == item.local));
        had_one && import.loads() && !loaded.contains(import.module())
    };
    let all = imports(before);
    Ok(all.iter().filter(is_pruned).filter_map(|import| risk_of_unloading(project, path, import)).collect())
}
