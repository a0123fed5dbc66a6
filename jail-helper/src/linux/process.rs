//! Starting and measuring processes.

use std::os::fd::RawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use nix::errno::Errno;
use nix::unistd::{Pid, SysconfVar, getpgid, sysconf};

use crate::Usage;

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

pub fn close_descriptors_from(first: RawFd) -> io::Result<()> {
    // SAFETY: callers are fresh processes, in which nothing owns these descriptors.
    Ok(Errno::result(unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) }).map(drop)?)
}

pub fn read_environment(pid: u32) -> io::Result<()> {
    fs::read(format!("/proc/{pid}/environ")).map(drop)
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
        deleted_open_bytes: 0,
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
