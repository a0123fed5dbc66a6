//! A member's relatives, by the bases of classes. A call of one may run another.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types::TypeHierarchyItem;
use messages::inspect::{Declaration, FindDeclarations};
use messages::ledger::FindMixers;
use protocol::Result;
use serde_json::json;

use super::Member;
use crate::Spot;
use crate::server::{Server, at, span};

/// Each class with its direct bases.
pub type Bases = BTreeMap<Spot, Vec<Spot>>;

/// Real classes have far fewer ancestors.
const MAX_GENERATIONS: usize = 32;
const MIXERS: &str = "mixers";
const BASES: &str = "bases";

#[derive(Clone, Copy)]
pub enum Hierarchy {
    /// The server has one, in which this is the base of every class.
    Served { root_class: &'static str },
    /// It follows from the definitions of the bases that each class names.
    Written,
}

/// The members called `name` in the classes that share an instance with the member's class, or with that of
/// one of its overrides.
pub async fn relatives(
    server: &Server<'_>,
    member: Member<'_>,
    name: &str,
    hierarchy: Hierarchy,
) -> Result<BTreeSet<Spot>> {
    let namesakes = members(server, member, member.name).await?;
    let own = namesakes.iter().filter(|(_, declared)| member.declarations.contains(&Spot::from(declared)));
    let mut family: BTreeMap<_, _> = own.map(|(class, declared)| (class.clone(), declared)).collect();
    if family.is_empty() {
        return Ok(BTreeSet::new());
    }
    let wanted = if name == member.name { namesakes.clone() } else { members(server, member, name).await? };
    let mut bases = Bases::new();
    let mut classes: BTreeSet<_> = namesakes.iter().chain(&wanted).map(|(class, _)| class.clone()).collect();
    let (mut searched, mut related) = (BTreeSet::new(), BTreeSet::new());
    loop {
        // A class with several bases joins them, though none of them knows the others.
        for (class, declared) in family.iter().filter(|(class, _)| searched.insert((*class).clone())) {
            classes.extend(mixers(server, member, class, declared).await?);
        }
        match hierarchy {
            Hierarchy::Served { root_class } => add_bases(server, &mut bases, &classes, root_class).await?,
            Hierarchy::Written => add_written_bases(server, &mut bases, &classes, true).await?,
        }
        for lineage in classes.iter().map(|class| lineage(&bases, class)) {
            if lineage.iter().any(|class| family.contains_key(class)) {
                related.extend(lineage.into_iter().cloned());
            }
        }
        let size = family.len();
        family.extend(
            namesakes
                .iter()
                .filter(|(class, _)| related.contains(class))
                .map(|(class, it)| (class.clone(), it)),
        );
        if family.len() == size {
            break;
        }
    }
    let own = wanted.iter().filter(|(class, _)| related.contains(class));
    let mut found: BTreeSet<_> = own.map(|(_, declared)| Spot::from(declared)).collect();
    for class in related.iter().filter(|class| !server.cx.is_own(&server.language, &class.file)) {
        let declared = server.cx.declarations_of(server, &class.file).await?;
        let Some(outer) = declared.iter().find(|declaration| declaration.position == class.position) else {
            continue;
        };
        let is_namesake =
            |member: &&Declaration| member.name == name && member.containers.last() == Some(&outer.name);
        found.extend(declared.iter().filter(is_namesake).map(|member| class.moved_to(member.position)));
    }
    Ok(&found - member.declarations)
}

/// A class's members share the answer.
async fn mixers(
    server: &Server<'_>,
    of: Member<'_>,
    class: &Spot,
    member: &Declaration,
) -> Result<Vec<Spot>> {
    if let Some(known) = server.recall_spots(MIXERS, class) {
        return Ok(known);
    }
    let request =
        FindMixers { scope: of.scope.clone(), class: member.containers.last().cloned().unwrap_or_default() };
    let found = server.cx.search(of.scope, request).await?;
    let found = Vec::from_iter(found.into_iter().map(|(file, position)| Spot::new(file, position)));
    server.remember_spots(MIXERS, class, &found);
    Ok(found)
}

/// The members of a name, each with its class.
async fn members(server: &Server<'_>, of: Member<'_>, name: &str) -> Result<Vec<(Spot, Declaration)>> {
    let request = FindDeclarations { scope: of.scope.clone(), name: name.into(), substring: false };
    let with_class = |member: Declaration| {
        Some((Spot::from(&member).moved_to(member.owner.filter(|_| member.member)?), member))
    };
    Ok(server.cx.search(of.scope, request).await?.into_iter().filter_map(with_class).collect())
}

async fn add_bases(
    server: &Server<'_>,
    bases: &mut Bases,
    classes: &BTreeSet<Spot>,
    root_class: &str,
) -> Result<()> {
    type Items = Option<Vec<TypeHierarchyItem>>;
    let placed = |items: Items| {
        let items = items.into_iter().flatten().filter(|item| item.name != root_class);
        items
            .filter_map(|item| Some((span(&item.uri, item.selection_range)?.start, item)))
            .collect::<Vec<_>>()
    };
    let (mut unknown, mut next) = (Vec::new(), Vec::from_iter(classes.iter().cloned()));
    while let Some(class) = next.pop() {
        match server.recall_spots(BASES, &class) {
            _ if bases.contains_key(&class) => {}
            Some(direct) => {
                next.extend(direct.iter().cloned());
                bases.insert(class, direct);
            }
            None => unknown.push(class),
        }
    }
    let calls: Vec<_> = unknown.iter().map(at).collect();
    if calls.is_empty() {
        return Ok(());
    }
    let prepared = server.batch::<Items>("textDocument/prepareTypeHierarchy", calls, Vec::new()).await?;
    let mut pending: BTreeMap<_, _> = prepared.results.into_iter().flatten().flat_map(placed).collect();
    while !pending.is_empty() {
        let calls = pending.iter().map(|(class, item)| (&*class.file, json!({"item": item}))).collect();
        let answers = server.batch::<Items>("typeHierarchy/supertypes", calls, Vec::new()).await?;
        for (class, answer) in std::mem::take(&mut pending).into_keys().zip(answers.results) {
            let direct = placed(answer?);
            let spots = Vec::from_iter(direct.iter().map(|(base, _)| base.clone()));
            server.remember_spots(BASES, &class, &spots);
            bases.insert(class, spots);
            pending.extend(direct);
        }
        pending.retain(|class, _| !bases.contains_key(class));
    }
    Ok(())
}

pub async fn add_written_bases(
    server: &Server<'_>,
    bases: &mut Bases,
    classes: &BTreeSet<Spot>,
    with_dependencies: bool,
) -> Result<()> {
    let mut pending = classes.clone();
    for _ in 0..MAX_GENERATIONS {
        let classes = Vec::from_iter(pending.into_iter().filter(|class| !bases.contains_key(class)));
        let mut named = Vec::new();
        for (class, profile) in classes.iter().zip(server.cx.profiles(&classes, false).await?) {
            bases.entry(class.clone()).or_default();
            named.extend(profile.bases.into_iter().map(|base| (class, class.moved_to(base))));
        }
        let names = Vec::from_iter(named.iter().map(|(_, name)| name.clone()));
        pending = BTreeSet::new();
        for ((class, _), definition) in named.into_iter().zip(server.definitions(&names).await?) {
            let mut found = Vec::from_iter(definition.into_iter().map(|span| span.start));
            found.retain(|base| with_dependencies || server.cx.is_own(&server.language, &base.file));
            pending.extend(found.iter().cloned());
            bases.entry(class.clone()).or_default().extend(found);
        }
    }
    Ok(())
}

/// A class and all its ancestors.
fn lineage<'a>(bases: &'a Bases, class: &'a Spot) -> BTreeSet<&'a Spot> {
    let (mut found, mut pending) = (BTreeSet::from([class]), vec![class]);
    while let Some(class) = pending.pop() {
        pending.extend(bases.get(class).into_iter().flatten().filter(|base| found.insert(*base)));
    }
    found
}
