//! Code from which a server can tell the type of a receiver that a file does not give one: a pytest fixture,
//! or a submodule that only some other file imports.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use messages::ledger::Probe;
use protocol::Position;
use tree_sitter::Node;

use super::fixtures::{Lookup, has_only_marks, is_filled_by_pytest, requests};
use super::variables::{Bindings, bindings_in};
use crate::evidence::{Parsed, is_named_as_test};
use crate::positions::Cursor;
use crate::python::SPELLING;
use crate::source::Source;
use crate::syntax::{Trail, holds_outside};
use crate::words::Word;

const MAX_FIXTURES_IN_PROBE: usize = 8;
const MAX_CHAIN_BYTES: usize = 300;

/// A quick test, for the trail to an attribute's name.
pub fn may_help(file: &Parsed, trail: &Trail) -> bool {
    let Some(root) = root(trail.node(1)).map(|root| file.text_of(root)) else { return false };
    let is_requested =
        |up| trail.kind(up) == "function_definition" && requests(file, trail.node(up)).contains(&root);
    (is_named_as_test(file.path) && trail.find(is_requested).is_some())
        || (file.text_of(trail.child(1, "object")).contains('.') && imports_whole(file, root))
}

fn imports_whole(file: &Parsed, package: &str) -> bool {
    let follows_import =
        |at| file.outline.offset(file.text, at).is_some_and(|at| file.text[..at].ends_with("import "));
    file.outline
        .imports(file.text)
        .any(|(path, at)| path.split('.').next() == Some(package) && follows_import(at))
}

/// The `a` of `a.b("c").d`, unless another variable has a say in the result.
fn root(mut node: Node) -> Option<Node> {
    while node.kind() != "identifier" {
        let takes_variable = |list| holds_outside(list, &["identifier"], &[]);
        node = match node.kind() {
            _ if node.byte_range().len() > MAX_CHAIN_BYTES => return None,
            "attribute" => node.child_by_field_name("object")?,
            "call" if !takes_variable(node.child_by_field_name("arguments")?) => {
                node.child_by_field_name("function")?
            }
            _ => return None,
        };
    }
    Some(node)
}

/// The members that asked for each function, by the file to which it is added and its text.
type Wanted<'a> = BTreeMap<&'a Path, BTreeMap<String, Vec<(PathBuf, Position)>>>;

pub fn write(files: &[(PathBuf, Vec<Position>)], sources: &[&Source]) -> Vec<Probe> {
    let by_path: HashMap<&Path, &Source> = sources.iter().map(|source| (&*source.path, *source)).collect();
    let mut wanted = Wanted::new();
    for (path, places) in files {
        let above = path.ancestors().skip(1).map(|dir| dir.join("conftest.py")).filter(|it| it != path);
        let found = std::iter::once(path.clone()).chain(above).filter_map(|it| by_path.get(&*it).copied());
        let Some(parsed) = found.map(|it| Some(Parsed::of(it)?.0)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let Some(file) = parsed.first().filter(|file| file.path == path) else { continue };
        let parsed = Vec::from_iter(&parsed);
        for &place in places {
            let Some(trail) = file.outline.offset(file.text, place).map(|at| file.trail(at)) else {
                continue;
            };
            let by_submodule = || Some((file.path, by_submodule(file, &trail, sources)?));
            if let Some((host, function)) = by_fixture(&parsed, &trail).or_else(by_submodule) {
                let functions = wanted.entry(&by_path[host].path).or_default();
                functions.entry(function).or_default().push((path.clone(), place));
            }
        }
    }
    let probe = |(path, functions): (&Path, BTreeMap<String, Vec<_>>)| {
        let (mut text, mut cursor) = (format!("{}\n\n", by_path[path].text().ok()?), Cursor::default());
        let (added_from, mut members) = (cursor.advance(&text, text.len()), Vec::new());
        for (index, (function, askers)) in functions.into_iter().enumerate() {
            text.push_str(&format!("def _probe_{index}{function}"));
            let member = cursor.advance(&text, SPELLING.widen(&text, text.len()..text.len()).start);
            members.extend(askers.into_iter().map(|asker| (asker, member)));
            text.push('\n');
        }
        Some(Probe { file: path.into(), text, added_from, members })
    };
    wanted.into_iter().filter_map(probe).collect()
}

/// A function, without its name, that imports the longest module in `a.b.c.d` and ends with that expression.
fn by_submodule(file: &Parsed, trail: &Trail, sources: &[&Source]) -> Option<String> {
    let (chain, root) = (file.text_of(trail.node(1)), root(trail.node(1))?);
    let package = file.text_of(root);
    if !imports_whole(file, package) || !Bindings::of(file, package).is_global(&file.trail(root.start_byte()))
    {
        return None;
    }
    let is_module = |dotted: &&str| {
        let path: PathBuf = dotted.split('.').collect();
        dotted.contains('.') && sources.iter().any(|source| super::module(&source.path).ends_with(&path))
    };
    let module = chain.rmatch_indices('.').map(|(end, _)| &chain[..end]).find(is_module)?;
    Some(format!("():\n import {module}\n {chain}"))
}

/// A function, without its name, that runs the fixtures that a receiver comes from and ends with the member.
/// It belongs in those fixtures' file.
fn by_fixture<'a>(files: &'a [&'a Parsed<'a>], trail: &Trail<'a>) -> Option<(&'a Path, String)> {
    let file = files[0];
    let name = file.text_of(root(trail.node(1))?);
    let up = (0..trail.len()).rfind(|&up| trail.kind(up) == "function_definition")?;
    let class = trail.find(|outer| outer > up && trail.kind(outer) == "class_definition");
    let (test, class) = (trail.node(up), class.map(|up| trail.node(up)));
    let is_supplied = is_filled_by_pytest(file, test)
        && class.is_none_or(|class| has_only_marks(file, class))
        && requests(file, test).contains(&name)
        && bindings_in(file, test, name).len() == 1;
    let lookup = Lookup { files, class };
    let (host, fixture) = lookup.find(name).filter(|(_, fixture)| is_supplied && *fixture != test)?;
    let mut script = Script { lookup, host, fixtures: Vec::new(), unknown: Vec::new(), body: String::new() };
    script.run(name, fixture)?;
    let Script { fixtures, unknown, body, .. } = script;
    // All of them share one scope here, so none may bind the name of another.
    let names = || fixtures.iter().map(|(name, _)| name).chain(&unknown);
    let clashes = |(own, fixture): &(&str, Node)| {
        let allowed = |other: &str| usize::from(requests(host, *fixture).contains(&other));
        names().any(|other| other != own && bindings_in(host, *fixture, other).len() > allowed(other))
    };
    let function = format!("({}):\n{body} {}", unknown.join(", "), file.text_of(trail.node(1)));
    (!fixtures.iter().any(clashes)).then_some((host.path, function))
}

/// The bodies of some fixtures of one file, one after another, each assigning its value to its name.
struct Script<'a> {
    lookup: Lookup<'a>,
    host: &'a Parsed<'a>,
    fixtures: Vec<(&'a str, Node<'a>)>,
    /// What they request from elsewhere.
    unknown: Vec<&'a str>,
    body: String,
}

impl<'a> Script<'a> {
    fn run(&mut self, name: &'a str, fixture: Node<'a>) -> Option<()> {
        let file = self.host;
        self.fixtures.push((name, fixture));
        let list = fixture.child_by_field_name("parameters")?;
        let parameters = Vec::from_iter(list.named_children(&mut list.walk()).filter(|it| !it.is_extra()));
        for parameter in parameters.into_iter().map(|it| file.text_of(it)) {
            let request = &parameter[SPELLING.widen(parameter, 0..0)];
            if request == name || request.is_empty() || self.fixtures.len() > MAX_FIXTURES_IN_PROBE {
                return None;
            }
            if self.unknown.contains(&request) || self.fixtures.iter().any(|(known, _)| *known == request) {
                continue;
            }
            match self.lookup.find(request).filter(|(other, _)| other.path == file.path) {
                Some((_, other)) => self.run(request, other)?,
                None => self.unknown.push(request),
            }
        }
        let (body, keyword) = (fixture.child_by_field_name("body")?, sole_result(file, fixture)?);
        let start = body.start_byte() - body.start_position().column;
        let (before, after) = (&file.text[start..keyword.start], &file.text[keyword.end..body.end_byte()]);
        self.body.push_str(" if True:\n");
        for line in format!("{before}{name} ={after}").lines() {
            self.body.extend([" ", line, "\n"]);
        }
        before.starts_with([' ', '\t']).then_some(())
    }
}

/// The `return` or `yield` that gives a function's value, if there is just one.
fn sole_result(file: &Parsed, function: Node) -> Option<std::ops::Range<usize>> {
    let (start, keywords) =
        (function.start_byte(), ["return", "yield"].map(|word| Word::new(word, SPELLING)));
    let found = keywords.iter().flat_map(|keyword| keyword.matches(file.text_of(function)));
    let mut own = found.map(|found| start + found.start..start + found.end).filter(|keyword| {
        let trail = file.trail(keyword.start);
        let around = trail.find(|up| matches!(trail.kind(up), "function_definition" | "lambda"));
        matches!(trail.kind(0), "return_statement" | "yield")
            && around.map(|up| trail.node(up)) == Some(function)
    });
    let keyword = own.next()?;
    let result = file.trail(keyword.start).node(0);
    let gives_value = result.named_child_count() > 0 && !file.text_of(result).starts_with("yield from");
    (own.next().is_none() && gives_value).then_some(keyword)
}
