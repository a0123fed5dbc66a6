//! The proofs that cost most. Each is sought only where it could settle all that is still in doubt.

use std::sync::Arc;

use messages::inspect::Role;
use messages::ledger::{IsSealed, Receiver, Sort, WriteProbes};
use protocol::Result;

use super::inquiry::Inquiry;
use super::judge::{Symbol, judge};
use super::{Doubt, Verdict};
use crate::Spot;
use crate::server::{Server, at, spans_of};
use crate::spot::{Span, by_file};

const PROBE: &str = "probe";

impl Inquiry<'_> {
    pub(super) async fn settle_last_doubts(&mut self) -> Result<()> {
        if self.unspelled.values().any(|verdict| matches!(verdict, Verdict::Open(_))) {
            return Ok(());
        }
        let settled = match self.identity.profile.is_module_export {
            true => self.seal().await,
            false => self.infer().await,
        };
        self.cx.unless_late(settled).map(drop)
    }

    pub(super) fn open_for<'s>(&'s self, symbol: &'s Symbol) -> impl Iterator<Item = (&'s Spot, Doubt)> {
        let doubtful = self.matches.iter().filter(|(spot, _)| !self.hits.contains(spot));
        doubtful.filter_map(|(spot, found)| match judge(symbol, &self.facts(spot, found)) {
            Verdict::Open(doubt) => Some((spot, doubt)),
            _ => None,
        })
    }

    /// Shows that neither a string nor a value without a type can lead to an export.
    async fn seal(&mut self) -> Result<()> {
        let sealed = Symbol { is_sealed: true, ..self.symbol };
        let (Some(own), profile) = (self.identity.declarations.first(), &self.identity.profile) else {
            return Ok(());
        };
        if profile.is_registered
            || self.open_for(&self.symbol).next().is_none()
            || self.open_for(&sealed).next().is_some()
        {
            return Ok(());
        }
        let unresolved = self.open_for(&self.symbol).filter(|(_, doubt)| *doubt == Doubt::Unresolved);
        let uses = self.matches.keys().filter(|spot| self.verdict(spot) == Some(Verdict::Use));
        let request = IsSealed {
            scope: self.scope.clone(),
            module: own.file.to_path_buf(),
            sort: self.symbol.sort,
            uses: by_file(&Vec::from_iter(uses.cloned())),
            unresolved: by_file(&Vec::from_iter(unresolved.map(|(spot, _)| spot.clone()))),
        };
        let bases = Vec::from_iter(profile.bases.iter().map(|base| own.moved_to(*base)));
        // A dependency's base may keep its heirs by their names.
        self.symbol.is_sealed = self.cx.with_tracked(&self.scope.projects, &request).await?
            && !self.may_be_reached_by_base(bases).await?;
        Ok(())
    }

    /// Resolves members whose receivers are supplied from elsewhere, by showing the server where they come from.
    async fn infer(&mut self) -> Result<()> {
        let is_supplied = |spot: &Spot| {
            self.site(spot)
                .is_some_and(|it| it.role == Role::Member && it.receiver == Some(Receiver::Supplied))
        };
        if matches!(self.symbol.sort, Sort::Local | Sort::Parameter)
            || !self.definitions.keys().any(is_supplied)
        {
            return Ok(());
        }
        let mut members = Vec::new();
        for (spot, doubt) in self.open_for(&self.symbol) {
            match doubt {
                Doubt::Unresolved if is_supplied(spot) => members.push(spot.clone()),
                // A rename carries these along.
                Doubt::Override | Doubt::SharedUse | Doubt::TwinModule => {}
                _ => return Ok(()),
            }
        }
        let known = |spot: &Spot| Some((spot.clone(), self.server.recall(PROBE, spot)?));
        let mut answers = match members.iter().map(known).collect() {
            Some(answers) => answers,
            None => self.probe(&members).await?,
        };
        self.server.remember(PROBE, answers.clone());
        // A definition under another name, as at `__getattr__`, does not tell whose member it is.
        let is_telling =
            |spans: &[Span]| !spans.is_empty() && spans.iter().all(|it| it.fits(&self.identity.name));
        answers.retain(|(_, definition)| is_telling(definition));
        let inferred = Vec::from_iter(answers.iter().map(|(spot, _)| spot.clone()));
        self.definitions.extend(answers.into_iter().map(|(spot, definition)| (spot, Some(definition))));
        self.inferred.extend(inferred.iter().cloned());
        self.describe_landings(&inferred).await?;
        self.join_shared_uses().await
    }

    /// The definition of each member, which is empty where a probe tells no more than its own file did.
    async fn probe(&self, members: &[Spot]) -> Result<Vec<(Spot, Vec<Span>)>> {
        let request = WriteProbes { scope: self.scope.clone(), files: by_file(members) };
        let probes = self.cx.with_tracked(&self.scope.projects, &request).await?;
        let mut answers = Vec::from_iter(members.iter().map(|member| (member.clone(), Vec::new())));
        let mut questions = Vec::new();
        for probe in &probes {
            for ((file, position), copy) in &probe.members {
                let index = members.binary_search(&Spot::new(&**file, *position));
                questions.extend(index.map(|index| (index, Spot::new(&*probe.file, *copy))));
            }
        }
        if questions.is_empty() {
            return Ok(answers);
        }
        let overlay = probes.iter().map(|probe| (probe.file.clone(), probe.text.clone())).collect();
        let probed = Server { overlay: Arc::new(overlay), ..self.server.clone() };
        let calls = questions.iter().map(|(_, copy)| at(copy)).collect();
        let results = probed.batch("textDocument/definition", calls, Vec::new()).await?.results;
        let is_added = |span: &Span| {
            probes
                .iter()
                .any(|probe| *probe.file == *span.start.file && probe.added_from <= span.start.position)
        };
        for ((index, _), result) in questions.into_iter().zip(results) {
            answers[index].1 = Some(spans_of(result.ok().flatten()))
                .filter(|it| !it.iter().any(is_added))
                .unwrap_or_default();
        }
        let spans = answers.iter_mut().flat_map(|(_, definition)| definition).collect();
        self.server.adapter().trim(&self.server, spans).await?;
        Ok(answers)
    }
}
