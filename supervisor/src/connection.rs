//! Serves one frontend. Each request runs as its own task, so a slow one holds up no other.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use protocol::ipc::{self, Begun, Ending, Locate, Located, Read, Reply, Request, ToFrontend, ToSupervisor};
use protocol::{Code, Result, Shown, frame};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use crate::pool::Lease;
use crate::relay::{self, Progress};
use crate::view::View;
use crate::{Supervisor, call, ignored, write};

struct Connection {
    supervisor: Arc<Supervisor>,
    lease: Option<Lease>,
    view: Option<Arc<View>>,
    allows_writes: bool,
    outgoing: mpsc::UnboundedSender<ToFrontend>,
    /// Dropping the connection cancels these.
    tasks: JoinSet<()>,
    running: HashMap<u64, AbortHandle>,
}

impl Supervisor {
    /// Returns when the frontend hangs up or breaks the protocol.
    pub async fn serve(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite) {
        let (input, mut output) = tokio::io::split(stream);
        let _visit = self.visit();
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let mut connection = Connection {
            supervisor: self,
            lease: None,
            view: None,
            allows_writes: false,
            outgoing,
            tasks: JoinSet::new(),
            running: HashMap::new(),
        };
        let read = async {
            let mut input = BufReader::with_capacity(1 << 16, input);
            while let Some(body) = frame::read(&mut input, ipc::MAX_FRAME_BYTES).await? {
                connection.receive(serde_json::from_slice(&body)?);
            }
            std::io::Result::Ok(())
        };
        let write = async {
            while let Some(message) = queue.recv().await {
                output.write_all(&frame::encode(&message)?).await?;
            }
            Ok(())
        };
        if let Err(error) = tokio::select! { result = read => result, result = write => result } {
            tracing::debug!("a connection ended: {}", error.kind());
        }
    }
}

impl Connection {
    fn receive(&mut self, message: ToSupervisor) {
        while self.tasks.try_join_next().is_some() {}
        self.running.retain(|_, task| !task.is_finished());
        match message {
            ToSupervisor::Cancel { id } => self.running.remove(&id).iter().for_each(AbortHandle::abort),
            ToSupervisor::Request { id, request } => {
                if let Some(answer) = self.start(id, request).transpose() {
                    let reply = Reply { answer, missing_layers: Default::default() };
                    let _ = self.outgoing.send(ToFrontend::Reply { id, reply });
                }
            }
        }
    }

    /// Answers at once, or starts a task that will.
    fn start(&mut self, id: u64, request: Request) -> Result<Option<Box<RawValue>>> {
        match (request, &mut self.view) {
            (Request::Status(_), _) => return raw(self.supervisor.status()).map(Some),
            (Request::Stop(_), _) => self.supervisor.stop(),
            (Request::Session(mut session), None) => {
                self.allows_writes = std::mem::take(&mut session.allow_writes);
                let lease = self.lease.insert(self.supervisor.lease(*session)?);
                self.view = Some(Arc::new(View::new(lease.snapshot.clone())));
            }
            (Request::SetToolchain(found), Some(view)) => Arc::make_mut(view).set_toolchain(*found),
            (Request::SetUnsaved(unsaved), Some(view)) => view.set_unsaved(*unsaved)?,
            (Request::Release(_), _) => {
                self.tasks.abort_all();
                self.lease.iter().for_each(Lease::release);
            }
            (_, None) => return Err(Code::NoWorkspaceRoot.because("this connection has no snapshot")),
            (request, Some(view)) => {
                let ticket =
                    (self.allows_writes && request.may_write()).then(|| self.supervisor.writes.admit());
                let writes = ticket.transpose()?.map(write::Allowed::new);
                let (view, outgoing) = (view.clone(), self.outgoing.clone());
                let task = self.tasks.spawn(async move {
                    let progress = |message| drop(outgoing.send(ToFrontend::Progress { id, message }));
                    // The task keeps a copy, so that a supervisor that is stopping still tells the outcome.
                    let reply = reply(&view, writes.clone(), request, &progress).await;
                    let _ = outgoing.send(ToFrontend::Reply { id, reply });
                });
                self.running.insert(id, task);
                return Ok(None);
            }
        }
        raw(()).map(Some)
    }
}

async fn reply(
    view: &View,
    writes: Option<write::Allowed>,
    request: Request,
    progress: Progress<'_>,
) -> Reply {
    let launcher = &view.snapshot.launcher;
    let (began, name) = (Instant::now(), Shown::line(request.name()));
    let answer = match request {
        Request::InOrder(requests) => {
            let mut answers = Vec::new();
            for request in requests.0 {
                answers.push(Box::pin(reply(view, None, request, progress)).await.answer);
            }
            raw(answers)
        }
        Request::Begin(_) => begin(view).await.and_then(raw),
        Request::End(basis) => call::end(&view.snapshot, &basis, false).await.and_then(raw),
        Request::Locate(request) => locate(view, &request).await.and_then(raw),
        Request::Read(request) => read(view, *request).await,
        Request::Relay(request) => relay::relay(view, &request, progress).await.and_then(raw),
        Request::Inspect(request) => relay::inspect(&view.snapshot, &request).await,
        Request::Compare(request) => write::compare(launcher, &request).await.and_then(raw),
        Request::Write(request) => {
            let is_current = |basis| async move {
                Ok(call::end(&view.snapshot, &basis, true).await? == Ending::Undisturbed)
            };
            write::write(launcher, writes, *request, is_current).await.and_then(raw)
        }
        Request::Recover(_) => write::recover(launcher, writes).await.and_then(raw),
        _ => Err(Code::InvalidArgument.because("a connection's snapshot cannot change")),
    };
    if let Some(error) = answer.as_ref().err().filter(|error| error.code != Code::ProviderFailed) {
        tracing::info!("refused: {}", Shown::line(error).clipped(400));
    }
    tracing::debug!(request = %name, took = ?began.elapsed(), "answered");
    Reply { answer, missing_layers: launcher.missing_layers() }
}

async fn locate(view: &View, request: &Locate) -> Result<Located> {
    if request.path.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(Code::InvalidArgument.because("a path cannot hold a NUL character"));
    }
    let (checked, is_dir) = match view.boundary.locate(&request.path) {
        Err(error) if error.code == Code::FileNotFound && request.may_be_new => {
            (view.boundary.locate_new(&request.path)?, false)
        }
        other => other?,
    };
    let path = checked.path().to_path_buf();
    view.snapshot.launcher.tree.lock().await.look_for_checkouts(&path);
    let language = view.snapshot.launcher.catalog.language_of(&path).filter(|_| !is_dir).map(str::to_owned);
    Ok(Located { path, is_dir, language })
}

async fn begin(view: &View) -> Result<Begun> {
    let (launcher, (since, revision)) = (&view.snapshot.launcher, call::begin(&view.snapshot).await?);
    let layout =
        view.servers(&*launcher.tree.lock().await).layout(&launcher.catalog, write::is_unfinished(launcher));
    Ok(Begun { layout: raw(layout)?, since, revision })
}

async fn read(view: &View, request: Read) -> Result<Box<RawValue>> {
    let paths = Vec::from_iter(request.files.iter().map(AsRef::as_ref));
    lsp::read::answer(request.question, ignored::admit(&view.snapshot, &view.boundary, &paths).await).await
}

fn raw(answer: impl Serialize) -> Result<Box<RawValue>> {
    to_raw_value(&answer).map_err(|error| Code::InvalidArgument.because(format!("{error}. Rename the file")))
}
