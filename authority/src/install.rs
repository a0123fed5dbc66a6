//! Installs bundled providers: the hash is checked before anything is unpacked, and a provider appears
//! whole or not at all.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use policies::{Package, Policy, Registry};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

/// Several times the largest pinned archive.
const MAX_ARCHIVE_BYTES: u64 = 256 << 20;

/// One pinned archive.
pub struct Pinned<'a> {
    pub name: &'a str,
    pub version: &'a str,
    /// A wheel's platform tag.
    pub tag: Option<&'a str>,
    pub sha256: &'a str,
}

impl fmt::Display for Pinned<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.version)
    }
}

/// Archives by their SHA-256, so that the bytes that are hashed are the bytes that are unpacked.
#[derive(Default)]
pub struct Archives(BTreeMap<String, Vec<u8>>);

impl Archives {
    /// Gives the file's SHA-256.
    pub fn add(&mut self, file: &Path) -> Result<String> {
        let mut archive = Vec::new();
        let read = File::open(file).and_then(|file| file.take(MAX_ARCHIVE_BYTES).read_to_end(&mut archive));
        read.with_context(|| format!("cannot read {}", file.display()))?;
        let digest = hex::encode(Sha256::digest(&archive));
        self.0.insert(digest.clone(), archive);
        Ok(digest)
    }

    pub fn holds(&self, pin: &Pinned) -> bool {
        self.0.contains_key(pin.sha256)
    }
}

pub fn pinned(policy: &Policy) -> Result<(&Package, Vec<Pinned<'_>>)> {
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

pub fn staging_dir(providers: &Path) -> Result<TempDir> {
    let dir = fs::create_dir_all(providers).and_then(|()| tempfile::tempdir_in(providers));
    dir.with_context(|| {
        format!("cannot write in {}. Set GLOVEBOX_DATA_DIR to a writable directory", providers.display())
    })
}

pub fn unpack(policy: &Policy, archives: &Archives, providers: &Path) -> Result<PathBuf> {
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
        let archive =
            archives.0.get(pin.sha256).with_context(|| format!("no archive has the hash of {pin}"))?;
        for_each_file(package.registry, archive, keep)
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
