//! Provider configurations, and which one an object belongs to.

use std::rc::Rc;

use terrane_config::ProviderBlock;
use terrane_config::address::{InstanceAddr, Key, ProviderAddr, ProviderSource};
use terrane_lang as lang;
use terrane_provider::Problem;
use terrane_syntax::{Body, Diagnostic, Span};
use terrane_value::{Type, Value};

use super::{Each, ModuleInstance, Phase, Scope, Walk, all, concurrently};
use crate::Outcome;
use crate::graph::{Kind, NodeId, ResourceNode};
use crate::providers::{Connection, Plugin};
use crate::subject::diagnostic_of;

impl Walk<'_> {
    pub fn plugin(&self, source: &ProviderSource) -> Outcome<Rc<Plugin>> {
        self.engine.providers.plugin(source).ok_or_else(|| {
            let detail = format!("The provider {source} is needed, but is not running. Run \"terrane init\".");
            self.fail(Diagnostic::error("Provider not available", detail))
        })
    }

    /// Visits the node of a provider configuration.
    pub async fn configure(&self, id: NodeId) -> Outcome {
        let Kind::Provider(addr, block) = &self.graph.nodes[id].kind else { return Ok(()) };
        // A module with its own provider blocks has exactly one instance.
        let Some(home) = self.homes(id).pop() else { return Ok(()) };
        self.evaluated[id].set(true);
        if self.phase == Phase::Console || self.engine.providers.plugin(&addr.source).is_none() {
            return Ok(());
        }
        let expansion = self.provider_expansion(id, &home, block.and_then(|block| block.for_each.as_ref()))?;
        let instances = if self.phase == Phase::Validate { vec![Each::Unknown] } else { expansion.iter().collect() };
        let configure = async |each: Each| {
            self.connect(Some(id), addr.with_key(each.key()), *block, self.scope(&home, &each)).await
        };
        all(concurrently(instances.into_iter().map(configure)).await)
    }

    async fn connect(
        &self,
        id: Option<NodeId>,
        addr: ProviderAddr,
        block: Option<&ProviderBlock>,
        scope: Scope<'_>,
    ) -> Outcome {
        let (providers, plugin) = (&self.engine.providers, self.plugin(&addr.source)?);
        if let Some(mock) = self.engine.setup.substitutes.as_ref().and_then(|substitutes| substitutes.provider(&addr)) {
            self.connections.borrow_mut().insert(addr.clone(), providers.connection(addr, &plugin.schemas, mock, None));
            return Ok(());
        }
        // An empty block may be valid once the provider has read its environment.
        if self.phase == Phase::Validate && block.is_none_or(ProviderBlock::is_empty) {
            return Ok(());
        }
        let (empty, schema) = (Body::new(Vec::new(), Vec::new(), Span::default()), &plugin.schemas.provider);
        let body = block.map_or(&empty, |block| &block.body);
        let place = |mut diagnostic: Diagnostic| {
            if block.is_none() && diagnostic.is_error() {
                diagnostic.detail +=
                    &format!("\n\nThere is no provider block for {}, so it has no arguments.", addr.source);
            }
            diagnostic.or_at(block.map(|block| block.span).unwrap_or_default()).with_address(&addr)
        };
        let config = lang::decode(body, schema, &scope, self.environment());
        let config = self.or_fail(config.map_err(|errors| errors.into_iter().map(place).collect::<Vec<_>>()))?;
        if let Some(id) = id.filter(|&id| !config.is_wholly_known() && self.changing[id].get()) {
            self.defer(id, "configuration")?;
        }
        let config = schema.mark_sensitive(&config);
        let secrets = || [vec![config.clone()], self.secret_inputs()].concat();
        providers.conceal(secrets);
        let (connection, problems) = match self.phase {
            Phase::Validate => (None, plugin.unconfigured.current().validate_provider(&config.unmarked()).await),
            _ => providers.configure(&plugin, addr.clone(), config.clone()).await,
        };
        self.connections.borrow_mut().extend(connection.map(|connection| (addr.clone(), connection)));
        let locate = |problem: &Problem| lang::locate(body, schema, &problem.path).unwrap_or_default();
        self.report(problems.iter().map(|problem| place(diagnostic_of(problem, &secrets()).at(locate(problem)))))
    }

    /// Configures a provider that only the state mentions.
    pub async fn configure_unlisted(&self, addr: &ProviderAddr) -> Outcome {
        let is_default = *addr == ProviderAddr::default_for(addr.source.clone());
        if !is_default || self.graph.providers.contains_key(addr) || self.connections.borrow().contains_key(addr) {
            return Ok(());
        }
        self.connect(None, addr.clone(), None, self.scope(&self.root(), &Each::None)).await
    }

    pub fn is_connected(&self, provider: &ProviderAddr) -> bool {
        self.connections.borrow().contains_key(provider)
    }

    /// The provider configuration at an address that a plan or the state gives.
    pub fn connection(&self, provider: &ProviderAddr, object: &InstanceAddr) -> Outcome<Rc<Connection>> {
        self.connections.borrow().get(provider).cloned().ok_or_else(|| {
            let summary = match self.graph.providers.contains_key(&provider.with_key(Key::None)) {
                true => "Provider instance not present",
                false => "Provider configuration not present",
            };
            let detail = format!(
                "{object} needs {provider}, which the configuration does not have. A provider configuration has to \
                 stay until the objects that it manages are destroyed."
            );
            self.fail(Diagnostic::error(summary, detail))
        })
    }

    /// The provider configuration that a block chooses for one of its instances.
    pub fn provider_of(&self, node: &ResourceNode<'_>, scope: Scope<'_>) -> Outcome<ProviderAddr> {
        let Some(key) = &node.provider_key else { return Ok(node.provider.clone()) };
        let mut outward = std::iter::successors(Some(scope.home.clone()), |instance| instance.parent());
        let called: Option<Rc<ModuleInstance>> =
            outward.find(|instance| instance.addr.0.len() == key.module.0.len() + 1);
        let value =
            match called.as_ref().filter(|_| key.call.is_some()).and_then(|called| Some((called.parent()?, called))) {
                Some((caller, called)) => self.scope(&caller, &called.each).evaluate_as(key.expr, &Type::String)?,
                None => scope.evaluate_as(key.expr, &Type::String)?,
            };
        match value.as_name() {
            Some(name) if !value.is_marked() => Ok(node.provider.with_key(Key::Name(name.clone()))),
            None if value.is_unknown() && self.phase == Phase::Validate => Ok(node.provider.clone()),
            _ => {
                let detail =
                    "The key must be a string that is known while planning, and is not sensitive or ephemeral.";
                Err(self.fail(Diagnostic::error("Invalid provider instance key", detail).at(key.expr.span)))
            }
        }
    }

    /// The `provider_meta` value that a module gives this provider.
    pub fn provider_meta(
        &self,
        node: &ResourceNode<'_>,
        module: usize,
        connection: &Connection,
    ) -> Outcome<Option<Value>> {
        let metas = &self.graph.modules[module].config.module.provider_meta;
        let Some(meta) = metas.iter().find(|meta| meta.source == node.provider.source) else { return Ok(None) };
        let Some(schema) = &connection.schemas.provider_meta else {
            let detail = format!("The provider {} takes no provider_meta block.", meta.source);
            return Err(self.fail(Diagnostic::error("Unsupported provider_meta", detail).at(meta.span)));
        };
        Ok(Some(self.scope(&self.root(), &Each::None).decode(&meta.body, schema)?.unmarked()))
    }
}
