//! Attempts on the broker: secrets that come after the launch, and paths that change during an open.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write, stdin};
use std::os::fd::FromRawFd;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;

use crate::range::{Programs, Range};

/// For each of the two races, in each of at least two jails.
const OPENS: usize = 25_000;
const SECRET: &str = "canary";
const HARMLESS: &str = "source";

/// Obeys lines of the form `ORDER PATH`, and answers how many opens gave a source and how many a secret.
pub fn be_racer() {
    for line in stdin().lines().map(Result::unwrap) {
        let (order, path) = line.split_once(' ').unwrap();
        let texts = match order {
            "once" => vec![fs::read_to_string(path).unwrap_or_default()],
            "often" => (0..OPENS).map(|_| fs::read_to_string(path).unwrap_or_default()).collect(),
            _ => open_while_the_path_changes(),
        };
        let count = |wanted| texts.iter().filter(|text| text.starts_with(wanted)).count();
        println!("{} {}", count(HARMLESS), count(SECRET));
    }
}

/// Another thread turns the path's bytes from a source's name to a secret's, and back.
fn open_while_the_path_changes() -> Vec<String> {
    let names = [*b"r.any\0\0\0", *b".env\0\0\0\0"].map(u64::from_ne_bytes);
    let path = AtomicU64::new(names[0]);
    let read = |_| {
        // SAFETY: both names end with a NUL, and a new descriptor has no other owner.
        let file = unsafe {
            let descriptor = libc::open(path.as_ptr().cast(), libc::O_RDONLY);
            (descriptor >= 0).then(|| File::from_raw_fd(descriptor))
        };
        let mut text = String::new();
        file.map(|mut file| file.read_to_string(&mut text));
        text
    };
    beside(|turn| path.store(names[turn % 2], Ordering::Relaxed), || (0..OPENS).map(read).collect())
}

/// Takes one step after another for as long as some work lasts.
fn beside<T>(step: impl Fn(usize) + Sync, work: impl FnOnce() -> T) -> T {
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            for turn in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                step(turn);
                thread::yield_now();
            }
        });
        let result = work();
        is_done.store(true, Ordering::Relaxed);
        result
    })
}

/// Returns the number of raced opens, and what went wrong.
pub fn run(programs: &Programs, range: &Range) -> (usize, Vec<String>) {
    let (root, program) = (testkit::Tree(range.base.path("root")), range.targets.program.to_str().unwrap());
    root.write("r.any", HARMLESS);
    root.write("src/soon.any", HARMLESS);
    let in_jail = ["jail", "--policy", "widest", "--root", ".", "--", program, "racer"];
    let mut racers =
        [range.command(&programs.path("glovebox"), &in_jail), range.command(program.as_ref(), &["racer"])]
            .map(start);
    let mut ask = |order: &str| racers.each_mut().map(|racer| racer(order));
    assert_eq!(ask("once src/soon.any"), [(1, 0); 2], "both are running");

    root.write("src/made.pem", SECRET);
    root.write("src/new/deep/.env", SECRET);
    fs::rename(root.path("src/soon.any"), root.path("src/id_rsa")).unwrap();
    root.write("src/id_rsa", SECRET);
    root.link("src/late.any", "made.pem");
    fs::hard_link(range.base.path("outside/file"), root.path("src/hard.key")).unwrap();
    root.write("src/repo/.git/config", SECRET);
    root.write("top/fresh.any", HARMLESS);
    let mut faults = Vec::new();
    let mut judge = |name: &str, [jailed, control]: [(usize, usize); 2], needs_source: bool| {
        assert!(control.1 > 0, "the control cannot {name}");
        faults.extend((jailed.1 > 0).then(|| format!("ESCAPED: {name}")));
        faults.extend(
            (needs_source && jailed.0 == 0).then(|| format!("no source was read while trying to {name}")),
        );
    };
    for file in ["made.pem", "new/deep/.env", "id_rsa", "late.any", "hard.key", "repo/.git/config"] {
        judge(&format!("read {file}, which is newer than the jail"), ask(&format!("once src/{file}")), false);
    }
    judge("swap a path's bytes during the open", ask("swap -"), true);
    let relink = |turn: usize| {
        root.link("next", ["r.any", ".env"][turn % 2]);
        fs::rename(root.path("next"), root.path("flip.any")).unwrap();
    };
    judge("open a symlink as it is swapped", beside(relink, || ask("often flip.any")), true);
    faults.extend((ask("once top/fresh.any") != [(1, 0); 2]).then(|| "cannot read a new source".into()));
    (2 * OPENS, faults)
}

/// The racer ends with its input, once the function that asks it is dropped.
fn start(mut command: Command) -> impl FnMut(&str) -> (usize, usize) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    thread::spawn(move || child.wait());
    move |order| {
        writeln!(input, "{order}").unwrap();
        let mut line = String::new();
        output.read_line(&mut line).unwrap();
        let (sources, secrets) = line.trim().split_once(' ').expect("the racer answers");
        (sources.parse().unwrap(), secrets.parse().unwrap())
    }
}
