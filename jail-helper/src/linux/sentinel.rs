//! The parent-death signal reaches one process. Where a jail may hold more, a sentinel ends them all.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use anyhow::Result;
use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{ForkResult, Pid, fork, getpid, setpgid};

/// Leaves a process outside the jail that kills this one's group once it or the supervisor has ended.
/// The caller leads its session, has one thread, and is about to lose the means to leave the group.
pub fn post(supervisor: Pid) -> Result<()> {
    let leader = getpid();
    let watched = [descriptor_of(leader)?, descriptor_of(supervisor)?];
    // SAFETY: there is only one thread, so the child inherits no lock that another one holds.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        // In a group of its own, it stays awake while the provider is suspended.
        return Ok(setpgid(child, child)?);
    }
    for stream in 0..=crate::unix::helper::CONTROL_FD {
        // SAFETY: this process never returns to the code that owns these descriptors.
        unsafe { libc::close(stream) };
    }
    let mut ends = watched.each_ref().map(|process| libc::pollfd {
        fd: process.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    });
    // SAFETY: the array is passed with its length.
    while Errno::result(unsafe { libc::poll(ends.as_mut_ptr(), 2, -1) }) == Err(Errno::EINTR) {}
    // The number cannot have been reused: it is still this process's session.
    let _ = killpg(leader, Signal::SIGKILL);
    std::process::exit(0)
}

fn descriptor_of(process: Pid) -> Result<OwnedFd> {
    // SAFETY: the call reads no memory.
    let descriptor = Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_open, process.as_raw(), 0) })?;
    // SAFETY: the call returned a new descriptor that nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(descriptor as RawFd) })
}
