//! Who calls a function, and what it calls.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use lsp_types::{CallHierarchyIncomingCall, CallHierarchyItem, CallHierarchyOutgoingCall, Range};
use protocol::inspect::Role;
use protocol::{Code, Result};
use serde::Serialize;
use serde_json::json;

use crate::server::{Server, at, position, span};
use crate::spot::{split_at, words};
use crate::symbols::kind_name;
use crate::{Context, Spot, Target, audit};

/// Each expanded caller costs an audit.
const MAX_EXPANDED: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Incoming,
    Outgoing,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub spot: Spot,
    pub name: String,
    pub kind: String,
}

#[derive(Debug, Clone, Hash)]
pub struct Edge {
    pub direction: Direction,
    pub depth: u32,
    pub from: Node,
    pub to: Node,
    /// Where `from` makes the call.
    pub sites: BTreeSet<Spot>,
    /// The far end was reached before, so it is not expanded again.
    pub repeats: bool,
}

type Neighbours = BTreeMap<Node, BTreeSet<Spot>>;

pub async fn call_hierarchy(
    cx: &Context,
    target: &Target,
    directions: &[Direction],
    max_depth: u32,
) -> Result<(Node, Vec<Edge>)> {
    let server = cx.server(&target.language, &target.spot.file);
    let root =
        prepare(&server, &target.spot).await?.as_ref().and_then(|item| node(cx, item)).ok_or_else(|| {
            Code::SymbolNotFound
                .because(format!("there is no function, method or class at {}", cx.describe(&target.spot)))
        })?;
    let mut edges = Vec::new();
    for &direction in directions {
        let mut seen = BTreeSet::from([root.spot.clone()]);
        let mut pending = VecDeque::from([(root.clone(), 1)]);
        let mut expanded = 0;
        while let Some((near, depth)) = pending.pop_front() {
            expanded += 1;
            let neighbours = match expand(&server, &near, direction).await {
                Ok(neighbours) if expanded <= MAX_EXPANDED => neighbours,
                Err(error) if depth == 1 || !cx.is_late() => return Err(error),
                _ => {
                    cx.note().add(format!("The hierarchy is too large, and was cut at depth {depth}. Start from a caller or callee."));
                    break;
                }
            };
            for (far, sites) in neighbours {
                let repeats = !seen.insert(far.spot.clone());
                if !repeats && depth < max_depth && cx.root_of(&far.spot.file).is_some() {
                    pending.push_back((far.clone(), depth + 1));
                }
                let (from, to) =
                    if direction == Direction::Incoming { (far, near.clone()) } else { (near.clone(), far) };
                edges.push(Edge { direction, depth, from, to, sites, repeats });
            }
        }
    }
    Ok((root, edges))
}

async fn prepare(server: &Server<'_>, spot: &Spot) -> Result<Option<CallHierarchyItem>> {
    let items: Option<Vec<_>> =
        server.call("textDocument/prepareCallHierarchy", at(spot), Vec::new()).await?;
    Ok(items.into_iter().flatten().next())
}

/// Code at a file's top level is named by the file.
fn node(cx: &Context, item: &CallHierarchyItem) -> Option<Node> {
    let spot = span(&item.uri, item.selection_range)?.start;
    let is_file = matches!(item.kind, lsp_types::SymbolKind::FILE)
        || (item.kind == lsp_types::SymbolKind::MODULE && item.range.start == Default::default());
    Some(if is_file {
        file_node(cx, &spot)
    } else {
        Node { spot, name: item.name.clone(), kind: kind_name(item.kind) }
    })
}

fn file_node(cx: &Context, spot: &Spot) -> Node {
    Node {
        spot: spot.moved_to(Default::default()),
        name: cx.show(&spot.file).to_string(),
        kind: "file".into(),
    }
}

async fn expand(server: &Server<'_>, near: &Node, direction: Direction) -> Result<Neighbours> {
    let cx = server.cx;
    let mut neighbours = Neighbours::new();
    let Some(item) = prepare(server, &near.spot).await?.filter(|_| near.kind != "file") else {
        return Ok(neighbours);
    };
    let call = (&*near.spot.file, json!({"item": item}));
    let sites = |caller: &Spot, ranges: Vec<Range>| {
        ranges.into_iter().map(|range| caller.moved_to(position(range.start))).collect::<Vec<_>>()
    };
    if direction == Direction::Outgoing {
        let calls: Option<Vec<CallHierarchyOutgoingCall>> =
            server.call("callHierarchy/outgoingCalls", call, Vec::new()).await?;
        for call in calls.into_iter().flatten() {
            let Some(callee) = node(cx, &call.to) else { continue };
            neighbours.entry(callee).or_default().extend(sites(&near.spot, call.from_ranges));
        }
        return Ok(neighbours);
    }
    let name = cx.words_at(std::slice::from_ref(&near.spot)).await?.pop().flatten();
    let audit =
        audit(cx, &Target { language: server.language.clone(), spot: near.spot.clone(), name }).await?;
    let calls: Option<Vec<CallHierarchyIncomingCall>> =
        server.call("callHierarchy/incomingCalls", call, audit.files).await?;
    let verified_files: BTreeSet<_> = audit.verified.iter().map(|spot| &spot.file).collect();
    for call in calls.into_iter().flatten() {
        let Some(caller) = node(cx, &call.from).filter(|caller| verified_files.contains(&caller.spot.file))
        else {
            continue;
        };
        let sites = sites(&caller.spot, call.from_ranges);
        neighbours.entry(caller).or_default().extend(sites);
    }
    let listed: BTreeSet<_> = neighbours.values().flatten().collect();
    let others: Vec<_> = audit
        .verified
        .iter()
        .filter(|spot| !listed.contains(spot) && !audit.declarations.contains(spot))
        .cloned()
        .collect();
    add_missed_calls(server, others, &mut neighbours).await?;
    Ok(neighbours)
}

/// The audit verifies uses that the server's own search misses, such as calls through an alias.
async fn add_missed_calls(server: &Server<'_>, mut uses: Vec<Spot>, callers: &mut Neighbours) -> Result<()> {
    let cx = server.cx;
    let mut excerpts = cx.excerpts(&uses).await?.into_iter();
    uses.retain(|spot| {
        excerpts.next().and_then(|excerpt| excerpt.ok()?).is_some_and(|excerpt| {
            let name = words(&excerpt)
                .find(|(column, _)| *column == spot.position.character)
                .map_or("", |(_, word)| word);
            split_at(&excerpt, spot.position)
                .1
                .strip_prefix(name)
                .is_some_and(|rest| rest.trim_start().starts_with('('))
        })
    });
    let mut syntax = cx.classify(&uses).await?.into_iter();
    uses.retain(|_| syntax.next().is_some_and(|syntax| matches!(syntax.role, Role::Name | Role::Member)));
    for sites in uses.chunk_by(|a, b| a.file == b.file) {
        let mut outline = server.outline(&sites[0].file).await?;
        outline.retain(|symbol| {
            ["function", "method", "constructor", "class", "property"].contains(&symbol.kind.as_str())
        });
        for site in sites {
            let caller = outline.iter().rfind(|symbol| symbol.extent.contains(&site.position));
            let caller = caller.map(|symbol| Node {
                spot: symbol.spot.clone(),
                name: symbol.name.clone(),
                kind: symbol.kind.clone(),
            });
            let caller = caller.unwrap_or_else(|| file_node(cx, site));
            let known = callers.keys().find(|known| known.spot == caller.spot).cloned();
            callers.entry(known.unwrap_or(caller)).or_default().insert(site.clone());
        }
    }
    Ok(())
}
