//! Whether an answer is whole. No answer is complete by default: it must say what it covered, and any gap
//! takes the word away again.

use std::fmt::Display;

use protocol::Shown;
use serde::Serialize;

use crate::Gap;

const MAX_COVERED_BYTES: usize = 80;

/// What a complete answer looked at, as a sentence of a few words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Covered(Shown);

impl Covered {
    /// For work on one thing that is known to exist, such as a file that was read. `what` has no full stop.
    pub fn one(what: impl Display) -> Self {
        Self(Shown::line(format!("{what}.")).clipped(MAX_COVERED_BYTES))
    }

    /// "Searched 212 files." Work on nothing covers nothing.
    pub fn many(verb: &str, number: usize, noun: &str) -> Option<Self> {
        (number > 0).then(|| Self::one(format!("{verb} {}", count(number, noun))))
    }
}

impl Display for Covered {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Either what was covered, or at least one gap.
#[must_use]
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Status(Result<Covered, Vec<Gap>>);

impl Status {
    pub fn complete(covered: Covered) -> Self {
        Self(Ok(covered))
    }

    pub fn incomplete(reason: impl Display) -> Self {
        Self(Err(vec![Gap::new(reason)]))
    }

    /// `otherwise` is the gap to name if nothing was covered.
    pub fn covering(covered: Option<Covered>, otherwise: impl Display) -> Self {
        covered.map_or_else(|| Self::incomplete(otherwise), Self::complete)
    }

    pub fn with_gaps(self, more: Vec<Gap>) -> Self {
        match self.0 {
            Ok(_) if more.is_empty() => self,
            Ok(_) => Self(Err(more)),
            Err(mut gaps) => {
                for gap in more {
                    if !gaps.contains(&gap) {
                        gaps.push(gap);
                    }
                }
                Self(Err(gaps))
            }
        }
    }

    /// Only a complete answer has this.
    pub fn covered(&self) -> Option<&Covered> {
        self.0.as_ref().ok()
    }

    pub fn gaps(&self) -> &[Gap] {
        self.0.as_ref().err().map_or(&[], Vec::as_slice)
    }
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { ending })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_on_something_with_no_gap_is_complete() {
        for (files, gaps, covered, reasons) in [
            (2, &[][..], Some("Searched 2 files."), &[][..]),
            (0, &[], None, &["No file."]),
            (2, &["Late."], None, &["Late."]),
            (0, &["Late.", "No file."], None, &["No file.", "Late."]),
        ] {
            let status = Status::covering(Covered::many("Searched", files, "file"), "No file.")
                .with_gaps(gaps.iter().map(Gap::new).collect());
            assert_eq!(status.covered().map(Covered::to_string).as_deref(), covered);
            assert_eq!(Vec::from_iter(status.gaps().iter().map(|gap| gap.reason.as_str())), reasons);
        }
    }
}
