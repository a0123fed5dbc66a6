//! The `git` toolset, against git itself.

mod blame;
mod diffs;
mod history;
mod layouts;
mod oracle;
mod revisions;
mod safety;
mod seeded;
mod settings;
mod status;
mod varied;

/// Lines that no other seed shares.
fn prose(seed: &str, lines: usize) -> String {
    (0..lines).map(|line| format!("{seed} has something to say on line {line}\n")).collect()
}
