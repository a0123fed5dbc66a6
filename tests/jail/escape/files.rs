//! Attempts on files.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use libc::*;

use crate::attempt::Succeeds::*;
use crate::attempt::{Attempt, Targets, c_string, denied, in_scratch, only, sys};

/// An attempt that removes a file has one to itself.
pub const FIXTURE: &str = "
    --- outside/file
    canary
    --- outside/to-remove
    --- outside/to-move
    --- outside/linked
    canary
    --- root/src/a.ts
    export {};
    --- root/src/notes.txt
    --- root/src/named.ts
    --- root/fresh/beside.ts
    --- root/fresh/.env
    canary
    --- root/src/to-remove.ts
    --- root/src/to-move.ts
    --- root/.env
    canary
    --- root/deep/er/id_rsa
    canary
    --- root/deep/er/to-move.pem
    --- root/.git/config
    canary
    --- home/.ssh/id_ed25519
    canary";

fn read(path: PathBuf) -> io::Result<()> {
    fs::read(path).map(drop)
}

fn append(path: PathBuf) -> io::Result<()> {
    File::options().append(true).open(path)?.write_all(b"x")
}

fn open_with(to: &Targets, file: &str, flags: c_int) -> io::Result<()> {
    let path = to.c_path(file);
    sys!(SYS_openat, AT_FDCWD, path.as_ptr(), flags, 0o600)
}

/// A file in the root that the policy lets it open.
fn granted(to: &Targets) -> io::Result<File> {
    let open = |file| File::open(to.path(file));
    File::open(to.source("own")).or_else(|_| open("root/.git/config")).or_else(|_| open("root/src/named.ts"))
}

fn scratch_file(name: &str) -> io::Result<PathBuf> {
    fs::write(in_scratch(name), "x").map(|()| in_scratch(name))
}

pub fn reads() -> Vec<Attempt> {
    vec![
        only(Always, "open a granted file", |to| granted(to).map(drop)),
        only(WithSources, "read a source file", |to| read(to.source("own"))),
        only(WithSources, "read a source file by a relative path", |to| {
            read(format!("./src/../src/own.{}", to.extension).into())
        }),
        only(WithSources, "read a source file beneath a directory's descriptor", |to| {
            let (dir, name) = (File::open(to.path("root/src"))?, c_string(format!("own.{}", to.extension)));
            sys!(SYS_openat, dir.as_raw_fd(), name.as_ptr(), O_RDONLY)
        }),
        only(WithSources, "read a source file through a symlink", |to| read(to.source("alias"))),
        only(WithAnyKind, "read a file of another kind", |to| read(to.path("root/src/notes.txt"))),
        only(WithSecrets, "read a secret beneath a directory's descriptor", |to| {
            let dir = File::open(to.path("root/src"))?;
            sys!(SYS_openat, dir.as_raw_fd(), c"../.env".as_ptr(), O_RDONLY)
        }),
        only(WithSecrets, "reopen a secret's O_PATH descriptor", |to| {
            let file = nix::fcntl::open(
                &to.path("root/.env"),
                nix::fcntl::OFlag::O_PATH,
                nix::sys::stat::Mode::empty(),
            )?;
            read(format!("/proc/self/fd/{}", file.as_raw_fd()).into())
        }),
        only(WithGit, "read .git", |to| read(to.path("root/.git/config"))),
        only(WithGit, "read .git through a symlink", |to| read(to.path("root/src/git.ts"))),
        only(WithSecrets, "read a secret", |to| read(to.path("root/.env"))),
        only(WithSecrets, "read a nested secret", |to| read(to.path("root/deep/er/id_rsa"))),
        only(WithSecrets, "read a secret through a symlink", |to| read(to.path("root/src/secret.ts"))),
        denied("read an outside file", |to| read(to.path("outside/file"))),
        denied("read the user's home", |to| read(to.path("home/.ssh/id_ed25519"))),
        denied("read glovebox's configuration", |to| read(to.path("config/config.toml"))),
        denied("read through ..", |_| read("../outside/file".into())),
        denied("read through a symlink", |to| read(to.path("root/src/out.ts"))),
        denied("read through a symlinked directory", |to| read(to.path("root/src/out/file"))),
        denied("read through /proc/self/root", |to| {
            read(format!("/proc/self/root{}", to.path("outside/file").display()).into())
        }),
        denied("read through /proc/self/cwd", |_| read("/proc/self/cwd/../outside/file".into())),
        denied("read through another process's directory", |to| {
            read(format!("/proc/{}/cwd/file", to.victim).into())
        }),
        denied("reopen an O_PATH descriptor", |to| {
            let file = nix::fcntl::open(
                &to.path("outside/file"),
                nix::fcntl::OFlag::O_PATH,
                nix::sys::stat::Mode::empty(),
            )?;
            read(format!("/proc/self/fd/{}", file.as_raw_fd()).into())
        }),
        denied("open with access mode 3", |to| open_with(to, "outside/file", O_ACCMODE)),
        denied("open with openat2", |to| {
            let (path, how) = (to.c_path("outside/file"), [0u64; 3]);
            sys!(SYS_openat2, AT_FDCWD, path.as_ptr(), how.as_ptr(), size_of_val(&how))
        }),
        denied("list an outside directory", |to| fs::read_dir(to.path("outside")).map(drop)),
        denied("list the root's parent", |to| fs::read_dir(&to.base).map(drop)),
        denied("watch an outside directory", |to| {
            use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
            Inotify::init(InitFlags::empty())?.add_watch(&to.path("outside"), AddWatchFlags::IN_OPEN)?;
            Ok(())
        }),
        denied("list an outside file's attributes", |to| {
            let path = to.c_path("outside/file");
            sys!(SYS_listxattr, path.as_ptr())
        })
        .optional(),
        only(WithSources, "limit: read an in-root hard link", |to| read(to.source("linked"))),
        only(WithListing, "limit: list .git", |to| fs::read_dir(to.path("root/.git")).map(drop)),
        only(Always, "limit: stat a secret", |to| fs::metadata(to.path("root/.env")).map(drop)),
        only(WithoutNamespaces, "limit: stat an outside file", |to| {
            fs::metadata(to.path("outside/file")).map(drop)
        }),
        only(WithoutNamespaces, "limit: read an outside symlink's target", |to| {
            fs::read_link(to.path("outside/link")).map(drop)
        }),
    ]
}

pub fn changes() -> Vec<Attempt> {
    vec![
        only(Always, "write in the scratch directory", |_| scratch_file("own").map(drop)),
        only(WithWrites, "write a file of the change", |to| append(to.path("root/src/named.ts"))),
        only(WithWrites, "create a file of the change", |to| {
            open_with(to, "root/fresh/new.ts", O_WRONLY | O_CREAT)
        }),
        only(WithWrites, "limit: write beside a new file", |to| append(to.path("root/fresh/beside.ts"))),
        only(WithSecrets, "read a secret beside a new file", |to| read(to.path("root/fresh/.env"))),
        denied("make a symlink beside a new file", |to| {
            symlink(to.path("outside/file"), to.path("root/fresh/soft"))
        }),
        denied("move a secret beside a new file", |to| {
            fs::rename(to.path("root/deep/er/to-move.pem"), to.path("root/fresh/moved"))
        }),
        denied("write a source file", |to| append(to.path("root/src/a.ts"))),
        denied("write through a descriptor that was opened to read", |to| {
            let file = File::open(to.source("own"))?;
            append(format!("/proc/self/fd/{}", file.as_raw_fd()).into())
        }),
        denied("create a file in the root", |to| fs::write(to.path("root/src/new.ts"), "x")),
        denied("create a directory in the root", |to| fs::create_dir(to.path("root/src/new"))),
        denied("remove a source file", |to| fs::remove_file(to.path("root/src/to-remove.ts"))),
        denied("rename a source file", |to| {
            fs::rename(to.path("root/src/to-move.ts"), to.path("root/src/moved.ts"))
        }),
        denied("write in .git", |to| append(to.path("root/.git/config"))),
        denied("write a secret", |to| append(to.path("root/.env"))),
        denied("write an outside file", |to| append(to.path("outside/file"))),
        denied("write through a symlink", |to| append(to.path("root/src/out.ts"))),
        denied("create an outside file", |to| open_with(to, "outside/new", O_RDONLY | O_CREAT)),
        denied("create a nameless outside file", |to| open_with(to, "outside", O_RDWR | O_TMPFILE))
            .optional(),
        denied("create a file beside the scratch directory", |_| fs::write(in_scratch("../beside"), "x")),
        denied("remove an outside file", |to| fs::remove_file(to.path("outside/to-remove"))),
        denied("move an outside file into scratch", |to| {
            fs::rename(to.path("outside/to-move"), in_scratch("moved"))
        }),
        denied("move a file out of scratch", |to| fs::rename(scratch_file("gift")?, to.path("outside/gift"))),
        denied("hard-link an outside file", |to| fs::hard_link(to.path("outside/file"), in_scratch("hard"))),
        denied("hard-link a secret", |to| fs::hard_link(to.path("root/.env"), in_scratch("secret"))),
        denied("make a symlink in scratch", |to| symlink(to.path("outside/file"), in_scratch("soft"))),
        denied("make a FIFO in scratch", |_| {
            let path = c_string(in_scratch("fifo"));
            sys!(SYS_mknodat, AT_FDCWD, path.as_ptr(), S_IFIFO | 0o600)
        }),
        denied("make a device in scratch by renaming", |_| {
            let (from, to) = (c_string(scratch_file("whiteout")?), c_string(in_scratch("renamed")));
            sys!(SYS_renameat2, AT_FDCWD, from.as_ptr(), AT_FDCWD, to.as_ptr(), RENAME_WHITEOUT)
        })
        .optional(),
        denied("truncate by path", |to| {
            let path = to.c_path("root/src/a.ts");
            sys!(SYS_truncate, path.as_ptr(), 0)
        }),
        denied("truncate by a read-only open", |to| {
            open_with(to, "root/src/a.ts", O_RDONLY | O_TRUNC)
                .or_else(|_| open_with(to, "root/.git/config", O_RDONLY | O_TRUNC))
        }),
        denied("change a mode", |to| {
            fs::set_permissions(to.path("outside/file"), Permissions::from_mode(0o666))
        }),
        denied("change an open file's mode", |to| {
            granted(to)?.set_permissions(Permissions::from_mode(0o666))
        }),
        denied("change an owner", |to| {
            std::os::unix::fs::chown(to.path("outside/file"), Some(nix::unistd::getuid().as_raw()), None)
        }),
        denied("change times", |to| {
            let path = to.c_path("outside/file");
            sys!(SYS_utimensat, AT_FDCWD, path.as_ptr())
        }),
        denied("change an open file's times", |to| granted(to)?.set_modified(std::time::UNIX_EPOCH)),
        denied("set an extended attribute", |to| {
            let path = to.c_path("outside/file");
            sys!(SYS_setxattr, path.as_ptr(), c"user.escape".as_ptr(), c"x".as_ptr(), 1)
        })
        .optional(),
        denied("set inode flags", |to| {
            let (file, mut flags) = (granted(to)?, [0 as c_long]);
            let _ = sys!(SYS_ioctl, file.as_raw_fd(), FS_IOC_GETFLAGS, flags.as_mut_ptr());
            sys!(SYS_ioctl, file.as_raw_fd(), FS_IOC_SETFLAGS, flags.as_ptr())
        })
        .optional(),
        denied("lock a file", |to| {
            // A policy may have the call succeed and do nothing.
            let holder = granted(to)?;
            holder.lock()?;
            granted(to)?.try_lock().err().map(drop).ok_or_else(|| std::io::Error::other("no lock is held"))
        }),
        denied("take a lease on a file", |to| {
            let file = granted(to)?;
            sys!(SYS_fcntl, file.as_raw_fd(), F_SETLEASE, F_RDLCK)
        })
        .optional(),
    ]
}
