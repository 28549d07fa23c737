//! Bringing existing objects under management, by `import` block or by command.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use terrane_config::address::{InstanceAddr, Key, Mode, ModuleAddr, ProviderAddr};
use terrane_config::{self as config, Repetition};
use terrane_plan::{Change, Import, Operation, PlanMode};
use terrane_provider::{ImportKey, Object as Live, Provider};
use terrane_state::{Record, State};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, Span};
use terrane_value::{Type, Value};

use super::Planner;
use super::refresh::Refreshed;
use crate::graph::{NodeId, ROOT, ResourceNode};
use crate::slots::Slot;
use crate::subject::{Reading, Subject};
use crate::walk::{Each, Instances, Scope, all, concurrently};
use crate::{Engine, Halt, Inputs, Outcome, PlanOptions, generate};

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
        (Some(planned.plan.prior_state).filter(|_| !planned.plan.errored), planned.diagnostics)
    }
}

/// An instance key that an expression gives.
pub(super) fn key_of(scope: Scope<'_>, expr: &Expr) -> Outcome<Key> {
    let value = scope.evaluate(expr)?;
    let index = value.as_i64().and_then(|index| usize::try_from(index).ok()).map(Key::Index);
    index.or_else(|| value.as_name().cloned().map(Key::Name)).filter(|_| !value.is_marked()).ok_or_else(|| {
        let detail = "A key must be a string or a whole number that is known while planning, and is not sensitive.";
        scope.walk.fail(Diagnostic::error("Invalid instance key", detail).at(expr.span))
    })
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

    fn expand_import(
        &self,
        block: &config::Import,
        provider: &ProviderAddr,
        found: &mut Vec<(InstanceAddr, Import, Span)>,
    ) -> Outcome {
        let root = self.walk.root();
        all(self.import_instances(block)?.into_iter().map(|each| {
            let scope = self.walk.scope(&root, &each);
            let key = |expr: &Option<Expr>| expr.as_ref().map_or(Ok(Key::None), |expr| key_of(scope, expr));
            let steps = block.to.module.iter().map(|(call, expr)| Ok((call.clone(), key(expr)?)));
            let module = ModuleAddr(steps.collect::<Outcome<_>>()?);
            let addr = InstanceAddr { module, resource: block.to.resource.clone(), key: key(&block.to.key)? };
            // Once it has been done, an import block has no more to say, and what it refers to may be anything.
            let import = match self.before.current(&addr) {
                Some(_) => Import::Id(String::new()),
                None => self.import_key(block, provider, scope)?,
            };
            found.push((addr, import, block.span));
            Ok(())
        }))
    }

    /// Unlike a resource's, an import's `for_each` also takes a list.
    fn import_instances(&self, block: &config::Import) -> Outcome<Vec<Each>> {
        let (root, Some(expr)) = (self.walk.root(), &block.for_each) else { return Ok(vec![Each::None]) };
        let value = self.walk.scope(&root, &Each::None).evaluate(expr)?;
        match value.items().filter(|_| !value.ty().is_set() && !value.is_marked()) {
            Some(items) => {
                Ok(items.iter().enumerate().map(|(index, item)| Each::Listed(index, item.clone())).collect())
            }
            None => {
                let id = self
                    .walk
                    .graph
                    .resources
                    .get(&block.to.config())
                    .copied()
                    .unwrap_or(self.walk.graph.modules[ROOT].done);
                Ok(self.walk.expansion(id, &root, &Repetition::ForEach(expr.clone()))?.iter().collect())
            }
        }
    }

    fn import_key(&self, block: &config::Import, provider: &ProviderAddr, scope: Scope<'_>) -> Outcome<Import> {
        let expr = block.id.as_ref().or(block.identity.as_ref()).ok_or(Halt::Failed)?;
        let argument = if block.id.is_some() { "id" } else { "identity" };
        let refuse = |detail: String| {
            self.walk.fail(Diagnostic::error(format!("Invalid import {argument} argument"), detail).at(expr.span))
        };
        let value = if block.id.is_some() { scope.evaluate_as(expr, &Type::String)? } else { scope.evaluate(expr)? };
        if value.is_null() || !value.is_wholly_known() || value.contains_marks() || value.as_str() == Some("") {
            return Err(refuse(format!(
                "The {argument} must be known while planning, and not be empty, sensitive or ephemeral."
            )));
        }
        if let Some(id) = value.as_str().filter(|_| block.id.is_some()) {
            return Ok(Import::Id(id.into()));
        }
        let schema = self.walk.schema(&provider.source, &block.to.resource, block.to.span)?;
        let identity = schema
            .identity
            .as_ref()
            .ok_or_else(|| refuse(format!("{} has no identity, so give an id.", schema.name)))?;
        identity
            .block
            .coerce(&value)
            .map(Import::Identity)
            .map_err(|error| refuse(format!("It does not suit {}: {error}.", schema.name)))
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

    fn blockless(&self) -> impl Iterator<Item = &config::Import> {
        let graph = self.walk.graph;
        let imports = graph.config().module.imports.iter().filter(|_| self.options.mode == PlanMode::Normal);
        imports.filter(|block| !graph.resources.contains_key(&block.to.config()))
    }

    fn provider_of_generated(&self, block: &config::Import) -> Result<ProviderAddr, Diagnostic> {
        let config = self.walk.graph.config();
        config.resolve_provider(&config.path, &block.provider).map(|resolved| resolved.addr)
    }

    pub(super) fn providers_of_generated(&self) -> Vec<NodeId> {
        let providers = self.blockless().filter_map(|block| self.provider_of_generated(block).ok());
        providers.filter_map(|addr| self.walk.graph.providers.get(&addr).copied()).collect()
    }

    /// Imports whose target has no resource block, for which configuration is written.
    pub(super) async fn imports_without_blocks(&self) -> Outcome {
        if self.walk.has_errors() {
            return Ok(());
        }
        all(concurrently(self.blockless().map(|block| self.generate(block))).await)
    }

    async fn generate(&self, block: &config::Import) -> Outcome {
        let can_generate = block.to.module.is_empty() && block.to.key.is_none() && block.for_each.is_none();
        if !can_generate || !self.options.generate_config {
            let hint = if can_generate {
                ", or have one written with \"terrane plan -generate-config-out=generated.tf\""
            } else {
                ""
            };
            let detail = format!("There is no resource block for {}. Add one{hint}.", block.to.config());
            return Err(self
                .walk
                .fail(Diagnostic::error("Configuration for import target does not exist", detail).at(block.span)));
        }
        let (provider, mut found) = (self.walk.or_fail(self.provider_of_generated(block))?, Vec::new());
        self.walk.configure_unlisted(&provider).await?;
        self.expand_import(block, &provider, &mut found)?;
        let Some((addr, import, _)) = found.pop().filter(|(addr, ..)| self.before.current(addr).is_none()) else {
            return Ok(());
        };
        let subject = Subject::stored(&self.walk, &addr, None, &provider, None)?;
        let mut slot = subject.slot(0).await?;
        let Refreshed::Present(live, object) = self.import(&subject, &mut slot, &import).await? else { return Ok(()) };
        let provider_name = block.provider.explicit.then(|| block.provider.to_string());
        let text = generate::resource(&addr, provider_name.as_deref(), &subject.schema.block, &live.value);
        let config = self.generated_arguments(&subject, &text);
        let unchanged = Change::new(addr, provider, terrane_plan::Action::NoOp, live.value.clone(), live.value.clone());
        // The text is wanted most when the provider finds fault with it, so that it can be put right.
        let diff = match config {
            Ok(config) => self.diff(&subject, &mut slot, Some((live, object)), &config, None).await,
            Err(halt) => Err(halt),
        };
        let outcome = diff.as_ref().map(drop).map_err(|halt| *halt);
        self.add_change(
            Change { import: Some(import), generated_config: Some(text), ..diff.unwrap_or(unchanged) },
            None,
            None,
        );
        outcome
    }

    fn generated_arguments(&self, subject: &Subject<'_>, text: &str) -> Outcome<Value> {
        let file = self.walk.engine.setup.sources.add(format!("<generated for {}>", subject.addr), text);
        let mut problems = Diagnostics::new();
        let body = terrane_syntax::parse_file(&file, &mut problems);
        self.walk.report(problems)?;
        let content = body.content(&|_| None);
        let arguments = content.blocks.first().ok_or(Halt::Failed)?.body.without(&|name| name == "provider");
        self.walk.scope(&self.walk.root(), &Each::None).decode(&arguments, &subject.schema.block)
    }
}
