//! Waiting. The main thread serves the plugins while it waits, which saves two thread switches for each call.

use std::future::pending;
use std::pin::pin;
use std::sync::{Arc, Once};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

use futures::FutureExt;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::Notify;

pub struct Threads {
    foreground: Runtime,
    background: Arc<Runtime>,
    started: Once,
}

struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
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

    /// For signals, leases and all else that must go on while the main thread is busy. A command that never waits
    /// does without its thread.
    pub fn background(&self) -> &Handle {
        self.started.call_once(|| {
            let runtime = self.background.clone();
            let run = move || runtime.block_on(pending::<()>());
            thread::Builder::new().name("background".into()).spawn(run).expect("the system refused a thread");
        });
        self.background.handle()
    }

    /// Runs `work` on this thread. Its tasks, timers and sockets belong to the background. It is polled outside both
    /// runtimes, so it may call this again.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, woken) = (pin!(work), Arc::new(Woken(Notify::new())));
        let waker = Waker::from(woken.clone());
        let _within = self.background.enter();
        loop {
            if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return result;
            }
            self.background();
            match woken.0.notified().now_or_never() {
                // Work that only yields must not keep its own calls from being sent.
                Some(()) => self.foreground.block_on(tokio::task::yield_now()),
                None => self.foreground.block_on(woken.0.notified()),
            }
        }
    }

    /// Runs blocking `work` on another thread, so that the plugins are served meanwhile.
    pub fn beside<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let (send, result) = futures::channel::oneshot::channel();
        thread::scope(|scope| {
            scope.spawn(|| _ = send.send(work()));
            self.block_on(result).expect("the other thread panicked")
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_wait_inside_another_serves_the_foreground() {
        let threads = Threads::new();
        let inner = threads.block_on(async { threads.block_on(threads.foreground().spawn(async { 7 })) });
        assert_eq!(inner.unwrap(), 7);
    }

    #[test]
    fn work_that_only_yields_leaves_room_for_the_foreground() {
        let threads = Threads::new();
        let task = threads.foreground().spawn(async {});
        threads.block_on(async {
            for _ in 0..3 {
                tokio::task::yield_now().await;
            }
        });
        assert!(task.is_finished());
    }

    #[test]
    fn the_foreground_is_served_beside_blocking_work() {
        let (threads, (send, received)) = (Threads::new(), mpsc::channel());
        threads.foreground().spawn(async move { send.send(7) });
        assert_eq!(threads.beside(move || received.recv()), Ok(7));
    }
}
