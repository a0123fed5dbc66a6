//! Which declarations are the symbol that was asked about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use protocol::Result;
use protocol::inspect::FileMatches;

use crate::spot::Span;
use crate::{Context, Spot};

pub struct Identity {
    /// The declared name, which is not the one asked about if that was an alias.
    pub name: String,
    pub declarations: BTreeSet<Spot>,
    /// False for a module, or a default export without a name.
    pub is_named: bool,
}

impl Identity {
    /// A definition also holds what a call would run, such as a constructor. The name tells those apart.
    pub async fn find(
        cx: &Context,
        asked: &str,
        definition: &[Span],
        matches: &[FileMatches],
    ) -> Result<Self> {
        let is_match = |spot: &Spot| {
            matches.iter().any(|file| *file.file == *spot.file && file.positions.contains(&spot.position))
        };
        let spots: Vec<_> = definition.iter().map(|span| span.start.clone()).collect();
        let words = if spots.iter().all(is_match) {
            vec![Some(asked.to_owned()); spots.len()]
        } else {
            cx.words_at(&spots).await?
        };
        let mut named: Vec<(&Span, String)> = definition
            .iter()
            .zip(words)
            .filter_map(|(span, word)| Some((span, word.filter(|word| span.fits(word) || word == asked)?)))
            .filter(|(_, word)| word != "default")
            .collect();
        let name = match named.first() {
            Some((_, first)) if !named.iter().any(|(_, word)| word == asked) => first.clone(),
            _ => asked.to_owned(),
        };
        named.retain(|(_, word)| *word == name);
        let is_named = !named.is_empty();
        let declarations = if is_named {
            named.iter().map(|(span, _)| span.start.clone()).collect()
        } else {
            spots.into_iter().collect()
        };
        Ok(Self { name, declarations, is_named })
    }

    pub fn is_declared_in(&self, file: &Path) -> bool {
        self.declarations.iter().any(|spot| *spot.file == *file)
    }

    /// Such a symbol is imported under any name that the importer likes.
    pub fn nameless_module(&self) -> Option<PathBuf> {
        self.declarations.first().filter(|_| !self.is_named).map(|spot| spot.file.to_path_buf())
    }
}
