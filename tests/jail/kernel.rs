//! Makes the kernel look, to one process and its descendants, as if it lacked a feature.

use std::os::unix::process::CommandExt;
use std::process::Command;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

#[derive(Clone, Copy)]
pub struct Layer {
    pub name: &'static str,
    /// Part of the remedy.
    pub remedy: &'static str,
    call: libc::c_long,
}

pub const LANDLOCK: Layer =
    Layer { name: "Landlock", remedy: "`lsm=`", call: libc::SYS_landlock_create_ruleset };
pub const SECCOMP: Layer =
    Layer { name: "seccomp", remedy: "CONFIG_SECCOMP_FILTER", call: libc::SYS_seccomp };
pub const NAMESPACES: Layer =
    Layer { name: "namespaces", remedy: "user namespaces", call: libc::SYS_unshare };

pub fn without(layer: Layer, command: Command) -> Command {
    answering(layer.call, libc::ENOSYS, command)
}

pub fn without_call(call: libc::c_long, command: Command) -> Command {
    answering(call, libc::EPERM, command)
}

/// A process tree can have one seccomp listener, and something else has taken it.
pub fn with_listener(mut command: Command) -> Command {
    let take = || {
        let mut allow =
            libc::sock_filter { code: libc::BPF_RET as u16, jt: 0, jf: 0, k: libc::SECCOMP_RET_ALLOW };
        let (program, flags) =
            (libc::sock_fprog { len: 1, filter: &mut allow }, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
        // SAFETY: the program outlives the call. The copy stays open across exec, which keeps the listener taken.
        let copy = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            libc::dup(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) as i32)
        };
        if copy < 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: it makes three system calls and allocates nothing.
    unsafe { command.pre_exec(take) };
    command
}

/// The kernel reports that it has applied the layer, and does nothing.
pub fn with_hollow(layer: Layer, command: Command) -> Command {
    let applies = if layer.call == LANDLOCK.call { libc::SYS_landlock_restrict_self } else { layer.call };
    answering(applies, 0, command)
}

fn answering(call: libc::c_long, errno: i32, mut command: Command) -> Command {
    let answer = SeccompAction::Errno(errno.cast_unsigned());
    let arch = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new([(call, Vec::new())].into(), SeccompAction::Allow, answer, arch);
    let filter = BpfProgram::try_from(filter.unwrap()).unwrap();
    // SAFETY: applying a compiled filter makes two system calls and allocates nothing.
    unsafe {
        command
            .pre_exec(move || seccompiler::apply_filter(&filter).map_err(|_| std::io::Error::last_os_error()))
    };
    command
}

pub fn json_of(mut command: Command) -> (testkit::Value, Option<i32>) {
    let output = command.arg("--json").output().unwrap();
    (
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:?}")),
        output.status.code(),
    )
}
