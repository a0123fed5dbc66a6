//! What a connection has already been told, for as long as no file changes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use crate::Spot;
use crate::server::Server;
use crate::spot::Span;

const MAX_ENTRIES: usize = 100_000;

type Answers = HashMap<Spot, Vec<Span>>;

#[derive(Default)]
pub struct Memo(Mutex<Known>);

#[derive(Default)]
struct Known {
    revision: Option<u64>,
    /// By project and question.
    answers: HashMap<(PathBuf, &'static str), Answers>,
}

impl Server<'_> {
    pub fn recall(&self, question: &'static str, spot: &Spot) -> Option<Vec<Span>> {
        self.with_memo(question, |known| known.get(spot).cloned())
    }

    pub fn remember(&self, question: &'static str, learned: impl IntoIterator<Item = (Spot, Vec<Span>)>) {
        if !self.cx.files_changed() {
            self.with_memo(question, |known| known.extend(learned));
        }
    }

    pub fn with_memo<T>(&self, question: &'static str, work: impl FnOnce(&mut Answers) -> T) -> T {
        let (mut known, revision) =
            (self.cx.memo.0.lock().unwrap_or_else(PoisonError::into_inner), self.cx.revision);
        let is_full = known.answers.values().map(HashMap::len).sum::<usize>() > MAX_ENTRIES;
        if revision.is_none() || known.revision != revision || is_full {
            *known = Known { revision, answers: HashMap::new() };
        }
        work(known.answers.entry((self.project.clone(), question)).or_default())
    }
}
