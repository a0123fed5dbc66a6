//! Languages in which one file declares what another defines.

use std::collections::BTreeSet;
use std::path::PathBuf;

use messages::inspect::{FindDeclarations, Scope};
use messages::names::IsMacroArgument;
use protocol::Result;

use crate::server::Server;
use crate::spot::{Span, by_file};
use crate::{Context, Target};

impl Server<'_> {
    /// Without this, a definition would stop at the header or not, by what was asked before.
    pub async fn open_declarers(&self, target: &Target) -> Result<()> {
        let Some((name, scope)) = self.sought(target).await? else { return Ok(()) };
        let declared =
            self.cx.search(&scope, FindDeclarations { scope: scope.clone(), name, substring: false }).await?;
        self.open(declared.into_iter().map(|declaration| declaration.file).collect()).await
    }

    /// Syntax sees no declaration in `API(name)(…)`, so then every file that holds the name is opened.
    pub async fn definition_past_headers(&self, target: &Target) -> Result<Vec<Span>> {
        let spans = self.definition(&target.spot).await?;
        let Some((name, scope)) = self.sought(target).await? else { return Ok(spans) };
        let spots: Vec<_> = spans.iter().map(|span| span.start.clone()).collect();
        if !self.cx.inspect(&IsMacroArgument { name: name.clone(), files: by_file(&spots) }).await? {
            return Ok(spans);
        }
        self.open(self.cx.find_word(&scope, &name).await?.into_iter().map(|found| found.file).collect())
            .await?;
        self.definition(&target.spot).await
    }

    /// The name and where to look for it, in a language that has headers.
    async fn sought(&self, target: &Target) -> Result<Option<(String, Scope)>> {
        let has_headers = !self.cx.traits(&self.language).header_suffixes.is_empty();
        let Some(name) = target.name.as_ref().filter(|_| has_headers) else { return Ok(None) };
        let projects = self.cx.projects_around(&target.spot.file).await?;
        Ok(Some((name.clone(), Scope { language: self.language.clone(), projects })))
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
