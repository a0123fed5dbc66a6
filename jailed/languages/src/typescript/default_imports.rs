//! Names that may be bound to a module's default export.

use std::path::Path;

use messages::inspect::{DefaultImport, Skipped};

use super::SPELLING;
use super::sought::{Fit, Target};
use super::tokens::{Forward, is_string, is_word};
use crate::language::DefaultImportSearch;
use crate::source::{Content, Source};
use crate::words::Word;

pub fn search<'a>(module: &'a Path, sources: &[&'a Source]) -> DefaultImportSearch<'a> {
    let search = Search {
        target: Target::new(module, sources),
        loaders: ["import", "from", "require"].map(|word| Word::new(word, SPELLING)),
        default: Word::new("default", SPELLING),
    };
    Box::new(move |source| search.in_file(source))
}

struct Search<'a> {
    target: Target<'a>,
    loaders: [Word<'static>; 3],
    default: Word<'static>,
}

impl Search<'_> {
    fn in_file(&self, source: &Source) -> Result<Vec<DefaultImport>, Skipped> {
        let dir = source.path.parent().unwrap_or(Path::new("/"));
        let may_match = match source.content() {
            Content::Undecodable(rest) => rest.contains('\0') || self.may_match(dir, rest),
            _ => self.may_match(dir, source.text()?),
        };
        if !may_match {
            return Ok(Vec::new());
        }
        let (text, outline) = source.parsed()?;
        let best = outline.imports(text).map(|(path, _)| self.target.fit(dir, path)).max().unwrap_or(Fit::No);
        let found = outline.default_imports.iter().filter_map(|(binding, module, taken)| {
            let fit = module.clone().map_or(best, |path| self.target.fit(dir, &text[path]));
            let likely = fit == Fit::Likely;
            (fit != Fit::No).then(|| DefaultImport {
                file: source.path.clone(),
                binding: outline.alias(text, binding),
                taken: *taken,
                likely,
            })
        });
        Ok(found.collect())
    }

    /// Whether the text could both take a default export and name the module.
    fn may_match(&self, dir: &Path, text: &str) -> bool {
        let [import, _, require] = &self.loaders;
        let may_take = self.default.matches(text).chain(require.matches(text)).next().is_some()
            || import.matches(text).any(|found| takes_default(Forward::new(text, found.end)).unwrap_or(true));
        let mut loads = self.loaders.iter().flat_map(|loader| loader.matches(text));
        may_take && loads.any(|found| self.names_module(dir, Forward::new(text, found.end)).unwrap_or(true))
    }

    fn names_module(&self, dir: &Path, mut after: Forward) -> Option<bool> {
        let mut path = after.token()?;
        if path == "(" {
            path = after.token()?;
        }
        Some(is_string(path) && self.target.fit(dir, &path[1..path.len() - 1]) != Fit::No)
    }
}

/// Whether a name or a call follows `import`, rather than a list or a star.
fn takes_default(mut after: Forward) -> Option<bool> {
    Some(match after.token()? {
        "type" => !matches!(after.token()?, "{" | "*"),
        token => token == "(" || is_word(token),
    })
}
