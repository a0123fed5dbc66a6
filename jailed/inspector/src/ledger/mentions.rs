//! Finds what a search for the whole word in one language's sources passes over.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use languages::Language;
use languages::evidence::Conventions;
use languages::positions::Cursor;
use languages::prose::Around;
use languages::source::Source;
use languages::words::Word;
use memchr::memmem;
use messages::inspect::{Found, Role, Skipped};
use messages::ledger::{Dumps, FindMentions, Mention, Mentions, Sort};
use protocol::Position;
use rayon::prelude::*;

use super::elsewhere::{Kind, TextFile};
use crate::cancel;
use crate::texts::Texts;
use crate::workspace::Workspace;

type InFile = (PathBuf, Vec<(Position, Mention)>);

struct Search<'a> {
    request: &'a FindMentions,
    language: &'static Language,
    /// The name, and then its other spellings.
    words: Vec<Word<'a>>,
    /// How a class's private names begin outside it: `_Cart` for `_Cart__total`.
    mangling: Option<Word<'a>>,
    texts: Arc<Texts>,
    max_file_bytes: u64,
}

pub fn find(workspace: &mut Workspace, request: &FindMentions) -> Result<Option<Found<Mentions>>> {
    let (max_file_bytes, texts) = (workspace.max_file_bytes(), workspace.texts.clone());
    let others = match request.only {
        Some(_) => Some(Vec::new()),
        None => workspace.other_files(&request.scope),
    };
    let only = request.only.as_ref().map(|file| workspace.source(file));
    let (Some(others), Some(files)) = (others, workspace.files(&request.scope)?) else { return Ok(None) };
    let others: Vec<_> = others.iter().flat_map(|files| files.iter()).collect();
    let sources = only.as_ref().map_or(files.sources, |source| Vec::from_iter(source.as_deref()));
    let language = files.language;
    let words = [&request.name].into_iter().chain(&request.spellings);
    let words = words.map(|word| Word::new(word, language.spelling)).collect();
    let mangles = request.sort == Sort::Class && language.evidence.is_some_and(|it| it.mangles_private_names);
    let prefix = format!("_{}", request.name.trim_start_matches('_'));
    let mangling = mangles.then(|| Word::new(&prefix, language.spelling));
    let search = Search { request, language, words, mangling, texts, max_file_bytes };

    let mut found: Vec<_> = sources
        .par_iter()
        .filter(|_| !cancel::is_requested())
        .filter_map(|source| search.in_source(source))
        .collect();
    let (mut skipped, in_sources) = (Vec::new(), found.len());
    for result in others
        .par_iter()
        .filter(|_| !cancel::is_requested())
        .map(|file| search.in_other(file))
        .collect::<Vec<_>>()
    {
        match result {
            Ok(in_file) => found.extend(in_file),
            Err(gap) => skipped.push(gap),
        }
    }
    let others = others.iter().filter(|file| !file.is_binary()).count() - skipped.len();
    let configures = found[in_sources..]
        .iter()
        .any(|(file, _)| matches!(Kind::by_name(file), Kind::Manifest | Kind::Settings));
    let mut dumps = Dumps::default();
    if let Some(evidence) = language.evidence {
        if let Some(holder) = &request.holder {
            dumps = (evidence.dumps)(&request.name, holder, &sources);
        }
        dumps.files.extend((evidence.name_keepers)(request, &sources));
    }
    Ok(Some(Found {
        items: vec![Mentions { files: found, dumps, sources: sources.len(), others, configures }],
        skipped,
    }))
}

impl Search<'_> {
    /// The search for the whole word names the sources that cannot be read.
    fn in_source(&self, source: &Source) -> Option<InFile> {
        let FindMentions { name, sort, .. } = self.request;
        let fitting = source.computed_names().iter().filter(|computed| computed.fits(name, sort.is_member()));
        let mut found: Vec<_> = fitting.map(|computed| (computed.offset, Mention::Computed)).collect();
        let text = source.text().ok()?;
        if let Some(conventions) = self.conventions() {
            let respelled = (conventions.respellings)(source, self.request);
            found.extend(respelled.into_iter().map(|offset| (offset, Mention::Respelled)));
            return placed(&source.path, text, found);
        }
        let may_respell = self.words[1..].iter().chain(&self.mangling).any(|word| source.may_hold(word))
            || (self.lookup_separator().is_some() && source.may_hold(&self.words[0]));
        for range in if may_respell { self.respellings(text) } else { Vec::new() } {
            let (_, outline) = source.parsed().ok()?;
            let is_code = outline.syntax(text, outline.position(text, range.start)).role != Role::Text;
            let is_whole_string = text[..range.start].trim_end_matches('-').ends_with(['"', '\''])
                && text[range.end..].starts_with(['"', '\'']);
            // Elsewhere, an option is one that is passed to another program.
            if text[range.clone()].starts_with("--") && !text.contains("add_argument(") {
                continue;
            }
            found.extend((is_code || is_whole_string).then_some((range.start, Mention::Respelled)));
        }
        placed(&source.path, text, found)
    }

    fn in_other(&self, file: &TextFile) -> Result<Option<InFile>, Skipped> {
        let FindMentions { name, sort, .. } = self.request;
        let is_named_after = |own: &Conventions| (own.is_named_after)(&file.path, name);
        if *sort == Sort::Class && self.conventions().is_some_and(is_named_after) {
            return Ok(placed(&file.path, "", vec![(0, Mention::Exact)]));
        }
        let Some(text) = file.text_for(&self.words, &self.texts, self.max_file_bytes)? else {
            return Ok(None);
        };
        let (whole, respelled) = (Vec::from_iter(self.words[0].matches(&text)), self.respellings(&text));
        if whole.is_empty() && respelled.is_empty() {
            return Ok(None);
        }
        let kind = Kind::of(&file.path, &text, self.language.evidence);
        let scripts = if kind == Kind::Template { scripts(&text) } else { Vec::new() };
        let mention = |range: Range<usize>| {
            let started = scripts.partition_point(|script| script.start <= range.start);
            let is_in_script = scripts[..started].last().is_some_and(|script| range.start < script.end);
            let around = Around::new(&text, range.clone());
            let conventions = self.conventions().filter(|_| !kind.may_go_unread());
            let own = conventions.and_then(|own| (own.mention)(&file.path, around));
            (range.start, own.unwrap_or_else(|| kind.mention(around, is_in_script)))
        };
        let mut found: Vec<_> = whole.into_iter().map(mention).collect();
        let telling = respelled.into_iter().map(mention);
        let telling = telling.filter(|(_, mention)| !matches!(mention, Mention::Prose | Mention::Foreign));
        found.extend(telling.map(|(offset, _)| (offset, Mention::Respelled)));
        Ok(placed(&file.path, &text, found))
    }

    fn conventions(&self) -> Option<&'static Conventions> {
        self.language.evidence?.conventions
    }

    fn lookup_separator(&self) -> Option<&'static str> {
        self.language.evidence?.lookup_separator.filter(|_| self.request.sort == Sort::Field)
    }

    /// The whole words that stand for the name without being it.
    fn respellings(&self, text: &str) -> Vec<Range<usize>> {
        let name = &self.request.name;
        let mut found: Vec<_> = self.words[1..].iter().flat_map(|word| word.matches(text)).collect();
        found.extend(self.mangling.iter().flat_map(|prefix| prefix.before("__", text)));
        if let Some(separator) = self.lookup_separator() {
            let mut examined = 0;
            for start in memmem::find_iter(text.as_bytes(), name) {
                if start >= examined {
                    let word = self.language.spelling.widen(text, start..start + name.len());
                    let parts = || text[word.clone()].split(separator);
                    // A name such as `__total__` is the language's own, and no lookup.
                    let is_lookup = word.len() > name.len() && !parts().any(str::is_empty);
                    examined = word.end;
                    found.extend((is_lookup && parts().any(|part| part == name)).then_some(word.clone()));
                }
            }
        }
        found
    }
}

/// The insides of a page's `<script>` elements, in order.
fn scripts(page: &str) -> Vec<Range<usize>> {
    let (mut scripts, mut from) = (Vec::new(), 0);
    while let Some(start) = page[from..].find("<script").map(|at| from + at) {
        from = page[start..].find("</script").map_or(page.len(), |at| start + at);
        scripts.push(page[start..from].find('>').map_or(from, |at| start + at)..from);
    }
    scripts
}

fn placed(file: &std::path::Path, text: &str, mut found: Vec<(usize, Mention)>) -> Option<InFile> {
    found.sort_by_key(|(offset, _)| *offset);
    let mut cursor = Cursor::default();
    let found: Vec<_> = found.into_iter().map(|(at, mention)| (cursor.advance(text, at), mention)).collect();
    (!found.is_empty()).then(|| (file.to_path_buf(), found))
}
