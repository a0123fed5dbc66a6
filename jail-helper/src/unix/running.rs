//! Detaching, signalling and measuring processes.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::sys::signal::{SigSet, SigmaskHow, Signal, killpg, sigprocmask};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{ForkResult, Pid, fork, setsid};
use tokio::signal::unix::{SignalKind, signal};

use crate::{Usage, os};

/// A jailed process and those that it has started.
pub struct Group {
    pub(super) leader: u32,
    pub(super) has_children: bool,
}

impl Group {
    pub fn usage(&self) -> Usage {
        let members = if self.has_children { os::group_members(self.leader) } else { vec![self.leader] };
        let measure =
            |pid| Some(Usage { deleted_open_bytes: os::deleted_open_bytes(pid), ..os::usage(pid)? });
        members.into_iter().filter_map(measure).sum()
    }

    /// That of the first process alone, which is quick to read.
    pub fn memory_bytes(&self) -> u64 {
        memory_bytes(self.leader)
    }

    pub fn suspend(&self) {
        let _ = killpg(Pid::from_raw(self.leader.cast_signed()), Signal::SIGSTOP);
    }

    pub fn resume(&self) {
        let _ = killpg(Pid::from_raw(self.leader.cast_signed()), Signal::SIGCONT);
    }
}

fn memory_bytes(pid: u32) -> u64 {
    os::usage(pid).map_or(0, |usage| usage.memory_bytes)
}

pub fn own_memory_bytes() -> u64 {
    memory_bytes(std::process::id())
}

/// Cuts a fresh, single-threaded process loose from the one that started it, which sees it exit.
pub fn detach() -> io::Result<()> {
    os::close_descriptors_from(3)?;
    // SAFETY: there is only one thread, so the child inherits no lock that another one holds.
    if let ForkResult::Parent { .. } = unsafe { fork() }? {
        std::process::exit(0);
    }
    setsid()?;
    umask(Mode::from_bits_truncate(0o077));
    sigprocmask(SigmaskHow::SIG_SETMASK, Some(&SigSet::empty()), None)?;
    os::set_name();
    Ok(())
}

/// Completes when the system or the user asks this process to stop, from this call on.
pub fn stop_request() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
