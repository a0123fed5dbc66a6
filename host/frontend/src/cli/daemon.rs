//! `glovebox daemon`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use authority::settings;
use protocol::Shown;
use protocol::config::MEGABYTE;
use protocol::ipc::{DaemonStatus, Status, Stop};

use super::print;
use crate::daemon;
use crate::workspace::{running_daemon, start_daemon};

const STOP_WAIT: Duration = Duration::from_secs(10);

#[derive(clap::Subcommand)]
pub enum Daemon {
    /// Start the daemon, unless it is running
    Start {
        /// Stay in the foreground and never idle out, as a service manager expects
        #[arg(long)]
        foreground: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Stop the daemon and its providers
    Stop(Format),
    /// Show its connections, roots, providers, memory and restarts
    Status(Format),
    /// Print its log of launches, root changes and refusals
    Logs,
}

#[derive(clap::Args)]
pub struct Format {
    /// Print the daemon's status as one JSON object
    #[arg(long)]
    json: bool,
}

impl Daemon {
    pub fn keeps_its_own_log(&self) -> bool {
        matches!(self, Self::Start { foreground: true, .. })
    }

    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Start { foreground: true, .. } => {
                let mut options = daemon::options(&settings::config()?);
                options.settings.idle_seconds.0 = u32::MAX;
                ensure!(
                    daemon::run(&options, || {}).await?,
                    "a daemon is already running. Run `glovebox daemon stop` first"
                );
            }
            Self::Start { format, .. } => {
                format.show(&start_daemon(&settings::config()?).await?.ask(Status).await?)?
            }
            Self::Stop(format) => {
                if stop().await? && !format.json {
                    print("The daemon has stopped.")?;
                } else {
                    format.show(&DaemonStatus::default())?;
                }
            }
            Self::Status(format) => format.show(&match running_daemon().await? {
                Some(link) => link.ask(Status).await?,
                None => DaemonStatus::default(),
            })?,
            Self::Logs => print(Shown::block(daemon::read_log(&settings::runtime_dir()?).trim_end()))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns whether one was running.
pub async fn stop() -> anyhow::Result<bool> {
    let Some(link) = running_daemon().await? else { return Ok(false) };
    let stopped = async {
        // It may hang up before it replies.
        let _ = link.ask(Stop).await;
        link.closed().await;
    };
    tokio::time::timeout(STOP_WAIT, stopped).await.context("the daemon has not stopped yet. It first finishes any write that is under way; see `glovebox daemon logs`")?;
    Ok(true)
}

impl Format {
    fn show(&self, status: &DaemonStatus) -> anyhow::Result<()> {
        Ok(print(if self.json { serde_json::to_string(status)? } else { describe(status) })?)
    }
}

fn describe(status: &DaemonStatus) -> String {
    let Some(pid) = status.pid else { return "The daemon is not running.".into() };
    let mut lines = vec![format!(
        "The daemon is running: pid {pid}, {} MB, {} connection(s), {} restart(s).",
        status.memory_bytes / MEGABYTE,
        status.connections,
        status.restarts
    )];
    lines.extend(status.roots.iter().map(|root| format!("root {}", Shown::line(root.display()))));
    for provider in &status.providers {
        let dir = provider.project.as_ref().or(provider.roots.first()).map(|dir| Shown::line(dir.display()));
        lines.push(format!(
            "{:<10} pid {}, {} MB, {} restart(s), {} relaunch(es), in {}",
            provider.name,
            provider.pid,
            provider.memory_bytes / MEGABYTE,
            provider.restarts,
            provider.relaunches,
            dir.unwrap_or_default()
        ));
    }
    lines.join("\n")
}
