//! The thread that evaluates, and the one that goes on while it is busy or waits for the user.

use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::{Arc, Once};
use std::thread;

use tokio::runtime::{Builder, Handle, Runtime};

pub struct Threads {
    foreground: Runtime,
    background: Arc<Runtime>,
    started: Once,
}

impl Threads {
    pub fn new() -> Self {
        let runtime = || Builder::new_current_thread().enable_all().build().expect("the system refused a runtime");
        Self { foreground: runtime(), background: Arc::new(runtime()), started: Once::new() }
    }

    /// Its tasks run only while `block_on` waits.
    pub fn foreground(&self) -> &Handle {
        self.foreground.handle()
    }

    /// For signals, leases, the network and what plugins print. A command that never waits does without its thread.
    pub fn background(&self) -> &Handle {
        self.started.call_once(|| {
            let runtime = self.background.clone();
            let run = move || runtime.block_on(pending::<()>());
            thread::Builder::new().name("background".into()).spawn(run).expect("the system refused a thread");
        });
        self.background.handle()
    }

    /// Runs `work` on this thread. Its tasks, timers and sockets belong to the background.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        self.foreground.block_on(poll_fn(|context| {
            let _within = self.background.enter();
            let progress = work.as_mut().poll(context);
            if progress.is_pending() {
                self.background();
            }
            progress
        }))
    }
}
