//! The helper process: confines itself, then becomes the provider.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{io, ptr};

use anyhow::{Context, Result, ensure};
use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::resource::Resource;
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::unistd::{getppid, setsid};

use super::seccomp::ExecKey;
use super::{Order, landlock_rules, namespaces, seccomp, sentinel};
use crate::unix::helper::{self, Control, Report, check_access, lower, no_jail};
use crate::unix::loader::Linkage;
use crate::{Layer, Layers, Plan, Run};

const LANDLOCK_REMEDY: &str = "use Linux 5.13 or later with `landlock` in the `lsm=` boot parameter; in a container, allow its system calls";
const SECCOMP_REMEDY: &str =
    "use a kernel built with CONFIG_SECCOMP_FILTER; in a container, allow the `seccomp` system call";
const ACCESS_REMEDY: &str = "It must be readable without privileges, on a filesystem that supports Landlock";

/// Confines this process, which must be fresh and have one thread. Returns only for a built-in
/// role, with its name.
pub fn confine() -> String {
    helper::obey(enter)
}

/// The steps, in the order that they depend on.
fn enter(order: &Order, control: &Control) -> Result<String, Report> {
    let plan = &order.plan;
    let linkage = Linkage::of(plan).map_err(|error| Report::NoProgram(error.message))?;

    // Mounts come first: they need the capabilities, and Landlock forbids them.
    if plan.jail.namespaces {
        namespaces::enter(order, &linkage).map_err(|error| Report::NoOptionalLayer(format!("{error:#}")))?;
    }
    shed_privileges(order).map_err(no_jail)?;
    if plan.extras.starts_processes {
        sentinel::post(getppid()).map_err(no_jail)?;
    }
    let landlock_abi = landlock_rules::restrict(order, &linkage).map_err(no_jail)?;
    check_access(plan, ACCESS_REMEDY).map_err(no_jail)?;

    if let Some(brokered) = plan.brokered {
        let root = super::open_canonical_dir(Path::new("/")).map_err(|error| no_jail(error.into()))?;
        // From here on nothing may be opened, since the supervisor answers only once this has reported.
        let listener = seccomp::listen(brokered).context("seccomp gives no listener").map_err(no_jail)?;
        control.pass([listener, root]).map_err(no_jail)?;
    }
    // The filter comes last, since it forbids most of the above.
    let key = ExecKey::for_plan(plan).map_err(no_jail)?;
    let seccomp = seccomp::restrict(key, &plan.extras).map_err(no_jail)?;

    let landlock = Layer {
        detail: landlock_abi.map(|abi| format!("ABI {abi}")),
        ..Layer::required("Landlock", landlock_abi.is_some(), LANDLOCK_REMEDY)
    };
    let layers = Layers(vec![landlock, Layer::required("seccomp", seccomp, SECCOMP_REMEDY)]);
    control.confirm(layers, plan).map_err(no_jail)?;
    match &plan.run {
        Run::Builtin(role) => Ok(role.clone()),
        Run::Program { path, args } => {
            let error = execute(path, args, plan, key.unwrap_or_default());
            Err(Report::NoProgram(format!("cannot run {}: {error}", path.display())))
        }
    }
}

fn shed_privileges(order: &Order) -> Result<()> {
    let limits = order.plan.limits;
    super::set_name();
    setsid().context("cannot leave the terminal's session")?;
    lower(Resource::RLIMIT_CORE, 0)?;
    lower(Resource::RLIMIT_FSIZE, limits.scratch_mb.bytes() * 2)?;
    // Backstops for the supervisor's watchdog, which names the cause but only samples. Thread stacks
    // and reserved heap count as data, hence the room.
    lower(Resource::RLIMIT_DATA, limits.memory_mb.bytes() * 2 + (1 << 30))?;
    lower(Resource::RLIMIT_STACK, 64 << 20)?;
    if order.plan.jail.namespaces {
        // Outside a user namespace this would count all the user's processes.
        lower(Resource::RLIMIT_NPROC, u64::from(limits.threads) * 2)?;
    } else if order.plan.extras.starts_processes {
        lower(Resource::RLIMIT_NPROC, super::process::threads_on_machine()? + u64::from(limits.threads) * 2)?;
    }
    prctl::set_no_new_privs().context("cannot set no_new_privs")?;
    drop_capabilities().context("cannot drop capabilities")?;
    // A change of credentials clears this signal, so it is set after the last one.
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    ensure!(getppid().as_raw() == order.supervisor, "the supervisor is gone");
    Ok(())
}

/// With no_new_privs, not even root regains at `execve` what it gives up here.
fn drop_capabilities() -> nix::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let header = [VERSION_3, 0];
    let empty_sets = [0u32; 6];
    // SAFETY: both arrays have the size and layout that version 3 of capset reads.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_ptr(), empty_sets.as_ptr()) }).map(drop)
}

fn execute(program: &Path, args: &[String], plan: &Plan, key: ExecKey) -> io::Error {
    let in_scratch = |name: &str| [name.as_bytes(), b"=", plan.scratch.as_os_str().as_bytes()].concat();
    let added = plan.extras.environment.iter().map(|(name, value)| format!("{name}={value}").into_bytes());
    let environment =
        [in_scratch("HOME"), in_scratch("TMPDIR"), b"LANG=C.UTF-8".to_vec()].into_iter().chain(added);
    let args = [program.as_os_str().as_bytes()].into_iter().chain(args.iter().map(String::as_bytes));
    let args: Result<Vec<_>, _> = args.map(CString::new).collect();
    let environment: Result<Vec<_>, _> = environment.map(CString::new).collect();
    let (Ok(args), Ok(environment)) = (args, environment) else { return io::ErrorKind::InvalidInput.into() };
    let pointers =
        |strings: &[CString]| strings.iter().map(|s| s.as_ptr()).chain([ptr::null()]).collect::<Vec<_>>();
    let (argv, envp) = (pointers(&args), pointers(&environment));
    // SAFETY: the default action runs no handler. Rust ignores SIGPIPE, and that would be inherited.
    let _ = unsafe { signal(Signal::SIGPIPE, SigHandler::SigDfl) };
    // SAFETY: both lists end with a null pointer and outlive the call. The kernel ignores the key.
    unsafe { libc::syscall(libc::SYS_execve, argv[0], argv.as_ptr(), envp.as_ptr(), key.0[0], key.0[1]) };
    io::Error::last_os_error()
}
