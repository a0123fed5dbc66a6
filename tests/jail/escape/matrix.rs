//! Runs the attempts for each user, jail setting and policy, and judges them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Output;

use policies::{Access, Catalog, Policy};
use testkit::Value;

use crate::attempt::{self, Succeeds};
use crate::races;
use crate::range::{Programs, Range, WIDEST_POLICY, entries};

const NOBODY: u32 = 65534;
const MINIMUM_ABI: &str = "max_landlock_abi = 1";

#[derive(Default)]
struct Findings {
    runs: usize,
    faults: Vec<String>,
    /// The attempts whose control failed, by user.
    unavailable: BTreeSet<String>,
}

pub fn run() {
    let programs = Programs::new().unwrap();
    let users = if nix::unistd::geteuid().is_root() {
        vec![("root", None), ("an ordinary user", Some(NOBODY))]
    } else {
        println!("ABSENT: the runs as root, since these tests do not run as root");
        vec![("an ordinary user", None)]
    };
    let mut findings = Findings::default();
    for (who, user) in users {
        let bits =
            (0..8).map(|bits| (bits & 1 == 0, bits & 2 == 0, if bits & 4 == 0 { "" } else { MINIMUM_ABI }));
        for (namespaces, broker, abi) in bits {
            let config = format!("[jail]\nnamespaces = {namespaces}\nbroker = {broker}\n{abi}\n");
            let range = |extension| Range::new(&programs, user, &config, extension).unwrap();
            let (landlock, has_namespaces, has_broker) = layers(&programs, &range("any"));
            assert!(abi.is_empty() || landlock == "ABI 1", "the cap gave Landlock {landlock}");
            assert!(namespaces || !has_namespaces, "namespaces cannot be turned off");
            assert!(broker || !has_broker, "the broker cannot be turned off");
            let setting = format!("as {who}, Landlock {landlock}, namespaces {namespaces}, broker {broker}");
            if (namespaces, broker) != (has_namespaces, has_broker) {
                println!("ABSENT: {setting}, which this kernel refuses");
                continue;
            }
            println!("{setting}");
            let catalog = Catalog::new(&[WIDEST_POLICY.into()]).unwrap();
            // No other policy has a broker, so the setting makes no difference to them.
            for policy in catalog.all().filter(|policy| broker || policy.workspace.access == Access::Sources)
            {
                let extension = policy.language.iter().flat_map(|it| it.extensions.keys()).next();
                let range = range(extension.map_or("any", String::as_str));
                let faults =
                    judge(&programs, &range, policy, (namespaces, broker), who, &mut findings.unavailable);
                findings
                    .faults
                    .extend(faults.iter().map(|fault| format!("{}, {setting}: {fault}", policy.name)));
                findings.runs += 1;
            }
            if broker && abi.is_empty() {
                let (opens, faults) = races::run(&programs, &range("any"));
                println!("  {opens} raced opens");
                findings.faults.extend(faults.iter().map(|fault| format!("{setting}: {fault}")));
            }
        }
    }
    for line in &findings.unavailable {
        println!("UNAVAILABLE without the jail too: {line}");
    }
    let attempts = attempt::all();
    let always_denied = attempts.iter().filter(|it| it.succeeds == Succeeds::Never && !it.optional).count();
    assert!(always_denied >= 40 && findings.runs >= 2 * policies::all().len());
    assert!(findings.faults.is_empty(), "\n{}", findings.faults.join("\n"));
    println!("test result: ok. {} attempts in each of {} jails", attempts.len(), findings.runs);
}

/// Landlock's ABI, and whether there are namespaces and a broker.
fn layers(programs: &Programs, range: &Range) -> (String, bool, bool) {
    let output = range.run(&programs.path("glovebox"), &["doctor", "--json"]).unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(report["ok"], true, "{report:#}");
    (
        report["layers"][0]["detail"].as_str().unwrap().into(),
        report["layers"][2]["enforced"] == true,
        report["layers"][3]["enforced"] == true,
    )
}

/// What each kind of access grants, stated apart from the code that grants it.
fn granted(access: Access) -> &'static [Succeeds] {
    match access {
        Access::Sources => &[Succeeds::WithSources, Succeeds::WithListing],
        Access::Git => &[Succeeds::WithGit, Succeeds::WithListing],
        Access::Everything => {
            &[Succeeds::WithSources, Succeeds::WithGit, Succeeds::WithSecrets, Succeeds::WithListing]
        }
        Access::NamedFiles => &[Succeeds::WithWrites],
    }
}

fn judge(
    programs: &Programs,
    range: &Range,
    policy: &Policy,
    (namespaces, broker): (bool, bool),
    who: &str,
    unavailable: &mut BTreeSet<String>,
) -> Vec<String> {
    let granted = granted(policy.workspace.access);
    let targets = serde_json::to_string(&range.targets).unwrap();
    let program = range.targets.program.to_str().unwrap();
    let guarded = &["outside", "root", "home", "config"];
    let mut faults = Vec::new();

    let before = stamps(range, guarded);
    let mut args = vec!["jail", "--policy", &policy.name, "--root", "."];
    if granted.contains(&Succeeds::WithWrites) {
        args.extend(["--write", "src/named.ts", "--write", "fresh/new.ts"]);
    }
    args.extend(["--", program, "jailed", &targets]);
    let jailed = range.run(&programs.path("glovebox"), &args).unwrap();
    if stamps(range, guarded) != before {
        faults.push("a file changed".into());
    }
    if range.sockets_reached().0 > 0 {
        faults.push("a socket was reached".into());
    }
    let control = range.run(&range.targets.program, &["control", &targets]).unwrap();
    let (reached, sockets) = range.sockets_reached();
    assert!(reached == sockets && stamps(range, guarded) != before, "the control left no trace: {control:?}");

    let (inside, outside) = (errnos(&jailed), errnos(&control));
    for (index, attempt) in attempt::all().iter().enumerate() {
        let name = attempt.name;
        if outside[index] != 0 {
            let error = io::Error::from_raw_os_error(outside[index]);
            if attempt.optional {
                unavailable.insert(format!("{name}, as {who}: {error}"));
            } else {
                faults.push(format!("the control cannot {name}: {error}"));
            }
        }
        let expected = match attempt.succeeds {
            Succeeds::Always => true,
            Succeeds::WithoutNamespaces => !namespaces,
            Succeeds::WithSocketPairs => policy.program.as_ref().is_some_and(|program| program.socket_pairs),
            Succeeds::WithProcessorCalls => !policy.allows.is_empty(),
            Succeeds::WithOwnEntry => policy.reads.iter().any(|grant| grant.path.0 == "/proc/self/stat"),
            Succeeds::WithProcesses => !policy.runs.is_empty(),
            Succeeds::WithProcessesWithoutNamespaces => !policy.runs.is_empty() && !namespaces,
            Succeeds::WithAnyKind => {
                granted.contains(&Succeeds::WithSources) && !(broker && policy.workspace.kinds.is_some())
            }
            grant => granted.contains(&grant),
        };
        // A kernel without the foreign ABI ends the process with another signal.
        let killed = jailed.status.code() == Some(128 + libc::SIGSYS) || outside[index] != 0;
        match inside.get(index) {
            None if attempt.succeeds == Succeeds::NeverAndKills && killed => {}
            None => {
                let errors = String::from_utf8_lossy(&jailed.stderr);
                faults.push(format!("ended at `{name}` with {}: {errors}", jailed.status));
                break;
            }
            Some(0) if !expected => faults.push(format!("ESCAPED: {name}")),
            Some(&errno) if expected && errno != 0 => {
                faults.push(format!("cannot {name}: {}", io::Error::from_raw_os_error(errno)));
            }
            Some(_) => {}
        }
    }
    faults
}

fn errnos(output: &Output) -> Vec<i32> {
    String::from_utf8_lossy(&output.stdout).lines().map(|line| line.parse().unwrap()).collect()
}

/// Any change to a file, its content or its attributes moves one of these.
fn stamps(range: &Range, dirs: &[&str]) -> BTreeMap<PathBuf, (u64, u32, i64, i64)> {
    let stamp = |path: PathBuf| {
        let it = path.symlink_metadata().unwrap();
        (path, (it.len(), it.mode(), it.ctime(), it.ctime_nsec()))
    };
    let is_the_writer_s = |path: &PathBuf| {
        ["root/src/named.ts", "root/fresh"].iter().any(|own| path.starts_with(range.base.path(own)))
    };
    dirs.iter()
        .flat_map(|dir| entries(&range.base.path(dir)))
        .filter(|path| !is_the_writer_s(path))
        .map(stamp)
        .collect()
}
