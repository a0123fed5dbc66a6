//! Starting and measuring processes.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::RawFd;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io, ptr};

use nix::errno::Errno;

use crate::Usage;

/// From `sys/proc_info.h`, as is the structure.
const PROC_PIDFDVNODEINFO: c_int = 1;

#[repr(C)]
struct VnodeFdInfo {
    _file: [u64; 3],
    vnode: libc::vnode_info,
}

/// More than a user may have, and than a process may open.
const MAX_PROCESSES: usize = 1 << 14;
const MAX_DESCRIPTORS: usize = 1 << 18;

unsafe extern "C" {
    /// Fills in a numerator and a denominator.
    fn mach_timebase_info(ratio: *mut [u32; 2]) -> c_int;
}

/// A command for this program's file, with no environment. If that cannot be found, it fails to start.
pub fn own_executable() -> Command {
    let mut command = Command::new(env::current_exe().unwrap_or_default());
    command.env_clear().current_dir("/");
    command
}

/// A process is already listed under its file's name.
pub fn set_name() {}

pub fn close_descriptors_from(first: RawFd) -> io::Result<()> {
    // The listing's own descriptor is closed before the others are.
    let names =
        fs::read_dir("/dev/fd")?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    let open = names.iter().filter_map(|name| name.to_str()?.parse::<RawFd>().ok());
    for descriptor in open.filter(|&descriptor| descriptor >= first) {
        // SAFETY: callers are fresh processes, in which nothing owns these descriptors.
        unsafe { libc::close(descriptor) };
    }
    Ok(())
}

pub fn read_environment(pid: u32) -> io::Result<()> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.cast_signed()];
    // The kernel refuses a buffer larger than its limit on arguments, and cuts the answer to a smaller one.
    let mut buffer = vec![0u8; 1 << 16];
    let mut length = buffer.len();
    // SAFETY: the name and the buffer are passed with their lengths.
    let result = unsafe {
        libc::sysctl(name.as_mut_ptr(), 3, buffer.as_mut_ptr().cast(), &mut length, ptr::null_mut(), 0)
    };
    Ok(Errno::result(result).map(drop)?)
}

/// Has libproc fill in a structure. `fill` gets its address and size, and returns the bytes written.
///
/// # Safety
/// Any bytes are a valid `T`.
unsafe fn record<T>(fill: impl FnOnce(*mut c_void, c_int) -> c_int) -> Option<T> {
    let (mut record, size) = (MaybeUninit::<T>::zeroed(), size_of::<T>() as c_int);
    // SAFETY: by the caller's promise.
    (fill(record.as_mut_ptr().cast(), size) == size).then(|| unsafe { record.assume_init() })
}

pub fn usage(pid: u32) -> Option<Usage> {
    let pid = pid.cast_signed();
    // SAFETY: each structure holds only numbers, and is the one that its flavour names.
    let (task, used): (libc::proc_taskinfo, libc::rusage_info_v2) = unsafe {
        (
            record(|buffer, size| libc::proc_pidinfo(pid, libc::PROC_PIDTASKINFO, 0, buffer, size))?,
            record(|buffer, size| {
                if libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V2, buffer.cast()) == 0 { size } else { 0 }
            })?,
        )
    };
    let mut ratio = [1, 1];
    // SAFETY: the array has the layout of the structure.
    unsafe { mach_timebase_info(&mut ratio) };
    let ticks = used.ri_user_time + used.ri_system_time + used.ri_child_user_time + used.ri_child_system_time;
    Some(Usage {
        // Unlike the resident size, it counts pages that were compressed.
        memory_bytes: used.ri_phys_footprint,
        threads: task.pti_threadnum.unsigned_abs().into(),
        cpu: Duration::from_nanos(ticks) * ratio[0] / ratio[1],
        ..Usage::default()
    })
}

/// The size of the files that a process has deleted but still holds open.
pub fn deleted_open_bytes(pid: u32) -> u64 {
    let pid = pid.cast_signed();
    let mut open = Vec::<libc::proc_fdinfo>::with_capacity(MAX_DESCRIPTORS);
    // SAFETY: the buffer is passed with its size, and only what was written becomes the list.
    unsafe {
        let size = size_of_val(open.spare_capacity_mut()) as c_int;
        let written = libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, open.as_mut_ptr().cast(), size);
        open.set_len(written.max(0) as usize / size_of::<libc::proc_fdinfo>());
    }
    let describe = |open: &libc::proc_fdinfo| -> Option<VnodeFdInfo> {
        // SAFETY: the structure holds only numbers. The call fails for a descriptor that is no file.
        unsafe {
            record(|buffer, size| libc::proc_pidfdinfo(pid, open.proc_fd, PROC_PIDFDVNODEINFO, buffer, size))
        }
    };
    let files = open.iter().filter_map(describe).map(|info| info.vnode.vi_stat);
    let deleted = files.filter(|file| file.vst_mode & libc::S_IFMT == libc::S_IFREG && file.vst_nlink == 0);
    deleted.map(|file| file.vst_size.unsigned_abs()).sum()
}

/// The processes of a group, its leader included.
pub fn group_members(leader: u32) -> Vec<u32> {
    let mut members = vec![0u32; MAX_PROCESSES];
    let size = size_of_val(members.as_slice()) as c_int;
    // SAFETY: the buffer is passed with its size. The result is a count of processes, not of bytes.
    let count = unsafe { libc::proc_listpgrppids(leader.cast_signed(), members.as_mut_ptr().cast(), size) };
    members.truncate(count.max(0) as usize);
    members
}
