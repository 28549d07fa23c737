//! Ctrl-C and SIGTERM. The first lets running calls finish; the second stops waiting for them.

use std::process;

use futures::StreamExt;
use terrane_view::Ui;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::os;
use crate::outcome::{Exit, Outcome, fail};

const FIRST: &str =
    "\nInterrupt received. Nothing new starts, and running calls may finish. Interrupt again to stop at once.\n";
const SECOND: &str = "\nTwo interrupts received. Saving what has finished, then stopping.\n";

#[derive(Clone, Default)]
pub struct Signals {
    /// Cancelled by the first signal.
    pub interrupt: CancellationToken,
    abandon: CancellationToken,
}

impl Signals {
    pub fn listen(runtime: &Handle, ui: Ui) -> Signals {
        let signals = Signals::default();
        let mut requests = {
            let _within = runtime.enter();
            os::stop_requests().expect("the system refused a signal handler")
        };
        let Signals { interrupt, abandon } = signals.clone();
        runtime.spawn(async move {
            for (token, message) in [(interrupt, FIRST), (abandon, SECOND)] {
                requests.next().await;
                token.cancel();
                ui.say(message);
                ui.flush();
            }
            // The way out if even saving hangs. The journal has what finished, and the lock frees itself.
            requests.next().await;
            process::exit(Exit::Failure as i32);
        });
        signals
    }

    /// Drops `work` at the second signal.
    pub async fn until_abandoned<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.abandon.run_until_cancelled(work).await
    }

    /// Drops `work` at the first signal. It is for waits that leave nothing half done.
    pub async fn until_interrupted<T>(&self, work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
        self.interrupt.run_until_cancelled(work).await.unwrap_or_else(interrupted)
    }
}

pub fn interrupted<T>() -> Outcome<T> {
    fail("Interrupted", "The command was stopped before it had finished.")
}
