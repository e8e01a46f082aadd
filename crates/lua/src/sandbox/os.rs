//! What the sandbox asks of the operating system.
#![allow(unsafe_code)]

use std::os::fd::RawFd;
use std::time::Duration;
use std::{env, fs, io};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Closes what the parent was itself given without close-on-exec, by a shell or a service manager.
pub(super) fn close_inherited_descriptors() {
    let open: Vec<RawFd> = match fs::read_dir("/dev/fd") {
        Ok(entries) => entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect(),
        Err(_) => (0..1024).collect(),
    };
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > libc::STDERR_FILENO) {
        // SAFETY: Rust opens everything close-on-exec, so nothing in this process owns a descriptor that
        // lacks the flag.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == 0 {
                libc::close(descriptor);
            }
        }
    }
}

/// Gives up opening files and sockets, and starting processes or threads, for good.
pub(super) fn confine() -> io::Result<()> {
    env::set_current_dir("/")?;
    for resource in [Resource::Nofile, Resource::Fsize, Resource::Core, Resource::Nproc] {
        lower(resource, 0)?;
    }
    // Far above the limit on Lua's heap, as allocators reserve much that they never touch. macOS does not
    // enforce this one.
    #[cfg(target_os = "linux")]
    lower(Resource::As, 4 << 30)?;
    Ok(())
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).current.map_or(limit, |current| current.min(limit)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

/// The CPU time that this process has used. Unlike the clock, it does not depend on the machine's load.
pub(super) fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
