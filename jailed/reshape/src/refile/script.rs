//! The imports of TypeScript and JavaScript.

use std::ops::Range;
use std::path::{Path, PathBuf};

use messages::refile::Tie;
use path_clean::clean;

use super::{Moves, Passage, Review, call_around, callee, kind_of_string, last_name};
use crate::names::among;
use crate::relocate::paths::{dir_of, emitted, extension, route, spelled, under_alias};
use crate::source::{Node, Source};

const LOADERS: &str =
    "import require require.resolve module.require require.main.require import.meta.resolve";
const RUNNERS: &str = "vi vitest jest mock t.mock";
const MOCKERS: &str = "mock doMock unmock doUnmock dontMock setMock deepUnmock importActual importMock module \
    requireActual requireMock createMockFromModule genMockFromModule unstable_mockModule unstable_unmockModule";
/// These load a module, and take stubs under the specifiers that it imports.
const STUBBERS: &str = "proxyquire proxyquire.load rewire esmock t.mockRequire t.mockImport";
const DECLARATIONS: [&str; 3] = [".d.ts", ".d.mts", ".d.cts"];

pub trait Resolve {
    /// The project's own file that a specifier names now, from a directory.
    fn before(&self, dir: &Path, specifier: &str) -> Option<PathBuf>;
    fn after(&self, dir: &Path, specifier: &str) -> Option<PathBuf>;
    fn is_dependency(&self, dir: &Path, specifier: &str) -> bool;
    /// Whether a file is one of those that were searched, and so no build's output.
    fn is_listed(&self, file: &Path) -> bool;
    /// The directory of the nearest `package.json`.
    fn package_of<'p>(&self, path: &'p Path) -> Option<&'p Path>;
}

struct Script<'a> {
    source: &'a Source,
    moves: &'a Moves,
    resolver: &'a dyn Resolve,
    path: &'a Path,
    new_path: PathBuf,
    review: Review,
}

pub fn review(path: &Path, source: &Source, moves: &Moves, resolver: &dyn Resolve) -> Review {
    let mut script =
        Script { source, moves, resolver, path, new_path: moves.after(path), review: Review::of(source) };
    for node in source.root().descendants() {
        match node.kind() {
            "string" | "template_string" if node.text().len() >= 2 => script.string(node),
            "comment" => script.comment(node),
            "call_expression" => script.call(node),
            "identifier" | "meta_property" if script.new_path != path => script.own_path(node),
            _ => {}
        }
    }
    script.review
}

pub fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

fn is_literal(node: Node) -> bool {
    node.is(&["string", "template_string"])
        && !node.children().any(|part| part.kind() == "template_substitution")
}

fn is_loader(callee: &str) -> bool {
    let is_mocker = |(runner, name)| among(RUNNERS, runner) && among(MOCKERS, name);
    among(LOADERS, callee) || among(STUBBERS, callee) || callee.rsplit_once('.').is_some_and(is_mocker)
}

/// `new URL("./a.ts", import.meta.url)`, which names a file by its whole path.
fn is_url(call: Node) -> bool {
    let base = call.child("arguments").and_then(|list| list.children().nth(1));
    callee(call) == "URL" && base.is_some_and(|base| base.text() == "import.meta.url")
}

/// A file's name, parted from what the compiler takes for its extension.
fn split_name(file: &Path) -> (&str, &str) {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let declared = DECLARATIONS.iter().find(|ending| name.ends_with(**ending)).map(|ending| ending.len());
    let ending = declared.or(name.rfind('.').map(|dot| name.len() - dot)).unwrap_or(0);
    name.split_at(name.len() - ending)
}

impl Script<'_> {
    fn string(&mut self, string: Node) {
        let inside = string.start() + 1..string.end() - 1;
        let call = call_around(string).filter(|_| string.up().first() == Some(string));
        let is_specifier = string.field() == "source"
            || string.up().kind() == "import_require_clause"
            || string.role() == ("module", "name")
            || call.is_some_and(|call| is_loader(callee(call)));
        let is_settled = match call {
            _ if !is_literal(string) => false,
            Some(call) if is_url(call) => self.file_path(inside.clone()),
            _ => is_specifier && self.specifier(inside.clone()),
        };
        match is_settled {
            true => self.review.settled.push(inside),
            false if is_specifier => self.review.passages.push((inside, Passage::PathPart)),
            false => self.review.passages.push((inside, kind_of_string(string))),
        }
    }

    /// JSDoc imports types, and `/// <reference path>` names a file.
    fn comment(&mut self, comment: Node) {
        let (text, mut done) = (comment.text(), 0);
        let (is_doc, has_tag) = (text.starts_with("/**"), text.contains("@import"));
        let is_reference = text.starts_with("///") && text.contains("<reference");
        let quotes = Vec::from_iter(text.match_indices(['"', '\'']).map(|(at, _)| at));
        for &[open, close] in quotes.array_windows() {
            let (before, inside) =
                (text[..open].trim_end(), comment.start() + open + 1..comment.start() + close);
            let is_type = before.ends_with("import(") || (has_tag && before.ends_with("from"));
            let is_settled = open >= done
                && ((is_doc && is_type && self.specifier(inside.clone()))
                    || (is_reference && before.ends_with("path=") && self.file_path(inside.clone())));
            if is_settled {
                self.review.passages.push((comment.start() + done..inside.start, Passage::Prose));
                self.review.settled.push(inside);
                done = close + 1;
            }
        }
        self.review.passages.push((comment.start() + done..comment.end(), Passage::Prose));
    }

    /// Returns whether all is known of what the specifier names.
    fn specifier(&mut self, bytes: Range<usize>) -> bool {
        let whole = &self.source.text[bytes.clone()];
        // A bundler's query, such as `?raw`, stays.
        let old = whole.split('?').next().unwrap_or_default();
        let (bytes, dir) = (bytes.start..bytes.start + old.len(), dir_of(self.path));
        let Some(target) = self.resolver.before(dir, old) else {
            let is_captured = self.resolver.after(dir_of(&self.new_path), old).is_some();
            // It may name data without its extension, which a script of that name would then hide.
            if is_relative(old) && !(is_captured && dir == dir_of(&self.new_path)) {
                return self.file_path(bytes);
            }
            self.review.left.extend(is_captured.then_some((bytes.start, Tie::Unresolved)));
            return is_captured || self.resolver.is_dependency(dir, old);
        };
        match self.respelled(old, &target) {
            Some(new) => self.put(bytes, new),
            None => self.review.left.push((bytes.start, Tie::Unresolved)),
        }
        self.resolver.is_listed(&target)
    }

    /// A path from the file's directory, to which no extension or index is added.
    fn file_path(&mut self, bytes: Range<usize>) -> bool {
        let old = &self.source.text[bytes.clone()];
        if old.starts_with('/') || old.contains(':') {
            return false;
        }
        let (target, new_dir) = (clean(dir_of(self.path).join(old)), dir_of(&self.new_path));
        let new_target = self.moves.after(&target);
        if clean(new_dir.join(old)) != new_target {
            let new = from_directory(new_dir, &new_target) + if old.ends_with('/') { "/" } else { "" };
            self.put(bytes, new);
        }
        self.resolver.is_listed(&target)
    }

    fn put(&mut self, bytes: Range<usize>, new: String) {
        let old = &self.source.text[bytes.clone()];
        // A directory's name must not end the string or the comment that it is put in.
        let breaks_out = new.contains(['"', '\'', '`', '\\', '*', '{']) || new.contains(char::is_control);
        match breaks_out && old != new {
            true => self.review.left.push((bytes.start, Tie::Unresolved)),
            false => self.review.replace(bytes, old, new),
        }
    }

    /// The first spelling in the old one's style that leads to the same file.
    fn respelled(&self, old: &str, target: &Path) -> Option<String> {
        let (dir, new_target) = (dir_of(&self.new_path), self.moves.after(target));
        let leads_there = |new: &String| self.resolver.after(dir, new).as_ref() == Some(&new_target);
        if leads_there(&old.into()) {
            return Some(old.into());
        }
        let forms = forms(old, target, &new_target);
        let aliased = |form: &PathBuf| under_alias(old, &route(Path::new(""), form).1).find(leads_there);
        let aliased = forms.iter().filter(|_| !is_relative(old)).find_map(aliased);
        // A path into another package would pass by its manifest.
        let may_be_relative =
            is_relative(old) || self.resolver.package_of(dir) == self.resolver.package_of(&new_target);
        let relative = forms.iter().filter(|_| may_be_relative).map(|form| from_directory(dir, form));
        aliased.or_else(|| relative.into_iter().find(leads_there))
    }

    fn call(&mut self, call: Node) {
        let (name, arguments) = (callee(call), call.child("arguments"));
        let Some(first) = arguments.filter(|list| list.kind() == "arguments").and_then(Node::first) else {
            return;
        };
        if name.starts_with("import.meta.glob") || name == "require.context" {
            // The paths are keys of its result, so even a move that the pattern still matches counts.
            let patterns = first.descendants().filter(|node| node.is(&["string", "template_string"]));
            for pattern in patterns {
                self.computed(pattern, start_of(pattern).trim_start_matches('!').split(['*', '{']).next());
            }
        } else if is_loader(name) && !is_literal(first) && callee(first) != "import" {
            self.computed(first, Some(start_of(first)));
        } else if among(STUBBERS, name) && first.up().children().count() > 1 {
            let subject = self.resolver.before(dir_of(self.path), start_of(first));
            if subject.is_some_and(|subject| self.moves.changes_directory(&subject)) {
                self.review.leave(first, Tie::Mocked);
            }
        }
    }

    /// A load of any module whose specifier starts so.
    fn computed(&mut self, node: Node, start: Option<&str>) {
        let start = start.unwrap_or_default();
        self.review.loads_anything |= start.is_empty();
        let is_uprooted = self.moves.changes_directory(self.path) && (start.is_empty() || is_relative(start));
        let dirs = start.rsplit_once('/').map_or(start, |(dirs, _)| dirs);
        let may_reach = |file: &PathBuf| match dirs.split_once('/') {
            _ if is_relative(start) => file.starts_with(clean(dir_of(self.path).join(dirs))),
            // An alias can stand for any directory, so only what follows it tells.
            Some((_, rest)) => file.ancestors().any(|dir| dir.ends_with(rest)),
            None => start.starts_with(['@', '~', '#', '$', '/']) || file.iter().any(|name| name == dirs),
        };
        if is_uprooted || self.moves.files.iter().any(|(old, new)| may_reach(old) || may_reach(new)) {
            self.review.leave(node, Tie::Computed);
        }
    }

    fn own_path(&mut self, node: Node) {
        let is_cast = |outer: &Node| outer.is(&["parenthesized_expression", "as_expression"]);
        let is_meta = node.kind() == "meta_property";
        let whole = node.lineage().skip(1).find(|outer| !is_cast(outer)).filter(|_| is_meta).unwrap_or(node);
        let name = match whole.kind() {
            "member_expression" => format!("{}.{}", node.text(), whole.child_text("property")),
            _ => node.text().into(),
        };
        let call = call_around(whole);
        let only_gives_directory = || {
            let outer = call.and_then(call_around).into_iter().chain(call);
            outer.into_iter().any(|call| among("dirname createRequire URL", last_name(callee(call))))
        };
        // These are respelled as imports are.
        let is_followed = call.is_some_and(|call| {
            let is_plain_require =
                callee(call).ends_with("createRequire") && call.up().child_text("name") == "require";
            is_plain_require || (is_url(call) && whole.up().first().is_some_and(is_literal))
        });
        let depends = match name.as_str() {
            "__dirname" | "import.meta.dirname" | "import.meta.dir" => {
                self.moves.changes_directory(self.path)
            }
            "__filename" | "import.meta.filename" | "import.meta.url" | "import.meta.path" => {
                self.moves.changes_directory(self.path) || !only_gives_directory()
            }
            // It is handed on whole, or taken apart.
            _ => is_meta && name == "import.meta" && whole.is(&["arguments", "variable_declarator", "pair"]),
        };
        if depends && !is_followed {
            self.review.leave(whole, Tie::OwnPath);
        }
    }
}

/// The fixed text that an expression's value starts with.
fn start_of(node: Node<'_>) -> &str {
    let first = std::iter::successors(Some(node), |sum| sum.child("left")).last().unwrap_or(node);
    let is_text = first.is(&["string", "template_string"]) && first.text().len() >= 2;
    let text = if is_text { &first.text()[1..first.text().len() - 1] } else { "" };
    text.split("${").next().unwrap_or_default()
}

fn from_directory(dir: &Path, path: &Path) -> String {
    let spelled = spelled(route(dir, path));
    spelled.trim_end_matches('/').into()
}

/// The paths that may stand for the new file, those that end as the old specifier does first.
fn forms(old: &str, target: &Path, new_target: &Path) -> Vec<PathBuf> {
    let ((stem, ending), (new_stem, new_ending)) = (split_name(target), split_name(new_target));
    let written = old.rsplit('/').next().and_then(|name| name.strip_prefix(stem));
    let written = written.filter(|rest| rest.is_empty() || rest.starts_with('.'));
    let with = |ending: &str| new_target.with_file_name(format!("{new_stem}{ending}"));
    let built = with(&extension(new_target).map_or(new_ending.into(), |own| format!(".{}", emitted(own))));
    let mut forms = Vec::new();
    if new_stem == "index" && written.is_none_or(|rest| rest.is_empty() && stem != "index") {
        forms.push(dir_of(new_target).into());
    }
    forms.push(match written.unwrap_or_default() {
        written if written.is_empty() || ending == new_ending => with(written),
        // JavaScript that becomes TypeScript is still imported by the name of its output.
        written if written == ending && !ending.contains("js") => new_target.into(),
        _ => built.clone(),
    });
    forms.extend([built, new_target.into()]);
    forms
}
