//! Measures, suspends and resumes the processes of a job.

use std::collections::BTreeMap;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::ERROR_NO_MORE_FILES;
use windows_sys::Win32::System::Diagnostics::ToolHelp::*;
use windows_sys::Win32::System::Threading::*;

use super::job::{Job, memory_bytes};
use super::win32::{is_code, own};
use crate::Usage;

/// A thread may start another before its turn, but only a hostile one keeps ahead for this long.
const MAX_SUSPEND_ROUNDS: usize = 32;
/// Counting lists every thread on the machine, so a count serves for this long.
const COUNT_LIFETIME: Duration = Duration::from_secs(1);

/// A jailed process and those that it has started.
pub struct Group {
    job: Arc<Job>,
    /// By their ids, which the handles keep from being reused.
    suspended: Mutex<BTreeMap<u32, OwnedHandle>>,
    counted: Mutex<Option<(Instant, u64)>>,
}

impl Group {
    pub(super) fn new(job: Arc<Job>) -> Self {
        Self { job, suspended: Mutex::default(), counted: Mutex::default() }
    }

    pub fn usage(&self) -> Usage {
        let ids = self.job.ids();
        let listed = ids.as_deref().unwrap_or_default();
        let members: Vec<_> = listed.iter().filter_map(|id| self.job.member(*id)).collect();
        Usage {
            memory_bytes: members.iter().map(|member| memory_bytes(member.as_raw_handle())).sum(),
            threads: self.thread_count(listed),
            cpu: self.job.cpu_time(),
            // Windows documents no way to list another process's open files.
            deleted_open_bytes: 0,
            is_hidden: ids.is_err() || members.len() < listed.len(),
        }
    }

    fn thread_count(&self, processes: &[u32]) -> u64 {
        let mut counted = self.counted.lock().unwrap_or_else(PoisonError::into_inner);
        counted.take_if(|(when, _)| when.elapsed() > COUNT_LIFETIME);
        let count = || (Instant::now(), threads_of(processes).map_or(0, |threads| threads.len() as u64));
        counted.get_or_insert_with(count).1
    }

    pub fn memory_bytes(&self) -> u64 {
        let members = self.job.ids().into_iter().flatten().filter_map(|id| self.job.member(id));
        members.map(|member| memory_bytes(member.as_raw_handle())).sum()
    }

    /// Win32 suspends only single threads. Nobody watches a suspended job, so one that runs on is ended.
    pub fn suspend(&self) {
        let mut suspended = self.suspended();
        for _ in 0..MAX_SUSPEND_ROUNDS {
            let Ok(mut running) = self.job.ids().and_then(|ids| threads_of(&ids)) else { continue };
            running.retain(|id| !suspended.contains_key(id));
            if running.is_empty() {
                return;
            }
            suspended.extend(running.into_iter().filter_map(|id| Some((id, self.suspend_thread(id)?))));
        }
        let _ = self.job.end();
    }

    pub fn resume(&self) {
        for thread in std::mem::take(&mut *self.suspended()).into_values() {
            // SAFETY: the handle is open.
            unsafe { ResumeThread(thread.as_raw_handle()) };
        }
    }

    fn suspended(&self) -> MutexGuard<'_, BTreeMap<u32, OwnedHandle>> {
        self.suspended.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn suspend_thread(&self, id: u32) -> Option<OwnedHandle> {
        // SAFETY: the first call returns a new handle, or null.
        unsafe {
            let thread = own(OpenThread(THREAD_SUSPEND_RESUME | THREAD_QUERY_INFORMATION, 0, id)).ok()?;
            // The id may have passed to another process's thread since it was listed.
            self.job.member(GetProcessIdOfThread(thread.as_raw_handle()))?;
            // With this right, it fails only for a thread that is ending or is suspended already.
            SuspendThread(thread.as_raw_handle());
            Some(thread)
        }
    }
}

/// The ids of these processes' threads.
fn threads_of(processes: &[u32]) -> io::Result<Vec<u32>> {
    let blank = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    let (mut entry, mut threads) = (blank, Vec::new());
    // SAFETY: the first call returns a new handle, and the entry states its size anew for each call.
    unsafe {
        let snapshot = own(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        let mut found = Thread32First(snapshot.as_raw_handle(), &mut entry);
        while found != 0 {
            threads.extend(processes.contains(&entry.th32OwnerProcessID).then_some(entry.th32ThreadID));
            entry = blank;
            found = Thread32Next(snapshot.as_raw_handle(), &mut entry);
        }
        let end = io::Error::last_os_error();
        if is_code(&end, ERROR_NO_MORE_FILES) { Ok(threads) } else { Err(end) }
    }
}
