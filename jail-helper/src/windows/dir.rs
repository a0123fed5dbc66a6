//! Files, reached through a directory's handle one name at a time, and through no link.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use protocol::drive_path::DrivePath;
use windows_sys::Wdk::Foundation::OBJECT_ATTRIBUTES;
use windows_sys::Wdk::Storage::FileSystem::{
    FILE_OPEN, FILE_OPEN_REPARSE_POINT, FILE_SYNCHRONOUS_IO_NONALERT, NtCreateFile,
};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

use super::paths::{is_link, parse};
use super::win32::{check, check_code, is_code, own, text_from};
use crate::{DirEntry, FileKind, Stat};

const LISTING_WORDS: usize = 8192;

/// An open directory. Paths given to it are relative, and the empty one is the directory itself.
pub struct Dir {
    handle: File,
    /// Without the drive.
    path: PathBuf,
    /// What its listing said. Opening each file to ask again would make a rescan many times slower.
    listed: OnceLock<HashMap<OsString, Stat>>,
}

impl Dir {
    /// Opens a directory by a path that must hold no link and no short name.
    pub fn open_canonical(path: &Path) -> io::Result<Self> {
        let path = parse(path)?;
        Self::drive(&path)?.descend(path.names().join(r"\").as_ref(), 0)
    }

    /// Opens a directory that can be listed.
    pub fn open_dir(&self, path: &Path) -> io::Result<Self> {
        self.descend(path, FILE_LIST_DIRECTORY)
    }

    pub fn open_file(&self, path: &Path) -> io::Result<File> {
        self.open(path, FILE_GENERIC_READ)
    }

    /// A final link is described, not followed.
    pub fn stat(&self, path: &Path) -> io::Result<Stat> {
        match self.listed.get().and_then(|listed| listed.get(path.as_os_str())) {
            Some(stat) => Ok(*stat),
            None => stat_of(&self.reach(path, 0)?),
        }
    }

    pub fn entries(&self) -> io::Result<Vec<DirEntry>> {
        let device = stat_of(&self.handle)?.device;
        let mut listed = HashMap::new();
        let mut buffer = vec![0u64; LISTING_WORDS];
        let mut class = FileIdBothDirectoryRestartInfo;
        loop {
            let size = size_of_val(&buffer[..]) as u32;
            // SAFETY: the buffer is passed with its size.
            match check(unsafe {
                GetFileInformationByHandleEx(
                    self.handle.as_raw_handle(),
                    class,
                    buffer.as_mut_ptr().cast(),
                    size,
                )
            }) {
                Err(error)
                    if is_code(&error, ERROR_NO_MORE_FILES) || is_code(&error, ERROR_FILE_NOT_FOUND) =>
                {
                    break;
                }
                outcome => outcome?,
            }
            // SAFETY: the call has just filled it.
            listed.extend(unsafe { parse_listing(&buffer, device) });
            class = FileIdBothDirectoryInfo;
        }
        listed.retain(|name, _| name != "." && name != "..");
        let entry = |(name, stat): (&OsString, &Stat)| DirEntry {
            name: name.clone(),
            kind: Some(stat.kind),
            inode: stat.inode,
        };
        let entries = listed.iter().map(entry).collect();
        let _ = self.listed.set(listed);
        Ok(entries)
    }

    fn drive(path: &DrivePath) -> io::Result<Self> {
        let mut options = File::options();
        options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
        Ok(Self { handle: options.open(path.root().verbatim())?, path: r"\".into(), listed: OnceLock::new() })
    }

    fn descend(&self, path: &Path, access: u32) -> io::Result<Self> {
        let handle = self.open(path, access)?;
        if !handle.metadata()?.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        Ok(Self { handle, path: self.path.join(path), listed: OnceLock::new() })
    }

    /// The name by which a file was judged must be its own: `ENV~1` opens `.env` too.
    fn open(&self, path: &Path, access: u32) -> io::Result<File> {
        let file = refuse_link(self.reach(path, access)?)?;
        // SAFETY: the buffer is passed with its length.
        let stored = text_from(|buffer, units| unsafe {
            GetFinalPathNameByHandleW(
                file.as_raw_handle(),
                buffer,
                units,
                FILE_NAME_NORMALIZED | VOLUME_NAME_NONE,
            )
        })?;
        let folded = |path: &Path| PathBuf::from(path.to_string_lossy().to_ascii_lowercase());
        if folded(stored.as_ref()) != folded(&self.path.join(path)) {
            return Err(io::Error::other("it is another file's short name, or moved as it was opened"));
        }
        Ok(file)
    }

    /// What is returned may be a link itself.
    fn reach(&self, path: &Path, access: u32) -> io::Result<File> {
        let mut reached = None;
        let mut names = path.components().filter(|name| *name != Component::CurDir).peekable();
        while let Some(name) = names.next() {
            let Component::Normal(name) = name else { return Err(io::ErrorKind::InvalidInput.into()) };
            let dir = reached.as_ref().unwrap_or(&self.handle);
            if names.peek().is_none() {
                return open_entry(dir, name, access);
            }
            reached = Some(refuse_link(open_entry(dir, name, 0)?)?);
        }
        open_entry(&self.handle, OsStr::new(""), access)
    }
}

/// Opens a resolved path, through no link.
pub(super) fn open_path(path: &DrivePath, access: u32) -> io::Result<File> {
    Dir::drive(path)?.open(path.names().join(r"\").as_ref(), access)
}

pub(super) fn list_path(path: &DrivePath) -> io::Result<Vec<DirEntry>> {
    Dir::drive(path)?.open_dir(path.names().join(r"\").as_ref())?.entries()
}

/// Win32 has no open beneath a handle. This call also takes no name for a device's.
fn open_entry(dir: &File, name: &OsStr, access: u32) -> io::Result<File> {
    let mut units: Vec<u16> = name.encode_wide().collect();
    let is_stream = units.contains(&u16::from(b':'));
    let size =
        u16::try_from(units.len() * 2).ok().filter(|_| !is_stream).ok_or(io::ErrorKind::InvalidFilename)?;
    let name = UNICODE_STRING { Length: size, MaximumLength: size, Buffer: units.as_mut_ptr() };
    let object = OBJECT_ATTRIBUTES {
        Length: size_of::<OBJECT_ATTRIBUTES>() as u32,
        RootDirectory: dir.as_raw_handle(),
        ObjectName: &name,
        Attributes: OBJ_CASE_INSENSITIVE,
        ..Default::default()
    };
    let access = access | FILE_READ_ATTRIBUTES | SYNCHRONIZE;
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    let options = FILE_OPEN_REPARSE_POINT | FILE_SYNCHRONOUS_IO_NONALERT;
    let (mut handle, mut io_status) = (null_mut(), IO_STATUS_BLOCK::default());
    // SAFETY: every pointer outlives the call, which returns a new handle on success.
    unsafe {
        let status = NtCreateFile(
            &mut handle,
            access,
            &object,
            &mut io_status,
            null(),
            0,
            sharing,
            FILE_OPEN,
            options,
            null(),
            0,
        );
        check_code(if status < 0 { RtlNtStatusToDosError(status) } else { 0 })?;
        own(handle).map(File::from)
    }
}

fn refuse_link(file: File) -> io::Result<File> {
    if file.metadata()?.is_symlink() {
        return Err(io::Error::from_raw_os_error(ERROR_STOPPED_ON_SYMLINK.cast_signed()));
    }
    Ok(file)
}

/// Whether an open failed because it met a symlink or a junction.
pub fn is_symlink_refusal(error: &io::Error) -> bool {
    is_code(error, ERROR_STOPPED_ON_SYMLINK)
}

/// # Safety
/// The buffer holds a chain of one or more `FILE_ID_BOTH_DIR_INFO`.
unsafe fn parse_listing(buffer: &[u64], device: u64) -> Vec<(OsString, Stat)> {
    let mut entries = Vec::new();
    let mut record = buffer.as_ptr().cast::<FILE_ID_BOTH_DIR_INFO>();
    loop {
        // SAFETY: each record and its name lie in the buffer. Some drivers do not align them.
        let (info, name) = unsafe {
            let info = record.read_unaligned();
            let name = record.byte_add(offset_of!(FILE_ID_BOTH_DIR_INFO, FileName)).cast::<u16>();
            (
                info,
                (0..info.FileNameLength as usize / 2)
                    .map(|at| name.add(at).read_unaligned())
                    .collect::<Vec<_>>(),
            )
        };
        let stat = Stat {
            // For a reparse point, this field holds the tag: see [MS-FSA] 2.1.5.6.3.
            kind: kind(is_link(info.FileAttributes, info.EaSize), info.FileAttributes),
            device,
            inode: info.FileId.cast_unsigned(),
            bytes: info.EndOfFile.unsigned_abs(),
            modified: unix_time(info.LastWriteTime),
            changed: unix_time(info.ChangeTime),
        };
        entries.push((OsString::from_wide(&name), stat));
        if info.NextEntryOffset == 0 {
            return entries;
        }
        record = record.wrapping_byte_add(info.NextEntryOffset as usize);
    }
}

fn kind(is_link: bool, attributes: u32) -> FileKind {
    match attributes & FILE_ATTRIBUTE_DIRECTORY {
        _ if is_link => FileKind::Link,
        0 => FileKind::File,
        _ => FileKind::Dir,
    }
}

/// Windows counts tenths of a microsecond since 1601.
fn unix_time(ticks: i64) -> (i64, i64) {
    (ticks / 10_000_000 - 11_644_473_600, ticks % 10_000_000 * 100)
}

pub fn stat_of(file: &File) -> io::Result<Stat> {
    let (mut info, mut times) = (BY_HANDLE_FILE_INFORMATION::default(), FILE_BASIC_INFO::default());
    // SAFETY: each structure is the one that its call fills.
    unsafe {
        check(GetFileInformationByHandle(file.as_raw_handle(), &mut info))?;
        let size = size_of_val(&times) as u32;
        check(GetFileInformationByHandleEx(
            file.as_raw_handle(),
            FileBasicInfo,
            (&raw mut times).cast(),
            size,
        ))?;
    }
    let whole = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let is_link = info.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 && file.metadata()?.is_symlink();
    Ok(Stat {
        kind: kind(is_link, info.dwFileAttributes),
        device: info.dwVolumeSerialNumber.into(),
        inode: whole(info.nFileIndexHigh, info.nFileIndexLow),
        bytes: whole(info.nFileSizeHigh, info.nFileSizeLow),
        modified: unix_time(times.LastWriteTime),
        changed: unix_time(times.ChangeTime),
    })
}

/// A final link is described, not followed.
pub fn stat_path(path: &Path) -> io::Result<Stat> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    stat_of(
        &File::options()
            .access_mode(FILE_READ_ATTRIBUTES)
            .custom_flags(flags)
            .open(parse(path)?.verbatim())?,
    )
}

/// Fails if the name is taken. On Windows it is the name that makes a file a program.
pub fn create_file(path: &Path, _is_program: bool) -> io::Result<File> {
    File::create_new(path)
}

/// Makes a directory's new names outlast a crash.
pub fn sync_dir(dir: &Path) -> io::Result<()> {
    File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(dir)?.sync_all()
}
