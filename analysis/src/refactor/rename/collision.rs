//! Whether the new name is taken. The server is asked about the renamed files, so no language's rules
//! of scope are repeated here.

use std::collections::{BTreeMap, BTreeSet};

use protocol::edit::Rewrite;
use protocol::inspect::{FindDeclarationAt, Role, Scope};
use protocol::{Code, Position, Result};

use super::edits::Edits;
use super::uses::{Uses, binds};
use crate::gaps::some_of;
use crate::place::names_something;
use crate::scope::spots_of;
use crate::server::{Server, at, spans_of};
use crate::spot::Span;
use crate::{Diagnostic, Severity, Spot};

/// Whether a name is defined by what is renamed, and whether by anything else. `None` if by nothing.
type Meaning = Option<[bool; 2]>;

pub async fn check(
    server: &Server<'_>,
    uses: &Uses,
    edits: &Edits,
    new_name: &str,
    rewrites: &[Rewrite],
    added: &[Diagnostic],
) -> Result<()> {
    let Some(spot) = find(server, uses, edits, new_name, rewrites, added).await? else {
        return note_lost_uses(server, edits, new_name, rewrites).await;
    };
    Err(Code::RefactoringRefused.because(format!(
        "`{new_name}` would collide with a symbol that has that name already, at {}. Choose another name",
        server.cx.describe(&spot)
    )))
}

async fn find(
    server: &Server<'_>,
    uses: &Uses,
    edits: &Edits,
    new_name: &str,
    rewrites: &[Rewrite],
    added: &[Diagnostic],
) -> Result<Option<Spot>> {
    if let Some(rival) = uses.inherited_rivals.first() {
        return Ok(Some(rival.clone()));
    }
    let (cx, renamed) = (server.cx, server.imagining(rewrites));
    let rivals = rivals(server, uses, new_name).await?;

    // The two symbols become one.
    let moved: BTreeMap<_, _> = rivals.iter().map(|rival| (edits.follow(rival), rival)).collect();
    if !edits.spell_out(&uses.origin, new_name) {
        for hit in renamed.references(&edits.follow(&uses.origin), Vec::new()).await? {
            match moved.get(&hit.start) {
                Some(rival) => return Ok(Some((*rival).clone())),
                None if hit.fits(new_name) && !cx.is_own(&server.language, &hit.start.file) => {
                    return Ok(Some(hit.start));
                }
                None => {}
            }
        }
    }

    if let Some(rival) = redeclared(server, uses, &rivals).await? {
        return Ok(Some(rival));
    }

    // One hides the other, so that a name comes to mean something else.
    let contested: BTreeSet<_> = edits.plain(new_name).map(|spot| &spot.file).collect();
    let near: Vec<_> = rivals.iter().filter(|rival| contested.contains(&rival.file)).collect();
    let contested: BTreeSet<_> = near.iter().map(|rival| &rival.file).collect();
    let ours = edits.plain(new_name).filter(|spot| contested.contains(&spot.file));
    let before: Vec<_> = near.iter().copied().chain(ours).cloned().collect();
    let mut changes = before.iter().zip(meanings_around(server, edits, &before, rewrites).await?);
    if let Some((spot, _)) =
        changes.find(|(_, [was, will_be])| was.is_some() && will_be.is_some() && was != will_be)
    {
        return Ok(Some(spot.clone()));
    }

    // The compiler reports one as declared twice.
    let errors: BTreeSet<_> =
        added.iter().filter(|item| item.severity == Severity::Error).map(|item| &item.spot).collect();
    let at_origin = || {
        near.iter()
            .find(|rival| rival.file == uses.origin.file && errors.contains(&edits.follow(&uses.origin)))
    };
    Ok(near
        .iter()
        .find(|rival| errors.contains(&edits.follow(rival)))
        .or_else(at_origin)
        .map(|rival| (*rival).clone()))
}

/// A rival at the top of a file where the symbol is bound too, if the language lets one replace the other.
async fn redeclared(server: &Server<'_>, uses: &Uses, rivals: &[Spot]) -> Result<Option<Spot>> {
    let cx = server.cx;
    if !(uses.is_top_level && cx.traits(&server.language).allows_redeclaring) {
        return Ok(None);
    }
    let ours: Vec<_> = uses.wanted.iter().cloned().collect();
    let binding = ours.iter().zip(cx.classify(&ours).await?).filter(|(_, syntax)| binds(syntax));
    let files: BTreeSet<_> = binding.map(|(spot, _)| &spot.file).collect();
    let near: Vec<_> = rivals.iter().filter(|rival| files.contains(&rival.file)).cloned().collect();
    for (rival, syntax) in near.iter().zip(cx.classify(&near).await?).filter(|(_, syntax)| binds(syntax)) {
        let request = FindDeclarationAt { file: rival.file.to_path_buf(), position: rival.position };
        if syntax.role == Role::Import
            || cx.inspect(&request).await?.is_some_and(|found| found.containers.is_empty())
        {
            return Ok(Some(rival.clone()));
        }
    }
    Ok(None)
}

/// Where the old name is kept for one side of a shorthand, a renamed use of that side would lead nowhere.
/// No compiler says so of plain JavaScript.
async fn note_lost_uses(
    server: &Server<'_>,
    edits: &Edits,
    new_name: &str,
    rewrites: &[Rewrite],
) -> Result<()> {
    if !edits.any_spell_out(new_name) {
        return Ok(());
    }
    let before: Vec<_> = edits.plain(new_name).cloned().collect();
    let changes = meanings_around(server, edits, &before, rewrites).await?;
    let lost = before.iter().zip(changes).filter(|(_, [was, will_be])| was.is_some() && will_be.is_none());
    let lost: Vec<_> = lost.map(|(spot, _)| server.cx.describe(spot)).collect();
    if !lost.is_empty() {
        server.cx.add_gap(format!(
            "After the rename, the server finds no definition for {}.",
            some_of(lost.iter())
        ));
    }
    Ok(())
}

/// [`meanings`] before the rename and after it.
async fn meanings_around(
    server: &Server<'_>,
    edits: &Edits,
    before: &[Spot],
    rewrites: &[Rewrite],
) -> Result<Vec<[Meaning; 2]>> {
    let after: Vec<_> = before.iter().map(|spot| edits.follow(spot)).collect();
    let [old_spans, new_spans] = edits.spans();
    let was = meanings(server, before, &old_spans).await?;
    let will_be = meanings(&server.imagining(rewrites), &after, &new_spans).await?;
    Ok(was.into_iter().zip(will_be).map(Into::into).collect())
}

/// Where code has the new name already, for something else.
async fn rivals(server: &Server<'_>, uses: &Uses, new_name: &str) -> Result<Vec<Spot>> {
    let cx = server.cx;
    let scope =
        Scope { language: server.language.clone(), projects: cx.projects_around(&uses.origin.file).await? };
    let mut matches: Vec<_> = cx.find_word(&scope, new_name).await?.iter().flat_map(spots_of).collect();
    matches.retain(|spot| !uses.verified.contains(spot));
    let syntax = cx.classify(&matches).await?;
    Ok(matches
        .into_iter()
        .zip(syntax)
        .filter(|(_, syntax)| names_something(syntax.role))
        .map(|pair| pair.0)
        .collect())
}

async fn meanings(
    server: &Server<'_>,
    spots: &[Spot],
    renamed: &BTreeMap<Spot, Position>,
) -> Result<Vec<Meaning>> {
    if spots.is_empty() {
        return Ok(Vec::new());
    }
    let is_renamed = |span: &Span| {
        let near =
            renamed.range(span.start.line_start()..span.start.moved_to(span.end.max(span.start.position)));
        near.last().is_some_and(|(_, end)| span.end <= *end)
    };
    let meaning = |definition: Vec<Span>| {
        (!definition.is_empty())
            .then(|| [definition.iter().any(is_renamed), !definition.iter().all(is_renamed)])
    };
    let answers = server.batch("textDocument/definition", spots.iter().map(at).collect(), Vec::new()).await?;
    Ok(answers.results.into_iter().map(|answer| meaning(spans_of(answer.ok()?))).collect())
}
