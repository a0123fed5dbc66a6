//! `glovebox authorize`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::ensure;
use protocol::Shown;

use super::{say, terminal};
use authority::authorization::Note;

#[derive(clap::Args)]
pub struct Authorize {
    /// The authorizationRequestId that the host was given
    id: String,
}

impl Authorize {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        // An agent's shell tool seldom has a terminal, so it cannot confirm by accident.
        ensure!(
            io::stdin().is_terminal(),
            "only a person can confirm this. Run the command in your own terminal"
        );
        let note = Note::read(&self.id)?;
        say(format!(
            "An agent asks glovebox to read this directory:\n\n  {}\n",
            Shown::line(note.root.display())
        ));
        let agrees = terminal::agrees("Type yes to allow it until that agent disconnects")?;
        ensure!(agrees, "not confirmed; nothing was granted");
        Note::approve(&self.id)?;
        say("Confirmed. The agent can now call lsp_authorize_workspace_root again.");
        Ok(ExitCode::SUCCESS)
    }
}
