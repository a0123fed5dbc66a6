//! Resolves paths on the real disk, by the rules of [`DrivePath`].

use std::path::{Path, PathBuf};
use std::{fs, io};

use protocol::drive_path::{DrivePath, Found, Refusal};
use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::SystemInformation::GetSystemWindowsDirectoryW;
use windows_sys::Win32::System::WindowsProgramming::DRIVE_REMOTE;

use super::win32::{text_from, until_nul, wide};

/// Set in the tag of a reparse point that stands for another name. Others, such as OneDrive's, do not.
const NAME_SURROGATE: u32 = 1 << 29;

pub fn is_link(attributes: u32, reparse_tag: u32) -> bool {
    attributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 && reparse_tag & NAME_SURROGATE != 0
}

pub fn parse(path: &Path) -> io::Result<DrivePath> {
    crate::container::drive_path(path).map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))
}

/// Where an absolute path leads. No share and no device is touched on the way.
pub fn resolve(path: &Path) -> Result<PathBuf, Refusal> {
    let path = DrivePath::parse(path.to_str().ok_or(Refusal::Character)?)?;
    Ok(path.resolve(look)?.to_string().into())
}

/// A resolved path is spelled as it is stored already.
pub fn true_spelling(path: PathBuf) -> PathBuf {
    path
}

fn look(path: &DrivePath) -> Found {
    if path.names().is_empty() {
        return look_at_drive(&path.to_string());
    }
    let mut data = WIN32_FIND_DATAW::default();
    // SAFETY: the name ends with a NUL, and only a search that was opened is closed.
    unsafe {
        // This reads the directory, and opens nothing in it. No checked name holds a wildcard.
        let search = FindFirstFileW(wide(path.verbatim()).as_ptr(), &mut data);
        if search == INVALID_HANDLE_VALUE {
            return Found::Nothing;
        }
        FindClose(search);
    }
    let target = is_link(data.dwFileAttributes, data.dwReserved0).then(|| fs::read_link(path.verbatim()));
    match target {
        None => Found::Entry(until_nul(&data.cFileName)),
        Some(Ok(target)) => Found::Link(target.to_string_lossy().into()),
        // Nothing is opened through it later, either.
        Some(Err(_)) => Found::Nothing,
    }
}

fn look_at_drive(root: &str) -> Found {
    // SAFETY: the name ends with a NUL, and the buffer is passed with its length.
    let device =
        text_from(|buffer, units| unsafe { QueryDosDeviceW(wide(&root[..2]).as_ptr(), buffer, units) });
    match device.as_deref().map(|device| device.strip_prefix(r"\??\")) {
        Err(_) => Found::Nothing,
        Ok(Some(substitute)) => Found::Link(format!(r"\\?\{substitute}\")),
        // SAFETY: the name ends with a NUL.
        Ok(None) if unsafe { GetDriveTypeW(wide(root).as_ptr()) } == DRIVE_REMOTE => Found::Remote,
        Ok(None) => Found::Entry(String::new()),
    }
}

pub fn own_file() -> io::Result<DrivePath> {
    parse(&resolve(&std::env::current_exe()?).map_err(io::Error::other)?)
}

pub fn windows_dir() -> io::Result<DrivePath> {
    // SAFETY: the buffer is passed with its length.
    parse(text_from(|buffer, units| unsafe { GetSystemWindowsDirectoryW(buffer, units) })?.as_ref())
}
