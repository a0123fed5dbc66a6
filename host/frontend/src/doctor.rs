//! Finds out, by trying, whether the jail holds on this machine and whether each provider starts in it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use authority::Finder;
use jail_helper::Layer;
pub use jail_helper::probe::Outcome;
use jail_helper::probe::{self, Tried};
use policies::Policy;
use protocol::Code;
use protocol::ipc::{Session, Toolchain};
use serde::Serialize;
use supervisor::{ResolvedPolicy, Snapshot, Supervisor};

#[derive(Serialize)]
pub struct Report {
    /// The jail holds: the required layers are enforced, and no probe got through.
    pub ok: bool,
    /// Why the probes could not run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub layers: Vec<Layer>,
    pub probes: Vec<Tried>,
    pub providers: Vec<Provider>,
    pub roots: BTreeSet<PathBuf>,
}

#[derive(Serialize)]
pub struct Provider {
    pub name: &'static str,
    pub version: Option<&'static str>,
    pub state: State,
    pub detail: Option<String>,
    /// What was found of the user's own installation.
    pub toolchain: Toolchain,
    /// The optional parts that were not, each with how to install it.
    pub lacks: Vec<String>,
    /// The last files that a user's own server tried to open beyond its grants, as it started.
    pub refused: Vec<String>,
    /// The rules of a user's own policy that grant nothing under the user's roots.
    pub passed_over: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Ready,
    NotInstalled,
    Failed,
}

/// The user's roots are only listed: probes and providers run on a made-up one.
pub async fn examine(session: Session, supervisor: &Supervisor, finder: &Finder) -> anyhow::Result<Report> {
    let (range, root) = (supervisor.new_scratch()?, supervisor.new_scratch()?);
    let users_session = session.clone();
    let session = Session {
        roots: [root.path().to_path_buf()].into(),
        reads: BTreeSet::new(),
        environment: None,
        fallback_environment: None,
        ..session
    };
    let mut report = Report {
        ok: false,
        error: None,
        layers: Vec::new(),
        probes: Vec::new(),
        providers: Vec::new(),
        roots: users_session.roots.clone(),
    };
    match probe::trial(range.path(), session.config.jail).await {
        Ok(trial) => (report.layers, report.probes) = (trial.layers.0, trial.probes),
        Err(error) => report.error = Some(error.message),
    }
    report.ok = report.error.is_none()
        && report.layers.iter().all(|layer| layer.enforced || !layer.required)
        && report.probes.iter().all(|probe| probe.outcome != Outcome::Allowed);

    let snapshot = supervisor.new_snapshot(session)?;
    for policy in snapshot.launcher.catalog.all() {
        let mut provider = try_provider(&snapshot, policy, finder).await;
        if policy.is_users {
            provider.passed_over =
                ResolvedPolicy::new(policy, &provider.toolchain, &users_session).passed_over();
        }
        report.providers.push(provider);
    }
    Ok(report)
}

async fn try_provider(snapshot: &Snapshot, policy: &'static Policy, finder: &Finder) -> Provider {
    let found = finder.find(policy).await;
    let tried = match &found {
        Ok(toolchain) => supervisor::try_out(snapshot, policy, toolchain.clone()).await,
        Err(remedy) => Err(Code::ProviderNotInstalled.because(remedy)),
    };
    let (failure, refused) = (tried.clone().err(), tried.unwrap_or_default());
    let lacked = policy.toolchain.iter().filter(|need| {
        !need.install.is_empty() && found.as_ref().is_ok_and(|found| !found.contains_key(&need.name))
    });
    let lacks = lacked.map(|need| format!("{} was not found. {}", need.name, need.install)).collect();
    let state = match &failure {
        None => State::Ready,
        Some(error) if error.code == Code::ProviderNotInstalled => State::NotInstalled,
        Some(_) => State::Failed,
    };
    let version = policy.package.as_ref().map(|package| package.version.as_str());
    Provider {
        name: &policy.name,
        version,
        state,
        detail: failure.map(|error| error.message),
        toolchain: found.unwrap_or_default(),
        lacks,
        refused,
        passed_over: Vec::new(),
    }
}
