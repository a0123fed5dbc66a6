//! Who a process runs as.

use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Security::Authorization::ConvertSidToStringSidW;
use windows_sys::Win32::Security::*;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows_sys::Win32::UI::Shell::GetUserProfileDirectoryW;

use super::win32::{Local, check, own, text_from};

/// In words, to keep its alignment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sid(Vec<u32>);

impl Sid {
    /// # Safety
    /// The pointer is null, or leads to a SID.
    pub unsafe fn copy(sid: PSID) -> io::Result<Self> {
        // SAFETY: by the caller's word.
        if sid.is_null() || unsafe { IsValidSid(sid) } == 0 {
            return Err(io::Error::other("Windows named nobody"));
        }
        // SAFETY: a SID is aligned, and a whole number of words long.
        Ok(Self(unsafe { std::slice::from_raw_parts(sid.cast(), GetLengthSid(sid) as usize / 4) }.to_vec()))
    }

    /// No call that is given this writes through it.
    pub fn as_ptr(&self) -> PSID {
        self.0.as_ptr().cast_mut().cast()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    pub fn text(&self) -> io::Result<String> {
        let mut text = null_mut();
        // SAFETY: the SID is valid, and the string that the call allocates ends with a NUL.
        unsafe {
            check(ConvertSidToStringSidW(self.as_ptr(), &mut text))?;
            let _allocated = Local(text.cast());
            Ok(String::from_utf16_lossy(
                &(0..).map(|at| *text.add(at)).take_while(|unit| *unit != 0).collect::<Vec<_>>(),
            ))
        }
    }
}

pub struct Token(OwnedHandle);

impl Token {
    pub fn own() -> io::Result<Self> {
        // SAFETY: this pseudo-handle is always valid.
        Self::of(unsafe { BorrowedHandle::borrow_raw(GetCurrentProcess()) })
    }

    pub fn of(process: BorrowedHandle) -> io::Result<Self> {
        let mut token = null_mut();
        // SAFETY: on success the call returns a new handle.
        unsafe {
            check(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token))?;
            own(token).map(Self)
        }
    }

    /// The buffer is aligned for any class, and holds what that points to.
    fn query(&self, class: TOKEN_INFORMATION_CLASS) -> io::Result<Vec<u64>> {
        let (mut buffer, mut length) = (vec![0u64; 128], 0);
        // A class that is one number demands just that size.
        let size = if class == TokenIsAppContainer { 4 } else { size_of_val(&buffer[..]) as u32 };
        // SAFETY: the buffer is at least as long as stated.
        check(unsafe {
            GetTokenInformation(self.0.as_raw_handle(), class, buffer.as_mut_ptr().cast(), size, &mut length)
        })?;
        Ok(buffer)
    }

    fn sid(&self, class: TOKEN_INFORMATION_CLASS) -> io::Result<Sid> {
        let buffer = self.query(class)?;
        // SAFETY: each class that is passed here starts with a pointer to a SID in the same buffer.
        unsafe { Sid::copy(*buffer.as_ptr().cast::<PSID>()) }
    }

    pub fn user(&self) -> io::Result<Sid> {
        self.sid(TokenUser)
    }

    pub fn integrity(&self) -> io::Result<Sid> {
        self.sid(TokenIntegrityLevel)
    }

    pub fn container(&self) -> io::Result<Option<Sid>> {
        (self.query(TokenIsAppContainer)?[0] != 0).then(|| self.sid(TokenAppContainerSid)).transpose()
    }

    pub fn capability_count(&self) -> io::Result<u32> {
        Ok(self.query(TokenCapabilities)?[0] as u32)
    }

    pub fn home(&self) -> io::Result<String> {
        // SAFETY: the buffer is passed with its length.
        text_from(|buffer, mut units| unsafe {
            u32::from(GetUserProfileDirectoryW(self.0.as_raw_handle(), buffer, &mut units) != 0)
        })
    }
}
