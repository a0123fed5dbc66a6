//! TypeScript's servers, the native one and tsserver alike.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::BoxFuture;
use messages::inspect::Role;
use messages::ledger::{Form, Sort};
use protocol::Result;

use super::hierarchy::{self, Hierarchy};
use super::{Adapter, Member};
use crate::Spot;
use crate::server::Server;
use crate::spot::Span;

pub struct TypeScript;

impl Adapter for TypeScript {
    fn keep_declarations<'a>(
        &'a self,
        server: &'a Server,
        spots: &'a [Spot],
        definitions: &'a mut [Vec<Span>],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            past_shorthand_imports(server, spots, definitions).await?;
            without_called(server, spots, definitions).await
        })
    }

    /// Only a member can have several declarations that matter.
    fn sure_definitions<'a>(
        &'a self,
        server: &'a Server,
        spots: &'a [Spot],
        sort: Sort,
    ) -> BoxFuture<'a, Result<Vec<Vec<Span>>>> {
        Box::pin(async move {
            let mut definitions = server.definitions(spots).await?;
            match sort.is_member() {
                true => without_called(server, spots, &mut definitions).await?,
                false => {
                    past_shorthand_imports(server, spots, &mut definitions).await?;
                    definitions.iter_mut().for_each(|definition| definition.truncate(1));
                }
            }
            Ok(definitions)
        })
    }

    /// It takes a static member's override for another symbol.
    fn relatives<'a>(
        &'a self,
        server: &'a Server,
        member: Member<'a>,
        name: &'a str,
    ) -> BoxFuture<'a, Result<BTreeSet<Spot>>> {
        Box::pin(async move {
            if !member.profile.is_static {
                return Ok(BTreeSet::new());
            }
            let family =
                Vec::from_iter(hierarchy::relatives(server, member, name, Hierarchy::Written).await?);
            let profiles = server.cx.profiles(&family, false).await?;
            Ok(family
                .into_iter()
                .zip(profiles)
                .filter(|(_, it)| it.is_static)
                .map(|(spot, _)| spot)
                .collect())
        })
    }

    fn types_keys_by_their_place(&self) -> bool {
        true
    }

    fn joins_scripts(&self) -> bool {
        true
    }

    fn hides_union_methods(&self) -> bool {
        true
    }

    /// A default export without a name is defined at this keyword.
    fn is_name(&self, word: &str) -> bool {
        word != "default"
    }
}

/// At a call, it adds the called signature after the name's own declarations, as the method `parse` for
/// `o.parse()` after `o = { parse: schema.parse }`. A member of a union has several declarations too, so
/// the last is kept if the call is among its references.
async fn without_called(server: &Server<'_>, spots: &[Spot], definitions: &mut [Vec<Span>]) -> Result<()> {
    let several = spots.iter().zip(definitions).filter(|(_, definition)| definition.len() > 1);
    let (spots, definitions): (Vec<_>, Vec<_>) = several.map(|(spot, it)| (spot.clone(), it)).unzip();
    if spots.is_empty() {
        return Ok(());
    }
    let (sites, names) = tokio::try_join!(server.cx.sites(&spots), server.cx.words_at(&spots))?;
    let ends = definitions.iter().flat_map(|it| [&it[0], &it[it.len() - 1]]).map(|span| span.start.clone());
    let ends = Vec::from_iter(BTreeSet::from_iter(ends));
    let profiles = server.cx.profiles(&ends, false).await?;
    let sort_of = |end: &Spot| ends.binary_search(end).map_or(Sort::Unknown, |index| profiles[index].sort);
    let mut references = BTreeMap::new();
    for (((spot, definition), site), name) in spots.iter().zip(definitions).zip(sites).zip(names) {
        let is_namesake = |last: &&Span| name.as_ref().is_some_and(|name| last.fits(name));
        let Some(last) = definition.last().filter(is_namesake).map(|last| last.start.clone()) else {
            continue;
        };
        if !matches!(site.form, Form::Called { .. }) {
            continue;
        }
        // The references of a function take in the uses of a shorthand that holds it.
        if sort_of(&definition[0].start).is_member() && sort_of(&last).is_top_level() {
            definition.pop();
            continue;
        }
        if !references.contains_key(&last) {
            let open = BTreeSet::from_iter(spots.iter().map(|spot| spot.file.to_path_buf()));
            let found = server.references(&last, open.into_iter().collect()).await?;
            references.insert(last.clone(), BTreeSet::from_iter(found.into_iter().map(|it| it.start)));
        }
        definition.pop_if(|_| !references[&last].contains(spot));
    }
    Ok(())
}

/// From the shorthand `{ a }`, a definition stops at the import of `a`. From any other use it goes on.
async fn past_shorthand_imports(
    server: &Server<'_>,
    spots: &[Spot],
    definitions: &mut [Vec<Span>],
) -> Result<()> {
    let stays_in_file = |(spot, definition): &(&Spot, &mut Vec<Span>)| {
        definition.first().is_some_and(|span| span.start.file == spot.file && span.start != **spot)
    };
    let mut near = Vec::from_iter(spots.iter().zip(definitions).filter(stays_in_file));
    let spots = Vec::from_iter(near.iter().map(|(spot, _)| (*spot).clone()));
    let mut sites = server.cx.sites(&spots).await?.into_iter();
    near.retain(|_| sites.next().is_some_and(|site| site.form == Form::Shorthand));
    let landings = Vec::from_iter(near.iter().map(|(_, definition)| definition[0].start.clone()));
    let (syntax, profiles) =
        tokio::try_join!(server.cx.classify(&landings), server.cx.profiles(&landings, false))?;
    let mut are_imports =
        syntax.iter().zip(&profiles).map(|(syntax, it)| syntax.role == Role::Import && it.unpacks.is_none());
    near.retain(|_| are_imports.next() == Some(true));
    let imports = Vec::from_iter(near.iter().map(|(_, definition)| definition[0].start.clone()));
    for ((_, definition), further) in near.into_iter().zip(server.definitions(&imports).await?) {
        if !further.is_empty() {
            definition.splice(..1, further);
        }
    }
    Ok(())
}
