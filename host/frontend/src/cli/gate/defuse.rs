//! Keeps a repository's text from commanding the CI runner that logs it.

/// GitHub's and Azure's runners obey these anywhere in a line of a log, whatever its format.
const COMMAND_OPENERS: [&str; 2] = ["##[", "##vso["];

fn without_commands(text: &str, bracket: &str) -> String {
    COMMAND_OPENERS
        .iter()
        .fold(text.into(), |text, opener| text.replace(opener, &opener.replace('[', bracket)))
}

pub fn defused(text: &str) -> String {
    without_commands(text, "\\u{5b}")
}

/// In JSON and TOML, an opener can only be inside a string, whose value this escape leaves as it is.
pub fn defused_in_strings(text: &str) -> String {
    without_commands(text, "\\u005b")
}
