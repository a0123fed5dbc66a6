//! Why an answer may not be whole. Each cause is named once, however often it was met.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use messages::inspect::{Lack, Skipped};
use protocol::Shown;
use protocol::ipc::Notice;
use serde::Serialize;

use crate::Context;

const MAX_NAMES: usize = 12;
/// Their message must fit after them.
const MAX_CONFIGURATIONS: usize = 3;
const MAX_REASON_BYTES: usize = 700;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Gap {
    pub reason: Shown,
}

impl Gap {
    pub(crate) fn new(reason: impl std::fmt::Display) -> Self {
        Self { reason: Shown::line(reason).clipped(MAX_REASON_BYTES) }
    }
}

/// The result of a piece of work, with its gaps. The result cannot be had without deciding what becomes
/// of them.
#[must_use]
pub struct Noted<T> {
    value: T,
    gaps: Gaps,
}

impl<T> Noted<T> {
    pub(crate) fn new(value: T, gaps: Gaps) -> Self {
        Self { value, gaps }
    }

    pub fn value(&self) -> &T {
        &self.value
    }

    /// Makes the gaps those of the work that `cx` belongs to.
    pub fn merge_into(self, cx: &Context) -> T {
        cx.note().merge(self.gaps);
        self.value
    }

    pub fn split(self, cx: &Context) -> (T, Vec<Gap>) {
        (self.value, cx.worded(&self.gaps))
    }

    /// For work whose gaps say nothing about the answer. The caller's comment gives the reason.
    pub fn ignoring_gaps(self) -> T {
        self.value
    }
}

#[derive(Default)]
pub(crate) struct Gaps {
    reasons: Vec<String>,
    /// Files by the reason that they were skipped.
    skipped: BTreeMap<String, BTreeSet<PathBuf>>,
    /// Packages by language.
    missing: BTreeMap<String, BTreeSet<String>>,
    /// Modules that are installed, each with a package that is known to have its types.
    untyped: BTreeMap<String, Option<String>>,
    notices: Vec<Notice>,
    /// The directories of the files that were asked about. Other directories' configuration is beside the point.
    involved: BTreeSet<PathBuf>,
    dropped: usize,
    /// An option that the server ignores matters to diagnostics, and to an answer that has other gaps.
    pub(crate) every_notice_matters: bool,
    pub(crate) is_syntactic: bool,
}

impl Gaps {
    fn merge(&mut self, other: Self) {
        let Self {
            reasons,
            skipped,
            missing,
            untyped,
            notices,
            involved,
            dropped,
            every_notice_matters,
            is_syntactic,
        } = other;
        reasons.into_iter().for_each(|reason| self.add(reason));
        for (reason, files) in skipped {
            self.skipped.entry(reason).or_default().extend(files);
        }
        for (language, packages) in missing {
            self.missing.entry(language).or_default().extend(packages);
        }
        self.untyped.extend(untyped);
        self.hear(notices, std::iter::empty());
        self.involved.extend(involved);
        self.dropped += dropped;
        self.every_notice_matters |= every_notice_matters;
        self.is_syntactic |= is_syntactic;
    }

    pub(crate) fn add(&mut self, reason: String) {
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }

    pub(crate) fn skip(&mut self, files: impl IntoIterator<Item = Skipped>) {
        for Skipped { file, reason } in files {
            self.skipped.entry(reason).or_default().insert(file);
        }
    }

    pub(crate) fn count_done(&mut self, done: usize, total: usize, things: &str) {
        if done < total {
            self.add(format!(
                "Time ran out after {done} of {total} {things}. Ask for a smaller directory, or raise \
                 limits.answer_seconds in config.toml."
            ));
        }
    }

    pub(crate) fn miss(&mut self, language: &str, lack: Lack) {
        match lack {
            Lack::Package(package) => _ = self.missing.entry(language.into()).or_default().insert(package),
            Lack::Types { module, stubs } => _ = self.untyped.insert(module, stubs),
        }
    }

    pub(crate) fn drop_locations(&mut self, count: usize) {
        self.dropped += count;
    }

    pub(crate) fn hear<'a>(&mut self, notices: Vec<Notice>, about: impl Iterator<Item = &'a Path>) {
        self.involved.extend(about.filter_map(Path::parent).map(Path::to_path_buf));
        for notice in notices {
            if !self.notices.contains(&notice) {
                self.notices.push(notice);
            }
        }
    }
}

impl Context {
    pub fn add_gap(&self, reason: String) {
        self.note().add(reason);
    }

    /// The gaps of this piece of work so far.
    pub fn gaps(&self) -> Vec<Gap> {
        self.worded(&self.note())
    }

    fn worded(&self, gaps: &Gaps) -> Vec<Gap> {
        let mut reasons = gaps.reasons.clone();
        if self.files_changed() {
            reasons.push(
                "Files kept changing while this answer was composed. Call again once they settle.".into(),
            );
        }
        for (reason, files) in &gaps.skipped {
            reasons.push(format!(
                "Not examined ({reason}): {}.",
                some_of(files.iter().map(|file| self.label(file)))
            ));
        }
        for (language, packages) in &gaps.missing {
            let hint = &self.traits(language).install_hint;
            reasons.push(format!(
                "Dependencies are missing: {}. Install them {hint}.",
                some_of(packages.iter())
            ));
        }
        if !gaps.untyped.is_empty() {
            let stubs = BTreeSet::from_iter(gaps.untyped.values().flatten());
            let remedy =
                if stubs.is_empty() { String::new() } else { format!(" Install {}.", some_of(stubs.iter())) };
            reasons.push(format!(
                "No types were found for {}, so what comes from there is unknown.{remedy}",
                some_of(gaps.untyped.keys())
            ));
        }
        if gaps.dropped > 0 {
            reasons.push(format!(
                "{} location(s) outside the workspace or in withheld files were dropped.",
                gaps.dropped
            ));
        }
        let minor_matters = gaps.every_notice_matters || !reasons.is_empty();
        let mut by_file: BTreeMap<Option<&Path>, Vec<&str>> = BTreeMap::new();
        for notice in gaps.notices.iter().filter(|notice| minor_matters || !notice.minor) {
            let dir = notice.file.as_deref().and_then(Path::parent);
            if notice.stands_alone {
                reasons.push(notice.message.clone());
            } else if dir.is_none_or(|dir| gaps.involved.iter().any(|involved| involved.starts_with(dir))) {
                by_file.entry(notice.file.as_deref()).or_default().push(&notice.message);
            }
        }
        // In a monorepo, one missing package makes many files say the same.
        let mut by_message: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (file, messages) in by_file {
            let file = file.map_or("The project's configuration".into(), |file| self.label(file).to_string());
            by_message.entry(messages.join(" ")).or_default().push(file);
        }
        for (message, files) in by_message {
            reasons.push(format!(
                "{} did not load cleanly: {message}",
                first_of(MAX_CONFIGURATIONS, files.iter())
            ));
        }
        reasons.into_iter().map(Gap::new).collect()
    }
}

/// "a, b and 3 more".
pub(crate) fn some_of(names: impl ExactSizeIterator<Item = impl ToString>) -> String {
    first_of(MAX_NAMES, names)
}

pub fn first_of(most: usize, names: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let more = names.len().saturating_sub(most);
    let listed = names.take(most).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}
