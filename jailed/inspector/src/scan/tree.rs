//! The scan of a directory or a file: which sides it has, and what is asked of them, in order.

use std::path::Path;

use git::repository;
use languages::disk;
use messages::scan::{Category, Compiled, Head, Report, ScanPath};
use protocol::{Code, Result};
use rules::{Level, Repository};

use super::change::ScanTarget;
use super::enclosing::Enclosing;
use super::files::{Content, Files};
use super::found::{Found, Outcome, Rule};
use super::policy::{Policy, Sides};
use super::range::{Range, unreadable};
use super::scope::Scope;
use super::working_tree::Walk;
use super::{Scanner, guard, history, line_hash};

const COMPILER_ERROR: Rule = Rule::new(
    "compiler-error",
    Category::Diagnostic,
    Level::Block,
    "The language server reports an error here.",
    "Correct the code.",
);

impl Scanner {
    pub(super) fn scan(&self, ScanPath { root, path, options, compiled }: &ScanPath) -> Result<Report> {
        let scoring = self.guard.start(options.use_guard_model)?;
        let mut dirs = path.ancestors().take_while(|dir| dir.starts_with(root));
        let clone = dirs.find(|dir| !dir.is_symlink() && disk::exists(&dir.join(".git")));
        let top = if options.stands_alone { path } else { clone.unwrap_or(root) };
        let under = protocol::slashed(path.strip_prefix(top).unwrap_or(path));
        let under = under.as_bytes();
        let broken = |error| unreadable(top, error);
        let max_bytes = self.options.max_file_bytes;
        let files = |entries| Files::new(entries, max_bytes);

        let range = Range::open(top, options)?;
        let walk = Walk { top, under, user_rules: &options.user_rules, compared: None };
        let enclosing = clone.filter(|clone| options.stands_alone && *clone != top);
        let enclosing = enclosing.and_then(|clone| Enclosing::of(clone, walk, max_bytes));
        let head = files(match (&range, &enclosing) {
            (Some(range), _) => range.head_entries(walk, &options.head).map_err(broken)?,
            (None, Some(enclosing)) => enclosing.entries(),
            (None, None) => walk.entries(),
        });
        if !disk::exists(path) && !head.holds(&String::from_utf8_lossy(under)) {
            return Err(Code::FileNotFound.because(format!(
                "{} does not exist. Give a path that is absolute or relative to a root",
                path.display()
            )));
        }
        let base = range.as_ref().and_then(|range| Some((range, range.base?)));
        let at = |range: &Range, commit| range.stored.of_commit(commit).map(files).map_err(broken);
        let fork = base.map(|(range, base)| at(range, base.fork)).transpose()?;
        let tip = base
            .filter(|(_, base)| base.tip != base.fork)
            .map(|(range, base)| at(range, base.tip))
            .transpose()?;
        let merged = base.iter().flat_map(|(range, _)| range.merged.iter().map(|commit| at(range, *commit)));
        let merged = &merged.collect::<Result<Vec<_>>>()?;
        let sides = fork.as_ref().map(|fork| (tip.as_ref().unwrap_or(fork), fork));
        let policy =
            Policy::load(&options.policy, &Sides { top, head: &head, base: sides, merged, max_bytes })?;

        let scope = Scope::new(under, &options.exclude, &policy.exclude)?;
        let is_bare = clone.is_none() && repository::is_bare(top);
        let change = ScanTarget {
            head: &head,
            base: fork.as_ref(),
            merged,
            is_of_the_disk: options.head == Head::WorkingTree && !is_bare,
            scope: &scope,
            policy: &policy,
            secrets: &self.secrets,
        };
        let (mut outcome, mut old) = change.examine();
        if is_bare {
            outcome.found.retain(|found| found.file != "HEAD" || found.rule.id != "auto-run-bare-repository");
        }
        if let Some(range) = &range {
            let removed = history::removed_secrets(range, &change, outcome.found.iter().chain(&old));
            outcome.add(removed.map_err(broken)?);
        }
        // Nothing was examined of a file that was asked for by name.
        outcome.skipped.iter_mut().for_each(|skip| skip.untrusted |= skip.file.as_bytes() == under);
        let is_part = !under.is_empty() && head.beneath(under).next().is_some();
        if is_part {
            let (above, old_above) = change.examine_above();
            outcome.add(above);
            old.extend(old_above);
        }
        if let Some(enclosing) = &enclosing {
            outcome.add(enclosing.examine_above(change)?);
        }
        if let Some(scoring) = &scoring {
            outcome.add(scoring.files(&change, under)?);
        }
        outcome.add(
            compiled.as_ref().map(|compiled| compiler_errors(compiled, top, &scope)).unwrap_or_default(),
        );
        outcome.found.extend(policy.remarks.iter().cloned());

        let judge = self.judge(options, &policy);
        let unused = judge.unused(outcome.found.iter().chain(&old), &outcome.skipped, |entry| {
            let file = entry.file.as_bytes();
            scope.holds(file)
                && scope.exclusion(file).is_none()
                && ((compiled.is_some() && base.is_none()) || entry.rule != COMPILER_ERROR.id)
                && (entry.rule != guard::SCORE.id || (scoring.is_some() && base.is_none()))
                && (entry.rule != messages::scan::NOT_EXAMINED || base.is_none())
        });
        outcome.found.extend(unused);
        if options.hashes_lines {
            line_hash::add(&head, &mut outcome.found);
        }
        let judged = judged(&change, &options.head, range.as_ref(), is_part || enclosing.is_some());
        let base = base.map(|(_, base)| base.fork.to_string());
        Ok(Report { top: top.into(), base, judged, ..judge.report(outcome) })
    }
}

fn judged(change: &ScanTarget, head: &Head, range: Option<&Range>, is_part: bool) -> String {
    let mut judged = match (head, range.and_then(|range| range.head)) {
        (Head::Staged { .. }, _) => "the index".into(),
        _ if change.is_of_the_disk => "the working tree".into(),
        (_, Some(commit)) => format!("commit {}", commit.to_hex_with_len(12)),
        (_, None) => "this bare repository's HEAD".into(),
    };
    if change.base.is_some() {
        judged = format!("what {judged} adds to the base");
    }
    let is_absent = |content: &Content| change.is_of_the_disk && matches!(content, Content::Blob(_));
    if change.head.entries.iter().any(|(path, entry)| is_absent(&entry.content) && change.scope.holds(path)) {
        judged += ", with the tracked files that are not on disk";
    }
    if is_part {
        judged += ", in this directory only and in what hosts load from above it";
    }
    judged
}

/// A change can break a file that it does not touch, so those of every file count.
fn compiler_errors(compiled: &Compiled, top: &Path, scope: &Scope) -> Outcome {
    let mut outcome = Outcome::default();
    for error in &compiled.errors {
        let file = protocol::slashed(error.file.strip_prefix(top).unwrap_or(&error.file));
        if scope.exclusion(file.as_bytes()).is_none() {
            let found = COMPILER_ERROR.found(&file, error.message.clone(), &error.message);
            outcome.found.push(Found { position: error.position, ..found });
        }
    }
    for gap in &compiled.gaps {
        outcome.skip("", format!("its diagnostics are incomplete. {}", rules::redact(gap)), true);
    }
    outcome
}
