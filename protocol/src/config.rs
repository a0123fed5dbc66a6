//! The user's configuration file, with its defaults. `docs/configuration.md` explains each key.

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub const MEGABYTE: u64 = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub version: Version,
    pub limits: Limits,
    pub secrets: Secrets,
    pub jail: Jail,
    pub files: Files,
    pub daemon: Daemon,
    pub gate: Gate,
}

/// The version of a stored file's format. There is only one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            1 => Ok(Self),
            _ => Err(format!("this glovebox reads version 1, not {number}; upgrade glovebox")),
        }
    }
}

impl From<Version> for u32 {
    fn from(_: Version) -> u32 {
        1
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Seconds(pub u32);

impl Seconds {
    pub fn duration(self) -> Duration {
        Duration::from_secs(self.0.into())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Megabytes(pub u32);

impl Megabytes {
    pub fn bytes(self) -> u64 {
        u64::from(self.0) * MEGABYTE
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub answer_seconds: Seconds,
    pub busy_seconds: Seconds,
    pub stalled_seconds: Seconds,
    pub authorization_seconds: Seconds,
    pub guard_seconds: Seconds,
    pub memory_mb: Megabytes,
    pub scratch_mb: Megabytes,
    pub stderr_mb: Megabytes,
    pub frame_mb: Megabytes,
    pub file_mb: Megabytes,
    pub threads: u32,
    pub open_files: u32,
    pub tree_entries: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            answer_seconds: Seconds(45),
            busy_seconds: Seconds(120),
            stalled_seconds: Seconds(10),
            authorization_seconds: Seconds(300),
            guard_seconds: Seconds(30),
            memory_mb: Megabytes(4096),
            scratch_mb: Megabytes(256),
            stderr_mb: Megabytes(16),
            frame_mb: Megabytes(32),
            file_mb: Megabytes(16),
            threads: 512,
            open_files: 2000,
            tree_entries: 2_000_000,
        }
    }
}

/// File name patterns that change the built-in list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    pub extra: Vec<String>,
    pub exempt: Vec<String>,
    /// Files and directories that tools show although git ignores them. The secret list still applies.
    pub show_ignored: Vec<String>,
}

/// No key can take the jail below its guarantees.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Jail {
    pub namespaces: bool,
    /// Without it, grants are fixed at launch.
    pub broker: bool,
    pub max_landlock_abi: Option<u8>,
}

impl Default for Jail {
    fn default() -> Self {
        Self { namespaces: true, broker: true, max_landlock_abi: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    /// Directories to watch in one root before falling back to rescans.
    pub max_watches: u32,
}

impl Default for Files {
    fn default() -> Self {
        Self { max_watches: 500_000 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Daemon {
    pub idle_seconds: Seconds,
    pub provider_idle_seconds: Seconds,
    pub memory_budget_mb: Megabytes,
    pub log_mb: Megabytes,
}

impl Default for Daemon {
    fn default() -> Self {
        Self {
            idle_seconds: Seconds(900),
            provider_idle_seconds: Seconds(900),
            memory_budget_mb: Megabytes(8192),
            log_mb: Megabytes(2),
        }
    }
}

/// What a scan uses where neither its caller nor its policy chooses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    pub mode: Mode,
    pub sensitivity: Sensitivity,
}

/// Moves only warnings: a higher one reports more of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sensitivity {
    Low,
    #[default]
    Medium,
    High,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Strict,
    /// No finding changes the verdict. What went unexamined still does.
    Advisory,
}

/// Gives an enum without fields the words that it is serialized as.
#[macro_export]
macro_rules! display_as_serialized {
    ($($name:ty),*) => {
        $(impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        })*
    };
}

display_as_serialized!(Mode, Sensitivity);
