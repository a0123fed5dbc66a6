//! Chooses the snapshot that answers: the shared one while every buffer is as the disk holds it, and else a
//! private one. Unsaved text is compared here, and is sent over the private connection alone.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use analysis::Context;
use analysis::editor::Source;
use futures_util::future::join_all;
use protocol::position::without_bom;
use protocol::{Code, Error, Result, uri};
use tokio::sync::{Mutex, RwLock, RwLockReadGuard};
use tokio::time::Instant;

use super::buffers::{Buffers, are_alike};
use crate::tools::{self, Caller};
use crate::workspace::{Attached, Workspace};

pub struct Sharing {
    /// Requests take it in the order of their arrival, so the providers' texts never go back in time.
    sides: Mutex<Sides>,
    /// While a request holds this for reading, no newer text is sent.
    steady: RwLock<()>,
}

struct Sides {
    shared: Side,
    private: Option<Side>,
    /// The newest that any request has brought.
    buffers: Buffers,
    last_unsaved: Instant,
}

struct Side {
    workspace: Workspace,
    known: Known,
}

/// What holds for one connection.
#[derive(Default)]
struct Known {
    attached: Weak<Attached>,
    places: Places,
    /// That of the saved files.
    revision: u64,
    /// By URI, the texts that were found to be the disk's at that revision.
    saved: HashMap<String, Arc<str>>,
    /// `None` where it is not known what arrived.
    sent: HashMap<PathBuf, Option<Arc<str>>>,
    sends: u64,
    refused: BTreeMap<PathBuf, Error>,
    interrupted_writes: Vec<String>,
}

/// By URI, the file of each buffer, or why it has none that may be read.
pub type Places = Arc<HashMap<String, Result<Source>>>;

/// The start of an answer, with the providers' texts as new as the request's.
pub struct Begun<'a> {
    pub cx: Context,
    pub caller: Arc<Caller>,
    pub places: Places,
    /// The unsaved texts that the supervisor did not take.
    pub refused: BTreeMap<PathBuf, Error>,
    /// What became of a tool's writes that were cut short.
    pub interrupted_writes: Vec<String>,
    pub saved_revision: u64,
    /// A later request has already sent newer texts.
    pub is_overtaken: bool,
    pub steady: Option<RwLockReadGuard<'a, ()>>,
}

pub fn path_of(uri: &str) -> Result<PathBuf> {
    uri::to_path(uri).ok_or_else(|| {
        Code::UnsupportedLanguage.because(format!("{uri} is no local file. Save it in the workspace"))
    })
}

impl Sharing {
    pub fn new(workspace: Workspace) -> Self {
        let (shared, buffers) = (Side::new(workspace), Buffers::default());
        let sides = Sides { shared, private: None, buffers, last_unsaved: Instant::now() };
        Self { sides: Mutex::new(sides), steady: RwLock::default() }
    }

    pub async fn begin(&self, asked: &Buffers, folders: Vec<String>) -> Result<Begun<'_>> {
        let Sides { shared, private, buffers, last_unsaved } = &mut *self.sides.lock().await;
        if asked.generation > buffers.generation {
            *buffers = asked.clone();
        }
        let config = &shared.workspace.launch()?.config;
        let deadline = Instant::now() + config.limits.answer_seconds.duration();
        let is_overtaken = asked.are_outdated_by(buffers);
        // Going back at each save would start a server anew, or keep two, for someone who is still typing.
        if private.is_none() || last_unsaved.elapsed() > config.daemon.provider_idle_seconds.duration() {
            let (cx, caller) = shared.begin(folders.clone(), deadline).await?;
            if shared.known.unsaved(&cx, buffers).await?.is_empty() {
                if let Some(private) = private.take() {
                    private.workspace.shut_down().await;
                }
                return Ok(shared.known.begun(cx, caller, is_overtaken, self.steady.read().await));
            }
            *last_unsaved = Instant::now();
        }
        let private = private.get_or_insert_with(|| Side::new(shared.workspace.private_twin()));
        let (cx, caller) = private.begin(folders, deadline).await?;
        let unsaved = private.known.unsaved(&cx, buffers).await?;
        let news = private.known.news(unsaved);
        if !news.is_empty() {
            let _alone = self.steady.write().await;
            *last_unsaved = Instant::now();
            private.known.send(&cx, news).await?;
        }
        Ok(private.known.begun(cx, caller, is_overtaken, self.steady.read().await))
    }

    pub async fn shut_down(&self) {
        let Sides { shared, private, .. } = &*self.sides.lock().await;
        for side in private.iter().chain([shared]) {
            side.workspace.shut_down().await;
        }
    }
}

impl Side {
    fn new(workspace: Workspace) -> Self {
        Self { workspace, known: Known::default() }
    }

    async fn begin(&mut self, folders: Vec<String>, deadline: Instant) -> Result<(Context, Arc<Caller>)> {
        self.workspace.launch()?;
        self.workspace.set_host_roots(folders);
        let attached = self.workspace.attach().await?;
        if !self.known.attached.ptr_eq(&Arc::downgrade(&attached)) {
            self.known = Known { attached: Arc::downgrade(&attached), ..Known::default() };
        }
        let caller = Arc::new(Caller { attached, progress: None, missing_layers: Default::default() });
        self.known.interrupted_writes.clear();
        let cx =
            tools::begin(&caller, deadline, &Default::default(), &mut self.known.interrupted_writes).await?;
        Ok((cx, caller))
    }
}

impl Known {
    /// The texts that may differ from the disk's. One that was sent counts as such until its buffer is closed.
    async fn unsaved(&mut self, cx: &Context, buffers: &Buffers) -> Result<HashMap<PathBuf, Arc<str>>> {
        self.locate(cx, buffers).await?;
        if std::mem::replace(&mut self.revision, cx.revision()) != cx.revision() {
            self.saved.clear();
        }
        self.saved.retain(|uri, text| buffers.get(uri).is_some_and(|now| Arc::ptr_eq(&now.text, text)));
        let places = self.places.clone();
        let changed = buffers.iter().filter(|(uri, _)| !self.saved.contains_key(*uri));
        let sources = changed.filter_map(|(uri, it)| Some((uri, &places[uri].as_ref().ok()?.file, &it.text)));
        let (mut unsaved, doubted): (Vec<_>, Vec<_>) =
            sources.partition(|(_, file, _)| self.sent.contains_key(*file));
        let on_disk = cx.saved_texts(doubted.iter().map(|(_, file, _)| file.to_path_buf()).collect()).await?;
        for ((uri, file, text), on_disk) in doubted.into_iter().zip(on_disk) {
            if on_disk.is_ok_and(|on_disk| are_alike(&on_disk, text)) {
                self.saved.insert(uri.clone(), text.clone());
            } else {
                unsaved.push((uri, file, text));
            }
        }
        Ok(unsaved.into_iter().map(|(_, file, text)| (file.clone(), text.clone())).collect())
    }

    async fn locate(&mut self, cx: &Context, buffers: &Buffers) -> Result<()> {
        if self.places.keys().any(|uri| buffers.get(uri).is_none()) {
            Arc::make_mut(&mut self.places).retain(|uri, _| buffers.get(uri).is_some());
        }
        let new = buffers.iter().map(|(uri, _)| uri).filter(|uri| !self.places.contains_key(*uri));
        let found = new.map(|uri| async move { (uri, async { cx.source_at(&path_of(uri)?).await }.await) });
        for (uri, place) in join_all(found).await {
            match place {
                Err(error) if is_passing(cx, &error) => return Err(error),
                place => Arc::make_mut(&mut self.places).insert(uri.clone(), place),
            };
        }
        Ok(())
    }

    /// What the supervisor has yet to hear. `None` gives a file back to the disk.
    fn news(&self, mut unsaved: HashMap<PathBuf, Arc<str>>) -> Vec<(PathBuf, Option<Arc<str>>)> {
        let closed = self.sent.keys().filter(|file| !unsaved.contains_key(*file));
        let mut news = Vec::from_iter(closed.map(|file| (file.clone(), None)));
        unsaved
            .retain(|file, text| !matches!(self.sent.get(file), Some(Some(sent)) if Arc::ptr_eq(sent, text)));
        news.extend(unsaved.into_iter().map(|(file, text)| (file, Some(text))));
        news
    }

    async fn send(&mut self, cx: &Context, news: Vec<(PathBuf, Option<Arc<str>>)>) -> Result<()> {
        for (file, text) in news {
            // The request may be cancelled while the text is on its way.
            let last = self.sent.insert(file.clone(), None).flatten();
            let last = last.as_deref().filter(|_| !self.refused.contains_key(&file)).map_or("", without_bom);
            self.sends += 1;
            match cx.set_unsaved(&file, last, text.as_deref().map(without_bom)).await {
                Ok(()) => self.refused.remove(&file),
                Err(error) if is_passing(cx, &error) => return Err(error),
                Err(error) => self.refused.insert(file.clone(), error),
            };
            match text {
                Some(text) => self.sent.insert(file, Some(text)),
                None => self.sent.remove(&file),
            };
        }
        Ok(())
    }

    fn begun<'a>(
        &self,
        cx: Context,
        caller: Arc<Caller>,
        is_overtaken: bool,
        steady: RwLockReadGuard<'a, ()>,
    ) -> Begun<'a> {
        Begun {
            cx: cx.after_unsaved_texts(self.sends),
            caller,
            places: self.places.clone(),
            refused: self.refused.clone(),
            interrupted_writes: self.interrupted_writes.clone(),
            saved_revision: self.revision,
            is_overtaken,
            steady: Some(steady),
        }
    }
}

/// Whether a failure says nothing about the file that was asked about.
fn is_passing(cx: &Context, error: &Error) -> bool {
    error.code == Code::DaemonUnavailable || cx.is_late()
}
