//! Where a symbol, its type or its implementations are defined.

use std::collections::BTreeSet;

use messages::inspect::{IsImported, Scope};
use protocol::{Result, Shown};

use crate::server::{Server, at};
use crate::stubs::past_stubs;
use crate::{Context, Spot, Target, hover, references, syntactic};

const MAX_SIGNATURE_BYTES: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Definition,
    Type,
    Implementation,
}

pub async fn definitions(cx: &Context, target: &Target, relation: Relation) -> Result<Vec<Spot>> {
    if relation == Relation::Definition && cx.falls_back(&target.language) {
        return syntactic::definitions(cx, target).await;
    }
    let found = from_server(cx, target, relation).await;
    if relation == Relation::Definition && cx.gave_up_on(&found) {
        return syntactic::definitions(cx, target).await;
    }
    found
}

async fn from_server(cx: &Context, target: &Target, relation: Relation) -> Result<Vec<Spot>> {
    let server = cx.server(&target.language, &target.spot.file);
    server.open_declarers(target).await?;
    let spans = match relation {
        Relation::Definition => server.definition_past_headers(target).await?,
        Relation::Type => server.spans("textDocument/typeDefinition", &target.spot, Vec::new()).await?,
        Relation::Implementation => return implementations(&server, target).await,
    };
    let mut seen = BTreeSet::new();
    let mut spots: Vec<_> =
        spans.into_iter().map(|span| span.start).filter(|spot| seen.insert(spot.clone())).collect();
    if spots.is_empty() {
        if let Some(place) = in_compiled_library(&server, target, relation).await? {
            cx.note().add(place);
            return Ok(spots);
        }
        cx.note().add(format!("The server resolves nothing at {}.", cx.describe(&target.spot)));
    }
    if spots.is_empty() || stops_at_import(&server, target, &mut spots).await? {
        server.note_missing_imports(vec![target.spot.file.to_path_buf()]).await?;
    }
    Ok(spots)
}

/// What the server can say of a symbol that it knows from a library without source files.
async fn in_compiled_library(
    server: &Server<'_>,
    target: &Target,
    relation: Relation,
) -> Result<Option<String>> {
    if !server.cx.traits(&target.language).has_compiled_libraries {
        return Ok(None);
    }
    let hover = hover::contents(server.call("textDocument/hover", at(&target.spot), Vec::new()).await?);
    // The signature is the first block of code, and the library is named at the end.
    let signature = hover.strip_prefix("```").and_then(|block| block.lines().nth(1));
    let library = hover.lines().rev().find_map(|line| line.strip_prefix("Source: *"));
    let library = library
        .filter(|_| relation == Relation::Definition)
        .and_then(|it| it.split(['[', ']', '*']).find(|it| !it.is_empty()));
    let shown = |text: &str| Shown::line(text).clipped(MAX_SIGNATURE_BYTES);
    Ok(signature.map(|signature| {
        format!(
            "{}`{}` is defined in {}a compiled library, so there is no source file to show. lsp_hover has its documentation.",
            if relation == Relation::Type { "The type of " } else { "" },
            shown(signature),
            library.map(|name| format!("{}, ", shown(name))).unwrap_or_default()
        )
    }))
}

/// A definition that has led to an import goes on from there, if it can.
async fn stops_at_import(server: &Server<'_>, target: &Target, spots: &mut [Spot]) -> Result<bool> {
    let (cx, [spot]) = (server.cx, spots) else { return Ok(false) };
    if spot.file != target.spot.file
        || !cx.inspect(&IsImported { file: spot.file.to_path_buf(), position: spot.position }).await?
    {
        return Ok(false);
    }
    if let Some(further) =
        server.definition(spot).await?.into_iter().find(|span| span.start.file != spot.file)
    {
        *spot = further.start;
        return Ok(false);
    }
    cx.note().add(format!(
        "The import at {} leads nowhere, so this is not the real definition.",
        cx.describe(spot)
    ));
    Ok(true)
}

/// A server looks only in the projects of open files, so the files that name each subtype are opened in turn.
async fn implementations(server: &Server<'_>, target: &Target) -> Result<Vec<Spot>> {
    let cx = server.cx;
    // Only its files matter here: a doubt about a use is none about an implementation.
    let ledger = cx.collect(async |cx| references(cx, target).await).await.ignoring_gaps()?;
    let scope =
        Scope { language: target.language.clone(), projects: cx.projects_around(&target.spot.file).await? };
    let mut open: BTreeSet<_> = ledger.files(true);
    open.extend(cx.find_word(&scope, ledger.name()).await?.into_iter().map(|matches| matches.file));
    let mut names = BTreeSet::from([ledger.name().to_owned()]);
    let mut spots = Vec::new();
    loop {
        let spans = match server
            .spans("textDocument/implementation", &target.spot, open.iter().cloned().collect())
            .await
        {
            Err(_) if cx.is_late() && !spots.is_empty() => {
                cx.add_gap("Time ran out before every subtype's files were searched. Call again.".into());
                break;
            }
            other => other?,
        };
        let in_scope = |spot: &Spot| {
            cx.project_of(&spot.file)
                .is_none_or(|dir| scope.projects.iter().any(|project| project.dir == dir))
        };
        spots = spans
            .into_iter()
            .map(|span| span.start)
            .filter(in_scope)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let opened = open.len();
        for name in cx.words_at(&spots).await?.into_iter().flatten() {
            if names.insert(name.clone()) {
                open.extend(cx.find_word(&scope, &name).await?.into_iter().map(|matches| matches.file));
            }
        }
        if open.len() == opened {
            break;
        }
    }
    // What has subclasses or overrides is not an implementation of itself.
    if spots.iter().any(|spot| !ledger.declarations().contains(spot)) {
        spots.retain(|spot| !ledger.declarations().contains(spot));
    }
    if spots.is_empty() {
        let definitions = server.definition(&target.spot).await?.into_iter().map(|span| span.start);
        spots.extend(definitions.filter(|spot| !cx.is_own(&target.language, &spot.file)));
    }
    past_stubs(server, spots).await
}
