//! Reads and edits the bytes of an access control list, leaving other entries exactly as they are.

use std::collections::BTreeSet;
use std::io;

use super::{Ace, Held};

/// The SIDs of ALL APPLICATION PACKAGES and ALL RESTRICTED APPLICATION PACKAGES.
pub const ALL_PACKAGES: [[u8; 16]; 2] =
    [[1, 2, 0, 0, 0, 0, 0, 15, 2, 0, 0, 0, 1, 0, 0, 0], [1, 2, 0, 0, 0, 0, 0, 15, 2, 0, 0, 0, 2, 0, 0, 0]];
/// That of the list, and that of an entry with its mask.
const HEADER_BYTES: usize = 8;
const ALLOWS: u8 = 0;
const ALLOWS_ON_CONDITION: u8 = 9;
const INHERITED: u8 = 0x10;

#[cfg(windows)]
const _: () = {
    use std::mem::offset_of;

    use windows_sys::Win32::Security::{ACCESS_ALLOWED_ACE, ACE_HEADER, ACL, INHERITED_ACE, SID};
    use windows_sys::Win32::System::SystemServices::*;

    assert!(
        size_of::<ACL>() == HEADER_BYTES && offset_of!(ACL, AclSize) == 2 && offset_of!(ACL, AceCount) == 4
    );
    assert!(offset_of!(ACE_HEADER, AceFlags) == 1 && offset_of!(ACE_HEADER, AceSize) == 2);
    assert!(
        offset_of!(ACCESS_ALLOWED_ACE, Mask) == 4 && offset_of!(ACCESS_ALLOWED_ACE, SidStart) == HEADER_BYTES
    );
    assert!(offset_of!(SID, SubAuthorityCount) == 1 && offset_of!(SID, SubAuthority) == 8);
    assert!(ALLOWS as u32 == ACCESS_ALLOWED_ACE_TYPE && INHERITED as u32 == INHERITED_ACE);
    assert!(ALLOWS_ON_CONDITION as u32 == ACCESS_ALLOWED_CALLBACK_ACE_TYPE);
};

pub struct AccessRule<'a>(&'a [u8]);

impl AccessRule<'_> {
    /// The SID that it allows something, if it is of that kind.
    pub fn allowed(&self) -> Option<&[u8]> {
        let sid = [ALLOWS, ALLOWS_ON_CONDITION].contains(&self.0[0]).then(|| &self.0[HEADER_BYTES..])?;
        sid.get(..8 + 4 * usize::from(*sid.get(1)?))
    }

    pub fn ace(&self) -> Ace {
        Ace::from_stored(self.0[1], u32::from_le_bytes([self.0[4], self.0[5], self.0[6], self.0[7]]))
    }

    fn is_inherited(&self) -> bool {
        self.0[1] & INHERITED != 0
    }
}

pub fn entries(list: &[u8]) -> io::Result<Vec<AccessRule<'_>>> {
    let number = |bytes: &[u8], at: usize| Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let split = || {
        let mut rest = list.get(HEADER_BYTES..)?;
        let next = |_| {
            let size = Some(usize::from(number(rest, 2)?)).filter(|size| *size >= HEADER_BYTES)?;
            rest.split_off(..size).map(AccessRule)
        };
        (0..number(list, 4)?).map(next).collect::<Option<Vec<_>>>()
    };
    split().ok_or_else(|| io::Error::other("its access control list is malformed"))
}

pub fn held(list: &[u8], container: &[u8], is_dir: bool) -> io::Result<Held> {
    let mut held = Held { is_dir, ..Held::default() };
    for entry in entries(list)? {
        let place = match entry.allowed() {
            Some(sid) if sid == container && entry.is_inherited() => &mut held.inherited,
            Some(sid) if sid == container => &mut held.explicit,
            Some(sid) if ALL_PACKAGES.iter().any(|all| all == sid) => &mut held.public,
            _ => continue,
        };
        place.insert(entry.ace());
    }
    Ok(held)
}

/// The list with these as the container's only entries. They go after the explicit ones, as Windows expects.
pub fn replace(list: &[u8], container: &[u8], aces: &BTreeSet<Ace>) -> io::Result<Vec<u8>> {
    let mut kept = entries(list)?;
    kept.retain(|entry| entry.allowed() != Some(container));
    let size = ((HEADER_BYTES + container.len()) as u16).to_le_bytes();
    let added = aces
        .iter()
        .map(|ace| [&[ALLOWS, ace.inheritance][..], &size, &ace.mask.to_le_bytes(), container].concat());
    let place = kept.iter().position(AccessRule::is_inherited).unwrap_or(kept.len());
    let mut all: Vec<_> = kept.iter().map(|entry| entry.0.to_vec()).collect();
    all.splice(place..place, added);
    let body = all.concat();
    let size = u16::try_from(HEADER_BYTES + body.len())
        .map_err(|_| io::Error::other("its access control list is full"))?;
    Ok([&list[..2], &size.to_le_bytes(), &(all.len() as u16).to_le_bytes(), &[0, 0], &body].concat())
}
