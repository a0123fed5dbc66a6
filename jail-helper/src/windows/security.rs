//! The owner and the access control list of a file or a pipe.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Security::Authorization::*;
use windows_sys::Win32::Security::*;

use super::token::{Sid, Token};
use super::win32::{Local, check, check_code, wide};

pub struct Security {
    pub owner: Sid,
    pub list: Vec<u8>,
    /// It inherits nothing.
    pub is_protected: bool,
}

impl Security {
    /// The handle needs `READ_CONTROL`.
    pub fn of(object: &impl AsRawHandle) -> io::Result<Self> {
        let mut descriptor = Local(null_mut());
        let wanted = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
        let (handle, no_sid, no_list) = (object.as_raw_handle(), null_mut(), null_mut());
        let (mut owner, mut list) = (null_mut(), null_mut());
        let (mut control, mut revision) = (0, 0);
        // SAFETY: the owner and the list point into the descriptor, and are copied before it is freed.
        unsafe {
            check_code(GetSecurityInfo(
                handle,
                SE_FILE_OBJECT,
                wanted,
                &mut owner,
                no_sid,
                &mut list,
                no_list,
                &mut descriptor.0,
            ))?;
            check(GetSecurityDescriptorControl(descriptor.0, &mut control, &mut revision))?;
            Ok(Self {
                owner: Sid::copy(owner)?,
                list: copy(list)?,
                is_protected: control & SE_DACL_PROTECTED != 0,
            })
        }
    }
}

/// # Safety
/// The pointer is null, or leads to a valid list.
unsafe fn copy(list: *const ACL) -> io::Result<Vec<u8>> {
    if list.is_null() {
        return Err(io::Error::other("it keeps no permissions, as on a FAT drive. Use NTFS or ReFS"));
    }
    // SAFETY: a list's header gives its whole size.
    Ok(unsafe { std::slice::from_raw_parts(list.cast::<u8>(), (*list).AclSize.into()) }.to_vec())
}

/// Windows passes the change on to all beneath a directory. The handle needs `WRITE_DAC`.
pub fn set_list(file: &impl AsRawHandle, list: &[u8], is_protected: bool) -> io::Result<()> {
    let aligned: Vec<u32> = list.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let inheritance = if is_protected {
        PROTECTED_DACL_SECURITY_INFORMATION
    } else {
        UNPROTECTED_DACL_SECURITY_INFORMATION
    };
    let (what, no_sid) = (DACL_SECURITY_INFORMATION | inheritance, null_mut());
    // SAFETY: the list is one that Windows made, or that `dacl::replace` made of one.
    check_code(unsafe {
        SetSecurityInfo(
            file.as_raw_handle(),
            SE_FILE_OBJECT,
            what,
            no_sid,
            no_sid,
            aligned.as_ptr().cast(),
            null(),
        )
    })
}

/// A descriptor by which the user owns an object, and nobody else can use it.
pub struct UserOnly(Local);

impl UserOnly {
    pub fn for_dir() -> io::Result<Self> {
        Self::new("OICI")
    }

    pub fn for_pipe() -> io::Result<Self> {
        Self::new("")
    }

    fn new(inheritance: &str) -> io::Result<Self> {
        let user = Token::own()?.user()?.text()?;
        let text = wide(format!("O:{user}D:P(A;{inheritance};FA;;;{user})"));
        let mut descriptor = Local(null_mut());
        // SAFETY: the text ends with a NUL.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor.0,
                null_mut(),
            )
        })?;
        Ok(Self(descriptor))
    }

    /// They point into `self`.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let size = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: size, lpSecurityDescriptor: self.0.0, bInheritHandle: 0 }
    }

    pub fn apply(&self, file: &impl AsRawHandle) -> io::Result<()> {
        let (mut is_present, mut list, mut is_default) = (0, null_mut(), 0);
        // SAFETY: the list points into the descriptor, which is valid.
        let list = unsafe {
            check(GetSecurityDescriptorDacl(self.0.0, &mut is_present, &mut list, &mut is_default))?;
            copy(list)?
        };
        set_list(file, &list, true)
    }
}
