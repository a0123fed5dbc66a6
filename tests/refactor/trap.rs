//! Stops glovebox at each system call that changes or syncs a file's content, so that a test decides
//! what becomes of it. It needs no hook in the product: the processes inherit a seccomp filter.
#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use libc::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use testkit::Value;

const STEPS: [c_long; 4] = [SYS_pwrite64, SYS_ftruncate, SYS_fdatasync, SYS_fsync];
const POLL_MILLISECONDS: c_int = 10;
/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fate {
    Proceed,
    DiskFull,
    KillCaller,
    /// Kills the process that the test started, and so its providers.
    KillAll,
}

pub struct Trap(OwnedFd);

/// A step that has not been taken yet.
pub struct Held(seccomp_notif);

impl Trap {
    /// Catches the steps of the processes that `start` starts.
    pub fn around<T: Send + 'static>(start: impl FnOnce() -> T + Send + 'static) -> (Self, T) {
        // A filter binds the thread that installs it, and what that thread starts.
        std::thread::spawn(move || (Self(listen()), start())).join().unwrap()
    }

    /// Lets the steps before this one be taken.
    pub fn hold(&self, step: usize, child: &mut Child) -> Held {
        let next = |child: &mut Child| {
            let deadline = Instant::now() + PATIENCE;
            loop {
                if let Some(call) = next_call(&self.0) {
                    return call;
                }
                assert!(child.try_wait().unwrap().is_none() && Instant::now() < deadline, "no write came");
            }
        };
        for _ in 0..step {
            carry_out(Fate::Proceed, &next(child), &self.0, child);
        }
        Held(next(child))
    }

    pub fn meet(&self, Held(call): Held, fate: Fate, child: &mut Child) {
        carry_out(fate, &call, &self.0, child);
    }

    /// Meets the held step with a fate, and lets all others be taken until the process has gone.
    pub fn release(&self, held: Held, fate: Fate, child: &mut Child) {
        self.meet(held, fate, child);
        while child.try_wait().unwrap().is_none() {
            next_call(&self.0).inspect(|call| carry_out(Fate::Proceed, call, &self.0, child));
        }
    }
}

/// Runs a `call`, and asks `decide` about each step by its number. Returns the answer, if any came.
pub fn run(mut command: Command, mut decide: impl FnMut(usize) -> Fate) -> Option<Value> {
    command.args(["--json", "--no-daemon"]).stdout(Stdio::piped());
    let (Trap(listener), mut child) = Trap::around(move || command.spawn().unwrap());
    let mut step = 0;
    while child.try_wait().unwrap().is_none() {
        let Some(call) = next_call(&listener) else { continue };
        carry_out(decide(step), &call, &listener, &mut child);
        step += 1;
    }
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).ok()
}

fn listen() -> OwnedFd {
    let line = |code: u32, jt: usize, k: u32| sock_filter { code: code as u16, jt: jt as u8, jf: 0, k };
    let mut program = vec![line(BPF_LD | BPF_W | BPF_ABS, 0, 0)];
    program.extend((0..).zip(STEPS).map(|(at, call)| line(BPF_JMP | BPF_JEQ, STEPS.len() - at, call as u32)));
    program.extend([SECCOMP_RET_ALLOW, SECCOMP_RET_USER_NOTIF].map(|action| line(BPF_RET, 0, action)));
    let filter = sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    nix::sys::prctl::set_no_new_privs().unwrap();
    // SAFETY: the program outlives the call, which returns a new descriptor that nothing else owns.
    unsafe {
        let listener =
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
        OwnedFd::from_raw_fd(nix::errno::Errno::result(listener).unwrap() as c_int)
    }
}

fn next_call(listener: &OwnedFd) -> Option<seccomp_notif> {
    let mut watch = pollfd { fd: listener.as_raw_fd(), events: POLLIN, revents: 0 };
    // SAFETY: each structure is plain data of the type that its call expects, and zeroed as it requires.
    unsafe {
        let mut call: seccomp_notif = std::mem::zeroed();
        let is_waiting = poll(&mut watch, 1, POLL_MILLISECONDS) == 1 && watch.revents & POLLIN != 0;
        (is_waiting && ioctl(watch.fd, SECCOMP_IOCTL_NOTIF_RECV, &mut call) == 0).then_some(call)
    }
}

fn carry_out(fate: Fate, call: &seccomp_notif, listener: &OwnedFd, child: &mut Child) {
    let (error, flags) = match fate {
        Fate::Proceed => (0, SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Fate::DiskFull => (-ENOSPC, 0),
        Fate::KillCaller => return kill(Pid::from_raw(call.pid.cast_signed()), Signal::SIGKILL).unwrap(),
        Fate::KillAll => return child.kill().unwrap(),
    };
    let mut response = seccomp_notif_resp { id: call.id, val: 0, error, flags };
    // SAFETY: the structure has the type that the request expects.
    unsafe { ioctl(listener.as_raw_fd(), SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
}
