//! Asks the language server about code that the syntax hides: getters, and context managers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use lsp_types::Hover;
use messages::reshape::{Evidence, Suspect, Suspects};
use protocol::{Position, Result};

use crate::server::{Server, at};
use crate::{Context, Spot, hover};

/// What the server says of each suspect. The inspector judges it.
pub async fn evidence(cx: &Context, language: &str, file: &Path, asked: &Suspects) -> Result<Vec<Evidence>> {
    if asked.all.is_empty() || cx.no_server(language).is_some() {
        return Ok(Vec::new());
    }
    let server = cx.server(language, file);
    let overlay = asked.probe.iter().map(|text| (file.to_path_buf(), text.clone()));
    let probed = Server { overlay: Arc::new(overlay.collect()), ..server.clone() };
    let mut evidence = BTreeMap::<usize, Evidence>::new();
    for (server, is_in_probe) in [(&server, false), (&probed, true)] {
        let chosen = asked.all.iter().filter(|suspect| suspect.is_in_probe == is_in_probe);
        let (ids, positions): (Vec<_>, Vec<_>) =
            chosen.filter_map(|suspect| Some((suspect.id, suspect.ask_at?))).unzip();
        for (id, hover) in ids.into_iter().zip(hovers(server, file, &positions).await?) {
            evidence.insert(id, Evidence { id, hover, declarations: Vec::new(), namesakes: Vec::new() });
        }
    }
    let members = Vec::from_iter(
        asked.all.iter().filter_map(|suspect| Some((suspect.id, suspect.member.as_ref()?, suspect.ask_at?))),
    );
    let spots = Vec::from_iter(members.iter().map(|&(.., position)| Spot::new(file, position)));
    let mut namesakes = BTreeMap::new();
    for name in BTreeSet::from_iter(members.iter().map(|&(_, name, _)| name)) {
        let declared = cx.find_declarations(&cx.scope_around(language, file).await?, name).await?;
        let members = declared.into_iter().filter(|found| found.member);
        namesakes.insert(name, Vec::from_iter(members.map(|found| (found.file, found.position))));
    }
    for ((id, name, _), spans) in members.into_iter().zip(server.definitions(&spots).await?) {
        let Some(known) = evidence.get_mut(&id) else { continue };
        let places = spans.into_iter().map(|span| (span.start.file.to_path_buf(), span.start.position));
        (known.declarations, known.namesakes) = (places.collect(), namesakes[name].clone());
    }
    Ok(evidence.into_values().collect())
}

/// The text of each hover. It is empty where the server has none.
pub async fn hovers(server: &Server<'_>, file: &Path, positions: &[Position]) -> Result<Vec<String>> {
    if positions.is_empty() || server.cx.no_server(&server.language).is_some() {
        return Ok(Vec::new());
    }
    let spots = Vec::from_iter(positions.iter().map(|&position| Spot::new(file, position)));
    let calls = spots.iter().map(at).collect();
    let answers = server.batch::<Option<Hover>>("textDocument/hover", calls, Vec::new()).await?;
    Ok(answers.results.into_iter().map(|answer| hover::contents(answer.ok().flatten())).collect())
}

/// A plan that rests on these is not known to keep behaviour.
pub fn note_doubts(cx: &Context, doubts: &[Suspect]) {
    if !doubts.is_empty() {
        cx.add_gap(format!(
            "The change keeps behaviour only if none of this happens, and the types do not rule it out: {}.",
            crate::gaps::some_of(doubts.iter().map(|doubt| &doubt.risk))
        ));
    }
}
