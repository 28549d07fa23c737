//! How many provider calls may be in flight, and which goes next.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::future::ready;
use std::rc::Rc;
use std::time::Duration;

use futures::channel::oneshot;
use rustc_hash::FxHashMap;
use terrane_plan::Operation;
use terrane_syntax::Name;
use tokio::time::Instant;

const FIRST_WINDOW: usize = 10;
const WIDEST_WINDOW: usize = 64;
/// A call that is quicker than this did not wait for a service, or not for one that is under strain.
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

    fn highest_waiting(&self) -> Option<Priority> {
        self.waiting.borrow().first_key_value().map(|((Reverse(priority), _), _)| *priority)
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
    /// The steps that have lent their slots for a short wait.
    lenders: Cell<usize>,
    widest: usize,
    has_limit: bool,
    /// Whether the last call that the provider should answer by itself was quick.
    answers_quickly: Cell<bool>,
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
            lenders: Cell::new(0),
            widest,
            has_limit: limit.is_some(),
            answers_quickly: Cell::new(false),
            best: RefCell::default(),
            streak: Cell::new(None),
            narrowed: Cell::new(None),
        }
    }

    pub fn gate(&self) -> Rc<Gate> {
        self.gate.clone()
    }

    /// Waits for the journal's sync before a create. Quick creates share one sync by lending their slots, but only so
    /// many, since a crash leaves them all in doubt. A slow one would wait a whole call to get its slot back.
    pub async fn before_create<T>(&self, slot: &mut Slot, type_name: &Name, sync: impl Future<Output = T>) -> T {
        let is_slow = self.best.borrow().contains_key(&(type_name.clone(), Operation::Create));
        if is_slow || !self.may_take_turns(slot) {
            return sync.await;
        }
        if self.has_room_to_lend() {
            return self.lend(slot, sync).await;
        }
        // Those that did lend came first.
        slot.lend(ready(sync.await)).await
    }

    /// Makes a call that the provider should answer by itself. The window is there to spare a service, so while no call
    /// has waited on one, these don't count against it: a deeper queue saves both processes many wake-ups.
    pub async fn local_call<T>(&self, slot: &mut Slot, call: impl Future<Output = T>) -> T {
        let is_free = self.answers_quickly.get() && self.best.borrow().is_empty();
        let timed = async {
            let started = Instant::now();
            let reply = call.await;
            self.answers_quickly.set(started.elapsed() < SERVICE_LATENCY);
            reply
        };
        let is_limited = self.has_limit || slot.has_limit();
        let lends = is_free && !is_limited && self.has_room_to_lend() && self.may_take_turns(slot);
        if lends { self.lend(slot, timed).await } else { timed.await }
    }

    /// The head of the longest chain keeps its slot, or lesser steps could fill the window with slow calls meanwhile.
    fn may_take_turns(&self, slot: &Slot) -> bool {
        self.gate.highest_waiting().is_some_and(|waiting| waiting >= slot.rank())
    }

    fn has_room_to_lend(&self) -> bool {
        self.lenders.get() + self.gate.width.get() < WIDEST_WINDOW
    }

    async fn lend<T>(&self, slot: &mut Slot, wait: impl Future<Output = T>) -> T {
        self.lenders.update(|lenders| lenders + 1);
        let result = slot.lend(wait).await;
        self.lenders.update(|lenders| lenders - 1);
        result
    }

    pub fn succeeded(&self, type_name: &Name, operation: Operation, took: Duration) {
        let has_room = if took < SERVICE_LATENCY {
            // Many data sources only compute, which says nothing about the service behind the resources.
            operation != Operation::Read && self.best.borrow().is_empty()
        } else {
            let mut all_best = self.best.borrow_mut();
            let best = all_best.entry((type_name.clone(), operation)).or_insert(took);
            *best = took.min(*best);
            took <= *best * 2
        };
        if !has_room || self.gate.highest_waiting().is_none() {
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
        slot.enter(slot.rank()).await;
        slot
    }

    /// Lets others use the slot until `wait` is over. A step that has begun then goes ahead of its equals that have
    /// not.
    pub async fn lend<T>(&mut self, wait: impl Future<Output = T>) -> T {
        self.leave();
        let result = wait.await;
        self.enter(self.rank().saturating_add(1)).await;
        result
    }

    /// Its place among those that have not begun.
    fn rank(&self) -> Priority {
        self.priority.saturating_mul(2)
    }

    /// Whether the user has limited the calls of this resource type, or of the run.
    fn has_limit(&self) -> bool {
        let [of_type, _, of_run] = &self.gates;
        of_type.is_some() || of_run.is_some()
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
    async fn quick_calls_widen_it_unless_they_read_data_sources() {
        for (operation, width) in [(Operation::Delete, 64), (Operation::Read, 10)] {
            let window = Window::new(None, None);
            join_all((0..200).map(|_| async {
                let _slot = Slot::take([None, Some(window.gate()), None], 0).await;
                tokio::time::sleep(Duration::from_millis(1)).await;
                window.succeeded(&"thing".into(), operation, Duration::from_millis(1));
            }))
            .await;
            assert_eq!(window.gate.width.get(), width);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn the_head_of_a_chain_is_sent_at_once_even_if_its_planning_ends_last() {
        let (window, start) = (&Window::new(None, None), Instant::now());
        window.answers_quickly.set(true);
        let sleep = |milliseconds| tokio::time::sleep(Duration::from_millis(milliseconds));
        let create = async |priority, planning| {
            let mut slot = Slot::take([None, Some(window.gate()), None], priority).await;
            window.local_call(&mut slot, async { sleep(planning).await }).await;
            window.before_create(&mut slot, &"thing".into(), sleep(1)).await;
            let sent = start.elapsed();
            sleep(1000).await;
            sent
        };
        let sent = join_all((0..100).map(|index| if index == 0 { create(5, 15) } else { create(1, 1) })).await;
        assert_eq!(sent[0], Duration::from_millis(16));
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

    /// The most local calls of this length that were in flight together.
    async fn most_local_calls(window: &Window, run_gate: Option<Rc<Gate>>, milliseconds: u64) -> usize {
        let (now, most) = (Cell::new(0), Cell::new(0));
        join_all((0..200).map(|_| async {
            let mut slot = Slot::take([None, Some(window.gate()), run_gate.clone()], 0).await;
            let call = async {
                now.update(|now| now + 1);
                most.update(|most| most.max(now.get()));
                tokio::time::sleep(Duration::from_millis(milliseconds)).await;
                now.update(|now| now - 1);
            };
            window.local_call(&mut slot, call).await;
        }))
        .await;
        most.get()
    }

    #[tokio::test(start_paused = true)]
    async fn only_quick_local_calls_without_a_limit_go_past_the_window() {
        assert_eq!(most_local_calls(&Window::new(None, None), None, 1).await, 64);
        assert_eq!(most_local_calls(&Window::new(None, None), None, 50).await, 10);
        assert_eq!(most_local_calls(&Window::new(None, Some(4)), None, 1).await, 4);
        assert_eq!(most_local_calls(&Window::new(Some(3), None), Some(Gate::new(3)), 1).await, 3);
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
