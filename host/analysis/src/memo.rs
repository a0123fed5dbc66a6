//! What a connection has already been told, for as long as no file changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lsp::Layout;
use messages::coverage::PlainPackages;
use messages::inspect::{IndexStamp, IndexState};
use protocol::Result;
use serde_json::value::RawValue;

use crate::context::parse;
use crate::server::Server;
use crate::spot::Span;
use crate::{Context, Notebook, Spot};

const MAX_ENTRIES: usize = 100_000;

type Answers = HashMap<Spot, Vec<Span>>;

#[derive(Default)]
pub struct Memo {
    known: Mutex<Known>,
    /// The last one, as it came and as it was parsed.
    layout: Mutex<Option<(String, Arc<Layout>)>>,
}

#[derive(Default)]
struct Known {
    revision: u64,
    /// By project and question.
    answers: HashMap<(PathBuf, &'static str), Answers>,
    indexes: HashMap<PathBuf, IndexState>,
    notebooks: HashMap<PathBuf, Arc<Notebook>>,
    plain: HashMap<PathBuf, Arc<PlainPackages>>,
}

impl Memo {
    pub(crate) fn last_layout(&self) -> Option<Arc<Layout>> {
        self.layout.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(|(_, layout)| layout.clone())
    }

    pub(crate) fn layout(&self, text: &RawValue) -> Result<Arc<Layout>> {
        let mut last = self.layout.lock().unwrap_or_else(PoisonError::into_inner);
        let known = last.take().filter(|(known, _)| known == text.get());
        let known =
            known.map_or_else(|| parse(text).map(|layout| (text.get().into(), Arc::new(layout))), Ok)?;
        Ok(last.insert(known).1.clone())
    }
}

impl Context {
    fn known(&self) -> MutexGuard<'_, Known> {
        let mut known = self.memo.known.lock().unwrap_or_else(PoisonError::into_inner);
        if known.revision != self.revision
            || known.answers.values().map(HashMap::len).sum::<usize>() > MAX_ENTRIES
        {
            *known = Known { revision: self.revision, ..Known::default() };
        }
        known
    }

    pub(crate) fn recall_notebook(&self, file: &Path) -> Option<Arc<Notebook>> {
        self.known().notebooks.get(file).cloned()
    }

    pub(crate) fn remember_notebook(&self, file: &Path, notebook: &Arc<Notebook>) {
        self.known().notebooks.insert(file.into(), notebook.clone());
    }

    /// What is known of a project's packages, once `learned` is.
    pub(crate) fn plain_packages(
        &self,
        project: &Path,
        learned: Option<Arc<PlainPackages>>,
    ) -> Option<Arc<PlainPackages>> {
        let mut known = self.known();
        known.plain.extend(learned.map(|packages| (project.into(), packages)));
        known.plain.get(project).cloned()
    }

    /// The revision moves with git's index too.
    pub(crate) async fn index_state(&self, project: &Path) -> Result<IndexState> {
        if let Some(state) = self.known().indexes.get(project) {
            return Ok(state.clone());
        }
        let state = self.inspect(&IndexStamp { project: project.into() }).await?;
        self.known().indexes.insert(project.into(), state.clone());
        Ok(state)
    }
}

impl Server<'_> {
    pub fn recall(&self, question: &'static str, spot: &Spot) -> Option<Vec<Span>> {
        self.with_memo(question, |known| known.get(spot).cloned())
    }

    /// If a file changes meanwhile, the next call has another revision, and so does not find this.
    pub fn remember(&self, question: &'static str, learned: impl IntoIterator<Item = (Spot, Vec<Span>)>) {
        self.with_memo(question, |known| known.extend(learned));
    }

    pub fn recall_spots(&self, question: &'static str, spot: &Spot) -> Option<Vec<Spot>> {
        Some(self.recall(question, spot)?.into_iter().map(|span| span.start).collect())
    }

    pub fn remember_spots<'s>(
        &self,
        question: &'static str,
        spot: &Spot,
        answer: impl IntoIterator<Item = &'s Spot>,
    ) {
        let spans = answer.into_iter().map(|start| Span { start: start.clone(), end: start.position });
        self.remember(question, [(spot.clone(), spans.collect())]);
    }

    pub fn with_memo<T>(&self, question: &'static str, work: impl FnOnce(&mut Answers) -> T) -> T {
        work(self.cx.known().answers.entry((self.project.clone(), question)).or_default())
    }
}
