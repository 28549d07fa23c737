//! A plan as the file holds it. These types are the format, so changing one means raising its version.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use terrane_config::address::ProviderAddr;
use terrane_state::{CheckResult, DeposedKey, State};
use terrane_value::Name;

use super::values::{StoredPath, StoredValue, ValueReader, ValueWriter};
use super::{Error, damaged};
use crate::{Action, Change, Deferral, Deferred, Import, OutputChange, Plan, PlanMode, Reason, Vanished};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPlan {
    mode: PlanMode,
    timestamp: DateTime<Utc>,
    /// The state's own encoding would make these up for a state that was never stored.
    lineage: Name,
    serial: u64,
    variables: BTreeMap<Name, StoredValue>,
    ephemeral_variables: BTreeSet<Name>,
    targets: Vec<String>,
    excludes: Vec<String>,
    recover: bool,
    providers: Vec<String>,
    changes: Vec<StoredChange>,
    drift: Vec<StoredChange>,
    outputs: BTreeMap<Name, StoredOutput>,
    checks: Vec<CheckResult>,
    vanished: Vec<(String, Option<String>)>,
    deferrals: Vec<Deferral>,
    deferred: Vec<String>,
    settled: Vec<String>,
    errored: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredChange {
    addr: String,
    /// An index into the plan's providers.
    provider: usize,
    action: Action,
    before: StoredValue,
    after: StoredValue,
    #[serde(default, skip_serializing_if = "is_default")]
    extras: Extras,
}

/// What most changes lack.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Extras {
    #[serde(default, skip_serializing_if = "is_default")]
    previous_addr: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    deposed: Option<DeposedKey>,
    #[serde(default, skip_serializing_if = "is_default")]
    reason: Option<Reason>,
    #[serde(default, skip_serializing_if = "is_default")]
    replace_paths: Vec<StoredPath>,
    #[serde(default, skip_serializing_if = "is_default")]
    private: String,
    #[serde(default, skip_serializing_if = "is_default")]
    import: Option<StoredImport>,
    #[serde(default, skip_serializing_if = "is_default")]
    generated_config: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    may_turn_around: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    vanished: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredImport {
    Id(String),
    Identity(StoredValue),
}

#[derive(Serialize, Deserialize)]
struct StoredOutput {
    action: Action,
    before: StoredValue,
    after: StoredValue,
    sensitive: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn texts<T: Display>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

fn parse<T: FromStr>(text: &str) -> Result<T, Error> {
    text.parse().map_err(|_| damaged(format!("{text:?} is not an address")))
}

fn parse_all<T: FromStr>(texts: &[String]) -> Result<Vec<T>, Error> {
    texts.iter().map(|text| parse(text)).collect()
}

impl StoredPlan {
    pub fn new(plan: &Plan, values: &mut ValueWriter) -> Result<StoredPlan, Error> {
        let providers: BTreeSet<_> = plan.changes.iter().chain(&plan.drift).map(|change| &change.provider).collect();
        let providers = Vec::from_iter(providers);
        let mut store = |changes: &[Change]| -> Result<_, Error> {
            let number = |change: &Change| providers.partition_point(|provider| **provider < change.provider);
            changes.iter().map(|change| StoredChange::new(change, number(change), values)).collect()
        };
        let (changes, drift) = (store(&plan.changes)?, store(&plan.drift)?);
        let mut outputs = BTreeMap::new();
        for (name, OutputChange { action, before, after, sensitive }) in &plan.outputs {
            let (before, after) = (values.value(before)?, values.value(after)?);
            outputs.insert(name.clone(), StoredOutput { action: *action, before, after, sensitive: *sensitive });
        }
        let variables = plan.variables.iter().filter(|(name, _)| !plan.ephemeral_variables.contains(*name));
        Ok(StoredPlan {
            mode: plan.mode,
            timestamp: plan.timestamp,
            lineage: plan.prior_state.lineage.clone(),
            serial: plan.prior_state.serial,
            variables: variables
                .map(|(name, value)| Ok((name.clone(), values.value(value)?)))
                .collect::<Result<_, Error>>()?,
            ephemeral_variables: plan.ephemeral_variables.clone(),
            targets: texts(&plan.targets),
            excludes: texts(&plan.excludes),
            recover: plan.recover,
            providers: texts(providers),
            changes,
            drift,
            outputs,
            checks: plan.checks.clone(),
            vanished: plan.vanished.iter().map(|it| (it.addr.to_string(), it.message.clone())).collect(),
            deferrals: plan.deferred.causes.clone(),
            deferred: texts(&plan.deferred.resources),
            settled: texts(&plan.deferred.settled),
            errored: plan.errored,
        })
    }

    pub fn into_plan(self, mut prior_state: State, values: &ValueReader) -> Result<Plan, Error> {
        (prior_state.lineage, prior_state.serial) = (self.lineage, self.serial);
        let providers = parse_all(&self.providers)?;
        let restore = |changes: Vec<StoredChange>| -> Result<_, Error> {
            changes.into_iter().map(|change| change.into_change(&providers, values)).collect()
        };
        let outputs = self.outputs.into_iter().map(|(name, StoredOutput { action, before, after, sensitive })| {
            Ok((name, OutputChange { action, before: values.value(&before)?, after: values.value(&after)?, sensitive }))
        });
        let variables = self.variables.into_iter().map(|(name, value)| Ok((name, values.value(&value)?)));
        let vanished = self.vanished.into_iter().map(|(addr, message)| Ok(Vanished { addr: parse(&addr)?, message }));
        Ok(Plan {
            mode: self.mode,
            timestamp: self.timestamp,
            variables: variables.collect::<Result<_, Error>>()?,
            ephemeral_variables: self.ephemeral_variables,
            targets: parse_all(&self.targets)?,
            excludes: parse_all(&self.excludes)?,
            recover: self.recover,
            changes: restore(self.changes)?,
            drift: restore(self.drift)?,
            outputs: outputs.collect::<Result<_, Error>>()?,
            prior_state,
            checks: self.checks,
            vanished: vanished.collect::<Result<_, Error>>()?,
            deferred: Deferred {
                causes: self.deferrals,
                resources: parse_all(&self.deferred)?,
                settled: parse_all(&self.settled)?,
            },
            errored: self.errored,
        })
    }
}

impl StoredChange {
    fn new(change: &Change, provider: usize, values: &mut ValueWriter) -> Result<StoredChange, Error> {
        let before = values.value(&change.before)?;
        let after = if change.after == change.before { before.clone() } else { values.value(&change.after)? };
        let extras = Extras {
            previous_addr: change.previous_addr.as_ref().map(ToString::to_string),
            deposed: change.deposed.clone(),
            reason: change.reason,
            replace_paths: values.paths(&change.replace_paths)?,
            private: BASE64_STANDARD.encode(&change.private),
            import: match &change.import {
                None => None,
                Some(Import::Id(id)) => Some(StoredImport::Id(id.clone())),
                Some(Import::Identity(identity)) => Some(StoredImport::Identity(values.value(identity)?)),
            },
            generated_config: change.generated_config.clone(),
            may_turn_around: change.may_turn_around,
            vanished: change.vanished,
        };
        Ok(StoredChange { addr: change.addr.to_string(), provider, action: change.action, before, after, extras })
    }

    fn into_change(self, providers: &[ProviderAddr], values: &ValueReader) -> Result<Change, Error> {
        let extras = self.extras;
        let before = values.value(&self.before)?;
        Ok(Change {
            addr: parse(&self.addr)?,
            previous_addr: extras.previous_addr.as_deref().map(parse).transpose()?,
            deposed: extras.deposed,
            provider: providers.get(self.provider).ok_or_else(|| damaged("a provider is missing"))?.clone(),
            action: self.action,
            reason: extras.reason,
            after: if self.after == self.before { before.clone() } else { values.value(&self.after)? },
            before,
            replace_paths: values.paths(&extras.replace_paths)?,
            private: BASE64_STANDARD.decode(extras.private).map_err(damaged)?,
            import: match extras.import {
                None => None,
                Some(StoredImport::Id(id)) => Some(Import::Id(id)),
                Some(StoredImport::Identity(identity)) => Some(Import::Identity(values.value(&identity)?)),
            },
            generated_config: extras.generated_config,
            may_turn_around: extras.may_turn_around,
            vanished: extras.vanished,
        })
    }
}
