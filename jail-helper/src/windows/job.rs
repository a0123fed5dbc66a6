//! The job that holds a jailed process and all that it starts. They end when its last handle closes.

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::SystemServices::JOB_OBJECT_UILIMIT_ALL;
use windows_sys::Win32::System::Threading::*;

use super::win32::{check, own};
use crate::container::Blueprint;

/// Neither of the flags that would let a process break away is among these.
const LIMITS: u32 = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    | JOB_OBJECT_LIMIT_ACTIVE_PROCESS
    | JOB_OBJECT_LIMIT_JOB_MEMORY
    | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
const MAX_LISTED: usize = 1024;

#[repr(C)]
struct ProcessIds {
    assigned: u32,
    listed: u32,
    ids: [usize; MAX_LISTED],
}

pub struct Job(OwnedHandle);

impl Job {
    pub fn new(blueprint: &Blueprint) -> io::Result<Self> {
        // SAFETY: the call returns a new handle, which is not inheritable, or null.
        let job = Self(unsafe { own(CreateJobObjectW(null(), null())) }?);
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = LIMITS;
        limits.BasicLimitInformation.ActiveProcessLimit = blueprint.max_processes;
        limits.JobMemoryLimit = blueprint.max_memory_bytes as usize;
        job.set(JobObjectExtendedLimitInformation, &limits).map(|()| job)
    }

    /// Keeps it from the clipboard, other processes' windows and the system's settings.
    pub fn limit_desktop(&self) -> io::Result<()> {
        let limits = JOBOBJECT_BASIC_UI_RESTRICTIONS { UIRestrictionsClass: JOB_OBJECT_UILIMIT_ALL & 0xff };
        self.set(JobObjectBasicUIRestrictions, &limits)
    }

    pub fn limits_desktop(&self) -> bool {
        let limits = self.query(JobObjectBasicUIRestrictions, JOBOBJECT_BASIC_UI_RESTRICTIONS::default());
        limits.is_ok_and(|limits| limits.UIRestrictionsClass != 0)
    }

    pub fn has_limits_of(&self, blueprint: &Blueprint) -> bool {
        let limits =
            self.query(JobObjectExtendedLimitInformation, JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default());
        limits.is_ok_and(|limits| {
            limits.BasicLimitInformation.LimitFlags == LIMITS
                && limits.BasicLimitInformation.ActiveProcessLimit == blueprint.max_processes
                && limits.JobMemoryLimit as u64 == blueprint.max_memory_bytes
        })
    }

    pub fn holds(&self, process: BorrowedHandle) -> bool {
        is_in(process.as_raw_handle(), self.handle())
    }

    pub fn handle(&self) -> HANDLE {
        self.0.as_raw_handle()
    }

    pub fn end(&self) -> io::Result<()> {
        // SAFETY: the handle is open.
        check(unsafe { TerminateJobObject(self.handle(), 1) })
    }

    fn set<T>(&self, class: JOBOBJECTINFOCLASS, value: &T) -> io::Result<()> {
        // SAFETY: the value is passed with its size.
        check(unsafe {
            SetInformationJobObject(
                self.handle(),
                class,
                std::ptr::from_ref(value).cast(),
                size_of::<T>() as u32,
            )
        })
    }

    fn query<T>(&self, class: JOBOBJECTINFOCLASS, mut value: T) -> io::Result<T> {
        // SAFETY: the value is passed with its size, and each type used here holds only numbers.
        check(unsafe {
            QueryInformationJobObject(
                self.handle(),
                class,
                (&raw mut value).cast(),
                size_of::<T>() as u32,
                null_mut(),
            )
        })?;
        Ok(value)
    }

    /// That of its ended processes too.
    pub fn cpu_time(&self) -> Duration {
        let times = self
            .query(JobObjectBasicAccountingInformation, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default());
        let ticks = times.map_or(0, |times| (times.TotalUserTime + times.TotalKernelTime).unsigned_abs());
        Duration::from_micros(ticks / 10)
    }

    pub fn ids(&self) -> io::Result<Vec<u32>> {
        let list = self.query(
            JobObjectBasicProcessIdList,
            ProcessIds { assigned: 0, listed: 0, ids: [0; MAX_LISTED] },
        )?;
        Ok(list.ids.iter().take(list.listed as usize).map(|id| *id as u32).collect())
    }

    /// An id may have passed to another process since it was listed.
    pub fn member(&self, id: u32) -> Option<OwnedHandle> {
        let access = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ;
        // SAFETY: the call returns a new handle, or null.
        unsafe { own(OpenProcess(access, 0, id)) }.ok().filter(|process| self.holds(process.as_handle()))
    }
}

/// A null job stands for any.
pub fn is_in(process: HANDLE, job: HANDLE) -> bool {
    let mut is_in = 0;
    // SAFETY: a handle that is not open only fails the call.
    unsafe { IsProcessInJob(process, job, &mut is_in) != 0 && is_in != 0 }
}

pub fn memory_bytes(process: HANDLE) -> u64 {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    // SAFETY: the structure is passed with its size.
    unsafe { K32GetProcessMemoryInfo(process, &mut counters, size_of::<PROCESS_MEMORY_COUNTERS>() as u32) };
    counters.WorkingSetSize as u64
}
