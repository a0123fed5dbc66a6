//! Who calls a function. The ledger verifies uses that a server's own search misses, such as calls
//! through an alias, calls of a wrapped function, and assignments that run a setter.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types::CallHierarchyIncomingCall;
use messages::calls::{DescribeMentions, Form, Mention, Mentioned};
use messages::inspect::Role;
use messages::ledger::{self, Sort};
use protocol::Result;
use serde_json::json;

use super::{Neighbours, Node, callables, file_node, node, prepare};
use crate::ledger::{Ledger, uses};
use crate::server::{Server, position};
use crate::spot::by_file;
use crate::{Context, Spot, Target, references};

/// Each costs a ledger.
const MAX_INDIRECT: usize = 40;

pub async fn of(server: &Server<'_>, near: &Node) -> Result<Neighbours> {
    let (cx, spot) = (server.cx, std::slice::from_ref(&near.spot));
    let name = cx.words_at(spot).await?.pop().flatten();
    let target = Target { language: server.language.clone(), spot: near.spot.clone(), name };
    let ledger = references(cx, &target).await?;
    let verified = ledger.uses();
    if let Some((calls, other_uses)) = server.adapter().calls_among(server, &near.spot, &verified).await? {
        let mut callers = Neighbours { other_uses, ..Neighbours::default() };
        place(server, &calls, &mut callers).await?;
        return Ok(callers);
    }
    let Indirect { uses: indirect, unpackings } = indirect_uses(server, &ledger).await?;
    let mut listed = BTreeMap::new();
    if let Some(item) = prepare(server, &near.spot).await? {
        let call = (&*near.spot.file, json!({"item": item}));
        let calls: Option<Vec<CallHierarchyIncomingCall>> =
            server.call("callHierarchy/incomingCalls", call, Vec::from_iter(ledger.files(true))).await?;
        let verified_files: BTreeSet<_> = verified.iter().map(|spot| &spot.file).collect();
        for call in calls.into_iter().flatten() {
            let caller = node(server, &call.from).filter(|caller| verified_files.contains(&caller.spot.file));
            let Some(caller) = caller else { continue };
            let sites = call.from_ranges.iter().map(|range| caller.spot.moved_to(position(range.start)));
            listed.extend(sites.map(|site| (site, caller.clone())));
        }
    }
    let others = verified.iter().chain(&indirect).filter(|spot| {
        !listed.contains_key(spot) && !ledger.declarations().contains(spot) && !ledger.listed().contains(spot)
    });
    let others =
        cx.with_role(others.cloned().collect(), |role| matches!(role, Role::Name | Role::Member)).await?;
    let is_accessor =
        callables(cx, spot, false).await?.pop().flatten().is_some_and(|own| own.form == Form::Accessor);

    let uses = Vec::from_iter(BTreeSet::from_iter(listed.keys().cloned().chain(others)));
    // To unpack a getter is to call it.
    let (mut callers, mut unplaced) =
        (Neighbours::default(), if is_accessor { unpackings } else { Vec::new() });
    let uses = Vec::from_iter(uses.into_iter().filter(|site| !(is_accessor && indirect.contains(site))));
    for (site, Mentioned { mention, wrapper }) in uses.iter().zip(mentions(cx, &uses).await?) {
        let known = listed.remove(site);
        let is_call = match mention {
            _ if known.is_some() => true,
            Some(Mention::Called) => true,
            Some(Mention::Accessed | Mention::Handed) if is_accessor => true,
            Some(Mention::Handed) => is_called_by_name(server, site, wrapper.as_ref()).await?,
            Some(Mention::Accessed) | None => false,
        };
        match wrapper.map(|(name, at)| Node::function(site.moved_to(at), name)).or(known) {
            _ if !is_call => callers.other_uses += 1,
            Some(caller) => callers.add(caller, site.clone()),
            None => unplaced.push(site.clone()),
        }
    }
    unplaced.sort();
    place(server, &unplaced, &mut callers).await?;
    Ok(callers)
}

#[derive(Default)]
struct Indirect {
    uses: BTreeSet<Spot>,
    unpackings: Vec<Spot>,
}

/// A method is also called through a variable that unpacks it, and a class through its heirs.
async fn indirect_uses(server: &Server<'_>, ledger: &Ledger) -> Result<Indirect> {
    let (cx, mut found, mut followed) = (server.cx, Indirect::default(), BTreeSet::new());
    let is_followed = ledger.sort().is_member() || ledger.sort() == Sort::Class;
    let mut pending = Vec::from_iter(ledger.uses().into_iter().filter(|_| is_followed));
    while !pending.is_empty() && !cx.traits(&server.language).roles_are_coarse {
        let (sites, syntax) = tokio::try_join!(cx.sites(&pending), cx.classify(&pending))?;
        for ((spot, site), syntax) in std::mem::take(&mut pending).into_iter().zip(sites).zip(syntax) {
            let other = match site.form {
                ledger::Form::Base { heir } => spot.moved_to(heir),
                _ if ledger.sort().is_member()
                    && (site.role == Role::Import || syntax.alias.is_some())
                    && site.role != Role::Name =>
                {
                    found.unpackings.push(spot.clone());
                    syntax.alias.map_or(spot.clone(), |alias| spot.moved_to(alias.position))
                }
                _ => continue,
            };
            if followed.len() == MAX_INDIRECT {
                cx.add_gap(format!(
                    "Only {MAX_INDIRECT} heirs and variables that stand for `{}` were followed.",
                    ledger.name()
                ));
                return Ok(found);
            }
            if followed.insert(other.clone()) {
                let name = cx.words_at(std::slice::from_ref(&other)).await?.pop().flatten();
                let uses =
                    uses(cx, &Target { language: server.language.clone(), spot: other, name }).await?.uses();
                pending.extend(uses.iter().filter(|_| ledger.sort() == Sort::Class).cloned());
                found.uses.extend(uses);
            }
        }
    }
    Ok(found)
}

async fn mentions(cx: &Context, spots: &[Spot]) -> Result<Vec<Mentioned>> {
    let described = cx.inspect(&DescribeMentions { files: by_file(spots) }).await?;
    let mut mentions = Vec::from_iter(described.into_iter().flatten());
    mentions.resize(spots.len(), Mentioned::default());
    Ok(mentions)
}

/// Tells `fast = memo(slow)`, which is a function, from `names = items.map(slow)`.
async fn is_called_by_name(
    server: &Server<'_>,
    site: &Spot,
    variable: Option<&(String, protocol::Position)>,
) -> Result<bool> {
    let (cx, Some((name, _))) = (server.cx, variable) else { return Ok(false) };
    let scope = cx.scope_around(&server.language, &site.file).await?;
    let matches = cx.find_in_role(&scope, name, |role| matches!(role, Role::Name | Role::Member)).await?;
    Ok(mentions(cx, &matches).await?.iter().any(|found| found.mention == Some(Mention::Called)))
}

/// Gives each call to the function around it.
async fn place(server: &Server<'_>, calls: &[Spot], callers: &mut Neighbours) -> Result<()> {
    for sites in calls.chunk_by(|a, b| a.file == b.file) {
        let mut outline = server.outline(&sites[0].file).await?;
        outline.retain(|symbol| {
            ["function", "method", "constructor", "class", "property"].contains(&symbol.kind.as_str())
        });
        for site in sites {
            let caller = outline.iter().rfind(|symbol| symbol.extent.contains(&site.position));
            let caller = caller.map(|symbol| Node {
                kind: symbol.kind.clone(),
                ..Node::function(symbol.spot.clone(), symbol.name.clone())
            });
            callers.add(caller.unwrap_or_else(|| file_node(server.cx, site)), site.clone());
        }
    }
    Ok(())
}
