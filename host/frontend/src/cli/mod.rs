//! The command line. Results go to standard output, and all else to standard error.

mod authorize;
mod call;
mod daemon;
mod doctor;
mod gate;
#[cfg(windows)]
mod grants;
mod install;
mod jail;
mod manual;
mod setup;
mod shortcuts;
mod terminal;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use authority::JailFlags;
use clap::{Parser, Subcommand};
use protocol::Shown;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::mcp;
use crate::workspace::Workspace;

const EXAMPLES: &str = "\
Examples:
  glovebox refs Cart.add               every use of a method
  glovebox def src/app.ts:12:8         where the name at a position is defined
  glovebox call lsp_diagnostics        the compiler's errors in this directory
  glovebox gate --base origin/main     whether this branch is safe to hand to an agent
  glovebox setup claude-code           give these tools to an agent";

/// Code intelligence for untrusted repositories, from inside a kernel jail
#[derive(Parser)]
#[command(name = "glovebox", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP on standard input and output
    #[command(
        after_help = "Examples:\n  glovebox serve\n  glovebox serve --root ~/code/shop --toolsets lsp,repo"
    )]
    Serve(Serve),
    /// Be an editor's language server on standard input and output, for every language
    #[command(after_help = "Examples:\n  glovebox lsp\n  glovebox lsp --root ~/code/shop")]
    Lsp(Lsp),
    /// Run one tool, exactly as MCP would
    Call(call::Call),
    #[command(flatten)]
    Shortcut(shortcuts::Shortcut),
    /// Judge whether a repository or a change is safe to hand to an agent
    Gate(gate::Gate),
    /// Start, stop or inspect the daemon that hosts share
    #[command(subcommand)]
    #[command(after_help = "Example:\n  glovebox daemon status")]
    Daemon(daemon::Daemon),
    /// Test the jail and the providers on this machine
    #[command(after_help = "Example:\n  glovebox doctor --json")]
    Doctor(doctor::Doctor),
    /// Add glovebox to an MCP host
    Setup(setup::Setup),
    /// Install the pinned language servers
    Install(install::Install),
    /// Confirm a host's request to add a root
    #[command(after_help = "Example:\n  glovebox authorize ID   with the id that the agent shows")]
    Authorize(authorize::Authorize),
    /// Allow, list or remove the entries that let a jail read your files
    #[cfg(windows)]
    #[command(subcommand)]
    Grants(grants::Grants),
    /// Run a program under a provider's policy
    Jail(jail::Jail),
    #[command(flatten)]
    Manual(manual::Manual),
}

#[derive(clap::Args)]
struct Serve {
    #[command(flatten)]
    supervisor: SupervisorFlags,
    #[command(flatten)]
    flags: mcp::Flags,
    #[command(flatten)]
    writes: WriteFlag,
}

#[derive(clap::Args)]
struct Lsp {
    #[command(flatten)]
    supervisor: SupervisorFlags,
    /// Changes nothing; some editors add it to every server's command
    #[arg(long)]
    stdio: bool,
}

#[derive(clap::Args)]
struct WriteFlag {
    /// Let refactorings apply their diffs, and git_init make a repository
    #[arg(long)]
    allow_writes: bool,
}

#[derive(clap::Args)]
struct SupervisorFlags {
    #[command(flatten)]
    jail: JailFlags,
    /// Run the supervisor in this process
    #[arg(long)]
    no_daemon: bool,
    /// Never download a missing provider
    #[arg(long)]
    offline: bool,
}

impl SupervisorFlags {
    fn workspace(&self) -> Workspace {
        Workspace::new(self.jail.clone(), !self.no_daemon)
    }
}

pub fn main() -> ExitCode {
    // The usual codes for bad usage and for a failure are verdicts of the gate.
    let is_gate = std::env::args_os().nth(1).is_some_and(|name| name == "gate");
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) if is_gate && error.use_stderr() => {
            let _ = error.print();
            return gate::BLOCKED.into();
        }
        Err(error) => error.exit(),
    };
    if !matches!(&command, Command::Daemon(daemon) if daemon.keeps_its_own_log()) {
        log_to_stderr();
    }
    // One thread: a provider dies with the thread that started it.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(command));
        // A read of standard input may still be blocked.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        say(format!("glovebox: {}", Shown::block(&format!("{error:#}"))));
        if is_gate { gate::BLOCKED.into() } else { ExitCode::FAILURE }
    })
}

async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(Serve { supervisor, flags, writes }) => {
            let workspace = Arc::new(supervisor.workspace().allowing_writes(writes.allow_writes));
            let served = mcp::serve(workspace.clone(), flags).await;
            workspace.shut_down().await;
            served?.map_or(Ok(ExitCode::SUCCESS), |stop| stop.obey())
        }
        Command::Lsp(lsp) => crate::editor::serve(lsp.supervisor.workspace()).await,
        Command::Call(call) => call.run().await,
        Command::Shortcut(shortcut) => shortcut.run().await,
        Command::Gate(gate) => gate.run().await,
        Command::Daemon(daemon) => daemon.run().await,
        Command::Doctor(doctor) => doctor.run().await,
        Command::Setup(setup) => setup.run(),
        Command::Manual(manual) => manual.run(),
        Command::Install(install) => install.run(),
        Command::Authorize(authorize) => authorize.run(),
        #[cfg(windows)]
        Command::Grants(grants) => grants.run().await,
        Command::Jail(jail) => jail.run().await,
    }
}

fn log_to_stderr() {
    let level = crate::daemon::log_level().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::WARN);
    // At its finer levels rmcp logs whole messages, and with them the repository's text.
    let filter = Targets::new().with_default(level).with_target("rmcp", level.min(LevelFilter::ERROR));
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).without_time().with_target(false);
    tracing_subscriber::registry().with(lines).with(filter).init();
}

/// A closed pipe is the reader's choice, and no failure.
fn print(text: impl std::fmt::Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

fn say(text: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{text}");
}
