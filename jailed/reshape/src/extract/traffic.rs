//! Which variables go into the new function, and which come back.

use std::collections::HashSet;

use super::Extraction;
use super::site::{Form, Site};
use crate::Result;
use crate::flow::{Event, Point};
use crate::scopes::{Access, Kind, Use, Variable};

#[derive(Default)]
pub struct Traffic {
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    /// Declared outside the range, but given a value in it before any read.
    pub locals: Vec<usize>,
    /// Written in the range, and visible from the new function.
    pub shared: Vec<usize>,
    pub type_parameters: Vec<usize>,
}

impl<'s> Extraction<'s> {
    pub(super) fn traffic(&self, site: &Site<'s>) -> Result<Traffic> {
        let (mut traffic, mut seen) = (Traffic::default(), HashSet::new());
        let used = self.scopes.within(self.selection.ids()).iter().filter_map(|found| found.variable);
        for index in used.filter(|&index| seen.insert(index)) {
            let variable = &self.scopes.variables[index];
            let is_receiver = matches!(site.form, Form::Method { receiver, .. } if receiver == Some(index));
            if self.selection.holds(variable.scope) || is_receiver {
                continue;
            }
            if site.returns_globals && self.inside(variable).any(Use::writes) {
                self.route_global(index, &mut traffic)?;
            } else if site.sees(variable.scope) && self.declared_here(variable).is_none() {
                if self.inside(variable).any(|found| found.writes() && found.frame == self.selection.frame) {
                    self.check_shared(variable)?;
                    traffic.shared.push(index);
                }
            } else if variable.kind == Kind::TypeParameter {
                traffic.type_parameters.push(index);
            } else {
                self.check_types(variable)?;
                if variable.frame() == self.selection.frame {
                    self.route(index, &mut traffic)?;
                } else {
                    self.check_settled(variable)?;
                    traffic.inputs.push(index);
                }
            }
        }
        traffic.inputs.sort_by_key(|&index| self.scopes.variables[index].declaration.id);
        Ok(traffic)
    }

    pub(super) fn inside<'a>(&'a self, variable: &'a Variable<'s>) -> impl Iterator<Item = &'a Use<'s>> {
        variable.uses.iter().filter(|found| self.selection.holds(found.node))
    }

    fn outside<'a>(&'a self, variable: &'a Variable<'s>) -> impl Iterator<Item = &'a Use<'s>> {
        variable.uses.iter().filter(|found| !self.selection.holds(found.node))
    }

    /// How the range declares a variable. Python has no declarations that could move.
    pub(super) fn declared_here(&self, variable: &Variable<'s>) -> Option<Kind> {
        self.inside(variable).find_map(|found| found.declares).filter(|_| !self.source.is_python())
    }

    fn check_shared(&self, variable: &Variable<'s>) -> Result<()> {
        let is_annotated = |found: &&Use| {
            found.node.role() == ("assignment", "left") && found.node.up().child("type").is_some()
        };
        match self.inside(variable).find(is_annotated) {
            Some(found) => refuse!(
                "line {} annotates the global `{}`, which no function can do. Leave it out",
                found.node.line(),
                variable.name
            ),
            None => Ok(()),
        }
    }

    /// A type cannot be passed or returned.
    fn check_types(&self, variable: &Variable<'s>) -> Result<()> {
        let crosses = match self.declared_here(variable) {
            Some(_) => self.outside(variable).any(|found| found.node.kind() == "type_identifier"),
            None => self.inside(variable).any(|found| found.node.kind() == "type_identifier"),
        };
        if crosses {
            refuse!(
                "the local type `{}` is used both inside and outside the range. Move it out of the function first",
                variable.name
            );
        }
        Ok(())
    }

    /// A variable of an outer function can be passed only if it has one value from before the call.
    fn check_settled(&self, variable: &Variable<'s>) -> Result<()> {
        let statement = variable.declaration.lineage().find(|node| node.is_statement());
        let is_ready = variable.kind == Kind::Parameter
            || (variable.declaration.id < self.selection.frame.id
                && statement.is_some_and(|statement| statement.up().holds(self.selection.frame)));
        if !is_ready || !variable.is_settled() {
            refuse!("`{}` belongs to an outer function and can change while the range runs", variable.name);
        }
        Ok(())
    }

    fn route(&self, index: usize, traffic: &mut Traffic) -> Result<()> {
        let (variable, flow) = (&self.scopes.variables[index], &self.flow);
        let (name, declared) = (variable.name, self.declared_here(variable));
        let is_write = |point: &Point| point.event == Event::Write(index);
        let is_written = self.inside(variable).any(Use::writes) || declared.is_some();
        let is_used_outside = self.outside(variable).next().is_some();
        // Such a variable is a new one each time that the range runs.
        let is_fresh = declared.is_some_and(|kind| kind != Kind::Var);
        if is_used_outside {
            self.check_ties(index, is_written, is_fresh)?;
        }
        self.check_closures_inside(index, is_fresh)?;

        let is_captured = |found: &Use| found.frame != self.selection.frame;
        let must_declare = declared.is_some()
            && is_used_outside
            && (is_fresh || !self.outside(variable).any(|found| found.declares.is_some()));
        let is_live =
            !is_fresh && (flow.is_live(index, &self.exits) || self.outside(variable).any(is_captured));
        let is_output = must_declare || (is_written && is_live);
        if is_output && self.exits.is_empty() {
            refuse!(
                "`{name}` is set in the range and used outside it, but the range always leaves the function"
            );
        }
        let unwritten = self.unwritten(index);
        let needs_old_value = !is_written
            || self.inside(variable).any(is_captured)
            || flow.any(&unwritten, |point| point.uses(index))
            || (is_output && self.exits.iter().any(|exit| unwritten.contains(exit)));
        let has_old_value = flow.any(&flow.before(&self.entries, |_| false), is_write);
        let is_input = !is_fresh && needs_old_value && (has_old_value || !is_written);
        if self.source.is_python()
            && needs_old_value
            && (is_input || is_output)
            && !flow.is_bound(index, &self.entries)
        {
            let when = if is_input { "starts" } else { "ends" };
            refuse!(
                "`{name}` may have no value when the range {when}, so it cannot be handed over. Give it one before the range"
            );
        }
        traffic.inputs.extend(is_input.then_some(index));
        traffic.outputs.extend(is_output.then_some(index));
        traffic.locals.extend((!is_input && declared.is_none()).then_some(index));
        Ok(())
    }

    /// Other modules may import it, so it comes back whenever it is sure to have a value.
    fn route_global(&self, index: usize, traffic: &mut Traffic) -> Result<()> {
        let variable = &self.scopes.variables[index];
        let is_tied = |found: &Use| {
            let is_caught = found.node.up().kind() == "as_pattern_target"
                && found.node.up().up().up().kind() == "except_clause";
            matches!(found.declares, Some(Kind::Function | Kind::Class))
                || found.access == Access::Delete
                || is_caught
                || found.frame != self.selection.frame
        };
        if self.inside(variable).any(is_tied) {
            refuse!("`{}` must stay a global while the range runs", variable.name);
        }
        self.route(index, traffic)?;
        if !traffic.outputs.contains(&index) && !self.exits.is_empty() {
            if self.flow.is_bound(index, &self.exits) {
                let is_kept = self.exits.iter().any(|exit| self.unwritten(index).contains(exit));
                traffic.inputs.extend((is_kept && !traffic.inputs.contains(&index)).then_some(index));
                traffic.outputs.push(index);
            } else if self.inside(variable).any(|found| {
                found.writes() && found.node.inside(&["for_statement", "while_statement"]).is_none()
            }) {
                refuse!(
                    "`{}` may have no value when the range ends, and other modules may import it",
                    variable.name
                );
            }
        }
        Ok(())
    }

    /// The points of the range that can be reached before it assigns a variable.
    fn unwritten(&self, index: usize) -> Vec<usize> {
        self.flow.after(&self.entries, |point| point.event == Event::Write(index) || self.is_boundary(point))
    }

    /// Where an exception from the range goes.
    fn handlers(&self) -> Vec<usize> {
        self.entries.iter().filter_map(|&entry| self.flow.points[entry].handler).collect()
    }

    fn is_boundary(&self, point: &Point<'s>) -> bool {
        !self.selection.holds(point.node)
            || (point.node == self.selection.last && point.event == Event::Leave)
    }

    /// Refuses where code outside the range could tell a copy of a variable from the variable.
    fn check_ties(&self, index: usize, is_written: bool, is_fresh: bool) -> Result<()> {
        let (variable, flow) = (&self.scopes.variables[index], &self.flow);
        let name = variable.name;
        if let Some(found) = self.inside(variable).find(|found| found.access == Access::Delete) {
            refuse!("`del {name}` at line {} would delete only a copy. Leave it out", found.node.line());
        }
        if let Some(found) =
            self.inside(variable).find(|found| found.writes() && found.frame != self.selection.frame)
        {
            refuse!(
                "the closure at line {} assigns `{name}`, and would assign only a copy",
                found.node.line()
            );
        }
        let is_early =
            |found: &&Use| found.node.id < self.selection.first.id && found.frame == self.selection.frame;
        if let Some(found) = self.outside(variable).find(is_early).filter(|_| is_fresh) {
            refuse!("`{name}` is declared in the range but used before it, at line {}", found.node.line());
        }
        // Whether anything can run, or throw, between a write in the range and the range's end.
        let writes =
            flow.find(|point| point.event == Event::Write(index) && self.selection.holds(point.node));
        let rest = flow.after(&writes, |point| self.is_boundary(point));
        let lags = flow.any(&rest, |point| {
            self.selection.holds(point.node)
                && (matches!(point.event, Event::Effect | Event::Load)
                    || point.node.is(&[
                        "throw_statement",
                        "raise_statement",
                        "return_statement",
                        "assert_statement",
                    ]))
        });
        let earlier = flow.before(&self.entries, |_| false);
        for point in earlier.into_iter().map(|index| &flow.points[index]) {
            let Some(found) = self.scopes.at(point.node).filter(|_| point.event == Event::Capture(index))
            else {
                continue;
            };
            if !self.selection.holds(point.node) && (found.writes() || (is_written && lags)) {
                refuse!(
                    "the closure at line {} shares `{name}`, and the range would work on a copy",
                    point.node.line()
                );
            }
        }
        if lags && !is_fresh && flow.is_live(index, &self.handlers()) {
            refuse!(
                "`{name}` is read after an exception, which would lose the value that the range gave it. Take in the whole `try`"
            );
        }
        Ok(())
    }

    /// A closure made in the range would miss later assignments.
    fn check_closures_inside(&self, index: usize, is_fresh: bool) -> Result<()> {
        let variable = &self.scopes.variables[index];
        let Some(found) = self.inside(variable).find(|found| found.frame != self.selection.frame) else {
            return Ok(());
        };
        let changes = |point: &Point| {
            let changes = |found: &Use| {
                found.writes()
                    && !matches!(found.declares, Some(Kind::Let | Kind::Const) if found.node.id < self.selection.first.id)
            };
            (point.event == Event::Write(index) || point.event == Event::Capture(index))
                && self.scopes.at(point.node).is_some_and(changes)
        };
        let ends = [&self.exits[..], &self.handlers()].concat();
        let is_assigned_later = match is_fresh {
            true => self.outside(variable).any(Use::writes),
            false => self.flow.any(&self.flow.after(&ends, |_| false), changes),
        };
        if is_assigned_later {
            refuse!(
                "the closure at line {} uses `{}`, and would miss its later assignments",
                found.node.line(),
                variable.name
            );
        }
        Ok(())
    }
}
