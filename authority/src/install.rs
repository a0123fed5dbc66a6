//! Installs bundled providers: the hash is checked before anything is unpacked, and a provider appears
//! whole or not at all.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use policies::{Package, Policy, Registry};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::Programs;
use crate::download::{Pinned, described, download};

/// Several times the largest pinned archive.
const MAX_ARCHIVE_BYTES: u64 = 256 << 20;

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

/// Archives by their SHA-256.
type Archives = BTreeMap<String, Vec<u8>>;

/// Downloads and installs a provider, and returns its directory.
pub fn from_registry(policy: &Policy, providers: &Path, programs: &Programs) -> Result<PathBuf> {
    let (package, pins) = pinned(policy)?;
    let work = staging_dir(providers)?;
    let mut archives = Archives::new();
    for file in download(package.registry, &pins, programs, work.path())? {
        let archive = read(&file)?;
        archives.insert(sha256(&archive), archive);
    }
    if let Some(pin) = pins.iter().find(|pin| !archives.contains_key(pin.sha256)) {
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
    let mut archives = Archives::new();
    for file in files {
        let archive = read(file)?;
        let digest = sha256(&archive);
        ensure!(
            candidates.iter().flat_map(|(_, pins)| pins).any(|pin| pin.sha256 == digest),
            "{} has SHA-256 {digest}, which matches no pinned package. Nothing was installed. Give the archives of {}",
            file.display(),
            choices.join(" or ")
        );
        archives.insert(digest, archive);
    }
    let mut given = Vec::new();
    for (policy, pins) in &candidates {
        let absent: Vec<_> = pins.iter().filter(|pin| !archives.contains_key(pin.sha256)).collect();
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

fn pinned(policy: &Policy) -> Result<(&Package, Vec<Pinned<'_>>)> {
    let package = policy.package.as_ref().context("only a bundled provider can be installed")?;
    let own = package.pin().map(|pin| Pinned {
        name: &pin.name,
        version: &package.version,
        tag: pin.tag.as_deref(),
        sha256: &pin.sha256,
    });
    let parts = package.parts.iter().map(|part| Pinned {
        name: &part.name,
        version: &part.version,
        tag: None,
        sha256: &part.sha256,
    });
    let pins: Vec<_> = own.into_iter().chain(parts).collect();
    ensure!(!pins.is_empty(), "the {} provider has no build for this platform", policy.name);
    Ok((package, pins))
}

/// The bytes that are hashed are the bytes that are unpacked.
fn read(file: &Path) -> Result<Vec<u8>> {
    let mut archive = Vec::new();
    let read = File::open(file).and_then(|file| file.take(MAX_ARCHIVE_BYTES).read_to_end(&mut archive));
    read.with_context(|| format!("cannot read {}", file.display()))?;
    Ok(archive)
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn staging_dir(providers: &Path) -> Result<TempDir> {
    let dir = fs::create_dir_all(providers).and_then(|()| tempfile::tempdir_in(providers));
    dir.with_context(|| {
        format!("cannot write in {}. Set GLOVEBOX_DATA_DIR to a writable directory", providers.display())
    })
}

/// `archives` holds each of the policy's pins.
fn unpack(policy: &Policy, archives: &Archives, providers: &Path) -> Result<PathBuf> {
    let (package, pins) = pinned(policy)?;
    let staged = staging_dir(providers)?;
    let program = policy.program.as_ref().map(|program| Path::new(&program.file.0));
    for pin in pins {
        let place = |entry: &Path| {
            if package.parts.is_empty() {
                return entry.file_name().map(PathBuf::from);
            }
            let steps = entry.components().skip(1).filter(|step| matches!(step, Component::Normal(_)));
            Some(Path::new("node_modules").join(pin.name).join(steps.collect::<PathBuf>()))
        };
        let keep = |entry: &str, content: &mut dyn Read| -> io::Result<()> {
            let Some(name) = place(entry.as_ref()).filter(|_| package.unpack.matches_text(entry)) else {
                return Ok(());
            };
            let path = staged.path().join(&name);
            path.parent().map(fs::create_dir_all).transpose()?;
            io::copy(content, &mut jail_helper::create_file(&path, program == Some(&name))?).map(drop)
        };
        for_each_file(package.registry, &archives[pin.sha256], keep)
            .with_context(|| format!("cannot unpack into {}", providers.display()))?;
    }

    let destination = policy.install_dir(providers).context("a package has a directory")?;
    let is_installed = || policy.installed_dir(&[providers.to_path_buf()]).is_some();
    if fs::rename(staged.path(), &destination).is_err() && !is_installed() {
        // What is in the way lacks its program, so it is no install that another process just made.
        fs::remove_dir_all(&destination)
            .and_then(|()| fs::rename(staged.path(), &destination))
            .with_context(|| format!("cannot replace {}", destination.display()))?;
    }
    Ok(destination)
}

fn for_each_file(
    registry: Registry,
    archive: &[u8],
    visit: impl Fn(&str, &mut dyn Read) -> io::Result<()>,
) -> Result<()> {
    match registry {
        Registry::Npm => {
            for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
                let mut entry = entry?;
                if entry.header().entry_type().is_file() {
                    let path = entry.path()?.into_owned();
                    visit(&path.to_string_lossy(), &mut entry)?;
                }
            }
        }
        Registry::Pypi => {
            let mut wheel = zip::ZipArchive::new(Cursor::new(archive))?;
            for index in 0..wheel.len() {
                let mut entry = wheel.by_index(index)?;
                if let Some(path) = entry.enclosed_name().filter(|_| entry.is_file()) {
                    visit(&path.to_string_lossy(), &mut entry)?;
                }
            }
        }
    }
    Ok(())
}
