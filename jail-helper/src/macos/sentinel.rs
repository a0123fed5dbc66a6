//! macOS has no parent-death signal, so a process outside the jail stands in for it.

use std::ptr;

use anyhow::Result;
use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{ForkResult, Pid, fork, setpgid};

use crate::unix::helper::CONTROL_FD;

/// Leaves a process that kills this one's group once it or the supervisor has ended. The caller leads
/// its session and has one thread.
pub fn post(supervisor: u32) -> Result<()> {
    let leader = std::process::id();
    // SAFETY: there is only one thread, so the child inherits no lock that another one holds.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        // In a group of its own, it stays awake while the provider is suspended.
        return Ok(setpgid(child, child)?);
    }
    for stream in 0..=CONTROL_FD {
        // SAFETY: this process never returns to the code that owns these descriptors.
        unsafe { libc::close(stream) };
    }
    await_exit([leader, supervisor]);
    // The number cannot have been reused: it is still this process's session.
    let _ = killpg(Pid::from_raw(leader.cast_signed()), Signal::SIGKILL);
    std::process::exit(0)
}

/// Also returns if a process cannot be watched, as when it has already ended.
fn await_exit(processes: [u32; 2]) {
    let exits = processes.map(|pid| libc::kevent {
        ident: pid as usize,
        filter: libc::EVFILT_PROC,
        flags: libc::EV_ADD,
        fflags: libc::NOTE_EXIT,
        data: 0,
        udata: ptr::null_mut(),
    });
    let mut heard = exits;
    // SAFETY: the call reads no memory. A queue is not inherited, so it is made after the fork.
    let queue = unsafe { libc::kqueue() };
    // SAFETY: both arrays are passed with their lengths.
    let mut wait = || unsafe { libc::kevent(queue, exits.as_ptr(), 2, heard.as_mut_ptr(), 2, ptr::null()) };
    while Errno::result(wait()) == Err(Errno::EINTR) {}
}
