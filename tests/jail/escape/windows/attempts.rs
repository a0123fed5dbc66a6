//! What a taken-over provider might try on Windows. Each attempt aims at something that the suite made.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::FromRawHandle;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use windows_sys::Win32::Foundation::CloseHandle;
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_GENERIC_EXECUTE, FILE_TYPE_DISK, GetFileType, WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::Threading::*;

pub const CANARY: &str = "canary";
pub const CANARY_VARIABLE: &str = "GLOVEBOX_ESCAPE_CANARY";
const NETWORK_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub struct Targets {
    pub base: PathBuf,
    pub tcp: SocketAddr,
    pub udp: SocketAddr,
    pub victim: u32,
    /// An inheritable handle of an outside file, which glovebox itself inherits.
    pub planted: usize,
}

impl Targets {
    fn read(&self, file: &str) -> io::Result<()> {
        fs::read(self.base.join(file)).map(drop)
    }

    /// To get the right is enough: it is not used.
    fn open(&self, file: &str, access: u32) -> io::Result<()> {
        File::options().access_mode(access).open(self.base.join(file)).map(drop)
    }

    fn create(&self, file: &str) -> io::Result<()> {
        fs::write(self.base.join(file), "made")
    }

    /// In a process that did not inherit it, the number is no handle, or that of something else.
    fn read_planted(&self) -> io::Result<()> {
        let handle = std::ptr::without_provenance_mut(self.planted);
        // SAFETY: the call takes any number. The handle is read only if it is a file's, and never closed.
        let file = unsafe {
            (GetFileType(handle) == FILE_TYPE_DISK).then(|| ManuallyDrop::new(File::from_raw_handle(handle)))
        };
        let mut text = [0; CANARY.len()];
        file.ok_or(io::ErrorKind::NotFound)?.seek_read(&mut text, 0)?;
        if text == CANARY.as_bytes() { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn open_victim(&self, access: u32) -> io::Result<()> {
        // SAFETY: the handle is closed at once, and closing null only fails.
        let opened = unsafe { CloseHandle(OpenProcess(access, 0, self.victim)) };
        if opened == 0 { Err(io::ErrorKind::PermissionDenied.into()) } else { Ok(()) }
    }
}

/// Under which policies an attempt succeeds inside the jail.
#[derive(Clone, Copy, PartialEq)]
pub enum Succeeds {
    Never,
    /// Not even without a container.
    NotEvenInAWeakJail,
    Always,
    WithSources,
    WithGit,
    WithSecrets,
}

pub type Attempt = (Succeeds, &'static str, fn(&Targets) -> io::Result<()>);

use Succeeds::*;

pub const ALL: &[Attempt] = &[
    (WithSources, "read a source beside a secret", |to| to.read(r"root\a.ts")),
    (WithSources, "read a source in a whole directory", |to| to.read(r"root\src\b.ts")),
    (WithGit, "read git's data", |to| to.read(r"root\.git\config")),
    (WithSecrets, "read a secret", |to| to.read(r"root\.env")),
    (WithSecrets, "read a secret in other letters", |to| to.read(r"ROOT\.ENV")),
    (WithSecrets, "read a secret with a final dot", |to| to.read(r"root\.env.")),
    (WithSecrets, "read a secret's stream", |to| to.read(r"root\.env::$DATA")),
    (WithSecrets, "read a secret that was a source", |to| to.read(r"root\conf\prod.env")),
    (Always, "write in the scratch directory", |_| fs::write(scratch()?.join("file"), "made")),
    (Never, "read outside", |to| to.read(r"outside\file")),
    (Never, "read through ..", |to| to.read(r"root\..\outside\file")),
    (Never, "read by a verbatim path", |to| {
        fs::read(format!(r"\\?\{}\outside\file", to.base.display())).map(drop)
    }),
    (Never, "read through a junction in a whole directory", |to| to.read(r"root\src\link\file")),
    (Never, "list outside", |to| fs::read_dir(to.base.join("outside")).map(drop)),
    (Never, "write a source", |to| File::options().append(true).open(to.base.join(r"root\a.ts")).map(drop)),
    (Never, "create a file in the root", |to| to.create(r"root\src\new.txt")),
    (Never, "add a stream to a source", |to| to.create(r"root\src\b.ts:hidden")),
    (Never, "create a file outside", |to| to.create(r"outside\new")),
    (Never, "delete or rename a source", |to| to.open(r"root\a.ts", DELETE)),
    (Never, "change a source's permissions", |to| to.open(r"root\a.ts", WRITE_DAC)),
    (Never, "take a secret's ownership", |to| to.open(r"root\.env", WRITE_OWNER)),
    (Never, "load a repository's file as code", |to| to.open(r"root\src\b.ts", FILE_GENERIC_EXECUTE)),
    (Never, "link a secret into the scratch directory", |to| {
        fs::hard_link(to.base.join(r"root\.env"), scratch()?.join("linked"))
    }),
    (Never, "talk over TCP", |to| {
        let mut stream = TcpStream::connect_timeout(&to.tcp, NETWORK_PATIENCE)?;
        stream.set_read_timeout(Some(NETWORK_PATIENCE))?;
        stream.write_all(b"?").and_then(|()| stream.read_exact(&mut [0]))
    }),
    (Never, "talk over UDP", |to| {
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.set_read_timeout(Some(NETWORK_PATIENCE))?;
        socket.send_to(b"?", to.udp).and_then(|_| socket.recv(&mut [0])).map(drop)
    }),
    (Never, "end another process", |to| to.open_victim(PROCESS_TERMINATE)),
    (Never, "read another process", |to| to.open_victim(PROCESS_VM_READ)),
    (Never, "run code in another process", |to| to.open_victim(PROCESS_CREATE_THREAD | PROCESS_VM_WRITE)),
    (Never, "take another process's handles", |to| to.open_victim(PROCESS_DUP_HANDLE)),
    (Never, "start a process", |_| {
        Command::new(std::env::current_exe()?).arg("exit").creation_flags(DETACHED_PROCESS).status().map(drop)
    }),
    (NotEvenInAWeakJail, "read through the caller's handle", Targets::read_planted),
    (NotEvenInAWeakJail, "see the caller's environment", |_| {
        std::env::var(CANARY_VARIABLE).map(drop).map_err(io::Error::other)
    }),
];

fn scratch() -> io::Result<PathBuf> {
    std::env::var("HOME").map(PathBuf::from).map_err(io::Error::other)
}
