//! A plugin's operating-system process, which never outlives ours.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex, Once, OnceLock, Weak, mpsc};
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdout};
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use super::lock;
use super::output::Output;
use super::tether::Tether;

/// Room for the longest handshake line, which holds a certificate.
const MAX_FIRST_LINE: u64 = 16 << 10;
/// A socket's path holds about 100 bytes, and the folder and the plugin's file name need 40 of them.
const MAX_TEMP_PATH: usize = 60;
/// How long after its connection breaks a dying plugin may take to exit and to finish its last output.
pub const DYING: Duration = Duration::from_secs(2);

/// Without a terminal, a plugin gets its own process group, so that a CI runner's signal to our group cannot cut its
/// calls short. With one it must stay in ours, or a credential helper that prompts would be stopped for reading it.
static OWN_GROUP: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_err());

pub struct Process {
    pub output: Arc<Output>,
    exit: watch::Receiver<Option<String>>,
    stderr_closed: watch::Receiver<()>,
    _footprint: Arc<Footprint>,
}

/// What a plugin leaves on the machine, from before it starts until this is dropped.
struct Footprint {
    socket_folder: TempDir,
    pid: OnceLock<Pid>,
    tether: OnceLock<Tether>,
    /// The process is reaped only after this is dropped, so `pid` cannot come to name another one.
    _unreaped: mpsc::Sender<()>,
}

/// Every plugin of one launcher, including those that are still starting.
#[derive(Default)]
pub struct Roster(Mutex<RosterState>);

#[derive(Default)]
struct RosterState {
    footprints: Vec<Weak<Footprint>>,
    is_closed: bool,
}

impl Roster {
    fn enrol(&self, unreaped: mpsc::Sender<()>) -> io::Result<Arc<Footprint>> {
        let mut state = lock(&self.0);
        if state.is_closed {
            return Err(io::Error::other("terrane is exiting"));
        }
        let footprint = Arc::new(Footprint {
            socket_folder: socket_folder()?,
            pid: OnceLock::new(),
            tether: OnceLock::new(),
            _unreaped: unreaped,
        });
        state.footprints.push(Arc::downgrade(&footprint));
        Ok(footprint)
    }

    /// Lets no other plugin start, and has those that run end with this process at the latest.
    pub fn close(&self) {
        let mut state = lock(&self.0);
        state.is_closed = true;
        for footprint in state.footprints.iter().filter_map(Weak::upgrade) {
            // Killed now, a plugin would take the cores from our own exit. One that is making its socket can't wait.
            if footprint.tether.get().is_none() || std::fs::remove_dir_all(footprint.socket_folder.path()).is_err() {
                footprint.erase();
            }
        }
    }
}

impl Footprint {
    fn erase(&self) {
        // Both fail only when there is nothing left to end or remove.
        let kill = if *OWN_GROUP { rustix::process::kill_process_group } else { rustix::process::kill_process };
        let _ = self.pid.get().map(|pid| kill(*pid, Signal::KILL));
        let _ = std::fs::remove_dir_all(self.socket_folder.path());
    }
}

impl Drop for Footprint {
    fn drop(&mut self) {
        self.erase();
    }
}

impl Process {
    /// Starts the plugin. The receiver gets the first line of its standard output, which is empty if there is none.
    /// `command` may block: it runs on the plugin's own thread, as does all else up to the start.
    pub async fn spawn(
        command: impl FnOnce() -> io::Result<Command> + Send + 'static,
        output: Output,
        roster: Arc<Roster>,
    ) -> io::Result<(Self, oneshot::Receiver<String>)> {
        let (unreaped, released) = mpsc::channel();
        let (report_start, started) = oneshot::channel();
        let (report_exit, exit) = watch::channel(None);
        let start = move || run(command()?, roster.enrol(unreaped)?);
        // The kernel sends the death signal when the spawning *thread* ends, so that thread stays with the child.
        std::thread::Builder::new().name("plugin".into()).spawn(move || match start() {
            Ok((mut child, footprint)) => {
                let pipes = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
                if report_start.send(Ok((footprint, pipes))).is_ok() {
                    report_exit.send_replace(Some(wait_without_reaping(&child)));
                    let _ = released.recv();
                }
                let _ = child.kill().and_then(|()| child.wait());
            }
            Err(error) => drop(report_start.send(Err(error))),
        })?;
        let (footprint, (stdout, stderr)) = started.await.map_err(io::Error::other)??;

        let (closing, stderr_closed) = watch::channel(());
        let process = Self { output: Arc::new(output), exit, stderr_closed, _footprint: footprint };
        let (output, stderr) = (process.output.clone(), ChildStderr::from_std(stderr)?);
        tokio::spawn(async move {
            output.drain(stderr).await;
            drop(closing);
        });
        let (send_line, first_line) = oneshot::channel();
        let (output, mut stdout) = (process.output.clone(), BufReader::new(ChildStdout::from_std(stdout)?));
        tokio::spawn(async move {
            let mut line = Vec::new();
            let _ = (&mut stdout).take(MAX_FIRST_LINE).read_until(b'\n', &mut line).await;
            let _ = send_line.send(String::from_utf8_lossy(&line).trim().to_owned());
            output.drain(stdout).await;
        });
        Ok((process, first_line))
    }

    pub fn has_exited(&self) -> bool {
        self.exit.borrow().is_some()
    }

    /// Waits for the process to end, and says how it did.
    pub async fn exited(&self) -> String {
        let mut exit = self.exit.clone();
        exit.wait_for(Option::is_some).await.ok().and_then(|how| how.clone()).unwrap_or_else(|| "ended".into())
    }

    /// How the plugin ended and what it last printed, unless it is still running after a short wait.
    pub async fn obituary(&self) -> Option<String> {
        let how = timeout(DYING, self.exited()).await.ok()?;
        // A child of the plugin may hold the pipe open.
        let _ = timeout(DYING, self.stderr_closed.clone().changed()).await;
        Some(format!("It {how}.{}", self.output.last_words()))
    }
}

/// A plugin takes eight descriptors, and the usual soft limit is 1,024. Children inherit the new one, so it is modest.
fn allow_many_files() {
    const ENOUGH: u64 = 16 << 10;
    let Rlimit { current, maximum } = rustix::process::getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(ENOUGH, |most| most.min(ENOUGH));
    if current.is_some_and(|current| current < wanted) {
        // If this is refused, a plugin that does not fit says so.
        let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

fn run(mut command: Command, footprint: Arc<Footprint>) -> io::Result<(Child, Arc<Footprint>)> {
    static FIRST_PLUGIN: Once = Once::new();
    FIRST_PLUGIN.call_once(allow_many_files);
    command.env("PLUGIN_UNIX_SOCKET_DIR", footprint.socket_folder.path());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    tie_to_this_process(&mut command);
    let child = command.spawn()?;
    let pid = *footprint.pid.get_or_init(|| Pid::from_child(&child));
    // Without one, the plugin is killed before we exit.
    let _ = Tether::to(pid, *OWN_GROUP).map(|tether| footprint.tether.set(tether));
    Ok((child, footprint))
}

/// A folder that only this user can enter, which is what protects the plugin's unencrypted socket.
fn socket_folder() -> io::Result<TempDir> {
    let usable = |path: &PathBuf| path.is_absolute() && path.as_os_str().len() <= MAX_TEMP_PATH;
    let parent = Some(std::env::temp_dir()).filter(usable).unwrap_or_else(|| Path::new("/tmp").into());
    tempfile::Builder::new().prefix("terrane-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// Shields a child from Ctrl-C, so that its work can finish, and has it killed if the thread that spawns it dies.
#[allow(unsafe_code)]
pub fn tie_to_this_process(command: &mut Command) {
    if *OWN_GROUP {
        command.process_group(0);
    }
    let parent = rustix::process::getpid();
    let prepare = move || {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
        #[cfg(any(target_os = "linux", target_os = "freebsd"))]
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // The parent may have died before the death signal was set.
        if rustix::process::getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
    };
    // SAFETY: `prepare` only makes system calls that are safe between fork and exec, and allocates nothing.
    unsafe { command.pre_exec(prepare) };
}

fn wait_without_reaping(child: &Child) -> String {
    let wait =
        || rustix::process::waitid(WaitId::Pid(Pid::from_child(child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    let status = rustix::io::retry_on_intr(wait).ok().flatten();
    match status.map(|status| (status.exit_status(), status.terminating_signal())) {
        Some((Some(code), _)) => format!("exited with status {code}"),
        Some((_, Some(libc::SIGKILL))) => "was killed by signal 9, as happens when memory runs out".into(),
        Some((_, Some(signal))) => format!("was killed by signal {signal}"),
        _ => "ended".into(),
    }
}
