//! A rename may be asked at any place that spells the name. Each complete one must leave a program's output as it was.
//! In the programs, the names to rename begin with `my` or `My`.

use std::collections::HashSet;

use testkit::*;

use crate::renames::output;
use crate::renaming;

fn names_in(text: &str) -> impl Iterator<Item = (u32, u32, &str)> {
    text.lines().zip(1..).flat_map(|(line, number)| {
        let words = line.split(|c: char| !c.is_ascii_alphanumeric());
        let names = words.filter(|word| word.starts_with("my") || word.starts_with("My"));
        names.map(move |name| (number, (name.as_ptr().addr() - line.as_ptr().addr()) as u32 + 1, name))
    })
}

#[track_caller]
fn keeps_behaviour_everywhere(program: &str) {
    // The diffs are tried on a copy, so that the server stays warm.
    let (sandbox, copy) = (sandbox!(program), sandbox!(program));
    let (before, mut host) = (output(&copy), sandbox.serve(&[]));
    let (mut asked, mut complete, mut tried) = (0, 0, HashSet::new());
    for file in program.lines().filter_map(|line| line.strip_prefix("--- ")) {
        for (line, column, name) in names_in(&sandbox.root.read(file)) {
            let preview =
                host.call("refactor_rename", renaming(at(file, line, column), &format!("{name}New")));
            asked += 1;
            let Some(diff) = preview["diff"].as_str().filter(|_| preview["complete"] == true) else {
                continue;
            };
            complete += 1;
            if tried.insert(diff.to_owned()) {
                copy.base.write("change.diff", diff);
                copy.root.git(&["apply", "../change.diff"]);
                println!("asked at {file}:{line}:{column}\n{diff}");
                assert_eq!(output(&copy), before);
                copy.root.add(program);
            }
        }
    }
    assert!(complete > asked * 3 / 5, "only {complete} of {asked} renames are complete");
}

#[test]
fn in_commonjs() {
    keeps_behaviour_everywhere(include_str!("programs/commonjs.txt"));
}

#[test]
fn in_es_modules() {
    keeps_behaviour_everywhere(include_str!("programs/modules.txt"));
}

#[test]
fn among_objects_and_patterns() {
    keeps_behaviour_everywhere(include_str!("programs/objects.txt"));
}

#[test]
fn in_a_python_package() {
    keeps_behaviour_everywhere(include_str!("programs/packages.txt"));
}

#[test]
fn among_python_classes() {
    keeps_behaviour_everywhere(include_str!("programs/classes.txt"));
}
