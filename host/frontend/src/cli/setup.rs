//! `glovebox setup`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::setup::{HOSTS, Host, Server};
use anyhow::{Context, Result, ensure};
use authority::{Launch, Programs, settings};
use clap::builder::PossibleValuesParser;
use protocol::RealPath;

use super::install::Install;
use super::{print, say};

/// Where uvx and npx keep what they run.
const RUNNER_CACHES: [&str; 2] = ["archive-v0", "_npx"];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glovebox setup claude-code
  glovebox setup claude-desktop --root ~/code/shop
  glovebox setup codex --remove")]
pub struct Setup {
    /// The host, whose user configuration keeps all its other entries and comments
    #[arg(value_parser = PossibleValuesParser::new(HOSTS.map(|host| host.name)), ignore_case = true)]
    host: String,
    /// Show the entry, and change nothing
    #[arg(long)]
    print: bool,
    /// Take glovebox out of the configuration
    #[arg(long, conflicts_with_all = ["print", "root", "allow_writes"])]
    remove: bool,
    /// Always serve this directory, for a host that names none (repeatable)
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
    /// Let the host's agent apply refactorings
    #[arg(long)]
    allow_writes: bool,
    /// Install no provider
    #[arg(long)]
    offline: bool,
}

impl Setup {
    pub fn run(self) -> Result<ExitCode> {
        let host =
            HOSTS.iter().find(|host| host.name.eq_ignore_ascii_case(&self.host)).context("no such host")?;
        let home = env::home_dir().filter(|home| home.is_absolute());
        let file = host.file(&home.context("there is no home directory. Set HOME")?);
        if self.print {
            say(format!("For {}:", file.display()));
            print(host.snippet(&self.server()?)?.trim())?;
        } else if self.remove {
            let edit = host.edit(&file, None)?;
            let outcome = match edit.changes_anything() {
                true => edit.save().map(|()| "Removed glovebox from")?,
                false => "glovebox is not in",
            };
            say(format!("{outcome} {}", file.display()));
        } else {
            self.add(host, &file)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn add(&self, host: &Host, file: &Path) -> Result<()> {
        let server = self.server()?;
        // A file that cannot be edited fails before the downloads, during which its host may rewrite it.
        host.edit(file, Some(&server))?;
        if !self.offline {
            Install::default().run()?;
        }
        let edit = host.edit(file, Some(&server))?;
        if !edit.changes_anything() {
            say(format!("glovebox is already in {}", file.display()));
            return Ok(());
        }
        edit.save()?;
        say(format!("Added glovebox to {}. Restart {} to load it.", file.display(), host.name));
        if host.needs_root && self.root.is_empty() {
            say(format!(
                "{} may name no project to its servers. If so, run this again with --root DIR.",
                host.name
            ));
        }
        if Path::new(&server.command).iter().any(|step| RUNNER_CACHES.iter().any(|cache| step == *cache)) {
            say(
                "This glovebox lies in a cache. For an entry that outlasts it, install glovebox and run this again.",
            );
        }
        Ok(())
    }

    fn server(&self) -> Result<Server> {
        let mut flags = Vec::new();
        for root in &self.root {
            ensure!(root.is_dir(), "--root {} is not a directory", root.display());
            flags.extend(["--root".into(), text(&std::path::absolute(root)?)?]);
        }
        flags.extend(self.allow_writes.then(|| "--allow-writes".into()));
        // Hosts pass on few variables, and each must find the same providers and daemon as this shell.
        let set = settings::DIRECTORY_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name, settings::variable(name)?)));
        let env = set.map(|(name, dir)| Ok((name.into(), text(&dir)?))).collect::<Result<_>>()?;
        Ok(Server { command: text(&lasting_path()?)?, flags, env })
    }
}

/// A link on `PATH` outlasts an upgrade, where the file that it leads to may not.
fn lasting_path() -> Result<PathBuf> {
    let binary = env::current_exe()?;
    let linked = Programs::outside(Launch::new(Default::default())?.untrusted_dirs()).find("glovebox");
    Ok(linked.filter(|link| link.real_path().ok() == binary.real_path().ok()).unwrap_or(binary))
}

fn text(path: &Path) -> Result<String> {
    let text =
        path.to_str().with_context(|| format!("{} is not UTF-8, so no host can name it", path.display()));
    text.map(String::from)
}
