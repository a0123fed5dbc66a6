//! Reads the references in a stack of reftables, as `Documentation/technical/reftable` in git describes them.
//! The indexes and logs that follow a table's references are not read.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use languages::disk;

use super::references::Target;

const MAX_LIST_BYTES: u64 = 1 << 20;
const MAX_TABLE_BYTES: u64 = 256 << 20;
/// A record may repeat all of the name before it, so a small table can spell long names without end.
const MAX_NAMES_BYTES: usize = 256 << 20;
/// Git deletes the tables that it has merged, perhaps after their list was read.
const ATTEMPTS: usize = 3;
/// What a footer has after its copy of the header: five offsets and a checksum.
const FOOTER_BYTES: usize = 5 * 8 + 4;

pub type References = BTreeMap<BString, Target>;

/// `None` if the stack is damaged.
pub fn read(dir: &Path) -> Option<References> {
    (0..ATTEMPTS).find_map(|_| read_stack(dir))
}

fn read_stack(dir: &Path) -> Option<References> {
    let list = match disk::read(&dir.join("tables.list"), MAX_LIST_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.ok()?.0,
    };
    let (mut references, mut room) = (References::new(), MAX_NAMES_BYTES);
    for name in list.lines().filter(|name| !name.is_empty()) {
        let name = name.to_str().ok().filter(|name| !name.contains(['/', '\\', ':']))?;
        apply(&disk::read(&dir.join(name), MAX_TABLE_BYTES).ok()?.0, &mut references, &mut room)?;
    }
    Some(references)
}

/// Lays one table over the older ones.
fn apply(table: &[u8], references: &mut References, room: &mut usize) -> Option<()> {
    let (header_bytes, id_bytes) = match (table.get(..5)?, table.get(24..28)?) {
        (b"REFT\x01", _) => (24, 20),
        (b"REFT\x02", b"sha1") => (28, 20),
        (b"REFT\x02", b"s256") => (28, 32),
        _ => return None,
    };
    let (body, footer) = table.split_at(table.len().checked_sub(header_bytes + FOOTER_BYTES)?);
    let (checked, checksum) = footer.split_last_chunk()?;
    if !checked.starts_with(&table[..header_bytes])
        || crc32fast::hash(checked) != u32::from_be_bytes(*checksum)
    {
        return None;
    }
    // The first block's length counts the table's header too.
    let (mut start, mut at) = (0, header_bytes);
    while body.get(at) == Some(&b'r') {
        let end = start + number(body.get(at + 1..at + 4)?);
        let (block, restarts) = body.get(at + 4..end)?.split_last_chunk::<2>()?;
        let mut records =
            Records { rest: &block[..block.len().checked_sub(3 * number(restarts))?], id_bytes };
        let mut name = BString::default();
        while !records.rest.is_empty() {
            let target = records.next(&mut name)?;
            *room = room.checked_sub(name.len() + size_of::<(BString, Target)>())?;
            match target {
                Some(target) => references.insert(name.clone(), target),
                None => references.remove(&name),
            };
        }
        start = end + body[end..].iter().take_while(|padding| **padding == 0).count();
        at = start;
    }
    matches!(body.get(at), None | Some(b'i' | b'o' | b'g')).then_some(())
}

fn number(big_endian: &[u8]) -> usize {
    big_endian.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

struct Records<'a> {
    rest: &'a [u8],
    id_bytes: usize,
}

impl<'a> Records<'a> {
    /// Turns the last record's name into this one's. A deletion has no target.
    fn next(&mut self, name: &mut BString) -> Option<Option<Target>> {
        let (shared, suffix_and_kind) =
            (self.varint().filter(|shared| *shared <= name.len())?, self.varint()?);
        name.truncate(shared);
        name.extend_from_slice(self.take(suffix_and_kind >> 3)?);
        let _update_index = self.varint()?;
        Some(match suffix_and_kind & 7 {
            0 => None,
            // A tag may come with the id that it peels to.
            ids @ (1 | 2) => {
                let own = &self.take(ids * self.id_bytes)?[..self.id_bytes];
                Some(Target::Id(ObjectId::try_from(own).ok()?))
            }
            3 => {
                let length = self.varint()?;
                Some(Target::Symbolic(self.take(length)?.into()))
            }
            _ => return None,
        })
    }

    fn take(&mut self, bytes: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..bytes)
    }

    fn varint(&mut self) -> Option<usize> {
        let mut value = 0_usize;
        loop {
            let byte = self.take(1)?[0];
            value |= usize::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                return Some(value);
            }
            value = value.checked_add(1)?.checked_mul(0x80)?;
        }
    }
}

#[cfg(test)]
mod tests {
    use languages::testing::TempProject;

    use super::*;

    #[test]
    fn no_damage_to_a_table_panics_and_a_cut_one_is_refused() {
        let fixture = TempProject::new(&[]);
        for command in
            ["init -b main --ref-format=reftable", "commit --allow-empty -m x", "tag -m x v1", "pack-refs"]
        {
            fixture.git(command);
        }
        let dir = fixture.dir.join(".git/reftable");
        let names = Vec::from_iter(read(&dir).unwrap().into_keys());
        assert_eq!(names, ["HEAD", "refs/heads/main", "refs/tags/v1"]);

        let list = std::fs::read_to_string(dir.join("tables.list")).unwrap();
        let table = std::fs::read(dir.join(list.trim())).unwrap();
        let applied = |table: &[u8]| apply(table, &mut References::new(), &mut { MAX_NAMES_BYTES });
        for at in 0..table.len() {
            assert_eq!(applied(&table[..at]), None, "cut at {at}");
            for byte in [0, 0x7f, 0xff] {
                applied(&[&table[..at], &[byte], &table[at + 1..]].concat());
            }
        }
    }
}
