//! Starting, detaching and measuring processes.

use std::os::fd::RawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use nix::sys::signal::{SigSet, SigmaskHow, sigprocmask};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{ForkResult, Pid, SysconfVar, fork, getpgid, setsid, sysconf};

/// A command for the running build, even once its file is replaced, with no environment.
pub fn own_executable() -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("glovebox").env_clear().current_dir("/");
    command
}

/// A process started by [`own_executable`] would otherwise be listed as `exe`.
pub fn set_name() {
    let _ = nix::sys::prctl::set_name(c"glovebox");
}

pub(super) fn close_descriptors_from(first: RawFd) {
    // SAFETY: callers are fresh processes, in which nothing owns these descriptors.
    if unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) } != 0 {
        eprintln!("glovebox: cannot close inherited descriptors: {}", io::Error::last_os_error());
        std::process::exit(1);
    }
}

/// Cuts a fresh, single-threaded process loose from the one that started it, which sees it exit.
pub fn detach() -> io::Result<()> {
    close_descriptors_from(3);
    // SAFETY: there is only one thread, so the child inherits no lock that another one holds.
    if let ForkResult::Parent { .. } = unsafe { fork() }? {
        std::process::exit(0);
    }
    setsid()?;
    umask(Mode::from_bits_truncate(0o077));
    sigprocmask(SigmaskHow::SIG_SETMASK, Some(&SigSet::empty()), None)?;
    set_name();
    Ok(())
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub memory_bytes: u64,
    pub threads: u64,
    /// With that of the children that it has waited for.
    pub cpu: Duration,
    /// The main thread has ended, and with it the kernel's reports of memory and open files.
    pub is_hidden: bool,
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |all, part| Self {
            memory_bytes: all.memory_bytes + part.memory_bytes,
            threads: all.threads + part.threads,
            cpu: all.cpu + part.cpu,
            is_hidden: all.is_hidden || part.is_hidden,
        })
    }
}

pub fn usage(pid: u32) -> Option<Usage> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The process chooses its name, so fields are counted from the name's last parenthesis.
    let stat = String::from_utf8_lossy(&stat);
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    let unit = |variable| u64::try_from(sysconf(variable).ok()??).ok();
    Some(Usage {
        memory_bytes: field(24)? * unit(SysconfVar::PAGE_SIZE)?,
        threads: field(20)?,
        is_hidden: fields.first() == Some(&"Z") && field(20)? > 1,
        cpu: Duration::from_millis(
            (14..=17).map(field).sum::<Option<u64>>()? * 1000 / unit(SysconfVar::CLK_TCK)?,
        ),
    })
}

/// The size of the files that a process has deleted but still holds open.
pub fn deleted_open_bytes(pid: u32) -> u64 {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let files = descriptors.filter_map(|descriptor| fs::metadata(descriptor.path()).ok());
    files.filter(|file| file.is_file() && file.nlink() == 0).map(|file| file.len()).sum()
}

/// The processes of a group, its leader included.
pub fn group_members(leader: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let all = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
    let pid = |number: u32| Pid::from_raw(number.cast_signed());
    all.filter(|&number| getpgid(Some(pid(number))) == Ok(pid(leader))).collect()
}

pub(super) fn threads_on_machine() -> io::Result<u64> {
    let load = fs::read_to_string("/proc/loadavg")?;
    let count = load.split(['/', ' ']).nth(4).and_then(|count| count.parse().ok());
    count.ok_or_else(|| io::Error::other("/proc/loadavg holds no count of threads"))
}
