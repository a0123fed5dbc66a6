//! The supervisor as a per-user daemon.

mod log;

use std::io::Write;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use jail_helper::Listener;
pub use log::read as read_log;
use protocol::{Code, Result, config};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite};

use crate::{RuntimeDir, Supervisor};

/// The first argument that makes this binary a detached daemon.
pub const ROLE: &str = "supervisor";
const READY: &str = "ready";
/// Keeps a lack of descriptors from becoming a busy loop.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// All that a daemon takes from whoever starts it.
#[derive(Serialize, Deserialize)]
pub struct Options {
    pub runtime_dir: PathBuf,
    pub settings: config::Daemon,
    pub log_level: Option<String>,
}

/// Named for the build, so that two ends always speak one protocol and versions run side by side.
fn endpoint() -> String {
    let build = buildid::build_id().map(|id| hex::encode(&id[..id.len().min(8)])).unwrap_or_default();
    format!("{}-{build}", env!("CARGO_PKG_VERSION"))
}

pub async fn connect(runtime: &RuntimeDir) -> std::io::Result<impl AsyncRead + AsyncWrite + Send + use<>> {
    jail_helper::connect(&runtime.0, &endpoint()).await
}

/// Returns once a daemon of this build is listening, whoever started it.
pub async fn spawn(options: &Options) -> Result<()> {
    let start = async {
        let mut command = tokio::process::Command::from(jail_helper::own_executable());
        command
            .arg(ROLE)
            .arg(serde_json::to_string(options)?)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn()?;
        let mut report = String::new();
        if let Some(stdout) = child.stdout.take() {
            tokio::io::BufReader::new(stdout).read_line(&mut report).await?;
        }
        child.wait().await?;
        std::io::Result::Ok(report.trim().to_owned())
    };
    match start.await.unwrap_or_else(|error| error.to_string()).as_str() {
        READY => Ok(()),
        cause => Err(Code::DaemonUnavailable
            .because(format!("the daemon did not start ({cause}). See `glovebox daemon logs`"))),
    }
}

/// The detached role. It reports on stdout, in one line, whether it is ready.
pub fn main(options: &str) -> ExitCode {
    let report = |line: &str| drop(writeln!(std::io::stdout(), "{line}"));
    let serve = || -> anyhow::Result<()> {
        let options = serde_json::from_str(options)?;
        jail_helper::detach()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(run(&options, || report(READY))).map(drop)
    };
    serve().map_or_else(
        |error| {
            report(&format!("{error:#}"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Serves until stopped or idle. Returns `false` at once if another daemon already does.
pub async fn run(options: &Options, ready: impl FnOnce()) -> anyhow::Result<bool> {
    let runtime = RuntimeDir::open(&options.runtime_dir)?;
    let Some(listener) = Listener::claim(&runtime.0, &endpoint()).await? else {
        ready();
        return Ok(false);
    };
    log::start(&runtime, options)?;
    let supervisor = Supervisor::new(Some(&runtime), options.settings)?;
    let stop_request = jail_helper::stop_request()?;
    tracing::info!(pid = std::process::id(), version = env!("CARGO_PKG_VERSION"), "daemon started");
    ready();

    let accept = async {
        loop {
            match listener.accept().await {
                Ok(stream) => drop(tokio::spawn(supervisor.clone().serve(stream))),
                Err(error) => {
                    tracing::warn!("refused a connection: {error}");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = supervisor.keep_house() => {}
        () = listener.deleted() => tracing::warn!("the socket was deleted"),
        _ = stop_request => {}
    }
    drop(listener);
    supervisor.shut_down().await;
    tracing::info!(pid = std::process::id(), "daemon stopped");
    Ok(true)
}
