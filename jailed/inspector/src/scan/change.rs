//! Examines the files in scope and, with a base, keeps what the change adds.

use std::collections::{HashMap, HashSet};

use git::Secrets;
use messages::scan::{Category, Skip};
use rayon::prelude::*;
use rules::Level;

use super::files::{Content, Files, ListedFile, Resolved};
use super::found::{Found, Outcome, Rule};
use super::policy::Policy;
use super::scope::Scope;
use super::{examine, instructions, locate};

/// Gives an unexamined file a fingerprint, so that a person can accept exactly that content.
const NOT_EXAMINED: Rule = Rule::new(messages::scan::NOT_EXAMINED, Category::Policy, Level::New, "", "");

/// `real` is where the skipped path leads, and `entry` what lies there.
pub fn unexamined_fingerprint(skip: &Skip, real: &[u8], entry: &ListedFile) -> Option<String> {
    let content =
        format!("{}\0{}", String::from_utf8_lossy(real), skip.untrusted.then(|| entry.identity())??);
    Some(NOT_EXAMINED.found(&skip.file, String::new(), &content).fingerprint())
}

#[derive(Clone, Copy)]
pub struct ScanTarget<'a> {
    pub head: &'a Files,
    pub base: Option<&'a Files>,
    /// What a merge in progress brings in, which is as old as the base.
    pub merged: &'a [Files],
    /// Whether the head is a working tree.
    pub is_of_the_disk: bool,
    pub scope: &'a Scope,
    pub policy: &'a Policy,
    pub secrets: &'a Secrets,
}

impl ScanTarget<'_> {
    /// Also returns what was found in the head and is not new.
    pub fn examine(&self) -> (Outcome, Vec<Found>) {
        let (mut all, mut old) = self.files(|path| self.scope.holds(path));
        if self.head.lacks_aliases {
            all.skip("", "symlinks give its files too many names", true);
        }
        old.extend(self.take_moved(&mut all.found));
        all.found.extend(instructions::edits(self));
        (all, old)
    }

    /// What a host that starts in the directory obeys from the directories above it.
    pub fn examine_above(&self) -> (Outcome, Vec<Found>) {
        let (mut all, old) = self.files(|path| self.scope.is_loaded_from_above(path));
        all.found.retain(|found| !matches!(found.rule.category, Category::Secret | Category::Workflow));
        (all, old)
    }

    /// The findings of the directory's own settings that rest on a file outside it.
    pub fn examine_reaching_out(&self) -> Vec<Found> {
        let is_setting =
            |path: &[u8]| self.scope.holds(path) && rules::is_loaded_by_host(&String::from_utf8_lossy(path));
        let mut found = self.files(is_setting).0.found;
        found.retain(|found| found.also_quotes.iter().any(|file| !self.scope.holds(file.as_bytes())));
        found
    }

    /// The base, and what is being merged.
    pub fn earlier(&self) -> impl Iterator<Item = &Files> {
        self.base.into_iter().chain(self.merged)
    }

    pub fn is_unchanged(&self, path: &[u8], entry: &ListedFile) -> bool {
        self.earlier()
            .any(|base| base.entries.get(path).is_some_and(|it| self.is_same(path, entry, base, it)))
    }

    fn files(&self, is_wanted: impl Fn(&[u8]) -> bool) -> (Outcome, Vec<Found>) {
        let named: HashSet<_> = self.policy.accepted.iter().map(|entry| entry.file.as_bytes()).collect();
        let entries: Vec<_> = self.head.entries.iter().filter(|(path, _)| is_wanted(path)).collect();
        let outcomes: Vec<_> = entries
            .into_par_iter()
            .filter(|_| !crate::cancel::is_requested())
            .filter_map(|(path, entry)| Some((path, self.entry(path, entry, named.contains(&path[..]))?)))
            .collect();
        let (mut all, mut old) = (Outcome::default(), Vec::new());
        for (path, (mut outcome, unchanged)) in outcomes {
            for skip in outcome.skipped.iter_mut().filter(|skip| !examine::is_binary(skip)) {
                // A script that is too large to read must not pass for the one that was reviewed.
                skip.untrusted |= self.head.was_followed(path) && self.scope.exclusion(path).is_none();
                skip.fingerprint = self.fingerprint(path, skip);
            }
            all.add(outcome);
            old.extend(unchanged);
        }
        (all, old)
    }

    fn fingerprint(&self, path: &[u8], skip: &Skip) -> Option<String> {
        let Resolved::Inside(real) = self.head.resolve(path) else { return None };
        let entry = self.head.entries.get(&real).or_else(|| self.head.absent_submodule_at(path));
        unexamined_fingerprint(skip, &real, entry?)
    }

    fn entry(&self, path: &[u8], entry: &ListedFile, is_in_policy: bool) -> Option<(Outcome, Vec<Found>)> {
        let name = &*String::from_utf8_lossy(path);
        let is_same = self.is_unchanged(path, entry);
        // What these come to depends on other files, which may have changed.
        let depends_on_others = || {
            matches!(entry.content, Content::Link(_))
                || rules::is_loaded_by_host(name)
                || rules::may_name_scripts(name)
                || rules::is_judged_as_instructions(name, self.head)
                || !rules::scan_path(name, self.head).is_empty()
        };
        if is_same && !is_in_policy && !depends_on_others() {
            return None;
        }
        let mut outcome = Outcome::default();
        let is_dir =
            matches!(entry.content, Content::Submodule | Content::ListedSubmodule | Content::Dependencies);
        match self.scope.exclusion_as(path, is_dir) {
            Some(reason) => outcome.skip(name, reason, false),
            None => outcome = examine::entry(self.head, self.secrets, path, entry),
        }
        if is_same {
            outcome.skipped.clear();
        }
        let mut old = Vec::new();
        for base in self.earlier() {
            if let Some(before) = base.entries.get(path).filter(|_| !outcome.found.is_empty()) {
                let known = examine::entry(base, self.secrets, path, before).found;
                old.extend(take_known(&mut outcome.found, &known));
            }
        }
        if !outcome.found.is_empty() {
            let may_be_old = self.earlier().any(|base| base.lacks(path));
            outcome.found.iter_mut().for_each(|found| found.may_be_old = may_be_old);
            locate::where_it_changed(self, path, &mut outcome.found);
        }
        Some((outcome, old))
    }

    pub fn is_same(&self, path: &[u8], entry: &ListedFile, base: &Files, before: &ListedFile) -> bool {
        match (&entry.content, &before.content) {
            (Content::Link(_) | Content::Alias, _) | (_, Content::Link(_)) => {
                let reached = |files: &Files| files.target(path).map(|(_, target)| target.id);
                entry.content == before.content && reached(self.head) == reached(base)
            }
            _ => entry.id.is_some() && entry.id == before.id,
        }
    }

    /// Takes out what only came along with a renamed file. What runs depends on where it lies, so it stays.
    fn take_moved(&self, found: &mut Vec<Found>) -> Vec<Found> {
        let is_portable = |found: &Found| {
            matches!(found.rule.category, Category::Secret | Category::HiddenText | Category::Injection)
        };
        let Some(base) = self.base.filter(|_| found.iter().any(is_portable)) else { return Vec::new() };
        let is_gone =
            |path: &[u8]| !self.head.entries.contains_key(path) && self.scope.exclusion(path).is_none();
        let deleted: Vec<_> = base.entries.iter().filter(|(path, _)| is_gone(path)).collect();
        let mut known: Vec<_> = deleted
            .into_par_iter()
            .flat_map_iter(|(path, entry)| examine::entry(base, self.secrets, path, entry).found)
            .collect();
        known.retain(is_portable);
        take_known(found, &known)
    }
}

/// Each known finding accounts for one like it, so a second copy is new.
fn take_known(found: &mut Vec<Found>, known: &[Found]) -> Vec<Found> {
    let key = |found: &Found| (found.rule.id, found.content, found.level as u8);
    let mut counts: HashMap<_, usize> = HashMap::new();
    known.iter().for_each(|known| *counts.entry(key(known)).or_default() += 1);
    let is_known = |found: &mut Found| {
        // One that the change has made milder is not new either.
        (found.level as u8..=Level::Block as u8).any(|level| {
            let count = counts.get_mut(&(found.rule.id, found.content, level)).filter(|count| **count > 0);
            count.map(|count| *count -= 1).is_some()
        })
    };
    found.extract_if(.., is_known).collect()
}
