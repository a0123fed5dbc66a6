//! Random edits, stagings and commits, each state compared with git.

use std::fs;

use testkit::{json, sandbox};

use crate::oracle::{applied, same_local_diffs, same_log, same_status, text};
use crate::prose;

const FILES: [&str; 8] = ["a", "a.b", "a-b/c", "d/a", "d/e/f g", "d/é", "d0", "z/c"];

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

#[test]
fn random_work_agrees_with_git() {
    for seed in 1..=3 {
        let (sandbox, mut random) = (sandbox!(""), Random(seed));
        let root = &sandbox.root;
        FILES.iter().for_each(|file| root.write(file, prose(file, 30)));
        root.commit("first");
        let first = root.git(&["rev-parse", "HEAD"]);
        for step in 1..=120 {
            let (file, other) = (FILES[random.below(8)], FILES[random.below(8)]);
            let path = root.path(file);
            match (random.below(10), path.symlink_metadata().map(|found| found.is_file()).ok()) {
                (0, None) => root.link(file, format!("nowhere {step}")),
                (_, None) => root.write(file, prose(&format!("step {step}"), random.below(30))),
                (0, _) => fs::remove_file(path).unwrap(),
                (1 | 2, _) => fs::rename(path, root.path(other)).unwrap(),
                (3, _) => drop(root.git(&["add", "-A"])),
                (4, _) => root.commit(&format!("step {step}")),
                (5, Some(true)) => root.set_mode(file, [0o644, 0o755][random.below(2)]),
                (_, Some(true)) => {
                    let content = root.read(file);
                    let mut lines: Vec<_> = content.split_inclusive('\n').collect();
                    let (at, new) =
                        (random.below(lines.len() + 1), prose(&format!("edit {step}"), random.below(3)));
                    lines.splice(at..lines.len().min(at + random.below(4)), [new.as_str()]);
                    root.write(file, lines.concat());
                }
                _ => {}
            }
            if step % 12 == 0 {
                same_status(&sandbox, root);
                same_local_diffs(&sandbox, root);
                same_log(&sandbox, root, json!({"file": file}), &["--", file]);
            }
        }
        let whole = sandbox.call("git_diff", json!({"base": first.trim(), "head": "HEAD", "limit": 100_000}));
        assert_eq!(
            applied(&sandbox, first.trim(), text(&whole["diff"])),
            root.git(&["rev-parse", "HEAD^{tree}"])
        );
    }
}
