//! Weighs a server's diagnostics by what the project's own build would say.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use messages::advice::{Advice, AdviceByDir};
use serde_json::Value;

use crate::{Diagnostic, Severity, count};

const MAX_REMARKS: usize = 3;

/// The advice that came with one server's diagnostics.
pub(crate) struct Advised(AdviceByDir);

impl Advised {
    pub fn new(advice: Value) -> Self {
        Self(serde_json::from_value(advice).unwrap_or_default())
    }

    fn on(&self, file: &Path) -> &[Advice] {
        file.ancestors().find_map(|dir| self.0.get(dir)).map_or(&[], Vec::as_slice)
    }

    pub fn drops(&self, item: &Diagnostic) -> bool {
        let mut advice = self.on(&item.spot.file).iter();
        advice.any(|advice| matches!(advice, Advice::Drop { codes } if has_code(item, codes)))
    }
}

fn has_code(item: &Diagnostic, codes: &[String]) -> bool {
    item.code.as_ref().is_some_and(|code| codes.contains(code))
}

/// What the advice has to say about all the files of one answer.
#[derive(Default)]
pub(crate) struct Weighed {
    gaps: BTreeSet<String>,
    blamed: BTreeMap<String, usize>,
    remarks: BTreeSet<String>,
}

impl Weighed {
    pub fn add<'a>(
        &mut self,
        advised: &Advised,
        files: impl Iterator<Item = &'a Path>,
        found: &[Diagnostic],
    ) {
        for advice in files.flat_map(|file| advised.on(file)) {
            match advice {
                Advice::Gap(reason) => _ = self.gaps.insert(reason.clone()),
                Advice::Remark(remark) => _ = self.remarks.insert(remark.clone()),
                Advice::Drop { .. } | Advice::Blame { .. } => {}
            }
        }
        for item in found.iter().filter(|item| item.severity == Severity::Error) {
            let is_said = |word: &String| item.message.as_str().contains(word);
            let cause = advised.on(&item.spot.file).iter().find_map(|advice| match advice {
                Advice::Blame { codes, words, cause }
                    if has_code(item, codes) || words.iter().any(is_said) =>
                {
                    Some(cause)
                }
                _ => None,
            });
            cause.into_iter().for_each(|cause| *self.blamed.entry(cause.clone()).or_default() += 1);
        }
    }

    /// The gaps, and the remarks.
    pub fn into_sentences(self) -> (Vec<String>, Vec<String>) {
        let blame = |(cause, errors)| format!("{} may come from {cause}", count(errors, "error"));
        let gaps = self.gaps.into_iter().chain(self.blamed.into_iter().map(blame));
        (gaps.collect(), self.remarks.into_iter().take(MAX_REMARKS).collect())
    }
}
