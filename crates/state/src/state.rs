//! Everything that one workspace remembers between runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use terrane_config::address::{InstanceAddr, Key, ProviderAddr, ProviderSource, ResourceAddr};
use terrane_value::Value;

use crate::{Object, UnknownFields};

/// Tells apart the deposed objects of one instance: eight hexadecimal digits.
pub type DeposedKey = Arc<str>;

/// Cloning shares the instances; the first change to a clone copies the map, but not the objects.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// Names the history that this state belongs to. Empty if it has never been stored.
    pub lineage: Arc<str>,
    /// Grows with each stored change. Only the code that stores states sets it.
    pub serial: u64,
    pub outputs: BTreeMap<Arc<str>, Output>,
    pub checks: Arc<[CheckResult]>,
    /// Creates whose outcome nobody knows: their objects may exist.
    pub pending: BTreeMap<InstanceAddr, Arc<Pending>>,
    pub(crate) instances: Arc<BTreeMap<InstanceAddr, Instance>>,
    pub(crate) unknown: UnknownFields,
    pub(crate) unknown_by_resource: Arc<BTreeMap<ResourceAddr, UnknownFields>>,
}

/// The objects at one address. There is always at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub provider: Arc<ProviderAddr>,
    pub current: Option<Arc<Object>>,
    pub deposed: BTreeMap<DeposedKey, Arc<Object>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// Wholly known, and without marks.
    pub value: Value,
    pub sensitive: bool,
    pub deprecated: Option<String>,
    pub unknown: UnknownFields,
}

/// A create that was sent, or about to be, and whose result is not in state.
#[derive(Clone, Debug, PartialEq)]
pub struct Pending {
    /// Also gives the resource type.
    pub addr: InstanceAddr,
    pub provider: Arc<ProviderAddr>,
    /// Attributes that help a person find the object, such as `name`. Never secrets.
    pub hints: BTreeMap<String, String>,
    /// Why the outcome is unknown. None while the call is under way, and so also when the run died.
    pub reason: Option<String>,
}

/// The outcome of the conditions on one block of the configuration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckResult {
    /// `resource`, `output`, `check` or `var`.
    pub object_kind: String,
    pub config_addr: String,
    pub status: CheckStatus,
    /// None where the block's instances are not known.
    pub objects: Option<Vec<CheckedObject>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckedObject {
    pub object_addr: String,
    pub status: CheckStatus,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failure_messages: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Pass,
    Fail,
    Error,
    #[serde(other)]
    Unknown,
}

impl Output {
    pub fn new(value: Value, sensitive: bool) -> Self {
        Self { value, sensitive, deprecated: None, unknown: UnknownFields::new() }
    }
}

impl Instance {
    /// The current object for `None`, else that deposed one.
    pub fn object(&self, deposed: Option<&DeposedKey>) -> Option<&Arc<Object>> {
        match deposed {
            None => self.current.as_ref(),
            Some(key) => self.deposed.get(key),
        }
    }

    /// The current object, then the deposed ones.
    pub fn objects(&self) -> impl Iterator<Item = (Option<&DeposedKey>, &Arc<Object>)> {
        let deposed = self.deposed.iter().map(|(key, object)| (Some(key), object));
        self.current.iter().map(|object| (None, object)).chain(deposed)
    }
}

pub fn new_deposed_key() -> DeposedKey {
    uuid::Uuid::new_v4().simple().to_string()[..8].into()
}

impl State {
    pub fn instances(&self) -> &BTreeMap<InstanceAddr, Instance> {
        &self.instances
    }

    pub fn instance(&self, addr: &InstanceAddr) -> Option<&Instance> {
        self.instances.get(addr)
    }

    pub fn current(&self, addr: &InstanceAddr) -> Option<&Arc<Object>> {
        self.instances.get(addr)?.current.as_ref()
    }

    /// The instances of one resource, in the order of their keys.
    pub fn resource<'a>(
        &'a self,
        addr: &ResourceAddr,
    ) -> impl Iterator<Item = (&'a InstanceAddr, &'a Instance)> + use<'a> {
        let first = addr.instance(Key::None);
        let from_first = self.instances.range(&first..);
        from_first.take_while(move |(next, _)| next.resource == first.resource && next.module == first.module)
    }

    /// Puts an instance with all its objects at an address, and gives back what was there.
    pub fn insert(&mut self, addr: InstanceAddr, instance: Instance) -> Option<Instance> {
        if instance.objects().next().is_none() {
            return self.remove(&addr);
        }
        Arc::make_mut(&mut self.instances).insert(addr, instance)
    }

    pub fn remove(&mut self, addr: &InstanceAddr) -> Option<Instance> {
        self.instances.get(addr)?;
        Arc::make_mut(&mut self.instances).remove(addr)
    }

    /// Each provider that an object needs, once.
    pub fn providers(&self) -> Vec<ProviderSource> {
        let sources: std::collections::BTreeSet<_> =
            self.instances.values().map(|instance| &instance.provider.source).collect();
        sources.into_iter().cloned().collect()
    }

    /// Whether this was read from a store, and not made up because the store held nothing.
    pub fn is_stored(&self) -> bool {
        !self.lineage.is_empty() || self.serial > 0
    }

    pub fn is_empty(&self) -> bool {
        self.instances.is_empty() && self.outputs.is_empty() && self.pending.is_empty()
    }

    /// Compares all but lineage and serial.
    pub fn same_content(&self, other: &Self) -> bool {
        self.unknown == other.unknown && self.diff(other).is_empty()
    }
}
