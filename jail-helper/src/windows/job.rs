//! The job that holds a jailed process and all that it starts. They end when its last handle closes.

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS};
use windows_sys::Win32::System::Diagnostics::ToolHelp::*;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::SystemServices::JOB_OBJECT_UILIMIT_ALL;
use windows_sys::Win32::System::Threading::*;

use super::win32::{check, own};
use crate::Usage;
use crate::container::Blueprint;

/// Neither of the flags that would let a process break away is among these.
const LIMITS: u32 = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    | JOB_OBJECT_LIMIT_ACTIVE_PROCESS
    | JOB_OBJECT_LIMIT_JOB_MEMORY
    | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
const MAX_LISTED: usize = 1024;

// Win32 has no call that suspends a whole process. Only idle time depends on these.
#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    fn NtSuspendProcess(process: HANDLE) -> NTSTATUS;
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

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

    fn ids(&self) -> io::Result<Vec<u32>> {
        let list = self.query(
            JobObjectBasicProcessIdList,
            ProcessIds { assigned: 0, listed: 0, ids: [0; MAX_LISTED] },
        )?;
        Ok(list.ids.iter().take(list.listed as usize).map(|id| *id as u32).collect())
    }

    /// An id may have passed to another process since it was listed.
    fn member(&self, id: u32) -> Option<OwnedHandle> {
        let access = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | PROCESS_SUSPEND_RESUME;
        // SAFETY: the call returns a new handle, or null.
        unsafe { own(OpenProcess(access, 0, id)) }.ok().filter(|process| self.holds(process.as_handle()))
    }

    fn members(&self) -> Vec<OwnedHandle> {
        self.ids().unwrap_or_default().into_iter().filter_map(|id| self.member(id)).collect()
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

fn thread_count(ids: &[u32]) -> io::Result<u64> {
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    let mut count = 0;
    // SAFETY: the first call returns a new handle, and the entry states its size.
    unsafe {
        let snapshot = own(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0))?;
        let mut found = Process32FirstW(snapshot.as_raw_handle(), &mut entry);
        while found != 0 {
            count += if ids.contains(&entry.th32ProcessID) { entry.cntThreads.into() } else { 0 };
            found = Process32NextW(snapshot.as_raw_handle(), &mut entry);
        }
    }
    Ok(count)
}

/// A jailed process and those that it has started.
pub struct Group(pub(super) Arc<Job>);

impl Group {
    pub fn usage(&self) -> Usage {
        let job = &self.0;
        let ids = job.ids();
        let listed = ids.as_deref().unwrap_or_default();
        let members: Vec<_> = listed.iter().filter_map(|id| job.member(*id)).collect();
        let times =
            job.query(JobObjectBasicAccountingInformation, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default());
        let ticks = times.map_or(0, |times| (times.TotalUserTime + times.TotalKernelTime).unsigned_abs());
        Usage {
            memory_bytes: members.iter().map(|member| memory_bytes(member.as_raw_handle())).sum(),
            threads: thread_count(listed).unwrap_or(0),
            cpu: Duration::from_micros(ticks / 10),
            // Windows documents no way to list another process's open files.
            deleted_open_bytes: 0,
            is_hidden: ids.is_err() || members.len() < listed.len(),
        }
    }

    pub fn memory_bytes(&self) -> u64 {
        self.0.members().iter().map(|member| memory_bytes(member.as_raw_handle())).sum()
    }

    pub fn suspend(&self) {
        for member in self.0.members() {
            // SAFETY: the handle is open.
            unsafe { NtSuspendProcess(member.as_raw_handle()) };
        }
    }

    pub fn resume(&self) {
        for member in self.0.members() {
            // SAFETY: the handle is open.
            unsafe { NtResumeProcess(member.as_raw_handle()) };
        }
    }
}
