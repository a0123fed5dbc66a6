//! `glovebox setup`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::setup::{EDITORS, Editor, HOSTS, Host, Plan, Served, Server};
use anyhow::{Context, Result, ensure};
use authority::{Launch, Programs, settings};
use clap::builder::PossibleValuesParser;
use policies::Catalog;
use protocol::{RealPath, Shown};

use super::install::Install;
use super::{print, say};

/// Where uvx and npx keep what they run.
const RUNNER_CACHES: [&str; 2] = ["archive-v0", "_npx"];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glovebox setup claude-code --lsp
  glovebox setup claude-desktop --root ~/code/shop
  glovebox setup neovim --print
  glovebox setup codex --remove")]
pub struct Setup {
    /// The host, whose user configuration keeps all its other entries and comments; or an editor, with --print
    #[arg(value_parser = names(), ignore_case = true)]
    host: String,
    /// Also replace the host's own language servers with jailed ones (claude-code, opencode)
    #[arg(long)]
    lsp: bool,
    /// Show the entry, and change nothing
    #[arg(long)]
    print: bool,
    /// Take glovebox out of the configuration, and put back what --lsp turned off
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

fn names() -> PossibleValuesParser {
    HOSTS.map(|host| host.name).into_iter().chain(EDITORS.map(|editor| editor.name)).into()
}

impl Setup {
    pub fn run(self) -> Result<ExitCode> {
        if let Some(editor) = EDITORS.iter().find(|editor| editor.name.eq_ignore_ascii_case(&self.host)) {
            return self.show_editor(editor).map(|()| ExitCode::SUCCESS);
        }
        let host =
            HOSTS.iter().find(|host| host.name.eq_ignore_ascii_case(&self.host)).context("no such host")?;
        let home = env::home_dir().filter(|home| home.is_absolute());
        let home = home.context("there is no home directory. Set HOME")?;
        if self.print {
            let mut plan = Plan::to_show(host, &home);
            self.fill(&mut plan)?;
            for (file, text) in plan.texts()? {
                say(format!("For {}:", file.display()));
                print(text.trim())?;
            }
        } else if self.remove {
            let mut plan = Plan::to_save(host, &home)?;
            plan.remove()?;
            match plan.save()?.as_slice() {
                [] => say(format!("glovebox is not in {}", listed(&host.files(&home)))),
                files => say(format!("Removed glovebox from {}", listed(files))),
            }
        } else {
            self.add(host, &home)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn show_editor(&self, editor: &Editor) -> Result<()> {
        ensure!(
            self.print,
            "glovebox does not edit the settings of {0}. `glovebox setup {0} --print` shows the lines for them",
            editor.name
        );
        say(format!("For {}:", editor.file));
        print((editor.lines)(&self.server("lsp")?, &served()?).trim())?;
        Ok(())
    }

    /// Returns the host's own language servers that stay on, if glovebox is to be one.
    fn fill(&self, plan: &mut Plan) -> Result<Option<Vec<String>>> {
        let mut server = self.server("serve")?;
        server.flags.extend(self.allow_writes.then(|| "--allow-writes".into()));
        plan.add(&server)?;
        // One that is there already must follow a binary that has moved.
        let has_lsp = self.lsp || plan.has_lsp()?;
        has_lsp.then(|| plan.add_lsp(&self.server("lsp")?, &served()?)).transpose()
    }

    fn add(&self, host: &Host, home: &Path) -> Result<()> {
        let planned = || {
            let mut plan = Plan::to_save(host, home)?;
            self.fill(&mut plan).map(|left_on| (plan, left_on))
        };
        // A file that cannot be edited fails before the downloads, during which its host may rewrite it.
        planned()?;
        if !self.offline {
            Install::default().run()?;
        }
        let (plan, left_on) = planned()?;
        let files = plan.save()?;
        if files.is_empty() {
            say(format!("glovebox is already in {}", listed(&host.files(home))));
        } else {
            say(format!("Added glovebox to {}. Restart {} to load it.", listed(&files), host.name));
        }
        if let Some(names) = left_on.filter(|names| !names.is_empty()) {
            let names = names.join(", ");
            say(format!(
                "These language servers of {} stay on, unjailed: {}.",
                host.name,
                Shown::line(&names)
            ));
        }
        if files.is_empty() {
            return Ok(());
        }
        if host.needs_root && self.root.is_empty() {
            say(format!(
                "{} may name no project to its servers. If so, run this again with --root DIR.",
                host.name
            ));
        }
        if lasting_path()?.iter().any(|step| RUNNER_CACHES.iter().any(|cache| step == *cache)) {
            say(
                "This glovebox lies in a cache. For an entry that outlasts it, install glovebox and run this again.",
            );
        }
        Ok(())
    }

    fn server(&self, role: &'static str) -> Result<Server> {
        let mut flags = Vec::new();
        for root in &self.root {
            ensure!(root.is_dir(), "--root {} is not a directory", root.display());
            flags.extend(["--root".into(), text(&std::path::absolute(root)?)?]);
        }
        // Hosts pass on few variables, and each must find the same providers and daemon as this shell.
        let set = settings::DIRECTORY_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name, settings::variable(name)?)));
        let env = set.map(|(name, dir)| Ok((name.into(), text(&dir)?))).collect::<Result<_>>()?;
        Ok(Server { command: text(&lasting_path()?)?, role, flags, env })
    }
}

fn served() -> Result<Served> {
    let own = Vec::from_iter(settings::policies()?.into_iter().map(|(_, text)| text));
    Ok(Served::of(&Catalog::new(&own)?))
}

fn listed(files: &[PathBuf]) -> String {
    Vec::from_iter(files.iter().map(|file| file.display().to_string())).join(", ")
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
