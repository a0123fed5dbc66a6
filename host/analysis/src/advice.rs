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
        item.code.as_ref().is_some_and(|code| self.drops_code(&item.spot.file, code))
    }

    pub fn drops_code(&self, file: &Path, code: &String) -> bool {
        self.on(file).iter().any(|advice| matches!(advice, Advice::Drop { codes } if codes.contains(code)))
    }
}

fn has_code(item: &Diagnostic, codes: &[String]) -> bool {
    item.code.as_ref().is_some_and(|code| codes.contains(code))
}

fn is_like(item: &Diagnostic, codes: &[String], words: &[String]) -> bool {
    has_code(item, codes) || words.iter().any(|word| item.message.as_str().contains(word))
}

/// What the advice has to say about all the files of one answer.
#[derive(Default)]
pub(crate) struct Weighed {
    gaps: BTreeSet<String>,
    blamed: BTreeMap<String, usize>,
    folded: BTreeMap<String, usize>,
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
                Advice::Drop { .. } | Advice::Blame { .. } | Advice::Fold { .. } => {}
            }
        }
        for item in found.iter().filter(|item| item.severity == Severity::Error) {
            let cause = advised.on(&item.spot.file).iter().find_map(|advice| match advice {
                Advice::Blame { codes, words, cause } | Advice::Fold { codes, words, cause, .. }
                    if is_like(item, codes, words) =>
                {
                    Some(cause)
                }
                _ => None,
            });
            cause.into_iter().for_each(|cause| *self.blamed.entry(cause.clone()).or_default() += 1);
        }
    }

    /// Takes out the errors that are only to be counted.
    pub fn fold(&mut self, advised: &Advised, found: &mut Vec<Diagnostic>) {
        for file in BTreeSet::from_iter(found.iter().map(|item| item.spot.file.clone())) {
            let is_error_here =
                |item: &Diagnostic| item.severity == Severity::Error && item.spot.file == file;
            for advice in advised.on(&file) {
                let Advice::Fold { codes, words, consequences, cause } = advice else { continue };
                let before = found.len();
                found.retain(|item| !(is_error_here(item) && is_like(item, codes, words)));
                if found.len() < before {
                    found.retain(|item| !(is_error_here(item) && has_code(item, consequences)));
                    *self.folded.entry(cause.clone()).or_default() += before - found.len();
                }
            }
        }
    }

    /// The gaps, and the remarks.
    pub fn into_sentences(self) -> (Vec<String>, Vec<String>) {
        let blame = |(cause, errors)| format!("{} may come from {cause}", count(errors, "error"));
        let fold =
            |(cause, errors)| format!("Not listed: {} that may come from {cause}.", count(errors, "error"));
        let counted = self.blamed.into_iter().map(blame).chain(self.folded.into_iter().map(fold));
        let gaps = self.gaps.into_iter().chain(counted);
        (gaps.collect(), self.remarks.into_iter().take(MAX_REMARKS).collect())
    }
}
