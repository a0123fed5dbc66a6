//! The helper process: confines itself, then becomes the provider.

use std::ffi::{CStr, CString, c_char, c_int};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::resource::Resource;
use nix::unistd::setsid;
use protocol::RealPath;

use super::{Order, sentinel};
use crate::seatbelt::Profile;
use crate::unix::helper::{self, Control, Report, check_access, lower, no_jail};
use crate::unix::loader::Linkage;
use crate::{Layer, Layers, Run};

const SANDBOX_REMEDY: &str = "start glovebox outside any other sandbox, since they do not nest";
const ACCESS_REMEDY: &str = "In System Settings, let the program that starts glovebox access that folder";

// libSystem exports these, and `sandbox-exec` does no more. Calling them spares the jail a program
// for the built-in roles, and the parameters a limit on their length.
unsafe extern "C" {
    fn sandbox_init_with_parameters(
        profile: *const c_char,
        flags: u64,
        parameters: *const *const c_char,
        error: *mut *mut c_char,
    ) -> c_int;
    fn sandbox_free_error(error: *mut c_char);
}

/// Confines this process, which must be fresh and have one thread. Returns only for a built-in
/// role, with its name.
pub fn confine() -> String {
    helper::obey(enter)
}

/// The steps, in the order that they depend on.
fn enter(order: &Order, control: &Control) -> Result<String, Report> {
    let plan = &order.plan;
    let linkage = Linkage::of(plan).map_err(|error| Report::NoProgram(error.message))?;
    let libraries: Vec<_> = linkage.libraries.iter().flat_map(|library| library.real_path()).collect();
    let profile = Profile::new(plan, &libraries).map_err(no_jail)?;
    // The profile forbids a new session and a second process.
    prepare(order).map_err(no_jail)?;
    let failure = apply(&profile).err().map(|error| format!("{error:#}"));
    check_access(plan, ACCESS_REMEDY).map_err(no_jail)?;

    let sandbox = Layer::required("Seatbelt", failure.is_none(), SANDBOX_REMEDY);
    control.confirm(Layers(vec![Layer { detail: failure, ..sandbox }]), plan).map_err(no_jail)?;
    match &plan.run {
        Run::Builtin(role) => Ok(role.clone()),
        Run::Program { path, args } => {
            let mut command = Command::new(path);
            command.args(args).env_clear().env("HOME", &plan.scratch).env("TMPDIR", &plan.scratch);
            let error = command.env("LANG", "en_US.UTF-8").envs(plan.extras.environment.clone()).exec();
            Err(Report::NoProgram(format!("cannot run {}: {error}", path.display())))
        }
    }
}

fn prepare(order: &Order) -> Result<()> {
    setsid().context("cannot leave the terminal's session")?;
    // No limit on memory is enforced here, so that is left to the supervisor's watchdog.
    lower(Resource::RLIMIT_CORE, 0)?;
    lower(Resource::RLIMIT_FSIZE, order.plan.limits.scratch_mb.bytes() * 2)?;
    ensure!(std::os::unix::process::parent_id() == order.supervisor, "the supervisor is gone");
    sentinel::post(order.supervisor)
}

fn apply(profile: &Profile) -> Result<()> {
    let text = CString::new(profile.text.as_str())?;
    let words = profile.parameters.iter().flat_map(|(name, value)| [name, value]);
    let words = words.map(|word| CString::new(word.as_str())).collect::<Result<Vec<_>, _>>()?;
    let parameters: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    let mut error = ptr::null_mut();
    // SAFETY: the strings outlive the call, and the list of names and values ends with a null pointer.
    if unsafe { sandbox_init_with_parameters(text.as_ptr(), 0, parameters.as_ptr(), &mut error) } == 0 {
        return Ok(());
    }
    ensure!(!error.is_null(), "the profile was refused");
    // SAFETY: a failed call leaves a C string there, which is copied before it is freed.
    let cause = unsafe {
        let cause = CStr::from_ptr(error).to_string_lossy().into_owned();
        sandbox_free_error(error);
        cause
    };
    bail!("the profile was refused: {}", cause.trim())
}
