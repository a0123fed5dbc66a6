//! Turns a plan into a profile for macOS's sandbox. It calls nothing, so every system tests it.
//!
//! The text is made of constants and numbers alone. Paths and patterns travel beside it as parameters,
//! which the sandbox never parses.

mod names;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{Plan, Run, TreeGrant, WriteGrant};

const BASE: &str = include_str!("base.sb");

/// A rule for one operation outranks a rule for its family, so reading is always spelled this way.
const READ: &str = "allow file-read-data";
const HIDE: &str = "deny file-read-data";
const LOAD: &str = "allow file-read-data file-map-executable";
const RUN: &str = "allow file-read-data file-map-executable process-exec";
const OVERWRITE: &str = "allow file-read-data file-write-data";
const MAKE: &str = "allow file-write-create file-write-data file-write-unlink";

const FORK: &str = "(allow process-fork)\n";
/// The sandbox cannot feign a lock, so one that a policy would have ignored is real.
const LOCKS: &str = "(when (defined? 'file-lock) (allow file-lock))\n";
const NO_LOCKS: &str = "(when (defined? 'file-lock) (deny file-lock))\n";
const NO_SOCKET_PAIRS: &str = "(deny syscall-unix (syscall-number 135)) ; socketpair\n";
/// Rules name paths, so what may be removed could be moved to where it may be read.
const NO_MOVES: &str =
    "(deny syscall-unix (syscall-number 128 223 465 488)) ; rename, exchangedata, renameat, renameatx_np\n";

const FILES: &str = "(vnode-type REGULAR-FILE)";
const DIRS: &str = "(vnode-type DIRECTORY)";
const GIT: &str = r#"(regex #"/[.][gG][iI][tT](/|$)")"#;

#[derive(Debug)]
pub struct Profile {
    pub text: String,
    pub parameters: Vec<(String, String)>,
}

/// Text that holds nothing of a path but its parameter's name.
#[derive(Clone)]
struct Filter(String);

impl Profile {
    /// `libraries` are those that the programs load, apart from the system's.
    pub fn new(plan: &Plan, libraries: &[PathBuf]) -> Result<Self> {
        let mut profile = Self { text: BASE.into(), parameters: Vec::new() };
        for tree in &plan.trees {
            profile.grant_tree(tree)?;
        }
        let extras = &plan.extras;
        for path in &extras.data {
            profile.grant(READ, "subpath", whole(path)?)?;
        }
        for path in extras.code.iter().chain(libraries) {
            profile.grant(LOAD, "subpath", whole(path)?)?;
        }
        // After every grant that could reach them.
        profile.withhold(plan)?;
        let own = match &plan.run {
            Run::Program { path, .. } => Some(path),
            Run::Builtin(_) => None,
        };
        for program in own.into_iter().chain(&extras.programs) {
            profile.grant(RUN, "literal", whole(program)?)?;
        }
        let switches = [
            (extras.starts_processes, FORK),
            (extras.ignores_file_locks, LOCKS),
            (!extras.ignores_file_locks, NO_LOCKS),
            (!extras.socket_pairs, NO_SOCKET_PAIRS),
            (!plan.writes.is_empty(), NO_MOVES),
        ];
        profile.text.extend(switches.into_iter().filter_map(|(applies, rule)| applies.then_some(rule)));
        for grant in &plan.writes {
            profile.grant_writes(grant)?;
        }
        let scratch = profile.filter("subpath", whole(&plan.scratch)?)?;
        profile.rule(READ, &scratch);
        profile.let_make(&scratch);
        Ok(profile)
    }

    fn grant_tree(&mut self, tree: &TreeGrant) -> Result<()> {
        let root = self.filter("subpath", whole(&tree.root)?)?;
        // One denial for each secret keeps the profile far smaller than a grant for each of its neighbours.
        if !tree.withheld.is_empty() {
            self.rule(READ, &root);
            return Ok(());
        }
        if tree.list {
            self.rule(READ, &root.only(DIRS));
        }
        for (entries, reach) in [(&tree.dirs, "subpath"), (&tree.files, "literal")] {
            entries.iter().try_for_each(|entry| self.grant(READ, reach, beneath(&tree.root, entry)?))?;
        }
        Ok(())
    }

    fn withhold(&mut self, plan: &Plan) -> Result<()> {
        for tree in &plan.trees {
            for entry in &tree.withheld {
                self.grant(HIDE, "subpath", beneath(&tree.root, entry)?)?;
            }
        }
        // Those are what the supervisor has seen. The rest shuts `.git` or a secret from the moment that it appears.
        let Some(secrets) = &plan.secrets else { return Ok(()) };
        let roots = plan.trees.iter().map(|tree| self.filter("subpath", whole(&tree.root)?));
        let roots = roots.collect::<Result<Vec<_>>>()?;
        for root in &roots {
            self.rule(HIDE, &root.only(GIT));
        }
        let Some(patterns) = names::Patterns::of(secrets) else { return Ok(()) };
        let (secret, exempt) =
            (self.filter("regex", patterns.secret)?, self.filter("regex", patterns.exempt)?);
        for root in &roots {
            self.rule(
                HIDE,
                &Filter(format!("(require-all {} {FILES} {} (require-not {}))", root.0, secret.0, exempt.0)),
            );
        }
        Ok(())
    }

    fn grant_writes(&mut self, grant: &WriteGrant) -> Result<()> {
        for file in &grant.files {
            self.grant(OVERWRITE, "literal", beneath(&grant.root, file)?)?;
            // The writer opens a file through its directory.
            self.grant(READ, "literal", beneath(&grant.root, file.parent().unwrap_or(file))?)?;
        }
        for dir in &grant.dirs {
            let dir = self.filter("subpath", beneath(&grant.root, dir)?)?;
            self.rule(READ, &dir.only(DIRS));
            self.let_make(&dir);
        }
        Ok(())
    }

    /// No symlinks, devices, FIFOs or sockets: the supervisor reads here.
    fn let_make(&mut self, dir: &Filter) {
        self.rule(MAKE, &dir.only(FILES));
        self.rule(MAKE, &dir.only(DIRS));
    }

    fn grant(&mut self, action: &'static str, reach: &'static str, path: String) -> Result<()> {
        self.filter(reach, path).map(|filter| self.rule(action, &filter))
    }

    fn rule(&mut self, action: &'static str, filter: &Filter) {
        self.text.extend(["(", action, " ", &filter.0, ")\n"]);
    }

    fn filter(&mut self, kind: &'static str, value: String) -> Result<Filter> {
        // It would end the parameter early, and so widen the rule.
        ensure!(!value.contains('\0'), "{value:?} holds a NUL character");
        let name = format!("P{}", self.parameters.len());
        let filter = Filter(format!("({kind} (param \"{name}\"))"));
        self.parameters.push((name, value));
        Ok(filter)
    }
}

impl Filter {
    fn only(&self, kind: &'static str) -> Self {
        Self(format!("(require-all {} {kind})", self.0))
    }
}

/// The sandbox compares resolved paths as text, so a denial spelled any other way would match nothing.
fn whole(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
    let is_plain = |steps: &str| steps.split('/').all(|step| !matches!(step, "" | "." | ".."));
    ensure!(text == "/" || text.strip_prefix('/').is_some_and(is_plain), "{text:?} is not a canonical path");
    Ok(text.into())
}

fn beneath(root: &Path, relative: &Path) -> Result<String> {
    if relative.as_os_str().is_empty() {
        return whole(root);
    }
    let mut path = std::ffi::OsString::from(whole(root)?.trim_end_matches('/'));
    path.push("/");
    path.push(relative);
    whole(path.as_ref())
}

#[cfg(test)]
mod tests;
