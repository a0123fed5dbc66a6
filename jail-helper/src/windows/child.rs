//! A jailed process, in the shape of tokio's `Child`, which only tokio's own spawning can make.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::process::{self, ExitStatus, Output};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Threading::{GetExitCodeProcess, INFINITE, WaitForSingleObject};

use super::grants::OneShot;
use super::job::Job;
use super::spawn::Spawned;
use super::win32::check;
use crate::Streams;

/// The supervisor's ends of a process's streams.
pub struct Pipes(pub PipeWriter, pub PipeReader, pub PipeReader);

/// Dropping it ends its job.
pub struct Child {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    pid: u32,
    process: Arc<OwnedHandle>,
    job: Arc<Job>,
    copiers: Vec<JoinHandle<()>>,
    pub(super) one_shot: Option<OneShot>,
}

impl Child {
    pub(super) fn new(spawned: Spawned, job: Arc<Job>, pipes: Pipes, streams: Streams) -> io::Result<Self> {
        let (pid, process) = (spawned.pid, Arc::new(spawned.process));
        let mut child = Self {
            stdin: None,
            stdout: None,
            stderr: None,
            pid,
            process,
            job,
            copiers: Vec::new(),
            one_shot: None,
        };
        let Pipes(input, output, errors) = pipes;
        match streams {
            Streams::Piped => {
                child.stdin =
                    Some(ChildStdin::from_std(process::ChildStdin::from(OwnedHandle::from(input)))?);
                child.stdout =
                    Some(ChildStdout::from_std(process::ChildStdout::from(OwnedHandle::from(output)))?);
                child.stderr =
                    Some(ChildStderr::from_std(process::ChildStderr::from(OwnedHandle::from(errors)))?);
            }
            // The console's own handles never enter a jail.
            Streams::Inherited => {
                copy(io::stdin(), input);
                child.copiers = vec![copy(output, io::stdout()), copy(errors, io::stderr())];
            }
        }
        Ok(child)
    }

    /// The id stays this process's for as long as its handle is held here.
    pub fn id(&self) -> Option<u32> {
        Some(self.pid)
    }

    /// What the process started ends with it.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        drop(self.stdin.take());
        let (process, job, copiers) =
            (self.process.clone(), self.job.clone(), std::mem::take(&mut self.copiers));
        let one_shot = self.one_shot.take();
        let wait = move || {
            let mut code = 0;
            // SAFETY: the handle is open.
            unsafe {
                check((WaitForSingleObject(process.as_raw_handle(), INFINITE) == WAIT_OBJECT_0).into())?;
                check(GetExitCodeProcess(process.as_raw_handle(), &mut code))?;
            }
            job.end()?;
            drop(one_shot);
            copiers.into_iter().for_each(|copier| drop(copier.join()));
            Ok(ExitStatus::from_raw(code))
        };
        tokio::task::spawn_blocking(wait).await?
    }

    pub async fn kill(&mut self) -> io::Result<()> {
        self.job.end()?;
        self.wait().await.map(drop)
    }

    pub async fn wait_with_output(mut self) -> io::Result<Output> {
        let (stdout, stderr) = (read_all(self.stdout.take()), read_all(self.stderr.take()));
        let (status, stdout, stderr) = tokio::try_join!(self.wait(), stdout, stderr)?;
        Ok(Output { status, stdout, stderr })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.job.end();
    }
}

async fn read_all(stream: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut stream) = stream {
        stream.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}

fn copy(mut from: impl Read + Send + 'static, mut to: impl Write + Send + 'static) -> JoinHandle<()> {
    thread::spawn(move || {
        let mut buffer = [0; 8192];
        // Unlike `io::copy`, this holds back no unfinished line.
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if to.write_all(&buffer[..length]).and_then(|()| to.flush()).is_err() {
                break;
            }
        }
    })
}
