//! Adds and removes imports in a file's own style.

use std::path::Path;

use super::declaration::quoted_names;
use super::imports::{Import, Item, System, Wanted, imports, is_for_checker};
use super::project::Project;
use crate::Result;
use crate::scopes::Scopes;
use crate::source::{Node, Source};
use crate::text::{Edit, insertion, without_items};

/// The statement, without indentation or a line break.
pub fn statement(project: &Project, file: &Path, wanted: &Wanted) -> Result<String> {
    let style = project.style(file)?;
    let existing = imports(&style).first().and_then(|import| import.path.text().chars().next());
    let (quote, end) = (existing.or(style.quote()).unwrap_or('"'), style.semicolon());
    let Wanted { module, item, .. } = wanted;
    let list = if wanted.is_named { format!("{{ {item} }}") } else { item.clone() };
    Ok(match project.system {
        System::Python if wanted.is_named => format!("from {module} import {item}"),
        System::Python => format!("import {item}"),
        System::Common => format!("const {list} = require({quote}{module}{quote}){end}"),
        System::Standard => {
            let (keyword, kind) = (
                if wanted.is_reexport { "export" } else { "import" },
                if wanted.is_type { " type" } else { "" },
            );
            format!("{keyword}{kind} {list} from {quote}{module}{quote}{end}")
        }
    })
}

pub fn add(project: &mut Project, file: &Path, wanted: &Wanted) -> Result<()> {
    let is_guarded = wanted.is_type && project.system == System::Python;
    if is_guarded
        && !project
            .read(file)?
            .root()
            .descendants()
            .any(|node| node.kind() == "identifier" && node.text() == "TYPE_CHECKING")
    {
        add(project, file, &Wanted::named("typing".into(), "TYPE_CHECKING", false))?;
    }
    let (source, style) = (project.read(file)?, project.style(file)?);
    let (all, newline) = (imports(&source), style.newline());
    let is_like = |import: &&Import| import.is_plain() && import.is_type == wanted.is_type;
    let takes_it = |import: &&Import| {
        wanted.is_named && import.module() == wanted.module && import.is_reexport() == wanted.is_reexport
    };
    if let Some(last) = all
        .iter()
        .filter(is_like)
        .filter(takes_it)
        .find_map(|import| import.items.last().filter(|item| item.is_named()))
    {
        return project.edit(file, vec![appended(last.node, &wanted.item)]);
    }
    let mut text = statement(project, file, wanted)?;
    if is_guarded {
        if let Some(last) = all.iter().rfind(is_like).map(|import| import.statement) {
            return project.edit(
                file,
                vec![insertion(
                    source.end_with_comment(last),
                    format!("{newline}{}{text}", source.indent_at(last.start())),
                )],
            );
        }
        let guard = all.iter().flat_map(|import| &import.items).any(|item| item.local == "TYPE_CHECKING");
        let existing = source
            .root()
            .descendants()
            .find(|node| node.kind() == "attribute" && node.text().ends_with(".TYPE_CHECKING"));
        let guard = existing.filter(|_| !guard).map_or("TYPE_CHECKING", Node::text);
        text = format!("{newline}if {guard}:{newline}{}{text}", style.indent_step());
    }
    project.edit(file, vec![after_imports(&source, &all, text, newline)])
}

/// Adds a directive to a file that has no imports yet.
pub fn add_opening(project: &mut Project, file: &Path, text: String) -> Result<()> {
    let (source, style) = (project.read(file)?, project.style(file)?);
    project.edit(file, vec![after_imports(&source, &[], text, style.newline())])
}

/// Adds an item to a list, after its last.
pub fn appended(last: Node, item: &str) -> Edit {
    let source = last.source;
    let separator = if source.starts_line(last.start()) {
        [source.newline(), source.indent_at(last.start())].concat()
    } else {
        " ".into()
    };
    insertion(last.end(), format!(",{separator}{item}"))
}

/// After the imports that open a file, or else after its docstring and heading comments.
fn after_imports(source: &Source, all: &[Import], text: String, newline: &str) -> Edit {
    let is_import = |statement: Node| {
        statement.kind() == "future_import_statement"
            || all.iter().any(|import| import.statement == statement)
    };
    let is_opening = |statement: &Node| {
        is_import(*statement) || statement.is_prologue() || statement.kind() == "hash_bang_line"
    };
    let last = source.root().children().take_while(is_opening).last();
    if let Some(last) = last {
        let gap = if is_import(last) && last.kind() != "future_import_statement" || text.starts_with(newline)
        {
            1
        } else {
            2
        };
        return insertion(source.end_with_comment(last), newline.repeat(gap) + &text);
    }
    let Some(first) = source.root().first() else { return insertion(source.text.len(), text + newline) };
    let gap = if source.is_python() && first.kind().ends_with("_definition") { 3 } else { 2 };
    insertion(source.start_with_comments(first), text + &newline.repeat(gap))
}

/// Removes some items of an import, and the statement with its last.
pub fn remove(import: &Import, goes: impl Fn(&Item) -> bool) -> Vec<Edit> {
    let (statement, source) = (import.statement, import.statement.source);
    let gone = Vec::from_iter(import.items.iter().filter(|item| goes(item)).map(|item| item.node));
    let mut all = Vec::from_iter(import.items.iter().map(|item| item.node));
    if source.is_python() && statement.kind() == "import_statement" {
        all = statement.children().collect();
    }
    if gone.is_empty() {
        return Vec::new();
    }
    if gone.len() < all.len() {
        // `a, { b, c }` is a list in a list.
        let braces = statement.descendants().find(|node| node.kind() == "named_imports");
        let Some(braces) = braces.filter(|braces| all.iter().any(|&item| !braces.holds(item))) else {
            return without_items(&all, |item| gone.contains(&item));
        };
        let (inner, outer) = (Vec::from_iter(braces.children()), Vec::from_iter(braces.up().children()));
        let is_emptied = inner.iter().all(|item| gone.contains(item));
        let mut edits = without_items(&outer, |item| gone.contains(&item) || (item == braces && is_emptied));
        edits.extend(if is_emptied {
            Vec::new()
        } else {
            without_items(&inner, |item| gone.contains(&item))
        });
        return edits;
    }
    let (block, bytes) = (statement.up(), statement.start()..source.end_with_comment(statement));
    match block.kind() == "block" && block.children().count() == 1 {
        true if is_for_checker(block.up())
            && block.up().child("alternative").is_none()
            && block.up().up().is_root() =>
        {
            vec![with_gap(source, block.up().bytes())]
        }
        true => vec![(bytes, "pass".into())],
        false => vec![with_gap(source, bytes)],
    }
}

/// Removes some lines, and the blank lines after them if there are blank lines or nothing before.
fn with_gap(source: &Source, bytes: std::ops::Range<usize>) -> Edit {
    let (mut bytes, nothing) = source.removal(bytes);
    let before = source.text[..bytes.start].trim_end();
    let below = source.line_start(source.text.len() - source.text[bytes.end..].trim_start().len());
    if before.is_empty() {
        bytes.end = below.max(bytes.end);
    } else if below > bytes.end {
        bytes.start = source.next_line(before.len()).min(bytes.start);
    }
    (bytes, nothing)
}

/// Removes one import at a time, since each changes the lists around it.
fn remove_each(
    project: &mut Project,
    file: &Path,
    goes: impl Fn(&Project, &Import, &Item) -> bool,
) -> Result<()> {
    loop {
        let source = project.read(file)?;
        let mut edits =
            imports(&source).into_iter().map(|import| remove(&import, |item| goes(project, &import, item)));
        let Some(edits) = edits.find(|edits| !edits.is_empty()) else { return Ok(()) };
        project.edit(file, edits)?;
    }
}

/// Removes the new file's imports of what it now declares.
pub fn drop_own(project: &mut Project, file: &Path, name: &str) -> Result<()> {
    let is_own = |project: &Project, import: &Import, item: &Item| {
        item.name == name && project.resolve(file, import.module()).as_ref() == Some(&project.request.from)
    };
    let source = project.read(file)?;
    if let Some(alias) = imports(&source).iter().find_map(|import| {
        import.items.iter().copied().find(|item| is_own(project, import, item) && item.local != name)
    }) {
        refuse!("the new file imports `{name}` as `{}`. Use the name itself there first", alias.local);
    }
    remove_each(project, file, is_own)
}

/// Removes those of some imports that the old file no longer uses.
pub fn prune(project: &mut Project, names: &[String]) -> Result<()> {
    let (request, from) = (project.request, &project.request.from);
    let source = project.read(from)?;
    let scopes = Scopes::of(&source);
    let quoted = Vec::from_iter(source.root().children().flat_map(quoted_names));
    let has_jsx = source.root().descendants().any(|node| node.kind().starts_with("jsx_"));
    // What a Python module imports, others can import from it.
    let is_taken_from_here = |name: &str| {
        from.ends_with("__init__.py")
            || request.bystanders.iter().any(|path| {
                let Ok(other) = project.read(path) else { return true };
                let member = format!("{}.{name}", from.file_stem().unwrap_or_default().display());
                let takes = |import: &Import| {
                    (import.is_star || import.items.iter().any(|item| item.name == name))
                        && project.resolve(path, import.module()).as_ref() == Some(from)
                };
                other.text.contains(&member) || imports(&other).iter().any(takes)
            })
    };
    let is_unused = |name: &&String| {
        let is_read = scopes.top_level_uses(name, &source).iter().any(|found| found.reads());
        !(is_read
            || quoted.contains(&name.as_str())
            || (has_jsx && *name == "React")
            || (source.is_python() && is_taken_from_here(name)))
    };
    let unused = Vec::from_iter(names.iter().filter(is_unused));
    let is_passed_on = |item: &Item| item.node.kind() == "aliased_import" && item.name == item.local;
    remove_each(project, from, |_, import, item| {
        import.is_plain()
            && !import.is_reexport()
            && !is_passed_on(item)
            && unused.iter().any(|name| *name == item.local)
    })
}
