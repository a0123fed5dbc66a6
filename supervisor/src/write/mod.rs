//! Has a one-shot jailed writer make a change: all of it or none, even across a crash.

mod change;
mod journal;
mod under_way;

use std::path::PathBuf;
use std::sync::Arc;

use change::grant;
pub use change::grants_for;
use journal::{Journal, Turn};
use protocol::inspector::Method;
use protocol::write::{Applied, Apply, Change, Compare, Comparison, Undo, Undone, Write, Written};
use protocol::{Code, Error, Result};
pub use under_way::{Ticket, UnderWay};

use crate::Launcher;
use crate::liveness::End;
use crate::provider::Provider;

const POLICY: &str = "write";
const MAX_NAMED_FILES: usize = 10;
/// The signal that stops a supervisor can reach its writer too: a service manager sends it to every process.
const UNDO_ATTEMPTS: usize = 3;

/// Proof that the user started a connection's frontend with `--allow-writes`. The supervisor does not
/// stop while a copy of it exists.
#[derive(Clone)]
pub struct Allowed {
    _ticket: Arc<Ticket>,
}

impl Allowed {
    pub fn new(ticket: Ticket) -> Self {
        Self { _ticket: Arc::new(ticket) }
    }
}

pub fn is_unfinished(launcher: &Launcher) -> bool {
    !Journal::touching(&launcher.session).is_empty()
}

/// The long-lived inspector has parsed the repository, and could show one change for another. This
/// process is granted no file, and sees nothing but the bytes that would be written.
pub async fn compare(launcher: &Launcher, request: &Compare) -> Result<Comparison> {
    let failed = |error: Error| match error.code {
        Code::WriteFailed => Code::ProviderFailed.because(error.message),
        _ => error,
    };
    Writer::start(launcher, &Change::default()).await?.run(request).await.map_err(failed)?
}

pub async fn write<F: Future<Output = Result<bool>>>(
    launcher: &Arc<Launcher>,
    allowed: Option<Allowed>,
    request: Write,
    is_current: impl FnOnce(protocol::ipc::End) -> F,
) -> Result<Written> {
    let allowed = allowed.ok_or_else(Error::writes_disabled)?;
    let turn = Turn::take(&launcher.session).await?;
    if let Some(journal) = Journal::touching(&launcher.session).first() {
        return Err(Code::WriteFailed.because(format!("nothing was written. {}", journal.warning())));
    }
    let change = match request {
        Write::Sources { rewrites, basis } => match is_current(basis).await? {
            true => change::of_sources(launcher, rewrites)?,
            false => return Ok(Written::Outdated),
        },
        Write::Repository { dir, branch } => change::of_repository(launcher, &dir, &branch)?,
    };
    let launcher = launcher.clone();
    uninterrupted(turn, Some(allowed), async move { apply(&launcher, change).await.map(|()| Written::Done) })
        .await
}

/// A cancelled call, a closed connection or a request to stop must not stop a writer halfway.
async fn uninterrupted<T: Send + 'static>(
    turn: Turn,
    allowed: Option<Allowed>,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let task = tokio::spawn(async move {
        let _held = (turn, allowed);
        work.await
    });
    task.await.map_err(|error| Code::WriteFailed.because(error))?
}

async fn apply(launcher: &Launcher, change: Change) -> Result<()> {
    let writer = Writer::start(launcher, &change).await?;
    let journal = Journal::begin(&launcher.session, &change).await?;
    let (cause, keep_whole) = match writer.run(&Apply(change.clone())).await {
        Ok(Applied::Whole) => return journal.end(),
        Ok(Applied::Refused(error)) => {
            journal.end()?;
            return Err(error.code.because(format!("nothing was written: {}", error.message)));
        }
        Ok(Applied::Failed(error)) => (error, false),
        Err(error) => (Code::WriteFailed.because(error.message), true),
    };
    match settle(launcher, &journal, change, keep_whole).await {
        Ok(None) => Ok(()),
        Ok(Some(outcome)) => Err(cause.code.because(format!("{}. The write {outcome}", cause.message))),
        Err(error) => Err(Code::WriteFailed.because(format!(
            "{}. It could not be rolled back either: {}. {}",
            cause.message,
            error.message,
            journal.warning()
        ))),
    }
}

/// Ends a journal. Completes "The write …", unless the change turns out to be whole.
async fn settle(
    launcher: &Launcher,
    journal: &Journal,
    change: Change,
    keep_whole: bool,
) -> Result<Option<String>> {
    let undo = Undo { change, keep_whole };
    let outcome = match take_back(launcher, &undo).await? {
        Undone::KeptWhole => None,
        Undone::RolledBack { left } if left.is_empty() => {
            Some("was rolled back, and every file is as before".into())
        }
        Undone::RolledBack { left } => {
            let copies = journal.keep_originals(&undo.change, &left)?;
            Some(format!(
                "was rolled back, but for {}, since something else changed files meanwhile. What they held \
                 before it is in {}",
                some_of(&left),
                copies.display()
            ))
        }
    };
    journal.end().map(|()| outcome)
}

/// Undoing can be repeated, so a writer that dies at it is replaced.
async fn take_back(launcher: &Launcher, undo: &Undo) -> Result<Undone> {
    let attempt = || async { Writer::start(launcher, &undo.change).await?.run(undo).await };
    for _ in 1..UNDO_ATTEMPTS {
        if let Ok(answer) = attempt().await {
            return answer;
        }
    }
    attempt().await?
}

pub async fn recover(launcher: &Arc<Launcher>, allowed: Option<Allowed>) -> Result<Vec<String>> {
    // A write that is under way ends first.
    let turn = Turn::take(&launcher.session).await?;
    let (launcher, may_write) = (launcher.clone(), allowed.is_some());
    let work = async move {
        let mut reports = Vec::new();
        for journal in Journal::touching(&launcher.session) {
            let outcome = async {
                let change = journal.change()?;
                change::check_recorded(&launcher, &change)?;
                settle(&launcher, &journal, change, true).await
            };
            if !may_write || !journal.lies_within(&launcher.session) {
                reports.push(journal.warning());
                continue;
            }
            reports.push(match outcome.await {
                Ok(None) => "An earlier write was cut short after its last file, and is whole.".into(),
                Ok(Some(outcome)) => format!("An earlier write was cut short. It {outcome}."),
                Err(error) => format!("{} Rolling it back failed: {}.", journal.warning(), error.message),
            });
        }
        Ok(reports)
    };
    uninterrupted(turn, allowed, work).await
}

fn some_of(files: &[PathBuf]) -> String {
    let named: Vec<_> = files.iter().take(MAX_NAMED_FILES).map(|file| file.to_string_lossy()).collect();
    match files.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

struct Writer(Provider);

impl Writer {
    async fn start(launcher: &Launcher, change: &Change) -> Result<Self> {
        let policy = policies::named(POLICY).expect("the writer's policy is shipped");
        let mut launch = launcher.prepare(policy, &Default::default(), None, None).await?;
        launch.plan.writes = grant(&launcher.session.roots, change);
        Provider::launch(launcher, policy, None, launch).await.map(Self).map_err(failure)
    }

    /// Returns once the process is gone, so that nothing is written later.
    async fn run<M: Method>(self, job: &M) -> Result<M::Answer> {
        let answer = self.0.rpc.request(M::NAME, job).answer().await;
        self.0.liveness.end(End::Retired);
        self.0.liveness.reaped.notified().await;
        let answer =
            answer.map_err(failure)?.map_err(|refusal| Code::WriteFailed.because(refusal.message))?;
        serde_json::from_str(answer.get()).map_err(|error| Code::WriteFailed.because(error))
    }
}

fn failure(end: End) -> Error {
    match end {
        End::Failed(error) | End::Refused(error) => error,
        End::Retired => Code::WriteFailed.because("the writer was stopped"),
    }
}
