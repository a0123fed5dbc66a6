//! Finds the paths, patterns and dotted names in any text that name a file that moves, or may.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use languages::has_extension;
use languages::prose::{Around, is_comment_line, is_word};
use messages::refile::Tie;
use path_clean::clean;
use reshape::refile::{Moves, is_relative};

use super::Family;
use super::listing::{Listing, name_of, split_name};
use crate::ledger::Kind;

/// No path is longer.
const MAX_TOKEN_BYTES: usize = 400;
const SCRIPT_ENDINGS: [&str; 16] = [
    "", ".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".d.mts", ".d.cts", ".vue",
    ".svelte", ".astro", ".mdx",
];
/// Calls that list a directory.
const LISTERS: [&str; 9] =
    ["readdir", "opendir", "glob(", "globSync(", "globby", "listdir(", "iterdir(", "scandir(", "walk("];
/// Libraries that load all of a directory. Inside a longer name, such as `shouldAutoLoad`, they mean nothing.
const LOADERS: [&str; 5] = ["autoload", "autoLoad", "AutoLoad", "requireDir", "require-dir"];
const OWN_PATHS: [&str; 5] = ["__dirname", "__file__", "__path__", "import.meta.dirname", "import.meta.url"];

fn lister_in(text: &str) -> Option<usize> {
    let starts_a_name = |at: &usize| !text[..*at].ends_with(char::is_alphanumeric);
    let loader = |name: &&str| text.match_indices(name).map(|(at, _)| at).find(starts_a_name);
    LISTERS.iter().find_map(|call| text.find(call)).or_else(|| LOADERS.iter().find_map(loader))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Medium {
    Prose,
    String,
    /// A string that is joined into a path.
    PathPart,
    Setting,
    /// Code or markup that was not parsed, where a word alone is no path.
    Foreign,
}

impl Medium {
    pub fn of(file: &Path) -> Self {
        match Kind::by_name(file) {
            _ if has_extension(file, &["css", "scss", "sass", "less"]) => Self::Foreign,
            Kind::Document | Kind::Table => Self::Prose,
            Kind::Manifest | Kind::Schema | Kind::Settings => Self::Setting,
            Kind::Template | Kind::IndentedTemplate | Kind::Script(_) | Kind::ForeignSource => Self::Foreign,
        }
    }
}

pub struct Search<'a> {
    moves: &'a Moves,
    listing: &'a Listing,
    /// The names by which Python imports what moves.
    dotted: Vec<String>,
    /// A path that has none of these names in it has nothing to do with the move.
    names: HashSet<&'a str>,
}

pub struct Reader<'a> {
    search: &'a Search<'a>,
    file: &'a Path,
    text: &'a str,
    /// The directories that a relative path may start from.
    bases: Vec<&'a Path>,
    loads_anything: bool,
    /// Where it lists a directory, if it does.
    lister: Option<usize>,
    knows_own_path: bool,
    /// Elsewhere, `".name"` is a selector or an extension.
    may_import_by_name: bool,
}

fn is_in_token(c: char) -> bool {
    is_word(c) || "-./\\@~#*$+".contains(c)
}

fn stem_of(path: &Path) -> &str {
    split_name(name_of(path)).0
}

impl<'a> Search<'a> {
    pub fn new(moves: &'a Moves, listing: &'a Listing, dotted: Vec<String>) -> Self {
        let paths = moves.files.iter().flat_map(|(old, new)| [old, new]);
        let within =
            paths.flat_map(|path| path.iter().skip(listing.top_of(path).map_or(0, |top| top.iter().count())));
        let names = within.filter_map(|name| name.to_str()).map(|name| split_name(name).0).collect();
        Self { moves, listing, dotted, names }
    }

    pub fn reader(&'a self, file: &'a Path, text: &'a str, loads_anything: bool) -> Reader<'a> {
        let is_code = Family::of(file).is_some();
        Reader {
            search: self,
            file,
            text,
            bases: self.listing.dirs_around(file).collect(),
            loads_anything,
            may_import_by_name: loads_anything
                || stem_of(file) == "__init__"
                || ["import_", "importlib", "__name__ +", "__package__"].iter().any(|it| text.contains(it)),
            lister: is_code.then(|| lister_in(text)).flatten(),
            knows_own_path: OWN_PATHS.iter().any(|name| is_code && text.contains(name)),
        }
    }
}

/// The runs of characters that a path or a pattern is made of, each with where it starts.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let start = done + text[done..].find(is_in_token)?;
        done = start;
        loop {
            done = text[done..].find(|c| !is_in_token(c)).map_or(text.len(), |length| done + length);
            // The choices of a pattern, as in `*.{ts,tsx}`.
            let choices = text[done..].strip_prefix('{').filter(|_| text[..done].ends_with(['.', '/']));
            let length = choices.and_then(|rest| rest.find(|c| !is_in_token(c) && c != ','));
            match length.filter(|length| text[done + 1 + length..].starts_with('}')) {
                Some(length) => done += length + 2,
                None => return Some((start, &text[start..done])),
            }
        }
    })
}

impl Reader<'_> {
    pub fn find(&self, bytes: Range<usize>, medium: Medium) -> Vec<(usize, Tie)> {
        let (passage, mut found) = (&self.text[bytes.clone()], Vec::new());
        let plain = match medium {
            Medium::Prose => Tie::Prose,
            Medium::String | Medium::PathPart => Tie::InString,
            Medium::Setting | Medium::Foreign => Tie::InSetting,
        };
        for (start, token) in tokens(passage).filter(|(_, token)| token.len() <= MAX_TOKEN_BYTES) {
            let (before, after) = (&passage[..start], &passage[start + token.len()..]);
            let tie = match () {
                () if before.ends_with(':') && token.starts_with("//") => None,
                // A tag of markup, and a key of JSON that is one word.
                () if medium == Medium::Foreign && before.ends_with('<') => None,
                () if medium == Medium::Setting && after.starts_with("\":") && token.chars().all(is_word) => {
                    None
                }
                () => self
                    .as_module(token, before, after, medium, plain)
                    .map(|tie| self.unless_on_page(bytes.start + start, tie, false))
                    .or_else(|| {
                        let is_link = before.ends_with(['"', '\'', '=', '(']);
                        Some(self.unless_on_page(
                            bytes.start + start,
                            self.as_path(token, medium, plain)?,
                            is_link,
                        ))
                    }),
            };
            found.extend(tie.map(|tie| (bytes.start + start, token.len(), tie)));
        }
        // A name with a space or a bracket in it falls into several tokens.
        let name = stem_of(&self.search.moves.from);
        if !name.chars().all(is_in_token) {
            found.extend(passage.match_indices(name).map(|(at, _)| (bytes.start + at, name.len(), plain)));
        }
        let in_its_line = |(start, length, tie): (usize, usize, Tie)| {
            let around = Around::new(self.text, start..start + length);
            let is_comment =
                || is_comment_line(around.line().before.trim_start()) && !self.text[start..].starts_with('#');
            match medium {
                Medium::Prose if around.is_example() => (start, Tie::InExample),
                Medium::Setting if is_comment() && !around.line().before.trim_start().starts_with('*') => {
                    (start, Tie::Prose)
                }
                _ => (start, tie),
            }
        };
        found.into_iter().map(in_its_line).collect()
    }

    /// Outside its links and a template's tags, a web page holds only text.
    fn unless_on_page(&self, offset: usize, tie: Tie, is_link: bool) -> Tie {
        let is_text = !is_link
            && has_extension(self.file, &["html", "htm"])
            && !Around::new(self.text, offset..offset).is_in_template_tag();
        if is_text { Tie::Prose } else { tie }
    }

    /// Where the file may list its own directory, if a file comes to that or leaves it.
    pub fn own_listing(&self) -> Option<(usize, Tie)> {
        let mut ends = self.search.moves.files.iter().flat_map(|(old, new)| [old, new]);
        let is_beside = |path: &PathBuf| path.parent() == self.file.parent() && path != self.file;
        self.lister.filter(|_| self.knows_own_path && ends.any(is_beside)).map(|at| (at, Tie::Computed))
    }

    fn as_module(&self, token: &str, before: &str, after: &str, medium: Medium, plain: Tie) -> Option<Tie> {
        let names = &self.search.dotted;
        let own = names.first()?;
        let (package, stem) = own.rsplit_once('.').unwrap_or(("", own));
        let token = token.trim_start_matches(['~', '@', '#', '$', '-', '+']);
        let starts_as = |token: &str, name: &str| {
            token.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let is_in_code = matches!(medium, Medium::String | Medium::PathPart);
        let is_whole = is_in_code && before.is_empty() && (after.is_empty() || after.starts_with(':'));
        let is_imported = ["import ", "from ", "-m "].iter().any(|words| before.ends_with(words));
        let may_be_bare = medium == Medium::Setting || is_whole || is_imported;
        let is_named = names.iter().any(|name| starts_as(token, name) && (name.contains('.') || may_be_bare));
        // As in `".models"` and `f"{app}.models"`.
        let is_ending = is_in_code
            && token.rsplit_once('.').is_some_and(|(start, name)| {
                let is_dots = start.trim_matches('.').is_empty();
                name == stem
                    && ((is_dots && (self.may_import_by_name || !before.is_empty())) || before.ends_with('%'))
            });
        let is_taken = token == stem && {
            let line = Around::new(before, before.len()..before.len()).line().before;
            !package.is_empty() && line.contains(&format!("{package} import "))
        };
        if is_named || is_taken {
            return Some(plain);
        }
        // As in `"shop.plugins." + name` and `shop.plugins.*`.
        let start = token.split(['{', '*']).next().unwrap_or_default();
        let is_open =
            start.ends_with('.') && (start != token || after.is_empty() || after.starts_with(['%', '{']));
        let is_wide = token.contains('*') && self.search.moves.from.parent() == self.search.moves.to.parent();
        let is_start = is_open
            && !is_wide
            && medium != Medium::Prose
            && names.iter().any(|name| name.starts_with(start));
        (is_start || is_ending || (is_whole && self.loads_anything && token == stem)).then_some(Tie::Computed)
    }

    fn as_path(&self, token: &str, medium: Medium, plain: Tie) -> Option<Tie> {
        let Search { moves, names, .. } = self.search;
        if token.contains('*') {
            let is_pattern = match medium {
                Medium::Prose => false,
                Medium::Setting | Medium::PathPart => true,
                Medium::String => token.contains(['/', '.']),
                Medium::Foreign => token.contains("*.") || token.find("/*").is_some_and(|at| at > 0),
            };
            return (is_pattern && self.is_matched_otherwise(token, medium)).then_some(Tie::Computed);
        }
        let token = token.trim_end_matches('.');
        let parts = || token.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
        let last = parts().next_back()?;
        let is_uprooted = is_relative(token) && moves.changes_directory(self.file);
        if !is_uprooted && !parts().any(|part| names.contains(split_name(part).0)) {
            return None;
        }
        let has_slash = token.contains(['/', '\\']);
        // A route starts with a slash, and so does what is added to `__dirname`.
        let is_route = token.starts_with('/') && !self.knows_own_path && medium != Medium::Setting;
        let is_path = (has_slash && !is_route) || matches!(medium, Medium::PathPart | Medium::Setting);
        let relative = token.replace('\\', "/");
        let meant =
            Vec::from_iter(self.bases.iter().map(|base| clean(base.join(relative.trim_start_matches('/')))));
        if is_uprooted && self.exists(meant.first()?) {
            let then = clean(moves.after(self.file).with_file_name(&relative));
            let is_lost = then != moves.after(&meant[0]);
            if is_lost {
                return Some(if medium == Medium::Prose { plain } else { Tie::OwnPath });
            }
            if moves.is_dir {
                return None;
            }
        }
        let is_another = || meant.iter().any(|path| self.exists(path) && moves.after(path) == *path);
        let parts = Vec::from_iter(parts());
        let names_file = |old: &PathBuf| {
            let ((stem, ending), is_script) = (split_name(last), Family::of(old) == Some(Family::Script));
            let is_bare = last == stem_of(old) && is_script;
            let has_ending = last == name_of(old)
                || (is_script
                    && stem == stem_of(old)
                    && !ending.is_empty()
                    && SCRIPT_ENDINGS.contains(&ending));
            if !has_ending && !is_bare {
                // An alias that only a bundler knows may lead to the directory of an index.
                let is_its_dir =
                    stem_of(old) == "index" && old.parent().is_some_and(|dir| dir.ends_with(last));
                return is_its_dir && has_slash && token.starts_with(['@', '~', '#', '$']);
            }
            let is_here = meant.iter().any(|path| path.parent() == old.parent());
            let dir = old.parent().map_or("", name_of);
            let has_its_dir = parts.len() > 1 && parts[parts.len() - 2] == dir;
            // What a build makes of `src/index.ts` lies in a directory of another name.
            let is_telling =
                !matches!(stem_of(old), "index" | "__init__") || has_its_dir || matches!(dir, "src" | "lib");
            let is_likely = has_ending
                || has_its_dir
                || medium == Medium::PathPart
                || (has_slash && token.starts_with(['.', '@', '~', '#', '$']))
                || (!has_slash && medium == Medium::String && self.loads_anything);
            (is_here && (is_path || has_ending)) || (is_telling && is_likely && !is_another())
        };
        if moves.files.keys().any(names_file) {
            return Some(plain);
        }
        let is_in_moved = moves.is_dir
            && (meant.iter().any(|path| path.starts_with(&moves.from))
                || ((has_slash || medium == Medium::PathPart)
                    && parts.contains(&name_of(&moves.from))
                    && !is_another()));
        if is_path && is_in_moved {
            return Some(plain);
        }
        let dirs = meant
            .iter()
            .filter(|dir| is_path && medium != Medium::Prose && !self.bases.contains(&dir.as_path()));
        let holdings = dirs.flat_map(|dir| {
            moves.files.iter().map(move |(old, new)| {
                let is_its_index = stem_of(old) == "index" && old.parent() == Some(dir) && has_slash;
                (old.starts_with(dir), new.starts_with(dir) && !is_its_index)
            })
        });
        let tie = |(was, will_be): (bool, bool)| match () {
            () if was != will_be => Some(plain),
            () => (was && self.lister.is_some()).then_some(Tie::Computed),
        };
        holdings.filter_map(tie).min()
    }

    /// Whether a path is a listed file or directory, with or without a script's extension.
    fn exists(&self, path: &Path) -> bool {
        let (listing, name) = (self.search.listing, name_of(path));
        let stem = name.strip_suffix(".js").unwrap_or(name);
        let with = |ending: &&str| listing.files.contains(&path.with_file_name(format!("{stem}{ending}")));
        listing.beneath(path).next().is_some() || SCRIPT_ENDINGS.iter().any(with)
    }

    /// Whether a pattern matches a file at only one of its two places, or is passed to a call that lists the file.
    fn is_matched_otherwise(&self, pattern: &str, medium: Medium) -> bool {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        let (mut climbed, mut pattern) = (0, pattern);
        while let Some(rest) = pattern.strip_prefix("../") {
            (climbed, pattern) = (climbed + 1, rest);
        }
        let words = pattern.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let is_in_a_path = |word: &str| {
            let mut ends = [&self.search.moves.from, &self.search.moves.to]
                .into_iter()
                .chain(self.search.moves.files.keys());
            ends.any(|path| path.to_str().is_some_and(|path| path.contains(word)))
        };
        if !words.into_iter().any(is_in_a_path) {
            return false;
        }
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        let Ok(glob) = GlobBuilder::new(&format!("{anywhere}{pattern}")).literal_separator(true).build()
        else {
            return false;
        };
        let glob = glob.compile_matcher();
        // A setting's pattern takes in all beneath a directory that it matches, and a listing's does not.
        let matches = |file: &Path, depth: usize| {
            let relative = self.bases.iter().skip(climbed).filter_map(|base| file.strip_prefix(base).ok());
            relative.flat_map(|path| path.ancestors().take(depth)).any(|path| glob.is_match(path))
        };
        self.search.moves.files.iter().any(|(old, new)| {
            let is_listed_otherwise = || match medium {
                Medium::PathPart => matches(old, 1) || matches(new, 1),
                _ => matches(old, 1) != matches(new, 1),
            };
            matches(old, usize::MAX) != matches(new, usize::MAX)
                || (self.lister.is_some() && is_listed_otherwise())
        })
    }
}

#[cfg(test)]
#[test]
fn a_loader_is_known_by_its_whole_name() {
    for (text, at) in [
        ("import a from '@fastify/autoload'", Some(24)),
        ("a.rglob('*')", Some(3)),
        ("a.shouldAutoLoad", None),
    ] {
        assert_eq!(lister_in(text), at, "{text}");
    }
}
