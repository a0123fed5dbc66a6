//! Whether a dependency that is handed a field's object reads that field.

use std::sync::Arc;

use messages::ledger::{FindHandovers, Handovers, OwnerKind};
use protocol::Result;

use super::inquiry::Inquiry;
use super::{Doubt, Verdict};
use crate::Spot;
use crate::server::{Server, at, spans_of};
use crate::spot::by_file;

const HANDOVERS: &str = "handovers";

impl Inquiry<'_> {
    /// It may show the server a changed text, so it is done only for an answer that is otherwise complete.
    pub(super) async fn settle_handovers(&mut self) -> Result<()> {
        let (Some(holder), Some(own)) = (self.holder(), self.identity.declarations.first()) else {
            return Ok(());
        };
        let is_in_doubt = self.unspelled.values().any(|verdict| matches!(verdict, Verdict::Open(_)))
            || self
                .open_for(&self.symbol)
                .any(|(_, doubt)| !matches!(doubt, Doubt::Override | Doubt::SharedUse));
        if is_in_doubt || holder.is_enumeration || !self.server.adapter().types_keys_by_their_place() {
            return Ok(());
        }
        let found = match self.server.recall_spots(HANDOVERS, own) {
            Some(known) => known,
            None => {
                let uses = self.matches.keys().filter(|spot| self.verdict(spot) == Some(Verdict::Use));
                let uses = by_file(&Vec::from_iter(uses.cloned()));
                let request = FindHandovers {
                    scope: self.scope.clone(),
                    name: self.identity.name.clone(),
                    holder,
                    uses,
                };
                let Some(read) = self.cx.unless_late(self.read_by_others(&request).await)? else {
                    return Ok(());
                };
                self.server.remember_spots(HANDOVERS, own, &read);
                read
            }
        };
        self.unspelled.extend(found.into_iter().map(|spot| (spot, Verdict::Open(Doubt::HandedOn))));
        Ok(())
    }

    async fn read_by_others(&self, request: &FindHandovers) -> Result<Vec<Spot>> {
        let files = self.cx.with_tracked(&self.scope.projects, request).await?;
        let (mut read, mut calls) = (Vec::new(), Vec::new());
        for handovers in &files {
            for place in &handovers.places {
                let [object, spelled] =
                    [place.object, place.spelled].map(|at| Spot::new(&*handovers.file, at));
                match place.callee {
                    Some(callee) => calls.push((object.moved_to(callee), object, spelled, place.is_imported)),
                    None => read.push(object),
                }
            }
        }
        let callees = Vec::from_iter(calls.iter().map(|(callee, ..)| callee.clone()));
        let definitions = self.server.definitions(&callees).await?;
        let is_literal = self.identity.profile.owner.as_ref().is_some_and(|it| it.kind == OwnerKind::Literal);
        let mut typed = Vec::new();
        for ((_, object, spelled, is_imported), definition) in calls.into_iter().zip(definitions) {
            let foreign = Vec::from_iter(definition.iter().filter(|span| !self.is_own(&span.start.file)));
            let is_missing = is_imported && definition.iter().all(|span| span.start.file == object.file);
            if foreign.iter().any(|span| self.is_stub(&span.start.file)) {
                typed.push((object, spelled));
            } else if is_literal && (is_missing || !foreign.is_empty()) {
                // Nothing tells what an untyped dependency reads, and a bare literal is mostly made for it.
                read.push(object);
            }
        }
        read.extend(self.declared_by_others(files, typed).await?);
        Ok(read)
    }

    /// The objects whose field, once it is spelled out in their call, leads into a dependency.
    async fn declared_by_others(&self, files: Vec<Handovers>, typed: Vec<(Spot, Spot)>) -> Result<Vec<Spot>> {
        if typed.is_empty() {
            return Ok(Vec::new());
        }
        let needed = files.into_iter().filter(|it| typed.iter().any(|(object, _)| *object.file == *it.file));
        let overlay = Arc::new(needed.map(|it| (it.file, it.text)).collect());
        let calls = typed.iter().map(|(_, spelled)| at(spelled)).collect();
        let server = Server { overlay, ..self.server.clone() };
        let answers = server.batch("textDocument/definition", calls, Vec::new()).await?.results;
        let mut read = Vec::new();
        for ((object, _), answer) in typed.into_iter().zip(answers) {
            read.extend(
                spans_of(answer?).iter().any(|span| !self.is_own(&span.start.file)).then_some(object),
            );
        }
        Ok(read)
    }
}
