//! What a function calls. A server reads one declaration's body, and knows only declared functions.

use std::collections::BTreeSet;

use lsp_types::CallHierarchyOutgoingCall;
use messages::calls::{Form, Mention, Site};
use protocol::Result;
use serde_json::json;

use super::{Neighbours, Node, callables, node, prepare};
use crate::server::{Server, position};

pub async fn of(server: &Server<'_>, near: &Node) -> Result<Neighbours> {
    let (cx, mut callees) = (server.cx, Neighbours::default());
    let callable = callables(cx, std::slice::from_ref(&near.spot), true).await?.pop().flatten();
    let is_read_by_syntax = callable.is_some();
    let (parts, mut sites) =
        callable.map_or((vec![near.spot.position], Vec::new()), |own| (own.parts, own.sites));
    let (mut asked, mut listed) = (BTreeSet::new(), Vec::new());
    for part in parts {
        let Some(item) = prepare(server, &near.spot.moved_to(part)).await? else { continue };
        if !asked.insert(position(item.selection_range.start)) {
            continue;
        }
        let call = (&*near.spot.file, json!({"item": item}));
        let calls: Option<Vec<CallHierarchyOutgoingCall>> =
            server.call("callHierarchy/outgoingCalls", call, Vec::new()).await?;
        for call in calls.into_iter().flatten() {
            let Some(callee) = node(server, &call.to) else { continue };
            let ranges = call.from_ranges.iter().map(|range| position(range.start)..position(range.end));
            // What stands before the name is a decorator, which the function does not call.
            for range in ranges.filter(|range| !is_read_by_syntax || range.start >= part) {
                callees.add(callee.clone(), near.spot.moved_to(range.start));
                listed.push(range);
            }
        }
    }
    sites.retain(|site| !listed.iter().any(|range| range.contains(&site.position)));
    add_missed(server, near, sites, &mut callees).await?;
    Ok(callees)
}

async fn add_missed(
    server: &Server<'_>,
    near: &Node,
    sites: Vec<Site>,
    callees: &mut Neighbours,
) -> Result<()> {
    let cx = server.cx;
    let spots = Vec::from_iter(sites.iter().map(|site| near.spot.moved_to(site.position)));
    let landings = sites.into_iter().zip(server.definitions(&spots).await?);
    let mut landings =
        Vec::from_iter(landings.filter_map(|(site, spans)| Some((spans.into_iter().next()?.start, site))));
    landings.sort_by(|a, b| a.0.cmp(&b.0));
    let declared = callables(cx, &Vec::from_iter(landings.iter().map(|(to, _)| to.clone())), false).await?;
    for ((to, site), callable) in landings.into_iter().zip(declared) {
        let is_call = match (site.mention, callable.as_ref().map(|callable| callable.form)) {
            // A parameter of the workspace's own is no function that could be named.
            (Mention::Called, None) => !cx.is_own(&server.language, &to.file),
            (Mention::Called, Some(_)) | (_, Some(Form::Accessor)) => true,
            (Mention::Handed, Some(Form::Function | Form::Wrapper | Form::Class)) => true,
            (Mention::Handed | Mention::Accessed, _) => false,
        };
        if is_call {
            let callee = match callable {
                Some(callable) => Node::declared(&to, &callable),
                None => Node::function(to, site.name),
            };
            callees.add(callee, near.spot.moved_to(site.position));
        }
    }
    Ok(())
}
