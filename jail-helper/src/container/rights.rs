//! What a container can be granted, and the access control entries that say so. The numbers are
//! those of `winnt.h`.

const TO_FILES: u8 = 0x1;
const TO_DIRS: u8 = 0x2;

const READ_DATA: u32 = 0x1;
/// To a directory, this is the right to make it the working directory.
const EXECUTE: u32 = 0x20;
const STAT: u32 = 0x0010_0080;
const READ: u32 = 0x0012_0089;
const WRITE: u32 = 0x0012_0116;
const WRITE_DATA: u32 = 0x6;
const DELETE: u32 = 0x0001_0000;
const CHANGE_LIST: u32 = 0x000c_0000;

#[cfg(windows)]
const _: () = {
    use windows_sys::Win32::Security::{CONTAINER_INHERIT_ACE, OBJECT_INHERIT_ACE};
    use windows_sys::Win32::Storage::FileSystem as nt;

    assert!(TO_FILES as u32 == OBJECT_INHERIT_ACE && TO_DIRS as u32 == CONTAINER_INHERIT_ACE);
    assert!(READ_DATA == nt::FILE_READ_DATA && EXECUTE == nt::FILE_EXECUTE && DELETE == nt::DELETE);
    assert!(STAT == nt::FILE_READ_ATTRIBUTES | nt::SYNCHRONIZE);
    assert!(READ == nt::FILE_GENERIC_READ && WRITE == nt::FILE_GENERIC_WRITE);
    assert!(WRITE_DATA == nt::FILE_WRITE_DATA | nt::FILE_APPEND_DATA);
    assert!(CHANGE_LIST == nt::WRITE_DAC | nt::WRITE_OWNER);
};

/// An entry that allows. No entry denies: that does not reliably bind a container.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ace {
    pub inheritance: u8,
    pub mask: u32,
}

impl Ace {
    /// From an entry's flags and mask as stored, in which generic rights stand for others.
    pub fn from_stored(flags: u8, mask: u32) -> Self {
        let meanings = [(1 << 31, READ), (1 << 30, WRITE), (1 << 29, STAT | EXECUTE), (1 << 28, u32::MAX)];
        let meant = meanings.iter().filter(|(generic, _)| mask & generic != 0);
        Self {
            inheritance: flags & (TO_FILES | TO_DIRS),
            mask: meant.fold(mask, |all, (_, mask)| all | mask),
        }
    }

    pub fn lets_write(self) -> bool {
        self.mask & (WRITE_DATA | CHANGE_LIST) != 0
    }

    /// Whether it opens this file's content, or that of the files beneath this directory.
    pub fn exposes(self, is_dir: bool) -> bool {
        self.mask & READ_DATA != 0 && (!is_dir || self.inheritance & TO_FILES != 0)
    }

    pub fn covers(self, other: Self) -> bool {
        other.mask & !self.mask == 0 && other.inheritance & !self.inheritance == 0
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Right {
    /// See that a directory exists.
    Enter,
    /// List a directory and those beneath it.
    List,
    ReadFile,
    ReadTree,
    RunFile,
    RunTree,
    /// Nothing in it can be run.
    WriteTree,
    WriteFile,
    /// Make, write and remove files beneath a directory, but read none.
    Make,
}

impl Right {
    /// Nothing, if the right is for the other kind of entry: a file may have become a directory.
    pub fn entries(self, is_dir: bool) -> Vec<Ace> {
        let ace = |inheritance, mask| Ace { inheritance, mask };
        let tree = |mask| vec![ace(TO_FILES | TO_DIRS, mask), ace(TO_DIRS, READ | EXECUTE)];
        match (self, is_dir) {
            (Self::Enter, true) => vec![ace(0, STAT | EXECUTE)],
            (Self::List, true) => vec![ace(TO_DIRS, READ | EXECUTE)],
            (Self::ReadFile, false) => vec![ace(0, READ)],
            (Self::ReadTree, true) => tree(READ),
            (Self::RunFile, false) => vec![ace(0, READ | EXECUTE)],
            (Self::RunTree, true) => vec![ace(TO_FILES | TO_DIRS, READ | EXECUTE)],
            (Self::WriteTree, true) => tree(READ | WRITE | DELETE),
            (Self::WriteFile, false) => vec![ace(0, READ | WRITE)],
            (Self::Make, true) => vec![ace(TO_FILES | TO_DIRS, STAT | WRITE | DELETE)],
            _ => Vec::new(),
        }
    }
}
