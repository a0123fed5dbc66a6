//! `glovebox completions` and `glovebox man`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::{Cli, print};

#[derive(clap::Subcommand)]
pub enum Manual {
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  glovebox completions fish > ~/.config/fish/completions/glovebox.fish"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each command
    #[command(after_help = "Examples:\n  glovebox man | man -l -\n  glovebox man ~/.local/share/man/man1")]
    Man {
        /// Where to write the pages
        dir: Option<PathBuf>,
    },
}

impl Manual {
    pub fn run(self) -> Result<ExitCode> {
        let mut text = Vec::new();
        match self {
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut Cli::command(), "glovebox", &mut text)
            }
            Self::Man { dir: None } => clap_mangen::Man::new(Cli::command()).render(&mut text)?,
            Self::Man { dir: Some(dir) } => {
                let written = std::fs::create_dir_all(&dir)
                    .and_then(|()| clap_mangen::generate_to(Cli::command(), &dir));
                return written
                    .map(|()| ExitCode::SUCCESS)
                    .with_context(|| format!("cannot write in {}", dir.display()));
            }
        }
        print(String::from_utf8(text)?.trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}
