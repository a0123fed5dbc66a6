//! The one binary: its first argument chooses a role.

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1).map(|arg| arg.into_string().unwrap_or_default());
    match args.next().as_deref() {
        Some(jail_helper::ROLE) => confined(&jail_helper::confine()),
        Some(frontend::daemon::ROLE) => frontend::daemon::main(&args.next().unwrap_or_default()),
        Some(jail_helper::probe::IDLE_ROLE) => ExitCode::SUCCESS,
        _ => frontend::main(),
    }
}

/// The roles that are reached only through the jail.
fn confined(role: &str) -> ExitCode {
    let outcome = match role {
        protocol::inspector::ROLE => inspector::serve(),
        jail_helper::probe::ROLE => jail_helper::probe::serve(),
        _ => Err(std::io::Error::other("there is no such role")),
    };
    outcome
        .inspect_err(|error| eprintln!("{role}: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
