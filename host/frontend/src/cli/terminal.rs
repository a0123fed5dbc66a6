//! Questions, colour and progress. The last two show only on a terminal, and `NO_COLOR` turns colour off.

use std::io;
use std::time::Duration;

use console::{Color, style};
use indicatif::{ProgressBar, ProgressStyle};
use protocol::Shown;
use tokio::sync::mpsc;

use crate::workspace::Progress;

/// A quick answer should not flicker.
const PATIENCE: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

const STATES: [(Color, &[&str]); 3] = [
    (Color::Green, &["Complete.", "pass", "enforced", "denied", "ready"]),
    (Color::Yellow, &["Incomplete:", "untrusted", "review", "warning", "missing"]),
    (Color::Red, &["fail", "block", "ALLOWED", "FAILED"]),
];

fn painted(word: &str) -> String {
    let state =
        STATES.iter().find(|(_, words)| words.contains(&word) || words.contains(&word.trim_end_matches(':')));
    state.map_or(word.into(), |(colour, _)| style(word).fg(*colour).to_string())
}

/// Colours the state that opens each line. No line may start with a repository's text.
pub fn report(text: &str) -> String {
    let line = |line: &str| {
        let word = line.split_whitespace().next().unwrap_or_default();
        line.replacen(word, &painted(word), 1)
    };
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// Colours the status in a tool's first line. The summary before it may quote such a word.
pub fn answer(text: &str) -> String {
    let first = text.lines().next().unwrap_or_default();
    let found = ["Incomplete:", "Complete."].into_iter().find_map(|word| Some((first.rfind(word)?, word)));
    found.map_or(text.into(), |(at, word)| {
        format!("{}{}{}", &text[..at], painted(word), &text[at + word.len()..])
    })
}

/// Whether the person at the terminal types yes.
pub fn agrees(prompt: &str) -> io::Result<bool> {
    eprint!("{prompt}: ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["yes", "y"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Shows a spinner with the work's latest message until it is done.
pub async fn with_progress<F: Future>(work: impl FnOnce(Progress) -> F) -> F::Output {
    let spinner = ProgressBar::new_spinner();
    if spinner.is_hidden() {
        return work(None).await;
    }
    let (sender, mut messages) = mpsc::unbounded_channel();
    let spin = async {
        tokio::time::sleep(PATIENCE).await;
        spinner.set_style(
            ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("a valid template"),
        );
        loop {
            while let Ok(message) = messages.try_recv() {
                spinner.set_message(Shown::line(message).to_string());
            }
            spinner.tick();
            tokio::time::sleep(TICK).await;
        }
    };
    let output = tokio::select! {
        output = work(Some(sender)) => output,
        never = spin => never,
    };
    spinner.finish_and_clear();
    output
}
