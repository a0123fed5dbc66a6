//! Turns whole statements into a function and a call.

mod render;
mod selection;
mod site;
mod traffic;
mod types;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use selection::{Selection, Ties};
use site::{Form, Site};
use traffic::Traffic;
pub use types::Hovers;
use types::Typing;

use crate::flow::{Event, Flow};
use crate::names::{is_identifier, is_keyword, is_mangled};
use crate::scopes::Scopes;
use crate::{Hiding, Refusal, Result, Source, Suspect};

/// Each variable costs a few passes over the function.
const MAX_VARIABLES: usize = 500;

pub struct Extraction<'s> {
    source: &'s Source,
    name: &'s str,
    scopes: Scopes<'s>,
    selection: Selection<'s>,
    ties: Ties<'s>,
    flow: Flow<'s>,
    entries: Vec<usize>,
    /// Empty if the range always returns or throws.
    exits: Vec<usize>,
}

/// One way to extract the range.
#[derive(Debug, PartialEq, Eq)]
pub struct Extracted {
    pub text: String,
    /// Such as "a method".
    pub form: &'static str,
    pub is_method: bool,
}

/// The context managers whose way with exceptions bears on extracting some lines.
pub fn managers_around(source: &Source, lines: RangeInclusive<usize>) -> Result<Vec<Suspect>> {
    let first = Selection::of(source, lines)?.first.start();
    Ok(source.suspects_around(first, |hiding| hiding == Hiding::Manager))
}

impl<'s> Extraction<'s> {
    /// Lines start at 1.
    pub fn new(source: &'s Source, lines: RangeInclusive<usize>, name: &'s str) -> Result<Self> {
        let (selection, scopes) = (Selection::of(source, lines)?, Scopes::of(source));
        let ties = selection.ties(&scopes)?;
        let used: BTreeSet<_> =
            scopes.within(selection.ids()).iter().filter_map(|found| found.variable).collect();
        if used.len() > MAX_VARIABLES {
            refuse!("the range uses over {MAX_VARIABLES} variables. Extract less at a time");
        }
        let flow = Flow::of(selection.frame, &scopes)?;
        let reached = flow.after(&[0], |_| false);
        let marks = |node, event| {
            let points = reached.iter().copied();
            Vec::from_iter(
                points.filter(|&index| flow.points[index].node == node && flow.points[index].event == event),
            )
        };
        let (entries, exits) = (marks(selection.first, Event::Enter), marks(selection.last, Event::Leave));
        if entries.is_empty() {
            refuse!("nothing reaches line {}, so the range never runs", selection.first.line());
        }
        if let Some(exit) = ties.returns {
            if !exits.is_empty() {
                refuse!(
                    "the early `return` at line {} would leave only the new function. Leave it out, or extend the range until every path returns",
                    exit.line()
                );
            }
            let frame = selection.frame;
            if source.is_python()
                && frame.has_token("async")
                && frame.descendants().any(|node| node.kind() == "yield")
            {
                refuse!(
                    "the `return` at line {} ends an async generator, which cannot return a call. Leave it out",
                    exit.line()
                );
            }
            if ties.awaits && !source.is_python() && flow.any(&entries, |entry| entry.handler.is_some()) {
                refuse!(
                    "the `return` at line {} would be awaited inside the `try` around it. Take in the whole `try`",
                    exit.line()
                );
            }
        }
        let extraction = Self { source, name, scopes, selection, ties, flow, entries, exits };
        extraction.check_name()?;
        Ok(extraction)
    }

    fn check_name(&self) -> Result<()> {
        let (name, dialect) = (self.name, self.source.dialect);
        if !is_identifier(name, dialect) || is_keyword(name, dialect) {
            refuse!("`{name}` is a keyword or no valid name. Choose another");
        }
        if self.source.is_python()
            && is_mangled(name)
            && self.selection.first.inside(&["class_definition"]).is_some()
        {
            refuse!("Python renames `{name}` inside a class. Start it with one underscore");
        }
        match self.scopes.uses.iter().find(|found| found.node.text() == name) {
            Some(taken) => {
                refuse!("`{name}` is already used at line {}. Choose another name", taken.node.line())
            }
            None => Ok(()),
        }
    }

    /// The sites that keep behaviour, or why the best does not.
    fn routes(&self) -> Result<Vec<(Site<'s>, Traffic)>> {
        let sites = site::sites(&self.selection, &self.ties, &self.scopes)?;
        successes(sites.into_iter().map(|site| {
            let is_namesake = |node: &crate::source::Node| node.is_token() && node.text() == self.name;
            if let Form::Method { .. } = site.form
                && let Some(taken) = site.anchor.up().descendants().find(is_namesake)
            {
                refuse!(
                    "the class already uses `{}` at line {}. Choose another name",
                    self.name,
                    taken.line()
                );
            }
            Ok((site, self.traffic(&site)?))
        }))
    }

    /// The offsets of the names whose hover [`Self::plans`] can use.
    pub fn questions(&self) -> Result<Vec<usize>> {
        let routes = self.routes()?;
        let passed = routes.iter().flat_map(|(_, traffic)| traffic.inputs.iter().chain(&traffic.locals));
        let offsets =
            passed.filter(|_| self.is_typed()).flat_map(|&index| self.probes(&self.scopes.variables[index]));
        Ok(Vec::from_iter(BTreeSet::from_iter(offsets)))
    }

    /// The best first. All keep behaviour, but a type checker may accept only some.
    pub fn plans(&self, hovers: &Hovers) -> Result<Vec<Extracted>> {
        let mut typings = vec![Typing::Narrowed, Typing::Declared];
        typings.extend(self.source.is_python().then_some(Typing::Untyped));
        let routes = self.routes()?;
        let plans = routes.iter().flat_map(|(site, traffic)| {
            typings.iter().map(move |&typing| self.render(site, traffic, (typing, hovers)))
        });
        let mut plans = successes(plans)?;
        plans.dedup();
        Ok(plans)
    }
}

/// The results that are no refusal, or else the first refusal.
fn successes<T>(results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut found, mut refusal) = (Vec::new(), None::<Refusal>);
    for result in results {
        match result {
            Ok(value) => found.push(value),
            Err(reason) => refusal = refusal.or(Some(reason)),
        }
    }
    refusal.filter(|_| found.is_empty()).map_or(Ok(found), Err)
}
