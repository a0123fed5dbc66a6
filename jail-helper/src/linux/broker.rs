//! Lets the supervisor decide a jailed process's reads as they happen. seccomp holds each open, and the
//! supervisor may answer it with a descriptor of its own. An open that it leaves goes on to Landlock, which
//! grants no file of a root. So a process that changes its arguments meanwhile gains nothing.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::{O_CLOEXEC, O_DIRECTORY, O_NOFOLLOW, seccomp_notif};
use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, openat2};

use super::path_through;
use super::seccomp::{LOOKUPS, OPENS};
use crate::{Asked, Intent};

/// No page is smaller, so a read of this much from its start lies in one page.
const PAGE: usize = 4096;
/// Has the kernel switch straight from the caller to this thread and back, from Linux 6.6 on.
const SYNC_WAKE_UP: libc::c_ulong = 1;

pub struct Broker {
    listener: OwnedFd,
    /// The jail's own `/`. What is opened through it keeps the jail's read-only and no-exec mounts.
    root: OwnedFd,
}

impl Broker {
    pub(crate) fn new([listener, root]: [OwnedFd; 2]) -> Option<Self> {
        // SAFETY: the flags are passed by value.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Some(Self { listener, root })
    }

    /// Answers on a thread of its own until the jail is empty, so that a flood holds up only its sender.
    pub fn serve(
        self,
        mut decide: impl FnMut(&Self, &Asked) -> Option<File> + Send + 'static,
    ) -> io::Result<()> {
        let serve = move || {
            while let Some(call) = self.receive() {
                // If the call is still held once its path is read, its process id was not reused meanwhile.
                let asked = describe(&call)
                    .filter(|_| self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { call.id }));
                let file = asked.and_then(|(asked, flags)| Some((decide(&self, &asked)?, flags)));
                if !file.is_some_and(|(file, flags)| self.hand_in(call.id, &file, flags)) {
                    let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
                    let mut onward = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags };
                    self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut onward);
                }
            }
        };
        std::thread::Builder::new().name("broker".into()).spawn(serve).map(drop)
    }

    /// Opens what a path leads to in the jail, if that lies in a wanted place. It gives the path at which
    /// the file was opened, which holds no symlink. A FIFO cannot block this.
    pub fn open(&self, asked: &Asked, is_wanted: impl Fn(&Path) -> bool) -> Option<(PathBuf, File)> {
        let open = |path: &Path, flags, resolve| {
            let resolve = ResolveFlag::RESOLVE_IN_ROOT | resolve;
            openat2(&self.root, path, OpenHow::new().flags(flags | OFlag::O_CLOEXEC).resolve(resolve))
        };
        let reading = OFlag::O_RDONLY | OFlag::O_NONBLOCK | OFlag::O_NOCTTY;
        let open_plain = |path: &Path| open(path, reading, ResolveFlag::RESOLVE_NO_SYMLINKS);
        if is_wanted(&asked.path)
            && !asked.path.as_os_str().as_bytes().split(|it| *it == b'/').any(|step| step == b"..")
        {
            match open_plain(&asked.path) {
                Err(Errno::ELOOP) => {}
                opened => return Some((asked.path.clone(), opened.ok()?.into())),
            }
        }
        let flags = if asked.follows_link { OFlag::O_PATH } else { OFlag::O_PATH | OFlag::O_NOFOLLOW };
        let found = open(&asked.path, flags, ResolveFlag::RESOLVE_NO_MAGICLINKS).ok()?;
        let path = fs::read_link(path_through(&found)?).ok().filter(|path| is_wanted(path))?;
        open_plain(&path).ok().map(|file| (path, file.into()))
    }

    /// `None` once no process is left in the jail.
    fn receive(&self) -> Option<seccomp_notif> {
        loop {
            let mut waiting =
                libc::pollfd { fd: self.listener.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: one structure is passed, with its count.
            if unsafe { libc::poll(&mut waiting, 1, -1) } == 1 && waiting.revents & libc::POLLHUP != 0 {
                return None;
            }
            // SAFETY: the structure is plain data, and the kernel wants it zeroed.
            let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
            if waiting.revents & libc::POLLIN != 0 && self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call)
            {
                return Some(call);
            }
        }
    }

    fn hand_in(&self, id: u64, file: &impl AsFd, open_flags: i32) -> bool {
        let (flags, srcfd) = (libc::SECCOMP_ADDFD_FLAG_SEND as u32, file.as_fd().as_raw_fd().cast_unsigned());
        let newfd_flags = (open_flags & O_CLOEXEC).cast_unsigned();
        let mut gift = libc::seccomp_notif_addfd { id, flags, srcfd, newfd: 0, newfd_flags };
        self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut gift)
    }

    fn control<T>(&self, request: libc::Ioctl, argument: &mut T) -> bool {
        // SAFETY: each caller passes the structure that its request is defined with.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), request, std::ptr::from_mut(argument)) >= 0 }
    }
}

/// What a held call asks for, and an open's flags.
fn describe(call: &seccomp_notif) -> Option<(Asked, i32)> {
    let (number, args) = (libc::c_long::from(call.data.nr), call.data.args);
    let open = OPENS.iter().find(|(known, _)| *known == number);
    let path_at = usize::from(open.or(LOOKUPS.iter().find(|(known, _)| *known == number))?.1);
    let flags = open.map_or(0, |_| args[path_at + 1] as i32);
    let base = || match if path_at == 0 { libc::AT_FDCWD } else { args[0] as i32 } {
        libc::AT_FDCWD => fs::read_link(format!("/proc/{}/cwd", call.pid)).ok(),
        dir => fs::read_link(format!("/proc/{}/fd/{dir}", call.pid)).ok(),
    };
    let intent = match open {
        None => Intent::Look,
        Some(_) if flags & O_DIRECTORY != 0 => Intent::List,
        Some(_) => Intent::Read,
    };
    let mut memory = [0; PAGE];
    let path = path_in(read_string(call.pid, args[path_at] as usize, &mut memory), base)?;
    Some((Asked { path, intent, follows_link: flags & O_NOFOLLOW == 0 }, flags))
}

/// Each byte is read once, so the process cannot show one path and have another opened.
fn read_string(pid: u32, address: usize, memory: &mut [u8; PAGE]) -> &[u8] {
    /// Nearly every path is shorter, and copying costs time.
    const STEP: usize = 256;
    let mut filled = 0;
    while filled < PAGE && !memory[..filled].contains(&0) {
        let from = address.wrapping_add(filled);
        let iov_len = STEP.min(PAGE - from % PAGE).min(PAGE - filled);
        let ours = libc::iovec { iov_base: memory[filled..].as_mut_ptr().cast(), iov_len };
        let theirs = libc::iovec { iov_base: from as *mut _, iov_len };
        // SAFETY: our buffer is writable for that length, and the kernel checks the other process's address.
        match unsafe { libc::process_vm_readv(pid.cast_signed(), &ours, 1, &theirs, 1, 0) } {
            count @ 1.. => filled += count.cast_unsigned(),
            _ => break,
        }
    }
    &memory[..filled]
}

/// The absolute path that some bytes of a process's memory spell, without `.` or a doubled slash.
pub fn path_in(memory: &[u8], base: impl FnOnce() -> Option<PathBuf>) -> Option<PathBuf> {
    let bytes = CStr::from_bytes_until_nul(memory).ok().filter(|text| !text.is_empty())?.to_bytes();
    let path = Path::new(OsStr::from_bytes(bytes));
    let path: PathBuf = if path.is_absolute() { path.into() } else { base()?.join(path) };
    let is_plain =
        path.as_os_str().as_bytes().split(|it| *it == b'/').skip(1).all(|step| !matches!(step, b"" | b"."));
    path.is_absolute().then(|| if is_plain { path } else { path.components().collect() })
}
