//! What a file's opening lines say about all of its code: directives such as `"use client"`, and
//! Python's `from __future__`. A declaration must mean the same in its new file.

use super::declaration::Declaration;
use super::edit_imports;
use super::imports::{System, Wanted};
use super::project::{Project, name_of};
use crate::Result;
use crate::scopes::{Kind, Scopes};
use crate::source::{Node, Source};

const STRICT: &str = "use strict";
const LAZY_ANNOTATIONS: &str = "annotations";
/// These apply to a file's exports alone: each export becomes an endpoint, or is cached.
const OF_EXPORTS: [&str; 2] = ["use server", "use cache"];

#[derive(Clone, Copy)]
pub struct Mode<'s> {
    name: &'s str,
    /// The directive's statement, or the feature's name.
    node: Node<'s>,
}

impl Mode<'_> {
    fn is_of_exports(&self) -> bool {
        OF_EXPORTS.iter().any(|start| self.name.starts_with(start))
    }

    fn written(&self) -> String {
        match self.node.source.is_python() {
            true => format!("`from __future__ import {}`", self.name),
            false => format!("`\"{}\"`", self.name),
        }
    }
}

fn modes(source: &Source) -> Vec<Mode<'_>> {
    let statements = source.root().children();
    if source.is_python() {
        let features =
            statements.filter(|node| node.kind() == "future_import_statement").flat_map(Node::children);
        return features.map(|node| Mode { name: node.child("name").unwrap_or(node).text(), node }).collect();
    }
    let opening = statements.skip_while(|node| node.kind() == "hash_bang_line");
    let directives = opening
        .take_while(|node| node.is_prologue())
        .filter_map(|node| Some(Mode { name: node.first()?.text().trim_matches(['"', '\'']), node }));
    directives.filter(|mode| mode.name.starts_with("use ")).collect()
}

/// The modes that the new file must be given. Only a file with no code yet can take one.
pub fn missing<'s>(
    project: &Project,
    declaration: &Declaration<'s>,
    target: &Source,
) -> Result<Vec<Mode<'s>>> {
    let (name, to) = (declaration.name, name_of(&project.request.to));
    let is_python = declaration.source.is_python();
    let matters = |mode: &Mode| match mode.name {
        LAZY_ANNOTATIONS => declaration.nodes().any(|node| node.kind() == "type"),
        _ if declaration.is_type && !is_python => false,
        // Modules and classes are strict anyway.
        STRICT => project.system != System::Standard && declaration.kind != Kind::Class,
        _ => true,
    };
    let (mut ours, theirs) = (modes(declaration.source), modes(target));
    // The new file exports what the old one kept to itself, and that must not make it an endpoint.
    ours.retain(|mode| !mode.is_of_exports() || is_exported(declaration));
    let lacks = |modes: &[Mode], mode: &Mode| modes.iter().all(|other| other.name != mode.name);
    if let Some(extra) = theirs.iter().find(|mode| matters(mode) && lacks(&ours, mode)) {
        refuse!(
            "{to} has {}, which does not apply to `{name}` now. Choose a file without it",
            extra.written()
        );
    }
    ours.retain(|mode| matters(mode) && lacks(&theirs, mode));
    let is_opening =
        |node: Node| node.is_prologue() || node.is(&["hash_bang_line", "future_import_statement"]);
    match ours.first().filter(|_| !target.root().children().all(is_opening)) {
        Some(lost) => refuse!(
            "{to} lacks {}, which applies to `{name}` now. Add it there first, or choose a new file",
            lost.written()
        ),
        None => Ok(ours),
    }
}

fn is_exported(declaration: &Declaration) -> bool {
    let lists_it =
        |node: Node| node.kind() == "export_specifier" && node.child_text("name") == declaration.name;
    declaration.is_exported_in_place || declaration.source.root().descendants().any(lists_it)
}

pub fn add(project: &mut Project, modes: &[Mode]) -> Result<()> {
    let to = &project.request.to;
    modes.iter().try_for_each(|mode| match project.system {
        System::Python => {
            edit_imports::add(project, to, &Wanted::named("__future__".into(), mode.name, false))
        }
        _ => edit_imports::add_opening(project, to, mode.node.text().into()),
    })
}

/// Refuses a move that would add to the exports of a file whose directive gives them a meaning.
pub fn check_new_exports(source: &Source, scopes: &Scopes, names: &[String]) -> Result<()> {
    let Some(mode) = modes(source).into_iter().find(Mode::is_of_exports) else { return Ok(()) };
    let is_private_value = |name: &&String| {
        scopes.lookup(name, source.root()).map(|index| &scopes.variables[index]).is_some_and(|variable| {
            !variable.is_only_a_type()
                && variable.uses.iter().all(|found| {
                    found.node.up().kind() != "export_specifier"
                        && (found.declares.is_none()
                            || found.node.top_statement().kind() != "export_statement")
                })
        })
    };
    match names.iter().find(is_private_value) {
        Some(name) => refuse!(
            "the old file would have to export `{name}`, and its {} applies to every export. Move `{name}` first",
            mode.written()
        ),
        None => Ok(()),
    }
}
