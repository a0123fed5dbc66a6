//! `glovebox install`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use authority::{Launch, Programs, settings};

use super::say;
use crate::install;

#[derive(Default, clap::Args)]
#[command(after_help = "Examples:\n  glovebox install\n  glovebox install python --from ty.whl")]
pub struct Install {
    /// The providers to install [default: all bundled ones]
    #[arg(value_name = "PROVIDER")]
    providers: Vec<String>,
    /// Install a saved .tgz or .whl instead of downloading; repeat for more
    #[arg(long, value_name = "FILE")]
    from: Vec<PathBuf>,
    /// Fail rather than download
    #[arg(long)]
    offline: bool,
}

impl Install {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut wanted =
            self.providers.iter().map(|name| install::named(name)).collect::<anyhow::Result<Vec<_>>>()?;
        if wanted.is_empty() {
            wanted = install::bundled().collect();
        }
        let destination = settings::install_dir()?;
        for (policy, dir) in install::from_files(&wanted, &self.from, &destination)? {
            say(format!("Installed {} in {}", policy.name, dir.display()));
        }
        for policy in wanted.into_iter().filter(|_| self.from.is_empty()) {
            if policy.installed_dir(&settings::provider_dirs()).is_some() {
                say(format!("{} is already installed", policy.name));
                continue;
            }
            ensure!(
                !self.offline,
                "{} is not installed, and --offline forbids a download. Pass --from FILE",
                policy.name
            );
            let programs = Programs::outside(Launch::new(Default::default())?.untrusted_dirs());
            let dir = install::from_registry(policy, &destination, &programs)?;
            say(format!("Installed {} in {}", policy.name, dir.display()));
        }
        Ok(ExitCode::SUCCESS)
    }
}
