//! Runs a tool against the present snapshot, again if the files, the roots or the daemon change under it.
//! One that may have written is never run again.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use analysis::{Backend, Context, Place};
use futures_util::future::BoxFuture;
use messages::git::UserSettings;
use protocol::ipc::{Ending, Reply, Request, Toolchain};
use protocol::retry::Retries;
use protocol::{Code, Error, Result};
use tokio::time::Instant;

use super::arguments::FOCUS;
use crate::lock;
use crate::tools::{Arguments, Outcome, Registration, Toolset};
use crate::workspace::{Attached, Progress, Workspace, git_settings};

/// After this many, an answer is given with the changing files as a gap.
const MAX_RETRIES_FOR_EDITS: usize = 2;

pub struct Caller {
    pub attached: Arc<Attached>,
    pub progress: Progress,
    pub missing_layers: Mutex<BTreeSet<String>>,
}

impl Backend for Caller {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply>> {
        Box::pin(async {
            let reply = self.attached.link.send(request, self.progress.clone()).await?;
            lock(&self.missing_layers).extend(reply.missing_layers.iter().cloned());
            Ok(reply)
        })
    }

    fn progress(&self, message: String) {
        drop(self.progress.as_ref().map(|progress| progress.send(message)));
    }

    fn find_toolchain<'a>(&'a self, language: &'a str) -> BoxFuture<'a, Result<Toolchain, String>> {
        Box::pin(self.attached.finder.find_for(language))
    }

    fn git_settings(&self, repository: &Path) -> UserSettings {
        git_settings::of(repository)
    }

    fn repository_around(&self, dir: &Path) -> Option<std::path::PathBuf> {
        dir.ancestors().find(|dir| dir.join(".git").exists()).map(Into::into)
    }
}

pub async fn run(
    workspace: &Workspace,
    tool: &Registration,
    arguments: Arguments,
    progress: Progress,
    retries: &Retries,
) -> Outcome {
    let mut recovered = Vec::new();
    let outcome = until_settled(workspace, tool, arguments, progress, retries, &mut recovered).await;
    outcome.unwrap_or_else(Outcome::from).telling(&recovered)
}

async fn until_settled(
    mut workspace: &Workspace,
    tool: &Registration,
    arguments: Arguments,
    progress: Progress,
    retries: &Retries,
    recovered: &mut Vec<String>,
) -> Result<Outcome> {
    let arguments = (tool.adapt)((tool.schema)().check(arguments)?)?;
    if (tool.writes)(&arguments) && !workspace.allows_writes {
        return Err(Error::writes_disabled());
    }
    let deadline = Instant::now() + workspace.launch()?.config.limits.answer_seconds.duration();
    let mut failure = Code::NoWorkspaceRoot.because("the roots kept changing. Call again");
    let (mut is_first, earlier) = (true, retries.used());
    while std::mem::take(&mut is_first) || retries.allow_another() {
        let attached = match workspace.attach().await {
            Err(error)
                if error.code == Code::NoWorkspaceRoot
                    && !(tool.needs_root)(&arguments)
                    && retries.used() == earlier =>
            {
                workspace = workspace.rootless()?;
                continue;
            }
            Err(error) if error.code == Code::DaemonUnavailable => {
                failure = error;
                continue;
            }
            other => other?,
        };
        let caller =
            Arc::new(Caller { attached, progress: progress.clone(), missing_layers: Mutex::default() });
        let (outcome, files_changed) = match begin(&caller, deadline, &place_in(&arguments), recovered).await
        {
            Ok(mut cx) => {
                let Some(outcome) = once(&mut cx, tool, arguments.clone()).await else {
                    failure = Code::ProviderFailed
                        .because("secrets kept appearing while the providers worked. Call again");
                    continue;
                };
                (Outcome { wrote: cx.may_have_written(), ..outcome }, cx.files_changed())
            }
            Err(error) => (error.into(), false),
        };
        let may_repeat = retries.used() - earlier < MAX_RETRIES_FOR_EDITS && Instant::now() < deadline;
        if outcome.wrote {
            return Ok(outcome.warn_of(&lock(&caller.missing_layers)));
        } else if !caller.attached.link.is_open() {
            failure = outcome.error.unwrap_or(failure);
        } else if workspace.is_current(&caller.attached) && !(files_changed && may_repeat) {
            return Ok(outcome.warn_of(&lock(&caller.missing_layers)));
        }
    }
    Err(failure)
}

/// No answer is given from half a write.
pub async fn begin(
    caller: &Arc<Caller>,
    deadline: Instant,
    place: &Place,
    recovered: &mut Vec<String>,
) -> Result<Context> {
    let fresh = || Context::begin(caller.clone(), caller.attached.memo.clone(), deadline, place);
    let cx = fresh().await?;
    let Some(mut reports) = analysis::recover(&cx).await else { return Ok(cx) };
    reports.retain(|report| !recovered.contains(report));
    recovered.extend(reports);
    fresh().await
}

/// `None` if a provider may have read a secret meanwhile.
async fn once(cx: &mut Context, tool: &Registration, mut arguments: Arguments) -> Option<Outcome> {
    if let Some(dir) = arguments.remove(FOCUS).as_ref().and_then(|dir| dir.as_str())
        && let Err(error) = cx.focus_on(dir.as_ref()).await
    {
        return Some(error.into());
    }
    let noted = cx.collect(async |cx| (tool.run)(cx, arguments).await).await;
    let quoted = match noted.value() {
        // A scan's findings are the warning, and no later failure may hide that a write was made.
        Ok(answer) if tool.belongs_to != Toolset::Scan && !cx.may_have_written() => answer.body.as_str(),
        _ => "",
    };
    match analysis::end_quoting(cx, quoted).await {
        Ok((Ending::Void, _)) => None,
        Ok((Ending::Undisturbed | Ending::Changed, warning)) => {
            let (answer, gaps) = noted.split(cx);
            Some(answer.and_then(|answer| Ok(answer.finish(gaps, warning?))).unwrap_or_else(Outcome::from))
        }
        Err(error) => Some(error.into()),
    }
}

/// The place that a tool's arguments name, if they have those of a place.
fn place_in(arguments: &Arguments) -> Place {
    let text = |key: &str| arguments.get(key)?.as_str();
    let number = |key: &str| arguments.get(key)?.as_u64()?.try_into().ok();
    Place {
        file: text("file").filter(|_| !arguments.contains_key(FOCUS)).map(Into::into),
        line: number("line"),
        column: number("column"),
        symbol: text("symbol").map(Into::into),
    }
}
