//! The one fingerprint that GitHub's code scanning reads, `primaryLocationLineHash`. Its uploader computes
//! the same and warns of any other value, so the method is GitHub's.

use std::collections::{BTreeMap, HashMap};

use super::content::Opened;
use super::files::Files;
use super::found::Found;

/// How many characters from a line's start its hash covers.
const WINDOW: usize = 100;
const BASE: u64 = 37;
const END_OF_FILE: u16 = 0xffff;

pub fn add(files: &Files, found: &mut [Found]) {
    let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for found in found.iter_mut().filter(|found| found.commit.is_none()) {
        by_file.entry(found.shown_file().to_owned()).or_default().push(found);
    }
    for (file, found) in by_file {
        let entry = files.entries.get(file.as_bytes());
        let Some(Ok(bytes)) = entry.map(|entry| files.open(&entry.content).and_then(Opened::bytes)) else {
            continue;
        };
        let hashes = of_lines(&String::from_utf8_lossy(&bytes));
        for found in found {
            let hash = hashes.get(found.position.line as usize);
            found.line_hash = hash.map(|(hash, number)| format!("{hash:x}:{number}"));
        }
    }
}

/// Each line's hash, and how many lines up to it have that hash.
fn of_lines(text: &str) -> Vec<(u64, usize)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let units = Vec::from_iter(text.encode_utf16().chain([END_OF_FILE]).chain([0; WINDOW]));
    let ends = units.iter().enumerate().filter(|(_, unit)| **unit == u16::from(b'\n'));
    let mut seen = HashMap::new();
    let hash = |start: usize| {
        let window = units[start..start + WINDOW].iter();
        let hash = window.fold(0u64, |hash, unit| hash.wrapping_mul(BASE).wrapping_add(u64::from(*unit)));
        (hash, *seen.entry(hash).and_modify(|number| *number += 1).or_insert(1))
    };
    std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).map(hash).collect()
}

#[cfg(test)]
#[test]
fn hashes_are_those_of_githubs_uploader() {
    let shown =
        |text: &str| Vec::from_iter(of_lines(text).iter().map(|(hash, number)| format!("{hash:x}:{number}")));
    assert_eq!(shown(""), ["c129715d7a2bc9a3:1"]);
    assert_eq!(shown("é = 1\r\n\tb\r"), shown("é=1\nb\n"));
    assert!(shown(&"same\n".repeat(50))[1].ends_with(":2"));
}
