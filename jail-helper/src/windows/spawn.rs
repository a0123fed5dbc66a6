//! The one call that creates a process. It inherits its three streams, and no other handle.

use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use protocol::drive_path::DrivePath;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::*;

use super::win32::{check, own, wide};

pub struct Spawn<'a> {
    pub program: &'a DrivePath,
    pub command_line: &'a str,
    pub environment: &'a str,
    pub working_dir: &'a DrivePath,
    pub streams: [BorrowedHandle<'a>; 3],
    pub flags: u32,
    pub attributes: Vec<Attribute<'a>>,
}

pub struct Attribute<'a> {
    key: u32,
    value: *const c_void,
    size: usize,
    _borrowed: std::marker::PhantomData<&'a ()>,
}

impl<'a> Attribute<'a> {
    /// # Safety
    /// The value has the type that the key demands, and what it points to lives as long as it does.
    pub unsafe fn new<T>(key: u32, value: &'a T) -> Self {
        Self {
            key,
            value: std::ptr::from_ref(value).cast(),
            size: size_of::<T>(),
            _borrowed: Default::default(),
        }
    }
}

pub struct Spawned {
    pub pid: u32,
    pub process: OwnedHandle,
    pub thread: OwnedHandle,
}

impl Spawn<'_> {
    pub fn run(&self) -> io::Result<Spawned> {
        let [input, output, errors] = self.streams.map(inheritable);
        let streams = [input?, output?, errors?];
        let handles = streams.each_ref().map(AsRawHandle::as_raw_handle);
        // SAFETY: the key takes an array of inheritable handles.
        let handle_list = unsafe { Attribute::new(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &handles) };
        let mut list = AttributeList::new(self.attributes.len() as u32 + 1)?;
        for Attribute { key, value, size, .. } in self.attributes.iter().chain([&handle_list]) {
            // SAFETY: the values outlive the list.
            check(unsafe {
                UpdateProcThreadAttribute(list.as_ptr(), 0, *key as usize, *value, *size, null_mut(), null())
            })?;
        }
        let [input, output, errors] = handles;
        let startup = STARTUPINFOEXW {
            StartupInfo: STARTUPINFOW {
                cb: size_of::<STARTUPINFOEXW>() as u32,
                dwFlags: STARTF_USESTDHANDLES,
                hStdInput: input,
                hStdOutput: output,
                hStdError: errors,
                ..Default::default()
            },
            lpAttributeList: list.as_ptr(),
        };
        // A console would be one more process, and a way to type into the user's.
        let flags = self.flags | DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT;
        let (program, dir) = (wide(self.program.to_string()), wide(self.working_dir.to_string()));
        let (mut line, environment) = (wide(self.command_line), wide(self.environment));
        let mut created = PROCESS_INFORMATION::default();
        // SAFETY: each string ends with a NUL, and on success the call returns two new handles.
        unsafe {
            check(CreateProcessW(
                program.as_ptr(),
                line.as_mut_ptr(),
                null(),
                null(),
                true.into(),
                flags,
                environment.as_ptr().cast(),
                dir.as_ptr(),
                (&raw const startup).cast(),
                &mut created,
            ))?;
            Ok(Spawned {
                pid: created.dwProcessId,
                process: own(created.hProcess)?,
                thread: own(created.hThread)?,
            })
        }
    }
}

fn inheritable(handle: BorrowedHandle) -> io::Result<OwnedHandle> {
    let copy = handle.try_clone_to_owned()?;
    // SAFETY: the handle is open.
    check(unsafe { SetHandleInformation(copy.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) })?;
    Ok(copy)
}

struct AttributeList(Vec<usize>);

impl AttributeList {
    fn new(count: u32) -> io::Result<Self> {
        let mut size = 0;
        // SAFETY: with no list, the call only reports the size, and fails by design.
        unsafe { InitializeProcThreadAttributeList(null_mut(), count, 0, &mut size) };
        let mut buffer = vec![0; size.div_ceil(size_of::<usize>())];
        // SAFETY: the buffer has that size.
        check(unsafe { InitializeProcThreadAttributeList(buffer.as_mut_ptr().cast(), count, 0, &mut size) })?;
        Ok(Self(buffer))
    }

    fn as_ptr(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        self.0.as_mut_ptr().cast()
    }
}

impl Drop for AttributeList {
    fn drop(&mut self) {
        // SAFETY: the list was initialized.
        unsafe { DeleteProcThreadAttributeList(self.as_ptr()) };
    }
}
