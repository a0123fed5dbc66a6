//! Pairs deleted files with added ones, by the measure and in the order that git uses.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use gix::bstr::{BString, ByteSlice};

use super::listing::{Blobs, FILE_TYPE, Listing, Pair, TYPE_BITS, Version};
use super::patch::is_binary;

const FULL_SCORE: u64 = 60_000;
const RENAME_SCORE: u64 = FULL_SCORE / 2;
/// A file that kept its name and this much is taken before all pairs are tried.
const MOVE_SCORE: u64 = FULL_SCORE * 3 / 4;
/// As git's `diff.renameLimit`.
const MAX_COMPARISONS: usize = 1000 * 1000;
const CANDIDATES_FOR_EACH: usize = 4;
const MAX_PIECE_BYTES: usize = 64;

/// How many bytes a file has of each line, or piece of a long line.
pub struct Signature {
    size: u64,
    /// Sorted by hash.
    pieces: Vec<(u64, u64)>,
}

impl Signature {
    pub fn of(blobs: &Blobs, version: &Version) -> Option<Self> {
        let bytes = blobs
            .read(version)
            .ok()
            .filter(|bytes| version.mode & TYPE_BITS == FILE_TYPE && !bytes.is_empty())?;
        let text = if is_binary(&bytes) { bytes.to_vec() } else { bytes.replace("\r\n", "\n") };
        let mut pieces = HashMap::<u64, u64>::new();
        for piece in text.lines_with_terminator().flat_map(|line| line.chunks(MAX_PIECE_BYTES)) {
            let mut hasher = DefaultHasher::new();
            hasher.write(piece);
            *pieces.entry(hasher.finish()).or_default() += piece.len() as u64;
        }
        let mut pieces: Vec<_> = pieces.into_iter().collect();
        pieces.sort_unstable();
        Some(Self { size: bytes.len() as u64, pieces })
    }

    pub fn resembles(&self, other: &Self) -> bool {
        self.score(other) >= RENAME_SCORE
    }

    fn score(&self, other: &Self) -> u64 {
        let larger = self.size.max(other.size);
        if self.size.min(other.size) * 2 < larger {
            return 0;
        }
        let (mut theirs, mut shared) = (other.pieces.iter().peekable(), 0);
        for (hash, bytes) in &self.pieces {
            while theirs.next_if(|piece| piece.0 < *hash).is_some() {}
            shared += theirs.next_if(|piece| piece.0 == *hash).map_or(0, |piece| piece.1.min(*bytes));
        }
        shared * FULL_SCORE / larger
    }
}

fn base_name(file: &[u8]) -> &[u8] {
    file.rsplit_str("/").next().unwrap_or(file)
}

struct Matching<'a> {
    pairs: &'a [Pair],
    /// For each pair, the one that it was matched with.
    partners: Vec<Option<usize>>,
}

/// Joins the two halves of each rename into the pair of the new name.
pub fn detect(blobs: &Blobs, pairs: &mut Vec<Pair>) {
    let mut matching = Matching { partners: vec![None; pairs.len()], pairs };
    matching.identical();
    matching.moved(blobs);
    matching.similar(blobs);
    for (target, source) in matching.partners.into_iter().enumerate() {
        if let Some(source) = source.filter(|_| pairs[target].new.is_some()) {
            pairs[target].old = pairs[source].old.take();
            pairs[target].from = Some(pairs[source].file.clone());
        }
    }
    pairs.retain(|pair| pair.old.is_some() || pair.new.is_some());
}

pub enum Origin {
    File(BString),
    New,
    /// The clone lacks content that it may have come from.
    Unknown,
}

/// Where `git log --follow` takes an added file to come from. That may be any earlier file, even one that stays.
pub fn origin(
    blobs: &Blobs,
    (name, added): (&BString, &Version),
    earlier: &Listing,
    is_deleted: impl Fn(&BString) -> bool,
) -> Origin {
    let is_namesake = |other: &BString| base_name(other) == base_name(name);
    let same_type = || earlier.iter().filter(|(_, old)| old.mode & TYPE_BITS == added.mode & TYPE_BITS);
    let twins = same_type().filter(|(_, old)| old.id == added.id).map(|(twin, _)| twin);
    if let Some(twin) =
        twins.min_by_key(|twin| Reverse(u8::from(is_deleted(twin)) + u8::from(is_namesake(twin))))
    {
        return Origin::File(twin.clone());
    }
    if added.mode & TYPE_BITS == FILE_TYPE
        && same_type().any(|(_, old)| blobs.lacks(old) || blobs.lacks(added))
    {
        return Origin::Unknown;
    }
    let Some(new) = Signature::of(blobs, added) else { return Origin::New };
    let may_resemble = |size: u64| size.min(new.size) * 2 >= size.max(new.size);
    let rank = |(other, old): (&BString, &Version)| {
        blobs.store.size(old.id).filter(|size| may_resemble(*size))?;
        let score = Some(Signature::of(blobs, old)?.score(&new)).filter(|score| *score >= RENAME_SCORE)?;
        Some((Reverse(score), !is_namesake(other), other.clone()))
    };
    let mut ranked = Vec::from_iter(same_type().filter_map(rank));
    ranked.sort_unstable();
    let best = ranked.into_iter().take(CANDIDATES_FOR_EACH).map(|(.., other)| other);
    best.min_by_key(|other| !is_deleted(other)).map_or(Origin::New, Origin::File)
}

/// Of the files that [`detect`] left without a partner, those that it could not compare with every other.
pub fn undecided(blobs: &Blobs, pairs: &[Pair]) -> Vec<usize> {
    let mut sides = Matching { partners: vec![None; pairs.len()], pairs }.free();
    sides.iter_mut().for_each(|files| files.retain(|(_, version)| version.mode & TYPE_BITS == FILE_TYPE));
    if sides.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let lacking = sides.iter().flatten().filter(|(_, version)| blobs.lacks(version));
    lacking.map(|(index, _)| *index).collect()
}

impl<'a> Matching<'a> {
    /// The deleted and the added files that have no partner yet.
    fn free(&self) -> [Vec<(usize, &'a Version)>; 2] {
        let mut free = [Vec::new(), Vec::new()];
        for (index, pair) in
            self.pairs.iter().enumerate().filter(|(index, _)| self.partners[*index].is_none())
        {
            match (&pair.old, &pair.new) {
                (Some(old), None) => free[0].push((index, old)),
                (None, Some(new)) => free[1].push((index, new)),
                _ => {}
            }
        }
        free
    }

    fn name(&self, index: usize) -> &'a [u8] {
        base_name(&self.pairs[index].file)
    }

    fn join(&mut self, source: usize, target: usize) {
        if self.partners[source].is_none() && self.partners[target].is_none() {
            (self.partners[source], self.partners[target]) = (Some(target), Some(source));
        }
    }

    fn identical(&mut self) {
        const MAX_TWINS: usize = 100;
        let [sources, targets] = self.free();
        let key = |version: &Version| (version.id, version.mode & TYPE_BITS);
        let mut by_content = HashMap::<_, std::collections::VecDeque<_>>::new();
        for (index, version) in sources {
            by_content.entry(key(version)).or_default().push_back(index);
        }
        for (target, version) in targets {
            let Some(twins) = by_content.get_mut(&key(version)) else { continue };
            let namesake =
                twins.iter().take(MAX_TWINS).position(|&twin| self.name(twin) == self.name(target));
            if let Some(source) = twins.remove(namesake.unwrap_or(0)) {
                self.join(source, target);
            }
        }
    }

    fn moved(&mut self, blobs: &Blobs) {
        let mut by_name = HashMap::<_, [Vec<_>; 2]>::new();
        for (side, files) in self.free().into_iter().enumerate() {
            for file in files {
                by_name.entry(self.name(file.0)).or_default()[side].push(file);
            }
        }
        for [sources, targets] in by_name.into_values() {
            if let ([(source, old)], [(target, new)]) = (&sources[..], &targets[..])
                && let (Some(old), Some(new)) = (Signature::of(blobs, old), Signature::of(blobs, new))
                && old.score(&new) >= MOVE_SCORE
            {
                self.join(*source, *target);
            }
        }
    }

    fn similar(&mut self, blobs: &Blobs) {
        let [sources, targets] = self.free();
        if !(1..=MAX_COMPARISONS).contains(&(sources.len() * targets.len())) {
            return;
        }
        let signature = |(index, version)| Some((index, Signature::of(blobs, version)?));
        let sources: Vec<_> = sources.into_iter().filter_map(signature).collect();
        let mut candidates = Vec::new();
        for (target, new) in targets.into_iter().filter_map(signature) {
            let rank = |(source, old): &(usize, Signature)| {
                (Reverse(old.score(&new)), self.name(*source) != self.name(target), target, *source)
            };
            let mut ranked: Vec<_> =
                sources.iter().map(rank).filter(|rank| rank.0.0 >= RENAME_SCORE).collect();
            ranked.sort_unstable();
            candidates.extend(ranked.into_iter().take(CANDIDATES_FOR_EACH));
        }
        candidates.sort_unstable();
        for (_, _, target, source) in candidates {
            self.join(source, target);
        }
    }
}
