//! `glovebox grants`, which only Windows needs.

use std::io::{self, IsTerminal};
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use jail_helper::grants;
use protocol::{RealPath, Shown};

use super::{daemon, print, say, terminal};

#[derive(clap::Subcommand)]
pub enum Grants {
    /// Let glovebox add entries for its jails to the permissions in a directory
    Allow {
        /// A root, or a directory that holds several
        dir: PathBuf,
        /// Do not ask, as in CI
        #[arg(long)]
        yes: bool,
    },
    /// Show where that is allowed, and which jails have entries
    List,
    /// Remove those entries, and withdraw the consent
    Revoke {
        #[arg(required_unless_present = "all")]
        dir: Option<PathBuf>,
        /// In every directory, as before uninstalling
        #[arg(long, conflicts_with = "dir")]
        all: bool,
    },
}

impl Grants {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Allow { dir, yes } => {
                let dir = dir.real_path().with_context(|| format!("cannot use {}", dir.display()))?;
                if !yes {
                    confirm(Shown::line(dir.display()))?;
                }
                grants::allow(&dir)?;
                print(format!(
                    "Allowed in {}. `glovebox grants revoke` undoes it.",
                    Shown::line(dir.display())
                ))?;
            }
            Self::List => {
                let journal = grants::journal()?;
                let mut lines: Vec<_> =
                    journal.allowed.iter().map(|dir| format!("allowed in {dir}")).collect();
                for (name, record) in &journal.containers {
                    lines.push(format!("{name}, for {}", record.policy));
                    lines.extend(record.paths.iter().map(|path| format!("  {path}")));
                }
                let text = if lines.is_empty() { "There are no grants.".into() } else { lines.join("\n") };
                print(Shown::block(&text))?;
            }
            Self::Revoke { dir, .. } => {
                // It may have been deleted since.
                let dir = dir.map(|dir| dir.real_path().or_else(|_| path::absolute(dir))).transpose()?;
                // A server takes a file that it can no longer read for an empty one.
                daemon::stop().await?;
                print(format!("Removed the entries of {} jail(s).", grants::revoke(dir.as_deref())?))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn confirm(dir: Shown) -> anyhow::Result<()> {
    ensure!(io::stdin().is_terminal(), "there is no terminal to ask on. Pass --yes to agree");
    say(format!(
        "A jail can read a file only if the file's permissions name that jail. glovebox would add such\n\
         entries to the roots that you analyse in:\n\n  {dir}\n\n\
         They stay until you run `glovebox grants revoke`."
    ));
    ensure!(terminal::agrees("Type yes to allow it")?, "not confirmed; nothing was allowed");
    Ok(())
}
