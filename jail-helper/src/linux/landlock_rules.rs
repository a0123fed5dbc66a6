//! The Landlock layer: which files can be opened.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope, make_bitflags,
};
use nix::fcntl::{OFlag, open};
use nix::sys::stat::{Mode, fstat};

use super::{Order, open_beneath, open_canonical_dir};
use crate::unix::loader::Linkage;
use crate::{Plan, Run, TreeGrant, WriteGrant};

/// It denies every link and rename across directories, where later ones let a rule allow that.
const MINIMUM_ABI: u8 = 1;
/// The last ABI whose rights were reviewed. Later ones add only what seccomp already denies.
const NEWEST_ABI: u8 = 9;

const READ_FILE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile});
const READ_TREE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir});
const RUN: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | Execute});
const WRITE_FILE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate});
/// No executing, and no links, devices, FIFOs or sockets: the supervisor reads here.
const WRITE_TREE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{
    ReadFile | ReadDir | WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir | Refer
});

/// Listing is for the descriptor that syncs a directory.
const MAKE: BitFlags<AccessFs> =
    make_bitflags!(AccessFs::{ReadDir | WriteFile | MakeReg | MakeDir | RemoveFile | RemoveDir});

/// Returns the ABI in force, or `None` where the kernel offers less than the minimum.
pub fn restrict(order: &Order, linkage: &Linkage) -> Result<Option<u8>> {
    let offered = kernel_abi();
    if offered < MINIMUM_ABI {
        return Ok(None);
    }
    let cap = order.plan.jail.max_landlock_abi.unwrap_or(NEWEST_ABI);
    ensure!(cap >= MINIMUM_ABI, "jail.max_landlock_abi is {cap}; set it to {MINIMUM_ABI} or more");
    let level = offered.min(cap).min(NEWEST_ABI);
    let abi = ABI::from(i32::from(level));

    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(abi))?;
    if !AccessNet::from_all(abi).is_empty() {
        ruleset = ruleset.handle_access(AccessNet::from_all(abi))?;
    }
    // RHEL 9 reports an ABI whose scopes it lacks. seccomp denies all that they would.
    let has_scopes = |scopes| Ruleset::default().scope(scopes).and_then(Ruleset::create).is_ok();
    if !Scope::from_all(abi).is_empty() && has_scopes(Scope::from_all(abi)) {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let mut rules = Rules { ruleset: ruleset.create()?, known: AccessFs::from_all(abi) };

    rules.allow_path(&order.plan.scratch, WRITE_TREE)?;
    rules.allow_path(Path::new("/dev/null"), WRITE_FILE)?;
    if let Run::Program { path, .. } = &order.plan.run {
        rules.allow(open_program(path, &order.plan)?, RUN)?;
    }
    let extras = &order.plan.extras;
    for program in linkage.loaders.iter().chain(&extras.programs) {
        rules.allow_path(program, RUN)?;
    }
    for path in extras.data.iter().chain(&extras.code) {
        rules.allow_path(path, if path.is_dir() { READ_TREE } else { READ_FILE })?;
    }
    for entry in &extras.own_entries {
        // A rule holds for an inode, and /proc makes a new one once nothing has the old one open. So this
        // descriptor stays. It only names the entry, and reads nothing.
        let kept = open(entry, OFlag::O_PATH, Mode::empty())?;
        rules.allow(&kept, if entry.is_dir() { READ_TREE } else { READ_FILE })?;
        std::mem::forget(kept);
    }
    for library in &linkage.libraries {
        rules.allow_path(library, READ_FILE)?;
    }
    for tree in &order.plan.trees {
        rules.allow_tree(tree).with_context(|| format!("cannot grant {}", tree.root.display()))?;
    }
    for grant in &order.plan.writes {
        rules.allow_writes(grant).with_context(|| format!("cannot grant {}", grant.root.display()))?;
    }
    let status = rules.ruleset.restrict_self()?;
    ensure!(status.ruleset == RulesetStatus::FullyEnforced, "Landlock enforces only part of the rules");
    Ok(Some(level))
}

fn kernel_abi() -> u8 {
    const ASK_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory.
    let abi = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_VERSION)
    };
    u8::try_from(abi).unwrap_or(0)
}

struct Rules {
    ruleset: RulesetCreated,
    known: BitFlags<AccessFs>,
}

impl Rules {
    fn allow(&mut self, file: impl std::os::fd::AsFd, access: BitFlags<AccessFs>) -> Result<()> {
        (&mut self.ruleset).add_rule(PathBeneath::new(file, access & self.known))?;
        Ok(())
    }

    /// For paths that no repository controls, whose symlinks are followed.
    fn allow_path(&mut self, path: &Path, access: BitFlags<AccessFs>) -> Result<()> {
        self.allow(PathFd::new(path)?, access)
    }

    fn allow_writes(&mut self, grant: &WriteGrant) -> Result<()> {
        let root = open_canonical_dir(&grant.root)?;
        self.allow_entries(&root, &grant.files, libc::S_IFREG, WRITE_FILE)?;
        self.allow_entries(&root, &grant.dirs, libc::S_IFDIR, MAKE)
    }

    fn allow_tree(&mut self, tree: &TreeGrant) -> Result<()> {
        let root = open_canonical_dir(&tree.root)?;
        if tree.list {
            self.allow(&root, AccessFs::ReadDir.into())?;
        }
        self.allow_entries(&root, &tree.dirs, libc::S_IFDIR, READ_TREE)?;
        self.allow_entries(&root, &tree.files, libc::S_IFREG, READ_FILE)
    }

    /// An entry that has since gone or changed its kind gets no rule; the supervisor hears of it.
    fn allow_entries(
        &mut self,
        root: &OwnedFd,
        entries: &[PathBuf],
        kind: libc::mode_t,
        access: BitFlags<AccessFs>,
    ) -> Result<()> {
        entries
            .iter()
            .filter_map(|entry| open_if(root, entry, kind))
            .try_for_each(|entry| self.allow(entry, access))
    }
}

pub fn open_program(path: &Path, plan: &Plan) -> Result<OwnedFd> {
    let Some(root) = &plan.extras.program_root else {
        return Ok(open(path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty())?);
    };
    open_if(&open_canonical_dir(root)?, path.strip_prefix(root)?, libc::S_IFREG)
        .with_context(|| format!("{} is no longer a regular file", path.display()))
}

fn open_if(root: &OwnedFd, entry: &Path, kind: libc::mode_t) -> Option<OwnedFd> {
    let file = open_beneath(root, entry, OFlag::O_PATH).ok()?;
    (fstat(&file).ok()?.st_mode & libc::S_IFMT == kind).then_some(file)
}
