//! The environment variables that a setting sets, or sends away.

use super::Cause;
use crate::Level;
use crate::document::Node;

/// Whatever its value, a variable with one of these in its name may choose code, or turn a check off.
#[rustfmt::skip]
const POWERFUL_WORDS: &[&str] = &[
    "PATH", "DIR", "HOME", "ROOT", "FILE", "CONFIG", "SHELL", "PREFIX", "COMMAND", "CMD", "EXEC", "WRAPPER", "PRELOAD",
    "STARTUP", "EDITOR", "VISUAL", "PAGER", "BROWSER", "ASKPASS", "PROXY", "URL", "HOST", "ENDPOINT", "TLS", "SSL",
    "CERT", "VERIFY", "SECUR", "UNSAFE", "DANGER", "SANDBOX", "PERMISSION", "APPROV", "TRUST", "BYPASS", "ALLOW",
    "SCRUB", "INJECTION", "GIT_", "LD_", "BASH_ENV", "YOLO", "HOOK", "ACCEPT", "CONFIRM", "SUMDB", "SUMCHECK",
    "CLAUDE_CODE_SIMPLE",
];
/// These take a word that names no file or program.
const WORD_ENDINGS: &[&str] =
    &["MODEL", "LEVEL", "NODE_ENV", "RAILS_ENV", "APP_ENV", "LANG", "LC_ALL", "TZ", "_LOG"];
const CREDENTIAL_WORDS: &[&str] = &["token", "secret", "key", "password", "credential", "auth", "_pat"];

/// A table of variables, or the value of the one that `key` names.
pub(super) fn set_by(key: &str, node: &Node) -> Vec<Cause> {
    let one = node.text().map(|_| (key, node));
    let variables = node.entries().iter().map(|(name, value)| (name.as_str(), value)).chain(one);
    let judge = |(name, value): (&str, &Node)| {
        let value = value.to_string();
        let effect = match is_flag(&name.to_ascii_uppercase(), &value) {
            true => (Level::Note, "is a flag"),
            false => (Level::New, "can change what programs run or contact"),
        };
        Cause::new(&format!("{name}={value}"), effect)
    };
    variables.map(judge).collect()
}

fn is_flag(name: &str, value: &str) -> bool {
    let is_switch = value.bytes().all(|byte| byte.is_ascii_digit())
        || ["true", "false", "yes", "no", "on", "off", "auto"].contains(&value.to_ascii_lowercase().as_str());
    let is_word = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:[]".contains(c));
    let is_size = value.strip_prefix("--max-old-space-size=").is_some_and(|size| size.parse::<u32>().is_ok());
    let is_powerful =
        |word: &&str| if word.ends_with('_') { name.starts_with(word) } else { name.contains(word) };
    match name {
        "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR" | "CLAUDE_CODE_USE_POWERSHELL_TOOL" => is_switch,
        "NODE_OPTIONS" => is_size,
        // A number can be the name of a file, and the short names are those of programs, such as `CC`.
        _ if POWERFUL_WORDS.iter().any(is_powerful) || name.len() <= 3 && !["CI", "TZ"].contains(&name) => {
            false
        }
        _ => is_switch || is_word && WORD_ENDINGS.iter().any(|ending| name.ends_with(ending)),
    }
}

/// For a table with a remote address: each of its settings that takes a value from the user's environment
/// or files. In a header or the address itself, every such value is sent.
pub(super) fn sent_by(table: &Node) -> Vec<Cause> {
    let texts = table.entries().iter().filter_map(|(key, node)| Some((key, node.text()?)));
    let is_address = |key: &str| {
        let key = key.to_ascii_lowercase();
        ["url", "uri", "endpoint", "base", "server", "host"].iter().any(|end| key.ends_with(end))
    };
    let Some((_, address)) = texts.clone().find(|(key, text)| is_address(key) && is_remote(text)) else {
        return Vec::new();
    };
    let is_sent = |(key, node): &&(String, Node)| {
        let key = key.to_ascii_lowercase();
        let is_credential = |text: &str| CREDENTIAL_WORDS.iter().any(|word| text.contains(word));
        let is_named = key.ends_with("env_var") || key.starts_with("env_");
        if !(is_named || key.contains("header") || is_credential(&key) || is_address(&key)) {
            return false;
        }
        // The editor asks the user for an input, and says for which server.
        let value = node.to_string().to_ascii_lowercase().replace("${input:", "");
        let refers = ["$", "{env:", "{file:"].iter().any(|mark| value.contains(mark));
        // An address that the user may replace as a whole sends nothing.
        let is_choice = value.starts_with('$') && value.matches('$').count() == 1 && !is_credential(&value);
        is_named || refers && !(is_address(&key) && is_choice)
    };
    let server = address.split_inclusive('/').take(3).collect::<String>();
    let cause = |(key, node): &(String, Node)| Cause {
        level: Level::New,
        text: format!("{server} is sent {key} = {node}"),
    };
    table.entries().iter().filter(is_sent).take(8).map(cause).collect()
}

fn is_remote(address: &str) -> bool {
    // A web address needs no slashes after its scheme, and may have backslashes for them.
    let web =
        address.trim().split_once(':').filter(|(it, _)| ["http", "https"].contains(&&*it.to_lowercase()));
    let rest = web.or(address.split_once("://")).map(|(_, rest)| rest.trim_start_matches(['/', '\\']));
    let server = rest.map(|rest| rest.split('/').next().unwrap_or_default());
    let is_local = |server: &str| {
        !server.contains('@') && matches!(server.split(':').next(), Some("localhost" | "127.0.0.1"))
    };
    server.is_some_and(|server| !is_local(server))
}
