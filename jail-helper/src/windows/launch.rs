//! Starts a process in its container and its job, and lets it run once both have been read back.

use std::os::windows::io::{AsHandle, AsRawHandle};
use std::ptr::null_mut;
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, anyhow};
use protocol::{Code, Result};
use windows_sys::Win32::Security::SECURITY_CAPABILITIES;
use windows_sys::Win32::System::Threading::*;
use windows_sys::Win32::System::WindowsProgramming::PROCESS_CREATION_CHILD_PROCESS_RESTRICTED;

use super::child::{Child, Pipes};
use super::grants::{self, Container, OneShot};
use super::group::Group;
use super::job::{self, Job};
use super::paths;
use super::spawn::{Attribute, Spawn, Spawned};
use super::token::Token;
use super::win32::check;
use crate::container::{Blueprint, Host, drive_path};
use crate::{Jailed, Layer, Layers, Plan, Streams};

const REMEDY: &str = "use Windows 10 or later, from an account that has a profile";
const DESKTOP_REMEDY: &str =
    "optional; start glovebox outside any job to also deny the clipboard and windows";
/// No extension points such as hooks, and no library from a share or written by a jail. Code that a
/// runtime generates stays allowed.
const MITIGATIONS: u64 = 1 << 32 | 1 << 52 | 1 << 56;

/// Starts a process under a plan. It dies with this one.
pub async fn launch(plan: Plan, streams: Streams) -> Result<Jailed> {
    // The first grant in a tree rewrites the permissions of every file in it.
    let started = tokio::task::spawn_blocking(move || start(&plan, streams)).await;
    started.map_err(|error| Code::ProviderFailed.because(format!("the launch failed: {error}")))?
}

/// The steps, in the order that they depend on.
fn start(plan: &Plan, streams: Streams) -> Result<Jailed> {
    let no_jail = |error: anyhow::Error| Code::JailUnavailable.because(format!("{error:#}"));
    let host = host().context("cannot find glovebox's own file").map_err(no_jail)?;
    let blueprint = Blueprint::new(plan, &host).map_err(no_jail)?;
    let no_program =
        |error| Code::ProviderFailed.because(format!("cannot run {}: {error}", blueprint.program));
    let one_shot = blueprint.is_one_shot.then(|| OneShot(blueprint.name.clone()));
    let container = prepare(plan, &blueprint, &host).map_err(no_jail)?;

    // Microsoft documents that a job with limits on the desktop cannot be nested in another.
    let create = |limit_desktop| create_suspended(&blueprint, container.as_ref().ok(), limit_desktop);
    let (spawned, job, pipes) = create(true).or_else(|_| create(false)).map_err(no_program)?;

    let layers = read_back(&spawned, &job, &blueprint, container);
    if let Some(refusal) = layers.refusal().filter(|_| !plan.accept_weak_jail) {
        // It has run no instruction, and might not be in the job.
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(spawned.process.as_raw_handle(), 1) };
        return Err(Code::JailUnavailable.because(refusal));
    }
    // SAFETY: the handle is open.
    check((unsafe { ResumeThread(spawned.thread.as_raw_handle()) } != u32::MAX).into())
        .map_err(no_program)?;
    let job = Arc::new(job);
    let mut child = Child::new(spawned, job.clone(), pipes, streams).map_err(no_program)?;
    child.one_shot = one_shot;
    Ok(Jailed { child, group: Group::new(job), layers, broker: None })
}

fn host() -> io::Result<Host> {
    Ok(Host { executable: paths::own_file()?, windows_dir: paths::windows_dir()? })
}

/// Makes the container and its grants. The inner error says why this system has no containers.
fn prepare(plan: &Plan, blueprint: &Blueprint, host: &Host) -> anyhow::Result<io::Result<Container>> {
    let mut journal = grants::journal()?;
    let container = Container::named(&blueprint.name);
    if let Ok(container) = &container {
        // Windows moves a container's TEMP to this place beneath its LOCALAPPDATA.
        fs::create_dir_all(plan.scratch.join("Packages").join(&blueprint.name).join(r"AC\Temp"))?;
        let own = plan.holder.own_dirs.iter().filter_map(|dir| drive_path(&paths::resolve(dir).ok()?).ok());
        journal.enrol(blueprint, &plan.holder.policy)?;
        journal.grant(blueprint, &own.chain([host.executable.clone()]).collect::<Vec<_>>(), container)?;
    }
    Ok(container)
}

fn create_suspended(
    blueprint: &Blueprint,
    container: Option<&Container>,
    limit_desktop: bool,
) -> io::Result<(Spawned, Job, Pipes)> {
    let job = Job::new(blueprint)?;
    if limit_desktop {
        job.limit_desktop()?;
    }
    let ((their_input, input), (output, their_output)) = (io::pipe()?, io::pipe()?);
    let (errors, their_errors) = io::pipe()?;
    let jobs = [job.handle()];
    let no_capabilities = container.map(|container| SECURITY_CAPABILITIES {
        AppContainerSid: container.sid.as_ptr(),
        ..Default::default()
    });
    // SAFETY: each value has its key's type, and the job and the SID outlive the call.
    let attributes = unsafe {
        [
            Some(Attribute::new(PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs)),
            Some(Attribute::new(PROC_THREAD_ATTRIBUTE_MITIGATION_POLICY, &MITIGATIONS)),
            no_capabilities
                .as_ref()
                .map(|value| Attribute::new(PROC_THREAD_ATTRIBUTE_SECURITY_CAPABILITIES, value)),
            // This holds only in a container. The job's limit holds without.
            (container.is_some() && blueprint.max_processes == 1).then(|| {
                Attribute::new(
                    PROC_THREAD_ATTRIBUTE_CHILD_PROCESS_POLICY,
                    &PROCESS_CREATION_CHILD_PROCESS_RESTRICTED,
                )
            }),
        ]
    };
    let spawned = Spawn {
        program: &blueprint.program,
        command_line: &blueprint.command_line,
        environment: &blueprint.environment,
        working_dir: &blueprint.working_dir,
        streams: [their_input.as_handle(), their_output.as_handle(), their_errors.as_handle()],
        flags: CREATE_SUSPENDED,
        attributes: attributes.into_iter().flatten().collect(),
    }
    .run()?;
    Ok((spawned, job, Pipes(input, output, errors)))
}

/// What Windows says is in force, as opposed to what was asked of it.
fn read_back(
    spawned: &Spawned,
    job: &Job,
    blueprint: &Blueprint,
    container: io::Result<Container>,
) -> Layers {
    let process = spawned.process.as_handle();
    let contained = container.map_err(anyhow::Error::from).and_then(|container| {
        let token = Token::of(process)?;
        let holds = token.container()? == Some(container.sid) && token.capability_count()? == 0;
        holds.then_some(()).ok_or_else(|| anyhow!("the process did not get the token that was asked for"))
    });
    let detail = contained.as_ref().err().map(ToString::to_string);
    Layers(vec![
        Layer { detail, ..Layer::required("AppContainer", contained.is_ok(), REMEDY) },
        Layer::required("job object", job.holds(process), REMEDY),
        Layer::required("job limits", job.has_limits_of(blueprint), REMEDY),
        Layer { required: false, ..Layer::required("desktop limits", job.limits_desktop(), DESKTOP_REMEDY) },
    ])
}

/// The name of the built-in role that this process was created for, in its jail already.
pub fn confine() -> String {
    // SAFETY: the call has no precondition.
    let is_in_job = job::is_in(unsafe { GetCurrentProcess() }, null_mut());
    std::env::args().nth(2).filter(|_| is_in_job).unwrap_or_else(|| {
        eprintln!("glovebox: only glovebox starts its jail-helper; see `glovebox jail --help`");
        std::process::exit(2)
    })
}
