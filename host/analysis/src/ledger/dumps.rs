//! Which of the places that turn names into data may take the symbol's own object.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use messages::ledger::{Dump, Dumps, Holder, OwnerKind, Sort};
use protocol::{Position, Result};

use super::inquiry::Inquiry;
use super::{Doubt, Verdict};
use crate::Spot;
use crate::server::{at, spans_of};
use crate::spot::Span;

const TYPE_DEFINITION: &str = "textDocument/typeDefinition";

impl Inquiry<'_> {
    /// For a member that is stored in its object. A class's methods are not, but a getter's property is.
    pub(super) fn holder(&self) -> Option<Holder> {
        let profile = &self.identity.profile;
        let owner = profile.owner.as_ref().filter(|_| !self.symbol.is_private)?;
        let is_getter = profile.signature.is_some() && owner.is_data;
        (profile.sort != Sort::Method || owner.kind == OwnerKind::Literal || is_getter).then(|| Holder {
            name: owner.name.clone(),
            is_enumeration: profile.is_variant,
            is_data: owner.is_data,
            is_annotated: profile.is_annotated && !owner.bases.is_empty(),
        })
    }

    /// One place in a file is enough to cast the doubt.
    pub(super) async fn settle_dumps(&mut self, Dumps { files, heirs }: Dumps) -> Result<()> {
        let mut dumps = Vec::new();
        for (file, in_file) in files {
            dumps.extend(in_file.into_iter().map(|(position, dump)| (Spot::new(&*file, position), dump)));
        }
        let (mut properties, mut names) = (Vec::new(), BTreeSet::new());
        for (spot, dump) in &dumps {
            match dump {
                Dump::Property { .. } => properties.push(spot.clone()),
                Dump::Typed { names: own, .. } => names.extend(own.iter().map(|&name| spot.moved_to(name))),
                Dump::Related | Dump::Untyped => {}
            }
        }
        self.ask_definitions(&properties).await?;
        let owned = self.cx.unless_late(self.with_owners_type(names, &heirs).await)?.unwrap_or_default();
        let may_take_ours = |spot: &Spot, dump: &Dump| match dump {
            Dump::Related => true,
            Dump::Untyped => {
                self.callers.files.contains(&spot.file) || self.hits.iter().any(|hit| hit.file == spot.file)
            }
            Dump::Typed { extent, names, reads } => {
                let is_inside = |own: &Spot| own.file == spot.file && extent.contains(&own.position);
                self.identity.declarations.iter().any(is_inside)
                    || names.iter().any(|&name| owned.contains(&spot.moved_to(name)))
                    || reads.iter().any(|&read| self.verdict(&spot.moved_to(read)) == Some(Verdict::Use))
            }
            Dump::Property { module } => {
                let is_in_module =
                    |landing: &Spot| landing.file.file_stem().is_some_and(|stem| **module == *stem);
                self.landings(spot).next().is_none() || self.landings(spot).any(is_in_module)
            }
        };
        dumps.retain(|(spot, dump)| may_take_ours(spot, dump));
        dumps.dedup_by_key(|(spot, _)| spot.file.clone());
        self.unspelled.extend(dumps.into_iter().map(|(spot, _)| (spot, Verdict::Open(Doubt::AsData))));
        Ok(())
    }

    /// Those of some names whose type is the symbol's owner, or one of its heirs.
    async fn with_owners_type(
        &self,
        names: BTreeSet<Spot>,
        heirs: &[(PathBuf, Position)],
    ) -> Result<HashSet<Spot>> {
        let is_owner = |span: &Span| {
            let named = self.identity.profile.owner.as_ref().map(|owner| owner.position);
            // A type without a name is given whole.
            let is_own = |own: &Spot| {
                named == Some(span.start.position) || (span.start.position..span.end).contains(&own.position)
            };
            self.identity.declarations.iter().any(|own| own.file == span.start.file && is_own(own))
                || heirs
                    .iter()
                    .any(|(file, at)| **file == *span.start.file && at.line == span.start.position.line)
        };
        let types = self.types(names).await?;
        // For an imported function, a server gives its declaration, and only there the type of its result.
        let declarations = types.values().flatten().map(|span| span.start.clone());
        let results = self.types(declarations.filter(|spot| self.is_own(&spot.file)).collect()).await?;
        let leads_to_owner = |span: &Span| {
            is_owner(span) || results.get(&span.start).is_some_and(|spans| spans.iter().any(is_owner))
        };
        Ok(types
            .into_iter()
            .filter(|(_, spans)| spans.iter().any(leads_to_owner))
            .map(|(name, _)| name)
            .collect())
    }

    async fn types(&self, names: BTreeSet<Spot>) -> Result<HashMap<Spot, Vec<Span>>> {
        let (mut types, mut unasked) = (HashMap::new(), Vec::new());
        for name in names {
            match self.server.recall(TYPE_DEFINITION, &name) {
                Some(known) => drop(types.insert(name, known)),
                None => unasked.push(name),
            }
        }
        if !unasked.is_empty() {
            let answers =
                self.server.batch(TYPE_DEFINITION, unasked.iter().map(at).collect(), Vec::new()).await?;
            let learned = unasked.into_iter().zip(answers.results);
            let learned =
                Vec::from_iter(learned.filter_map(|(name, answer)| Some((name, spans_of(answer.ok()?)))));
            self.server.remember(TYPE_DEFINITION, learned.clone());
            types.extend(learned);
        }
        Ok(types)
    }
}
