//! The supervisor's side of a launch.

use std::io;
use std::os::fd::AsRawFd;
use std::process::Stdio;
use std::sync::OnceLock;

use nix::errno::Errno;
use protocol::{Code, Error, Result, frame};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};

use super::loader::Linkage;
use super::{CONTROL_FD, Order, Report, own_executable};
use crate::{Layers, Plan, Run};

const MAX_REPORT_BYTES: u64 = 1 << 16;

/// Why namespaces failed, once they have. They are not tried again.
static NO_NAMESPACES: OnceLock<String> = OnceLock::new();

#[derive(Clone, Copy)]
pub enum Streams {
    Piped,
    Inherited,
}

/// A confined process. Dropping it kills it.
pub struct Jailed {
    pub child: Child,
    pub layers: Layers,
    /// Why the optional layer is absent, unless the user turned it off.
    pub no_namespaces: Option<&'static str>,
}

/// Starts a process under a plan. It dies with the calling thread, so call this on the runtime's own.
pub async fn launch(plan: Plan, streams: Streams) -> Result<Jailed> {
    let mut linkage = Linkage::default();
    if let Run::Program { path, .. } = &plan.run {
        for program in [path].into_iter().chain(&plan.extras.programs) {
            linkage.add(program).map_err(|error| {
                Code::ProviderFailed.because(format!("cannot run {}: {error:#}", program.display()))
            })?;
        }
    }
    let wanted_namespaces = plan.jail.namespaces;
    let mut order = Order { plan, linkage, supervisor: nix::unistd::getpid().as_raw() };
    order.plan.jail.namespaces &= NO_NAMESPACES.get().is_none();
    let mut namespace_failure = None;
    loop {
        match attempt(&order, streams).await.map_err(helper_failed)? {
            (child, Report::Confined(layers)) => {
                // Only now is it known that the namespaces were at fault, and not the plan.
                if let Some(cause) = namespace_failure {
                    NO_NAMESPACES.get_or_init(|| cause);
                }
                let no_namespaces = NO_NAMESPACES.get().filter(|_| wanted_namespaces).map(String::as_str);
                return Ok(Jailed { child, layers, no_namespaces });
            }
            (_, Report::NoNamespaces(cause)) => {
                order.plan.jail.namespaces = false;
                namespace_failure = Some(cause);
            }
            (_, Report::NoJail(cause)) => return Err(Code::JailUnavailable.because(cause)),
            (_, Report::NoProgram(cause)) => return Err(Code::ProviderFailed.because(cause)),
        }
    }
}

fn helper_failed(error: io::Error) -> Error {
    Code::ProviderFailed.because(format!("the jail-helper did not start: {error}. Run `glovebox doctor`"))
}

async fn attempt(order: &Order, streams: Streams) -> io::Result<(Child, Report)> {
    let (control, theirs) = std::os::unix::net::UnixStream::pair()?;
    let stream = || match streams {
        Streams::Piped => Stdio::piped(),
        Streams::Inherited => Stdio::inherit(),
    };
    let mut command = Command::from(own_executable());
    command.arg(crate::ROLE).stdin(stream()).stdout(stream()).stderr(stream()).kill_on_drop(true);
    if let Run::Builtin(role) = &order.plan.run {
        // Only to tell the processes apart in a listing.
        command.arg(role);
    }
    let descriptor = theirs.as_raw_fd();
    // SAFETY: dup2 and fcntl are safe to call between fork and exec.
    unsafe {
        command.pre_exec(move || {
            Errno::result(libc::dup2(descriptor, CONTROL_FD))?;
            Errno::result(libc::fcntl(CONTROL_FD, libc::F_SETFD, 0))?;
            Ok(())
        })
    };
    let child = command.spawn()?;
    drop(theirs);

    control.set_nonblocking(true)?;
    let mut control = BufReader::new(UnixStream::from_std(control)?);
    control.write_all(&frame::encode(order)?).await?;
    // The last report counts: a failure to execute follows the report of confinement.
    let mut last = None;
    while let Some(body) = frame::read(&mut control, MAX_REPORT_BYTES).await? {
        last = Some(serde_json::from_slice(&body)?);
    }
    Ok((child, last.ok_or_else(|| io::Error::other("it ended without a report"))?))
}
