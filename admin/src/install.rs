//! Installs bundled providers: the hash is checked before anything is unpacked, and a provider appears
//! whole or not at all.

use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use policies::{Package, Pin, Policy, Registry};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::Programs;
use crate::download::download;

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

/// Downloads and installs a provider, and returns its directory.
pub fn from_registry(policy: &Policy, providers: &Path, programs: &Programs) -> Result<PathBuf> {
    let (package, pin) = pinned(policy)?;
    let work = staging_dir(providers)?;
    let archive = read(&download(package, pin, programs, work.path())?)?;
    let digest = sha256(&archive);
    ensure!(
        digest == pin.sha256,
        "the registry sent a {} {} with SHA-256 {digest}, not the pinned {}. Nothing was installed. Check your \
         mirror or proxy",
        pin.name,
        package.version,
        pin.sha256
    );
    unpack(policy, package, &archive, providers)
}

/// Installs whichever of the candidates has this archive's hash.
pub fn from_file(
    candidates: &[&'static Policy],
    file: &Path,
    providers: &Path,
) -> Result<(&'static Policy, PathBuf)> {
    let archive = read(file)?;
    let digest = sha256(&archive);
    let mut wanted = Vec::new();
    for &policy in candidates {
        let (package, pin) = pinned(policy)?;
        if pin.sha256 == digest {
            return Ok((policy, unpack(policy, package, &archive, providers)?));
        }
        wanted.push(format!("{} {} ({})", pin.name, package.version, pin.sha256));
    }
    bail!(
        "{} has SHA-256 {digest}, which matches no pinned package. Nothing was installed. Give the archive of {}",
        file.display(),
        wanted.join(" or ")
    )
}

fn pinned(policy: &Policy) -> Result<(&Package, &Pin)> {
    let package = policy.package.as_ref().and_then(|package| Some((package, package.pin()?)));
    package.with_context(|| format!("the {} provider has no build for this platform", policy.name))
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

fn unpack(policy: &Policy, package: &Package, archive: &[u8], providers: &Path) -> Result<PathBuf> {
    let staged = staging_dir(providers)?;
    let program = policy.program.as_ref().map(|program| Path::new(&program.file.0));
    let keep = |entry: &str, content: &mut dyn Read| -> io::Result<()> {
        let Some(name) = Path::new(entry).file_name().filter(|_| package.unpack.matches_text(entry)) else {
            return Ok(());
        };
        let mut file = jail_helper::create_file(&staged.path().join(name), program == Some(name.as_ref()))?;
        io::copy(content, &mut file).map(drop)
    };
    for_each_file(package.registry, archive, keep)
        .with_context(|| format!("cannot unpack into {}", providers.display()))?;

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
