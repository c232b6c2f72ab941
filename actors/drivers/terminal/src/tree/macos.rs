//! Processes, as libproc and sysctl describe them.

use std::mem::MaybeUninit;

use super::Process;

/// More than the system allows.
const PROCESSES_MAX: usize = 1 << 16;
const ARGUMENT_BYTES_MAX: usize = 1 << 20;

/// Start times count from the epoch here, so they differ across boots by themselves.
pub fn boot() -> String {
    String::new()
}

pub fn pids() -> Vec<u32> {
    let mut pids = vec![0_u32; PROCESSES_MAX];
    let bytes = size_of_val(&pids[..]) as libc::c_int;
    // SAFETY: The buffer is as long as the call is told.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), bytes) };
    pids.truncate(usize::try_from(count).unwrap_or(0));
    pids
}

pub fn process(pid: u32) -> Option<Process> {
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::uninit();
    let (id, bytes) = (pid.cast_signed(), size_of::<libc::proc_bsdinfo>() as libc::c_int);
    // SAFETY: The buffer is as long as the call is told, and is read only if all of it was filled.
    let (info, session) = unsafe {
        if libc::proc_pidinfo(id, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), bytes)
            != bytes
        {
            return None;
        }
        (info.assume_init(), libc::getsid(id))
    };
    Some(Process {
        pid,
        parent: info.pbi_ppid,
        session: u32::try_from(session).ok()?,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        is_zombie: info.pbi_status == libc::SZOMB,
    })
}

/// Each ends in a zero byte. The environment follows them.
pub fn arguments(pid: u32) -> Vec<u8> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.cast_signed()];
    let mut buffer = vec![0_u8; ARGUMENT_BYTES_MAX];
    let (start, mut length) = (buffer.as_mut_ptr().cast(), buffer.len());
    // SAFETY: Both buffers are as long as the call is told, and nothing is set.
    let status =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, start, &mut length, std::ptr::null_mut(), 0) };
    buffer.truncate(if status == 0 { length } else { 0 });
    // Their count, the program's path and some padding come first.
    let after_count = buffer.into_iter().skip(size_of::<libc::c_int>());
    after_count.skip_while(|byte| *byte != 0).skip_while(|byte| *byte == 0).collect()
}

/// Each variable ends in a zero byte. The arguments come before them.
pub fn environment(pid: u32) -> Vec<u8> {
    arguments(pid)
}
