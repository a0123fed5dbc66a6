//! Applies the rules to one entry.

use std::collections::HashSet;
use std::io::Read;

use git::Secrets;
use gix::bstr::ByteSlice;
use messages::scan::{BINARY, Category, IGNORED_BINARY, LFS_POINTER, Skip};
use rules::Level;

use super::files::{Content, Files, ListedFile, Resolved};
use super::found::{Found, Outcome};
use super::{content, strings};

const ABSENT_SUBMODULE: &str =
    "it is a submodule whose commit is not checked out; run `git submodule update --init --recursive`";
const LEADS_INTO_SUBMODULE: &str =
    "it leads into a submodule that is not checked out; run `git submodule update --init --recursive`";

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
            outcome.skip(name, ABSENT_SUBMODULE, true);
            None
        }
        Content::ListedSubmodule => None,
        Content::Link(target) => {
            // A host may find settings through it that lay harmless in the submodule.
            if files.absent_submodule_at(path).is_some() {
                outcome.skip(name, LEADS_INTO_SUBMODULE, true);
            }
            outcome.found.extend(link(files, secrets, path, target));
            outcome.files += 1;
            files
                .target(path)
                .filter(|_| is_obeyed(files, name) && outcome.skipped.is_empty())
                .map(|(_, target)| &target.content)
        }
        Content::Alias => files.target(path).map(|(_, target)| &target.content),
        own => Some(own),
    };
    if let Some(content) = content
        && let Err(reason) = read(files, name, content, entry.ignored, &mut outcome)
    {
        outcome.skip(name, reason, !entry.ignored || is_obeyed(files, name));
    }
    // An ignored `.env` is where a secret belongs.
    for found in
        outcome.found.iter_mut().filter(|found| entry.ignored && found.rule.category == Category::Secret)
    {
        found.level = Level::Info;
    }
    outcome
}

/// Whether a host loads the file, or an agent follows or runs it.
fn is_obeyed(files: &Files, path: &str) -> bool {
    rules::is_loaded_by_host(path) || rules::is_judged_as_instructions(path, files)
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
        if !ignored {
            outcome.found.extend(embedded_secrets(path, opened.stream())?);
        }
        outcome.skip(path, if ignored { IGNORED_BINARY } else { BINARY }, false);
        return Ok(());
    }
    // What lies there is mostly images and data, but a checkout can fetch a hook from there too.
    if opened.is_lfs_pointer() {
        outcome.skip(path, LFS_POINTER, is_obeyed(files, path));
    }
    let bytes = opened.bytes()?;
    (outcome.files, outcome.bytes) = (1, bytes.len() as u64);
    outcome.found.extend(content::readings(&bytes).flat_map(|reading| text(files, path, &reading)));
    if memchr::memchr(0, &bytes).is_some() {
        let known: HashSet<_> = outcome.found.iter().map(|found| found.content).collect();
        let embedded = embedded_secrets(path, &bytes[..])?.into_iter();
        outcome.found.extend(embedded.filter(|found| !known.contains(&found.content)));
    }
    Ok(())
}

fn embedded_secrets(path: &str, bytes: impl Read) -> Result<Vec<Found>, String> {
    let (mut all, mut of_last_piece) = (Vec::new(), HashSet::new());
    let search = |strings: &str, lines: usize| {
        let mut found = Found::of_hits(path, strings, rules::scan_secrets(path, strings));
        for Found { position, end, .. } in &mut found {
            position.line = position.line.saturating_add(lines as u32);
            end.line = end.line.saturating_add(lines as u32);
        }
        let repeated = std::mem::replace(&mut of_last_piece, found.iter().map(|it| it.content).collect());
        all.extend(found.into_iter().filter(|found| !repeated.contains(&found.content)));
    };
    strings::in_pieces(bytes, search).map_err(|error| languages::disk::reason(&error))?;
    Ok(all)
}

/// Whether a skipped file is one that holds no text, so that a hook which runs it hides nothing by that.
pub fn is_binary(skip: &Skip) -> bool {
    skip.reason == BINARY || skip.reason == IGNORED_BINARY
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
