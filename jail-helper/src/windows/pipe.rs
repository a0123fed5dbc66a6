//! The daemon's named pipe. It admits only the user, on this machine, and each end checks the other.

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions};
use tokio::sync::Mutex;
use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;
use windows_sys::Win32::System::Pipes::{GetNamedPipeClientProcessId, GetNamedPipeServerProcessId};
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_QUERY_INFORMATION};

use super::PrivateDir;
use super::security::{Security, UserOnly};
use super::token::Token;
use super::win32::{check, is_code, own};

/// A pipe is busy between one client's arrival and the daemon's next instance.
const BUSY_PAUSE: Duration = Duration::from_millis(10);
const BUSY_ATTEMPTS: usize = 500;

/// Pipes have one namespace for the whole machine. An elevated shell gets a daemon of its own.
pub(super) fn address(dir: &std::path::Path, name: &str) -> io::Result<String> {
    let token = Token::own()?;
    let parts =
        [token.user()?.bytes(), token.integrity()?.bytes(), dir.as_os_str().as_encoded_bytes().into()];
    Ok(format!(r"\\.\pipe\glovebox-{}-{name}", hex::encode(&Sha256::digest(parts.concat())[..16])))
}

fn stranger() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "the other end belongs to another user, or is confined")
}

/// A jailed process runs as the user too.
fn check_peer(pid: u32) -> io::Result<()> {
    // SAFETY: the call returns a new handle, or null.
    let process = unsafe { own(OpenProcess(PROCESS_QUERY_INFORMATION, 0, pid)) }?;
    let standing = |token: Token| io::Result::Ok((token.user()?, token.integrity()?, token.container()?));
    (standing(Token::of(process.as_handle())?)? == standing(Token::own()?)?)
        .then_some(())
        .ok_or_else(stranger)
}

pub async fn connect(runtime: &PrivateDir, name: &str) -> io::Result<NamedPipeClient> {
    let address = address(runtime.path(), name)?;
    let mut attempts = 0;
    // By default these options let a server identify its client, but not act as it.
    let pipe = loop {
        match ClientOptions::new().open(&address) {
            Err(error) if is_code(&error, ERROR_PIPE_BUSY) && attempts < BUSY_ATTEMPTS => attempts += 1,
            outcome => break outcome?,
        }
        tokio::time::sleep(BUSY_PAUSE).await;
    };
    // Anyone can take a name first. An id can be reused, but nobody else can make the user an owner.
    if Security::of(&pipe)?.owner != Token::own()?.user()? {
        return Err(stranger());
    }
    let mut pid = 0;
    // Microsoft documents this call only for the server's end. Should it fail here, so does connecting.
    // SAFETY: the handle is open.
    check(unsafe { GetNamedPipeServerProcessId(pipe.as_raw_handle(), &mut pid) })?;
    check_peer(pid).map(|()| pipe)
}

pub(super) fn instance(address: &str, is_first: bool) -> io::Result<NamedPipeServer> {
    let descriptor = UserOnly::for_pipe()?;
    let mut attributes = descriptor.attributes();
    let mut options = ServerOptions::new();
    options.first_pipe_instance(is_first).reject_remote_clients(true);
    // SAFETY: the attributes and their descriptor outlive the call.
    unsafe { options.create_with_security_attributes_raw(address, (&raw mut attributes).cast()) }
}

pub struct Listener {
    address: String,
    /// There is always one, so that the name is never free for another to take.
    waiting: Mutex<NamedPipeServer>,
}

impl Listener {
    /// Creates the pipe, unless a daemon answers there.
    pub async fn claim(runtime: &PrivateDir, name: &str) -> io::Result<Option<Self>> {
        let turn = std::fs::File::create(runtime.entry("start.lock"))?;
        turn.lock()?;
        let address = address(runtime.path(), name)?;
        // A daemon that is stopping holds the name until its last connection has closed.
        let mut attempts = 0;
        while connect(runtime, name).await.is_err() {
            match instance(&address, true) {
                Ok(first) => return Ok(Some(Self { waiting: Mutex::new(first), address })),
                Err(_) if attempts < BUSY_ATTEMPTS / 100 => attempts += 1,
                Err(error) => {
                    return Err(io::Error::other(format!("another program holds {address}: {error}")));
                }
            }
            tokio::time::sleep(BUSY_PAUSE).await;
        }
        Ok(None)
    }

    /// Never returns: nobody can delete a pipe.
    pub async fn deleted(&self) {
        std::future::pending().await
    }

    pub async fn accept(&self) -> io::Result<NamedPipeServer> {
        let mut waiting = self.waiting.lock().await;
        let arrival = waiting.connect().await;
        let pipe = std::mem::replace(&mut *waiting, instance(&self.address, false)?);
        arrival?;
        let mut pid = 0;
        // SAFETY: the handle is open.
        check(unsafe { GetNamedPipeClientProcessId(pipe.as_raw_handle(), &mut pid) })?;
        check_peer(pid).map(|()| pipe)
    }
}
