//! Tells a frontend which projects and languages lie under the roots, and which of those have a server.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use policies::Catalog;
use serde::{Deserialize, Serialize};

use crate::stand_ins::{own_extensions, stand_ins};
use crate::{Quirks, Servers, Traits};

/// After this long a missing toolchain is looked for again, as the user may have followed the remedy.
const MISSING_FOR: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Layout {
    pub roots: BTreeSet<PathBuf>,
    pub reads: BTreeSet<PathBuf>,
    /// The roots, and each directory beneath them that has a `.git`.
    pub projects: BTreeSet<PathBuf>,
    pub languages: Vec<Language>,
    /// A write under the roots is under way, or was cut short.
    pub has_unfinished_write: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Language {
    pub name: String,
    /// How many source files lie under the roots.
    pub files: usize,
    /// Why no language server can be used for it, with the remedy if there is one. Navigation then
    /// goes by syntax alone.
    pub no_server: Option<String>,
    /// The frontend is to look for its toolchain, and send `SetToolchain`.
    pub awaits_toolchain: bool,
    /// Set for a provider that stands in for another language's, which counts its files: the
    /// extensions that only it reads.
    pub own_extensions: Option<Vec<String>>,
    /// Some of its files call for a stand-in.
    pub has_components: bool,
    pub traits: Traits,
}

/// The shipped language whose server takes a file as source.
pub fn language_of_source(file: &Path) -> Option<&'static str> {
    policies::for_source(file).map(|policy| policy.name.as_str())
}

/// The shipped languages whose servers take in a file, as source or as a setting.
pub fn languages_that_read(file: &Path) -> impl Iterator<Item = &'static str> {
    let readers = policies::languages().filter(|(_, language)| language.depends_on(file));
    readers.map(|(policy, _)| policy.name.as_str())
}

impl Servers<'_> {
    pub fn layout(self, catalog: &Catalog, has_unfinished_write: bool) -> Layout {
        let languages =
            catalog.language_names().into_iter().map(|name| self.describe(name, catalog)).collect();
        Layout {
            roots: self.session.roots.clone(),
            reads: self.session.reads.clone(),
            projects: self.projects,
            languages,
            has_unfinished_write,
        }
    }

    fn describe(&self, name: &str, catalog: &Catalog) -> Language {
        let policy = catalog.named(name).filter(|policy| policy.language.is_some());
        let stand_in = policy.filter(|policy| policy.principal().is_some());
        let files = self.inventory.sources.get(name).copied().unwrap_or(0);
        let is_wanted =
            || files > 0 || stand_in.is_some_and(|own| self.may_need(own) && !self.lacks_package(own));
        Language {
            name: name.into(),
            files,
            no_server: match policy {
                Some(policy) => self.no_server(policy),
                None => Some(format!("glovebox has no language server for {name}")),
            },
            awaits_toolchain: policy.is_some_and(|policy| self.lacks_toolchain(policy))
                && is_wanted()
                && self.missing.get(name).is_none_or(|(_, at)| at.elapsed() > MISSING_FOR),
            own_extensions: stand_in.map(|policy| own_extensions(policy).cloned().collect()),
            has_components: (policy.into_iter().flat_map(stand_ins))
                .any(|own| self.inventory.stand_in_files.contains_key(own.name.as_str())),
            traits: policy.map(|policy| Quirks::of(policy).traits.clone()).unwrap_or_default(),
        }
    }
}
