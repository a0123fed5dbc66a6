//! Finds a C or C++ project's compile commands, or guesses its flags.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use languages::disk;
use languages::has_extension;
use protocol::RealPath;
use protocol::inspector::Description;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{entries, files_of};

const DATABASE: &str = "compile_commands.json";
const HEADERS: [&str; 4] = ["h", "hh", "hpp", "hxx"];
const CPP_ONLY: [&str; 6] = ["cc", "cpp", "cxx", "hh", "hpp", "hxx"];
/// Each is searched for every include.
const MAX_INCLUDE_DIRS: usize = 200;
const NO_ERROR_LIMIT: &str = "-ferror-limit=0";
/// The commands travel in one message to the server.
const MAX_DATABASE_BYTES: u64 = 2 << 20;
/// clangd learns more from any other name, such as a cross compiler's target, and only in a database.
const PLAIN_COMPILERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];

#[derive(Deserialize)]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

pub fn describe(project: &Path) -> Description {
    let files = files_of(project);
    let databases = databases(project);
    // clangd finds these by itself, and so also follows one for each subproject.
    let is_found = |dir: &PathBuf| {
        dir == project
            || dir.ends_with("build")
            || files.iter().any(|file| is_source(file) && file.starts_with(dir))
    };
    let database = databases.first().filter(|_| !databases.iter().any(is_found));
    let has_flags = !databases.is_empty() || project.join("compile_flags.txt").is_file();
    let guessed = format!(
        "There is no {DATABASE}, so include paths were guessed and no macro is defined. Generate one for the build's own flags."
    );
    // Among several databases, clangd chooses for each file.
    let commands = if let [only] = &databases[..] { uncapped_commands(&only.join(DATABASE)) } else { None };
    let flags = [guessed_flags(project, &files), vec![NO_ERROR_LIMIT.into()]].concat();
    Description {
        variables: json!({"database": database, "commands": commands, "flags": flags}),
        caveats: Vec::from_iter((!has_flags).then_some(guessed)),
        ..Description::default()
    }
}

/// The database's commands without the limit on errors, by file. A file that is left out keeps the
/// limit, and its diagnostics say so once it is reached.
fn uncapped_commands(database: &Path) -> Option<BTreeMap<String, Value>> {
    let (bytes, _) = disk::read(database, MAX_DATABASE_BYTES).ok()?;
    let uncapped = |Command { directory, file, arguments, command }| {
        let mut arguments = arguments.or_else(|| shlex::split(&command.filter(|_| cfg!(unix))?))?;
        let compiler = Path::new(arguments.first()?).file_name()?.to_str()?;
        let unversioned = compiler.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '.');
        let has_response_file = arguments.iter().any(|argument| argument.starts_with('@'));
        if !PLAIN_COMPILERS.contains(&unversioned) || has_response_file || !directory.is_absolute() {
            return None;
        }
        let flags_end = arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len());
        arguments.insert(flags_end, NO_ERROR_LIMIT.into());
        let file = directory.join(file).real_path().ok()?.to_str()?.to_owned();
        Some((file, json!({"workingDirectory": directory, "compilationCommand": arguments})))
    };
    // clangd takes a file's first command, and a map keeps the last that it is given.
    Some(
        serde_json::from_slice::<Vec<Command>>(&bytes).ok()?.into_iter().rev().filter_map(uncapped).collect(),
    )
}

fn is_source(file: &Path) -> bool {
    has_extension(file, &["c", "cc", "cpp", "cxx"]) && !file.iter().any(|part| part == "CMakeFiles")
}

/// The directories that hold one, outermost first. Build directories are usually ignored ones.
fn databases(project: &Path) -> Vec<PathBuf> {
    let beneath = |dirs: &[PathBuf]| -> Vec<PathBuf> {
        let inner = dirs.iter().flat_map(|dir| entries(dir));
        inner
            .filter(|path| path.to_str().is_some() && path.symlink_metadata().is_ok_and(|it| it.is_dir()))
            .collect()
    };
    let top = vec![project.to_path_buf()];
    let first = beneath(&top);
    let second = beneath(&first);
    [top, first, second].concat().into_iter().filter(|dir| dir.join(DATABASE).is_file()).collect()
}

fn guessed_flags(project: &Path, files: &[PathBuf]) -> Vec<String> {
    let header_dirs: BTreeSet<_> =
        files.iter().filter(|file| has_extension(file, &HEADERS)).filter_map(|file| file.parent()).collect();
    let around =
        header_dirs.iter().flat_map(|dir| dir.ancestors().take_while(|dir| dir.starts_with(project)));
    let usual: BTreeSet<_> = around
        .filter(|dir| *dir == project || ["include", "inc", "src"].iter().any(|name| dir.ends_with(name)))
        .collect();
    let flag = |flag: &str, dir: &Path| format!("{flag}{}", dir.display());
    // A directory that merely holds headers serves only `#include "…"`, as it may share the system's names.
    let searched = usual.iter().map(|dir| flag(if dir.ends_with("src") { "-iquote" } else { "-I" }, dir));
    let last = header_dirs.difference(&usual).map(|dir| flag("-iquote", dir));
    let has_any = |extensions: &[&str]| files.iter().any(|file| has_extension(file, extensions));
    // By itself, clangd reads a `.h` file as Objective-C++.
    let language = match (has_any(&["c"]), has_any(&CPP_ONLY)) {
        (true, false) => Some("-xc"),
        (false, true) => Some("-xc++"),
        _ => None,
    };
    language.map(String::from).into_iter().chain(searched.chain(last).take(MAX_INCLUDE_DIRS)).collect()
}
