//! What can happen after what, within one function.

mod build;
mod meaning;

pub use meaning::{event_of, target_of};

use crate::Result;
use crate::scopes::{Scopes, Use};
use crate::source::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    /// Paths part or meet.
    Junction,
    Enter,
    Leave,
    Read(usize),
    Write(usize),
    /// A closure is made that uses the variable.
    Capture(usize),
    /// A member or an element is read, or an operator looks into its operands.
    Load,
    /// Anything may change: a call, an `await`, a store into an object.
    Effect,
}

pub struct Point<'s> {
    pub node: Node<'s>,
    pub event: Event,
    pub next: Vec<usize>,
    /// Where an exception goes.
    pub handler: Option<usize>,
    previous: Vec<usize>,
}

/// The function starts at point 0. A `finally` block has points for each way into it.
pub struct Flow<'s> {
    pub points: Vec<Point<'s>>,
}

impl<'s> Flow<'s> {
    pub fn of(frame: Node<'s>, scopes: &Scopes<'s>) -> Result<Self> {
        let mut points = build::points(frame, scopes)?;
        for from in 0..points.len() {
            for to in Vec::from_iter(points[from].next.iter().copied().chain(points[from].handler)) {
                points[to].previous.push(from);
            }
        }
        Ok(Self { points })
    }

    pub fn find(&self, wanted: impl Fn(&Point<'s>) -> bool) -> Vec<usize> {
        (0..self.points.len()).filter(|&index| wanted(&self.points[index])).collect()
    }

    /// The points of a use.
    pub fn of_use(&self, found: &Use<'s>) -> Vec<usize> {
        self.find(|point| point.node == found.node)
    }

    /// The points that can follow some others. A path ends with the first point that `stops` it.
    pub fn after(&self, starts: &[usize], stops: impl Fn(&Point<'s>) -> bool) -> Vec<usize> {
        self.search(starts, stops, |point, pending| pending.extend(point.next.iter().chain(&point.handler)))
    }

    pub fn before(&self, starts: &[usize], stops: impl Fn(&Point<'s>) -> bool) -> Vec<usize> {
        self.search(starts, stops, |point, pending| pending.extend(&point.previous))
    }

    /// In ascending order.
    fn search(
        &self,
        starts: &[usize],
        stops: impl Fn(&Point<'s>) -> bool,
        step: fn(&Point, &mut Vec<usize>),
    ) -> Vec<usize> {
        let (mut seen, mut pending) = (vec![false; self.points.len()], Vec::new());
        starts.iter().for_each(|&start| step(&self.points[start], &mut pending));
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut seen[index], true) && !stops(&self.points[index]) {
                step(&self.points[index], &mut pending);
            }
        }
        (0..seen.len()).filter(|&index| seen[index]).collect()
    }

    pub fn any(&self, indices: &[usize], wanted: impl Fn(&Point<'s>) -> bool) -> bool {
        indices.iter().any(|&index| wanted(&self.points[index]))
    }

    /// Whether a variable's value at some points can be read later.
    pub fn is_live(&self, variable: usize, at: &[usize]) -> bool {
        let later = self.after(at, |point| point.event == Event::Write(variable));
        self.any(&later, |point| point.uses(variable))
    }

    /// Whether every path to some points gives a variable a value.
    pub fn is_bound(&self, variable: usize, at: &[usize]) -> bool {
        let is_write = |point: &Point| point.event == Event::Write(variable);
        let earlier = self.before(at, is_write);
        let is_deleted =
            |point: &Point| is_write(point) && point.node.inside(&["delete_statement"]).is_some();
        !earlier.contains(&0) && !self.any(&earlier, is_deleted)
    }
}

impl Point<'_> {
    pub fn uses(&self, variable: usize) -> bool {
        self.event == Event::Read(variable) || self.event == Event::Capture(variable)
    }
}
