//! Definitions, references and calls, as the tools find them.

use analysis::{Direction, Edge, Hierarchy, Node, Relation, Spot};
use protocol::{Code, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::columns::Range;
use super::job::Job;
use super::markdown::line;
use super::symbols::kind_number;

#[derive(Serialize)]
pub struct Location {
    pub uri: String,
    pub range: Range,
}

/// Each spot's name.
pub async fn locations(job: &Job<'_>, spots: &[Spot]) -> Result<Vec<Location>> {
    let mut ranges = job.cx.name_ranges(spots).await?.into_iter();
    let mut locations = Vec::with_capacity(spots.len());
    for in_file in spots.chunk_by(|a, b| a.file == b.file) {
        let uri = job.uri_of(&in_file[0].file);
        let own = ranges.by_ref().take(in_file.len());
        locations.extend(own.map(|range| Location { uri: uri.clone(), range: range.into() }));
    }
    Ok(locations)
}

pub async fn definitions(job: &Job<'_>, relation: Relation) -> Result<Vec<Location>> {
    let target = job.target("/position").await?;
    locations(job, &analysis::definitions(job.cx, &target, relation).await?).await
}

/// Only verified uses are listed. The gaps name the matches that may be uses.
pub async fn references(job: &Job<'_>) -> Result<Vec<Location>> {
    let ledger = analysis::references(job.cx, &job.target("/position").await?).await?;
    ledger.status().gaps().iter().for_each(|gap| job.cx.add_gap(gap.reason.to_string()));
    let mut uses = ledger.uses();
    if job.params["context"]["includeDeclaration"] == false {
        uses.retain(|spot| !ledger.declarations().contains(spot));
    }
    locations(job, &Vec::from_iter(uses)).await
}

/// `None` where there is no function.
async fn hierarchy(job: &Job<'_>, pointer: &str, directions: &[Direction]) -> Result<Option<Hierarchy>> {
    match analysis::call_hierarchy(job.cx, &job.target(pointer).await?, directions, 1).await {
        Err(error) if error.code == Code::SymbolNotFound => Ok(None),
        found => found.map(Some),
    }
}

pub async fn prepare_calls(job: &Job<'_>) -> Result<Option<Vec<Value>>> {
    let Some(found) = hierarchy(job, "/position", &[]).await? else { return Ok(None) };
    items(job, &[&found.root]).await.map(Some)
}

pub async fn calls(job: &Job<'_>, direction: Direction) -> Result<Vec<Value>> {
    // Code at a file's top level has no callers, and its item stands at no name.
    if job.params["item"]["kind"] == kind_number("file") {
        return Ok(Vec::new());
    }
    let found = hierarchy(job, "/item/selectionRange/start", &[direction]).await?;
    let edges = found.map(|found| found.edges).unwrap_or_default();
    let (key, far): (_, fn(&Edge) -> &Node) = match direction {
        Direction::Incoming => ("from", |edge| &edge.from),
        Direction::Outgoing => ("to", |edge| &edge.to),
    };
    let sites = Vec::from_iter(edges.iter().flat_map(|edge| edge.sites.iter().cloned()));
    let mut sites = job.cx.name_ranges(&sites).await?.into_iter().map(Range::from);
    let items = items(job, &Vec::from_iter(edges.iter().map(far))).await?;
    let call = |(edge, item): (&Edge, Value)| json!({key: item, "fromRanges": Vec::from_iter(sites.by_ref().take(edge.sites.len()))});
    Ok(edges.iter().zip(items).map(call).collect())
}

async fn items(job: &Job<'_>, nodes: &[&Node]) -> Result<Vec<Value>> {
    let places = locations(job, &Vec::from_iter(nodes.iter().map(|node| node.spot.clone()))).await?;
    let item = |(node, Location { uri, range }): (&&Node, _)| {
        json!({
            "name": line(&node.name),
            "kind": kind_number(&node.kind),
            "detail": line(&node.containers.join(".")),
            "uri": uri,
            "range": range,
            "selectionRange": range,
        })
    };
    Ok(nodes.iter().zip(places).map(item).collect())
}
