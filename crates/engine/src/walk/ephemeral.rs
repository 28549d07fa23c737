//! Ephemeral resources: opened by each phase that needs them, renewed while it runs, and closed at its end.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::SystemTime;

use terrane_config::address::{InstanceAddr, ProviderAddr};
use terrane_plan::Operation;
use terrane_provider::Lease;
use terrane_value::{Marks, Value};
use tokio::sync::Notify;

use super::{Phase, Scope, Walk};
use crate::Outcome;
use crate::graph::NodeId;
use crate::subject::Subject;

#[derive(Default)]
pub(super) struct Open {
    leases: RefCell<Vec<Held>>,
    added: Notify,
}

#[derive(Clone)]
struct Held {
    node: NodeId,
    addr: InstanceAddr,
    provider: Arc<ProviderAddr>,
    /// For keeping its secrets out of messages.
    value: Value,
    lease: Lease,
}

impl Walk<'_> {
    pub async fn open(&self, id: NodeId, scope: Scope<'_>) -> Outcome<Value> {
        let subject = Subject::configured(id, scope)?;
        subject.preconditions(scope)?;
        let config = subject.decode(scope)?;
        let mut slot = subject.slot(0).await?;
        subject.validate(&mut slot, &config).await?;
        if self.phase == Phase::Plan && (!config.is_wholly_known() || self.waits_for_changes(id, scope.home)) {
            return Ok(Value::unknown(subject.schema.ty().clone()).with_marks(Marks::EPHEMERAL));
        }
        let (plain, timer) = (config.unmarked(), subject.start(Operation::Open, &Value::NULL));
        let open =
            async |provider: &dyn terrane_provider::Provider| provider.open_ephemeral(&subject.schema, &plain).await;
        let opened = timer.watch(subject.repeat(&mut slot, Operation::Open, open).await)?;
        let value = subject.marked_like(&config, &opened.value).with_marks(Marks::EPHEMERAL);
        timer.finish(&Value::NULL);
        let (addr, provider) = (subject.addr.clone(), subject.connection.addr.clone());
        self.open.leases.borrow_mut().push(Held {
            node: id,
            addr,
            provider,
            value: value.clone(),
            lease: opened.lease,
        });
        self.open.added.notify_one();
        subject.postconditions(scope, &value)?;
        Ok(value)
    }

    pub fn ephemeral_values(&self) -> Vec<Value> {
        self.open.leases.borrow().iter().map(|held| held.value.clone()).collect()
    }

    /// Keeps the open resources alive while `work` runs.
    pub async fn renewing<T>(&self, work: impl Future<Output = T>) -> T {
        // The cooperative budget would make a long run of ready steps yield to nobody, over and over.
        let work = tokio::task::unconstrained(work);
        tokio::select! {
            biased;
            result = work => result,
            never = self.renew_when_due() => never,
        }
    }

    async fn renew_when_due<T>(&self) -> T {
        loop {
            let leases = self
                .open
                .leases
                .borrow()
                .iter()
                .enumerate()
                .filter_map(|(at, held)| Some((held.lease.renew_at?, at)))
                .min();
            let Some((due, at)) = leases else {
                self.open.added.notified().await;
                continue;
            };
            let wait = due.duration_since(SystemTime::now()).unwrap_or_default();
            if tokio::time::timeout(wait, self.open.added.notified()).await.is_err() {
                let held = self.open.leases.borrow()[at].clone();
                let lease = self.renew(&held).await.unwrap_or(Lease { renew_at: None, ..held.lease });
                self.open.leases.borrow_mut()[at].lease = lease;
            }
        }
    }

    async fn renew(&self, held: &Held) -> Outcome<Lease> {
        let subject = Subject::stored(self, &held.addr, None, &held.provider, Some(held.node))?;
        let timer = subject.start(Operation::Renew, &Value::NULL);
        let reply = subject.call(async |provider| provider.renew_ephemeral(&subject.schema, &held.lease).await).await;
        let lease = timer.watch(subject.accept(reply))?;
        timer.finish(&Value::NULL);
        Ok(lease)
    }

    /// Closes them in reverse, since a later one may be using an earlier one.
    pub async fn close_ephemerals(&self) {
        let leases = self.open.leases.borrow().clone();
        for held in leases.iter().rev() {
            let Ok(subject) = Subject::stored(self, &held.addr, None, &held.provider, Some(held.node)) else {
                continue;
            };
            let timer = subject.start(Operation::Close, &Value::NULL);
            let problems = subject.connection.current().close_ephemeral(&subject.schema, &held.lease).await;
            if timer.watch(subject.report(&problems)).is_ok() {
                timer.finish(&Value::NULL);
            }
        }
        self.open.leases.take();
    }
}
