use std::cell::{Cell, RefCell};
use std::io;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::access::grant;
use super::*;
use crate::{Holder, TreeGrant, WriteGrant};

fn at(text: &str) -> DrivePath {
    DrivePath::parse(r"C:\repo").unwrap().join(text).unwrap()
}

fn plan(dirs: &[&str], files: &[&str]) -> Plan {
    let paths = |names: &[&str]| names.iter().map(Into::into).collect();
    Plan {
        working_dir: r"C:\repo".into(),
        trees: vec![TreeGrant {
            dirs: paths(dirs),
            files: paths(files),
            ..TreeGrant::whole(r"C:\repo".into())
        }],
        holder: Holder { policy: "inspect".into(), ..Holder::default() },
        ..Plan::bare(Run::Builtin("inspector".into()), r"C:\scratch".into())
    }
}

fn draw(plan: &Plan) -> Result<Blueprint> {
    Blueprint::new(plan, &Host { executable: at(r"\bin\glovebox.exe"), windows_dir: at(r"\Windows") })
}

/// NTFS as documented: entries are inherited when a file is made or a list is set, and move with a file.
#[derive(Default)]
struct Disk {
    entries: RefCell<BTreeMap<DrivePath, Held>>,
    sets: Cell<usize>,
}

impl Disk {
    fn with(paths: &[&str]) -> Self {
        let disk = Self::default();
        ["/repo/", "/scratch/"].iter().chain(paths).for_each(|path| disk.create(path));
        disk
    }

    fn create(&self, path: &str) {
        self.entries.borrow_mut().insert(at(path), Held { is_dir: path.ends_with('/'), ..Held::default() });
        self.inherit(&at(path));
    }

    fn rename(&self, from: &str, to: &str) {
        let moved = self.entries.borrow_mut().remove(&at(from));
        self.entries.borrow_mut().extend(moved.map(|held| (at(to), held)));
    }

    fn inherit(&self, top: &DrivePath) {
        let mut entries = self.entries.borrow_mut();
        for path in entries.keys().filter(|path| path.starts_with(top)).cloned().collect::<Vec<_>>() {
            let parent = path.parent().and_then(|dir| entries.get(&dir)).cloned().unwrap_or_default();
            let held = entries.get_mut(&path).unwrap();
            let flag = if held.is_dir { 2 } else { 1 };
            held.inherited = parent
                .explicit
                .union(&parent.inherited)
                .filter(|ace| ace.inheritance & flag != 0)
                .copied()
                .collect();
        }
    }

    fn files_with(&self, bit: u32) -> BTreeSet<DrivePath> {
        let has =
            |held: &Held| !held.is_dir && held.explicit.union(&held.inherited).any(|ace| ace.mask & bit != 0);
        self.entries.borrow().iter().filter(|(_, held)| has(held)).map(|(path, _)| path.clone()).collect()
    }

    fn is_clean(&self) -> bool {
        self.entries.borrow().values().all(|held| held.explicit.is_empty() && held.inherited.is_empty())
    }
}

impl Acls for Disk {
    fn held(&self, path: &DrivePath) -> io::Result<Option<Held>> {
        Ok(self.entries.borrow().get(path).cloned())
    }

    fn set(&self, path: &DrivePath, entries: &BTreeSet<Ace>) -> io::Result<()> {
        self.sets.set(self.sets.get() + 1);
        self.entries.borrow_mut().get_mut(path).unwrap().explicit = entries.clone();
        self.inherit(path);
        Ok(())
    }

    fn names(&self, dir: &DrivePath) -> io::Result<Vec<String>> {
        let entries = self.entries.borrow();
        let children = entries.keys().filter(|path| path.parent().as_ref() == Some(dir));
        Ok(children.map(|path| path.names().last().unwrap().clone()).collect())
    }
}

const READ: u32 = 0x1;
const WRITE: u32 = 0x2;
const EXECUTE: u32 = 0x20;

#[test]
fn a_plan_becomes_the_least_that_serves_it() {
    let disk = Disk::with(&[
        "a.ts",
        ".env",
        ".git/",
        ".git/config",
        "src/",
        "src/b.ts",
        "/scratch/t",
        "/bin/glovebox.exe",
    ]);
    let blueprint = draw(&plan(&["src"], &["a.ts", ".env.", ".env::$DATA", r"..\bin"])).unwrap();
    grant(&blueprint, &disk, false, |_| Ok(())).unwrap();
    assert_eq!(disk.files_with(READ), ["a.ts", "src/b.ts", "/scratch/t", "/bin/glovebox.exe"].map(at).into());
    assert_eq!(disk.files_with(WRITE), [at("/scratch/t")].into());
    assert_eq!(disk.files_with(EXECUTE), [at("/bin/glovebox.exe")].into());
    assert_eq!(blueprint.command_line, r#""C:\bin\glovebox.exe" jail-helper inspector"#);
    assert_eq!(blueprint.max_processes, 1);

    let sets = disk.sets.get();
    grant(&blueprint, &disk, false, |_| Ok(())).unwrap();
    assert_eq!(disk.sets.get(), sets, "a second launch rewrites nothing");
}

#[test]
fn a_writer_gets_its_files_and_an_identity_that_no_other_will_have() {
    let disk = Disk::with(&["a.ts", "b.ts", "new/", "new/.env"]);
    let mut plan = Plan { trees: Vec::new(), ..plan(&[], &[]) };
    plan.writes.push(WriteGrant {
        root: r"C:\repo".into(),
        files: vec!["a.ts".into()],
        dirs: vec!["new".into()],
    });
    let blueprint = draw(&plan).unwrap();
    grant(&blueprint, &disk, false, |_| Ok(())).unwrap();
    assert_eq!(disk.files_with(READ), [at("a.ts")].into());
    assert_eq!(disk.files_with(WRITE), ["a.ts", "new/.env"].map(at).into());
    assert!(blueprint.is_one_shot);
    assert_ne!(draw(&Plan { scratch: r"C:\scratch2".into(), ..plan }).unwrap().name, blueprint.name);
    blueprint.lasting.iter().try_for_each(|path| strip(path, &disk)).unwrap();
    assert!(disk.files_with(WRITE).is_empty());
}

#[test]
fn policies_and_roots_share_no_identity() {
    let name = |change: fn(&mut Plan)| {
        let mut plan = plan(&["src"], &[]);
        change(&mut plan);
        draw(&plan).unwrap().name
    };
    let usual = name(|_| {});
    assert_ne!(name(|plan| plan.holder.policy = "scan".into()), usual);
    assert_ne!(name(|plan| plan.trees[0].root = r"C:\other".into()), usual);
    assert_ne!(name(|plan| plan.extras.data.push(r"C:\sdk".into())), usual);
    assert_eq!(name(|plan| plan.trees[0].files.push("new.ts".into())), usual);
    assert_eq!(name(|plan| plan.scratch = r"C:\scratch2".into()), usual);
}

#[test]
fn what_windows_would_misread_is_refused() {
    let refusal = |change: fn(&mut Plan)| {
        let mut plan = plan(&[], &[]);
        change(&mut plan);
        draw(&plan).unwrap_err().to_string()
    };
    assert!(
        refusal(|plan| plan.run = Run::Program { path: r"C:\npm.cmd".into(), args: vec![] }).contains(".exe")
    );
    assert!(refusal(|plan| plan.trees[0].root = r"\\host\share".into()).contains("network"));
    assert!(
        refusal(|plan| plan.extras.environment.push(("A".into(), "b\0PATH=c".into()))).contains("variable")
    );
}

#[test]
fn a_secret_that_every_container_can_read_stops_the_launch() {
    let disk = Disk::with(&[".env"]);
    disk.entries.borrow_mut().get_mut(&at(".env")).unwrap().public.extend(Right::ReadFile.entries(false));
    let error = grant(&draw(&plan(&[], &[])).unwrap(), &disk, false, |_| Ok(())).unwrap_err();
    assert!(error.to_string().contains("ALL APPLICATION PACKAGES"), "{error}");
}

#[test]
fn grants_are_asked_for_recorded_and_removed() {
    let (dir, disk) = (tempfile::tempdir().unwrap(), Disk::with(&["a.ts", "src/", "/bin/glovebox.exe"]));
    let journal = || Journal::open(dir.path()).unwrap();
    let blueprint = draw(&plan(&[], &["a.ts"])).unwrap();
    let launch = || {
        journal().enrol(&blueprint, "inspect")?;
        journal().grant(&blueprint, &[at("/bin")], &disk)
    };
    journal().allow(at("/repository")).unwrap();
    assert!(launch().unwrap_err().to_string().contains(r#"glovebox grants allow "C:\repo""#));
    assert!(disk.is_clean());

    journal().allow(at(".")).unwrap();
    launch().unwrap();
    assert!(disk.files_with(READ).contains(&at("a.ts")));
    disk.rename("a.ts", "src/moved.ts");

    assert!(journal().revoke(Some(&at(".")), |_, _| anyhow::bail!("interrupted")).is_err());
    assert!(journal().allowed.contains(&at(".")), "a repetition must find what the consent covered");
    let remove = |_: &str, record: &Record| record.paths.iter().try_for_each(|path| strip(path, &disk));
    assert_eq!(journal().revoke(Some(&at(".")), remove).unwrap(), 1);
    // The scratch directory is deleted with its provider.
    disk.entries.borrow_mut().remove(&at("/scratch"));
    assert!(disk.is_clean());
    assert_eq!(journal().allowed, [at("/repository")].into());
    assert!(launch().is_err());
}

#[test]
fn a_list_keeps_all_that_is_not_the_containers() {
    const USER: &[u8] = &[1, 1, 0, 0, 0, 0, 0, 5, 7, 0, 0, 0];
    const CONTAINER: &[u8] = &[1, 2, 0, 0, 0, 0, 0, 15, 2, 0, 0, 0, 9, 9, 9, 9];
    let entry = |kind: u8, flags: u8, mask: u32, sid: &[u8]| {
        [&[kind, flags, 8 + sid.len() as u8, 0], &mask.to_le_bytes(), sid].concat()
    };
    let list = |entries: &[&[u8]]| {
        let body = entries.concat();
        [&[2, 0, 8 + body.len() as u8, 0, entries.len() as u8, 0, 0, 0], &body[..]].concat()
    };
    let (denial, inherited) = (entry(1, 0, WRITE, USER), entry(0, 0x10, READ, USER));
    let generic_read = entry(0, 0x1b, 0x8000_0000, &dacl::ALL_PACKAGES[0]);
    let original = list(&[&denial, &inherited, &generic_read]);

    let granted = BTreeSet::from([Ace { inheritance: 3, mask: READ }]);
    let changed = dacl::replace(&original, CONTAINER, &granted).unwrap();
    assert_eq!(changed, list(&[&denial, &entry(0, 3, READ, CONTAINER), &inherited, &generic_read]));
    let held = dacl::held(&changed, CONTAINER, true).unwrap();
    assert_eq!((held.explicit, held.inherited), (granted, BTreeSet::new()));
    assert!(held.public.first().unwrap().covers(Right::ReadTree.entries(true)[0]));
    assert_eq!(dacl::replace(&changed, CONTAINER, &BTreeSet::new()).unwrap(), original);
    assert!(dacl::held(&changed[..30], CONTAINER, true).is_err());
}

/// How Microsoft's C runtime reads the arguments after the program's name.
fn split(line: &str) -> Vec<String> {
    let (mut args, mut arg, mut is_quoted, mut backslashes) = (Vec::new(), None::<String>, false, 0);
    for character in line.chars().chain([' ']) {
        if character == '\\' {
            backslashes += 1;
            continue;
        }
        let count = std::mem::take(&mut backslashes);
        if count > 0 {
            arg.get_or_insert_default().push_str(&"\\".repeat(if character == '"' {
                count / 2
            } else {
                count
            }));
        }
        match character {
            '"' if count % 2 == 0 => (is_quoted, _) = (!is_quoted, arg.get_or_insert_default()),
            ' ' | '\t' if !is_quoted => args.extend(arg.take()),
            _ => arg.get_or_insert_default().push(character),
        }
    }
    args
}

const FILES: [&str; 6] = ["a.ts", ".env", "src/b.ts", "src/.env", "lib/c.ts", "lib/.env"];

/// The supervisor's rule: a directory that holds a secret, and the root, are granted entry by entry.
fn plan_for(disk: &Disk) -> Plan {
    let exists = |path: &str| disk.entries.borrow().contains_key(&at(path));
    let whole: Vec<_> = ["src", "lib"].into_iter().filter(|dir| !exists(&format!("{dir}/.env"))).collect();
    let is_listed =
        |file: &&str| file.ends_with(".ts") && exists(file) && !whole.iter().any(|dir| file.starts_with(dir));
    plan(&whole, &FILES.into_iter().filter(is_listed).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_argument_changes_the_command_lines_structure(args in prop::collection::vec(r#"[a \t"\\&%é]{0,6}"#, 0..4)) {
        let line = command_line::join(&at("a b.exe"), &args).unwrap();
        prop_assert_eq!(split(line.strip_prefix(r#""C:\repo\a b.exe""#).unwrap()), args);
    }

    #[test]
    fn no_history_of_files_leaves_a_secret_open(steps in prop::collection::vec((0..3, 0..6usize, 0..6usize), 1..12)) {
        let disk = Disk::with(&["src/", "lib/", "a.ts", "src/b.ts"]);
        for (action, from, to) in steps {
            match action {
                0 => disk.create(FILES[to]),
                1 => disk.rename(FILES[from], FILES[to]),
                _ => drop(disk.entries.borrow_mut().remove(&at(FILES[to]))),
            }
            grant(&draw(&plan_for(&disk)).unwrap(), &disk, false, |_| Ok(())).unwrap();
            prop_assert!(disk.files_with(READ).iter().all(|file| file.to_string().ends_with(".ts")));
        }
        strip(&at("/repo"), &disk).unwrap();
        prop_assert!(disk.files_with(READ).is_empty());
    }
}
