//! The optional layer: a filesystem that holds only what is granted, and no network.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};
use libc::{MOUNT_ATTR_NOEXEC, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sched::{CloneFlags, unshare};
use nix::sys::stat::{Mode, fstat};
use nix::unistd::{chdir, getgid, getuid, pivot_root};

use super::landlock_rules::open_program;
use super::{Order, open_canonical_dir};
use crate::Run;
use crate::unix::loader::Linkage;

const DATA: u64 = MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOEXEC;
const CODE: u64 = MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY;
const WRITABLE: u64 = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC;
const NONE: Option<&str> = None;

pub fn enter(order: &Order, linkage: &Linkage) -> Result<()> {
    let (uid, gid) = (getuid(), getgid());
    let flags = CloneFlags::CLONE_NEWUSER
        | CloneFlags::CLONE_NEWNS
        | CloneFlags::CLONE_NEWNET
        | CloneFlags::CLONE_NEWIPC;
    unshare(flags).context("cannot create a user namespace")?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{uid} {uid} 1")).context("cannot map the user")?;
    fs::write("/proc/self/gid_map", format!("{gid} {gid} 1")).context("cannot map the group")?;
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)?;

    // Every source is copied before the new root covers the scratch directory, where it is built.
    let mounts = copy_granted(order, linkage)?;
    let new_root = &order.plan.scratch;
    mount(Some("tmpfs"), new_root, Some("tmpfs"), MsFlags::MS_NOSUID | MsFlags::MS_NOEXEC, Some("mode=755"))?;
    for (path, source) in &mounts {
        attach(source, &new_root.join(path.strip_prefix("/")?))
            .with_context(|| format!("cannot mount {}", path.display()))?;
    }
    chdir(new_root)?;
    pivot_root(".", ".")?;
    umount2(".", MntFlags::MNT_DETACH)?;
    for (link, target) in &order.plan.extras.links {
        // This fails where the link came with a directory that was mounted.
        let _ = link.parent().map(fs::create_dir_all);
        let _ = std::os::unix::fs::symlink(target, link);
    }
    Ok(chdir("/")?)
}

/// Detached copies of what the jail holds, parents before their children.
fn copy_granted<'a>(order: &'a Order, linkage: &'a Linkage) -> Result<BTreeMap<&'a Path, OwnedFd>> {
    let mut mounts = BTreeMap::new();
    for tree in &order.plan.trees {
        mounts.insert(tree.root.as_path(), copy(open_canonical_dir(&tree.root)?, DATA)?);
    }
    for grant in &order.plan.writes {
        mounts.insert(grant.root.as_path(), copy(open_canonical_dir(&grant.root)?, WRITABLE)?);
    }
    // Go finds its executable and resolves symlinks by reading links in /proc/self.
    let mut own = vec![
        (Path::new("/proc/self"), DATA),
        (Path::new("/dev/null"), WRITABLE),
        (&order.plan.scratch, WRITABLE),
    ];
    if let Run::Program { path, .. } = &order.plan.run {
        mounts.insert(path, copy(open_program(path, &order.plan)?, CODE)?);
    }
    let extras = &order.plan.extras;
    own.extend(extras.data.iter().map(|path| (path.as_path(), DATA)));
    let code = linkage.loaders.iter().chain(&linkage.libraries).chain(&extras.code).chain(&extras.programs);
    own.extend(code.map(|path| (path.as_path(), CODE)));
    for (path, attributes) in own {
        mounts.insert(path, copy(open(path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty())?, attributes)?);
    }
    Ok(mounts)
}

fn copy(source: OwnedFd, attributes: u64) -> Result<OwnedFd> {
    let whole = (libc::AT_EMPTY_PATH | libc::AT_RECURSIVE).cast_unsigned();
    let flags = whole | libc::OPEN_TREE_CLONE | libc::OPEN_TREE_CLOEXEC;
    // SAFETY: the path is a valid C string.
    let copy = Errno::result(unsafe {
        libc::syscall(libc::SYS_open_tree, source.as_raw_fd(), c"".as_ptr(), flags)
    })?;
    // SAFETY: the call returned a new descriptor that nothing else owns.
    let copy = unsafe { OwnedFd::from_raw_fd(copy as RawFd) };
    let change = libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    // SAFETY: the path is a valid C string, and the structure is passed with its size.
    Errno::result(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            copy.as_raw_fd(),
            c"".as_ptr(),
            whole,
            &change,
            size_of_val(&change),
        )
    })?;
    Ok(copy)
}

fn attach(source: &OwnedFd, target: &Path) -> Result<()> {
    if !target.exists() {
        if fstat(source)?.st_mode & libc::S_IFMT == libc::S_IFDIR {
            fs::create_dir_all(target)?;
        } else {
            fs::create_dir_all(target.parent().context("a file needs a parent")?)?;
            fs::File::create(target)?;
        }
    }
    let target = CString::new(target.as_os_str().as_bytes())?;
    let flags = libc::MOVE_MOUNT_F_EMPTY_PATH;
    // SAFETY: both paths are valid C strings.
    Errno::result(unsafe {
        libc::syscall(
            libc::SYS_move_mount,
            source.as_raw_fd(),
            c"".as_ptr(),
            libc::AT_FDCWD,
            target.as_ptr(),
            flags,
        )
    })?;
    Ok(())
}
