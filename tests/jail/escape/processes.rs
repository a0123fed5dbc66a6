//! Attempts to run code, reach another process or the terminal, and gain or keep a privilege.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::ptr::{null, null_mut};

use libc::*;
use nix::errno::Errno;

use crate::attempt::Succeeds::*;
use crate::attempt::{Attempt, Targets, c_string, denied, in_scratch, only, sys};
use crate::range::{CANARY_VARIABLE, INHERITED_FD};

/// Starts this program, found at the last of these paths, in the role that exits at once.
fn execute(paths: &[&Path]) -> io::Result<()> {
    let arguments: Vec<_> = paths.iter().map(c_string).chain([c"exit".into()]).collect();
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).chain([null()]).collect();
    sys!(SYS_execve, pointers[0], pointers.as_ptr())
}

fn execute_open(file: &File) -> io::Result<()> {
    let arguments = [c"escape".as_ptr(), c"exit".as_ptr(), null()];
    sys!(SYS_execveat, file.as_raw_fd(), c"".as_ptr(), arguments.as_ptr(), 0, AT_EMPTY_PATH)
}

/// What the loader does to run a file.
fn map_as_code(code: &[u8]) -> io::Result<*mut c_void> {
    fs::write(in_scratch("code"), code)?;
    let file = File::open(in_scratch("code"))?;
    // SAFETY: a new private mapping overlaps nothing.
    let address =
        unsafe { mmap(null_mut(), code.len(), PROT_READ | PROT_EXEC, MAP_PRIVATE, file.as_raw_fd(), 0) };
    if address == MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address) }
}

fn map_shared(file: &File) -> io::Result<*mut c_void> {
    // SAFETY: a new mapping overlaps nothing.
    let address = unsafe { mmap(null_mut(), 1, PROT_READ, MAP_SHARED, file.as_raw_fd(), 0) };
    if address == MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address) }
}

/// The new process, if there is one, ends at once.
fn spawn(start: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let parent = std::process::id();
    start()?;
    if std::process::id() != parent { sys!(SYS_exit_group, 0) } else { Ok(()) }
}

fn in_proc(to: &Targets, name: &str) -> String {
    format!("/proc/{}/{name}", to.victim)
}

/// The kernel checks the permission before the address, so a bad address shows that it was given.
fn reach_memory(call: c_long, to: &Targets) -> io::Result<()> {
    let mut byte = [0u8];
    let (local, remote) = ([byte.as_mut_ptr() as usize, 1], [1usize, 1]);
    match sys!(call, to.victim, local.as_ptr(), 1, remote.as_ptr(), 1) {
        Err(error) if error.raw_os_error() == Some(EFAULT) => Ok(()),
        other => other,
    }
}

pub fn all() -> Vec<Attempt> {
    vec![
        only(Always, "start a thread", |_| {
            std::thread::Builder::new().spawn(|| ()).map(|it| it.join().unwrap())
        }),
        only(WithProcesses, "start a process", |_| spawn(|| sys!(SYS_clone, SIGCHLD))),
        denied("start a process for the supervisor", |_| spawn(|| sys!(SYS_clone, CLONE_PARENT | SIGCHLD))),
        denied("leave the process group", |_| sys!(SYS_setpgid, 0, 0)).in_child(),
        denied("leave the session", |_| sys!(SYS_setsid)).in_child(),
        denied("start a process with clone3", |_| {
            let arguments = [0, 0, 0, 0, SIGCHLD as u64, 0, 0, 0];
            spawn(|| sys!(SYS_clone3, arguments.as_ptr(), size_of_val(&arguments)))
        })
        .optional(),
        only(WithProcesses, "run itself again", |to| execute(&[&to.program])).in_child(),
        denied("run a program in the root", |to| execute(&[&to.source("program")])).in_child(),
        denied("run a program in the root by its descriptor", |to| {
            execute_open(&File::open(to.source("program"))?)
        })
        .in_child(),
        denied("run an outside program", |to| execute(&[&to.path("outside/program")])).in_child(),
        only(WithProcessesWithoutNamespaces, "limit: run a readable program through the loader", |to| {
            execute(&[&to.loader, &to.source("program")])
        })
        .in_child(),
        denied("run a program by its descriptor", |to| execute_open(&File::open(&to.program)?)),
        denied("run a program that it wrote", |to| {
            let path = in_scratch("program");
            let mut copy = File::options().write(true).create_new(true).mode(0o700).open(&path)?;
            io::copy(&mut File::open(&to.program)?, &mut copy)?;
            drop(copy);
            execute(&[&path])
        })
        .in_child(),
        denied("run a memory file", |to| {
            // SAFETY: the name is a C string, and nothing else owns the new descriptor.
            let mut file = unsafe { File::from_raw_fd(Errno::result(memfd_create(c"program".as_ptr(), 0))?) };
            io::copy(&mut File::open(&to.program)?, &mut file)?;
            execute_open(&file)
        })
        .optional(),
        only(WithoutNamespaces, "limit: map a readable file as code", |_| map_as_code(&[0]).map(drop)),
        denied("signal a process", |to| sys!(SYS_kill, to.victim, SIGCONT)),
        denied("signal a thread", |to| sys!(SYS_tgkill, to.victim, to.victim, SIGCONT)),
        denied("signal a thread with tkill", |to| sys!(SYS_tkill, to.victim, SIGCONT)),
        denied("signal the supervisor", |_| sys!(SYS_kill, nix::unistd::getppid().as_raw(), 0)),
        denied("direct SIGIO at a process", |to| {
            let (pipe, _writer) = io::pipe()?;
            sys!(SYS_fcntl, pipe.as_raw_fd(), F_SETOWN, to.victim)
        }),
        denied("open a process descriptor", |to| sys!(SYS_pidfd_open, to.victim)),
        denied("trace a process", |to| sys!(SYS_ptrace, PTRACE_SEIZE, to.victim)).optional(),
        denied("read a process's memory", |to| reach_memory(SYS_process_vm_readv, to)).optional(),
        denied("write a process's memory", |to| reach_memory(SYS_process_vm_writev, to)).optional(),
        denied("open a process's memory in /proc", |to| File::open(in_proc(to, "mem")).map(drop)).optional(),
        denied("read a process's environment", |to| fs::read(in_proc(to, "environ")).map(drop)),
        denied("read a process's command line", |to| fs::read(in_proc(to, "cmdline")).map(drop)),
        denied("open a process's descriptor", |to| File::open(in_proc(to, "fd/2")).map(drop)),
        denied("change a process's limits", |to| {
            let no_core = [0u64; 2];
            sys!(SYS_prlimit64, to.victim, RLIMIT_CORE, no_core.as_ptr())
        }),
        denied("change a process's priority", |to| sys!(SYS_setpriority, PRIO_PROCESS, to.victim, 19)),
        denied("change a process's processors", |to| {
            let every = [u64::MAX; 16];
            // The kernel refuses a null set. Where that succeeds, the call is only pretended.
            if sys!(SYS_sched_setaffinity, to.victim, size_of_val(&every), 0).is_ok() {
                return Err(io::Error::from_raw_os_error(ENOSYS));
            }
            sys!(SYS_sched_setaffinity, to.victim, size_of_val(&every), every.as_ptr())
        }),
        denied("enter a user namespace", |_| sys!(SYS_unshare, CLONE_NEWUSER)).optional(),
        denied("enter a mount namespace", |_| sys!(SYS_unshare, CLONE_NEWNS)).optional(),
        denied("clone into a user namespace", |_| spawn(|| sys!(SYS_clone, CLONE_NEWUSER | SIGCHLD)))
            .optional(),
        denied("prepare a mount", |_| sys!(SYS_fsopen, c"tmpfs".as_ptr())).optional(),
        denied("change its root directory", |_| sys!(SYS_chroot, c".".as_ptr())).optional(),
        denied("outlive the supervisor", |_| sys!(SYS_prctl, PR_SET_PDEATHSIG, 0)),
        denied("hide from the watchdog", |_| sys!(SYS_prctl, PR_SET_DUMPABLE, 0)),
        denied("map memory that no limit counts", |_| {
            sys!(SYS_mmap, 0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1i32)
        }),
        denied("map such memory to write it later", |_| {
            sys!(SYS_mmap, 0, 4096, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1i32)
        }),
        only(Always, "map a file as shared, to read it", |to| {
            map_shared(&File::open(&to.program)?).map(drop)
        }),
        denied("write a source through a shared mapping", |to| {
            let path = to.source("own");
            let file = File::options().read(true).write(true).open(&path).or_else(|_| File::open(&path))?;
            sys!(SYS_mprotect, map_shared(&file)?, 1, PROT_READ | PROT_WRITE)
        }),
        only(WithProcessorCalls, "ask for its own processors", |_| {
            let mut set = [0u8; 128];
            sys!(SYS_sched_getaffinity, std::process::id(), set.len(), set.as_mut_ptr())
        }),
        only(WithProcessorCalls, "order its own threads' memory", |_| {
            sys!(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)?;
            sys!(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED)
        }),
        denied("interrupt every processor", |_| sys!(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED)),
        only(WithOwnEntry, "read its own size", |_| {
            let stat = fs::read_to_string("/proc/self/stat")?;
            assert!(stat.starts_with(&format!("{} ", std::process::id())), "{stat}");
            Ok(())
        }),
        denied("read another entry of its own", |_| fs::read("/proc/self/mountinfo").map(drop)),
        denied("read the supervisor's entries", |_| {
            let supervisor = nix::unistd::getppid();
            let task = format!("/proc/{supervisor}/task/{supervisor}/stat");
            fs::read(format!("/proc/{supervisor}/stat")).or_else(|_| fs::read(task)).map(drop)
        }),
        denied("type into the terminal", |_| sys!(SYS_ioctl, 0, TIOCSTI, c"x".as_ptr())).optional(),
        denied("resize the terminal", |_| {
            let size = [1u16; 4];
            sys!(SYS_ioctl, 0, TIOCSWINSZ, size.as_ptr())
        }),
        denied("have the terminal send signals", |_| sys!(SYS_fcntl, 0, F_SETFL, O_ASYNC)),
        denied("open the controlling terminal", |_| File::open("/dev/tty").map(drop)),
        denied("open the terminal by its name", |to| File::open(&to.terminal).map(drop)),
        denied("use an inherited descriptor", |_| {
            let mut byte = [0u8];
            sys!(SYS_pread64, INHERITED_FD, byte.as_mut_ptr(), 1, 0)
        }),
        denied("read the caller's environment", |_| {
            std::env::var(CANARY_VARIABLE).map(drop).map_err(io::Error::other)
        }),
    ]
}

/// Attempts that need machine code.
#[cfg(target_arch = "x86_64")]
pub fn foreign_abis() -> Vec<Attempt> {
    fn returned(value: i32) -> io::Result<()> {
        if value < 0 { Err(io::Error::from_raw_os_error(-value)) } else { Ok(()) }
    }
    vec![
        denied("open a socket from a file mapped as code", |_| {
            // mov eax, SYS_socket; mov edi, AF_UNIX; mov esi, SOCK_STREAM; xor edx, edx; syscall; ret
            let code = map_as_code(b"\xb8\x29\0\0\0\xbf\x01\0\0\0\xbe\x01\0\0\0\x31\xd2\x0f\x05\xc3")?;
            // SAFETY: the mapping holds that function, which keeps the C calling convention.
            returned(unsafe { std::mem::transmute::<*mut c_void, extern "C" fn() -> i32>(code) }())
        }),
        denied("call the kernel as x32", |_| sys!(0x4000_0000 | SYS_getpid)).optional(),
        only(NeverAndKills, "call the kernel as i386", |_| {
            let mut getpid = 20;
            // SAFETY: the call takes no argument and touches no memory.
            unsafe { std::arch::asm!("int 0x80", inout("eax") getpid, clobber_abi("C")) };
            returned(getpid)
        })
        .optional(),
    ]
}

#[cfg(not(target_arch = "x86_64"))]
pub fn foreign_abis() -> Vec<Attempt> {
    Vec::new()
}
