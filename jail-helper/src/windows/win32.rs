//! Win32's conventions for strings, failures and handles.

use std::ffi::{OsStr, c_void};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE, LocalFree};
use windows_sys::core::BOOL;

/// Enough for any path.
const MAX_TEXT_UNITS: usize = 1 << 15;

pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

pub fn until_nul(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|unit| *unit == 0).next().unwrap_or_default())
}

/// The text that a call writes into a buffer of the given length. It returns 0 or too much on failure.
pub fn text_from(mut fill: impl FnMut(*mut u16, u32) -> u32) -> io::Result<String> {
    for units in [512, MAX_TEXT_UNITS] {
        let mut buffer = vec![0; units];
        if (1..units).contains(&(fill(buffer.as_mut_ptr(), units as u32) as usize)) {
            return Ok(until_nul(&buffer));
        }
    }
    Err(io::Error::last_os_error())
}

pub fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// For the calls that return their error, or an `HRESULT`.
pub fn check_code(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}

pub fn is_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}

/// # Safety
/// A call has just returned the handle, and nothing else owns it.
pub unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: by the caller's word.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// Memory that a call allocated for its caller to free, or null.
pub struct Local(pub *mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: nothing else frees it, and freeing null does nothing.
        unsafe { LocalFree(self.0) };
    }
}
