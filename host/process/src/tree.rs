//! Keeping hold of every process that a command starts, and killing them.

use std::{fs, io};

use rustix::process::{
    Pid, Signal, WaitOptions, getpgid, getpgrp, getpid, kill_process, kill_process_group, setsid, wait,
};

use crate::Ending;

/// Makes this process the parent of any descendant whose own parent dies.
pub(crate) fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(getpid()))?;
    Ok(())
}

/// Run in the command before it starts. In a session of its own it has no terminal to prompt on, and can
/// join no process group but its descendants'.
pub(crate) fn detach() -> io::Result<()> {
    setsid()?;
    #[cfg(target_os = "linux")]
    {
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // What the host itself inherited open must not reach the command.
        // SAFETY: this only sets a flag on descriptors.
        #[allow(unsafe_code)]
        unsafe {
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC)
        };
    }
    Ok(())
}

/// Reaps the children that have died, and says how `command` ended if it is among them.
pub(crate) fn reap(command: Pid) -> Option<Ending> {
    let mut dead = std::iter::from_fn(|| wait(WaitOptions::NOHANG).ok().flatten());
    let (_, status) = dead.find(|(pid, _)| *pid == command)?;
    // Where orphans cannot be adopted, the group is the only hold on them.
    if cfg!(not(target_os = "linux")) {
        let _ = kill_process_group(command, Signal::KILL);
    }
    status.exit_status().map(Ending::Exited).or(status.terminating_signal().map(Ending::Signalled))
}

/// Returns once no descendant is left. Each death hands that process's children to this one.
pub(crate) fn kill_descendants() {
    loop {
        // A child keeps its id and its group's until it is reaped, so neither can name a stranger.
        for child in children() {
            if let Some(group) = getpgid(Some(child)).ok().filter(|group| *group != getpgrp()) {
                let _ = kill_process_group(group, Signal::KILL);
            }
            let _ = kill_process(child, Signal::KILL);
        }
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some(_)) => {}
                Ok(None) => break std::thread::sleep(std::time::Duration::from_micros(200)),
                Err(_) => return,
            }
        }
    }
}

fn children() -> Vec<Pid> {
    let me = getpid().as_raw_nonzero().to_string();
    let pid = |text: &str| Pid::from_raw(text.parse().ok()?);
    if let Ok(list) = fs::read_to_string(format!("/proc/self/task/{me}/children")) {
        return list.split_whitespace().filter_map(pid).collect();
    }
    // Some kernels are built without that list.
    let child = |process: fs::DirEntry| {
        let stat = fs::read(process.path().join("stat")).ok()?;
        let is_child = String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)? == me;
        pid(process.file_name().to_str()?).filter(|_| is_child)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}
