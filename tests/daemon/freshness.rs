//! Change, then ask, with no pause. One hover shows the version of every file that `main` imports.

use std::collections::BTreeSet;
use std::fs;

use testkit::*;

use crate::support::*;

struct Language {
    name: &'static str,
    extension: &'static str,
    main: &'static str,
    /// Where `main` gathers what it imports.
    probe: (u32, u32),
    module: &'static str,
    user: &'static str,
    config: (&'static str, &'static str),
    package: (&'static str, &'static str),
    fixture: &'static str,
}

const TYPESCRIPT: Language = Language {
    name: "typescript",
    extension: "ts",
    main: "import { value as a } from './inner';\nimport { value as b } from '../outer';\n\
           import { value as c } from './fleeting';\nimport { value as d } from './branch';\n\
           import { value as e } from 'aliased';\nimport { value as f } from 'dep';\n\
           export const seen = ['v#', a, b, c, d, e, f] as const;\nexport function target() {}\n",
    probe: (7, 14),
    module: "export declare const value: 'v#';\n",
    user: "import { target } from '@main';\n",
    config: (
        "tsconfig.json",
        r#"{"compilerOptions": {"paths": {"aliased": ["./alt#/aliased.ts"], "@main": ["./src/main.ts"]}}}"#,
    ),
    package: ("node_modules/dep", "index.d.ts"),
    fixture: "",
};

const PYTHON: Language = Language {
    name: "python",
    extension: "py",
    main: "from inner import value as a\nfrom outer import value as b\nfrom fleeting import value as c\n\
           from branch import value as d\nfrom aliased import value as e\nfrom dep import value as f\n\
           seen = ('v#', a, b, c, d, e, f)\ndef target(): ...\n",
    probe: (7, 1),
    module: "from typing import Literal\nvalue: Literal['v#'] = 'v#'\n",
    user: "from main import target\n",
    config: ("ty.toml", "[environment]\nextra-paths = ['alt#']\n"),
    package: (".venv/lib/python3.11/site-packages/dep", "__init__.py"),
    fixture: "--- .venv/pyvenv.cfg\nhome = /usr/bin\nversion = 3.11.0",
};

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Plain,
    /// Without a broker, `.git` and `.env` make the jail grant the root entry by entry.
    Split,
    Unwatched,
    /// As on macOS and Windows.
    SplitAndUnwatched,
}

#[derive(Debug, Clone, Copy)]
enum Change {
    Save(usize),
    RenameOver(usize),
    /// As `cp -p`, `rsync` and `tar` do, and as two saves within one tick of the clock look.
    KeepTime(usize),
    Module,
    User(&'static str),
    Branch,
    Config,
    Package,
}

use Change::*;

const SAVED: [&str; 3] = ["src/main", "src/inner", "outer"];
const SAVES: [Change; 9] = [
    Save(0),
    Save(1),
    Save(2),
    KeepTime(0),
    KeepTime(1),
    KeepTime(2),
    RenameOver(0),
    RenameOver(1),
    RenameOver(2),
];
const OTHERS: [Change; 7] =
    [Module, User("src/user"), User("user"), User("new/user"), Branch, Config, Package];

struct Project {
    language: &'static Language,
    host: Host,
    sandbox: Sandbox,
    git_dir: &'static str,
    /// In the order of `seen`; `None` for what does not exist.
    versions: [Option<u64>; 7],
    users: BTreeSet<String>,
    clock: u64,
}

impl Project {
    fn new(language: &'static Language, layout: Layout) -> Self {
        let sandbox = sandbox!(language.fixture);
        if layout != Layout::Plain {
            sandbox.root.write(".env", "KEY=1\n");
        }
        sandbox.configure(match layout {
            Layout::Plain => "",
            Layout::Split => "jail.broker = false",
            Layout::Unwatched => "files.max_watches = 1",
            Layout::SplitAndUnwatched => "jail.broker = false\nfiles.max_watches = 1",
        });
        fs::create_dir_all(sandbox.root.path(language.package.0).parent().unwrap()).unwrap();
        let git_dir = if layout == Layout::Plain { "../git" } else { ".git" };
        let (host, versions, users) = (sandbox.serve(&[]), [None; 7], BTreeSet::new());
        let mut project = Self { language, host, sandbox, git_dir, versions, users, clock: 1000 };
        project.git(&["init", "-q"]);
        for version in [1, 2] {
            project.write(&project.file(&format!("alt{version}/aliased")), language.module, version);
            project.write(&project.file("src/branch"), language.module, version);
            project.git(&["checkout", "-qb", &format!("b{version}")]);
            project.git(&["add", "src"]);
            project.git(&["commit", "-qm", "version"]);
        }
        [Save(0), Save(1), Save(2), Branch, Config].into_iter().for_each(|change| project.apply(change));
        project.check("the start");
        project
    }

    fn git(&self, args: &[&str]) {
        self.sandbox.root.git(&[&["--git-dir", self.git_dir, "--work-tree", "."], args].concat());
    }

    fn file(&self, stem: &str) -> String {
        format!("{stem}.{}", self.language.extension)
    }

    fn write(&self, file: &str, template: &str, version: u64) {
        self.sandbox.root.write(file, template.replace('#', &version.to_string()));
    }

    fn apply(&mut self, change: Change) {
        self.clock += 1;
        let (root, language, now) = (self.sandbox.root.clone(), self.language, self.clock);
        let other = |version| if version == Some(1) { 2 } else { 1 };
        match change {
            Save(index) | RenameOver(index) | KeepTime(index) => {
                let file = self.file(SAVED[index]);
                let template = if index == 0 { language.main } else { language.module };
                let modified = root.path(&file).metadata().and_then(|file| file.modified());
                if let RenameOver(_) = change {
                    self.write(&format!("{file}.tmp"), template, now);
                    fs::rename(root.path(&format!("{file}.tmp")), root.path(&file)).unwrap();
                } else {
                    self.write(&file, template, now);
                }
                if let KeepTime(_) = change {
                    fs::File::open(root.path(&file)).unwrap().set_modified(modified.unwrap()).unwrap();
                }
                self.versions[index] = Some(now);
            }
            Module if self.versions[3].take().is_some() => {
                fs::remove_file(root.path(&self.file("src/fleeting"))).unwrap();
            }
            Module => {
                self.write(&self.file("src/fleeting"), language.module, now);
                self.versions[3] = Some(now);
            }
            User(stem) if self.users.remove(&self.file(stem)) => match stem {
                "new/user" => fs::remove_dir_all(root.path("new")).unwrap(),
                _ => fs::remove_file(root.path(&self.file(stem))).unwrap(),
            },
            User(stem) => {
                root.write(&self.file(stem), language.user);
                self.users.insert(self.file(stem));
            }
            Branch => {
                let version = *self.versions[4].insert(other(self.versions[4]));
                self.git(&["checkout", "-q", &format!("b{version}")]);
            }
            Config => {
                let version = *self.versions[5].insert(other(self.versions[5]));
                self.write(language.config.0, language.config.1, version);
            }
            Package => {
                let (dir, file) = language.package;
                if self.versions[6].replace(now).is_some() {
                    fs::remove_dir_all(root.path(dir)).unwrap();
                }
                self.write(&format!("{dir}/{file}"), language.module, now);
            }
        }
    }

    fn check(&mut self, after: &str) {
        let (main, (line, column)) = (self.file("src/main"), self.language.probe);
        let hover = self.host.call("lsp_hover", json!({"file": main, "line": line, "column": column}));
        assert_eq!(
            versions(&hover),
            self.versions.into_iter().flatten().collect::<Vec<_>>(),
            "after {after}"
        );
        let references = self.host.call("lsp_references", json!({"file": main, "symbol": "target"}));
        let files =
            complete(&references).into_iter().map(|place| place.split(':').next().unwrap().to_owned());
        assert_eq!(files.filter(|file| *file != main).collect::<BTreeSet<_>>(), self.users, "after {after}");
    }

    fn play(&mut self, changes: impl IntoIterator<Item = Change>) {
        for (round, change) in changes.into_iter().enumerate() {
            self.apply(change);
            self.check(&format!("{change:?} in round {round}"));
        }
    }
}

fn stays_fresh(language: &'static Language, layout: Layout) {
    let mut project = Project::new(language, layout);
    let server = pid(&provider(&project.sandbox, language.name));
    project.play(SAVES.repeat(2));
    assert_eq!(pid(&provider(&project.sandbox, language.name)), server, "a save relaunched the server");

    let (all, mut dice) = ([&SAVES[..], &OTHERS].concat(), Dice(1));
    project.play(OTHERS.repeat(2).into_iter().chain((0..20).map(|_| all[dice.below(all.len())])));
    assert_eq!(
        logs(&project.sandbox).contains("out of file watches"),
        matches!(layout, Layout::Unwatched | Layout::SplitAndUnwatched)
    );
    assert_eq!(status(&project.sandbox)["restarts"], 0);
}

#[test]
fn typescript() {
    stays_fresh(&TYPESCRIPT, Layout::Plain);
}

#[test]
fn typescript_without_a_broker() {
    stays_fresh(&TYPESCRIPT, Layout::Split);
}

#[test]
fn typescript_without_watches() {
    stays_fresh(&TYPESCRIPT, Layout::Unwatched);
}

#[test]
fn both_without_a_broker_or_watches() {
    stays_fresh(&TYPESCRIPT, Layout::SplitAndUnwatched);
    stays_fresh(&PYTHON, Layout::SplitAndUnwatched);
}

#[test]
fn python() {
    stays_fresh(&PYTHON, Layout::Plain);
}

#[test]
fn python_without_a_broker() {
    stays_fresh(&PYTHON, Layout::Split);
}

#[test]
fn python_without_watches() {
    stays_fresh(&PYTHON, Layout::Unwatched);
}

#[test]
#[cfg(target_os = "linux")]
fn a_change_lost_in_an_overflow_is_found() {
    use nix::sys::signal::Signal;

    let mut project = Project::new(&PYTHON, Layout::Plain);
    let queue: usize =
        fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    let noise = ["one", "two"].map(|name| fs::File::create(project.sandbox.root.path(name)).unwrap());
    let daemon = pid(&status(&project.sandbox));
    signal(daemon, Signal::SIGSTOP);
    // The kernel merges an event with an equal one before it, hence two files.
    noise.iter().cycle().take(queue + 2).for_each(|file| file.set_len(0).unwrap());
    project.apply(Save(1));
    signal(daemon, Signal::SIGCONT);
    project.check("an overflow");
    assert!(logs(&project.sandbox).contains("file events were lost"));
    project.play([Save(1)]);
}
