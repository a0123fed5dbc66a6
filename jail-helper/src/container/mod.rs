//! What the Windows jail decides, apart from the calls that carry it out, so that every system tests it.

mod access;
pub mod command_line;
pub mod dacl;
mod journal;
mod rights;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use access::{Acls, Held, strip};
use anyhow::{Context, Result, ensure};
pub use journal::{Journal, Record};
use protocol::drive_path::DrivePath;
pub use rights::{Ace, Right};
use sha2::{Digest, Sha256};

use crate::{Plan, Run};

/// What a plan leaves to the machine.
pub struct Host {
    pub executable: DrivePath,
    pub windows_dir: DrivePath,
}

/// A plan in the terms of an AppContainer and a job.
#[derive(Debug)]
pub struct Blueprint {
    /// It fixes the container's identity, which differs wherever the policy or a granted directory does.
    pub name: String,
    pub program: DrivePath,
    pub command_line: String,
    /// Sorted, and each variable ends with a NUL, as does the whole.
    pub environment: String,
    pub working_dir: DrivePath,
    pub scratch: DrivePath,
    pub grants: BTreeMap<DrivePath, BTreeSet<Right>>,
    /// The trees in which all that is not granted must be shut.
    pub guarded: Vec<DrivePath>,
    /// The outermost of the granted paths that outlive the launch.
    pub lasting: BTreeSet<DrivePath>,
    /// The container and its grants are removed as its process ends.
    pub is_one_shot: bool,
    pub max_processes: u32,
    pub max_memory_bytes: u64,
}

pub fn drive_path(path: &Path) -> Result<DrivePath> {
    let text = path.to_str().with_context(|| format!("{} is not Unicode", path.display()))?;
    DrivePath::parse(text).map_err(|refusal| anyhow::anyhow!("{text} {refusal}"))
}

impl Blueprint {
    pub fn new(plan: &Plan, host: &Host) -> Result<Self> {
        let (program, args) = match &plan.run {
            Run::Program { path, args } => (drive_path(path)?, args.clone()),
            Run::Builtin(role) => (host.executable.clone(), vec![crate::ROLE.into(), role.clone()]),
        };
        // Windows would hand a batch file to cmd.exe, which reads arguments as code.
        ensure!(program.to_string().to_lowercase().ends_with(".exe"), "{program} is not an .exe file");

        let scratch = drive_path(&plan.scratch)?;
        let mut grants = BTreeMap::<_, BTreeSet<_>>::new();
        let mut allow = |path: DrivePath, rights: &[Right]| grants.entry(path).or_default().extend(rights);
        let mut granted = BTreeSet::new();
        for (paths, rights) in [
            (&plan.extras.data, &[Right::ReadFile, Right::ReadTree][..]),
            (&plan.extras.code, &[Right::RunFile, Right::RunTree]),
            (&plan.extras.programs, &[Right::RunFile]),
        ] {
            for path in paths {
                granted.insert(drive_path(path)?);
                allow(drive_path(path)?, rights);
            }
        }
        let mut guarded = Vec::new();
        for tree in &plan.trees {
            let root = drive_path(&tree.root)?;
            allow(root.clone(), &[if tree.list { Right::List } else { Right::Enter }]);
            for (entries, right) in [(&tree.dirs, Right::ReadTree), (&tree.files, Right::ReadFile)] {
                for path in beneath(&root, entries) {
                    let on_the_way = std::iter::successors(path.parent(), DrivePath::parent);
                    for dir in on_the_way.take_while(|dir| !tree.list && dir.starts_with(&root)) {
                        allow(dir, &[Right::Enter]);
                    }
                    allow(path, &[right]);
                }
            }
            guarded.extend(tree.list.then(|| root.clone()));
            granted.insert(root);
        }
        for grant in &plan.writes {
            let root = drive_path(&grant.root)?;
            for (entries, right) in [(&grant.dirs, Right::Make), (&grant.files, Right::WriteFile)] {
                for path in beneath(&root, entries) {
                    granted.insert(path.clone());
                    allow(path, &[right]);
                }
            }
        }
        allow(scratch.clone(), &[Right::WriteTree]);
        allow(program.clone(), &[Right::RunFile]);
        granted.insert(program.clone());
        let passing = plan.holder.passing_dir.as_deref().map(drive_path).transpose()?;
        granted.retain(|top| !passing.as_ref().is_some_and(|dir| top.starts_with(dir)));

        // No later process is to inherit a right to write, even from a launch that crashed.
        let is_one_shot = !plan.writes.is_empty();
        let identity = serde_json::to_vec(&(
            &plan.holder.policy,
            &granted,
            &plan.secrets,
            is_one_shot.then_some(&scratch),
        ))?;
        let mut lasting = Vec::from_iter(granted);
        lasting.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Self {
            name: format!("glovebox.{}", hex::encode(&Sha256::digest(identity)[..16])),
            command_line: command_line::join(&program, &args)?,
            environment: environment(plan, &scratch, host)?,
            working_dir: drive_path(&plan.working_dir)?,
            lasting: lasting.into_iter().collect(),
            is_one_shot,
            // The watchdog stops a provider at the limits themselves, and names the cause. These are
            // the backstops, and count memory that is committed but untouched.
            max_processes: if plan.extras.starts_processes { plan.limits.threads } else { 1 },
            max_memory_bytes: plan.limits.memory_mb.bytes() * 2 + (1 << 30),
            program,
            scratch,
            grants,
            guarded,
        })
    }
}

/// An entry whose name Win32 would take for another's gets no grant.
fn beneath(root: &DrivePath, entries: &[PathBuf]) -> impl Iterator<Item = DrivePath> {
    entries.iter().filter_map(|entry| root.join(entry.to_str()?).ok()).filter(|path| path.starts_with(root))
}

fn environment(plan: &Plan, scratch: &DrivePath, host: &Host) -> Result<String> {
    let in_scratch = ["APPDATA", "HOME", "LOCALAPPDATA", "TEMP", "TMP", "TMPDIR", "USERPROFILE"];
    let mut variables = BTreeMap::from(in_scratch.map(|name| (name.to_owned(), format!("{name}={scratch}"))));
    // System libraries do not load without it.
    variables.insert("SYSTEMROOT".into(), format!("SystemRoot={}", host.windows_dir));
    for (name, value) in &plan.extras.environment {
        let is_plain = !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
        ensure!(is_plain, "the variable {name:?} cannot be passed on Windows");
        variables.insert(name.to_uppercase(), format!("{name}={value}"));
    }
    Ok(variables.into_values().map(|variable| variable + "\0").collect::<String>() + "\0")
}

#[cfg(test)]
mod tests;
