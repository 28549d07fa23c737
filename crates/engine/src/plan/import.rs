//! Bringing existing objects under management, by `import` block or by command.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use terrane_config as config;
use terrane_config::address::{InstanceAddr, Key, Mode, ModuleAddr, ProviderAddr};
use terrane_plan::{Import, Operation, PlanMode};
use terrane_provider::{ImportKey, Object as Live, Provider};
use terrane_state::{Record, State};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, Span};
use terrane_value::Value;

use super::Planner;
use super::refresh::Refreshed;
use crate::graph::ResourceNode;
use crate::slots::Slot;
use crate::subject::{Reading, Subject};
use crate::walk::{Instances, all};
use crate::{Engine, Halt, Inputs, Outcome, PlanOptions};

pub(super) type Imports = FxHashMap<InstanceAddr, Import>;

impl Engine<'_> {
    /// Gives the state with one more object, unless there are errors.
    pub async fn import(
        &self,
        state: &State,
        inputs: &Inputs,
        addr: &InstanceAddr,
        id: &str,
    ) -> (Option<State>, Diagnostics) {
        let refuse = |summary: &str, detail: String| (None, Diagnostic::error(summary, detail).into());
        if addr.resource.mode != Mode::Managed {
            return refuse(
                "Invalid import address",
                format!("Only managed resources can be imported, and {addr} is not one."),
            );
        }
        if !self.graph.resources.contains_key(&addr.config()) {
            let detail = format!("Write a resource block for {} first. It may be empty.", addr.config());
            return refuse("Resource address does not exist in the configuration", detail);
        }
        if state.current(addr).is_some() {
            let detail =
                format!("The state has an object at {addr}. To put another there, first use \"terrane state rm\".");
            return refuse("Resource already managed", detail);
        }
        let options = PlanOptions {
            mode: PlanMode::RefreshOnly,
            inputs: inputs.clone(),
            refresh: false,
            ..PlanOptions::default()
        };
        let mut planner = Planner::new(self, state, &options);
        (planner.command, planner.walk.conditions) = (Some((addr, id)), None);
        let completed = planner.run().await;
        let planned = planner.assemble(&completed);
        ((!planned.plan.errored).then_some(planned.plan.prior_state), planned.diagnostics)
    }
}

impl Planner<'_, '_> {
    /// What is to be imported into the instances of one block.
    pub(super) fn imports(&self, node: &ResourceNode<'_>, instances: &Instances) -> Outcome<Imports> {
        let mut found = Vec::new();
        match self.command {
            Some((addr, id)) if addr.config() == node.addr => {
                found.push((addr.clone(), Import::Id(id.into()), Span::default()))
            }
            _ if self.options.mode != PlanMode::Normal => {}
            _ => all(node.imports.iter().map(|block| self.expand_import(block, &node.provider, &mut found)))?,
        }
        let mut imports = Imports::default();
        all(found.into_iter().map(|(addr, import, span)| {
            let refuse = |summary, detail| Err(self.walk.fail(Diagnostic::error(summary, detail).at(span)));
            if instances.find(&addr).is_none() {
                return refuse(
                    "Configuration for import target does not exist",
                    format!("There is no instance {addr}."),
                );
            }
            match imports.insert(addr.clone(), import) {
                Some(_) => refuse("Duplicate import configuration", format!("Another import also goes to {addr}.")),
                None => Ok(()),
            }
        }))?;
        Ok(imports)
    }

    pub(super) fn expand_import(
        &self,
        block: &config::Import,
        provider: &ProviderAddr,
        found: &mut Vec<(InstanceAddr, Import, Span)>,
    ) -> Outcome {
        let root = self.walk.root();
        all(self.walk.import_instances(block)?.into_iter().map(|each| {
            let scope = self.walk.scope(&root, &each);
            let key = |expr: &Option<Expr>| expr.as_ref().map_or(Ok(Key::None), |expr| scope.evaluate_key(expr));
            let steps = block.to.module.iter().map(|(call, expr)| Ok((call.clone(), key(expr)?)));
            let module = ModuleAddr(steps.collect::<Outcome<_>>()?);
            let addr = InstanceAddr { module, resource: block.to.resource.clone(), key: key(&block.to.key)? };
            // Once it has been done, an import block has no more to say, and what it refers to may be anything.
            let import = match self.before.current(&addr) {
                Some(_) => Import::Id(String::new()),
                None => self.walk.import_key(block, provider, scope)?.ok_or(Halt::Failed)?,
            };
            found.push((addr, import, block.span));
            Ok(())
        }))
    }

    pub(super) async fn import(&self, subject: &Subject<'_>, slot: &mut Slot, import: &Import) -> Outcome<Refreshed> {
        let (key, shown) = match import {
            Import::Id(id) => (ImportKey::Id(id), Value::object([("id", Value::string(id.as_str()))])),
            Import::Identity(identity) => (ImportKey::Identity(identity), Value::NULL),
        };
        let timer = subject.start(Operation::Import, &shown);
        let ask = async |provider: &dyn Provider| provider.import(&subject.schema, key).await;
        let mut found = timer.watch(subject.repeat(slot, Operation::Import, ask).await)?;
        found.retain(|imported| *imported.type_name == *subject.schema.name && !imported.object.value.is_null());
        if found.len() > 1 {
            let detail = format!("The provider found {} objects, and {} can hold one.", found.len(), subject.addr);
            return timer.watch(Err(subject.fail("Multiple import states not supported", detail)));
        }
        timer.finish(&shown);
        let reading = match found.pop() {
            Some(imported) => {
                let stub =
                    Live { value: subject.schema.block.mark_sensitive(&imported.object.value), ..imported.object };
                let timer = subject.start(Operation::Refresh, &stub.value);
                let reading = subject.read(slot, &stub).await;
                timer.finish(&stub.value);
                reading
            }
            None => Reading::Absent,
        };
        match reading {
            Reading::Present(live) => {
                let object = Arc::new(subject.encode(&live, Default::default())?);
                self.record(subject.put(object.clone()));
                self.record(Record::Settle { addr: subject.addr.clone() });
                Ok(Refreshed::Present(live, object))
            }
            Reading::Absent => {
                let detail = format!(
                    "The provider found nothing to import into {}. Check the id, the region and the account.",
                    subject.addr
                );
                Err(subject.fail("Cannot import non-existent remote object", detail))
            }
            Reading::Failed(failure) => Err(subject.give_up(&failure.0, &failure.1, "")),
        }
    }
}
