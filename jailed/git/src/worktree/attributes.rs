//! What `.gitattributes` and the settings make git do to a file on its way into the index.

use std::io;
use std::path::Path;

use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, StateRef};
use messages::git::{CompareWorktree, Endings};

use super::{Verdict, case};
use crate::ignore::read_rules;

const WANTED: [&str; 6] = ["text", "crlf", "eol", "filter", "working-tree-encoding", "ident"];

pub struct Attributes<'a> {
    request: &'a CompareWorktree,
    /// The rules of the last directory asked about.
    last: Option<(String, Search, MetadataCollection)>,
}

impl<'a> Attributes<'a> {
    pub fn new(request: &'a CompareWorktree) -> Self {
        Self { request, last: None }
    }

    /// Fails if git would convert more than the line endings.
    pub fn endings(&mut self, file: &str) -> Verdict<Endings> {
        let dir = &file[..file.rfind('/').map_or(0, |slash| slash + 1)];
        let rules = match self.last.take().filter(|rules| rules.0 == dir) {
            Some(rules) => rules,
            None => self.load(dir).map_err(|_| "a .gitattributes above it cannot be read")?,
        };
        let (_, search, names) = self.last.insert(rules);
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(names, WANTED);
        search.pattern_matching_relative_path(file.into(), case(self.request), Some(false), &mut outcome);
        let states: Vec<_> = outcome.iter_selected().map(|found| found.assignment.state).collect();
        let [text, crlf, eol, filter, encoding, ident] = states[..] else {
            unreachable!("one for each name")
        };
        if filter.as_bstr().is_some() {
            return Err("git passes it through a filter, and glovebox runs none".into());
        }
        if encoding.as_bstr().is_some() || ident == StateRef::Set {
            return Err("git converts it, by `working-tree-encoding` or `ident`".into());
        }
        let is = |state: StateRef, value: &str| state.as_bstr().is_some_and(|own| own == value);
        let stated = [text, crlf].into_iter().find_map(|state| match state {
            StateRef::Unset => Some(Endings::Kept),
            _ if state == StateRef::Set || is(state, "input") => Some(Endings::Normalized),
            _ => is(state, "auto").then_some(Endings::Auto),
        });
        Ok(match stated {
            Some(endings) => endings,
            None if is(eol, "lf") || is(eol, "crlf") => Endings::Normalized,
            None if self.request.baseline.auto_crlf => Endings::Auto,
            None => Endings::Kept,
        })
    }

    /// Later rules outrank earlier ones.
    fn load(&self, dir: &str) -> io::Result<(String, Search, MetadataCollection)> {
        let (top, mut names) = (self.request.repository.as_path(), MetadataCollection::default());
        let mut search = Search::new_globals([""; 0], &mut Vec::new(), &mut names)?;
        let users = self.request.baseline.user_attributes.as_bytes();
        search.add_patterns_buffer(users, Path::new("core.attributesFile").into(), None, &mut names, true)?;
        for end in [0].into_iter().chain(dir.match_indices('/').map(|(slash, _)| slash + 1)) {
            let path = top.join(&dir[..end]).join(".gitattributes");
            search.add_patterns_buffer(&read_rules(&path)?, path, Some(top), &mut names, end == 0)?;
        }
        let own = self.request.baseline.attributes.as_bytes();
        search.add_patterns_buffer(own, Path::new("info/attributes").into(), None, &mut names, true)?;
        Ok((dir.into(), search, names))
    }
}
