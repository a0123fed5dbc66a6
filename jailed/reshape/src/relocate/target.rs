//! Puts the declaration into its new file, with the imports that it needs there.

use std::collections::BTreeSet;

use super::declaration::{Declaration, acts, quoted_names, runs_at_load};
use super::imports::{Import, Item, System, Wanted, imports};
use super::project::{Project, name_of};
use super::{edit_imports, exports, modes};
use crate::Result;
use crate::names::among;
use crate::scopes::{Kind, Scopes};
use crate::source::{Node, Source};
use crate::text::insertion;

/// With these, a name that the file does not declare cannot have come from `import *`.
const BUILT_INS: &str = "abs all any bool bytes dict enumerate float getattr hasattr int isinstance len list max min \
    object print property range repr round set sorted staticmethod classmethod str sum super tuple type zip \
    Exception KeyError TypeError ValueError RuntimeError";

/// The old file's names that the declaration uses.
#[derive(Default)]
pub struct Needs {
    pub from_source: Vec<String>,
    pub imported: Vec<String>,
}

pub fn receive(
    project: &mut Project,
    declaration: &Declaration,
    scopes: &Scopes,
    target: &Source,
) -> Result<Needs> {
    let request = project.request;
    let (from, to, name) = (&request.from, &request.to, declaration.name);
    let (there, ours, theirs) = (Scopes::of(target), imports(declaration.source), imports(target));
    let is_taken = |name: &str| {
        there.lookup(name, target.root()).is_some()
            || there.uses.iter().any(|found| found.variable.is_none() && found.node.text() == name)
    };
    let origin = |file, import: &Import, item: &Item| {
        (project.resolve(file, import.module()).unwrap_or(import.module().into()), item.name.to_owned())
    };
    let origin_there =
        |name| binding(&theirs, name).map(|(import, item)| (origin(to, import, item), import.is_type));
    let clash = |name: &str| {
        refuse!("`{name}` already means something else in {}. Rename one of the two first", name_of(to))
    };
    if is_taken(name) && origin_there(name).is_none_or(|(origin, _)| origin != (from.clone(), name.into())) {
        return clash(name);
    }
    let is_loaded = ours
        .iter()
        .any(|import| import.loads() && project.resolve(from, import.module()).as_ref() == Some(to));
    if let Some(statement) = target
        .root()
        .children()
        .find(|&statement| acts(statement))
        .filter(|_| !is_loaded && !declaration.is_type)
    {
        refuse!(
            "importing {} runs its line {}, which the users of `{name}` do not run now. Choose a file that only declares things",
            name_of(to),
            statement.line()
        );
    }

    let (mut needs, mut wanted, mut local) = (Needs::default(), Vec::new(), Vec::new());
    for (used, index) in free_names(declaration, scopes) {
        let Some(index) = index else {
            if ours.iter().any(|import| import.is_star && !import.is_reexport()) && !among(BUILT_INS, used) {
                refuse!("`{used}` may come from an `import *`. Import it by name first");
            }
            if there.lookup(used, target.root()).is_some() {
                return clash(used);
            }
            continue;
        };
        let variable = &scopes.variables[index];
        let sources = Vec::from_iter(
            ours.iter().flat_map(|import| import.items.iter().map(move |item| (import, item))).filter(
                |(import, item)| {
                    item.local == used
                        && !import.is_reexport()
                        && scopes.within(item.node.ids()).iter().any(|found| found.variable == Some(index))
                },
            ),
        );
        let is_imported = sources.iter().all(|(import, _)| import.is_plain())
            && sources.len() == variable.uses.iter().filter(|found| found.writes()).count();
        let mut candidates = Vec::new();
        if is_imported {
            needs.imported.push(used.into());
            for (import, item) in sources {
                if import.statement.children().any(|child| child.kind() == "import_attribute") {
                    refuse!("`{used}` is imported with attributes, at line {}", import.statement.line());
                }
                candidates.push((
                    origin(from, import, item),
                    import.wanted(item, project.respell(import.module(), to)?),
                ));
            }
        } else {
            needs.from_source.push(used.into());
            candidates.push((
                (from.clone(), used.into()),
                Wanted::named(project.specifier(to, from)?, used, variable.is_only_a_type()),
            ));
        }
        for (origin, import) in candidates {
            let is_submodule = project.system == System::Python
                && !import.is_named
                && !import.item.contains(" as ")
                && binding(&theirs, used)
                    .is_some_and(|(_, item)| !item.is_named() && item.node.kind() == "dotted_name");
            match origin_there(used) {
                _ if origin == (to.clone(), used.into()) && there.lookup(used, target.root()).is_some() => {
                    local.push(used)
                }
                Some((other, is_type)) if other == origin && (import.is_type || !is_type) => {}
                _ if is_taken(used) && !is_submodule => return clash(used),
                _ if origin.0 == *to && !to.ends_with("__init__.py") => refuse!(
                    "`{used}` stands for {} or for one of its names. Import that name as it is first",
                    name_of(to)
                ),
                _ => wanted.push(import),
            }
        }
    }

    let missing_modes = modes::missing(project, declaration, target)?;
    let first_use = there.uses.iter().find(|found| {
        found.node.text() == name && found.reads() && found.node.up().kind() != "export_specifier"
    });
    let before = first_use.map(|found| found.node.top_statement());
    for found in
        declaration.uses(scopes).filter(|found| runs_at_load(found) && local.contains(&found.node.text()))
    {
        let declared =
            there.lookup(found.node.text(), target.root()).map(|index| there.variables[index].declaration.id);
        if before.is_some_and(|before| declared > Some(before.id)) {
            refuse!(
                "{} uses `{name}` before it declares `{}`, which `{name}` needs",
                name_of(to),
                found.node.text()
            );
        }
    }
    place(project, declaration, target, before)?;
    edit_imports::drop_own(project, to, name)?;
    modes::add(project, &missing_modes)?;
    // In the old file's order, which is the order in which they load.
    wanted.sort_by_key(|wanted| {
        ours.iter()
            .flat_map(|import| &import.items)
            .position(|item| item.node.text() == wanted.item)
            .unwrap_or(usize::MAX)
    });
    wanted.sort_by_key(|wanted| wanted.is_type && project.system == System::Python);
    wanted.iter().try_for_each(|import| edit_imports::add(project, to, import))?;
    exports::export(project, to, name)?;
    Ok(needs)
}

/// The import at the top level that binds a name.
fn binding<'a, 's>(imports: &'a [Import<'s>], name: &str) -> Option<(&'a Import<'s>, &'a Item<'s>)> {
    let mut plain = imports.iter().filter(|import| import.is_plain() && !import.is_reexport());
    plain.find_map(|import| Some((import, import.items.iter().find(|item| item.local == name)?)))
}

/// The names that the declaration takes from its file, or from no file.
fn free_names<'s>(declaration: &Declaration<'s>, scopes: &Scopes<'s>) -> BTreeSet<(&'s str, Option<usize>)> {
    let root = declaration.source.root();
    let mut unseen =
        Vec::from_iter(declaration.statements.iter().flat_map(|&statement| quoted_names(statement)));
    // Elements compile to calls of `React`.
    unseen.extend(declaration.nodes().any(|node| node.kind().starts_with("jsx_")).then_some("React"));
    let unseen = unseen.into_iter().filter_map(|name| Some((name, Some(scopes.lookup(name, root)?))));
    let names = declaration.uses(scopes).map(|found| (found.node.text(), found.variable)).chain(unseen);
    let is_free = |index: usize| index != declaration.index && scopes.variables[index].scope.is_root();
    names.filter(|(_, index)| index.is_none_or(is_free)).collect()
}

fn place(
    project: &mut Project,
    declaration: &Declaration,
    target: &Source,
    before: Option<Node>,
) -> Result<()> {
    let (source, to) = (declaration.source, &project.request.to);
    let newline = project.style(to)?.newline().to_owned();
    let gap = newline.repeat(if target.is_python() && declaration.kind != Kind::Var { 3 } else { 2 });
    let extents = declaration.extents();
    let mut text = source.text[extents[0].clone()].to_owned();
    for pair in extents.windows(2) {
        let between = &source.text[pair[0].end..pair[1].start];
        text.extend([if between.trim().is_empty() { between } else { &gap }, &source.text[pair[1].clone()]]);
    }
    let text = text.replace(source.newline(), &newline);
    let end = target.text.trim_end().len();
    let edit = match before {
        Some(statement) => insertion(target.start_with_comments(statement), text + &gap),
        None => (end..target.text.len(), [if end == 0 { "" } else { &gap }, &text, &newline].concat()),
    };
    project.edit(to, vec![edit])
}
