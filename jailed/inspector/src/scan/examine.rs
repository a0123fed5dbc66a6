//! Applies the rules to one entry.

use std::collections::HashSet;

use git::Secrets;
use gix::bstr::ByteSlice;
use messages::scan::{BINARY, Category};
use rules::Level;

use super::files::{Content, Files, ListedFile, Resolved};
use super::found::{Found, Outcome};
use super::{content, strings};

pub fn entry(files: &Files, secrets: &Secrets, path: &[u8], entry: &ListedFile) -> Outcome {
    let name = &*String::from_utf8_lossy(path);
    let mut outcome =
        Outcome { found: Found::of_hits(name, "", rules::scan_path(name, files)), ..Outcome::default() };
    let content = match &entry.content {
        Content::Dependencies => {
            outcome.skip(name, "it is an ignored directory of dependencies", false);
            None
        }
        Content::Submodule => {
            outcome.skip(name, "it is a submodule", false);
            None
        }
        Content::Link(target) => {
            outcome.found.extend(link(files, secrets, path, target));
            outcome.files += 1;
            files.target(path).filter(|_| rules::is_loaded_by_host(name)).map(|(_, target)| &target.content)
        }
        Content::Alias => files.target(path).map(|(_, target)| &target.content),
        own => Some(own),
    };
    if let Some(content) = content
        && let Err(reason) = read(files, name, content, entry.ignored, &mut outcome)
    {
        outcome.skip(name, reason, !entry.ignored || rules::is_loaded_by_host(name));
    }
    // An ignored `.env` is where a secret belongs.
    for found in
        outcome.found.iter_mut().filter(|found| entry.ignored && found.rule.category == Category::Secret)
    {
        found.level = Level::Info;
    }
    outcome
}

fn read(
    files: &Files,
    path: &str,
    content: &Content,
    ignored: bool,
    outcome: &mut Outcome,
) -> Result<(), String> {
    let opened = files.open(content)?;
    if opened.is_binary(path) {
        // Ignored build output can be vast, and a secret there would only be a note.
        if !ignored && !opened.is_too_large() {
            outcome.found.extend(embedded_secrets(path, &opened.bytes()?));
        }
        outcome.skip(path, BINARY, false);
        return Ok(());
    }
    let bytes = opened.bytes()?;
    (outcome.files, outcome.bytes) = (1, bytes.len() as u64);
    outcome.found.extend(content::readings(&bytes).flat_map(|reading| text(files, path, &reading)));
    if memchr::memchr(0, &bytes).is_some() {
        let known: HashSet<_> = outcome.found.iter().map(|found| found.content).collect();
        let embedded = embedded_secrets(path, &bytes).into_iter();
        outcome.found.extend(embedded.filter(|found| !known.contains(&found.content)));
    }
    Ok(())
}

fn embedded_secrets(path: &str, bytes: &[u8]) -> Vec<Found> {
    let strings = strings::of(bytes);
    Found::of_hits(path, &strings, rules::scan_secrets(path, &strings))
}

pub fn text(files: &Files, path: &str, text: &str) -> Vec<Found> {
    Found::of_hits(path, text, rules::scan(&rules::File { path, text, repository: files }))
}

/// A link is judged as it is written and, failing that, by where other links make it lead.
fn link(files: &Files, secrets: &Secrets, path: &[u8], target: &[u8]) -> Vec<Found> {
    let name = String::from_utf8_lossy(path);
    let judge = |target: &[u8]| {
        rules::scan_link(&name, &String::from_utf8_lossy(target), secrets.matches(&target.replace("\\", "/")))
    };
    let mut hits = judge(target);
    if hits.is_empty()
        && let Resolved::Inside(real) | Resolved::Outside(real) = files.resolve(path)
    {
        let depth = if real.starts_with(b"/") { 0 } else { name.matches('/').count() };
        hits = judge(&["../".repeat(depth).as_bytes(), &real].concat());
    }
    Found::of_hits(&name, "", hits)
}
