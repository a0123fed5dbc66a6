//! The recent changes, which tell whether one of them disturbed a call.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use protocol::ipc::End;

/// A call during which more happens counts as disturbed.
const MAX_CHANGES: usize = 100_000;

#[derive(Debug, PartialEq)]
pub enum Disturbance {
    Certain,
    /// Only if one of these files is not ignored. No server has read them, but a search would.
    Unless(Vec<PathBuf>),
}

/// To whose answers a change matters, beside those that name its file.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    File,
    SourceOf(&'static str),
    ReadBy(&'static str),
    Everyone,
}

pub struct History {
    /// Counts the changes.
    pub clock: u64,
    /// The time of the last one that matters to a language.
    pub revision: u64,
    changes: VecDeque<(PathBuf, Reach)>,
}

impl History {
    pub fn new() -> Self {
        // A frontend that reconnects must not take another history's revision for one that it knows.
        let clock = std::time::UNIX_EPOCH.elapsed().map_or(0, |now| now.as_nanos() as u64);
        Self { clock, revision: clock, changes: VecDeque::new() }
    }

    pub fn add(&mut self, path: &Path, reach: Reach) {
        self.clock += 1;
        if reach != Reach::File {
            self.revision = self.clock;
        }
        if self.changes.len() == MAX_CHANGES {
            self.changes.pop_front();
        }
        self.changes.push_back((path.into(), reach));
    }

    /// A server was told of a change that disturbs no answer, though it may alter the next.
    pub fn revise(&mut self) {
        self.add(Path::new(""), Reach::File);
        self.revision = self.clock;
    }

    pub fn since(&self, End { since, languages, files }: &End) -> Disturbance {
        let count = self.clock.checked_sub(*since).and_then(|count| usize::try_from(count).ok());
        let Some(first) = count.and_then(|count| self.changes.len().checked_sub(count)) else {
            return Disturbance::Certain;
        };
        let mut suspects = Vec::new();
        for (path, reach) in self.changes.range(first..) {
            match reach {
                _ if files.contains(path) => return Disturbance::Certain,
                Reach::Everyone => return Disturbance::Certain,
                Reach::ReadBy(language) if languages.contains(*language) => return Disturbance::Certain,
                Reach::SourceOf(language) if languages.contains(*language) => suspects.push(path.clone()),
                _ => {}
            }
        }
        Disturbance::Unless(suspects)
    }
}

#[cfg(test)]
mod tests {
    use super::Disturbance::*;
    use super::*;

    #[test]
    fn only_a_later_change_to_what_an_answer_rests_on_disturbs_it() {
        for (file, reach, expected) in [
            ("shown.md", Reach::File, Certain),
            ("other.md", Reach::File, Unless(vec![])),
            ("a.py", Reach::SourceOf("python"), Unless(vec!["a.py".into()])),
            ("a.ts", Reach::SourceOf("typescript"), Unless(vec![])),
            ("dep.py", Reach::ReadBy("python"), Certain),
            ("dep.ts", Reach::ReadBy("typescript"), Unless(vec![])),
            ("sub/.git", Reach::Everyone, Certain),
        ] {
            let mut history = History::new();
            history.add("shown.md".as_ref(), Reach::Everyone);
            let end = End {
                since: history.clock,
                languages: ["python".into()].into(),
                files: ["shown.md".into()].into(),
            };
            history.add(file.as_ref(), reach);
            assert_eq!(history.since(&end), expected, "{file}");
            assert_eq!(history.since(&End { since: 0, ..end }), Certain, "an unknown time");
        }
    }
}
