//! Counts a project's source files by language, also in languages that the inspector cannot parse.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use languages::disk;
use languages::has_extension;
use languages::words::{Spelling, Word};
use messages::coverage::{Mention, SourceFiles, TakeCensus};
use rayon::prelude::*;

use crate::workspace::Workspace;

const MAX_NAMED_FILES: usize = 5;
/// Projects commit these too, and their code is still somebody else's.
const DEPENDENCY_DIRS: [&str; 7] =
    ["node_modules", "bower_components", "site-packages", "dist-packages", "vendor", "Pods", ".yarn"];
const SCRIPT: &str = "script";

/// Programming languages with no grammar here. Markup, styles, data and build settings are not code.
const UNPARSED: &[(&str, &[&str])] = &[
    ("Ada", &["adb", "ads"]),
    ("assembly", &["asm", "s"]),
    ("Clojure", &["clj", "cljs", "cljc"]),
    ("COBOL", &["cob", "cbl"]),
    ("CoffeeScript", &["coffee"]),
    ("Crystal", &["cr"]),
    ("CUDA", &["cu", "cuh"]),
    ("Cython", &["pyx", "pxd"]),
    ("Dart", &["dart"]),
    ("Elixir", &["ex", "exs"]),
    ("Elm", &["elm"]),
    ("Erlang", &["erl", "hrl"]),
    ("F#", &["fs", "fsi", "fsx"]),
    ("fish", &["fish"]),
    ("Fortran", &["f", "f90", "f95", "f03"]),
    ("GDScript", &["gd"]),
    ("Gleam", &["gleam"]),
    ("Groovy", &["groovy"]),
    ("Haskell", &["hs", "lhs"]),
    ("Haxe", &["hx"]),
    ("Julia", &["jl"]),
    ("Kotlin", &["kt", "kts"]),
    ("Lisp", &["lisp", "el", "rkt"]),
    ("Lua", &["lua", "luau"]),
    ("Nim", &["nim"]),
    ("Objective-C or MATLAB", &["m", "mm"]),
    ("OCaml", &["ml", "mli"]),
    ("Pascal", &["pas"]),
    ("Perl", &["pl", "pm"]),
    ("PowerShell", &["ps1", "psm1"]),
    ("PureScript", &["purs"]),
    ("R", &["r"]),
    ("Razor", &["razor", "cshtml"]),
    ("Scala", &["scala", "sc"]),
    ("Solidity", &["sol"]),
    ("Swift", &["swift"]),
    ("Tcl", &["tcl"]),
    ("Verilog or VHDL", &["v", "sv", "vhd", "vhdl"]),
    ("Visual Basic", &["vb"]),
    ("Zig", &["zig"]),
    ("zsh", &["zsh"]),
];

/// `None` asks for a tracked list.
pub fn take(workspace: &mut Workspace, request: &TakeCensus) -> Option<Vec<SourceFiles>> {
    let trees = workspace.every_file(&request.projects)?;
    let (secrets, max_bytes) = (&workspace.secrets, workspace.max_file_bytes());
    let language_of = |project: &Path, file: &Path| {
        let language = match languages::serving(file) {
            Some(known) if request.except.iter().any(|name| name == known.name) => return None,
            Some(known) => known.name,
            None if file.extension().is_none() => SCRIPT,
            None => unparsed_language(file)?,
        };
        // A dependency that was asked about by its path does count.
        let top = request.under.iter().find(|top| file.starts_with(top))?;
        let inside = file.strip_prefix(project.max(top)).ok()?;
        let counts = !inside.iter().any(|part| DEPENDENCY_DIRS.iter().any(|dir| part == *dir))
            && !secrets.matches_file(file)
            && (language != SCRIPT || has_shebang(file))
            && request.holding.as_ref().is_none_or(|mention| may_hold(file, mention, max_bytes));
        counts.then_some(language)
    };
    let mut by_language: BTreeMap<_, Vec<&PathBuf>> = BTreeMap::new();
    for (project, tree) in request.projects.iter().zip(&trees) {
        let found = tree.sources.par_iter().filter_map(|file| Some((language_of(&project.dir, file)?, file)));
        for (language, file) in found.collect::<Vec<_>>() {
            by_language.entry(language).or_default().push(file);
        }
    }
    let describe = |(language, files): (&str, Vec<&PathBuf>)| {
        let names_them =
            |name: &&String| languages::named(name).is_some_and(|it| it.leaves_unserved(files[0]));
        SourceFiles {
            language: language.into(),
            named_by: request.except.iter().find(names_them).cloned(),
            total: files.len(),
            first: files.iter().take(MAX_NAMED_FILES).map(|file| file.to_path_buf()).collect(),
        }
    };
    Some(by_language.into_iter().map(describe).collect())
}

pub fn unparsed_language(file: &Path) -> Option<&'static str> {
    Some(UNPARSED.iter().find(|(_, extensions)| has_extension(file, extensions))?.0)
}

fn has_shebang(file: &Path) -> bool {
    let mut start = [0; 2];
    disk::open(file).and_then(|(mut file, _)| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// A file that cannot be read may hold anything.
fn may_hold(file: &Path, mention: &Mention, max_bytes: u64) -> bool {
    let Ok(text) = disk::read_text(file, max_bytes) else { return true };
    let text = languages::notebook::text_to_search(file, text.into());
    match mention {
        Mention::Part(parts) => {
            let text = text.to_lowercase();
            parts.to_lowercase().split(' ').all(|part| text.contains(part))
        }
        Mention::Word(word) => {
            Word::new(word, Spelling { extra: &[], sigil: None }).matches(&text).next().is_some()
        }
    }
}
