//! Who calls a function, and what it calls.

mod callees;
mod callers;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use lsp_types::CallHierarchyItem;
use messages::calls::{Callable, DescribeCallables, Form};
use messages::usage::FindEnclosing;
use protocol::{Code, Result};
use serde::Serialize;

use crate::server::{Server, at, span};
use crate::spot::by_file;
use crate::symbols::kind_name;
use crate::{Context, Spot, Target};

/// Each expanded caller costs a ledger.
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

impl Node {
    fn function(spot: Spot, name: String) -> Self {
        Self { spot, name, kind: "function".into(), containers: Vec::new() }
    }

    fn declared(spot: &Spot, callable: &Callable) -> Self {
        let kind = match callable.form {
            Form::Class => "class",
            Form::Accessor => "property",
            Form::Function | Form::Wrapper | Form::Value => "function",
        };
        Self { kind: kind.into(), ..Self::function(spot.clone(), callable.name.clone()) }
            .at_first_part(Some(callable))
    }

    fn at_first_part(mut self, callable: Option<&Callable>) -> Self {
        if let Some(&first) =
            callable.and_then(|callable| callable.parts.first()).filter(|_| self.kind != "file")
        {
            self.spot.position = first;
        }
        self
    }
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
    /// How many functions had their callers or callees sought.
    pub followed: usize,
}

#[derive(Default)]
struct Neighbours {
    sites: BTreeMap<Node, BTreeSet<Spot>>,
    other_uses: usize,
}

impl Neighbours {
    /// A server and the syntax may give one function different kinds, so its place identifies it.
    fn add(&mut self, far: Node, site: Spot) {
        let least = Node { kind: String::new(), ..Node::function(far.spot.clone(), String::new()) };
        let mut here =
            self.sites.range(least..).map(|(known, _)| known).take_while(|known| known.spot == far.spot);
        let is_file = far.kind == "file";
        let known = here.find(|known| (known.kind == "file") == is_file).cloned();
        self.sites.entry(known.unwrap_or(far)).or_default().insert(site);
    }
}

pub async fn call_hierarchy(
    cx: &Context,
    target: &Target,
    directions: &[Direction],
    max_depth: u32,
) -> Result<Hierarchy> {
    let server = cx.server(&target.language, &target.spot.file);
    let no_function = || {
        Code::SymbolNotFound.because(format!(
            "there is no function, method or class at {}. lsp_references lists the uses of any symbol",
            cx.describe(&target.spot)
        ))
    };
    let (mut root, is_function) = find_root(&server, &target.spot).await?.ok_or_else(no_function)?;
    let (mut edges, mut other_uses, mut followed) = (Vec::new(), 0, BTreeSet::new());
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
            followed.extend((near.kind != "file").then(|| near.spot.clone()));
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
    if !is_function && edges.is_empty() {
        return Err(no_function());
    }
    let ends = edges.iter_mut().flat_map(|edge| [&mut edge.from, &mut edge.to]);
    name_containers(cx, ends.chain([&mut root]).collect()).await?;
    Ok(Hierarchy { root, edges, other_uses, followed: followed.len() })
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
fn node(server: &Server<'_>, item: &CallHierarchyItem) -> Option<Node> {
    let (cx, spot) = (server.cx, span(&item.uri, item.selection_range)?.start);
    let is_file = matches!(item.kind, lsp_types::SymbolKind::FILE)
        || (item.kind == lsp_types::SymbolKind::MODULE && item.range.start == Default::default());
    Some(if is_file {
        file_node(cx, &spot)
    } else {
        Node {
            spot,
            name: server.adapter().plain_name(&item.name).into(),
            kind: kind_name(item.kind),
            containers: Vec::new(),
        }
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
    let Neighbours { sites, other_uses } = match direction {
        _ if near.kind == "file" => Neighbours::default(),
        Direction::Incoming => callers::of(server, near).await?,
        Direction::Outgoing => callees::of(server, near).await?,
    };
    // Overloads, and a getter with its setter, are one function, which stands at its first part.
    let spots = Vec::from_iter(sites.keys().map(|far| far.spot.clone()));
    let mut joined = Neighbours { other_uses, ..Neighbours::default() };
    for ((far, sites), callable) in sites.into_iter().zip(callables(server.cx, &spots, false).await?) {
        let far = far.at_first_part(callable.as_ref());
        sites.into_iter().for_each(|site| joined.add(far.clone(), site));
    }
    Ok(joined)
}

/// What the syntax says is declared at each spot.
async fn callables(cx: &Context, spots: &[Spot], with_sites: bool) -> Result<Vec<Option<Callable>>> {
    if spots.is_empty() {
        return Ok(Vec::new());
    }
    let described = cx.inspect(&DescribeCallables { files: by_file(spots), with_sites }).await?;
    let mut callables = Vec::from_iter(described.into_iter().flatten());
    callables.resize(spots.len(), None);
    Ok(callables)
}

/// The function at a spot, and whether it is known to be one. A server knows no wrapped function.
async fn find_root(server: &Server<'_>, spot: &Spot) -> Result<Option<(Node, bool)>> {
    let cx = server.cx;
    let known = prepare(server, spot).await?.as_ref().and_then(|item| node(server, item));
    let declared = match &known {
        Some(known) => known.spot.clone(),
        None => server.definition(spot).await?.into_iter().next().map_or(spot.clone(), |span| span.start),
    };
    let callable = callables(cx, std::slice::from_ref(&declared), false).await?.pop().flatten();
    Ok(match known {
        Some(known) => Some((known.at_first_part(callable.as_ref()), true)),
        None => callable.map(|own| (Node::declared(&declared, &own), own.form != Form::Value)),
    })
}
