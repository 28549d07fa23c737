//! The operations under way, and the live display of them.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use terrane_config::address::InstanceAddr;
use terrane_plan::{Event, Operation, Recovery};
use terrane_state::DeposedKey;

use crate::names::{Elapsed, ObjectName, words};
use crate::text::{Style, Text, counted};

/// How often a pipe hears that an operation is still going.
const REMINDER: Duration = Duration::from_secs(10);
const SLOWEST_SHOWN: usize = 6;

type Key = (InstanceAddr, Option<DeposedKey>, Operation);

#[derive(Default)]
pub(crate) struct Board {
    running: FxHashMap<Key, Running>,
    /// Known only in an apply.
    total: Option<usize>,
    done: usize,
    failed: usize,
    retries: usize,
}

pub(super) struct Running {
    pub addr: InstanceAddr,
    pub deposed: Option<DeposedKey>,
    pub operation: Operation,
    pub id: Option<String>,
    pub since: Instant,
    reminders: u32,
    attempt: u32,
}

impl Board {
    pub fn is_applying(&self) -> bool {
        self.total.is_some()
    }

    pub fn record(&mut self, event: &Event<'_>, now: Instant) {
        let key =
            |addr: &InstanceAddr, deposed: Option<&DeposedKey>, operation| (addr.clone(), deposed.cloned(), operation);
        match *event {
            Event::Applying { operations } => *self = Board { total: Some(operations), ..Board::default() },
            Event::Started { addr, deposed, operation, id } => {
                let id = id.map(|(name, value)| format!("{name}={value}"));
                let step = Running {
                    addr: addr.clone(),
                    deposed: deposed.cloned(),
                    operation,
                    id,
                    since: now,
                    reminders: 0,
                    attempt: 1,
                };
                self.running.insert(key(addr, deposed, operation), step);
            }
            Event::Finished { addr, deposed, operation, .. } => {
                self.running.remove(&key(addr, deposed, operation));
                self.done += usize::from(!matches!(operation, Operation::Open | Operation::Renew | Operation::Close));
            }
            Event::Failed { addr, deposed, operation, .. } => {
                self.running.remove(&key(addr, deposed, operation));
                self.failed += 1;
            }
            Event::Recovering { addr, deposed, operation, recovery, .. } => match recovery {
                Recovery::Retry { attempt, .. } => {
                    self.retries += 1;
                    self.running.entry(key(addr, deposed, operation)).and_modify(|step| step.attempt = attempt);
                }
                Recovery::Wait | Recovery::TurnAround | Recovery::FallBack => {
                    _ = self.running.remove(&key(addr, deposed, operation))
                }
                Recovery::AlreadyGone | Recovery::CreateAgain | Recovery::Restart => {}
            },
            Event::Provisioning { .. } | Event::ProvisionerOutput { .. } | Event::Provisioned { .. } => {}
        }
    }

    /// The operations that are due a "Still creating..." line, oldest first.
    pub(super) fn overdue(&mut self, now: Instant) -> Vec<&Running> {
        let mut due = Vec::new();
        for step in self.running.values_mut().filter(|step| step.operation != Operation::Refresh) {
            if now - step.since >= REMINDER * (step.reminders + 1) {
                step.reminders += 1;
                due.push(&*step);
            }
        }
        due.sort_by_key(|step| step.since);
        due
    }

    /// Draws nothing while nothing runs, so the display is never over a prompt.
    pub(super) fn draw(&self, out: &mut Text, now: Instant) {
        if self.running.is_empty() {
            return;
        }
        let mut slowest: Vec<_> = self.running.values().collect();
        slowest.sort_by_key(|step| (step.since, &step.addr));
        out.push("\n").paint(Style::Bold, if self.is_applying() { "Applying: " } else { "Planning: " });
        out.put(format_args!("{} done, {} running", self.done, slowest.len()));
        if let Some(total) = self.total {
            out.put(format_args!(", {} waiting", total.saturating_sub(self.done + self.failed + slowest.len())));
        }
        if self.failed > 0 {
            out.push(", ").paint(Style::Red, format_args!("{} failed", self.failed));
        }
        if self.retries > 0 {
            out.push(", ").paint(Style::Yellow, counted(self.retries, "retry"));
        }
        out.push("\n");
        for step in slowest.iter().take(SLOWEST_SHOWN) {
            out.paint(Style::Grey, format_args!("{:>7}  ", Elapsed(now - step.since).to_string()));
            out.put(format_args!(
                "{}: {}...",
                ObjectName(&step.addr, step.deposed.as_ref()),
                words(step.operation).doing
            ));
            if step.attempt > 1 {
                out.paint(Style::Yellow, format_args!(" (attempt {})", step.attempt));
            }
            out.push("\n");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_counts_and_the_slowest_first() {
        let addrs: Vec<InstanceAddr> = ["a.slow", "a.quick", "a.done"].map(|addr| addr.parse().unwrap()).into();
        let (start, operation, deposed) = (Instant::now(), Operation::Create, None);
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut board = Board::default();
        board.record(&Event::Applying { operations: 5 }, start);
        for (addr, seconds) in addrs.iter().zip([0, 60, 61]) {
            board.record(&Event::Started { addr, deposed, operation, id: None }, at(seconds));
        }
        board.record(
            &Event::Finished { addr: &addrs[2], deposed, operation, id: None, elapsed: Duration::ZERO },
            at(61),
        );
        let recovery = Recovery::Retry { attempt: 2, delay: Duration::ZERO };
        board
            .record(&Event::Recovering { addr: &addrs[0], deposed, operation, recovery, class: "", cause: "" }, at(62));
        let mut out = Text::plain();
        board.draw(&mut out, at(65));
        insta::assert_snapshot!(out.buf.trim_start(), @r"
        Applying: 1 done, 2 running, 2 waiting, 1 retry
           1m5s  a.slow: Creating... (attempt 2)
             5s  a.quick: Creating...
        ");
        assert_eq!(board.overdue(at(10)).len(), 1);
        assert!(board.overdue(at(19)).is_empty());
    }
}
