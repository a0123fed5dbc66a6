//! Whether an import could name a given module. The resolver decides, and where it finds nothing, the names do.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use path_clean::clean;

use super::LANGUAGE;
use super::project::{Cache, Resolved, Resolver, package_of};
use crate::language::has_extension;
use crate::source::Source;

const ASSETS: [&str; 9] = ["css", "scss", "less", "json", "svg", "png", "jpg", "gif", "webp"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Maybe,
    Likely,
}

/// The module that is sought, among the other source files.
pub struct Target<'a> {
    module: &'a Path,
    /// Every name by which some source file can be imported.
    source_names: HashSet<&'a str>,
    source_stems: HashSet<PathBuf>,
    resolver: Resolver,
    fits: Cache<(PathBuf, String), Fit>,
}

impl<'a> Target<'a> {
    pub fn new(module: &'a Path, sources: &[&'a Source]) -> Self {
        Self {
            module,
            source_names: sources.iter().flat_map(|source| names(&source.path)).collect(),
            source_stems: sources.iter().map(|source| stem_path(&source.path)).collect(),
            resolver: Resolver::default(),
            fits: Cache::default(),
        }
    }

    pub fn fit(&self, importer_dir: &Path, specifier: &str) -> Fit {
        self.fits.get((importer_dir.to_owned(), specifier.to_owned()), || {
            let specifier = specifier.split('?').next().unwrap_or_default();
            let path =
                if is_relative(specifier) { clean(importer_dir.join(specifier)) } else { specifier.into() };
            let is_named = self.is_named_by(&path);
            // Most imports spell another source's own path, which takes no look at the disk.
            if !is_named && self.source_stems.contains(&stem_path(&path)) {
                return Fit::No;
            }
            match self.resolver.resolve(importer_dir, specifier) {
                Resolved::Own(file) if stem_path(&file) == stem_path(self.module) => Fit::Likely,
                // The compiler may choose another of a package's conditions, or another platform's file.
                Resolved::Own(file) if self.source_stems.contains(&stem_path(&file)) => {
                    let is_twin = file.parent() == self.module.parent() && is_named;
                    let is_rival = self.resolver.is_in_package_of(self.module, specifier);
                    if is_twin || is_rival { Fit::Maybe } else { Fit::No }
                }
                Resolved::Own(file) if !LANGUAGE.serves(&file) => Fit::No,
                Resolved::Dependency if !self.resolver.is_in_package_of(self.module, specifier) => Fit::No,
                // Build output is no source, and may be made from any.
                _ => self.fit_by_name(specifier, &path),
            }
        })
    }

    /// For an alias that only a bundler knows, or a package whose sources were not found.
    fn fit_by_name(&self, specifier: &str, path: &Path) -> Fit {
        let is_its_package = package_of(specifier) == Some(specifier)
            && self.resolver.is_in_package_of(self.module, specifier);
        match self.is_named_by(path) {
            _ if is_relative(specifier) && !has_extension(path, &ASSETS) => Fit::Maybe,
            _ if is_its_package => Fit::Likely,
            true => Fit::Likely,
            false if self.source_names.contains(stem(path)) || has_extension(path, &ASSETS) => Fit::No,
            false => Fit::Maybe,
        }
    }

    fn is_named_by(&self, path: &Path) -> bool {
        let (whole, bare) = (stem(path), stem(path).trim_start_matches(['#', '~', '@']));
        // `moduleSuffixes` lets `./a` name `a.ios.ts`.
        names(self.module).any(|name| name == whole || name == bare || name.split('.').next() == Some(whole))
    }
}

/// The module that an import names, without its extension. A relative path need not exist.
pub fn imported_stem(importer: &Path, specifier: &str) -> Option<PathBuf> {
    if is_relative(specifier) {
        return Some(stem_path(&clean(importer.with_file_name(specifier))));
    }
    match Resolver::default().resolve(importer.parent()?, specifier) {
        Resolved::Own(file) if LANGUAGE.serves(&file) => Some(stem_path(&file)),
        _ => None,
    }
}

fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

/// A file's name without `.ts`, `.d.ts`, `.js` and the like.
fn stem(path: &Path) -> &str {
    let name = if LANGUAGE.serves(path) { path.file_stem() } else { path.file_name() };
    let name = name.and_then(|name| name.to_str()).unwrap_or_default();
    name.strip_suffix(".d").unwrap_or(name)
}

fn stem_path(path: &Path) -> PathBuf {
    path.with_file_name(stem(path))
}

/// The last segments of the paths that name a file: its stem, and an index's directory.
fn names(file: &Path) -> impl Iterator<Item = &str> {
    let own = stem(file);
    std::iter::once(own).chain(file.parent().filter(|_| own == "index").map(stem))
}
