//! The answers that impact and dead code need.

pub mod purpose;

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use languages::outline::Outline;
use languages::source::Source;
use languages::{grammar_for, syntax};
use messages::inspect::{Declaration, Found};
use messages::usage::{DescribeFiles, FindEnclosing, ListSuspects, Purpose, Reach, Suspect};
use protocol::Position;
use rayon::prelude::*;

use crate::workspace::Workspace;

/// Matches to try before a declaration gets a whole audit.
const MAX_WITNESSES: usize = 3;

pub fn enclosing(workspace: &mut Workspace, request: &FindEnclosing) -> Vec<Declaration> {
    let files: Vec<_> =
        request.files.iter().filter_map(|(path, places)| Some((workspace.source(path)?, places))).collect();
    let in_file = |source: &Source, places: &[Position]| {
        let Ok((text, outline)) = source.parsed() else { return Vec::new() };
        let mut declared = outline.declarations(&source.path, text, |_| true);
        declared.sort_by_key(|declaration| declaration.extent.start);
        let mut places = places.to_vec();
        places.sort_unstable();
        // Extents nest, so one sweep keeps those that are open at each place.
        let (mut open, mut next, mut chosen) = (Vec::<usize>::new(), 0, Vec::new());
        for place in places {
            while let Some(declaration) = declared.get(next).filter(|it| it.extent.start <= place) {
                while open.pop_if(|last| declared[*last].extent.end <= declaration.extent.start).is_some() {}
                open.push(next);
                next += 1;
            }
            while open.pop_if(|last| declared[*last].extent.end <= place).is_some() {}
            chosen.extend(match open[..] {
                // A method that assigns a field declares it, but the code is the method's.
                [.., outer, inner]
                    if declared[inner].member
                        && declared[outer].extent.contains(&place)
                        && declared[outer].containers.len() >= declared[inner].containers.len() =>
                {
                    Some(outer)
                }
                _ => open.last().copied(),
            });
        }
        chosen.sort_unstable();
        chosen.dedup();
        chosen.into_iter().map(|index: usize| declared[index].clone()).collect()
    };
    files.par_iter().flat_map_iter(|(source, places)| in_file(source, places)).collect()
}

pub fn describe(workspace: &mut Workspace, request: &DescribeFiles) -> Vec<Purpose> {
    let describe = |path: &Path| {
        let relative = request.roots.iter().find_map(|root| path.strip_prefix(root).ok()).unwrap_or(path);
        let source = workspace.source(path);
        purpose::of(relative, source.as_ref().and_then(|source| source.text().ok()).unwrap_or_default())
    };
    request.files.iter().map(AsRef::as_ref).map(describe).collect()
}

/// A file's declarations that are code to judge alone. Call it right after the parse, while the tree is kept.
fn judged_alone(source: &Source, text: &str, outline: &Outline) -> Vec<(Declaration, Reach)> {
    let declared = outline.declarations(&source.path, text, |_| true);
    let reaches = reach_in(source, &Vec::from_iter(declared.iter().map(|it| it.position)));
    let with_reach = declared.into_iter().zip(reaches.unwrap_or_default());
    let file_name = Path::new(source.path.file_name().unwrap_or_default());
    let holds_tests = purpose::of(file_name, text).test;
    // A class of tests is no more dead than its tests are.
    let is_test = |it: &Declaration, reach| holds_tests && it.kind == "class" && reach == Reach::EntryPoint;
    let judged = with_reach.filter_map(|(declaration, reach)| Some((declaration, reach?)));
    judged.filter(|(declaration, reach)| !is_test(declaration, *reach)).collect()
}

pub fn reach_in(source: &Source, places: &[Position]) -> Option<Vec<Option<Reach>>> {
    let (text, outline) = source.parsed().ok()?;
    let offsets = places.iter().map(|&place| outline.offset(text, place)).collect::<Option<Vec<_>>>()?;
    let by_grammar = || syntax::parse(&(grammar_for(&source.path)?.language)(), text.into());
    source.language.reach?(&source.path, text, &source.tree().or_else(by_grammar)?, &offsets)
}

pub fn suspects(workspace: &mut Workspace, request: &ListSuspects) -> Result<Option<Found<Suspect>>> {
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let mut skipped = files.skipped;
    let (mut parsed, mut declared) = (Vec::<(&Source, &str, &Outline)>::new(), Vec::new());
    let read = files.sources.par_iter().filter(|_| !crate::cancel::is_requested()).map(|source| {
        let (text, outline) = source.parsed()?;
        let is_asked = source.path.starts_with(&request.under);
        is_asked.then(|| source.code()).transpose()?;
        if is_asked && source.language.reach.is_none() {
            return Err(source.skipped("glovebox cannot tell what reaches the declarations of its language"));
        }
        Ok(((*source, text, outline), is_asked.then(|| judged_alone(source, text, outline))))
    });
    for result in read.collect::<Vec<_>>() {
        match result {
            Ok((file, own)) => {
                parsed.push(file);
                declared.push(own.unwrap_or_default());
            }
            Err(gap) => skipped.push(gap),
        }
    }
    // Each name's uses, ordered by file and offset.
    let mut uses: HashMap<&str, Vec<(u32, u32)>> = HashMap::new();
    for (file, (_, text, outline)) in (0..).zip(&parsed) {
        outline
            .uses()
            .for_each(|range| uses.entry(&text[range.clone()]).or_default().push((file, range.start as u32)));
    }
    let witnesses = |own: u32, declaration: &Declaration| {
        let all = uses.get(declaration.name.as_str()).map_or(&[][..], Vec::as_slice);
        let (_, text, outline) = parsed[own as usize];
        let index_of = |place| {
            all.partition_point(|&at| at < (own, outline.offset(text, place).unwrap_or(text.len()) as u32))
        };
        // The nearest are the likeliest: those after the declaration, then those before it.
        let (before, after) =
            (&all[..index_of(declaration.extent.start)], &all[index_of(declaration.extent.end)..]);
        let nearest = after.iter().take(MAX_WITNESSES - 1).chain(before.last());
        let place = |&(file, offset): &(u32, u32)| {
            let (source, text, outline) = parsed[file as usize];
            (source.path.clone(), outline.position(text, offset as usize))
        };
        nearest.map(place).collect()
    };
    let mut items = Vec::new();
    for (file, own) in (0..).zip(declared) {
        let suspect =
            |(declaration, reach)| Suspect { witnesses: witnesses(file, &declaration), declaration, reach };
        items.extend(own.into_iter().map(suspect));
    }
    Ok(Some(Found { items, skipped }))
}
