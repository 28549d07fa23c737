//! The values inside one instance of a module. Each is computed once, and shared by all who refer to it.

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_config::address::{InstanceAddr, Key, ModuleAddr, Resource};
use terrane_value::Value;

use super::{Each, Expansion};
use crate::graph::{Graph, ModuleId, NodeId};

pub(crate) struct ModuleInstance {
    pub addr: ModuleAddr,
    pub module: ModuleId,
    /// What `count` and `each` mean in the call that made this instance.
    pub each: Each,
    /// The resources that have planned changes.
    pub changed: RefCell<FxHashSet<NodeId>>,
    parent: Weak<ModuleInstance>,
    first_node: NodeId,
    values: RefCell<Vec<Option<Value>>>,
    calls: RefCell<FxHashMap<ModuleId, Rc<Call>>>,
}

/// The instances that one module block makes in one instance of its own module.
pub(super) struct Call {
    pub expansion: Expansion,
    /// In the order of their keys.
    pub instances: Vec<Rc<ModuleInstance>>,
    pub whole: OnceCell<Value>,
}

impl Call {
    pub fn instance(&self, key: &Key) -> Option<&Rc<ModuleInstance>> {
        self.instances.binary_search_by_key(key, |instance| instance.each.key()).ok().map(|at| &self.instances[at])
    }
}

impl ModuleInstance {
    pub fn new(
        graph: &Graph<'_>,
        module: ModuleId,
        addr: ModuleAddr,
        parent: Option<&Rc<Self>>,
        each: Each,
    ) -> Rc<Self> {
        let nodes = &graph.modules[module];
        Rc::new(Self {
            addr,
            module,
            each,
            changed: RefCell::default(),
            parent: parent.map(Rc::downgrade).unwrap_or_default(),
            first_node: nodes.expand,
            values: RefCell::new(vec![None; nodes.done - nodes.expand]),
            calls: RefCell::default(),
        })
    }

    pub fn parent(&self) -> Option<Rc<Self>> {
        self.parent.upgrade()
    }

    pub fn value(&self, node: NodeId) -> Option<Value> {
        self.values.borrow()[node - self.first_node].clone()
    }

    pub fn set(&self, node: NodeId, value: Value) {
        self.values.borrow_mut()[node - self.first_node] = Some(value);
    }

    pub(super) fn call(&self, child: ModuleId) -> Option<Rc<Call>> {
        self.calls.borrow().get(&child).cloned()
    }

    pub(super) fn set_call(&self, child: ModuleId, call: Call) {
        self.calls.borrow_mut().insert(child, Rc::new(call));
    }

    pub fn instance_addr(&self, resource: &Resource, key: Key) -> InstanceAddr {
        InstanceAddr { module: self.addr.clone(), resource: resource.clone(), key }
    }

    /// The address of something in this instance, such as `var.name`.
    pub fn qualify(&self, name: std::fmt::Arguments<'_>) -> String {
        if self.addr.is_root() { name.to_string() } else { format!("{}.{name}", self.addr) }
    }
}
