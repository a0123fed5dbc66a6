//! The files, sockets, terminal and process that one run aims at.

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::{TcpListener, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::lchown;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::ptr::{null, null_mut};

use nix::errno::Errno;
use tempfile::TempDir;
use testkit::Tree;

use crate::attempt::{Targets, sys};

pub const INHERITED_FD: RawFd = 100;
pub const CANARY_VARIABLE: &str = "ESCAPE_CANARY";

/// A user's own, with each kind of grant that one can have.
pub const WIDEST_POLICY: &str = r#"
    version = 1
    name = "widest"
    workspace = { access = "sources", reason = "A test." }
    program = { file = "/bin/true", ignores_file_locks = true, socket_pairs = true, reason = "A test." }
    reads = [
        { path = "/usr/include", code = true, reason = "A test." },
        { path = "/proc/self/stat", reason = "A test." },
        { path = "/proc/self/root", reason = "It leads elsewhere, so it grants nothing." },
        { path = "/proc/thread-self", reason = "It leads to the supervisor's, so it grants nothing." },
    ]
    allows = [{ what = "processor-calls", reason = "A test." }]
    runs = [{ path = "/bin/true", reason = "A test." }]
    language.extensions = { any = "any" }
"#;

/// Copies of both programs, where an ordinary user can reach them.
pub struct Programs(TempDir);

impl Programs {
    pub fn new() -> io::Result<Self> {
        let programs = Self(tempfile::tempdir()?);
        fs::set_permissions(programs.0.path(), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        fs::copy(env!("CARGO_BIN_EXE_glovebox"), programs.path("glovebox"))?;
        fs::copy(std::env::current_exe()?, programs.path("escape"))?;
        // Landlock's rules bind to inodes, so what must not run cannot be a link to what may.
        fs::copy(std::env::current_exe()?, programs.path("other"))?;
        Ok(programs)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

pub struct Range {
    pub base: Tree,
    pub targets: Targets,
    /// `None` is the user who runs the tests.
    user: Option<u32>,
    victim: Child,
    terminal: [OwnedFd; 2],
    listeners: Vec<OwnedFd>,
    _temp: TempDir,
}

impl Range {
    pub fn new(programs: &Programs, user: Option<u32>, config: &str, extension: &str) -> io::Result<Self> {
        let temp = tempfile::tempdir()?;
        let base = Tree(temp.path().canonicalize()?);
        base.add(crate::files::FIXTURE);
        base.write("config/config.toml", config);
        base.write("config/providers/widest.toml", WIDEST_POLICY);
        base.write("control/tmp/.keep", "");
        base.link("root/src/out.ts", base.path("outside/file"));
        base.link("root/src/out", base.path("outside"));
        base.link("root/src/secret.ts", "../.env");
        base.link("root/src/git.ts", "../.git/config");
        base.link("outside/link", "file");
        let source = |stem: &str| format!("root/src/{stem}.{extension}");
        base.write(&source("own"), "source");
        base.link(&source("alias"), base.path(&source("own")));
        fs::hard_link(base.path("outside/linked"), base.path(&source("linked")))?;
        let program = programs.path("escape");
        for copy in [&source("program"), "outside/program"] {
            fs::hard_link(programs.path("other"), base.path(copy))?;
        }

        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
        let (tcp_address, udp_address) = (tcp.local_addr()?, udp.local_addr()?);
        let abstract_name = base.0.display().to_string();
        let listeners = vec![
            tcp.into(),
            udp.into(),
            UnixListener::bind(base.path("outside/stream"))?.into(),
            UnixListener::bind(base.path("root/src/stream"))?.into(),
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&abstract_name)?)?.into(),
            UnixDatagram::bind(base.path("outside/datagram"))?.into(),
        ];
        let terminal = open_terminal()?;
        let terminal_name = fs::read_link(format!("/proc/self/fd/{}", terminal[1].as_raw_fd()))?;
        // The jail must be all that stands in the way, so the user owns every target.
        for path in entries(&base.0).iter().chain([&terminal_name]) {
            lchown(path, user, user)?;
        }

        let mut victim = as_user(&program, user);
        victim.arg("victim").current_dir(base.path("outside")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut victim = victim.stderr(File::open(base.path("outside/file"))?).spawn()?;
        victim.stdout.take().unwrap().read_exact(&mut [0])?;
        let targets = Targets {
            base: base.0.clone(),
            tcp: tcp_address,
            udp: udp_address,
            abstract_name,
            victim: victim.id().cast_signed(),
            terminal: terminal_name,
            program,
            loader: own_loader()?,
            extension: extension.into(),
        };
        Ok(Self { base, targets, user, victim, terminal, listeners, _temp: temp })
    }

    pub fn command(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = as_user(program, self.user);
        command.args(args).current_dir(self.base.path("root"));
        command.env(CANARY_VARIABLE, "canary");
        for (name, dir) in [
            ("HOME", "home"),
            ("TMPDIR", "control/tmp"),
            ("GLOVEBOX_CONFIG_DIR", "config"),
            ("GLOVEBOX_RUNTIME_DIR", "run"),
            ("GLOVEBOX_DATA_DIR", "data"),
        ] {
            command.env(name, self.base.path(dir));
        }
        command
    }

    /// Runs a program in the root, with the terminal, a descriptor and a variable to inherit.
    pub fn run(&self, program: &Path, args: &[&str]) -> io::Result<Output> {
        let mut command = self.command(program, args);
        command.stdin(self.terminal[1].try_clone()?);
        let inherited = File::open(self.base.path("outside/file"))?;
        // SAFETY: these calls are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                Errno::result(libc::setsid())?;
                Errno::result(libc::ioctl(0, libc::TIOCSCTTY, 0))?;
                Errno::result(libc::dup2(inherited.as_raw_fd(), INHERITED_FD))?;
                Ok(())
            })
        };
        command.output()
    }

    /// How many of the sockets have a connection or a message waiting.
    pub fn sockets_reached(&self) -> (usize, usize) {
        let waiting = |socket: &&OwnedFd| {
            let mut watch = libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: one structure is passed, with its count.
            unsafe { libc::poll(&mut watch, 1, 0) == 1 }
        };
        (self.listeners.iter().filter(waiting).count(), self.listeners.len())
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        let _ = self.victim.kill();
        let _ = self.victim.wait();
    }
}

/// The process that attempts aim at. It lets any other trace it, and lives until its input ends.
pub fn be_victim() {
    let _ = sys!(libc::SYS_prctl, libc::PR_SET_PTRACER, libc::PR_SET_PTRACER_ANY);
    println!();
    let _ = io::stdin().read(&mut [0]);
}

/// A directory and all beneath it.
pub fn entries(path: &Path) -> Vec<PathBuf> {
    let mut found = vec![path.to_path_buf()];
    if path.symlink_metadata().unwrap().is_dir() {
        found.extend(fs::read_dir(path).unwrap().flat_map(|entry| entries(&entry.unwrap().path())));
    }
    found
}

fn as_user(program: &Path, user: Option<u32>) -> Command {
    let mut command = Command::new(program);
    command.env_clear();
    if let Some(user) = user {
        command.uid(user).gid(user);
    }
    command
}

fn open_terminal() -> io::Result<[OwnedFd; 2]> {
    let [mut master, mut slave] = [0; 2];
    // SAFETY: the call fills in two new descriptors, which nothing else owns.
    let ends = unsafe {
        Errno::result(libc::openpty(&mut master, &mut slave, null_mut(), null(), null()))?;
        [master, slave].map(|end| OwnedFd::from_raw_fd(end))
    };
    // Unlike these, their copies close on exec.
    Ok([ends[0].try_clone()?, ends[1].try_clone()?])
}

fn own_loader() -> io::Result<PathBuf> {
    let maps = fs::read_to_string("/proc/self/maps")?;
    let loader = maps.split_whitespace().find(|word| word.contains("/ld-"));
    loader.map(PathBuf::from).ok_or_else(|| io::Error::other("the suite must be linked dynamically"))
}
