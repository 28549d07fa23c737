//! Which providers, resources and modules a run replaces, and with what.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_config::address::{InstanceAddr, Key, Mode, ModuleAddr, ProviderAddr, ProviderSource, Target};
use terrane_config::test::{Command, Mock, Override, StandIn};
use terrane_config::{Config, Dialect};
use terrane_engine::Substitutes;
use terrane_provider::Provider;
use terrane_syntax::{Diagnostic, Diagnostics, Name};
use terrane_value::Value;

use super::mock::MockProvider;
use super::scope::TestScope;
use super::unconfigured::Unconfigured;
use crate::outcome::Outcome;

/// A [`StandIn`], evaluated.
#[derive(Clone)]
struct Values {
    object: Value,
    known_at: Option<Command>,
}

#[derive(Default)]
struct MockData {
    defaults: BTreeMap<(Mode, Name), Values>,
    overrides: Vec<(Target, Values)>,
    known_at: Option<Command>,
}

pub struct TestSubstitutes {
    config: Arc<Config>,
    /// By address without a key.
    mocks: BTreeMap<ProviderAddr, MockData>,
    /// The run's own come before the file's.
    overrides: Vec<(Target, Values)>,
    unconfigured: Arc<Unconfigured>,
    pub warnings: Diagnostics,
}

impl TestSubstitutes {
    pub fn new<'a>(
        config: Arc<Config>,
        mocks: BTreeMap<ProviderAddr, &Mock>,
        overrides: impl Iterator<Item = &'a Override> + Clone,
        unconfigured: &Arc<Unconfigured>,
        scope: &TestScope,
    ) -> Outcome<TestSubstitutes> {
        let targeted = |it: &Override| Ok((it.target.clone(), values(&it.stand_in, scope)?));
        let data = |mock: &Mock| -> Outcome<MockData> {
            let defaults = mock.defaults.iter().map(|(key, stand_in)| Ok((key.clone(), values(stand_in, scope)?)));
            let overrides = mock.overrides.iter().map(targeted).collect::<Outcome<_>>()?;
            Ok(MockData { defaults: defaults.collect::<Outcome<_>>()?, overrides, known_at: mock.known_at })
        };
        let warnings: Diagnostics = overrides.clone().filter_map(|it| check_target(&config, it)).collect();
        Ok(TestSubstitutes {
            mocks: mocks.into_iter().map(|(addr, mock)| Ok((addr, data(mock)?))).collect::<Outcome<_>>()?,
            overrides: overrides.map(targeted).collect::<Outcome<_>>()?,
            unconfigured: unconfigured.clone(),
            warnings,
            config,
        })
    }

    /// Whether every configuration of this provider is a mock, so that it is never configured.
    pub fn replaces_all_of(&self, source: &ProviderSource) -> bool {
        let blocks = self.config.walk().flat_map(|node| node.module.providers.iter().map(move |block| (node, block)));
        let default = ProviderAddr::default_for(source.clone());
        let is_mock = |node: &Config, alias| {
            self.mocks.contains_key(&ProviderAddr { module: node.path.clone(), alias, ..default.clone() })
        };
        is_mock(&self.config, None)
            && blocks
                .filter(|(_, block)| block.source == *source)
                .all(|(node, block)| is_mock(node, block.alias.clone()))
    }

    fn mock(
        &self,
        seed: String,
        source: &ProviderSource,
        values: Option<&Values>,
        provider: Option<&MockData>,
    ) -> Arc<dyn Provider> {
        let is_opentofu = self.config.module.dialect == Dialect::OpenTofu;
        let known_at = values.and_then(|values| values.known_at).or(provider.and_then(|provider| provider.known_at));
        Arc::new(MockProvider {
            seed,
            source: source.to_string(),
            unconfigured: self.unconfigured.clone(),
            values: values.map_or(Value::NULL, |values| values.object.clone()),
            known_at_plan: known_at.map_or(is_opentofu, |command| command == Command::Plan),
            strict: is_opentofu,
        })
    }
}

impl Substitutes for TestSubstitutes {
    fn provider(&self, addr: &ProviderAddr) -> Option<Arc<dyn Provider>> {
        self.mocks
            .get(&addr.with_key(Key::None))
            .map(|data| self.mock(addr.to_string(), &addr.source, None, Some(data)))
    }

    /// Each instance gets a mock of its own, so that its generated values differ from the others' and never change.
    fn resource(&self, addr: &InstanceAddr) -> Option<Arc<dyn Provider>> {
        let block = addr.config();
        let reference = &self.config.resource(&block)?.provider;
        let provider = self.config.resolve_provider(&block.module, reference).ok();
        let provider = provider.and_then(|provider| self.mocks.get(&provider.addr));
        let is_target = |target: &Target| match target {
            Target::Module(_) => false,
            Target::Resource(it) => it.resource == addr.resource && is_module(&it.module, &addr.module),
            Target::Instance(it) => {
                (&it.resource, &it.key) == (&addr.resource, &addr.key) && is_module(&it.module, &addr.module)
            }
        };
        let values = most_specific(&self.overrides, is_target)
            .or_else(|| most_specific(&provider?.overrides, is_target))
            .or_else(|| provider?.defaults.get(&(addr.resource.mode, addr.resource.type_name.clone())));
        (values.is_some() || provider.is_some())
            .then(|| self.mock(addr.to_string(), &reference.source, values, provider))
    }

    fn module(&self, addr: &ModuleAddr) -> Option<Value> {
        let values =
            most_specific(&self.overrides, |target| matches!(target, Target::Module(it) if is_module(it, addr)));
        values.map(|values| values.object.clone())
    }
}

/// A call without a key stands for all of its instances.
fn is_module(pattern: &ModuleAddr, addr: &ModuleAddr) -> bool {
    pattern.0.len() == addr.0.len()
        && pattern
            .0
            .iter()
            .zip(&*addr.0)
            .all(|((call, key), step)| *call == step.0 && (*key == Key::None || *key == step.1))
}

/// The matching override with the most instance keys, and among those the first.
fn most_specific(overrides: &[(Target, Values)], is_target: impl Fn(&Target) -> bool) -> Option<&Values> {
    let keys = |target: &Target| {
        target.module().0.iter().filter(|(_, key)| *key != Key::None).count()
            + usize::from(matches!(target, Target::Instance(_)))
    };
    overrides
        .iter()
        .rev()
        .filter(|(target, _)| is_target(target))
        .max_by_key(|(target, _)| keys(target))
        .map(|(_, values)| values)
}

fn values(stand_in: &StandIn, scope: &TestScope) -> Outcome<Values> {
    let Some(expr) = &stand_in.values else {
        return Ok(Values { object: Value::empty_object(), known_at: stand_in.known_at });
    };
    let object = scope.evaluate(expr)?.unmarked();
    if object.entries().is_none() || !object.is_wholly_known() {
        return Err(Diagnostic::error("Object expected", "This takes an object whose values are all known.")
            .at(expr.span)
            .into());
    }
    Ok(Values { object, known_at: stand_in.known_at })
}

/// Only a warning, since a file's overrides also reach its runs of other modules.
fn check_target(config: &Config, it: &Override) -> Option<Diagnostic> {
    let module = config.descendant(&it.target.module().path()).map(|node| &node.module);
    let exists = module
        .is_some_and(|module| it.target.resource().is_none_or(|resource| module.resources.contains_key(resource)));
    let detail = || format!("The module that this run uses has no {}, so the override does nothing.", it.target);
    (!exists).then(|| Diagnostic::warning("Invalid override target", detail()).at(it.span))
}
