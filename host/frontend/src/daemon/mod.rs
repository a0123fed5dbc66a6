//! Starts the daemon as a detached process with a log.

mod log;

use std::io::Write;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use authority::settings;
pub use log::read as read_log;
use protocol::config::{self, Config};
use protocol::{Code, Result};
use serde::{Deserialize, Serialize};
use supervisor::RuntimeDir;
use tokio::io::AsyncBufReadExt;

/// The first argument that makes this binary a detached daemon.
pub const ROLE: &str = "supervisor";
const READY: &str = "ready";

/// All that a daemon takes from whoever starts it.
#[derive(Serialize, Deserialize)]
pub struct Options {
    pub runtime_dir: PathBuf,
    pub settings: config::Daemon,
    pub log_level: Option<String>,
}

pub fn log_level() -> Option<String> {
    std::env::var("GLOVEBOX_LOG").ok()
}

pub fn options(config: &Config) -> Options {
    Options { runtime_dir: settings::runtime_path(), settings: config.daemon, log_level: log_level() }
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
    let Some(listener) = supervisor::daemon::listen(&runtime).await? else {
        ready();
        return Ok(false);
    };
    log::start(&runtime, options)?;
    supervisor::daemon::serve(listener, &runtime, options.settings, ready).await.map(|()| true)
}
