//! Points other files' imports at the new file. Where one cannot be, the old file exports the name still.

use std::path::Path;

use super::declaration::Declaration;
use super::edit_imports::{remove, statement};
use super::imports::{Import, Item, System, imports};
use super::project::{Project, name_of};
use crate::Result;
use crate::scopes::Scopes;
use crate::source::Node;
use crate::text::{Edit, insertion};

/// Returns why the old file must go on exporting the name, if it must.
pub fn redirect(project: &mut Project, declaration: &Declaration) -> Result<Option<String>> {
    let request = project.request;
    let mut reason = None;
    for (file, offsets) in request.references.iter().filter(|(file, _)| *file != request.from) {
        let (edits, left) = redirect_file(project, declaration, file, offsets)?;
        reason = reason.or(left.map(|why| format!("{} {why}", name_of(file))));
        if *file != request.to {
            project.edit(file, edits)?;
        }
    }
    if project.system == System::Standard && !declaration.is_exported_in_place {
        return Ok(None);
    }
    let stem = request.from.file_stem().unwrap_or_default().to_string_lossy();
    for file in request.bystanders.iter().filter(|file| **file != request.from) {
        let source = project.original(file)?;
        let takes_all = |import: &Import| {
            import.is_star && project.resolve(file, import.module()).as_ref() == Some(&request.from)
        };
        let quotes_it = source.root().descendants().any(|node| {
            node.kind() == "string_content" && node.text().ends_with(&format!("{stem}.{}", declaration.name))
        });
        if imports(&source).iter().any(takes_all) {
            reason = reason.or(Some(format!("{} takes all its names with `*`", name_of(file))));
        } else if quotes_it {
            reason = reason.or(Some(format!("{} names it in a string", name_of(file))));
        }
    }
    let is_entry = matches!(&*stem, "index" | "__init__") && !declaration.name.starts_with('_');
    let is_unloaded =
        !declaration.is_used_by_rest && request.references.iter().all(|(file, _)| *file == request.from);
    Ok(reason
        .or((is_unloaded && declaration.may_be_registered())
            .then(|| "nothing else would load the class, and its base may register it".into()))
        .or(is_entry.then(|| "it is its package's entry point".into()))
        .or((!request.is_complete).then(|| "the references are incomplete".into())))
}

/// Refuses a variable that another file assigns through the module, as in `conf.MODE = 1`. Outside ES modules,
/// the new file's import would keep the first value.
pub fn check_unassigned(project: &Project, names: &[&str]) -> Result<()> {
    let request = project.request;
    let stem = request.from.file_stem().unwrap_or_default().to_string_lossy();
    for file in request.bystanders.iter().filter(|file| **file != request.from && !names.is_empty()) {
        let source = project.original(file)?;
        // An import can give the module any name.
        let is_module = |holder: &str| {
            let is_import = |line: &str| line.contains("import ") || line.contains("require(");
            let has_word = |line: &str, word: &str| {
                line.split(|c: char| !c.is_alphanumeric() && !"_$-".contains(c)).any(|it| it == word)
            };
            let mut imports = source.text().lines().filter(|line| is_import(line));
            holder == stem || imports.any(|line| has_word(line, &stem) && has_word(line, holder))
        };
        let assigns = |node: &Node| {
            let (module, name) = node.text().rsplit_once('.').unwrap_or_default();
            node.field() == "left"
                && node.up().kind().contains("assignment")
                && names.contains(&name)
                && module.rsplit('.').next().is_some_and(is_module)
        };
        if let Some(target) = source.root().descendants().find(assigns) {
            refuse!(
                "line {} of {} assigns `{}`, and the new file would see another value through an import",
                target.line(),
                name_of(file),
                target.text()
            );
        }
    }
    Ok(())
}

fn redirect_file(
    project: &Project,
    declaration: &Declaration,
    file: &Path,
    offsets: &[usize],
) -> Result<(Vec<Edit>, Option<&'static str>)> {
    let (request, source) = (project.request, project.original(file)?);
    let (all, scopes) = (imports(&source), Scopes::of(&source));
    let is_reference = |item: &Item| offsets.iter().any(|offset| item.node.bytes().contains(offset));
    let (mut edits, mut left) = (Vec::new(), None);
    for import in all.iter().filter(|import| import.items.iter().any(is_reference)) {
        let goes = |item: &Item| item.name == declaration.name;
        let module = project.resolve(file, import.module());
        if module.as_ref() != Some(&request.from) || !import.items.iter().any(goes) {
            // A file that passes the name on is redirected itself.
            let is_relay = module.is_some_and(|module| {
                module != request.from && request.references.iter().any(|(file, _)| *file == module)
            });
            left = left.or((!is_relay).then_some("imports it by another path or name"));
            continue;
        }
        if file == request.to {
            continue;
        }
        let is_whole = import.items.iter().all(goes);
        if is_whole && declaration.rest_has_effects && !import.is_type {
            left = Some("would no longer run the old file's top-level code");
            continue;
        }
        let Some(module) = project.redirected(file, import.module())? else {
            left = Some("imports it from its package, which does not export the new file");
            continue;
        };
        if is_whole {
            edits.push((import.path.bytes(), import.path.text().replace(import.module(), &module)));
            continue;
        }
        edits.extend(remove(import, goes));
        for item in import.items.iter().filter(|item| goes(item)) {
            let (start, text) =
                (import.statement.start(), statement(project, file, &import.wanted(item, module.clone()))?);
            edits.push(match source.starts_line(start) {
                true => insertion(
                    source.end_with_comment(import.statement),
                    [source.newline(), source.indent_at(start), &text].concat(),
                ),
                false => insertion(start, format!("{}; ", text.trim_end_matches(';'))),
            });
        }
    }
    let is_imported = |offset: &usize| {
        let items = || all.iter().flat_map(|import| &import.items).filter(|item| is_reference(item));
        let name = scopes.uses.iter().find(|found| found.node.start() == *offset && found.variable.is_some());
        let is_text = || {
            source.root().descendants().any(|node| {
                node.is(&["string", "comment"])
                    && node.bytes().contains(offset)
                    && node.up().kind() != "subscript_expression"
            })
        };
        items().any(|item| {
            item.node.bytes().contains(offset) || name.is_some_and(|found| found.node.text() == item.local)
        }) || (items().next().is_some() && is_text())
    };
    Ok((edits, left.or((!offsets.iter().all(is_imported)).then_some("reaches it through the module"))))
}
