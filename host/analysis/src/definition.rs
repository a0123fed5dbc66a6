//! Where a symbol, its type or its implementations are defined.

use std::collections::BTreeSet;

use messages::find::{CodeBehind, FindCode};
use messages::inspect::{IsImported, Scope};
use protocol::Result;

use crate::server::Server;
use crate::{Context, Spot, Target, first_of, references, syntactic};

/// Each may cost a search of its package.
const MAX_FOLLOWED_STUBS: usize = 20;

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
    let spots: Vec<_> =
        spans.into_iter().map(|span| span.start).filter(|spot| seen.insert(spot.clone())).collect();
    if spots.is_empty() {
        cx.note().add(format!("The server resolves nothing at {}.", cx.describe(&target.spot)));
    }
    if spots.is_empty() || stops_at_import(cx, target, &spots).await? {
        server.note_missing_imports(vec![target.spot.file.to_path_buf()]).await?;
    }
    Ok(spots)
}

async fn stops_at_import(cx: &Context, target: &Target, spots: &[Spot]) -> Result<bool> {
    let [spot] = spots else { return Ok(false) };
    if spot.file != target.spot.file
        || !cx.inspect(&IsImported { file: spot.file.to_path_buf(), position: spot.position }).await?
    {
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

/// A server stops at a file of types, such as a `.d.ts`, and never opens the code that it describes.
async fn past_stubs(server: &Server<'_>, spots: Vec<Spot>) -> Result<Vec<Spot>> {
    let cx = server.cx;
    let suffixes = &cx.traits(&server.language).stub_suffixes;
    let is_stub = |spot: &Spot| suffixes.iter().any(|suffix| spot.file.to_string_lossy().ends_with(suffix));
    let (mut found, mut guessed, mut lacking) = (Vec::new(), Vec::new(), Vec::new());
    for (index, mut spot) in spots.into_iter().enumerate() {
        // A package's entry often only passes a name on.
        if is_stub(&spot) && index < MAX_FOLLOWED_STUBS {
            let origins = server.definition(&spot).await?;
            if let Some(origin) =
                origins.first().filter(|_| origins.iter().all(|it| it.start.file != spot.file))
            {
                spot = origin.start.clone();
            }
        }
        let behind = match is_stub(&spot) {
            false => CodeBehind::OnlyAType,
            true if index >= MAX_FOLLOWED_STUBS => CodeBehind::Namesakes(Vec::new()),
            true => cx.inspect(&FindCode { stub: spot.file.to_path_buf(), position: spot.position }).await?,
        };
        let (declarations, is_sure) = match behind {
            CodeBehind::OnlyAType => {
                found.push(spot);
                continue;
            }
            CodeBehind::Beside(declarations) => (declarations, true),
            CodeBehind::Namesakes(declarations) => (declarations, false),
        };
        let before = found.len();
        for declaration in declarations {
            // Only the supervisor says what may be shown.
            if let Ok(located) = cx.locate(&declaration.file).await {
                found.push(Spot::new(located.path, declaration.position));
            }
        }
        if found.len() == before {
            lacking.push(cx.describe(&spot));
            found.push(spot);
        } else if !is_sure {
            guessed.push(cx.describe(&spot));
        }
    }
    if !guessed.is_empty() {
        let stubs = first_of(1, guessed.iter());
        cx.add_gap(format!(
            "The code for {stubs} was found in its package by name alone, and may be a namesake."
        ));
    }
    if !lacking.is_empty() {
        let stubs = first_of(1, lacking.iter());
        cx.add_gap(format!(
            "Only types are declared at {stubs}, and no code was found for them. search_text with \
             `includeIgnored` and `path` searches a dependency."
        ));
    }
    let mut seen = BTreeSet::new();
    found.retain(|spot| seen.insert(spot.clone()));
    Ok(found)
}
