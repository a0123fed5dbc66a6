//! Asks the inspector and the server for what the judge needs to know of the matches.

use std::collections::{BTreeSet, HashMap, HashSet};

use messages::inspect::Role;
use messages::ledger::{Describe, Examine, Form, Mention, Profile, Receiver, Site, Sort};
use protocol::Result;

use super::inquiry::{Inquiry, Match};
use super::judge::{self, Lead};
use super::{Doubt, Verdict};
use crate::spot::by_file;
use crate::{Context, Spot};

impl Context {
    pub(crate) async fn sites(&self, spots: &[Spot]) -> Result<Vec<Site>> {
        let mut sites = Vec::new();
        if !spots.is_empty() {
            sites.extend(self.inspect(&Examine { files: by_file(spots) }).await?.into_iter().flatten());
        }
        sites.resize(spots.len(), Site::plain(Role::Unknown));
        Ok(sites)
    }

    pub(crate) async fn profiles(&self, spots: &[Spot], with_reach: bool) -> Result<Vec<Profile>> {
        let mut profiles = Vec::new();
        if !spots.is_empty() {
            let request =
                Describe { files: by_file(spots), roots: self.roots().iter().cloned().collect(), with_reach };
            profiles.extend(self.inspect(&request).await?.into_iter().flatten());
        }
        profiles.resize(spots.len(), Profile::default());
        Ok(profiles)
    }

    /// `None` for a failure that came of the deadline, after which an answer gives what is known.
    pub(crate) fn unless_late<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(_) if self.is_late() => Ok(None),
            other => other.map(Some),
        }
    }
}

impl Inquiry<'_> {
    /// Gets the facts about the matches that lack them, until no verdict can change.
    pub(super) async fn settle(&mut self) -> Result<()> {
        self.examine().await?;
        loop {
            self.tie_variables();
            let unasked = self.matches.iter().filter(|(spot, found)| {
                !self.definitions.contains_key(spot)
                    && judge::at_a_glance(&self.symbol, &self.facts(spot, found)).is_none()
            });
            let unasked: Vec<_> = unasked.map(|(spot, _)| spot.clone()).collect();
            if unasked.is_empty() {
                return self.join_shared_uses().await;
            }
            self.ask_definitions(&unasked).await?;
            self.describe_landings(&unasked).await?;
        }
    }

    /// The server's references need a look only in a file where other code has their name.
    async fn examine(&mut self) -> Result<()> {
        let unknown =
            self.matches.iter().filter(|(spot, found)| found.site.is_none() && !self.hits.contains(spot));
        let unknown: Vec<_> = unknown.map(|(spot, _)| spot.clone()).collect();
        self.examine_at(&unknown).await?;
        let is_code =
            |spot: &&Spot| self.site(spot).is_some_and(|site| site.form != Form::Text(Mention::Prose));
        let files: HashSet<_> = unknown.iter().filter(is_code).map(|spot| spot.file.as_os_str()).collect();
        let beside = self
            .matches
            .iter()
            .filter(|(spot, found)| found.site.is_none() && files.contains(spot.file.as_os_str()));
        self.examine_at(&Vec::from_iter(beside.map(|(spot, _)| spot.clone()))).await
    }

    pub(super) async fn examine_at(&mut self, spots: &[Spot]) -> Result<()> {
        let mut sites = self.cx.unless_late(self.cx.sites(spots).await)?.unwrap_or_default();
        sites.resize(spots.len(), Site::plain(Role::Unknown));
        for (spot, site) in spots.iter().zip(sites) {
            self.matches.get_mut(spot).into_iter().for_each(|found| found.site = Some(site.clone()));
        }
        Ok(())
    }

    /// A variable that binds the symbol once is the symbol at all its other bindings and uses.
    fn tie_variables(&mut self) {
        let mut ties = Vec::new();
        for (spot, found) in self.matches.iter().filter(|(_, found)| found.has_own_name) {
            let Some(Site { variable: Some(variable), role: Role::Declaration | Role::Import, form, .. }) =
                &found.site
            else {
                continue;
            };
            let facts = self.facts(spot, found);
            let lead = match form {
                _ if facts.known != Lead::Nowhere => facts.known,
                Form::Parameter { function } if self.symbol.sort == Sort::Parameter => {
                    self.callers.lead(&spot.moved_to(*function))
                }
                _ => facts.definition,
            };
            if matches!(lead, Lead::Symbol | Lead::Relative(_)) && lead != Lead::Relative(Doubt::OutOfTime) {
                ties.push(((spot.file.clone(), *variable), lead));
            }
        }
        for (variable, lead) in ties {
            let known = self.variables.entry(variable).or_insert(lead);
            *known = if lead == Lead::Symbol { lead } else { *known };
        }
    }

    pub(super) async fn ask_definitions(&mut self, spots: &[Spot]) -> Result<()> {
        // One question answers for all the matches in a file that must mean the same.
        let (mut questions, mut twins, mut places) = (Vec::new(), HashMap::new(), Vec::new());
        let new: Vec<_> = spots.iter().filter(|spot| !self.definitions.contains_key(spot)).collect();
        for spot in &new {
            let meaning = self.site(spot).and_then(|site| site.meaning);
            let place = meaning.map_or(questions.len(), |it| {
                *twins.entry((spot.file.clone(), it)).or_insert(questions.len())
            });
            questions.extend((place == questions.len()).then(|| (*spot).clone()));
            places.push(place);
        }
        let (server, adapter) = (&self.server, self.server.adapter());
        let answers = async {
            let mut answers = adapter.sure_definitions(server, &questions, self.symbol.sort).await?;
            adapter.weigh_definitions(server, self.member(), &questions, &mut answers).await?;
            Ok(answers)
        };
        let answers = self.cx.unless_late(answers.await)?;
        for (spot, place) in new.into_iter().zip(places) {
            self.definitions.insert(spot.clone(), answers.as_ref().map(|answers| answers[place].clone()));
        }
        Ok(())
    }

    /// Learns what stands where some matches lead.
    pub(super) async fn describe_landings(&mut self, spots: &[Spot]) -> Result<()> {
        let declaring = spots.iter().filter(|spot| self.site(spot).is_some_and(Self::may_declare));
        let landings: BTreeSet<_> =
            spots.iter().flat_map(|spot| self.landings(spot)).chain(declaring).cloned().collect();
        let unexamined =
            landings.iter().filter(|spot| self.matches.get(spot).is_some_and(|found| found.site.is_none()));
        self.examine_at(&Vec::from_iter(unexamined.cloned())).await?;
        if self.symbol.has_coarse_roles {
            return Ok(());
        }
        let is_binding = |spot: &Spot| self.site(spot).is_some_and(|site| site.role == Role::Import);
        let is_local = matches!(self.symbol.sort, Sort::Local | Sort::Parameter);
        let unfollowed = spots.iter().filter(|spot| is_binding(spot) && self.landings(spot).next().is_none());
        let rivals = landings.iter().filter(|spot| !is_local || is_binding(spot)).chain(unfollowed);
        let rivals = rivals.filter(|spot| !self.hits.contains(spot) && self.matches.contains_key(spot));
        self.describe(rivals.cloned().collect()).await
    }

    pub(super) async fn describe(&mut self, mut spots: Vec<Spot>) -> Result<()> {
        spots.retain(|spot| self.is_own(&spot.file) && !self.profiles.contains_key(spot));
        spots.sort();
        spots.dedup();
        let profiles = self.cx.unless_late(self.cx.profiles(&spots, false).await)?.unwrap_or_default();
        self.profiles.extend(spots.into_iter().zip(profiles));
        Ok(())
    }

    /// A use of a value that has one of several types reaches the member of each.
    pub(super) async fn join_shared_uses(&mut self) -> Result<()> {
        let is_rival = |spot: &Spot| {
            self.profiles.get(spot).is_some_and(|it| it.owner.is_some()) && !self.is_known(spot)
        };
        if !self.symbol.sort.is_member() || !self.profiles.keys().any(is_rival) {
            return Ok(());
        }
        let hits: Vec<_> = self.hits.iter().filter(|hit| self.matches.contains_key(hit)).cloned().collect();
        self.examine_at(&Vec::from_iter(hits.iter().filter(|hit| self.site(hit).is_none()).cloned())).await?;
        let is_read = |spot: &Spot| {
            self.site(spot).is_some_and(|site| matches!(site.role, Role::Member | Role::Import))
        };
        self.ask_definitions(&Vec::from_iter(hits.into_iter().filter(is_read))).await?;
        loop {
            let is_rival = |spot: &&Spot| {
                self.profiles.get(spot).is_some_and(|it| it.owner.is_some()) && !self.is_known(spot)
            };
            let joined = self
                .definitions
                .keys()
                .filter(|spot| self.landings(spot).any(|landing| self.is_known(landing)));
            let rivals: Vec<_> =
                joined.flat_map(|spot| self.landings(spot)).filter(is_rival).cloned().collect();
            if rivals.is_empty() {
                return Ok(());
            }
            for rival in rivals {
                // Only a declared type's member has uses of its own that can be followed.
                let is_literal = self
                    .site(&rival)
                    .is_none_or(|site| site.role == Role::Key || site.form == Form::Shorthand);
                self.relatives.insert(rival, if is_literal { Doubt::SameShape } else { Doubt::SharedUse });
            }
        }
    }

    /// For the matches that no definition settles, learns what they are taken from or passed to.
    pub(super) async fn settle_by_context(&mut self) -> Result<()> {
        self.adopt_declared_twins();
        let (mut around, mut needs_modules) = (Vec::new(), false);
        for (spot, found) in &self.matches {
            let Some(site) = found.site.as_ref().filter(|_| !self.hits.contains(spot)) else { continue };
            needs_modules |= matches!(
                site.form,
                Form::Text(Mention::Path { .. }) | Form::Mocked { .. } | Form::Listed { .. }
            );
            if self.definitions.contains_key(spot) && self.facts(spot, found).definition == Lead::Nowhere {
                needs_modules |= matches!(site.receiver, Some(Receiver::Named(_)));
                let names = match (&site.form, site.receiver) {
                    (Form::Keyword { callee, .. }, _) => Vec::from_iter(*callee),
                    (Form::Listed { starred }, _) => starred.clone(),
                    (_, Some(Receiver::Named(name) | Receiver::Made(name))) => vec![name],
                    _ => Vec::new(),
                };
                around.extend(names.into_iter().map(|name| spot.moved_to(name)));
            }
        }
        around.dedup();
        self.ask_definitions(&around).await?;
        let mut wanted: Vec<_> = around.iter().flat_map(|spot| self.landings(spot)).cloned().collect();
        wanted.extend(self.relatives.keys().filter(|_| self.symbol.sort.is_member()).cloned());
        self.describe(wanted).await?;
        if needs_modules && self.symbol.sort.is_top_level() && self.identity.profile.qualifier.is_none() {
            let own = self.matches.iter().filter(|(_, found)| found.has_own_name && found.is_in_code);
            let mut uses: Vec<_> = own
                .map(|(spot, _)| spot)
                .filter(|spot| self.verdict(spot) == Some(Verdict::Use))
                .cloned()
                .collect();
            self.examine_at(&Vec::from_iter(uses.iter().filter(|spot| self.site(spot).is_none()).cloned()))
                .await?;
            uses.retain(|spot| {
                self.site(spot).is_some_and(|site| matches!(site.role, Role::Declaration | Role::Import))
            });
            self.describe(uses.clone()).await?;
            self.modules =
                uses.iter().filter_map(|spot| Some(self.profiles.get(spot)?.module.clone())).collect();
        }
        Ok(())
    }

    /// Where a module's stub types what its constructor function makes, the stub's member is that function's.
    fn adopt_declared_twins(&mut self) {
        let is_made_by_ours =
            |(spot, found): &(&Spot, &Match)| match found.site.as_ref().and_then(|it| it.receiver) {
                Some(Receiver::Made(maker)) => matches!(
                    self.callers.lead(&spot.moved_to(maker)),
                    Lead::Symbol | Lead::Relative(Doubt::TwinModule)
                ),
                _ => false,
            };
        let is_in_twin_stub = |landing: &&Spot| {
            self.is_stub(&landing.file)
                && self.profiles.get(landing).is_some_and(|it| it.module == self.identity.profile.module)
        };
        let made = self.matches.iter().filter(|_| self.has_constructor()).filter(is_made_by_ours);
        let twins: Vec<_> =
            made.flat_map(|(spot, _)| self.landings(spot)).filter(is_in_twin_stub).cloned().collect();
        self.relatives.extend(twins.into_iter().map(|twin| (twin, Doubt::TwinModule)));
    }

    /// Whether a match may be a declaration, even where the server leads nowhere from it.
    pub(super) fn may_declare(site: &Site) -> bool {
        match site.form {
            Form::Keyword { .. } => false,
            Form::Shorthand | Form::Mocked { .. } => true,
            _ => matches!(site.role, Role::Declaration | Role::Key),
        }
    }

    pub(super) fn site(&self, spot: &Spot) -> Option<&Site> {
        self.matches.get(spot)?.site.as_ref()
    }

    pub(super) fn landings(&self, spot: &Spot) -> impl Iterator<Item = &Spot> + use<'_> {
        self.definitions.get(spot).into_iter().flatten().flatten().map(|span| &span.start)
    }

    fn is_known(&self, spot: &Spot) -> bool {
        self.identity.declarations.contains(spot)
            || self.hits.contains(spot)
            || self.relatives.contains_key(spot)
    }
}
