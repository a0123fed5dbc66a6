//! Whether the new name is taken. The server is asked about the renamed files, so no language's rules
//! of scope are repeated here.

use std::collections::{BTreeMap, BTreeSet};

use messages::inspect::{FindDeclarationAt, Role, Syntax};
use messages::ledger::{OwnerKind, Profile, Variant};
use protocol::{Code, Position, Result};

use super::edits::Edits;
use super::uses::Uses;
use crate::ledger::{Ledger, variant_between};
use crate::place::names_something;
use crate::server::{Server, at, spans_of};
use crate::spot::Span;
use crate::{Diagnostic, Severity, Spot};

/// Whether a name is defined by what is renamed, and whether by anything else. `None` if by nothing.
type Meaning = Option<[bool; 2]>;

pub struct Trial<'a> {
    pub server: &'a Server<'a>,
    /// The same server, after the edits.
    pub renamed: Server<'a>,
    pub ledger: &'a Ledger,
    pub uses: &'a Uses,
    pub edits: &'a Edits,
    pub new_name: &'a str,
}

impl Trial<'_> {
    /// `added` holds the diagnostics that the rename would add.
    pub async fn check(&self, added: &[Diagnostic]) -> Result<()> {
        let Self { server, uses, new_name, .. } = *self;
        let scope = server.cx.scope_around(&server.language, &uses.origin.file).await?;
        let mut rivals = server.cx.find_in_role(&scope, new_name, names_something).await?;
        rivals.retain(|spot| !uses.verified.contains(spot));
        // The one to name is most likely beside the symbol's declaration.
        rivals.sort_by_key(|spot| spot.file != uses.origin.file);
        let Some(spot) = self.collision(rivals.clone(), added).await? else {
            return self.note_aftermath(&rivals).await;
        };
        Err(Code::RefactoringRefused.because(format!(
            "`{}` would collide with a symbol that has that name already, at {}. Choose another name",
            self.new_name,
            self.server.cx.describe(&spot)
        )))
    }

    async fn collision(&self, mut rivals: Vec<Spot>, added: &[Diagnostic]) -> Result<Option<Spot>> {
        let Self { uses, edits, new_name, .. } = *self;
        if let Some(rival) = uses.inherited_rivals.first() {
            return Ok(Some(rival.clone()));
        }
        if let Some(rival) = self.beside(&rivals).await? {
            return Ok(Some(rival));
        }
        if let Some(rival) = self.merged(&rivals).await? {
            return Ok(Some(rival));
        }
        if let Some(rival) = self.redeclared(&rivals).await? {
            return Ok(Some(rival));
        }
        let edited: BTreeSet<_> = edits.plain(new_name).map(|spot| &spot.file).collect();
        rivals.retain(|rival| edited.contains(&rival.file));
        Ok(self.hidden(&rivals).await?.or_else(|| self.reported(&rivals, added)))
    }

    /// A rival that the syntax shows in the symbol's own type or package, where the server may not see it.
    async fn beside(&self, rivals: &[Spot]) -> Result<Option<Spot>> {
        let (own, origin) = (self.ledger.profile(), &self.uses.origin);
        let constructor = own.owner.as_ref().filter(|owner| owner.kind == OwnerKind::Constructor);
        let is_near = |rival: &&Spot| match constructor {
            Some(_) => rival.file == origin.file,
            None => own.ties.is_some() && rival.file.parent() == origin.file.parent(),
        };
        let near = Vec::from_iter(rivals.iter().filter(is_near).cloned());
        let is_beside = |other: &Profile| {
            let variant = own.ties.as_ref().zip(other.ties.as_ref()).and_then(|(a, b)| variant_between(a, b));
            variant == Some(Variant::ForBuild)
                || constructor.zip(other.owner.as_ref()).is_some_and(|(a, b)| a.name == b.name)
        };
        let index = self.server.cx.profiles(&near, false).await?.iter().position(is_beside);
        Ok(index.map(|index| near[index].clone()))
    }

    /// A rival that becomes one symbol with ours.
    async fn merged(&self, rivals: &[Spot]) -> Result<Option<Spot>> {
        let Self { server, uses, edits, new_name, .. } = *self;
        if edits.spell_out(&uses.origin, new_name) {
            return Ok(None);
        }
        let hits = self.renamed.references(&edits.follow(&uses.origin), Vec::new()).await?;
        let starts: BTreeSet<_> = hits.iter().map(|hit| &hit.start).collect();
        let is_foreign =
            |hit: &&Span| hit.fits(new_name) && !server.cx.is_own(&server.language, &hit.start.file);
        let own = rivals.iter().find(|rival| starts.contains(&edits.follow(rival)));
        Ok(own.or_else(|| Some(&hits.iter().find(is_foreign)?.start)).cloned())
    }

    /// A rival at the top of a file where the symbol is bound too, if the language lets one replace the other.
    async fn redeclared(&self, rivals: &[Spot]) -> Result<Option<Spot>> {
        let cx = self.server.cx;
        if !(self.uses.is_top_level && cx.traits(&self.server.language).allows_redeclaring) {
            return Ok(None);
        }
        let ours: Vec<_> = self.uses.wanted.iter().cloned().collect();
        let binding = ours.iter().zip(cx.classify(&ours).await?).filter(|(_, syntax)| binds(syntax));
        let files: BTreeSet<_> = binding.map(|(spot, _)| &spot.file).collect();
        let near: Vec<_> = rivals.iter().filter(|rival| files.contains(&rival.file)).cloned().collect();
        for (rival, syntax) in near.iter().zip(cx.classify(&near).await?).filter(|(_, syntax)| binds(syntax))
        {
            let request = FindDeclarationAt { file: rival.file.to_path_buf(), position: rival.position };
            if syntax.role == Role::Import
                || cx.inspect(&request).await?.is_some_and(|found| found.containers.is_empty())
            {
                return Ok(Some(rival.clone()));
            }
        }
        Ok(None)
    }

    /// A name that comes to mean something else, as one symbol hides the other.
    async fn hidden(&self, rivals: &[Spot]) -> Result<Option<Spot>> {
        let contested: BTreeSet<_> = rivals.iter().map(|rival| &rival.file).collect();
        let ours = self.edits.plain(self.new_name).filter(|spot| contested.contains(&spot.file));
        let spots: Vec<_> = rivals.iter().chain(ours).cloned().collect();
        let mut changes = spots.iter().zip(self.meanings_around(&spots).await?);
        let changed =
            changes.find(|(_, [was, will_be])| was.is_some() && will_be.is_some() && was != will_be);
        Ok(changed.map(|(spot, _)| spot.clone()))
    }

    /// A rival that the compiler reports as declared twice.
    fn reported(&self, rivals: &[Spot], added: &[Diagnostic]) -> Option<Spot> {
        let errors: BTreeSet<_> =
            added.iter().filter(|item| item.severity == Severity::Error).map(|item| &item.spot).collect();
        let (has_error, origin) =
            (|spot: &Spot| errors.contains(&self.edits.follow(spot)), &self.uses.origin);
        let beside_origin = || rivals.iter().find(|rival| rival.file == origin.file && has_error(origin));
        rivals.iter().find(|rival| has_error(rival)).or_else(beside_origin).cloned()
    }

    /// [`meanings`] before the rename and after it.
    pub(super) async fn meanings_around(&self, before: &[Spot]) -> Result<Vec<[Meaning; 2]>> {
        let after: Vec<_> = before.iter().map(|spot| self.edits.follow(spot)).collect();
        let [old_spans, new_spans] = self.edits.spans();
        let was = meanings(self.server, before, &old_spans).await?;
        let will_be = meanings(&self.renamed, &after, &new_spans).await?;
        Ok(was.into_iter().zip(will_be).map(Into::into).collect())
    }
}

/// Whether a match gives its name a meaning in its file.
fn binds(syntax: &Syntax) -> bool {
    syntax.role == Role::Declaration || (syntax.role == Role::Import && syntax.alias.is_none())
}

async fn meanings(
    server: &Server<'_>,
    spots: &[Spot],
    renamed: &BTreeMap<Spot, Position>,
) -> Result<Vec<Meaning>> {
    if spots.is_empty() {
        return Ok(Vec::new());
    }
    let is_renamed = |span: &Span| {
        let near =
            renamed.range(span.start.line_start()..span.start.moved_to(span.end.max(span.start.position)));
        near.last().is_some_and(|(_, end)| span.end <= *end)
    };
    let meaning = |definition: Vec<Span>| {
        (!definition.is_empty())
            .then(|| [definition.iter().any(is_renamed), !definition.iter().all(is_renamed)])
    };
    let answers = server.batch("textDocument/definition", spots.iter().map(at).collect(), Vec::new()).await?;
    Ok(answers.results.into_iter().map(|answer| meaning(spans_of(answer.ok()?))).collect())
}
