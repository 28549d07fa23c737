//! Outputs that the last plan knew. Its apply keeps them, even where evaluating with more known would now differ.

use std::cell::{Cell, RefCell};

use chrono::{DateTime, Utc};
use rustc_hash::FxHashMap;
use terrane_config::address::ModuleAddr;
use terrane_value::Value;

use crate::graph::NodeId;

/// A plan is known by its timestamp.
type PlanId = Option<DateTime<Utc>>;

#[derive(Default)]
pub(crate) struct Promises {
    plan: Cell<PlanId>,
    outputs: RefCell<FxHashMap<(NodeId, ModuleAddr), Value>>,
}

impl Promises {
    pub(super) fn make(&self, plan: PlanId, output: NodeId, module: &ModuleAddr, value: &Value) {
        if self.plan.replace(plan) != plan {
            self.outputs.take();
        }
        self.outputs.borrow_mut().insert((output, module.clone()), value.clone());
    }

    pub(super) fn get(&self, plan: PlanId, output: NodeId, module: &ModuleAddr) -> Option<Value> {
        self.outputs.borrow().get(&(output, module.clone())).filter(|_| self.plan.get() == plan).cloned()
    }
}
