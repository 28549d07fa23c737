//! Has the kernel kill a plugin when this process ends, however it does.
//!
//! The parent-death signal reaches only our own child, which may be a script that runs the real plugin. This reaches
//! the child's whole process group.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::process::Pid;

/// Pipes that carry nothing, with SIGKILL as the I/O signal of both ends. That signal is sent when input or output
/// becomes possible (`F_SETSIG` in fcntl(2)), and whichever end is closed first makes the other one ready.
pub struct Tether {
    /// There are two, because a process that is being forked can miss the first signal.
    _pipes: [[OwnedFd; 2]; 2],
}

impl Tether {
    #[allow(unsafe_code)]
    pub fn to(plugin: Pid, leads_group: bool) -> io::Result<Self> {
        /// Linux's number, which the `libc` crate lacks.
        const F_SETSIG: libc::c_int = 10;

        if !cfg!(target_os = "linux") {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let pipe = || io::pipe().map(|(reader, writer)| [OwnedFd::from(reader), writer.into()]);
        let pipes = [pipe()?, pipe()?];
        let owner = if leads_group { -plugin.as_raw_pid() } else { plugin.as_raw_pid() };
        for end in pipes.as_flattened() {
            for (command, argument) in
                [(libc::F_SETOWN, owner), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)]
            {
                // SAFETY: the descriptor is open, and each of these commands takes one integer.
                if unsafe { libc::fcntl(end.as_raw_fd(), command, argument) } == -1 {
                    return Err(io::Error::last_os_error());
                }
            }
        }
        Ok(Self { _pipes: pipes })
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, Stdio};
    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn closing_it_kills_a_script_and_even_what_the_script_is_just_starting() {
        for delay in 0..500 {
            let mut script = Command::new("sh");
            script.args(["-c", "(echo started; (sleep 5; echo survived); exit); exit"]);
            let mut script = script.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
            let tether = Tether::to(Pid::from_child(&script), true).unwrap();
            let mut printed = BufReader::new(script.stdout.take().unwrap()).lines().map(Result::unwrap);
            assert_eq!(printed.next().as_deref(), Some("started"));
            // Sleeping is too coarse to meet the fork.
            let start = Instant::now();
            while start.elapsed() < Duration::from_micros(delay % 100) {}
            drop(tether);
            assert_eq!((printed.next(), script.wait().unwrap().signal()), (None, Some(libc::SIGKILL)));
        }
    }
}
