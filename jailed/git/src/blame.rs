//! The commit that last changed each line, as `git blame` finds it.
//!
//! The lines are aligned by gix's port of git's own diff. The walk is not gix's, which knows no working
//! tree, no shallow or partial clone, and no name at which it must stop.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix_imara_diff::{Algorithm, Diff, InternedInput, sources};
use gix_index::entry::Flags;
use messages::git::{Blame, BlameLines, Cutoff, Run, SUBMODULE_MODE, WorkFile};
use protocol::inspector::Options;
use protocol::{Code, Result};

use super::lineage::{self, DIRECTORY_TYPE, Earlier};
use super::listing::{self, Blobs, Listing, Pair, Source, Version};
use super::store::{Node, Store, parse_id};
use super::{baseline, patch, repository, stored};
use crate::secrets::Secrets;

/// A line that is still looking for its commit. Both numbers start at 0.
#[derive(Clone, Copy)]
struct Line {
    /// In the text that was asked about.
    asked: u32,
    /// In the version that holds it now.
    here: u32,
}

/// A version of the file, and the lines that it may have brought.
struct Suspect {
    /// `None` for the working tree.
    commit: Option<Node>,
    name: BString,
    version: Version,
    lines: Vec<Line>,
}

struct Verdict {
    commit: Option<ObjectId>,
    name: BString,
    cutoff: Option<Cutoff>,
    lines: Vec<Line>,
}

struct Search<'a> {
    blobs: &'a Blobs<'a>,
    secrets: Secrets,
    /// Newest first, so that lines which reach a commit by several ways are handled together.
    waiting: BTreeMap<(Reverse<i64>, ObjectId, BString), Suspect>,
    verdicts: Vec<Verdict>,
}

pub fn lines(request: BlameLines, options: &Options) -> Result<Blame> {
    let BlameLines { repository, tip, file, worktree, ranges, time_limit } = request;
    let deadline = Instant::now() + time_limit;
    let store = Store::open(&repository)?;
    let blobs = Blobs { store: &store, max_file_bytes: options.max_file_bytes };
    let secrets = Secrets::new(options.secrets.clone()).within(&repository);
    if secrets.matches(file.as_bytes()) {
        return Err(stored::secret(&file));
    }
    let tip = tip.map(|tip| store.node(parse_id(&tip)?)).transpose()?;
    let mut doubts = Vec::new();
    let (commit, version, parents, staged) = match (worktree, tip) {
        (None, Some(tip)) => {
            let version = stored::file_at(&blobs, &tip, &file)?;
            (Some(tip), version, Vec::new(), Listing::new())
        }
        (changed, head) => {
            let (version, staged) = working_file(&blobs, &file, changed.unwrap_or_default(), &mut doubts)?;
            // Lines that a merge under way has brought are committed already.
            let merged =
                repository::commit(&store.repo, "MERGE_HEAD").map(|id| store.node(id)).transpose()?;
            (None, version, Vec::from_iter(head.into_iter().chain(merged)), staged)
        }
    };
    let bytes = blobs.read(&version).map_err(|reason| stored::not_read(&file, &reason))?;
    if patch::is_binary(&bytes) {
        return Err(stored::not_read(&file, "git takes it for binary"));
    }
    if bytes.find_iter("\r").count() > bytes.find_iter("\r\n").count() {
        doubts.push(
            "Git ends no line at a lone CR, so its line numbers differ from those of other tools.".into(),
        );
    }
    let file_lines = bytes.lines_with_terminator().count() as u32;
    let asked = (0..file_lines).filter(|line| ranges.iter().any(|range| range.contains(line)));
    let lines = asked.map(|line| Line { asked: line, here: line }).collect();

    let mut search = Search { blobs: &blobs, secrets, waiting: BTreeMap::new(), verdicts: Vec::new() };
    let first = Suspect { commit, name: file.as_str().into(), version, lines };
    match first.commit {
        Some(_) => search.wait(first),
        None => search.examine(first, parents, |parent| {
            Ok(listing::pair([listing::of_tree(&store, Some(parent.tree), &[])?, staged.clone()]))
        })?,
    }
    while let Some((_, suspect)) = search.waiting.pop_first() {
        let Some(node) = suspect.commit.clone().filter(|_| Instant::now() < deadline) else {
            search.settle(suspect, Some(Cutoff::OutOfTime));
            continue;
        };
        let parents = node.parents.iter().map(|&id| store.node(id)).collect::<Result<_>>()?;
        search.examine(suspect, parents, |parent| lineage::changes(&store, parent.tree, node.tree))?;
    }
    Ok(Blame { doubts, ..describe(&store, search.verdicts, &file, file_lines)? })
}

/// The file as it is now, and the staged files, among which it may be half of a rename.
fn working_file(
    blobs: &Blobs,
    file: &str,
    changed: Vec<WorkFile>,
    doubts: &mut Vec<String>,
) -> Result<(Version, Listing)> {
    let store = blobs.store;
    let (index, _) = baseline::staged(store)?;
    let unwatched = Flags::ASSUME_VALID | Flags::SKIP_WORKTREE;
    if index.iter().any(|staged| staged.file == file && staged.entry.flags.intersects(unwatched)) {
        doubts.push("Git is told not to watch this file, so these are the lines of its staged text.".into());
    }
    let mut listing = listing::of_index(store, &index)?;
    listing::overlay(blobs, &mut listing, changed)?;
    let version = match listing.get(file.as_bytes()) {
        Some(Version { source: Source::Unread(reason), .. }) => return Err(stored::not_read(file, reason)),
        Some(version) if ![SUBMODULE_MODE, DIRECTORY_TYPE].contains(&version.mode) => version.clone(),
        _ => return Err(Code::InvalidArgument.because(format!("{file} is no file that git tracks"))),
    };
    Ok((version, listing))
}

impl Search<'_> {
    fn wait(&mut self, suspect: Suspect) {
        let Some(commit) = suspect.commit.as_ref().filter(|_| !suspect.lines.is_empty()) else { return };
        let key = (Reverse(commit.committed), commit.id, suspect.name.clone());
        match self.waiting.get_mut(&key) {
            Some(known) => known.lines.extend(suspect.lines),
            None => drop(self.waiting.insert(key, suspect)),
        }
    }

    fn settle(&mut self, Suspect { commit, name, lines, .. }: Suspect, cutoff: Option<Cutoff>) {
        if !lines.is_empty() {
            self.verdicts.push(Verdict { commit: commit.map(|commit| commit.id), name, cutoff, lines });
        }
    }

    /// Hands each line to the first parent that has it too, and keeps the rest.
    fn examine(
        &mut self,
        mut suspect: Suspect,
        parents: Vec<Node>,
        changes_since: impl Fn(&Node) -> Result<Vec<Pair>>,
    ) -> Result<()> {
        let (store, mut cutoff) = (self.blobs.store, None);
        let mut sources: Vec<Option<(BString, Version)>> = vec![None; parents.len()];
        // A parent with the same content takes every line, and one with the same name is asked first.
        for seeks_renames in [false, true] {
            for (parent, source) in parents.iter().zip(&mut sources).filter(|(_, source)| source.is_none()) {
                let found = match seeks_renames {
                    false => lineage::same_file_in(store, parent.tree, &suspect.name, &suspect.version).map(
                        |same| same.map_or(Earlier::New, |it| Earlier::Renamed(suspect.name.clone(), it)),
                    ),
                    true => changes_since(parent).map(|all| lineage::earlier(self.blobs, all, &suspect.name)),
                };
                match found {
                    Ok(Earlier::Renamed(name, _)) if seeks_renames && self.secrets.matches(&name) => {
                        cutoff = Some(Cutoff::Secret);
                    }
                    Ok(Earlier::Renamed(name, version)) if version.id == suspect.version.id => {
                        self.wait(Suspect { commit: Some(parent.clone()), name, version, ..suspect });
                        return Ok(());
                    }
                    Ok(Earlier::Renamed(name, version)) => *source = Some((name, version)),
                    Ok(Earlier::New) => {}
                    Err(error) if !store.is_partial() => return Err(error),
                    Ok(Earlier::Unknown) | Err(_) => cutoff = Some(Cutoff::Lacking),
                }
            }
        }
        for (parent, source) in parents.into_iter().zip(sources) {
            let Some((name, version)) = source.filter(|_| !suspect.lines.is_empty()) else { continue };
            let (Ok(old), Ok(new)) = (self.blobs.read(&version), self.blobs.read(&suspect.version)) else {
                cutoff = Some(if self.blobs.lacks(&version) { Cutoff::Lacking } else { Cutoff::TooLarge });
                // A later parent must not take the lines that this one may have.
                break;
            };
            let lines = take_unchanged(&mut suspect.lines, &old, &new);
            self.wait(Suspect { commit: Some(parent), name, version, lines });
        }
        if let Some(commit) = suspect.commit.as_ref().filter(|commit| store.is_cut_off(commit.id)) {
            cutoff = store.describe(commit.id)?.cut_off.then_some(Cutoff::Shallow);
        }
        self.settle(suspect, cutoff);
        Ok(())
    }
}

/// Takes out the lines that the old text has too, with their numbers there.
fn take_unchanged(lines: &mut Vec<Line>, old: &[u8], new: &[u8]) -> Vec<Line> {
    let tail = common_tail(old, new);
    let [old, new] = [old, new].map(|text| sources::byte_lines(&text[..text.len() - tail]));
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let hunks = Vec::from_iter(diff.hunks());
    let mut unchanged = Vec::new();
    lines.retain(|&line| {
        let here = match hunks[..hunks.partition_point(|hunk| hunk.after.start <= line.here)].last() {
            Some(hunk) if line.here < hunk.after.end => return true,
            Some(hunk) => line.here - hunk.after.end + hunk.before.end,
            None => line.here,
        };
        unchanged.push(Line { here, ..line });
        false
    });
    unchanged
}

/// How many bytes git leaves out at the end of both texts. That sways which of two equal lines it pairs.
fn common_tail(old: &[u8], new: &[u8]) -> usize {
    const BLOCK_BYTES: usize = 1024;
    let blocks = old.rchunks_exact(BLOCK_BYTES).zip(new.rchunks_exact(BLOCK_BYTES));
    let same = blocks.take_while(|(old, new)| old == new).count() * BLOCK_BYTES;
    old[old.len() - same..].find_byte(b'\n').map_or(0, |end| same - end - 1)
}

fn describe(store: &Store, verdicts: Vec<Verdict>, file: &str, file_lines: u32) -> Result<Blame> {
    let (mut blame, mut indexes) = (Blame { file_lines, ..Blame::default() }, HashMap::new());
    let mut lines = Vec::new();
    for verdict in &verdicts {
        lines.extend(verdict.lines.iter().map(|line| (line.asked, verdict)));
        if let Some(id) = verdict.commit.filter(|id| !indexes.contains_key(id)) {
            indexes.insert(id, blame.commits.len());
            blame.commits.push(messages::git::Commit { body: String::new(), ..store.describe(id)? });
        }
    }
    lines.sort_unstable_by_key(|(line, _)| *line);
    let is_one_run = |(above, one): &(u32, &Verdict), (below, other): &(u32, &Verdict)| {
        above + 1 == *below
            && (one.commit, &one.name, one.cutoff) == (other.commit, &other.name, other.cutoff)
    };
    for run in lines.chunk_by(is_one_run) {
        let (start, verdict) = run[0];
        blame.runs.push(Run {
            lines: start..start + run.len() as u32,
            commit: verdict.commit.map(|id| indexes[&id]),
            earlier_name: (verdict.name != file).then(|| verdict.name.to_str_lossy().into()),
            cutoff: verdict.cutoff,
        });
    }
    Ok(blame)
}
