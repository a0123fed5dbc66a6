//! A full disk and a SIGKILL, at each step of a write.

use std::collections::BTreeMap;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::process::Command;

use testkit::*;

use crate::trap::{self, Fate};
use crate::{TRIO, applying, own_journals, renaming};

/// Syncing the journal takes two steps, and each file a write, a cut and a sync.
const RENAME_STEPS: usize = 2 + 3 * 3;
/// `a.ts` is whole, and `b.ts` is written but not yet cut to its length.
pub const MID_FILE: usize = 6;

type Contents = BTreeMap<PathBuf, Vec<u8>>;

struct Scene {
    sandbox: Sandbox,
    journals: Tree,
    before: Contents,
    /// Files beside the trio.
    more: &'static str,
}

impl Scene {
    fn new() -> Self {
        let mut sandbox = sandbox!(TRIO);
        let (journals, before) = (own_journals(&mut sandbox), sandbox.root.contents());
        Self { sandbox, journals, before, more: "" }
    }

    fn rename(&self) -> Command {
        let arguments = applying(renaming("total", "sum")).to_string();
        self.sandbox.command(&["call", "refactor_rename", &arguments, "--allow-writes"])
    }

    fn move_file(&self, file: &str, target: &str) -> Command {
        let arguments = applying(json!({"file": file, "targetFile": target})).to_string();
        self.sandbox.command(&["call", "refactor_move_file", &arguments, "--allow-writes"])
    }

    fn init(&self) -> Command {
        self.sandbox.command(&["call", "git_init", "--allow-writes"])
    }

    fn reading(&self, flags: &[&str]) -> Command {
        self.sandbox.command(&[&["call", "read_code", r#"{"file": "tsconfig.json"}"#], flags].concat())
    }

    /// What the next call says of an interrupted write.
    fn next_call(&self, flags: &[&str]) -> String {
        let answer = trap::run(self.reading(flags), |_| Fate::Proceed).unwrap();
        answer["interruptedWrite"].as_str().unwrap_or_default().into()
    }

    /// Meets each step of a write with a fate, and returns how many there are.
    fn at_each_step(&self, command: fn(&Self) -> Command, fate: Fate) -> usize {
        let mut steps = 0;
        let counting = |_| {
            steps += 1;
            Fate::Proceed
        };
        assert_eq!(trap::run(command(self), counting).unwrap()["applied"], true);
        let after = self.sandbox.root.contents();
        for step in 0..steps {
            std::fs::remove_dir_all(&self.sandbox.root.0).unwrap();
            self.sandbox.root.add(TRIO).add(self.more);
            let told = match trap::run(command(self), only_at(step, fate)) {
                Some(answer) if answer["applied"] == true => "whole".into(),
                Some(answer) => failure(&answer, "WRITE_FAILED").to_owned(),
                None => self.next_call(&["--allow-writes"]),
            };
            let expected = if told.contains("whole") { &after } else { &self.before };
            assert!(self.sandbox.root.contents() == *expected, "{fate:?} at step {step}: {told}");
            // Before its journal is in place, a write has not begun.
            assert!(
                step < 2 || told.contains("whole") || told.contains("rolled back"),
                "step {step}: {told}"
            );
            // A move is whole before it removes the directory that it has emptied.
            let is_tidying = !self.more.is_empty() && step + 1 == steps;
            assert!(
                fate != Fate::DiskFull || is_tidying || told.contains("No space left"),
                "step {step}: {told}"
            );
            assert!(!self.journals.contents().keys().any(|file| file.extension().unwrap() == "json"));
        }
        steps
    }
}

fn only_at(step: usize, fate: Fate) -> impl FnMut(usize) -> Fate {
    move |now| if now == step { fate } else { Fate::Proceed }
}

#[test]
fn a_full_disk_loses_nothing() {
    assert_eq!(Scene::new().at_each_step(Scene::rename, Fate::DiskFull), RENAME_STEPS);
}

#[test]
fn killing_the_writer_loses_nothing() {
    assert_eq!(Scene::new().at_each_step(Scene::rename, Fate::KillCaller), RENAME_STEPS);
}

#[test]
fn killing_the_supervisor_loses_nothing() {
    assert_eq!(Scene::new().at_each_step(Scene::rename, Fate::KillAll), RENAME_STEPS);
}

#[test]
fn new_files_and_directories_are_taken_back_too() {
    for fate in [Fate::DiskFull, Fate::KillAll] {
        assert!(Scene::new().at_each_step(Scene::init, fate) > RENAME_STEPS);
    }
}

#[test]
fn a_move_that_is_cut_short_loses_nothing() {
    for fate in [Fate::DiskFull, Fate::KillAll] {
        let mut scene = Scene::new();
        scene.more = "--- pkg/old/a.py\nA = 1\n--- pkg/old/b.py\nB = 2\n--- pkg/use.py\nfrom old.a import A";
        scene.before = scene.sandbox.root.add(scene.more).contents();
        assert!(scene.at_each_step(|scene| scene.move_file("pkg/old", "pkg/new"), fate) > RENAME_STEPS);
    }
}

#[test]
fn a_file_keeps_its_mode_when_it_moves_and_when_it_comes_back() {
    let scene = Scene::new();
    let root = &scene.sandbox.root;
    root.write("old/run.py", "A = 1\n");
    root.set_mode("old/run.py", 0o700);
    let mode = |file| root.path(file).metadata().unwrap().mode() & 0o777;
    let once_gone = |_| if root.path("old/run.py").exists() { Fate::Proceed } else { Fate::KillAll };
    assert_eq!(trap::run(scene.move_file("old/run.py", "new/run.py"), once_gone), None);
    assert_eq!(mode("new/run.py"), 0o700);
    root.write("new/run.py", "mine");
    assert!(scene.next_call(&["--allow-writes"]).contains("rolled back"));
    assert_eq!([root.read("old/run.py"), root.read("new/run.py")], ["A = 1\n", "mine"]);
    assert_eq!(mode("old/run.py"), 0o700);
}

#[test]
fn a_journal_from_before_files_could_move_is_rolled_back() {
    let scene = Scene::new();
    let root = &scene.sandbox.root;
    let rewrite = |name| json!({"file": root.path(name), "before": root.read(name), "after": "new"});
    let change = json!({"dirs": [], "rewrites": [rewrite("a.ts"), rewrite("b.ts")]});
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&scene.journals.0).unwrap();
    scene.journals.write("old.json", format!("{}\n{change}\n", json!([root.0])));
    root.write("a.ts", "new");
    assert!(scene.next_call(&["--allow-writes"]).contains("rolled back"));
    assert_eq!(root.contents(), scene.before);
}

#[test]
fn a_read_only_host_warns_and_a_rollback_can_be_killed_too() {
    let scene = Scene::new();
    assert_eq!(trap::run(scene.rename(), only_at(MID_FILE, Fate::KillAll)), None);
    let torn = scene.sandbox.root.contents();
    assert!(torn != scene.before && scene.next_call(&[]).contains("--allow-writes"));
    assert_eq!(scene.sandbox.root.contents(), torn);
    // Each attempt gets one file further.
    for _ in 0..2 {
        assert_eq!(trap::run(scene.reading(&["--allow-writes"]), only_at(1, Fate::KillAll)), None);
    }
    assert!(scene.next_call(&["--allow-writes"]).contains("rolled back"));
    assert_eq!((scene.sandbox.root.contents(), scene.next_call(&[])), (scene.before.clone(), String::new()));
}

#[test]
fn an_edit_made_after_a_crash_is_kept_beside_a_copy_of_the_original() {
    let scene = Scene::new();
    let original = scene.sandbox.root.read("a.ts");
    trap::run(scene.rename(), only_at(MID_FILE, Fate::KillAll));
    scene.sandbox.root.write("a.ts", "mine");
    let told = scene.next_call(&["--allow-writes"]);
    assert!(told.contains("a.ts"), "{told}");
    let mut expected = scene.before.clone();
    expected.insert(scene.sandbox.root.path("a.ts"), "mine".into());
    assert_eq!(scene.sandbox.root.contents(), expected);
    let copies = Tree(told.rsplit(' ').next().unwrap().trim_end_matches('.').into());
    assert_eq!(copies.read(&scene.sandbox.root.path("a.ts").to_str().unwrap()[1..]), original);
}

#[test]
fn an_edit_made_during_a_write_is_kept() {
    let scene = Scene::new();
    let editor = |step| {
        if step == MID_FILE {
            scene.sandbox.root.write("c.ts", "mine");
        }
        Fate::Proceed
    };
    failure(&trap::run(scene.rename(), editor).unwrap(), "FILE_CHANGED");
    let mut expected = scene.before.clone();
    expected.insert(scene.sandbox.root.path("c.ts"), "mine".into());
    assert_eq!(scene.sandbox.root.contents(), expected);
}

#[test]
fn a_write_holds_the_locks_of_its_root_and_of_those_around_it() {
    let scene = Scene::new();
    let locks = Tree(scene.journals.path("../locks"));
    let probe = |step| {
        let held = |try_lock: fn(&std::fs::File) -> _| {
            let is_held = |file: &&PathBuf| {
                matches!(
                    try_lock(&std::fs::File::open(file).unwrap()),
                    Err(std::fs::TryLockError::WouldBlock)
                )
            };
            locks.contents().keys().filter(is_held).count()
        };
        assert_eq!(held(std::fs::File::try_lock_shared), 1, "step {step}");
        assert_eq!(held(std::fs::File::try_lock), scene.sandbox.root.0.ancestors().count(), "step {step}");
        Fate::Proceed
    };
    assert_eq!(trap::run(scene.rename(), probe).unwrap()["applied"], true);
}
