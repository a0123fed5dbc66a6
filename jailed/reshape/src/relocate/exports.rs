//! Makes a file's name importable.

use std::path::Path;

use super::edit_imports::appended;
use super::imports::System;
use super::project::{Project, name_of};
use crate::scopes::Scopes;
use crate::source::Node;
use crate::text::{Edit, insertion};
use crate::{Dialect, Result};

pub fn export(project: &mut Project, file: &Path, name: &str) -> Result<()> {
    let edits = match project.system {
        System::Python => Vec::new(),
        System::Standard => standard(project, file, name)?,
        System::Common => common(project, file, name)?,
    };
    project.edit(file, edits)
}

fn standard(project: &Project, file: &Path, name: &str) -> Result<Vec<Edit>> {
    let source = project.read(file)?;
    let exports_name = |node: &Node| {
        node.kind() == "export_specifier"
            && node.child("alias").or(node.child("name")).is_some_and(|shown| shown.text() == name)
    };
    if let Some(specifier) = source.root().descendants().find(exports_name) {
        if specifier.child_text("name") != name || specifier.up().up().child("source").is_some() {
            return name_is_taken(file, name);
        }
        return Ok(Vec::new());
    }
    let scopes = Scopes::of(&source);
    let uses = scopes.top_level_uses(name, &source).iter();
    let statements =
        Vec::from_iter(uses.filter(|found| found.declares.is_some()).map(|found| found.node.top_statement()));
    let takes_keyword = |statement: &Node| {
        !statement.has_token("default")
            && (statement.kind() == "export_statement" || !statement.kind().ends_with("_statement"))
    };
    if statements.iter().all(takes_keyword) {
        let hidden = statements.iter().filter(|statement| statement.kind() != "export_statement");
        return Ok(hidden.map(|statement| insertion(statement.start(), "export ".into())).collect());
    }
    Ok(vec![at_end(project, file, &format!("export {{ {name} }}"))?])
}

fn common(project: &Project, file: &Path, name: &str) -> Result<Vec<Edit>> {
    let source = project.read(file)?;
    let assignments = Vec::from_iter(
        source
            .root()
            .children()
            .filter_map(Node::first)
            .filter_map(|node| Some((node.child("left")?.text(), node.child("right")?))),
    );
    let is_name = |left: &str| left.trim_start_matches("module.").strip_prefix("exports.") == Some(name);
    let whole = assignments.iter().rfind(|(left, _)| *left == "module.exports").map(|(_, value)| *value);
    let members =
        Vec::from_iter(whole.filter(|value| value.kind() == "object").into_iter().flat_map(Node::children));
    let listed = members.iter().find(|member| {
        member.text() == name || member.child_text("key") == name || member.child_text("name") == name
    });
    let exported = listed
        .map(|&member| member.child("value").unwrap_or(member))
        .or(assignments.iter().find(|(left, _)| is_name(left)).map(|(_, value)| *value));
    let declared_last = Scopes::of(&source)
        .uses
        .iter()
        .filter(|found| found.node.text() == name && found.declares.is_some())
        .map(|found| found.node.id)
        .max();
    match (exported, members.last()) {
        (Some(value), _) if value.text() == name => Ok(Vec::new()),
        (Some(_), _) => name_is_taken(file, name),
        (None, Some(&last)) if declared_last < Some(last.id) => Ok(vec![appended(last, name)]),
        _ if source.text.contains("exports") => {
            Ok(vec![at_end(project, file, &format!("module.exports.{name} = {name}"))?])
        }
        _ => Ok(vec![at_end(project, file, &format!("module.exports = {{ {name} }}"))?]),
    }
}

fn name_is_taken(file: &Path, name: &str) -> Result<Vec<Edit>> {
    refuse!("{} already exports something else as `{name}`. Rename one of the two first", name_of(file))
}

fn at_end(project: &Project, file: &Path, statement: &str) -> Result<Edit> {
    let (source, style) = (project.read(file)?, project.style(file)?);
    let end = source.text.trim_end().len();
    let gap = style.newline().repeat(if end == 0 { 0 } else { 2 });
    Ok((end..source.text.len(), [&gap, statement, style.semicolon(), style.newline()].concat()))
}

/// TypeScript takes a file with no import or export for a script, whose names are global.
pub fn stay_a_module(project: &mut Project, file: &Path) -> Result<()> {
    let source = project.read(file)?;
    if project.system == System::Standard
        && source.dialect == Dialect::TypeScript
        && System::of(&source) != Some(System::Standard)
    {
        let edit = at_end(project, file, "export {}")?;
        project.edit(file, vec![edit])?;
    }
    Ok(())
}
