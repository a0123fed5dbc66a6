//! `glovebox jail`.

use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use authority::{JailFlags, Launch, Programs};
use jail_helper::{Run, Streams};
use policies::Access;
use protocol::RealPath;

use super::say;
use crate::workspace::Dialer;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glovebox jail --policy typescript --root . -- cat .env")]
pub struct Jail {
    /// The policy to run under, such as typescript or python
    #[arg(long, value_name = "NAME")]
    policy: String,
    #[command(flatten)]
    jail: JailFlags,
    /// Under the write policy, a source file that the change would rewrite or make; repeat for more
    #[arg(long = "write", value_name = "FILE")]
    writes: Vec<PathBuf>,
    /// The program and its arguments. Like the provider, it can start only what the policy names
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Jail {
    pub async fn run(mut self) -> anyhow::Result<ExitCode> {
        let launch = Launch::new(self.jail)?;
        let session = launch.session(&Default::default(), &Default::default())?;
        let finder = launch.finder(&session);
        let policy = finder.catalog.named(&self.policy).with_context(|| {
            let names: Vec<_> = finder.catalog.all().map(|policy| policy.name.as_str()).collect();
            format!("there is no policy `{}`. Choose from {}", self.policy, names.join(", "))
        })?;
        let name = self.command.remove(0);
        let found = if name.contains(std::path::is_separator) {
            Some(Path::new(&name).into())
        } else {
            Programs::outside(launch.untrusted_dirs()).find(&name)
        };
        let found =
            found.with_context(|| format!("`{name}` is not on PATH outside the workspace. Give its path"))?;
        let path = found.real_path().with_context(|| format!("cannot run {name}"))?;

        let supervisor = Dialer::new(false).own_supervisor(&launch.config)?;
        let toolchain = finder.find(policy).await.unwrap_or_else(|remedy| {
            say(format!("glovebox: the toolchain's grants are left out: {remedy}"));
            Default::default()
        });
        let snapshot = supervisor.new_snapshot(session)?;
        let (launcher, run) = (&snapshot.launcher, Run::Program { path, args: self.command });
        let mut launch = supervisor::prepare_stand_in(&snapshot, policy, &toolchain, run).await?;
        if !self.writes.is_empty() {
            anyhow::ensure!(policy.workspace.access == Access::NamedFiles, "--write needs --policy write");
            let files: Vec<_> = self.writes.iter().map(path::absolute).collect::<Result<_, _>>()?;
            launch.plan.writes = supervisor::write_grants(launcher, &files)?;
        }
        let mut jailed = launcher.launch(launch.plan, launch.reads, Streams::Inherited).await?;
        for layer in launcher.missing_layers() {
            say(format!("glovebox: weak jail: running without {layer}"));
        }
        let status = jailed.child.wait().await?;
        Ok(ExitCode::from(jail_helper::exit_code(status)))
    }
}
