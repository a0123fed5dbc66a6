//! Detaching, signalling and measuring processes.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, Signal, killpg, raise, sigprocmask};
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

/// How this process was asked to stop.
pub struct StopRequest(Signal);

impl StopRequest {
    /// Ends this process as the request would have, so that a shell's loop around it stops too.
    pub fn obey(self) -> ! {
        // SAFETY: the default action runs no handler.
        let _ = unsafe { nix::sys::signal::signal(self.0, SigHandler::SigDfl) };
        let _ = raise(self.0);
        std::process::exit(128 + self.0 as i32)
    }
}

/// Completes when the system or the user asks this process to stop, from this call on.
pub fn stop_request() -> io::Result<impl Future<Output = StopRequest>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // `nohup` has this one ignored, and it stays so.
    let mut hangup = (!is_ignored(Signal::SIGHUP)).then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async move {
        StopRequest(tokio::select! {
            _ = terminate.recv() => Signal::SIGTERM,
            _ = interrupt.recv() => Signal::SIGINT,
            Some(()) = async { hangup.as_mut()?.recv().await } => Signal::SIGHUP,
        })
    })
}

fn is_ignored(signal: Signal) -> bool {
    // SAFETY: the structure is plain data, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal as i32, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
