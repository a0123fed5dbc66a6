//! Gets the archives of bundled providers. Nothing here is trusted with them: `authority` unpacks only what has a
//! pinned hash.

mod download;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use authority::Programs;
use authority::install::{Archives, pinned, staging_dir, unpack};
use download::{described, download};
use policies::Policy;

/// The providers that come from a pinned package.
pub fn bundled() -> impl Iterator<Item = &'static Policy> {
    policies::all().iter().filter(|policy| policy.package.is_some())
}

pub fn named(name: &str) -> Result<&'static Policy> {
    bundled().find(|policy| policy.name.eq_ignore_ascii_case(name)).with_context(|| {
        let names: Vec<_> = bundled().map(|policy| policy.name.as_str()).collect();
        format!("there is no bundled provider `{name}`. Choose from {}", names.join(", "))
    })
}

/// Downloads and installs a provider, and returns its directory.
pub fn from_registry(policy: &Policy, providers: &Path, programs: &Programs) -> Result<PathBuf> {
    let (package, pins) = pinned(policy)?;
    let work = staging_dir(providers)?;
    let mut archives = Archives::default();
    for file in download(package.registry, &pins, programs, work.path())? {
        archives.add(&file)?;
    }
    if let Some(pin) = pins.iter().find(|pin| !archives.holds(pin)) {
        bail!(
            "what the registry sent for {} {} does not have the pinned SHA-256, {}. Nothing was installed. Check \
             your mirror or proxy",
            pin.name,
            pin.version,
            pin.sha256
        );
    }
    unpack(policy, &archives, providers)
}

/// Installs those of the candidates that these archives belong to.
pub fn from_files(
    candidates: &[&'static Policy],
    files: &[PathBuf],
    providers: &Path,
) -> Result<Vec<(&'static Policy, PathBuf)>> {
    let candidates: Vec<_> =
        candidates.iter().filter_map(|&policy| Some((policy, pinned(policy).ok()?.1))).collect();
    let choices: Vec<_> =
        candidates.iter().map(|(policy, pins)| format!("{} ({})", policy.name, described(pins))).collect();
    let mut archives = Archives::default();
    for file in files {
        let digest = archives.add(file)?;
        ensure!(
            candidates.iter().flat_map(|(_, pins)| pins).any(|pin| pin.sha256 == digest),
            "{} has SHA-256 {digest}, which matches no pinned package. Nothing was installed. Give the archives of {}",
            file.display(),
            choices.join(" or ")
        );
    }
    let mut given = Vec::new();
    for (policy, pins) in &candidates {
        let absent: Vec<_> = pins.iter().filter(|pin| !archives.holds(pin)).collect();
        ensure!(
            absent.is_empty() || absent.len() == pins.len(),
            "the {} provider also takes {}. Nothing was installed. Give each with its own --from",
            policy.name,
            described(absent)
        );
        given.extend(absent.is_empty().then_some(*policy));
    }
    given.into_iter().map(|policy| Ok((policy, unpack(policy, &archives, providers)?))).collect()
}
