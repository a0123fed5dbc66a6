//! `glovebox doctor`.

use std::process::ExitCode;

use crate::doctor::{Outcome, Report, State};
use authority::{JailFlags, Launch};
use protocol::Shown;

use super::{print, terminal};
use crate::workspace::Dialer;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    jail: JailFlags,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let launch = Launch::new(self.jail)?;
        let session = launch.session(&Default::default(), &Default::default());
        let no_root = session.as_ref().err().map(|error| error.message.clone());
        let dialer = Dialer::new(false);
        let supervisor = dialer.own_supervisor(&launch.config)?;
        let session = session.unwrap_or_else(|_| launch.bare_session());
        let finder = launch.finder(&session);
        let report = crate::doctor::examine(session, &supervisor, &finder).await;
        dialer.shut_down().await;
        let report = report?;
        print(if self.json {
            serde_json::to_string(&report)?
        } else {
            terminal::report(&describe(&report, no_root))
        })?;
        Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn describe(report: &Report, no_root: Option<String>) -> String {
    let row = |state: &str, text: String| Shown::line(format!("  {state:<13} {text}")).to_string();
    let suffix = |separator: &str, text: Option<&str>| {
        text.map(|text| format!("{separator}{text}")).unwrap_or_default()
    };
    let verdict =
        if report.ok { "The jail holds on this machine." } else { "The jail does NOT hold on this machine." };
    let mut lines =
        vec![format!("{verdict}{}", Shown::line(suffix(" ", report.error.as_deref()))), "\nLayers".into()];
    for layer in &report.layers {
        let text = format!(
            "{}{}{}",
            layer.name,
            suffix(", ", layer.detail.as_deref()),
            suffix(": ", layer.remedy.as_deref())
        );
        lines.push(row(if layer.enforced { "enforced" } else { "missing" }, text));
    }
    lines.push("\nProbes, each also run outside the jail".into());
    for probe in &report.probes {
        let outcome = match probe.outcome {
            Outcome::Denied => "denied",
            Outcome::Allowed => "ALLOWED",
            Outcome::Unavailable => "unavailable",
        };
        lines.push(row(outcome, probe.name.into()));
    }
    lines.push("\nProviders".into());
    for provider in &report.providers {
        let state = match provider.state {
            State::Ready => "ready",
            State::NotInstalled => "not installed",
            State::Failed => "FAILED",
        };
        lines.push(row(
            state,
            format!(
                "{}{}{}",
                provider.name,
                suffix(" ", provider.version),
                suffix(": ", provider.detail.as_deref())
            ),
        ));
        let found = provider.toolchain.iter().map(|(name, path)| format!("{name}: {}", path.display()));
        let refused =
            provider.refused.iter().map(|path| format!("started without {path}, which is not granted"));
        let passed_over = provider.passed_over.iter().map(|path| {
            format!(
                "the rule for {} grants nothing, since that lies in a root, holds a root or your home, or \
                 is the daemon's own. Name a narrower place",
                path.display()
            )
        });
        lines.extend(
            found
                .chain(provider.lacks.iter().cloned())
                .chain(passed_over)
                .chain(refused)
                .map(|text| row("", format!("  {text}"))),
        );
    }
    lines.push("\nRoots".into());
    let roots = report.roots.iter().map(|root| root.display().to_string()).chain(no_root);
    lines.extend(roots.map(|root| format!("  {}", Shown::line(root))));
    lines.join("\n")
}
