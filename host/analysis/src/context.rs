//! One attempt at one answer: its way to the supervisor, its deadline, and the gaps of the piece of work
//! that it was made for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use lsp::{Language, Layout, Traits};
use messages::git::UserSettings;
use messages::search::ListTree;
use protocol::inspector::{Method, family_of};
use protocol::ipc::{Ask, Begun, End, Ending, Inspect, Locate, Located, Reply, Request, Toolchain};
use protocol::write::{Write, Written};
use protocol::{Code, Error, Result, Shown};
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::{Instant, timeout_at};

use crate::gaps::{Gaps, Noted};
use crate::notebook::{Notebooks, split_cell};
use crate::opening::{self, Foreseen};
use crate::{Memo, Place};

/// The time kept after the deadline for putting a partial answer together.
const WRAP_UP: Duration = Duration::from_secs(3);

pub trait Backend: Send + Sync {
    /// Dropping the future cancels the request.
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply>>;
    fn progress(&self, message: String);
    /// The error says what is missing, and how to install it.
    fn find_toolchain<'a>(&'a self, language: &'a str) -> BoxFuture<'a, Result<Toolchain, String>>;
    fn git_settings(&self, repository: &Path) -> UserSettings;
    /// The top of the working tree that holds a directory. It may lie above the roots.
    fn repository_around(&self, _dir: &Path) -> Option<PathBuf> {
        None
    }
}

pub struct Context {
    backend: Arc<dyn Backend>,
    pub(crate) memo: Arc<Memo>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) revision: u64,
    foreseen: Arc<Mutex<Foreseen>>,
    /// What the answer rests on so far.
    basis: Arc<Mutex<End>>,
    /// The directory that relative paths and workspace searches are narrowed to.
    pub(crate) focus: Option<PathBuf>,
    deadline: Instant,
    changed: Arc<AtomicBool>,
    wrote: Arc<AtomicBool>,
    gaps: Mutex<Gaps>,
    pub(crate) notebooks: Arc<Mutex<Notebooks>>,
}

impl Context {
    /// `place` is the one that the call will be about, as far as that is known.
    pub async fn begin(
        backend: Arc<dyn Backend>,
        memo: Arc<Memo>,
        deadline: Instant,
        place: &Place,
    ) -> Result<Self> {
        let (layout, Begun { since, revision, .. }, foreseen) =
            timeout_at(deadline, opening::open(&*backend, &memo, place))
                .await
                .map_err(|_| out_of_time())??;
        let (changed, wrote, gaps) = Default::default();
        Ok(Self {
            backend,
            memo,
            layout,
            revision,
            foreseen: Arc::new(foreseen.into()),
            basis: Arc::new(Mutex::new(End { since, ..End::default() })),
            focus: None,
            deadline,
            changed,
            wrote,
            gaps,
            notebooks: Arc::default(),
        })
    }

    /// Runs a piece of work against a collector of its own, and returns its gaps with its result. Pieces
    /// that run at the same time cannot see each other's gaps.
    pub async fn collect<T>(&self, work: impl AsyncFnOnce(&Self) -> T) -> Noted<T> {
        let own = Self {
            backend: self.backend.clone(),
            memo: self.memo.clone(),
            layout: self.layout.clone(),
            revision: self.revision,
            foreseen: self.foreseen.clone(),
            basis: self.basis.clone(),
            focus: self.focus.clone(),
            deadline: self.deadline,
            changed: self.changed.clone(),
            wrote: self.wrote.clone(),
            gaps: Mutex::default(),
            notebooks: self.notebooks.clone(),
        };
        let value = work(&own).await;
        Noted::new(value, own.gaps.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    pub async fn focus_on(&mut self, dir: &Path) -> Result<()> {
        let located = self.locate(dir).await?;
        if !located.is_dir {
            return Err(Code::InvalidArgument
                .because(format!("`root` must be a directory, and {} is not", dir.display())));
        }
        self.focus = Some(located.path);
        Ok(())
    }

    /// Closes the call. Nothing of an answer may be shown before this, nor after a [`Ending::Void`].
    pub async fn end(&self) -> Result<Ending> {
        // The supervisor has checked a write's basis, which the write itself has changed since.
        if self.may_have_written() {
            return Ok(Ending::Undisturbed);
        }
        let basis = self.basis().clone();
        self.hear_of_ending(&self.backend.send(basis.into()).await?.answer?)
    }

    /// Makes a last request of the inspector and closes the call, in one round trip.
    pub(crate) async fn end_after<M: Method>(&self, request: &M) -> Result<(Ending, Result<M::Answer>)> {
        let requests = vec![for_inspector(request)?.into(), self.basis().clone().into()];
        match timeout_at(self.deadline + WRAP_UP, opening::in_order(&*self.backend, requests)).await {
            Ok(answers) => {
                let (answer, mut ending) = answers?;
                Ok((self.hear_of_ending(&ending.remove(0)?)?, answer.and_then(|answer| parse(&answer))))
            }
            Err(_) => Ok((self.end().await?, Err(out_of_time()))),
        }
    }

    fn hear_of_ending(&self, answer: &RawValue) -> Result<Ending> {
        let ending = parse(answer)?;
        self.changed.fetch_or(ending != Ending::Undisturbed, Ordering::Relaxed);
        Ok(ending)
    }

    pub(crate) fn basis(&self) -> MutexGuard<'_, End> {
        self.basis.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether what the answer rests on changed while it was being composed. [`Self::end`] finds that out.
    pub fn files_changed(&self) -> bool {
        self.changed.load(Ordering::Relaxed)
    }

    pub fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub(crate) fn progress(&self, message: String) {
        self.backend.progress(message);
    }

    pub(crate) fn git_settings(&self, repository: &Path) -> UserSettings {
        self.backend.git_settings(repository)
    }

    pub(crate) fn repository_around(&self, dir: &Path) -> Option<PathBuf> {
        self.backend.repository_around(dir)
    }

    pub(crate) async fn ask<R: Ask>(&self, request: R) -> Result<R::Answer> {
        let request = request.into();
        let may_hold_places = match &request {
            Request::Inspect(inspect) => {
                !["git", "scan"].contains(&family_of(&inspect.method)) && inspect.method != ListTree::NAME
            }
            other => matches!(other, Request::Relay(_)),
        };
        let answer = self.send(request).await?;
        if may_hold_places {
            self.learn_notebooks_in(answer.get()).await?;
        }
        parse(&answer)
    }

    async fn send(&self, request: Request) -> Result<Box<RawValue>> {
        match &request {
            Request::Relay(relay) => drop(self.basis().languages.insert(relay.language.clone())),
            Request::Read(read) => self.basis().files.extend(read.files.iter().cloned()),
            _ => {}
        }
        if let Some(answer) = self.foreseen.lock().unwrap_or_else(PoisonError::into_inner).take(&request) {
            return answer;
        }
        let deadline =
            if matches!(request, Request::Relay(_)) { self.deadline } else { self.deadline + WRAP_UP };
        let reply = timeout_at(deadline, self.backend.send(request)).await.map_err(|_| out_of_time())??;
        reply.answer
    }

    /// It has no deadline, since giving up would leave the outcome unknown.
    pub(crate) async fn write(&self, request: Write) -> Result<Written> {
        self.wrote.store(true, Ordering::Relaxed);
        let reply = self.backend.send(request.into()).await.map_err(|error| {
            Code::WriteFailed.because(format!(
                "{}. The write may have been made in full; if it was cut short, the next call rolls it back \
                 and says so",
                error.message
            ))
        })?;
        let written = parse(&reply.answer?)?;
        if written == Written::Outdated {
            self.wrote.store(false, Ordering::Relaxed);
            self.changed.store(true, Ordering::Relaxed);
        }
        Ok(written)
    }

    /// Then the tool must not run again, whatever else has happened.
    pub fn may_have_written(&self) -> bool {
        self.wrote.load(Ordering::Relaxed)
    }

    pub(crate) async fn inspect<M: Method>(&self, request: &M) -> Result<M::Answer> {
        parse(&self.ask(for_inspector(request)?).await?)
    }

    /// The same, without reading the notebooks that the answer names.
    pub(crate) async fn inspect_plainly<M: Method>(&self, request: &M) -> Result<M::Answer> {
        parse(&self.send(for_inspector(request)?.into()).await?)
    }

    pub(crate) async fn locate(&self, path: &Path) -> Result<Located> {
        let (path, _) = split_cell(path);
        let path = self.focus.as_ref().map_or_else(|| path.to_path_buf(), |focus| focus.join(path));
        let located = self.in_either_form(path).await?;
        Ok(Located { language: located.language.map(|own| self.language_at(&located.path, own)), ..located })
    }

    pub(crate) async fn locate_dir(&self, path: &Path) -> Result<PathBuf> {
        match self.locate(path).await? {
            Located { path, is_dir: true, .. } => Ok(path),
            _ => Err(Code::InvalidArgument.because(format!("{} is not a directory", path.display()))),
        }
    }

    /// A path that need not exist yet.
    pub(crate) async fn locate_planned(&self, path: &Path) -> Result<Located> {
        let path = self.focus.as_ref().map_or_else(|| path.to_path_buf(), |focus| focus.join(path));
        let path = self.as_stored(path).await;
        self.ask(Locate { path, may_be_new: true }).await
    }

    /// A source file, with its language.
    pub(crate) async fn locate_source(&self, path: &Path) -> Result<(PathBuf, String)> {
        let is_language = |known: &&Language| !known.own_extensions.as_ref().is_some_and(Vec::is_empty);
        match self.locate(path).await? {
            Located { path, .. }
                if protocol::is_notebook(&path) && self.notebook(&path).await?.is_foreign =>
            {
                Err(Code::UnsupportedLanguage.because(format!(
                    "the kernel of {} is not Python. read_code and search_text work on any notebook",
                    path.display()
                )))
            }
            Located { path, language: Some(language), .. } => Ok((path, language)),
            Located { is_dir: false, .. } => Err(Code::UnsupportedLanguage.because(format!(
                "{} is in none of the known languages: {}. read_code and search_text work on any text file",
                path.display(),
                Vec::from_iter(
                    self.layout.languages.iter().filter(is_language).map(|known| known.name.as_str())
                )
                .join(", ")
            ))),
            _ => Err(Code::InvalidArgument
                .because(format!("{} is a directory. Give a source file", path.display()))),
        }
    }

    pub(crate) fn traits(&self, language: &str) -> &Traits {
        static NONE: LazyLock<Traits> = LazyLock::new(Traits::default);
        self.layout.languages.iter().find(|known| known.name == language).map_or(&NONE, |known| &known.traits)
    }

    /// Whether a file is the workspace's own, rather than a dependency's.
    pub(crate) fn is_own(&self, language: &str, file: &Path) -> bool {
        let dependency_dirs = &self.traits(language).dependency_dirs;
        let inside = self.root_of(file).and_then(|root| file.strip_prefix(root).ok());
        inside.is_some_and(|path| {
            !path.iter().any(|part| dependency_dirs.iter().any(|dir| part == dir.as_str()))
        })
    }

    /// The languages with a usable server and a source file under a root.
    pub(crate) fn languages(&self) -> impl Iterator<Item = &str> {
        self.all_languages().filter(|language| self.no_server(language).is_none())
    }

    /// The languages with a source file under a root.
    pub(crate) fn all_languages(&self) -> impl Iterator<Item = &str> {
        self.layout
            .languages
            .iter()
            .filter(|language| language.files > 0)
            .map(|language| language.name.as_str())
    }

    /// The nearest project around a path. There is none outside the roots.
    pub(crate) fn project_of(&self, path: &Path) -> Option<&Path> {
        // A directory sorts before all that lies in it.
        self.layout.projects.iter().rfind(|dir| protocol::is_within(path, dir)).map(PathBuf::as_path)
    }

    pub fn roots(&self) -> &BTreeSet<PathBuf> {
        &self.layout.roots
    }

    /// The outermost root around a path.
    pub fn root_of(&self, path: &Path) -> Option<&Path> {
        self.layout.roots.iter().find(|root| protocol::is_within(path, root)).map(PathBuf::as_path)
    }

    /// A path relative to its root, or in full if it has none.
    pub fn show(&self, path: &Path) -> Shown {
        let relative = self.root_of(path).and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
        Shown::line(protocol::slashed(if relative.as_os_str().is_empty() {
            Path::new(".")
        } else {
            relative
        }))
    }

    /// A path that is unambiguous even with several roots.
    pub fn label(&self, path: &Path) -> Shown {
        if self.layout.roots.len() > 1 { Shown::line(path.display()) } else { self.show(path) }
    }

    pub(crate) fn note(&self) -> MutexGuard<'_, Gaps> {
        self.gaps.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn for_inspector<M: Method>(request: &M) -> Result<Inspect> {
    let params = to_raw_value(request).map_err(|error| Code::InvalidArgument.because(error))?;
    Ok(Inspect { method: M::NAME.into(), params })
}

pub(crate) fn out_of_time() -> Error {
    Code::LimitExceeded.because(
        "no answer came in time. The providers keep loading, so call again, or raise limits.answer_seconds in config.toml",
    )
}

pub(crate) fn parse<T: DeserializeOwned>(raw: &RawValue) -> Result<T> {
    serde_json::from_str(raw.get()).map_err(|_| {
        Code::ProviderFailed
            .because("a provider's answer does not have the form that was asked for. Run `glovebox doctor`")
    })
}
