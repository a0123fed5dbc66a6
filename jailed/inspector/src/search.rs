//! The answers to requests about source files.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use languages::Language;
use languages::outline::UNKNOWN;
use languages::positions::Cursor;
use languages::source::{Content, Source};
use languages::words::Word;
use memchr::memmem;
use messages::inspect::{
    Classify, Declaration, DefaultImport, FileMatches, FindDeclarationAt, FindDeclarations,
    FindDefaultImports, FindWord, FindWordIn, Found, Import, IsImported, ListDeclarations, ListFiles,
    ListImports, Skipped, Syntax,
};
use messages::search::NameAt;
use protocol::Position;
use rayon::prelude::*;

use crate::projects::Lacks;
use crate::workspace::Workspace;
use crate::{cancel, notebooks};

/// `None` asks for a tracked list.
type Answer<T> = Result<Option<Found<T>>>;

pub fn files(workspace: &mut Workspace, request: &ListFiles) -> Answer<std::path::PathBuf> {
    let Some(mut files) = workspace.files(&request.scope)? else { return Ok(None) };
    let under = &request.under;
    files.sources.retain(|source| source.path.starts_with(under));
    files.skipped.extend(files.unserved.iter().map(|source| source.unserved()));
    files.skipped.retain(|skipped| skipped.file.starts_with(under) || under.starts_with(&skipped.file));
    Ok(Some(gather(&files.sources, files.skipped, |source| source.code().map(|_| vec![source.path.clone()]))))
}

pub fn word(workspace: &mut Workspace, request: &FindWord) -> Answer<FileMatches> {
    let Some(mut files) = workspace.files(&request.scope)? else { return Ok(None) };
    let word = Word::new(&request.word, files.language.spelling);
    files.sources.retain(|source| source.may_hold(&word));
    files.unserved.retain(|source| source.may_hold(&word));
    let unserved = gather(&files.unserved, files.skipped, |source| check_unserved(source, &word));
    Ok(Some(gather(&files.sources, unserved.skipped, |source| {
        let found = matches(source, &word)?;
        (!found.is_empty()).then(|| notebooks::check_imports(source, &request.scope)).transpose()?;
        Ok(found)
    })))
}

pub fn word_in(workspace: &mut Workspace, request: &FindWordIn) -> Result<Vec<Position>> {
    let found = in_file(workspace, &request.file, |source| {
        matches(source, &Word::new(&request.word, source.language.spelling))
    })?;
    Ok(found.into_iter().flat_map(|file| file.positions).collect())
}

pub fn is_imported(workspace: &mut Workspace, request: &IsImported) -> bool {
    let test =
        |source: &Source| source.parsed().map(|(text, outline)| outline.is_imported(text, request.position));
    in_file(workspace, &request.file, test).unwrap_or(false)
}

pub fn name_at(workspace: &mut Workspace, request: &NameAt) -> Result<Option<(String, Position)>> {
    in_file(workspace, &request.file, |source| {
        let (text, outline) = source.parsed()?;
        Ok(match outline.offset(text, request.range.start).and_then(|offset| source.markup_name_at(offset)) {
            Some(name) => Some((name.stands_for[0].clone(), outline.position(text, name.range.start))),
            None => outline.name_in(text, request.range.clone()),
        })
    })
}

pub fn declaration_at(workspace: &mut Workspace, request: &FindDeclarationAt) -> Result<Option<Declaration>> {
    in_file(workspace, &request.file, |source| {
        let (text, outline) = source.parsed()?;
        Ok(outline.declaration_at(&source.path, text, request.position))
    })
}

fn in_file<T>(
    workspace: &mut Workspace,
    path: &Path,
    work: impl FnOnce(&Source) -> Result<T, Skipped>,
) -> Result<T> {
    let file = path.display();
    let source = workspace.source(path).with_context(|| format!("{file} is in no known language"))?;
    work(&source).map_err(|skipped| anyhow!("{file} was not searched: {}", skipped.reason))
}

fn matches(source: &Source, word: &Word) -> Result<Vec<FileMatches>, Skipped> {
    let places = source.places_of(word)?;
    if places.is_empty() {
        return Ok(Vec::new());
    }
    let text = source.text()?;
    let (mut cursor, mut positions, mut may_alias) = (Cursor::default(), Vec::new(), Vec::new());
    for found in places {
        let position = cursor.advance(text, found.start);
        positions.push(position);
        if (source.language.may_alias)(text, found) {
            may_alias.push(position);
        }
    }
    if source.language.may_alias_anywhere(text) {
        may_alias.clone_from(&positions);
    }
    Ok(vec![FileMatches { file: source.path.clone(), positions, may_alias }])
}

fn check_unserved(source: &Source, word: &Word) -> Result<Vec<()>, Skipped> {
    if word.matches(source.text_to_scan(word)?).next().is_some() {
        Err(source.unserved())
    } else {
        Ok(Vec::new())
    }
}

pub fn declarations(workspace: &mut Workspace, request: &FindDeclarations) -> Answer<Declaration> {
    let Some(mut files) = workspace.files(&request.scope)? else { return Ok(None) };
    let language = files.language;
    if request.substring {
        let part = request.name.to_lowercase();
        return Ok(Some(gather(&files.sources, files.skipped, |source| {
            let may_declare = match source.content() {
                Content::Undecodable(rest) => {
                    Word::new(&part, language.spelling).may_be_in(&rest.to_ascii_lowercase())
                }
                _ => may_declare_part(language, source.text()?, &part),
            };
            if may_declare {
                declared(source, |name| name.to_lowercase().contains(&part))
            } else {
                Ok(Vec::new())
            }
        })));
    }
    let word = Word::new(&request.name, language.spelling);
    files.sources.retain(|source| source.may_hold(&word));
    Ok(Some(gather(&files.sources, files.skipped, |source| {
        let text = source.text_to_scan(&word)?;
        let may_declare = word.matches(text).any(|found| (language.may_declare)(text, found));
        if may_declare { declared(source, |name| name == request.name) } else { Ok(Vec::new()) }
    })))
}

/// `part` is in lower case.
pub fn may_declare_part(language: &Language, text: &str, part: &str) -> bool {
    // Only ASCII keeps its offsets in lower case.
    if part.is_empty() || !part.is_ascii() {
        return text.to_lowercase().contains(part);
    }
    let mut examined = 0;
    memmem::find_iter(text.to_ascii_lowercase().as_bytes(), part).any(|start| {
        start >= examined && {
            let name = language.spelling.widen(text, start..start + part.len());
            examined = name.end;
            (language.may_declare)(text, name)
        }
    })
}

fn declared(source: &Source, wanted: impl Fn(&str) -> bool) -> Result<Vec<Declaration>, Skipped> {
    let (text, outline) = source.parsed()?;
    Ok(outline.declarations(&source.path, text, wanted))
}

pub fn default_imports(workspace: &mut Workspace, request: &FindDefaultImports) -> Answer<DefaultImport> {
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let Some(searcher) = files.language.default_imports else {
        return Ok(Some(Found { items: Vec::new(), skipped: Vec::new() }));
    };
    Ok(Some(gather(
        &[&files.sources[..], &files.unserved].concat(),
        files.skipped,
        searcher(&request.module, &files.sources),
    )))
}

pub fn classify(workspace: &mut Workspace, request: &Classify) -> Vec<Vec<Syntax>> {
    let files: Vec<_> = request.files.iter().map(|(path, places)| (workspace.source(path), places)).collect();
    (files.par_iter())
        .map(|(source, places)| match source.as_ref().and_then(|source| source.parsed().ok()) {
            Some((text, outline)) => places.iter().map(|&place| outline.syntax(text, place)).collect(),
            None => vec![UNKNOWN; places.len()],
        })
        .collect()
}

pub fn file_declarations(workspace: &mut Workspace, request: &ListDeclarations) -> Result<Vec<Declaration>> {
    in_file(workspace, &request.file, |source| declared(source, |_| true))
}

/// A file that cannot be read or parsed imports nothing.
pub fn imports(workspace: &mut Workspace, request: &ListImports) -> Vec<Import> {
    let sources: Vec<_> = request.files.iter().filter_map(|path| workspace.source(path)).collect();
    let lacks = Lacks::new(&request.reads);
    let of_source = |source: &Source| {
        let Ok((text, outline)) = source.parsed() else { return Vec::new() };
        let import = |(module, position): (&str, _)| Import {
            file: source.path.clone(),
            module: module.to_owned(),
            position,
            lack: lacks.of(source, module),
        };
        outline.imports(text).map(import).collect()
    };
    sources.par_iter().flat_map_iter(|source| of_source(source)).collect()
}

/// Searches files in parallel and keeps their order.
pub fn gather<T: Send>(
    sources: &[&Source],
    mut skipped: Vec<Skipped>,
    search: impl Fn(&Source) -> Result<Vec<T>, Skipped> + Sync,
) -> Found<T> {
    let mut items = Vec::new();
    for result in sources
        .par_iter()
        .filter(|_| !cancel::is_requested())
        .map(|source| search(source))
        .collect::<Vec<_>>()
    {
        match result {
            Ok(found) => items.extend(found),
            Err(gap) => skipped.push(gap),
        }
    }
    skipped.sort();
    skipped.dedup();
    Found { items, skipped }
}

#[cfg(test)]
mod tests;
