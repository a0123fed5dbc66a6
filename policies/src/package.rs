//! The pinned archives that a bundled provider is installed from.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};

use serde::Deserialize;

use crate::Names;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    pub registry: Registry,
    pub version: String,
    /// The entries to install. Those of a platform's archive go side by side in one directory.
    pub unpack: Names,
    #[serde(default)]
    pub platforms: BTreeMap<String, Pin>,
    /// Instead, npm packages for every platform, each unpacked under `node_modules`.
    #[serde(default)]
    pub parts: Vec<Part>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub name: String,
    pub version: String,
    pub sha256: String,
}

impl Package {
    pub fn pin(&self) -> Option<&Pin> {
        self.musl_pin().or_else(|| self.platforms.get(&format!("{OS}-{ARCH}")))
    }

    /// Only a program that would need glibc has one.
    pub(crate) fn musl_pin(&self) -> Option<&Pin> {
        self.platforms.get(&format!("{OS}-{ARCH}-musl")).filter(|_| cfg!(target_env = "musl"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Registry {
    Npm,
    Pypi,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub name: String,
    /// A wheel's platform tag.
    pub tag: Option<String>,
    pub sha256: String,
}
