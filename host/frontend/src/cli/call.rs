//! `glovebox call`.

use std::pin::pin;
use std::process::ExitCode;

use authority::{Programs, settings};
use futures_util::FutureExt;
use policies::Policy;
use protocol::position::without_bom;
use protocol::{Code, Result};

use super::{SupervisorFlags, WriteFlag, print, say, terminal};
use crate::tools::{self, Arguments, Outcome};
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  glovebox call lsp_references '{\"symbol\": \"Cart.add\", \"countOnly\": true}' --json"
)]
pub struct Call {
    /// The tool's name, such as lsp_references
    tool: String,
    /// Its arguments, as one JSON object
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    writes: WriteFlag,
}

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    supervisor: SupervisorFlags,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Call {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let arguments = serde_json::from_str(without_bom(&self.arguments)).map_err(|error| {
            Code::InvalidArgument.because(format!(
                "the arguments must be one JSON object, as in '{{\"symbol\": \"main\"}}': {error}"
            ))
        });
        let workspace = self.flags.supervisor.workspace().allowing_writes(self.writes.allow_writes);
        self.flags.call_in(workspace, &self.tool, arguments).await
    }
}

impl Flags {
    pub async fn call(&self, tool: &str, arguments: Result<Arguments>) -> anyhow::Result<ExitCode> {
        self.call_in(self.supervisor.workspace(), tool, arguments).await
    }

    async fn call_in(
        &self,
        workspace: Workspace,
        tool: &str,
        arguments: Result<Arguments>,
    ) -> anyhow::Result<ExitCode> {
        let (outcome, stop) = {
            let mut stop = pin!(workspace.stop_request()?);
            tokio::select! {
                // The reply to a write lets both complete, and the user should hear what became of it.
                biased;
                outcome = self.answer(&workspace, tool, arguments) => {
                    (Some(outcome.unwrap_or_else(Outcome::from)), stop.now_or_never())
                }
                stop = &mut stop => (None, Some(stop)),
            }
        };
        workspace.shut_down().await;
        let code = outcome.map_or(Ok(ExitCode::FAILURE), |outcome| self.show(&outcome));
        stop.map_or(code, |stop| stop.obey())
    }

    fn show(&self, outcome: &Outcome) -> anyhow::Result<ExitCode> {
        match (self.json, &outcome.error) {
            (true, _) => print(&outcome.object)?,
            (false, None) => print(terminal::answer(&outcome.text))?,
            (false, Some(_)) => say(&outcome.text),
        }
        Ok(if outcome.error.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    /// Installs each bundled provider that the answer turns out to need.
    async fn answer(
        &self,
        workspace: &Workspace,
        tool: &str,
        arguments: Result<Arguments>,
    ) -> Result<Outcome> {
        let (tool, arguments) = (tools::find(tool, &[])?, arguments?);
        let mut installable: Vec<_> =
            crate::install::bundled().filter(|_| !self.supervisor.offline).collect();
        loop {
            let outcome = terminal::with_progress(async |progress| {
                tools::run(workspace, tool, arguments.clone(), progress, &Default::default()).await
            })
            .await;
            let lacked = installable.iter().position(|policy| outcome.lacks(policy));
            let Some(policy) = lacked.map(|index| installable.remove(index)) else { return Ok(outcome) };
            say(format!("glovebox: installing the {} provider", policy.name));
            let programs = Programs::outside(workspace.launch()?.untrusted_dirs());
            if let Err(error) = crate::install::from_registry(policy, &settings::install_dir()?, &programs) {
                let failure = format!("the {} provider could not be installed: {error:#}", policy.name);
                if outcome.error.is_some() {
                    return Err(Code::ProviderNotInstalled.because(failure));
                }
                say(format!("glovebox: {failure}"));
                return Ok(outcome);
            }
        }
    }
}

impl Outcome {
    /// Without a stand-in there may still be an answer, which names it as a gap.
    fn lacks(&self, policy: &Policy) -> bool {
        let (error, gaps) = (policy.not_installed(), self.object["gaps"].as_array().into_iter().flatten());
        let mut reasons =
            gaps.filter_map(|gap| gap["reason"].as_str()).chain(self.error.as_ref().map(|own| &*own.message));
        self.error.as_ref() == Some(&error)
            || (policy.principal().is_some() && reasons.any(|reason| reason.contains(&error.message)))
    }
}
