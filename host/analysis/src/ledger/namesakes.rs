//! What other top-level declarations of a symbol's name mean for it.

use messages::inspect::Role;
use messages::ledger::{FindModuleValues, Visibility};
use protocol::Result;

use super::inquiry::Inquiry;
use super::{Doubt, Proof, Verdict};
use crate::Spot;

impl Inquiry<'_> {
    pub(super) async fn settle_namesakes(&mut self) -> Result<()> {
        if !self.symbol.sort.is_top_level() || self.symbol.is_private {
            return Ok(());
        }
        let is_other = |spot: &&Spot| self.verdict(spot) == Some(Verdict::Not(Proof::OtherDeclaration));
        let mut others = Vec::from_iter(self.profiles.keys().filter(is_other).cloned());
        others.retain(|spot| self.matches[spot].has_own_name && !self.identity.is_declared_in(&spot.file));
        if self.shares_scripts_names() {
            self.part_from_scripts(&others).await?;
        }
        others.retain(|spot| self.profiles[spot].visibility == Visibility::Everywhere);
        let rebinding = Vec::from_iter(others.extract_if(.., |other| self.rebinds_a_use(other)));
        self.relatives.extend(rebinding.into_iter().map(|other| (other, Doubt::Rebound)));
        if !others.is_empty() && self.is_module_a_value().await? {
            self.relatives.extend(others.into_iter().map(|other| (other, Doubt::SameShape)));
        }
        Ok(())
    }

    /// After `from a import *`, a file's own `f` shares its variable with `a.f`, and a use of it may mean either.
    fn rebinds_a_use(&self, other: &Spot) -> bool {
        let variable = |spot: &Spot| self.site(spot).and_then(|site| site.variable);
        let from_start = self.matches.range(other.moved_to(Default::default())..).map(|(spot, _)| spot);
        let mut in_file = from_start.take_while(|spot| spot.file == other.file);
        self.cx.traits(&self.scope.language).allows_redeclaring
            && variable(other).is_some()
            && in_file
                .any(|spot| variable(spot) == variable(other) && self.verdict(spot) == Some(Verdict::Use))
    }

    /// Takes back the server's references in files whose own declaration hides the symbol.
    async fn part_from_scripts(&mut self, others: &[Spot]) -> Result<()> {
        let has_role = |spot: &Spot, role| self.site(spot).is_some_and(|site| site.role == role);
        let hiding = others
            .iter()
            .filter(|it| self.cx.stand_in_for(&it.file).is_none())
            .filter(|it| self.profiles[*it].sort.is_top_level() && has_role(it, Role::Declaration));
        let files: std::collections::HashSet<_> = hiding.map(|spot| spot.file.clone()).collect();
        let hidden = self.hits.iter().filter(|hit| files.contains(&hit.file) && has_role(hit, Role::Name));
        let hidden = Vec::from_iter(hidden.cloned());
        self.hits.retain(|hit| !hidden.contains(hit));
        self.files_with_own = files;
        self.ask_definitions(&hidden).await
    }

    /// A module that is passed around is an object, and its exports may then stand in for other members.
    async fn is_module_a_value(&self) -> Result<bool> {
        let Some(own) = self.identity.declarations.first() else { return Ok(false) };
        let request = FindModuleValues { scope: self.scope.clone(), module: own.file.to_path_buf() };
        let found = self.cx.unless_late(self.cx.search(&self.scope, request).await)?.unwrap_or_default();
        let imports = Vec::from_iter(found.into_iter().map(|(file, position)| Spot::new(file, position)));
        // They were found by the module's name, which other things may have too.
        let definitions = self.cx.unless_late(self.server.definitions(&imports).await)?.unwrap_or_default();
        Ok(definitions.iter().any(|it| it.is_empty() || it.iter().any(|span| span.start.file == own.file)))
    }
}
