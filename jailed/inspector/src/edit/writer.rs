//! Applies a change, and takes it back. Files are overwritten in place: that keeps their mode, owner
//! and attributes, and lets the jail grant each one alone. The supervisor's journal makes it safe.
//! A file moves as a copy, and no original is removed until all else is written.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use protocol::write::{Applied, Change, Rewrite, Undo, Undone};
use protocol::{Code, Error, Result};

use crate::os::{self, Access, Place};

pub fn apply(change: &Change) -> Applied {
    if let Err(error) = check(change) {
        return Applied::Refused(error);
    }
    write(change).map_or_else(Applied::Failed, |()| Applied::Whole)
}

fn check(change: &Change) -> Result<()> {
    let new_files = change.rewrites.iter().filter(|rewrite| is_new(rewrite));
    for path in change.dirs.iter().chain(new_files.map(|rewrite| &rewrite.file)) {
        if Place::of(path).is_ok_and(|place| place.is_taken()) {
            return Err(Code::FileChanged.because(format!("{} already exists", path.display())));
        }
    }
    for Rewrite { file, before, from, .. } in &change.rewrites {
        let is_in_new_repository = |dir: &Path| dir.ends_with(".git") && file.starts_with(dir);
        if let Some(file) = from.iter().chain([file]).find(|file| super::runs_unasked(file))
            && !change.dirs.iter().any(|dir| is_in_new_repository(dir))
        {
            return Err(Code::RefactoringRefused.because(format!(
                "{} runs without being asked, so glovebox never writes it. Review the diff and use `git apply`",
                file.display()
            )));
        }
        if before.is_some() || from.is_some() {
            open_holding(from.as_ref().unwrap_or(file), before.as_deref().unwrap_or_default())?;
        }
    }
    Ok(())
}

fn is_new(rewrite: &Rewrite) -> bool {
    rewrite.before.is_none() || rewrite.from.is_some()
}

/// The old path of each file that moves, with what it holds.
fn originals(change: &Change) -> impl Iterator<Item = (&Path, &str, &Rewrite)> {
    change.rewrites.iter().filter_map(|it| Some((it.from.as_deref()?, it.before.as_deref()?, it)))
}

fn write(change: &Change) -> Result<()> {
    for dir in &change.dirs {
        Place::of(dir).and_then(|place| place.make_dir()).map_err(failure(dir))?;
    }
    for rewrite @ Rewrite { file, before, after, from } in &change.rewrites {
        // Again, since an editor takes no lock.
        let old =
            before.as_ref().map(|text| open_holding(from.as_ref().unwrap_or(file), text)).transpose()?;
        let (opened, present) = match old {
            Some(old) if !is_new(rewrite) => (old, before.as_deref().unwrap_or_default()),
            old => {
                (Place::of(file).and_then(|place| place.make_file(old.as_ref())).map_err(failure(file))?, "")
            }
        };
        overwrite(&opened, present.as_bytes(), after).map_err(failure(file))?;
    }
    for (from, before, _) in originals(change) {
        open_holding(from, before)?;
        Place::of(from).and_then(|place| place.remove_file()).map_err(failure(from))?;
    }
    remove_if_empty(&change.emptied);
    Ok(())
}

/// One that was never made, or that holds something else, needs no removing.
fn remove_if_empty(dirs: &[PathBuf]) {
    for dir in dirs.iter().rev() {
        let _ = Place::of(dir).and_then(|place| place.remove_dir());
    }
}

fn open_holding(path: &Path, expected: &str) -> Result<File> {
    let file = Place::of(path).and_then(|place| place.open(Access::Both)).map_err(failure(path))?;
    if os::link_count(&file).map_err(failure(path))? > 1 {
        return Err(Code::WriteFailed.because(format!(
            "{} has a second hard link, which may lie outside the workspace. Use `git apply`",
            path.display()
        )));
    }
    if read(&file, expected.len()).map_err(failure(path))? != expected.as_bytes() {
        return Err(Code::FileChanged.because(format!("{} has changed. Preview again", path.display())));
    }
    Ok(file)
}

/// One byte more than `longest` is enough to tell that a file differs.
fn read(file: &File, longest: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(longest as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

fn overwrite(file: &File, present: &[u8], text: &str) -> io::Result<()> {
    os::write_from_start(file, text.as_bytes())?;
    if present.len() > text.len() {
        file.set_len(text.len() as u64)?;
    }
    file.sync_data()
}

fn failure(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        let remedy = match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => "Make it writable",
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "Free some space",
            _ => "Check it, and preview again",
        };
        Code::WriteFailed.because(format!("cannot write {}: {error}. {remedy}", path.display()))
    }
}

#[derive(PartialEq)]
enum State {
    Before,
    After,
    Torn(Vec<u8>),
    /// Something else has changed it.
    Foreign,
}

pub fn undo(Undo { change, keep_whole }: &Undo) -> Result<Undone> {
    let held = |rewrite: &Rewrite| rewrite.before.clone().filter(|_| !is_new(rewrite));
    let state = |rewrite: &Rewrite| state_of(&rewrite.file, held(rewrite).as_deref(), &rewrite.after);
    let states = change.rewrites.iter().map(state).collect::<Result<Vec<_>>>()?;
    // Putting an original back is like writing a new file, so `Before` means that it is gone.
    let old_states = originals(change).map(|(from, before, _)| state_of(from, None, before));
    let old_states = old_states.collect::<Result<Vec<_>>>()?;
    let is_written = states.iter().all(|state| *state == State::After);
    if *keep_whole && is_written && old_states.iter().all(|state| *state == State::Before) {
        remove_if_empty(&change.emptied);
        return Ok(Undone::KeptWhole);
    }
    let mut left = put_back(change, &old_states)?;
    // Someone has worked here since, and may rely on a new file.
    let keeps_new = states.contains(&State::Foreign);
    for (rewrite @ Rewrite { file, after, .. }, state) in change.rewrites.iter().zip(&states).rev() {
        let present = match state {
            State::Before => continue,
            State::After if !is_new(rewrite) || !keeps_new => after.as_bytes(),
            State::Torn(present) => present,
            State::After | State::Foreign => {
                left.push(file.clone());
                continue;
            }
        };
        let restore = |place: Place| match held(rewrite) {
            Some(before) => overwrite(&place.open(Access::Write)?, present, &before),
            None => place.remove_file(),
        };
        Place::of(file).and_then(restore).map_err(failure(file))?;
    }
    if !keeps_new {
        remove_if_empty(&change.dirs);
    }
    Ok(Undone::RolledBack { left })
}

/// Brings back the originals of the files that moved, while their copies can still lend them their mode.
/// Returns the files whose old path holds something else by now.
fn put_back(change: &Change, states: &[State]) -> Result<Vec<PathBuf>> {
    for dir in &change.emptied {
        // Most are still there. If one cannot be made, a file in it says so.
        let _ = Place::of(dir).and_then(|place| place.make_dir());
    }
    let mut left = Vec::new();
    for ((from, before, Rewrite { file, .. }), state) in originals(change).zip(states) {
        let copy = || Place::of(file).and_then(|place| place.open(Access::Read)).ok();
        let opened = match state {
            State::After => continue,
            State::Before => Place::of(from).and_then(|place| place.make_file(copy().as_ref())),
            // Someone may have cut it short, unless its copy is there to show that it was being put back.
            State::Torn(_) if copy().is_some() => Place::of(from).and_then(|place| place.open(Access::Write)),
            State::Torn(_) | State::Foreign => {
                left.push(file.clone());
                continue;
            }
        };
        opened.and_then(|opened| overwrite(&opened, &[], before)).map_err(failure(from))?;
    }
    Ok(left)
}

fn state_of(file: &Path, before: Option<&str>, after: &str) -> Result<State> {
    let (old, new) = (before.unwrap_or_default().as_bytes(), after.as_bytes());
    let opened = Place::of(file).and_then(|place| place.open(Access::Read));
    Ok(match opened.and_then(|opened| read(&opened, old.len().max(new.len()))) {
        Ok(present) if present == old && before.is_some() => State::Before,
        Ok(present) if present == new => State::After,
        Ok(present) if is_torn(&present, old, new) => State::Torn(present),
        Err(error) if error.kind() == ErrorKind::NotFound && before.is_none() => State::Before,
        Err(error) if error.kind() == ErrorKind::PermissionDenied || os::is_device_failure(&error) => {
            return Err(failure(file)(error));
        }
        _ => State::Foreign,
    })
}

/// Whether writing `new` over `old`, and then `old` again, could have stopped at this.
fn is_torn(present: &[u8], old: &[u8], new: &[u8]) -> bool {
    let agreeing = |from: usize, text: &[u8]| {
        from + present.iter().zip(text).skip(from).take_while(|(a, b)| a == b).count()
    };
    let written = agreeing(agreeing(0, old), new);
    let is_rest_old = written == present.len() || old.get(written..) == present.get(written..);
    is_rest_old && present.len() >= old.len().min(new.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn write_part(file: &mut Vec<u8>, text: &[u8], bytes: usize) {
        let bytes = bytes.min(text.len());
        file.splice(..bytes.min(file.len()), text[..bytes].iter().copied());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, ..languages::testing::seeded() })]

        #[test]
        fn every_interrupted_write_is_recognised(
            old in "[ab]{0,8}", new in "[ab]{0,8}", written in 0..10usize, is_cut: bool, restored in 0..10usize
        ) {
            let (old, new) = (old.as_bytes(), new.as_bytes());
            let mut file = old.to_vec();
            write_part(&mut file, new, written);
            if is_cut && written >= new.len() {
                file.truncate(new.len());
            }
            write_part(&mut file, old, restored);
            prop_assert!(is_torn(&file, old, new));
        }
    }

    #[test]
    fn a_person_s_edit_is_not_taken_for_one() {
        for present in ["", "old(1)\n", "old(1); old(2) // note\n", "newer(1); old(2)\n", "old(3); old(2)\n"]
        {
            assert!(!is_torn(present.as_bytes(), b"old(1); old(2)\n", b"newer(1); newer(2)\n"), "{present}");
        }
    }
}
