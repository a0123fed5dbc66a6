//! Follows a symbol to the other names that imports and exports give it.

use std::path::{Path, PathBuf};

use messages::inspect::{
    Alias, DefaultImport, FileMatches, FindDefaultImports, FindWordIn, Role, Syntax, Taken,
};
use protocol::Result;

use super::inquiry::Inquiry;
use super::{Doubt, Verdict};
use crate::Spot;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Search {
    Everywhere(String),
    InFile(PathBuf, String),
    DefaultImports(PathBuf),
}

impl Inquiry<'_> {
    /// The searches that a match calls for, if it gives the symbol another name.
    pub(super) fn follow(&mut self, spot: &Spot, syntax: &Syntax) -> Vec<Search> {
        let is_use = match self.verdict(spot) {
            Some(Verdict::Use) => true,
            Some(Verdict::Open(doubt)) if doubt.is_in_code() => false,
            _ => return Vec::new(),
        };
        let mut searches = Vec::from_iter(
            (is_use && syntax.default_export).then(|| Search::DefaultImports(spot.file.to_path_buf())),
        );
        if let Some(alias) = syntax.alias.clone() {
            self.exports.extend((is_use && syntax.role == Role::Name).then(|| spot.moved_to(alias.position)));
            self.bindings.extend(is_use.then(|| spot.moved_to(alias.position)));
            searches.push(self.search_for(&spot.file, Alias { exported: alias.exported && is_use, ..alias }));
        }
        searches
    }

    pub(super) async fn search(
        &mut self,
        search: Search,
        matches: &mut Vec<FileMatches>,
        pending: &mut Vec<Search>,
    ) -> Result<()> {
        match search.clone() {
            Search::InFile(_, word) if self.searched.contains(&Search::Everywhere(word.clone())) => {}
            Search::InFile(file, word) => {
                if self.searched_in_file.insert(search) {
                    let positions = self.cx.inspect(&FindWordIn { file: file.clone(), word }).await?;
                    matches.push(FileMatches { file, may_alias: positions.clone(), positions });
                }
            }
            _ if !self.searched.insert(search) => {}
            Search::Everywhere(word) => matches.extend(self.cx.find_word(&self.scope, &word).await?),
            Search::DefaultImports(module) => pending.extend(self.default_imports(module).await?),
        }
        Ok(())
    }

    /// Judges what takes a module's default export, and returns the searches that follow from it.
    async fn default_imports(&mut self, module: PathBuf) -> Result<Vec<Search>> {
        let request = FindDefaultImports { scope: self.scope.clone(), module: module.clone() };
        let imports = self.cx.search(&self.scope, request).await?;
        let spot = |import: &DefaultImport| Spot::new(import.file.as_path(), import.binding.position);
        let (named, whole): (Vec<_>, Vec<_>) =
            imports.into_iter().partition(|import| import.taken == Taken::Named);
        let is_new = |import: &&DefaultImport| !self.matches.contains_key(&spot(import));
        let as_match = |import: &DefaultImport| FileMatches {
            file: import.file.clone(),
            positions: vec![import.binding.position],
            may_alias: Vec::new(),
        };
        let new: Vec<_> = named.iter().filter(is_new).map(as_match).collect();
        self.add(&new, false);
        self.settle().await?;
        let mut searches = Vec::new();
        for import in named {
            match self.verdict(&spot(&import)) {
                Some(Verdict::Use) => searches.push(self.search_for(&import.file, import.binding)),
                Some(Verdict::Open(_)) if import.likely => {
                    searches.push(self.search_for(&import.file, import.binding))
                }
                // An import that neither resolves nor names the module is no match at all.
                _ if self.matches.get(&spot(&import)).is_some_and(|found| !found.has_own_name) => {
                    self.matches.remove(&spot(&import));
                }
                _ => {}
            }
        }
        let paths: Vec<_> = whole.iter().map(spot).collect();
        let mut definitions = self.cx.unless_late(self.server.definitions(&paths).await)?.unwrap_or_default();
        definitions.resize(paths.len(), Vec::new());
        for ((import, spot), definition) in whole.into_iter().zip(paths).zip(definitions) {
            let is_sure = definition.iter().any(|span| *span.start.file == *module);
            match import.taken {
                _ if !is_sure && !import.likely => {}
                Taken::Forwarded => {
                    self.forwarding_lines.insert(spot.line_start());
                    searches.push(Search::DefaultImports(import.file));
                }
                Taken::Used if is_sure => drop(self.unspelled.insert(spot, Verdict::Use)),
                _ => drop(self.unspelled.insert(spot, Verdict::Open(Doubt::ModuleEscapes))),
            }
        }
        Ok(searches)
    }

    fn search_for(&self, file: &Path, alias: Alias) -> Search {
        match alias {
            Alias { exported: true, name, .. } if !self.server.adapter().is_name(&name) => {
                Search::DefaultImports(file.to_path_buf())
            }
            Alias { exported: true, name, .. } => Search::Everywhere(name),
            Alias { name, .. } => Search::InFile(file.to_path_buf(), name),
        }
    }
}
