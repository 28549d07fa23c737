//! What a run is doing: a live display on a terminal, plain lines in a pipe, or JSON messages.
//!
//! Events only write to the buffer. A clock thread flushes it, so a fast run costs few system calls.

mod board;
mod closing;
mod json;
mod lines;

use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use terrane_plan::{Event, Observer};

use crate::Ui;
pub(crate) use board::Board;
pub(crate) use closing::totals;

const TICK: Duration = Duration::from_millis(80);

impl Observer for Ui {
    fn event(&self, event: &Event<'_>) {
        self.0.clock.call_once(|| self.start_clock());
        if self.0.progress_hidden.load(Ordering::Relaxed)
            && (self.is_stdout_reserved() || !matches!(event, Event::Recovering { .. }))
        {
            return;
        }
        let mut board = self.board();
        board.record(event, Instant::now());
        if self.is_json() {
            json::emit(self, event);
        } else if !(self.0.terminal.live && matches!(event, Event::Started { .. })) {
            let mut out = self.text();
            lines::write(&mut out, event, board.is_applying());
            self.print(&out.buf);
        }
        if matches!(event, Event::Recovering { .. }) {
            self.flush();
        }
    }
}

impl Ui {
    /// Leaves out progress from now on, as `-concise` does.
    pub fn hide_progress(&self) {
        self.0.progress_hidden.store(true, Ordering::Relaxed);
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.0.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the live display away, before the run's result is printed.
    pub(crate) fn end_progress(&self) {
        *self.board() = Board::default();
    }

    fn start_clock(&self) {
        let shared = Arc::downgrade(&self.0);
        thread::spawn(move || {
            loop {
                thread::sleep(TICK);
                let Some(shared) = shared.upgrade() else { break };
                Ui(shared).tick(Instant::now());
            }
        });
    }

    fn tick(&self, now: Instant) {
        let mut board = self.board();
        let mut out = self.text();
        if self.is_json() {
            board.overdue(now).into_iter().for_each(|step| json::emit_still(self, step, now));
        } else if self.0.terminal.live {
            board.draw(&mut out, now);
            self.screen().show_live(&out.buf);
        } else {
            board.overdue(now).into_iter().for_each(|step| lines::write_still(&mut out, step, now));
            self.print(&out.buf);
        }
        self.flush();
    }
}
