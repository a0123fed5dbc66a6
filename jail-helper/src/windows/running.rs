//! Starting, detaching and stopping glovebox's own processes.

use std::os::windows::io::AsHandle;
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::{env, io};

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Threading::{CREATE_BREAKAWAY_FROM_JOB, DETACHED_PROCESS, GetCurrentProcess};

use super::spawn::Spawn;
use super::{account_home, job, paths};
use crate::container::command_line;

/// Tells the second of [`detach`]'s processes from the first.
const DETACHED: &str = "GLOVEBOX_DETACHED";

/// What Windows' own libraries expect, in sorted order. None of it comes from the caller's environment.
fn base_environment() -> Vec<(&'static str, String)> {
    let home = account_home().map(|home| home.display().to_string());
    let variables = [
        ("LOCALAPPDATA", home.as_ref().map(|home| format!(r"{home}\AppData\Local"))),
        ("SystemRoot", paths::windows_dir().ok().map(String::from)),
        ("USERPROFILE", home),
    ];
    variables.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// A command for the running build, whose file Windows keeps from being rewritten.
pub fn own_executable() -> Command {
    let mut command = Command::new(env::current_exe().unwrap_or_default());
    command.env_clear().envs(base_environment()).creation_flags(DETACHED_PROCESS);
    if let Ok(dir) = paths::windows_dir() {
        command.current_dir(dir.to_string());
    }
    command
}

/// Cuts a fresh process loose from the one that started it, which sees it exit. It starts anew, so
/// as to hold none of the host's handles, and to leave the host's job where that allows it.
pub fn detach() -> io::Result<()> {
    if env::var_os(DETACHED).is_some() {
        return Ok(());
    }
    let (program, args) = (paths::own_file()?, env::args().skip(1).collect::<Vec<_>>());
    let variables = [(DETACHED, "1".into())].into_iter().chain(base_environment());
    let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
    let spawn = Spawn {
        program: &program,
        command_line: &command_line::join(&program, &args).map_err(io::Error::other)?,
        environment: &variables.map(|(name, value)| format!("{name}={value}\0")).collect::<String>(),
        working_dir: &paths::windows_dir()?,
        streams: [input.as_handle(), output.as_handle(), errors.as_handle()],
        flags: CREATE_BREAKAWAY_FROM_JOB,
        attributes: Vec::new(),
    };
    spawn.run().or_else(|_| Spawn { flags: 0, ..spawn }.run())?;
    std::process::exit(0)
}

/// That this process was asked to stop.
pub struct StopRequest(());

impl StopRequest {
    /// Ends this process as the request would have.
    pub fn obey(self) -> ! {
        std::process::exit(STATUS_CONTROL_C_EXIT)
    }
}

/// Completes when the user asks this process to stop, from this call on.
pub fn stop_request() -> io::Result<impl Future<Output = StopRequest>> {
    let (mut interrupt, mut quit, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = quit.recv() => {}
            _ = close.recv() => {}
        }
        StopRequest(())
    })
}

/// A code that does not fit, such as that of a crash, must not pass for success.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX)
}

pub fn own_memory_bytes() -> u64 {
    // SAFETY: the call has no precondition.
    job::memory_bytes(unsafe { GetCurrentProcess() })
}
