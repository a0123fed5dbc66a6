//! The facts of syntax that the ledger asks for.

mod elsewhere;
pub mod mentions;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::Result;
pub use elsewhere::{Kind, TextFile};
use languages::evidence::{Parsed, profile_of};
use languages::prose::{Around, is_comment_line};
use languages::source::Source;
use languages::words::Word;
use messages::inspect::{Found, Role};
use messages::ledger::{
    Describe, Examine, FindHandovers, FindMixers, FindModuleValues, Form, Handovers, IsSealed, Mention,
    ObjectToName, Objection, Probe, Profile, Site, WriteProbes,
};
use protocol::Position;
use rayon::prelude::*;

use crate::usage;
use crate::workspace::Workspace;

pub fn examine(workspace: &mut Workspace, request: &Examine) -> Vec<Vec<Site>> {
    workspace.per_file(&request.files, Site::plain(Role::Unknown), |source, places| {
        source.sites.at(places, |places| sites(source, places))
    })
}

fn sites(source: &Source, places: &[Position]) -> Option<Vec<Site>> {
    let (text, outline) = source.parsed().ok()?;
    let by_outline = |&place: &Position| {
        let syntax = outline.syntax(text, place);
        let form = match syntax.role {
            Role::Text => Form::Text(Mention::Prose),
            _ => Form::Plain,
        };
        let site = Site { form, meaning: syntax.meaning, ..Site::plain(syntax.role) };
        (outline.offset(text, place).unwrap_or(text.len()), site)
    };
    let mut sites: Vec<_> = places.iter().map(by_outline).collect();
    let is_in_comment = |(offset, site): &(usize, Site)| {
        let around = || Around::new(text, source.language.spelling.widen(text, *offset..*offset));
        // A line of a string can start as a comment does, so the match must be prose in a string too.
        site.role == Role::Text
            && !source.language.evidence.is_some_and(|it| it.has_code_in_comments)
            && is_comment_line(around().line().before)
            && around().in_string() == Mention::Prose
    };
    if let Some((file, evidence)) =
        Some(source).filter(|_| !sites.iter().all(is_in_comment)).and_then(Parsed::of)
    {
        (evidence.examine)(&file, &mut sites);
    }
    Some(sites.into_iter().map(|(_, site)| site).collect())
}

pub fn describe(workspace: &mut Workspace, request: &Describe) -> Vec<Vec<Profile>> {
    workspace.per_file(&request.files, Profile::default(), |source, places| {
        let (text, outline) = source.parsed().ok()?;
        let declared = source.profiles.at(places, |places| {
            let parsed = Parsed::of(source);
            let by_syntax = |place| {
                let (file, evidence) = parsed.as_ref()?;
                (evidence.describe)(file, outline.offset(text, place)?)
            };
            let by_outline = |place| Some(profile_of(&outline.declaration_at(&source.path, text, place)?));
            Some(places.iter().map(|&place| by_syntax(place).or_else(|| by_outline(place))).collect())
        })?;
        let relative = request.roots.iter().find_map(|root| source.path.strip_prefix(root).ok());
        let purpose = usage::purpose::of(relative.unwrap_or(&source.path), text);
        let module = source.language.evidence.map_or(source.path.clone(), |it| (it.module)(&source.path));
        let reaches =
            request.with_reach.then(|| usage::reach_in(source, places)).flatten().unwrap_or_default();
        let profile = |(index, own): (usize, Option<Profile>)| Profile {
            purpose,
            module: module.clone(),
            reach: reaches.get(index).copied().flatten(),
            ..own.unwrap_or_default()
        };
        Some(declared.into_iter().enumerate().map(profile).collect())
    })
}

pub fn object_to_name(workspace: &mut Workspace, request: &ObjectToName) -> Option<Objection> {
    let sources: Vec<_> =
        request.files.iter().filter_map(|(path, places)| Some((workspace.source(path)?, places))).collect();
    let parsed: Vec<_> =
        sources.iter().filter_map(|(source, places)| Some((Parsed::of(source)?, *places))).collect();
    let mut trails = Vec::new();
    for ((file, _), places) in &parsed {
        let offsets = places.iter().filter_map(|&place| file.outline.offset(file.text, place));
        trails.extend(offsets.map(|offset| (file, file.trail(offset))));
    }
    (parsed.first()?.0.1.object)(request, &trails)
}

pub fn mixers(workspace: &mut Workspace, request: &FindMixers) -> Result<Option<Found<(PathBuf, Position)>>> {
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let (mut pending, mut seen) = (vec![request.class.clone()], HashSet::from([request.class.clone()]));
    let mut mixers = BTreeSet::new();
    while let Some(class) = pending.pop() {
        let word = Word::new(&class, files.language.spelling);
        let sources = files.sources.par_iter().filter(|source| source.may_hold(&word));
        let found: Vec<_> =
            sources.flat_map_iter(|source| heirs(source, &word).unwrap_or_default()).collect();
        for Heir { name, place, bases } in found {
            mixers.extend((bases > 1).then_some(place));
            pending.extend(seen.insert(name.clone()).then_some(name));
        }
    }
    // The search for the member itself names the files that cannot be read.
    Ok(Some(Found { items: mixers.into_iter().collect(), skipped: Vec::new() }))
}

pub fn module_values(
    workspace: &mut Workspace,
    request: &FindModuleValues,
) -> Result<Option<Found<(PathBuf, Position)>>> {
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let items =
        files.language.evidence.map(|evidence| (evidence.module_values)(&request.module, &files.sources));
    // The search for the symbol itself names the files that cannot be read.
    Ok(Some(Found { items: items.unwrap_or_default(), skipped: Vec::new() }))
}

pub fn is_sealed(workspace: &mut Workspace, request: &IsSealed) -> Result<Option<bool>> {
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let sources = [files.sources, files.unserved].concat();
    Ok(Some(files.language.evidence.is_some_and(|evidence| (evidence.is_sealed)(request, &sources))))
}

pub fn probes(workspace: &mut Workspace, request: &WriteProbes) -> Result<Option<Vec<Probe>>> {
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let probes = files.language.evidence.map(|evidence| (evidence.probes)(&request.files, &files.sources));
    Ok(Some(probes.unwrap_or_default()))
}

pub fn handovers(workspace: &mut Workspace, request: &FindHandovers) -> Result<Option<Vec<Handovers>>> {
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let found = files.language.evidence.map(|evidence| (evidence.handovers)(request, &files.sources));
    Ok(Some(found.unwrap_or_default()))
}

struct Heir {
    name: String,
    place: (PathBuf, Position),
    bases: usize,
}

fn heirs(source: &Source, class: &Word) -> Option<Vec<Heir>> {
    /// A class's header is seldom longer.
    const HEADER_BYTES: usize = 400;
    let text = source.text_to_scan(class).ok()?;
    let follows_keyword = |at: usize| {
        let header = &text[text.ceil_char_boundary(at.saturating_sub(HEADER_BYTES))..at];
        ["class ", "extends", "implements"].iter().any(|keyword| header.contains(keyword))
    };
    let places: Vec<_> =
        class.matches(text).map(|found| found.start).filter(|at| follows_keyword(*at)).collect();
    let (_, outline) = Some(source).filter(|_| !places.is_empty())?.parsed().ok()?;
    let positions = Vec::from_iter(places.into_iter().map(|at| outline.position(text, at)));
    let found = source.heirs.at(&positions, |positions| {
        let (file, evidence) = Parsed::of(source)?;
        let heir = |&place| (evidence.heir)(&file.trail(outline.offset(text, place)?));
        Some(positions.iter().map(heir).collect())
    })?;
    let heir = |(start, bases)| {
        let name = text[source.language.spelling.widen(text, start..start)].to_owned();
        Heir { name, place: (source.path.clone(), outline.position(text, start)), bases }
    };
    Some(found.into_iter().flatten().map(heir).collect())
}
