//! The seccomp layer: which system calls exist. All others answer ENOSYS, on which libc falls back
//! from calls whose arguments a filter cannot see, such as `clone3` and `openat2`.

use std::collections::BTreeMap;
use std::os::fd::{FromRawFd, OwnedFd};

use anyhow::Result;
use libc::*;
use nix::errno::Errno;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use crate::{Brokered, Extras, Plan, Run};

/// Calls that reach only the process itself, its open descriptors, or paths that Landlock guards.
#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Descriptors that it already holds.
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev,
    SYS_lseek, SYS_close, SYS_dup, SYS_dup3, SYS_fstat, SYS_getdents64, SYS_ftruncate, SYS_fsync,
    SYS_fdatasync, SYS_fadvise64,
    // Metadata. Only a mount namespace can hide it.
    SYS_newfstatat, SYS_statx, SYS_readlinkat, SYS_faccessat, SYS_faccessat2, SYS_getcwd, SYS_chdir, SYS_fchdir,
    // Changes, which Landlock confines to the scratch directory and the writer's grants.
    SYS_mkdirat, SYS_unlinkat, SYS_umask,
    // Its own memory.
    SYS_brk, SYS_munmap, SYS_mprotect, SYS_mremap, SYS_madvise,
    // Threads and waiting.
    SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield, SYS_nanosleep,
    SYS_clock_nanosleep, SYS_restart_syscall, SYS_exit, SYS_exit_group, SYS_pipe2, SYS_eventfd2,
    SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_ppoll, SYS_pselect6,
    // Its own signal handling.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack,
    // Facts about itself and the time.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getrusage,
    SYS_getrandom, SYS_uname, SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday,
];

/// Older spellings of the calls above.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const ALLOWED_HERE: &[c_long] = &[
    SYS_arch_prctl, SYS_access, SYS_stat, SYS_lstat, SYS_readlink, SYS_mkdir, SYS_rmdir, SYS_unlink,
    SYS_rename, SYS_renameat, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_wait, SYS_time, SYS_getpgrp,
];
/// Of those arm64 keeps only `renameat`. Its `getpgrp` is `getpgid`.
#[cfg(target_arch = "aarch64")]
const ALLOWED_HERE: &[c_long] = &[SYS_renameat];

/// The calls that a broker can hear of, each with the index of its path. An open's flags follow its path.
#[rustfmt::skip]
pub const OPENS: &[(c_long, u8)] = &[(SYS_openat, 1), #[cfg(target_arch = "x86_64")] (SYS_open, 0)];
#[rustfmt::skip]
pub const LOOKUPS: &[(c_long, u8)] = &[
    (SYS_newfstatat, 1), (SYS_statx, 1), (SYS_faccessat, 1), (SYS_faccessat2, 1),
    #[cfg(target_arch = "x86_64")] (SYS_stat, 0),
    #[cfg(target_arch = "x86_64")] (SYS_lstat, 0),
    #[cfg(target_arch = "x86_64")] (SYS_access, 0),
];

/// Random values that `execve` must carry in two unused arguments. The program that it starts never
/// sees them, so it can start nothing more: not the loader, and not itself from a second thread,
/// which would shed the parent-death signal.
#[derive(Clone, Copy, Default)]
pub struct ExecKey(pub [u64; 2]);

impl ExecKey {
    pub fn for_plan(plan: &Plan) -> Result<Option<Self>> {
        let Run::Program { .. } = plan.run else { return Ok(None) };
        let mut key = [0u64; 2];
        // SAFETY: the buffer is writable for its whole size. Requests this small are never cut short.
        Errno::result(unsafe { getrandom(key.as_mut_ptr().cast(), size_of_val(&key), 0) })?;
        Ok(Some(Self(key)))
    }
}

/// Makes some calls wait for whoever holds the listener that this returns. What [`restrict`] denies stays denied.
pub fn listen(brokered: Brokered) -> Result<OwnedFd> {
    let lacks = |index, flags: c_int| {
        let test = SeccompCmpOp::MaskedEq(u64::from(flags.cast_unsigned()));
        SeccompRule::new(vec![SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, 0)?])
    };
    let listing = if brokered == Brokered::Reads { O_DIRECTORY } else { 0 };
    let mut rules = BTreeMap::new();
    for &(call, path) in OPENS {
        rules.insert(call, vec![lacks(path + 1, O_ACCMODE | O_CREAT | O_TRUNC | O_PATH | listing)?]);
    }
    if brokered == Brokered::ReadsAndLooks {
        rules.extend(LOOKUPS.iter().map(|&(call, _)| (call, Vec::new())));
        // With this flag they ask about a descriptor.
        rules.extend([
            (SYS_newfstatat, vec![lacks(3, AT_EMPTY_PATH)?]),
            (SYS_statx, vec![lacks(2, AT_EMPTY_PATH)?]),
        ]);
    }
    let arch = std::env::consts::ARCH.try_into()?;
    let mut code = BpfProgram::try_from(SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        SeccompAction::Trace(0),
        arch,
    )?)?;
    // seccompiler has no action for a listener, so another one stands in for it.
    let returns =
        code.iter_mut().filter(|step| u32::from(step.code) == BPF_RET && step.k == SECCOMP_RET_TRACE);
    returns.for_each(|step| step.k = SECCOMP_RET_USER_NOTIF);
    let program = sock_fprog { len: code.len().try_into()?, filter: code.as_mut_ptr().cast() };
    let install = |flags: c_ulong| {
        // SAFETY: the program outlives the call, and its steps have the kernel's layout.
        Errno::result(unsafe { syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) })
    };
    // The second flag, of Linux 5.19, keeps a signal from restarting an open that is being answered.
    let listener = install(SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
        .or_else(|_| install(SECCOMP_FILTER_FLAG_NEW_LISTENER))?;
    // A kernel that only pretends gives 0.
    anyhow::ensure!(listener > 0, "the kernel gave no descriptor");
    // SAFETY: the call returned a new descriptor that nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as c_int) })
}

/// Returns whether the kernel took the filter. It kills a process that uses a foreign syscall ABI.
pub fn restrict(key: Option<ExecKey>, extras: &Extras) -> Result<bool> {
    let mut rules: BTreeMap<c_long, Vec<SeccompRule>> =
        ALLOWED.iter().chain(ALLOWED_HERE).map(|&call| (call, Vec::new())).collect();
    for (call, conditions) in conditional(key, extras)? {
        rules.entry(call).or_default().push(SeccompRule::new(conditions)?);
    }
    if extras.starts_processes {
        // Landlock alone then decides what can run. Without `setsid` and `setpgid`, nothing leaves the group.
        rules.extend([SYS_execve, SYS_wait4, SYS_waitid].map(|call| (call, Vec::new())));
        // musl's spelling of the plainest `clone`.
        #[cfg(target_arch = "x86_64")]
        rules.insert(SYS_fork, Vec::new());
    }
    if extras.socket_pairs {
        rules.extend([SYS_recvfrom, SYS_getsockname, SYS_shutdown].map(|call| (call, Vec::new())));
    }
    let pretended = [(extras.ignores_file_locks, SYS_flock), (extras.processor_calls, SYS_sched_setaffinity)];
    let pretended = BTreeMap::from_iter(pretended.iter().filter(|it| it.0).map(|it| (it.1, Vec::new())));
    if !pretended.is_empty() {
        // A filter has one action for what it matches. Of two filters' verdicts, an error number wins.
        let (success, arch) = (SeccompAction::Errno(0), std::env::consts::ARCH.try_into()?);
        let filter = SeccompFilter::new(pretended.clone(), SeccompAction::Allow, success, arch)?;
        if seccompiler::apply_filter(&BpfProgram::try_from(filter)?).is_ok() {
            rules.extend(pretended);
        }
    }
    let denied = SeccompAction::Errno(ENOSYS as u32);
    let filter = SeccompFilter::new(rules, denied, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?).is_ok())
}

/// Each entry allows a call when all its conditions hold.
fn conditional(key: Option<ExecKey>, extras: &Extras) -> Result<Vec<(c_long, Vec<SeccompCondition>)>> {
    // The kernel ignores the upper half of an `int`, so those are compared on 32 bits.
    let masked = |index, mask: c_int, value: c_int| {
        let test = SeccompCmpOp::MaskedEq(u64::from(mask.cast_unsigned()));
        SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, u64::from(value.cast_unsigned()))
    };
    let is = |index, value| masked(index, -1, value);
    let is_word =
        |index, value| SeccompCondition::new(index, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, value);
    let own_pid = nix::unistd::getpid().as_raw();
    let namespaces = CLONE_NEWNS
        | CLONE_NEWUSER
        | CLONE_NEWPID
        | CLONE_NEWNET
        | CLONE_NEWIPC
        | CLONE_NEWUTS
        | CLONE_NEWCGROUP;

    let mut allowed = vec![
        // Threads, but no processes.
        (SYS_clone, vec![masked(0, CLONE_THREAD | namespaces, CLONE_THREAD)?]),
        // Go preempts its threads with signals, and `abort` raises one.
        (SYS_tgkill, vec![is(0, own_pid)?]),
        (SYS_kill, vec![is(0, own_pid)?]),
        (SYS_sched_getaffinity, vec![is(0, 0)?]),
        // Reading its own limits.
        (SYS_prlimit64, vec![is(0, 0)?, is_word(2, 0)?]),
        // A whiteout is a device, and Landlock lets a rename make one.
        (SYS_renameat2, vec![masked(4, RENAME_WHITEOUT.cast_signed(), 0)?]),
        // Shared memory and stack mappings would escape the limit on data.
        (SYS_mmap, vec![masked(3, MAP_TYPE | MAP_GROWSDOWN, MAP_PRIVATE)?]),
        // The JVM and .NET read their libraries in this way. It gives only what the descriptor does.
        (SYS_mmap, vec![is(2, PROT_READ)?, masked(3, MAP_TYPE | MAP_GROWSDOWN | MAP_ANONYMOUS, MAP_SHARED)?]),
    ];
    #[cfg(target_arch = "aarch64")]
    allowed.push((SYS_getpgid, vec![is(0, 0)?]));
    if extras.starts_processes {
        // A process with the supervisor as its parent would never be reaped.
        allowed.push((SYS_clone, vec![masked(0, CLONE_PARENT | namespaces, 0)?]));
    }
    if extras.processor_calls {
        allowed.push((SYS_sched_getaffinity, vec![is(0, own_pid)?]));
        // The other barriers would interrupt other processes.
        let own = MEMBARRIER_CMD_PRIVATE_EXPEDITED | MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED;
        allowed.push((SYS_membarrier, vec![masked(0, !own, MEMBARRIER_CMD_QUERY)?]));
    }
    if extras.socket_pairs {
        // A datagram pair could be aimed at a named socket, and `sendmsg` could carry descriptors.
        let kind = masked(1, !(SOCK_CLOEXEC | SOCK_NONBLOCK), SOCK_STREAM)?;
        allowed.push((SYS_socketpair, vec![is(0, AF_UNIX)?, kind]));
        // Node asks what kind of socket its output is, and writes nothing to one that it cannot tell.
        allowed.push((SYS_getsockopt, vec![is(1, SOL_SOCKET)?, is(2, SO_TYPE)?]));
        allowed.push((SYS_sendto, vec![is_word(4, 0)?]));
    }
    // No locks, leases or signal owners.
    for command in [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL] {
        allowed.push((SYS_fcntl, vec![is(1, command)?]));
    }
    // On a terminal, O_ASYNC would signal its foreground processes.
    allowed.push((SYS_fcntl, vec![is(1, F_SETFL)?, masked(2, O_ASYNC, 0)?]));
    // Other spellings of those, which Rust and Python use. The last only counts the bytes that wait to be read:
    // the JVM asks that of its input, and without an answer drops a message that arrives in parts.
    for request in [FIOCLEX, FIONCLEX, FIONBIO, FIONREAD] {
        allowed.push((SYS_ioctl, vec![is(1, request as c_int)?]));
    }
    for option in [PR_SET_NAME, PR_GET_NAME] {
        allowed.push((SYS_prctl, vec![is(0, option)?]));
    }
    // Before ABI 3, Landlock lets a read-only open truncate. It never checks access mode 3.
    for (mask, mode) in [(O_ACCMODE | O_TRUNC, O_RDONLY), (O_ACCMODE, O_WRONLY), (O_ACCMODE, O_RDWR)] {
        allowed.push((SYS_openat, vec![masked(2, mask, mode)?]));
        #[cfg(target_arch = "x86_64")]
        allowed.push((SYS_open, vec![masked(1, mask, mode)?]));
    }
    if let Some(ExecKey([first, second])) = key {
        allowed.push((SYS_execve, vec![is_word(3, first)?, is_word(4, second)?]));
    }
    Ok(allowed)
}
