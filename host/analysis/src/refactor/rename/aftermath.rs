//! What a rename may break though the new name is free. Each finding is a gap.

use std::collections::BTreeSet;

use messages::inspect::Role;
use messages::ledger::{Profile, Sort};
use protocol::Result;

use super::collision::Trial;
use crate::Spot;
use crate::gaps::some_of;

impl Trial<'_> {
    /// `rivals` are the places that have the new name already.
    pub(super) async fn note_aftermath(&self, rivals: &[Spot]) -> Result<()> {
        let (cx, new_name) = (self.server.cx, self.new_name);
        for (spots, finding) in [
            (self.lost_uses().await?, "After the rename, the server finds no definition for".into()),
            (self.shared_uses().await?, "Another declaration, which keeps its name, is also meant at".into()),
            (
                self.captured_keywords(rivals).await?,
                format!("The parameter may come to take the keyword `{new_name}` at"),
            ),
            (
                self.linked_rivals(rivals).await?,
                format!("A macro or the linker may join it to the `{new_name}` at"),
            ),
        ] {
            if !spots.is_empty() {
                cx.add_gap(format!("{finding} {}.", some_of(spots.iter().map(|spot| cx.describe(spot)))));
            }
        }
        Ok(())
    }

    fn renamed_spots(&self) -> Vec<Spot> {
        self.edits.plain(self.new_name).cloned().collect()
    }

    /// Where the old name is kept for one side of a shorthand, a renamed use of that side would lead nowhere.
    /// No compiler says so of plain JavaScript.
    async fn lost_uses(&self) -> Result<Vec<Spot>> {
        let spots = if self.edits.any_spell_out(self.new_name) { self.renamed_spots() } else { Vec::new() };
        let changes = spots.iter().zip(self.meanings_around(&spots).await?);
        let lost = changes.filter(|(_, [was, will_be])| was.is_some() && will_be.is_none());
        Ok(lost.map(|(spot, _)| spot.clone()).collect())
    }

    /// A macro's argument, or a call in a template, can mean several declarations at once.
    async fn shared_uses(&self) -> Result<Vec<Spot>> {
        let others = self.ledger.of_others();
        if others.is_empty() || !self.server.cx.traits(&self.server.language).roles_are_coarse {
            return Ok(Vec::new());
        }
        let is_kept = |spot: &Spot| others.contains(spot) && !self.edits.touch(spot, &self.uses.name);
        let mut spots = self.renamed_spots();
        let mut definitions = self.server.definitions(&spots).await?.into_iter();
        spots.retain(|_| definitions.next().into_iter().flatten().any(|span| is_kept(&span.start)));
        Ok(spots)
    }

    /// The keywords that lead nowhere, where the parameter's function collects all that it does not declare.
    async fn captured_keywords(&self, rivals: &[Spot]) -> Result<Vec<Spot>> {
        if self.ledger.sort() != Sort::Parameter || self.ledger.profile().taken.is_some() {
            return Ok(Vec::new());
        }
        let roles = rivals.iter().zip(self.server.cx.classify(rivals).await?);
        let mut keywords =
            Vec::from_iter(roles.filter(|(_, it)| it.role == Role::Key).map(|(it, _)| it.clone()));
        let mut definitions = self.server.definitions(&keywords).await?.into_iter();
        keywords.retain(|_| !definitions.next().into_iter().flatten().any(|span| span.fits(self.new_name)));
        Ok(keywords)
    }

    /// A compiler sees one source file at a time, and a macro's body only where it is used.
    async fn linked_rivals(&self, rivals: &[Spot]) -> Result<Vec<Spot>> {
        let (server, cx) = (self.server, self.server.cx);
        if cx.traits(&server.language).header_suffixes.is_empty() || self.uses.is_member {
            return Ok(Vec::new());
        }
        let roles = rivals.iter().zip(cx.classify(rivals).await?);
        let mut linked =
            Vec::from_iter(roles.filter(|(_, it)| it.role == Role::Unknown).map(|(it, _)| it.clone()));
        let Some(own) = self.ledger.profile().ties.as_ref() else { return Ok(linked) };
        let landings = server.definitions(rivals).await?.into_iter().flatten().map(|span| span.start);
        let declared = Vec::from_iter(BTreeSet::from_iter(landings.chain(rivals.iter().cloned())));
        let is_linked = |other: &Profile| {
            matches!(other.sort, Sort::Function | Sort::Variable)
                && other.ties.as_ref().is_some_and(|it| it.scope == own.scope)
        };
        let profiles = declared.iter().zip(cx.profiles(&declared, false).await?);
        let is_global = |(spot, it): &(&Spot, Profile)| {
            is_linked(it) || (own.scope.is_empty() && !cx.is_own(&server.language, &spot.file))
        };
        linked.extend(profiles.filter(is_global).map(|(spot, _)| spot.clone()));
        Ok(linked)
    }
}
