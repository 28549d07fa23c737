//! Changes to a state, one at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_config::address::{InstanceAddr, ProviderAddr};

use crate::{CheckResult, DeposedKey, Instance, Object, Output, Pending, State};

/// In `Put` and `Remove`, a `deposed` of `None` means the current object.
#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    /// This settles no pending create: the object may be an old one, restored or refreshed.
    Put {
        addr: InstanceAddr,
        provider: Arc<ProviderAddr>,
        deposed: Option<DeposedKey>,
        object: Arc<Object>,
    },
    Remove {
        addr: InstanceAddr,
        deposed: Option<DeposedKey>,
    },
    /// The current object becomes deposed.
    Depose {
        addr: InstanceAddr,
        key: DeposedKey,
    },
    /// A deposed object becomes current again. Nothing happens if there is a current one.
    Restore {
        addr: InstanceAddr,
        key: DeposedKey,
    },
    /// A create is about to be sent. It is pending until a `Settle` follows.
    Creating(Arc<Pending>),
    /// The create that `Creating` named has ended, and may or may not have made an object.
    LeftPending {
        addr: InstanceAddr,
        reason: String,
    },
    /// No create is pending at this address any more.
    Settle {
        addr: InstanceAddr,
    },
    /// `None` removes the output.
    Output {
        name: Arc<str>,
        output: Option<Output>,
    },
    /// Replaces all check results.
    Checks(Arc<[CheckResult]>),
}

impl Record {
    /// The instance that this changes, if it changes one.
    pub fn addr(&self) -> Option<&InstanceAddr> {
        match self {
            Self::Put { addr, .. }
            | Self::Remove { addr, .. }
            | Self::Depose { addr, .. }
            | Self::Restore { addr, .. }
            | Self::LeftPending { addr, .. }
            | Self::Settle { addr } => Some(addr),
            Self::Creating(pending) => Some(&pending.addr),
            Self::Output { .. } | Self::Checks(_) => None,
        }
    }
}

impl State {
    pub fn apply(&mut self, record: &Record) {
        match record {
            Record::Put { addr, provider, deposed, object } => {
                let instance = Arc::make_mut(&mut self.instances).entry(addr.clone()).or_insert_with(|| Instance {
                    provider: provider.clone(),
                    current: None,
                    deposed: BTreeMap::new(),
                });
                instance.provider = provider.clone();
                if let Some(key) = deposed {
                    instance.deposed.insert(key.clone(), object.clone());
                } else {
                    instance.current = Some(object.clone());
                }
            }
            Record::Remove { addr, deposed } => self.edit(addr, |instance| match deposed {
                Some(key) => drop(instance.deposed.remove(key)),
                None => instance.current = None,
            }),
            Record::Depose { addr, key } => self.edit(addr, |instance| {
                instance.deposed.extend(instance.current.take().map(|object| (key.clone(), object)));
            }),
            Record::Restore { addr, key } => self.edit(addr, |instance| {
                if instance.current.is_none() {
                    instance.current = instance.deposed.remove(key);
                }
            }),
            Record::Creating(pending) => drop(self.pending.insert(pending.addr.clone(), pending.clone())),
            Record::LeftPending { addr, reason } => {
                if let Some(pending) = self.pending.get_mut(addr) {
                    Arc::make_mut(pending).reason = Some(reason.clone());
                }
            }
            Record::Settle { addr } => drop(self.pending.remove(addr)),
            Record::Output { name, output: Some(output) } => drop(self.outputs.insert(name.clone(), output.clone())),
            Record::Output { name, output: None } => drop(self.outputs.remove(name)),
            Record::Checks(checks) => self.checks = checks.clone(),
        }
    }

    fn edit(&mut self, addr: &InstanceAddr, change: impl FnOnce(&mut Instance)) {
        let instances = Arc::make_mut(&mut self.instances);
        if let Some(instance) = instances.get_mut(addr) {
            change(instance);
            if instance.objects().next().is_none() {
                instances.remove(addr);
            }
        }
    }

    /// The records that turn this state into `target`.
    pub fn diff(&self, target: &Self) -> Vec<Record> {
        let mut records = Vec::new();
        if !Arc::ptr_eq(&self.instances, &target.instances) {
            for (addr, old, new) in pairs(&self.instances, &target.instances) {
                diff_instance(addr, old, new, &mut records);
            }
        }
        records.extend(pairs(&self.pending, &target.pending).filter(|(_, old, new)| old != new).map(
            |(addr, _, new)| {
                new.map_or_else(|| Record::Settle { addr: addr.clone() }, |pending| Record::Creating(pending.clone()))
            },
        ));
        let outputs = pairs(&self.outputs, &target.outputs).filter(|(_, old, new)| old != new);
        records.extend(outputs.map(|(name, _, new)| Record::Output { name: name.clone(), output: new.cloned() }));
        if sorted_checks(&self.checks) != sorted_checks(&target.checks) {
            records.push(Record::Checks(target.checks.clone()));
        }
        records
    }
}

fn diff_instance(addr: &InstanceAddr, old: Option<&Instance>, new: Option<&Instance>, records: &mut Vec<Record>) {
    for (deposed, _) in old.into_iter().flat_map(Instance::objects) {
        if new.and_then(|new| new.object(deposed)).is_none() {
            records.push(Record::Remove { addr: addr.clone(), deposed: deposed.cloned() });
        }
    }
    let Some(new) = new else { return };
    for (deposed, object) in new.objects() {
        let before = old.filter(|old| old.provider == new.provider).and_then(|old| old.object(deposed));
        if !before.is_some_and(|before| Arc::ptr_eq(before, object) || before == object) {
            let (provider, object) = (new.provider.clone(), object.clone());
            records.push(Record::Put { addr: addr.clone(), provider, deposed: deposed.cloned(), object });
        }
    }
}

/// The peers write check results in no fixed order, so order is not a change.
fn sorted_checks(checks: &[CheckResult]) -> Vec<CheckResult> {
    let mut checks = checks.to_vec();
    checks.sort_by(|a, b| (&a.object_kind, &a.config_addr).cmp(&(&b.object_kind, &b.config_addr)));
    for objects in checks.iter_mut().filter_map(|check| check.objects.as_mut()) {
        objects.sort_by(|a, b| a.object_addr.cmp(&b.object_addr));
    }
    checks
}

/// Walks two maps side by side, giving each key once.
fn pairs<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    std::iter::from_fn(move || {
        let key = [old.peek(), new.peek()].into_iter().flatten().map(|(key, _)| *key).min()?;
        let before = old.next_if(|(next, _)| *next == key).map(|(_, value)| value);
        let after = new.next_if(|(next, _)| *next == key).map(|(_, value)| value);
        Some((key, before, after))
    })
}
