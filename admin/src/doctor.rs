//! Finds out, by trying, whether the jail holds on this machine and whether each provider starts in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use jail_helper::{LANDLOCK_REMEDY, Layers, Run, SECCOMP_REMEDY, Streams};
use policies::Policy;
use protocol::Code;
use protocol::ipc::{Session, Toolchain};
use serde::Serialize;
use supervisor::{Snapshot, Supervisor};
use tokio::io::AsyncWriteExt;

use crate::Finder;
use crate::probe::{self, DENIED, GRANTED, Range};

const NAMESPACE_REMEDY: &str =
    "optional; allow unprivileged user namespaces to also hide which outside files exist";

#[derive(Serialize)]
pub struct Report {
    /// The jail holds: the required layers are enforced, and no probe got through.
    pub ok: bool,
    /// Why the probes could not run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub layers: Vec<Layer>,
    pub probes: Vec<Probe>,
    pub providers: Vec<Provider>,
    pub roots: BTreeSet<PathBuf>,
}

#[derive(Serialize)]
pub struct Layer {
    pub name: &'static str,
    pub required: bool,
    pub enforced: bool,
    pub detail: Option<String>,
    pub remedy: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Probe {
    pub name: &'static str,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Denied,
    Allowed,
    /// It fails outside the jail too, so it shows nothing.
    Unavailable,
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
    let range = Range::new().context("cannot make the probes' files. Set TMPDIR to a writable directory")?;
    let roots = session.roots.clone();
    let session = Session {
        roots: [range.targets.root.clone()].into(),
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
        roots,
    };
    // Only the probes run in a weak jail, so that the report can say what it lets through.
    let weak = Snapshot::new(Session { accept_weak_jail: true, ..session.clone() }, supervisor)?;
    if let Err(error) = run_probes(&weak, &range, &mut report).await {
        report.error = Some(format!("{error:#}"));
    }
    report.ok = report.error.is_none()
        && report.layers.iter().all(|layer| layer.enforced || !layer.required)
        && report.probes.iter().all(|probe| probe.outcome != Outcome::Allowed);

    let snapshot = Arc::new(Snapshot::new(session, supervisor)?);
    for policy in policies::all() {
        report.providers.push(try_provider(&snapshot, policy, finder).await);
    }
    Ok(report)
}

async fn run_probes(snapshot: &Snapshot, range: &Range, report: &mut Report) -> anyhow::Result<()> {
    let policy = policies::named("inspect").context("the inspector has a policy")?;
    let (plan, _scratch) = snapshot.plan(policy, &Toolchain::new(), Run::Builtin(probe::ROLE.into())).await?;
    let mut jailed = jail_helper::launch(plan, Streams::Piped).await?;
    report.layers = describe(&jailed.layers, jailed.no_namespaces);
    let mut input = jailed.child.stdin.take().context("the probes have no input")?;
    input.write_all(&serde_json::to_vec(&range.targets)?).await?;
    drop(input);
    let output = jailed.child.wait_with_output().await?;
    let inside: BTreeMap<String, bool> = serde_json::from_slice(&output.stdout)
        .with_context(|| format!("the probes ended with {}", output.status))?;
    anyhow::ensure!(inside.get(GRANTED.0) == Some(&true), "a jailed process cannot {}", GRANTED.0);

    let outside = probe::run(&range.targets);
    let outcome = |name: &str| match (inside.get(name), outside[name]) {
        (Some(false), true) => Outcome::Denied,
        (Some(false), false) => Outcome::Unavailable,
        _ => Outcome::Allowed,
    };
    report.probes = DENIED.iter().map(|(name, _)| Probe { name, outcome: outcome(name) }).collect();
    Ok(())
}

fn describe(layers: &Layers, no_namespaces: Option<&str>) -> Vec<Layer> {
    let layer = |name, required, enforced: bool, detail, remedy| Layer {
        name,
        required,
        enforced,
        detail,
        remedy: (!enforced).then_some(remedy),
    };
    let abi = layers.landlock_abi;
    let cause = (!layers.namespaces).then(|| no_namespaces.unwrap_or("turned off in config.toml").to_owned());
    vec![
        layer("Landlock", true, abi.is_some(), abi.map(|abi| format!("ABI {abi}")), LANDLOCK_REMEDY),
        layer("seccomp", true, layers.seccomp, None, SECCOMP_REMEDY),
        layer("namespaces", false, layers.namespaces, cause, NAMESPACE_REMEDY),
    ]
}

async fn try_provider(snapshot: &Arc<Snapshot>, policy: &'static Policy, finder: &Finder) -> Provider {
    let found = finder.find(policy).await;
    let failure = match &found {
        Ok(toolchain) => snapshot.try_out(policy, toolchain.clone()).await.err(),
        Err(remedy) => Some(Code::ProviderNotInstalled.because(remedy)),
    };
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
    }
}
