//! The repository's layout says how far each part is trusted, and these tests keep that true.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use testkit::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const DECIDE_ACCESS: [&str; 5] = ["protocol", "policies", "jail-helper", "supervisor", "authority"];
const MAX_TOP_FOLDERS: usize = 13;
const MAX_ACCESS_LINES: usize = 10_500;
const MAX_READING_LINES: usize = 3_500;
/// Files and folders that are built only for other systems, or only to test their logic.
const NOT_FOR_LINUX: [&str; 6] = ["container", "drive_path", "macos", "seatbelt", "unbrokered", "windows"];

/// Each crate's folder, with the folders of the crates that it may depend on.
const MAY_USE: [(&str, &str); 15] = [
    ("protocol", ""),
    ("policies", "protocol"),
    ("jail-helper", "protocol policies"),
    ("host/lsp", "protocol policies"),
    ("host/watch", "protocol policies jail-helper host/lsp"),
    ("supervisor", "protocol policies jail-helper host/lsp host/watch"),
    ("authority", "protocol policies jail-helper supervisor host/lsp"),
    ("host/messages", "protocol"),
    ("host/analysis", "protocol host/lsp host/messages"),
    ("host/frontend", "protocol policies jail-helper supervisor authority host/analysis host/messages"),
    ("jailed/languages", "protocol policies host/messages"),
    ("jailed/git", "protocol policies host/messages jailed/languages"),
    ("jailed/rules", "protocol host/messages"),
    ("jailed/reshape", "protocol host/messages jailed/languages"),
    (
        "jailed/inspector",
        "protocol policies host/messages jailed/git jailed/languages jailed/reshape jailed/rules",
    ),
];

fn entries(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The Rust files at or beneath a path that Linux needs.
fn linux_sources(path: &Path) -> Vec<PathBuf> {
    match path {
        _ if NOT_FOR_LINUX.iter().any(|name| path.file_stem().unwrap() == *name) => Vec::new(),
        _ if path.is_dir() => entries(path).iter().flat_map(|entry| linux_sources(entry)).collect(),
        _ => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.into())),
    }
}

fn lines<'a>(paths: impl IntoIterator<Item = &'a str>) -> usize {
    let files = paths.into_iter().flat_map(|path| linux_sources(&Path::new(ROOT).join(path)));
    files.map(|file| fs::read_to_string(file).unwrap().lines().count()).sum()
}

#[test]
fn the_top_level_has_few_folders() {
    let is_counted = |dir: &PathBuf| {
        let name = dir.file_name().unwrap().to_str().unwrap();
        dir.is_dir() && !name.starts_with('.') && name != "target"
    };
    let folders = Vec::from_iter(entries(Path::new(ROOT)).into_iter().filter(is_counted));
    assert!(folders.len() <= MAX_TOP_FOLDERS, "{folders:#?}");
}

/// It follows that no crate that decides access is rebuilt when a tool's message changes.
#[test]
fn crates_depend_only_in_the_direction_of_trust() {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let metadata: Value =
        serde_json::from_str(&succeed(Command::new(env!("CARGO")).args(arguments).current_dir(ROOT)))
            .unwrap();
    let folder = |dir: &Path| protocol::all_slashed(dir.strip_prefix(ROOT).unwrap()).to_string();
    for package in metadata["packages"].as_array().unwrap() {
        let own = folder(Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap());
        if ["", "tests/kit"].contains(&own.as_str()) {
            continue;
        }
        let (_, allowed) =
            MAY_USE.iter().find(|(dir, _)| *dir == own).unwrap_or_else(|| panic!("{own} is new"));
        let paths = package["dependencies"].as_array().unwrap().iter().filter_map(|it| it["path"].as_str());
        for used in paths.map(|path| folder(Path::new(path))) {
            assert!(allowed.split(' ').any(|dir| dir == used), "{own} must not depend on {used}");
        }
    }
}

#[test]
fn the_supervisor_s_modules_import_each_other_in_no_circle() {
    let src = Path::new(ROOT).join("supervisor/src");
    let modules =
        entries(&src).into_iter().map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned());
    let modules = BTreeSet::from_iter(modules.filter(|name| name != "lib"));
    // The crate's root passes on a few types, each from the module of the same name.
    let home = |word: &str| match word {
        "Supervisor" => "pool".into(),
        "RuntimeDir" => "runtime_dir".into(),
        "Ticket" | "UnderWay" => "write".into(),
        _ => word.to_lowercase(),
    };
    let mut imports: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for file in linux_sources(&src).into_iter().filter(|file| !file.ends_with("lib.rs")) {
        let module = Path::new(file.strip_prefix(&src).unwrap().iter().next().unwrap()).with_extension("");
        let (module, text) = (module.to_str().unwrap().to_owned(), fs::read_to_string(&file).unwrap());
        let heads = text.split("crate::").skip(1).map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split('}').next().unwrap(),
            None => rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap(),
        });
        let used = heads.flat_map(|head| head.split(',')).map(|word| home(word.trim()));
        let used = Vec::from_iter(used.filter(|used| modules.contains(used) && *used != module));
        imports.entry(module).or_default().extend(used);
    }
    while let Some(leaf) = imports.iter().find(|(_, used)| used.is_empty()).map(|(module, _)| module.clone())
    {
        imports.remove(&leaf);
        imports.values_mut().for_each(|used| used.retain(|module| *module != leaf));
    }
    assert!(imports.is_empty(), "{imports:#?}");
}

#[test]
fn the_code_that_decides_access_stays_small() {
    let total = lines(DECIDE_ACCESS);
    println!("{total} lines decide access on Linux");
    assert!(total <= MAX_ACCESS_LINES, "{total} lines");
}

#[test]
fn the_reading_list_of_the_security_guide_stays_short() {
    let (_, section) = include_str!("../SECURITY.md").split_once("\n## Reading the code\n").unwrap();
    let section = section.split("\n## ").next().unwrap();
    let steps = section.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    let paths = Vec::from_iter(steps.flat_map(|step| step.split('`').skip(1).step_by(2)));
    for path in &paths {
        assert!(Path::new(ROOT).join(path).exists(), "{path} is gone");
    }
    let total = lines(paths);
    println!("{total} lines are on the reading list");
    assert!((1..=MAX_READING_LINES).contains(&total), "{total} lines");
}
