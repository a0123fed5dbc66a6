//! Follows a symbol to the other names that imports and exports give it.

use std::path::{Path, PathBuf};

use protocol::Result;
use protocol::inspect::{
    Alias, DefaultImport, FileMatches, FindDefaultImports, FindWordIn, Role, Syntax, Taken,
};

use super::Auditor;
use super::verdict::Class;
use crate::Spot;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Search {
    Everywhere(String),
    InFile(PathBuf, String),
    DefaultImports(PathBuf),
}

impl Auditor<'_> {
    /// The searches that a match calls for, if it gives the symbol another name.
    pub(super) fn follow(&mut self, spot: &Spot, syntax: Syntax) -> Vec<Search> {
        let class = self.classes.get(spot).copied();
        if !matches!(class, Some(Class::Use | Class::Unresolved)) {
            return Vec::new();
        }
        let is_use = class == Some(Class::Use);
        let mut searches = Vec::from_iter(
            (is_use && syntax.default_export).then(|| Search::DefaultImports(spot.file.to_path_buf())),
        );
        if let Some(alias) = syntax.alias {
            self.exports.extend((is_use && syntax.role == Role::Name).then(|| spot.moved_to(alias.position)));
            self.bindings.extend(is_use.then(|| spot.moved_to(alias.position)));
            searches.push(search_for(&spot.file, Alias { exported: alias.exported && is_use, ..alias }));
        }
        searches
    }

    pub(super) async fn search(
        &mut self,
        search: Search,
        matches: &mut Vec<FileMatches>,
        pending: &mut Vec<Search>,
    ) -> Result<()> {
        match search {
            Search::InFile(_, word) if self.searched.contains(&Search::Everywhere(word.clone())) => {}
            Search::InFile(file, word) => {
                let positions = self.cx.inspect(&FindWordIn { file: file.clone(), word }).await?;
                let is_new = |position: &_| !self.classes.contains_key(&Spot::new(file.as_path(), *position));
                let positions: Vec<_> = positions.into_iter().filter(is_new).collect();
                if !positions.is_empty() {
                    matches.push(FileMatches { file, may_alias: positions.clone(), positions });
                }
            }
            _ if !self.searched.insert(search.clone()) => {}
            Search::Everywhere(word) => matches.extend(self.cx.find_word(&self.scope, &word).await?),
            Search::DefaultImports(module) => pending.extend(self.default_imports(module).await?),
        }
        Ok(())
    }

    /// Classes what takes a module's default export, and returns the searches that follow from it.
    async fn default_imports(&mut self, module: PathBuf) -> Result<Vec<Search>> {
        let request = FindDefaultImports { scope: self.scope.clone(), module: module.clone() };
        let imports = self.cx.search(&self.scope, request).await?;
        let (named, whole): (Vec<_>, Vec<_>) =
            imports.into_iter().partition(|import| import.taken == Taken::Named);
        let spots = |imports: &[DefaultImport]| -> Vec<_> {
            imports.iter().map(|import| Spot::new(import.file.as_path(), import.binding.position)).collect()
        };
        let mut searches = Vec::new();
        let names = spots(&named);
        for ((import, spot), class) in named.into_iter().zip(&names).zip(self.judge(&names).await?) {
            // An import that neither resolves nor names the module is no match at all.
            if class == Class::Use || (class == Class::Unresolved && import.likely) {
                self.classes.entry(spot.clone()).or_insert(class);
                searches.push(search_for(&import.file, import.binding));
            }
        }
        let paths = spots(&whole);
        for ((import, spot), definition) in
            whole.into_iter().zip(&paths).zip(self.server.definitions(&paths).await?)
        {
            if definition.iter().any(|span| *span.start.file == *module) || import.likely {
                match import.taken {
                    Taken::Forwarded => {
                        self.forwarding_lines.insert(spot.line_start());
                        searches.push(Search::DefaultImports(import.file));
                    }
                    _ => drop(self.classes.insert(spot.clone(), Class::Unresolved)),
                }
            }
        }
        Ok(searches)
    }
}

fn search_for(file: &Path, alias: Alias) -> Search {
    match alias {
        Alias { exported: true, name, .. } if name == "default" => Search::DefaultImports(file.to_path_buf()),
        Alias { exported: true, name, .. } => Search::Everywhere(name),
        Alias { name, .. } => Search::InFile(file.to_path_buf(), name),
    }
}
