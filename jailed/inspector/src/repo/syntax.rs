//! Finds nodes by a tree-sitter query.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

use languages::{GRAMMARS, Grammar, READY_MADE, grammar_for};
use languages::{ipython, notebook, syntax};
use messages::inspect::Skipped;
use messages::search::{Hits, SearchSyntax};
use protocol::{Code, Result};
use tree_sitter::{
    Query, QueryCursor, QueryCursorOptions, QueryCursorState, QueryErrorKind, StreamingIterator,
};

use super::Answer;
use super::select::{Listings, Selected};
use super::sweep::{self, File, Finder, OUT_OF_TIME, Report};
use crate::coverage::census::unparsed_language;
use crate::ignored::Ignored;
use crate::workspace::Workspace;

const NO_GRAMMAR: &str = "no query can be run on its language; search_text reads it";
const MAX_QUERY_BYTES: usize = 4096;
/// Each step of a query compares its unfinished matches with one another.
const MAX_OPEN_MATCHES: u32 = 256;
const MAX_CAPTURES_PER_FILE: usize = 1 << 20;

pub fn search(
    workspace: &mut Workspace,
    ignored: &std::sync::Mutex<Ignored>,
    request: &SearchSyntax,
) -> Answer<Hits> {
    let listings = Listings::new(workspace, &request.sweep.selection)?;
    let is_code = |file: &Path| {
        grammar_for(file).is_some() || languages::serving(file).is_some() || unparsed_language(file).is_some()
    };
    let selected = listings.readable(ignored, &workspace.secrets, is_code);
    Some(selected.and_then(|selected| run(request, selected, workspace)))
}

fn run(request: &SearchSyntax, selected: Selected, workspace: &Workspace) -> Result<Hits> {
    let Selected { mut files, mut skipped, .. } = selected;
    let grammars = grammars_named(request.language.as_deref())?;
    let present: BTreeSet<_> = files.iter().filter_map(|file| Some(grammar_for(file)?.names)).collect();
    let (mut queries, mut faults) = (Vec::new(), Vec::new());
    for &grammar in grammars.iter().filter(|grammar| present.contains(grammar.names)) {
        match compile(grammar, source_of(grammar, &request.query)?) {
            Ok(query) => queries.push((grammar.names, query)),
            Err(fault) => faults.push((grammar.names, fault)),
        }
    }
    if queries.is_empty() && faults.is_empty() {
        let names: BTreeSet<_> = grammars.iter().map(|grammar| grammar.names[0]).collect();
        return Err(Code::UnsupportedLanguage.because(format!(
            "no file here is in {}. Check `path` and `glob`, or use search_text",
            Vec::from_iter(names).join(", ")
        )));
    }
    if queries.is_empty() {
        let lines: String = faults.iter().map(|(names, fault)| format!("\n{}: {fault}", names[0])).collect();
        return Err(Code::InvalidArgument.because(format!("`query` is not valid.{lines}")));
    }
    for (names, fault) in faults {
        let reason = format!("the query does not suit {}: {fault}; `language` narrows the search", names[0]);
        let unsuited =
            files.iter().filter(|file| grammar_for(file).is_some_and(|grammar| grammar.names == names));
        skipped.extend(unsuited.map(|file| Skipped { file: file.into(), reason: reason.clone() }));
    }
    // A component holds code of the language that serves it.
    let is_asked_for = |file: &Path| {
        let serves = |grammar: &&Grammar| {
            languages::serving(file).is_some_and(|it| it.serves(&file.with_extension(grammar.extensions[0])))
        };
        request.language.is_none() || grammars.iter().any(serves)
    };
    let unparsed = files.iter().filter(|file| grammar_for(file).is_none() && is_asked_for(file));
    skipped.extend(unparsed.map(|file| Skipped { file: file.into(), reason: NO_GRAMMAR.into() }));
    let finder = Queries(queries);
    files.retain(|file| finder.for_file(file).is_some());
    Ok(sweep::run(&request.sweep, files, skipped, workspace, &finder))
}

fn grammars_named(name: Option<&str>) -> Result<Vec<&'static Grammar>> {
    let has_name = |grammar: &&Grammar| {
        name.is_none_or(|name| grammar.names.iter().any(|known| known.eq_ignore_ascii_case(name.trim())))
    };
    let grammars: Vec<_> = GRAMMARS.into_iter().filter(has_name).collect();
    if grammars.is_empty() {
        let names = GRAMMARS.map(|grammar| grammar.names[0]).join(", ");
        return Err(Code::InvalidArgument.because(format!("`language` must be one of {names}")));
    }
    Ok(grammars)
}

fn source_of<'a>(grammar: &Grammar, query: &'a str) -> Result<&'a str> {
    if let Some(index) = READY_MADE.iter().position(|name| name.eq_ignore_ascii_case(query.trim())) {
        return Ok(grammar.queries.in_order()[index]);
    }
    if query.len() > MAX_QUERY_BYTES {
        return Err(Code::LimitExceeded.because(format!("`query` is over {MAX_QUERY_BYTES} bytes. Split it")));
    }
    if !query.contains(['(', '"']) {
        return Err(Code::InvalidArgument.because(format!(
            "`query` must be one of {}, or a tree-sitter query such as (comment) @found",
            READY_MADE.join(", ")
        )));
    }
    Ok(query)
}

fn compile(grammar: &Grammar, source: &str) -> Result<Query, String> {
    let query = Query::new(&(grammar.language)(), source).map_err(|error| {
        let place = format!("at line {}, column {}", error.row + 1, error.column + 1);
        match error.kind {
            QueryErrorKind::NodeType => format!("there is no node type {} {place}", error.message),
            QueryErrorKind::Field => format!("there is no field {} {place}", error.message),
            QueryErrorKind::Capture => format!("there is no capture {} {place}", error.message),
            QueryErrorKind::Structure => format!("the grammar allows no such node {place}"),
            QueryErrorKind::Syntax => format!("a syntax error {place}"),
            QueryErrorKind::Predicate | QueryErrorKind::Language => error.message,
        }
    })?;
    // Left to the caller by tree-sitter, these would silently hold for every node.
    for pattern in 0..query.pattern_count() {
        let unknown = query.general_predicates(pattern).first().map(|predicate| &*predicate.operator);
        if let Some(operator) = unknown.or(query.property_predicates(pattern).first().map(|_| "is?")) {
            return Err(format!("#{operator} is not supported; use #eq?, #match? or #any-of?"));
        }
    }
    if !source.is_empty() && query.capture_names().iter().all(|name| name.starts_with('_')) {
        return Err("it captures nothing; put a name such as @found after a node".into());
    }
    Ok(query)
}

/// By the names of their grammars.
struct Queries(Vec<(&'static [&'static str], Query)>);

impl Queries {
    fn for_file(&self, file: &Path) -> Option<(&'static Grammar, &Query)> {
        let grammar = grammar_for(file)?;
        self.0.iter().find(|(names, _)| *names == grammar.names).map(|(_, query)| (grammar, query))
    }
}

impl Finder for Queries {
    fn find(&self, file: &File, report: Report) -> Result<(), String> {
        let Some((grammar, query)) = self.for_file(file.path) else { return Ok(()) };
        if protocol::is_notebook(file.path) && !notebook::is_of_cells(file.text) {
            return Err(notebook::MALFORMED.into());
        }
        let tree = syntax::parse(&(grammar.language)(), ipython::code_of(file.path, file.text))
            .ok_or("it took too long to parse")?;
        let is_late = || file.is_late();
        let mut progress =
            |_: &QueryCursorState| if is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let mut cursor = QueryCursor::new();
        cursor.set_match_limit(MAX_OPEN_MATCHES);
        let options = QueryCursorOptions::new().progress_callback(&mut progress);
        let mut matches = cursor.matches_with_options(query, tree.root_node(), file.text.as_bytes(), options);
        let mut captured = BTreeSet::new();
        while let Some(found) =
            matches.next().filter(|_| captured.len() < MAX_CAPTURES_PER_FILE && !is_late())
        {
            for capture in found.captures() {
                let name = query.capture_names()[capture.index as usize];
                if !name.starts_with('_') {
                    captured.insert((capture.node.start_byte(), Reverse(capture.node.end_byte()), name));
                }
            }
        }
        drop(matches);
        if is_late() {
            return Err(OUT_OF_TIME.into());
        }
        let is_cut = cursor.did_exceed_match_limit() || captured.len() >= MAX_CAPTURES_PER_FILE;
        captured.into_iter().all(|(start, Reverse(end), name)| report(start..end, Some(name)));
        match (is_cut, tree.root_node().has_error()) {
            (true, _) => Err("the query matches it in too many ways, so some were dropped".into()),
            (_, true) => Err("parts of it do not parse, and only the rest was searched".into()),
            _ => Ok(()),
        }
    }
}
