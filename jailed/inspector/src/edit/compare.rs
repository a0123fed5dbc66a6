//! Derives a preview from the very bytes that would be written.

use std::collections::BTreeSet;
use std::path::Path;

use git::patch;
use messages::git::Edit;
use protocol::Result;
use protocol::write::{Compare, Comparison, Rewrite};
use sha2::{Digest, Sha256};

use super::{faulty, runs_unasked};

/// A taken-over inspector chooses both the previewed change and the later one, so it must be unable to
/// find any two with one digest.
const DIGEST_BYTES: usize = 20;

pub fn compare(Compare { rewrites, dir }: &Compare) -> Result<Comparison> {
    if let Some([twice, _]) = rewrites.array_windows().find(|[a, b]| a.file >= b.file) {
        return Err(faulty(&twice.file));
    }
    let (mut diff, mut hash) = (Edit::default(), Sha256::new());
    let mut paths = BTreeSet::from_iter(rewrites.iter().map(|rewrite| &rewrite.file));
    let has_moves = rewrites.iter().any(|rewrite| rewrite.from.is_some());
    for Rewrite { file, before, after, from } in rewrites {
        if from.as_ref().is_some_and(|from| before.is_none() || !paths.insert(from)) {
            return Err(faulty(file));
        }
        let name = |path: &Path| match path.strip_prefix(dir) {
            Ok(relative) => Ok(protocol::slashed(relative).to_string()),
            Err(_) => Err(faulty(path)),
        };
        let old = from.as_ref().unwrap_or(file);
        match has_moves {
            true => patch::append_moving(&mut diff, [&name(old)?, &name(file)?], before.as_deref(), after),
            false => patch::append_plain(&mut diff, &name(file)?, before.as_deref(), after),
        }
        hash.update([u8::from(before.is_some())]);
        let before = before.as_deref().unwrap_or_default();
        let [old, new] = [old, file].map(|path| path.as_os_str().as_encoded_bytes());
        for part in [old, new, before.as_bytes(), after.as_bytes()] {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
    }
    Ok(Comparison {
        diff: diff.patch,
        added: diff.added,
        removed: diff.removed,
        digest: hex::encode(&hash.finalize()[..DIGEST_BYTES]),
        auto_run: paths.into_iter().filter(|file| runs_unasked(file)).cloned().collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(dir: &str, files: &[(&str, Option<&str>, &str)]) -> Result<String> {
        let rewrite = |&(name, before, after): &(&str, Option<&str>, &str)| Rewrite {
            file: [dir, name].iter().collect(),
            before: before.map(Into::into),
            after: after.into(),
            from: None,
        };
        Ok(compare(&Compare { rewrites: files.iter().map(rewrite).collect(), dir: dir.into() })?.digest)
    }

    #[test]
    fn the_digest_tells_every_part_of_a_change_apart() {
        let digests = [
            digest("/r", &[("a", Some(""), "xy")]),
            digest("/s", &[("a", Some(""), "xy")]),
            digest("/r", &[("b", Some(""), "xy")]),
            digest("/r", &[("a", None, "xy")]),
            digest("/r", &[("a", Some("x"), "y")]),
            digest("/r", &[("a", Some(""), "xy\n")]),
            digest("/r", &[("a", Some(""), "xy"), ("b", None, "z")]),
        ];
        assert_eq!(BTreeSet::from(digests.clone().map(Result::unwrap)).len(), digests.len());
    }

    #[test]
    fn a_file_is_rewritten_once() {
        assert!(digest("/r", &[("a", Some("x"), "y"), ("a", Some("x"), "z")]).is_err());
    }
}
