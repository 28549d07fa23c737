//! How many provider calls may be in flight, and which goes next.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use futures::channel::oneshot;
use rustc_hash::FxHashMap;
use terrane_plan::Operation;
use terrane_syntax::Name;
use tokio::time::Instant;

const FIRST_WINDOW: usize = 10;
const WIDEST_WINDOW: usize = 64;
/// A call that is quicker than this did not wait for a service, and more of them at once would not help.
const SERVICE_LATENCY: Duration = Duration::from_millis(20);
/// Calls that were in flight together fail together, and count as one signal.
const NARROWING_GAP: Duration = Duration::from_secs(1);

/// The higher goes first.
pub(crate) type Priority = u32;

/// A counting semaphore that admits by priority, then by arrival, and whose width can change.
pub(crate) struct Gate {
    width: Cell<usize>,
    inside: Cell<usize>,
    arrivals: Cell<u64>,
    waiting: RefCell<BTreeMap<Place, oneshot::Sender<()>>>,
}

type Place = (Reverse<Priority>, u64);

impl Gate {
    pub fn new(width: usize) -> Rc<Self> {
        Rc::new(Self { width: width.into(), inside: 0.into(), arrivals: 0.into(), waiting: RefCell::default() })
    }

    async fn enter(&self, priority: Priority) {
        if self.inside.get() < self.width.get() {
            self.inside.update(|inside| inside + 1);
            return;
        }
        let (admit, admitted) = oneshot::channel();
        let arrival = self.arrivals.replace(self.arrivals.get() + 1);
        self.waiting.borrow_mut().insert((Reverse(priority), arrival), admit);
        // The sender lives as long as the gate.
        let _ = admitted.await;
    }

    fn leave(&self) {
        self.inside.update(|inside| inside - 1);
        self.admit();
    }

    fn resize(&self, width: usize) {
        self.width.set(width);
        self.admit();
    }

    fn admit(&self) {
        while self.inside.get() < self.width.get() {
            let Some((_, admit)) = self.waiting.borrow_mut().pop_first() else { return };
            if admit.send(()).is_ok() {
                self.inside.update(|inside| inside + 1);
            }
        }
    }
}

/// The calls that one provider configuration may have in flight. It widens while that pays, and narrows on push-back.
pub(crate) struct Window {
    gate: Rc<Gate>,
    /// Bounds the creates that are named in the journal and not sent yet, since a crash leaves all of those in doubt.
    staging: Rc<Gate>,
    widest: usize,
    /// The quickest that each kind of call has been.
    best: RefCell<FxHashMap<(Name, Operation), Duration>>,
    /// Good calls since the last widening. It is counted only once something has failed, to widen slowly from then on.
    streak: Cell<Option<usize>>,
    narrowed: Cell<Option<Instant>>,
}

impl Window {
    /// `parallelism` is the user's figure for the whole run, and `limit` the one for this provider.
    pub fn new(parallelism: Option<usize>, limit: Option<usize>) -> Self {
        let widest = limit.unwrap_or(WIDEST_WINDOW.max(parallelism.unwrap_or(0)));
        Self {
            gate: Gate::new(parallelism.unwrap_or(FIRST_WINDOW).min(widest)),
            staging: Gate::new(WIDEST_WINDOW),
            widest,
            best: RefCell::default(),
            streak: Cell::new(None),
            narrowed: Cell::new(None),
        }
    }

    pub fn gate(&self) -> Rc<Gate> {
        self.gate.clone()
    }

    pub async fn stage(&self, priority: Priority) -> Slot {
        Slot::take([Some(self.staging.clone()), None, None], priority).await
    }

    pub fn succeeded(&self, type_name: &Name, operation: Operation, took: Duration) {
        if took < SERVICE_LATENCY {
            return;
        }
        let mut all_best = self.best.borrow_mut();
        let best = all_best.entry((type_name.clone(), operation)).or_insert(took);
        *best = took.min(*best);
        if took > *best * 2 || self.gate.waiting.borrow().is_empty() {
            return;
        }
        let width = self.gate.width.get();
        let growth = match self.streak.get() {
            None => 2,
            Some(streak) => {
                self.streak.set(Some((streak + 1) % width));
                usize::from(streak + 1 >= width)
            }
        };
        self.gate.resize((width + growth).min(self.widest));
    }

    /// Whether such calls have been seen to wait on the service.
    pub fn is_slow(&self, type_name: &Name, operation: Operation) -> bool {
        self.best.borrow().contains_key(&(type_name.clone(), operation))
    }

    pub fn failed(&self) {
        self.streak.set(Some(0));
    }

    /// The service is throttling or busy.
    pub fn pushed_back(&self) {
        if self.narrowed.get().is_none_or(|at| at.elapsed() >= NARROWING_GAP) {
            self.narrowed.set(Some(Instant::now()));
            self.gate.resize(self.gate.width.get().div_ceil(2));
        }
    }
}

/// Leave to call a provider: a place inside the gate of the resource type, of the provider, and of the run.
pub(crate) struct Slot {
    /// Always entered in this order, so that no two steps wait for each other.
    gates: [Option<Rc<Gate>>; 3],
    entered: usize,
    priority: Priority,
}

impl Slot {
    pub async fn take(gates: [Option<Rc<Gate>>; 3], priority: Priority) -> Self {
        let mut slot = Self { gates, entered: 0, priority };
        slot.enter(priority.saturating_mul(2)).await;
        slot
    }

    /// Lets others use the slot until `wait` is over. A step that has begun then goes ahead of its equals that have not.
    pub async fn lend<T>(&mut self, wait: impl Future<Output = T>) -> T {
        self.leave();
        let result = wait.await;
        self.enter(self.priority.saturating_mul(2).saturating_add(1)).await;
        result
    }

    async fn enter(&mut self, priority: Priority) {
        while let Some(gate) = self.gates.get(self.entered) {
            if let Some(gate) = gate {
                gate.enter(priority).await;
            }
            self.entered += 1;
        }
    }

    fn leave(&mut self) {
        let entered = std::mem::take(&mut self.entered);
        self.gates[..entered].iter().flatten().for_each(|gate| gate.leave());
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.leave();
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;

    /// Runs `calls` calls of one second each, and gives how long they took and the most that were in flight.
    async fn run(window: &Window, calls: usize) -> (u64, usize) {
        let (start, most) = (Instant::now(), Cell::new(0));
        join_all((0..calls).map(|_| async {
            let _slot = Slot::take([None, Some(window.gate()), None], 0).await;
            most.update(|most| most.max(window.gate.inside.get()));
            tokio::time::sleep(Duration::from_secs(1)).await;
            window.succeeded(&"thing".into(), Operation::Create, Duration::from_secs(1));
        }))
        .await;
        (start.elapsed().as_secs(), most.get())
    }

    #[tokio::test(start_paused = true)]
    async fn widens_while_calls_wait_on_the_service() {
        assert_eq!(run(&Window::new(None, None), 200).await, (5, 64));
    }

    #[tokio::test(start_paused = true)]
    async fn keeps_to_the_providers_limit() {
        assert_eq!(run(&Window::new(None, Some(4)), 12).await, (3, 4));
    }

    #[tokio::test(start_paused = true)]
    async fn halves_once_for_a_burst_of_push_back_and_then_widens_slowly() {
        let window = Window::new(None, None);
        for _ in 0..3 {
            window.failed();
            window.pushed_back();
        }
        assert_eq!(run(&window, 11).await, (2, 6));
    }

    #[tokio::test(start_paused = true)]
    async fn admits_the_highest_priority_first() {
        let (gate, order) = (Gate::new(1), RefCell::new(Vec::new()));
        let (gate, order) = (&gate, &order);
        join_all([0, 1, 5, 3].map(|priority| async move {
            let _slot = Slot::take([None, None, Some(gate.clone())], priority).await;
            order.borrow_mut().push(priority);
            tokio::time::sleep(Duration::from_secs(1)).await;
        }))
        .await;
        assert_eq!(*order.borrow(), [0, 5, 3, 1]);
    }
}
