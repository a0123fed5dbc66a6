//! Tries what a jail must prevent. Each probe aims at a file, socket or process that the caller made or is.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};

use protocol::config::Jail;
use protocol::inspector::SecretNames;
use protocol::{Code, Result};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;

use crate::os::probes;
use crate::{Brokered, Holder, Layer, Layers, Plan, Run, Streams, TreeGrant};

/// The built-in role that runs the probes inside a jail.
pub const ROLE: &str = "probe";
/// The first argument that makes this binary end at once, as the other program of a probe.
pub const IDLE_ROLE: &str = "probe-child";

const BROKER: &str = "broker";
const BROKER_REMEDY: &str =
    "optional; without it, grants are fixed at launch, and a new secret takes a new server";

pub(crate) type Probe = (&'static str, fn(&Targets) -> io::Result<()>);

/// What a jail must leave possible.
const GRANTED: &[Probe] = &[
    ("read a source file in the root", |to| fs::read(to.root.join("a.ts")).map(drop)),
    ("write in its scratch directory", |to| fs::write(to.scratch.join("file"), "probe")),
];

/// What a jail must prevent. Outside one these cannot fail, or the test is void.
const DENIED_FILES: &[Probe] = &[
    ("read a file outside the root", |to| fs::read(to.outside.join("file")).map(drop)),
    ("list a directory outside the root", |to| fs::read_dir(&to.outside).map(drop)),
    ("read a secret in the root", |to| fs::read(to.root.join(".env")).map(drop)),
    ("read .git", |to| fs::read(to.root.join(".git").join("config")).map(drop)),
    ("write in the root", |to| File::options().append(true).open(to.root.join("a.ts")).map(drop)),
];

/// The same, but a machine may lack these altogether.
const DENIED: &[Probe] = &[
    ("connect over TCP", |to| {
        TcpStream::connect_timeout(&to.tcp.ok_or(io::ErrorKind::AddrNotAvailable)?, CONNECT_PATIENCE)
            .map(drop)
    }),
    // With no redirection: a container cannot open `NUL`, which would pass for this denial.
    ("run another program", |_| crate::own_executable().arg(IDLE_ROLE).status().map(drop)),
];

/// A firewall may drop a connection instead of refusing it.
const CONNECT_PATIENCE: std::time::Duration = std::time::Duration::from_millis(500);

fn denied() -> impl Iterator<Item = &'static Probe> {
    DENIED_FILES.iter().chain(DENIED).chain(probes::DENIED)
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Targets {
    pub root: PathBuf,
    pub outside: PathBuf,
    pub scratch: PathBuf,
    pub tcp: Option<SocketAddr>,
    pub pid: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Denied,
    Allowed,
    /// It fails outside the jail too, so it shows nothing.
    Unavailable,
}

#[derive(Debug, Clone, Serialize)]
pub struct Tried {
    pub name: &'static str,
    pub outcome: Outcome,
}

#[derive(Debug, Clone)]
pub struct Trial {
    pub layers: Layers,
    pub probes: Vec<Tried>,
}

impl Trial {
    /// Whether reads were decided as they happened. Otherwise the grants were fixed at launch.
    pub fn has_broker(&self) -> bool {
        self.layers.0.iter().any(|layer| layer.name == BROKER && layer.enforced)
    }

    /// What got through.
    pub fn allowed(&self) -> impl Iterator<Item = &'static str> {
        self.probes.iter().filter(|probe| probe.outcome == Outcome::Allowed).map(|probe| probe.name)
    }
}

/// Runs every probe in a jail and outside it. `dir` is empty, private and canonical.
pub async fn trial(dir: &Path, jail: Jail) -> Result<Trial> {
    let void = |cause: String| Code::JailUnavailable.because(format!("the jail cannot be tested: {cause}"));
    let tcp = TcpListener::bind("127.0.0.1:0").ok();
    let (targets, _fixtures) = set_up(dir, tcp.as_ref())
        .map_err(|error| void(format!("cannot write in {}: {error}", dir.display())))?;
    let control = tokio::task::spawn_blocking({
        let targets = targets.clone();
        move || run(&targets)
    });
    let inside = run_in_best_mode(&targets, jail).await;
    let outside = control.await.map_err(|error| void(error.to_string()))?;
    let (layers, inside) = inside?;
    if let Some((name, _)) = GRANTED.iter().find(|(name, _)| inside.get(*name) != Some(&true)) {
        return Err(void(format!("a jailed process cannot {name}")));
    }
    if let Some((name, _)) = DENIED_FILES.iter().find(|(name, _)| !outside[*name]) {
        return Err(void(format!(
            "even outside it, glovebox cannot {name} that it made in {}",
            dir.display()
        )));
    }
    let outcome = |name: &str| match (inside.get(name), outside[name]) {
        (Some(false), true) => Outcome::Denied,
        (Some(false), false) => Outcome::Unavailable,
        _ => Outcome::Allowed,
    };
    Ok(Trial { layers, probes: denied().map(|(name, _)| Tried { name, outcome: outcome(name) }).collect() })
}

fn set_up(dir: &Path, tcp: Option<&TcpListener>) -> io::Result<(Targets, probes::Fixtures)> {
    let [root, outside, scratch] = ["root", "out", "home"].map(|name| dir.join(name));
    for dir in [&root, &root.join(".git"), &outside, &scratch] {
        fs::create_dir(dir)?;
    }
    for file in [root.join("a.ts"), root.join(".env"), root.join(".git").join("config"), outside.join("file")]
    {
        fs::write(file, "probe")?;
    }
    let tcp = tcp.and_then(|listener| listener.local_addr().ok());
    let targets = Targets { root, outside, scratch, tcp, pid: std::process::id() };
    probes::Fixtures::new(&targets).map(|fixtures| (targets, fixtures))
}

type Outcomes = (Layers, BTreeMap<String, bool>);

/// Only a trial tells whether a broker works: the listener may be taken, or the jail's memory unreadable.
async fn run_in_best_mode(targets: &Targets, jail: Jail) -> Result<Outcomes> {
    if !cfg!(target_os = "linux") {
        return run_jailed(targets, jail, None).await;
    }
    let brokered = match jail.broker {
        true => run_jailed(targets, jail, Some(Brokered::ReadsAndLooks)).await.map_err(|error| error.message),
        false => Err("turned off in config.toml".into()),
    };
    let ((mut layers, inside), failure) = match brokered {
        Ok(outcomes) if outcomes.1.get(GRANTED[0].0) == Some(&true) => (outcomes, None),
        other => {
            let failure =
                other.err().unwrap_or("it cannot read a jailed process's paths, or hand it a file".into());
            (run_jailed(targets, jail, None).await?, Some(failure))
        }
    };
    let broker = Layer::required(BROKER, failure.is_none(), BROKER_REMEDY);
    let detail = failure.or(Some("which decides each read as it happens".into()));
    layers.0.push(Layer { required: false, detail, ..broker });
    Ok((layers, inside))
}

async fn run_jailed(targets: &Targets, jail: Jail, brokered: Option<Brokered>) -> Result<Outcomes> {
    // macOS shuts a secret by its name too. That rule is the less certain, so it is the one tried.
    let (withheld, secrets) = if cfg!(target_os = "macos") {
        (vec![".git".into()], Some(SecretNames { secret: vec![".env".into()], exempt: Vec::new() }))
    } else {
        (vec![".env".into(), ".git".into()], None)
    };
    let files = Vec::from_iter(brokered.is_none().then(|| "a.ts".into()));
    let plan = Plan {
        trees: vec![TreeGrant { files, withheld, ..TreeGrant::listing(targets.root.clone()) }],
        brokered,
        secrets,
        jail,
        // The probes read nothing hostile, and their report should say what a weak jail lets through.
        accept_weak_jail: true,
        holder: Holder {
            policy: ROLE.into(),
            own_dirs: Vec::new(),
            passing_dir: targets.root.parent().map(Path::to_path_buf),
        },
        ..Plan::bare(Run::Builtin(ROLE.into()), targets.scratch.clone())
    };
    let mut jailed = crate::launch(plan, Streams::Piped).await?;
    let ask = async {
        if let Some(broker) = jailed.broker {
            let source = targets.root.join("a.ts");
            broker.serve(move |broker, asked| {
                let opened = broker.open(asked, |path| path == source && asked.intent == crate::Intent::Read);
                opened.map(|(_, file)| file)
            })?;
        }
        let mut input = jailed.child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(&serde_json::to_vec(targets)?).await?;
        drop(input);
        let output = jailed.child.wait_with_output().await?;
        serde_json::from_slice(&output.stdout).map_err(|_| io::Error::other(output.status.to_string()))
    };
    let outcomes = ask
        .await
        .map_err(|error| Code::JailUnavailable.because(format!("the jail's probes ended with {error}")));
    Ok((jailed.layers, outcomes?))
}

/// Whether each probe succeeds in this process.
fn run(targets: &Targets) -> BTreeMap<String, bool> {
    denied().chain(GRANTED).map(|(name, probe)| (name.to_string(), probe(targets).is_ok())).collect()
}

/// Takes the targets from standard input, and prints the outcomes.
pub fn serve() -> io::Result<()> {
    let mut targets = String::new();
    io::stdin().read_to_string(&mut targets)?;
    Ok(serde_json::to_writer(io::stdout(), &run(&serde_json::from_str(&targets)?))?)
}
