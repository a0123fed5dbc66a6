//! Policies that serve another's language in some projects, and what a policy may take from a root.

use std::path::PathBuf;

use serde::Deserialize;

use crate::{Policy, Reason, Template};

/// The variable that holds the file of a [`WorkspaceCopy`].
pub const WORKSPACE_COPY: &str = "workspace_copy";

/// A project's own installation of a server. It counts only where the user has allowed that.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceCopy {
    /// Relative to a directory under a root.
    pub package: PathBuf,
    /// Relative to where the package really lies. `${pin}` is the name of this platform's pinned package.
    pub file: Template,
    /// The file runs in the program's place. It must be linked statically.
    #[serde(default)]
    pub is_program: bool,
    pub reason: Reason,
}

/// Files built into this binary, which a launch puts in the scratch directory.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scripts {
    Bridge,
}

impl Scripts {
    /// Each name with its text.
    pub fn files(self) -> &'static [(&'static str, &'static str)] {
        macro_rules! bridge {
            ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../jailed/bridge/", $name)))),*] };
        }
        match self {
            Self::Bridge => bridge! {
                "astro.mjs", "compiler.mjs", "completion.mjs", "components.mjs", "diagnostics.mjs", "embedded.mjs",
                "files.mjs", "fixes.mjs", "kit.mjs", "main.mjs", "mappings.mjs", "mdx.mjs", "modules.mjs",
                "rename.mjs", "requests.mjs", "scripts.mjs", "svelte.mjs", "symbols.mjs", "text.mjs", "wire.mjs"
            },
        }
    }
}

impl Policy {
    /// The policy whose language this one serves in some projects.
    pub fn principal(&self) -> Option<&'static Policy> {
        crate::named(self.language.as_ref()?.stands_in_for.as_ref()?)
    }
}
