//! Starts a helper and hears its report.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::process::Stdio;

use nix::errno::Errno;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use protocol::{Code, Result, frame};
use serde::Serialize;
use tokio::io::{AsyncWriteExt, BufReader, Interest};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};

use super::helper::{CONTROL_FD, Report};
use crate::{Broker, Group, Jailed, Plan, Run, Streams, own_executable};

const MAX_REPORT_BYTES: u64 = 1 << 16;

/// A helper, its last report, and the descriptors that it has passed.
pub type Started = (Child, Report, Option<[OwnedFd; 2]>);

pub async fn attempt(order: &impl Serialize, plan: &Plan, streams: Streams) -> Result<Started> {
    start(order, plan, streams).await.map_err(|error| {
        Code::ProviderFailed.because(format!("the jail-helper did not start: {error}. Run `glovebox doctor`"))
    })
}

pub fn conclude((child, report, passed): Started, plan: &Plan) -> Result<Jailed> {
    match report {
        Report::Confined(layers) => {
            let leader = child.id().expect("nothing has waited for the child");
            let broker = passed.and_then(Broker::new);
            let group = Group { leader, has_children: plan.extras.starts_processes };
            Ok(Jailed { child, group, layers, broker })
        }
        Report::Listening => {
            Err(Code::ProviderFailed.because("the jail-helper ended before it was confined"))
        }
        Report::NoJail(cause) | Report::NoOptionalLayer(cause) => Err(Code::JailUnavailable.because(cause)),
        Report::NoProgram(cause) => Err(Code::ProviderFailed.because(cause)),
    }
}

async fn start(order: &impl Serialize, plan: &Plan, streams: Streams) -> io::Result<Started> {
    let (control, theirs) = std::os::unix::net::UnixStream::pair()?;
    let stream = || match streams {
        Streams::Piped => Stdio::piped(),
        Streams::Inherited => Stdio::inherit(),
    };
    let mut command = Command::from(own_executable());
    command.arg(crate::ROLE).stdin(stream()).stdout(stream()).stderr(stream()).kill_on_drop(true);
    if let Run::Builtin(role) = &plan.run {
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
    let passed =
        control.get_ref().async_io(Interest::READABLE, || peek_descriptors(control.get_ref())).await?;
    // The last report counts: a failure to execute follows the report of confinement.
    let mut last = None;
    while let Some(body) = frame::read(&mut control, MAX_REPORT_BYTES).await? {
        last = Some(serde_json::from_slice(&body)?);
    }
    Ok((child, last.ok_or_else(|| io::Error::other("it ended without a report"))?, passed))
}

/// Takes the descriptors that come with the next bytes, and leaves those to be read.
fn peek_descriptors(control: &UnixStream) -> io::Result<Option<[OwnedFd; 2]>> {
    let (mut byte, mut space) = ([0], nix::cmsg_space!([std::os::fd::RawFd; 2]));
    let mut text = [io::IoSliceMut::new(&mut byte)];
    let message = recvmsg::<()>(control.as_raw_fd(), &mut text, Some(&mut space), MsgFlags::MSG_PEEK)?;
    let Some(ControlMessageOwned::ScmRights(passed)) = message.cmsgs()?.next() else { return Ok(None) };
    // SAFETY: the kernel has just made these, and nothing else owns them. Their copies close on exec.
    let copies = passed.into_iter().map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor) }.try_clone());
    Ok(copies.collect::<io::Result<Vec<_>>>()?.try_into().ok())
}
