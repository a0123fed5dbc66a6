//! Who calls a function, and what it calls.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use lsp_types::{CallHierarchyIncomingCall, CallHierarchyItem, CallHierarchyOutgoingCall, Range};
use protocol::inspect::Role;
use protocol::usage::FindEnclosing;
use protocol::{Code, Result};
use serde::Serialize;
use serde_json::json;

use crate::server::{Server, at, position, span};
use crate::spot::{by_file, split_at};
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
    /// The enclosing symbols' names, outermost first.
    pub containers: Vec<String>,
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

pub struct Hierarchy {
    pub root: Node,
    pub edges: Vec<Edge>,
    /// The root's uses that are no calls, such as passing it on, if its callers were sought.
    pub other_uses: usize,
}

#[derive(Default)]
struct Neighbours {
    sites: BTreeMap<Node, BTreeSet<Spot>>,
    other_uses: usize,
}

pub async fn call_hierarchy(
    cx: &Context,
    target: &Target,
    directions: &[Direction],
    max_depth: u32,
) -> Result<Hierarchy> {
    let server = cx.server(&target.language, &target.spot.file);
    let mut root =
        prepare(&server, &target.spot).await?.as_ref().and_then(|item| node(cx, item)).ok_or_else(|| {
            Code::SymbolNotFound.because(format!(
                "there is no function, method or class at {}. lsp_references lists the uses of any symbol",
                cx.describe(&target.spot)
            ))
        })?;
    let (mut edges, mut other_uses) = (Vec::new(), 0);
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
            other_uses += if depth == 1 { neighbours.other_uses } else { 0 };
            for (far, sites) in neighbours.sites {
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
    let ends = edges.iter_mut().flat_map(|edge| [&mut edge.from, &mut edge.to]);
    name_containers(cx, ends.chain([&mut root]).collect()).await?;
    Ok(Hierarchy { root, edges, other_uses })
}

/// A server names a method without its class.
async fn name_containers(cx: &Context, nodes: Vec<&mut Node>) -> Result<()> {
    let own = nodes.iter().map(|node| node.spot.clone()).filter(|spot| cx.root_of(&spot.file).is_some());
    let files = by_file(&Vec::from_iter(own.collect::<BTreeSet<_>>()));
    let declared = cx.inspect(&FindEnclosing { files }).await?;
    let containers: BTreeMap<_, _> =
        declared.iter().map(|found| (Spot::from(found), &found.containers)).collect();
    for node in nodes.into_iter().filter(|node| node.kind != "file") {
        node.containers = containers.get(&node.spot).copied().cloned().unwrap_or_default();
    }
    Ok(())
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
        Node { spot, name: item.name.clone(), kind: kind_name(item.kind), containers: Vec::new() }
    })
}

fn file_node(cx: &Context, spot: &Spot) -> Node {
    Node {
        spot: spot.moved_to(Default::default()),
        name: cx.show(&spot.file).to_string(),
        kind: "file".into(),
        containers: Vec::new(),
    }
}

async fn expand(server: &Server<'_>, near: &Node, direction: Direction) -> Result<Neighbours> {
    let cx = server.cx;
    let mut neighbours = Neighbours::default();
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
            neighbours.sites.entry(callee).or_default().extend(sites(&near.spot, call.from_ranges));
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
        neighbours.sites.entry(caller).or_default().extend(sites);
    }
    let listed: BTreeSet<_> = neighbours.sites.values().flatten().collect();
    let others: Vec<_> = audit
        .verified
        .iter()
        .filter(|spot| {
            !listed.contains(spot) && !audit.declarations.contains(spot) && !audit.listed.contains(spot)
        })
        .cloned()
        .collect();
    add_missed_calls(server, others, &mut neighbours).await?;
    Ok(neighbours)
}

/// The audit verifies uses that the server's own search misses, such as calls through an alias.
async fn add_missed_calls(server: &Server<'_>, uses: Vec<Spot>, callers: &mut Neighbours) -> Result<()> {
    let cx = server.cx;
    let mut uses = cx.with_role(uses, |role| matches!(role, Role::Name | Role::Member)).await?;
    let all = uses.len();
    let mut excerpts = cx.excerpts(&uses).await?.into_iter();
    uses.retain(|spot| {
        excerpts.next().and_then(|excerpt| excerpt.ok()?).is_some_and(|excerpt| {
            let name = cx
                .words(&excerpt)
                .find(|(column, _)| *column == spot.position.character)
                .map_or("", |(_, word)| word);
            split_at(&excerpt, spot.position)
                .1
                .strip_prefix(name)
                .is_some_and(|rest| rest.trim_start().starts_with('('))
        })
    });
    callers.other_uses = all - uses.len();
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
                containers: Vec::new(),
            });
            let caller = caller.unwrap_or_else(|| file_node(cx, site));
            let known = callers.sites.keys().find(|known| known.spot == caller.spot).cloned();
            callers.sites.entry(known.unwrap_or(caller)).or_default().insert(site.clone());
        }
    }
    Ok(())
}
