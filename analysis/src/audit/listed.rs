//! Names in quotes that the server does not follow, as in `__all__`. Each means what its file binds.

use std::collections::BTreeSet;
use std::path::Path;

use protocol::inspect::{ListImports, Role, Syntax};
use protocol::position::utf16_len;
use protocol::{Position, Result};

use super::verdict::{Class, Reach};
use super::{Audit, Auditor};
use crate::Spot;
use crate::spot::split_at;

/// Whether a match gives its name a meaning in its file.
pub fn binds(syntax: &Syntax) -> bool {
    syntax.role == Role::Declaration || (syntax.role == Role::Import && syntax.alias.is_none())
}

impl Auditor<'_> {
    pub(super) async fn settle_listed(&self, mut audit: Audit) -> Result<Audit> {
        let cx = self.cx;
        if self.reach != Reach::TopLevel || audit.unresolved.is_empty() || cx.is_late() {
            return Ok(audit);
        }
        let names =
            cx.with_role(audit.unresolved.iter().cloned().collect(), |role| role == Role::Name).await?;
        let quoted = names.iter().zip(cx.excerpts(&names).await?).filter_map(|(spot, excerpt)| {
            split_at(&excerpt.ok()??, spot.position).0.ends_with(['"', '\'']).then(|| spot.clone())
        });
        let quoted: Vec<_> = quoted.collect();
        if quoted.is_empty() {
            return Ok(audit);
        }
        let uses: Vec<_> = audit.verified.iter().cloned().collect();
        let binding = uses.iter().zip(cx.classify(&uses).await?).filter(|(_, syntax)| binds(syntax));
        let bindings: Vec<_> = binding.map(|(spot, _)| spot.clone()).collect();
        let bound: BTreeSet<_> =
            bindings.iter().map(|spot| spot.file.clone()).zip(cx.words_at(&bindings).await?).collect();
        let has_namesake = |file: &Path| {
            self.classes.iter().any(|(spot, class)| *class == Class::Other && *spot.file == *file)
        };
        for (spot, word) in quoted.iter().zip(cx.words_at(&quoted).await?) {
            let is_bound = |place: &Spot| bound.contains(&(place.file.clone(), word.clone()));
            let is_ours = is_bound(spot) || {
                let modules = self.starred_modules(&spot.file).await?;
                modules.iter().any(is_bound) && !modules.iter().chain([spot]).any(|at| has_namesake(&at.file))
            };
            audit.listed.extend(is_ours.then(|| spot.clone()));
        }
        audit.unresolved.retain(|spot| !audit.listed.contains(spot));
        audit.verified.extend(audit.listed.iter().cloned());
        Ok(audit)
    }

    /// The modules that a file takes with `import *`. There are none if one cannot be found.
    async fn starred_modules(&self, file: &Path) -> Result<Vec<Spot>> {
        let imports = self.cx.inspect(&ListImports { files: vec![file.into()] }).await?;
        let ends = imports.iter().map(|import| {
            let character = import.position.character + utf16_len(&import.module).saturating_sub(1);
            Spot::new(file, Position { character, ..import.position })
        });
        let mut ends: Vec<_> = ends.collect();
        let mut lines = self.cx.line_texts(&ends).await?.into_iter();
        ends.retain(|_| lines.next().is_some_and(|line| line.as_str().contains("import *")));
        let modules = self.server.definitions(&ends).await?;
        let starts = modules.into_iter().map(|spans| Some(spans.into_iter().next()?.start));
        Ok(starts.collect::<Option<_>>().unwrap_or_default())
    }
}
