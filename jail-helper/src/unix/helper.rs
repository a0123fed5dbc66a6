//! The helper's side of a launch: it takes an order, and reports back.

use std::fs::File;
use std::io::{BufReader, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::{fs, process};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use protocol::{frame, ipc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Layers, Plan};

/// The helper's end of a socket that brings the plan and takes reports back. It closes as the
/// confined program starts.
pub const CONTROL_FD: RawFd = 3;

#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    /// It carries a broker's listener, and the jail's root directory.
    Listening,
    Confined(Layers),
    /// An optional layer is half applied, so a new helper must try without.
    NoOptionalLayer(String),
    NoJail(String),
    NoProgram(String),
}

pub fn no_jail(error: anyhow::Error) -> Report {
    Report::NoJail(format!("{error:#}"))
}

pub struct Control(File);

/// Hands the order to `enter`, and ends the process if that fails.
pub fn obey<Order: DeserializeOwned>(enter: fn(&Order, &Control) -> Result<String, Report>) -> String {
    let control = Control::take().unwrap_or_else(|error| {
        eprintln!("glovebox: {error:#}");
        process::exit(2)
    });
    control.receive().map_err(no_jail).and_then(|order| enter(&order, &control)).unwrap_or_else(|failure| {
        let _ = control.send(&failure);
        process::exit(1)
    })
}

impl Control {
    fn take() -> Result<Self> {
        crate::os::close_descriptors_from(CONTROL_FD + 1).context("cannot close inherited descriptors")?;
        // SAFETY: the call reads no memory, and fails if the descriptor is not open.
        let is_open = unsafe { libc::fcntl(CONTROL_FD, libc::F_SETFD, libc::FD_CLOEXEC) } == 0;
        ensure!(is_open, "only glovebox starts its jail-helper; see `glovebox jail --help`");
        // SAFETY: the descriptor is open, and nothing else in this fresh process refers to it.
        Ok(Self(unsafe { File::from_raw_fd(CONTROL_FD) }))
    }

    fn receive<Order: DeserializeOwned>(&self) -> Result<Order> {
        let body = frame::read_blocking(&mut BufReader::new(&self.0), ipc::MAX_FRAME_BYTES)?;
        Ok(serde_json::from_slice(&body.context("no plan arrived")?)?)
    }

    fn send(&self, report: &Report) -> Result<()> {
        Ok((&self.0).write_all(&frame::encode(report)?)?)
    }

    /// Gives descriptors away. They travel with a report of its own, ahead of all others.
    #[cfg(target_os = "linux")]
    pub fn pass(&self, descriptors: [std::os::fd::OwnedFd; 2]) -> Result<()> {
        use std::os::fd::AsRawFd;

        use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};

        let (report, rights) =
            (frame::encode(&Report::Listening)?, descriptors.each_ref().map(AsRawFd::as_raw_fd));
        let (text, rights) = ([std::io::IoSlice::new(&report)], [ControlMessage::ScmRights(&rights)]);
        Ok(sendmsg::<()>(CONTROL_FD, &text, &rights, MsgFlags::empty(), None).map(drop)?)
    }

    /// Tells the supervisor what is in force, unless that is less than the plan accepts.
    pub fn confirm(&self, layers: Layers, plan: &Plan) -> Result<()> {
        if let Some(refusal) = layers.refusal().filter(|_| !plan.accept_weak_jail) {
            anyhow::bail!(refusal);
        }
        self.send(&Report::Confined(layers))
    }
}

pub fn lower(resource: Resource, limit: u64) -> Result<()> {
    let (soft, hard) = getrlimit(resource)?;
    setrlimit(resource, soft.min(limit), hard.min(limit)).with_context(|| format!("cannot set {resource:?}"))
}

/// A language server treats an unreadable root as an empty one, so that is found out here.
pub fn check_access(plan: &Plan, remedy: &str) -> Result<()> {
    for tree in plan.trees.iter().filter(|tree| tree.list) {
        fs::read_dir(&tree.root)
            .with_context(|| format!("{} is unreadable inside the jail. {remedy}", tree.root.display()))?;
    }
    std::env::set_current_dir(&plan.working_dir)
        .with_context(|| format!("cannot enter {}", plan.working_dir.display()))
}
