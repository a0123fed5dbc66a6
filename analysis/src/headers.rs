//! Languages in which one file declares what another defines.

use std::collections::BTreeSet;
use std::path::PathBuf;

use protocol::Result;
use protocol::inspect::{FindDeclarations, Scope};

use crate::server::Server;
use crate::{Context, Target};

impl Server<'_> {
    /// Without this, a definition would stop at the header or not, by what was asked before.
    pub async fn open_declarers(&self, target: &Target) -> Result<()> {
        let has_headers = !self.cx.traits(&self.language).header_suffixes.is_empty();
        let Some(name) = target.name.clone().filter(|_| has_headers) else { return Ok(()) };
        let scope = Scope {
            language: self.language.clone(),
            projects: self.cx.projects_around(&target.spot.file).await?,
        };
        let declared =
            self.cx.search(&scope, FindDeclarations { scope: scope.clone(), name, substring: false }).await?;
        self.open(declared.into_iter().map(|declaration| declaration.file).collect()).await
    }

    async fn open(&self, files: BTreeSet<PathBuf>) -> Result<()> {
        self.batch::<()>("", Vec::new(), files.into_iter().collect()).await.map(drop)
    }
}

impl Context {
    /// Keeps one of the declarations that the server takes for the same symbol: a header's if there is
    /// one, since a definition leads from there to the body.
    pub(crate) async fn join_headers<T>(&self, mut declared: Vec<(T, Target)>) -> Result<Vec<(T, Target)>> {
        let [(_, first), _, ..] = &declared[..] else { return Ok(declared) };
        let suffixes = &self.traits(&first.language).header_suffixes;
        if suffixes.is_empty() || self.no_server(&first.language).is_some() {
            return Ok(declared);
        }
        let server = self.server(&first.language, &first.spot.file);
        declared.sort_by_key(|(_, target)| {
            !suffixes.iter().any(|suffix| target.spot.file.to_string_lossy().ends_with(suffix))
        });
        server.open(declared.iter().map(|(_, target)| target.spot.file.to_path_buf()).collect()).await?;
        let spots: Vec<_> = declared.iter().map(|(_, target)| target.spot.clone()).collect();
        let mut definitions = server.definitions(&spots).await?.into_iter();
        let mut seen = BTreeSet::new();
        declared.retain(|(_, target)| {
            let leads_to = definitions.next().into_iter().flatten().map(|span| span.start);
            // For a name that a macro spells, the server gives the macro's place.
            let same: Vec<_> = leads_to.chain([target.spot.clone()]).map(|spot| spot.line_start()).collect();
            let is_new = !same.iter().any(|spot| seen.contains(spot));
            seen.extend(same);
            is_new
        });
        Ok(declared)
    }
}
