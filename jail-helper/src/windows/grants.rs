//! Containers, and their entries in the permissions of the user's files.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result};
use protocol::drive_path::DrivePath;
use windows_sys::Win32::Foundation::ERROR_ALREADY_EXISTS;
use windows_sys::Win32::Security::FreeSid;
use windows_sys::Win32::Security::Isolation::*;
use windows_sys::Win32::Storage::FileSystem::{GetVolumeInformationByHandleW, READ_CONTROL, WRITE_DAC};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::SystemServices::FILE_PERSISTENT_ACLS;

use super::dir::{is_symlink_refusal, list_path, open_path};
use super::private::state_dir;
use super::security::{Security, set_list};
use super::token::Sid;
use super::win32::{check, check_code, wide};
use crate::container::{self, Ace, Acls, Held, Journal, Record, dacl, drive_path};

/// Set in the `HRESULT` of a Win32 error.
const FROM_WIN32: u32 = 0x8007_0000;

/// There is one for each user, whatever the environment says, since the grants are the machine's.
pub fn journal() -> Result<Journal> {
    Journal::open(&state_dir()?)
}

/// Lets glovebox make grants in a canonical directory from now on.
pub fn allow(dir: &Path) -> Result<()> {
    journal()?.allow(drive_path(dir)?)
}

/// Undoes [`allow`] and all that it led to, here or everywhere. Returns how many containers went.
pub fn revoke(dir: Option<&Path>) -> Result<usize> {
    journal()?.revoke(dir.map(drive_path).transpose()?.as_ref(), remove)
}

fn remove(name: &str, record: &Record) -> Result<()> {
    let container = Container::named(name).with_context(|| format!("cannot find the container {name}"))?;
    record.paths.iter().try_for_each(|path| container::strip(path, &container))?;
    // SAFETY: the name ends with a NUL.
    check_code(unsafe { DeleteAppContainerProfile(wide(name).as_ptr()) }.cast_unsigned())
        .with_context(|| format!("cannot delete the container {name}"))
}

/// The name of a container that is removed, with its grants, when this is dropped.
pub(super) struct OneShot(pub String);

impl Drop for OneShot {
    fn drop(&mut self) {
        // What is left serves no process, and stays in the journal for `grants revoke`.
        let _ = journal().and_then(|mut journal| journal.retire(&self.0, remove));
    }
}

pub(super) struct Container {
    pub sid: Sid,
}

impl Container {
    /// Makes its profile if need be, without which no process starts in it.
    pub fn named(name: &str) -> io::Result<Self> {
        if !has_containers() {
            return Err(io::Error::other("this system cannot make one"));
        }
        let (name, description) = (wide(name), wide("A jail of glovebox; see `glovebox grants list`"));
        let mut sid = null_mut();
        // SAFETY: the strings end with a NUL. Either call allocates a SID, which is copied and then freed.
        unsafe {
            let mut outcome = CreateAppContainerProfile(
                name.as_ptr(),
                name.as_ptr(),
                description.as_ptr(),
                null(),
                0,
                &mut sid,
            );
            if outcome.cast_unsigned() == FROM_WIN32 | ERROR_ALREADY_EXISTS {
                outcome = DeriveAppContainerSidFromAppContainerName(name.as_ptr(), &mut sid);
            }
            check_code(outcome.cast_unsigned())?;
            let copy = Sid::copy(sid);
            FreeSid(sid);
            Ok(Self { sid: copy? })
        }
    }
}

/// Wine starts a program that imports a function it lacks, and ends it at the call.
fn has_containers() -> bool {
    // SAFETY: both names end with a NUL, and an import keeps the library loaded.
    unsafe {
        let library = GetModuleHandleW(wide("userenv.dll").as_ptr());
        !library.is_null() && GetProcAddress(library, c"CreateAppContainerProfile".as_ptr().cast()).is_some()
    }
}

/// The jail can do no more than the user, so what the user cannot reach needs no entry.
fn if_reachable<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    match outcome {
        Err(error) if is_symlink_refusal(&error) => Ok(None),
        Err(error) if [NotFound, NotADirectory, PermissionDenied].contains(&error.kind()) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Acls for Container {
    fn held(&self, path: &DrivePath) -> io::Result<Option<Held>> {
        let Some(file) = if_reachable(open_path(path, READ_CONTROL))? else { return Ok(None) };
        dacl::held(&Security::of(&file)?.list, &self.sid.bytes(), file.metadata()?.is_dir()).map(Some)
    }

    fn set(&self, path: &DrivePath, entries: &BTreeSet<Ace>) -> io::Result<()> {
        let file = match open_path(path, READ_CONTROL | WRITE_DAC) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            file => file?,
        };
        if !keeps_lists(&file)? {
            return Err(io::Error::other("its drive keeps no permissions. Use NTFS or ReFS"));
        }
        let now = Security::of(&file)?;
        set_list(&file, &dacl::replace(&now.list, &self.sid.bytes(), entries)?, now.is_protected)
    }

    fn names(&self, dir: &DrivePath) -> io::Result<Vec<String>> {
        let entries = if_reachable(list_path(dir))?.unwrap_or_default();
        Ok(entries.iter().map(|entry| entry.name.to_string_lossy().into()).collect())
    }
}

fn keeps_lists(file: &File) -> io::Result<bool> {
    let (mut flags, no_text, no_number) = (0, null_mut(), null_mut());
    // SAFETY: the call writes only where it is given a pointer.
    check(unsafe {
        GetVolumeInformationByHandleW(
            file.as_raw_handle(),
            no_text,
            0,
            no_number,
            no_number,
            &mut flags,
            no_text,
            0,
        )
    })?;
    Ok(flags & FILE_PERSISTENT_ACLS != 0)
}
