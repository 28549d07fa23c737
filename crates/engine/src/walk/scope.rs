//! What the names in an expression stand for.

use std::rc::Rc;
use std::sync::Arc;

use terrane_config::address::{Key, Mode};
use terrane_config::{Reference, Repetition};
use terrane_lang::{self as lang, FunctionError, Param, ProviderFunction, Signature};
use terrane_provider::Parameter;
use terrane_syntax::{Body, Diagnostic, Diagnostics, Expr, Traversal, did_you_mean};
use terrane_value::schema::Block;
use terrane_value::{Marks, Type, Value};

use super::{Each, ModuleInstance, Phase, Walk};
use crate::graph::{Kind, ModuleId, NodeId, ROOT, Referent};
use crate::providers::Plugin;
use crate::{Halt, Outcome};

#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub walk: &'a Walk<'a>,
    pub home: &'a Rc<ModuleInstance>,
    pub each: &'a Each,
    /// The value of `self`.
    pub itself: Option<&'a Value>,
    /// The resource that `self` is an instance of, or the variable whose validation this is.
    pub own: Option<NodeId>,
}

impl Walk<'_> {
    pub fn scope<'a>(&'a self, home: &'a Rc<ModuleInstance>, each: &'a Each) -> Scope<'a> {
        Scope { walk: self, home, each, itself: None, own: None }
    }

    pub fn environment(&self) -> &lang::Environment {
        &self.environment
    }

    /// Reaching a limit takes time, so after one has been reached no other instance gets to try.
    pub fn evaluating(
        &self,
        evaluate: impl FnOnce(&lang::Environment) -> Result<Value, Diagnostics>,
    ) -> Outcome<Value> {
        if self.reached_limit.get() {
            return Err(Halt::Failed);
        }
        let note_limit =
            |errors: &Diagnostics| self.reached_limit.set(errors.iter().any(|error| error.summary == lang::TOO_LARGE));
        self.or_fail(evaluate(&self.environment).inspect_err(note_limit))
    }

    /// The provider that has this function, and how it is called.
    pub(super) fn function(
        &self,
        module: ModuleId,
        function: &ProviderFunction,
    ) -> Result<(Rc<Plugin>, Signature), Diagnostic> {
        let module = &self.graph.modules[module].config.module;
        let source = module.required_providers.get(&function.provider).map(|required| &required.source);
        let Some(plugin) = source.and_then(|source| self.engine.providers.plugin(source)) else {
            let detail =
                format!("To call its functions, list {:?} in this module's required_providers.", function.provider);
            return Err(Diagnostic::error("Unknown function provider", detail).at(function.span));
        };
        let Some(found) = plugin.schemas.functions.get(&*function.name) else {
            let hint = did_you_mean(&function.name, plugin.schemas.functions.keys());
            let detail = format!("The provider {:?} has no function {:?}.{hint}", function.provider, function.name);
            return Err(Diagnostic::error("Function not found in provider", detail).at(function.span));
        };
        let param = |parameter: &Parameter| {
            let mut param = Param::new(parameter.name.clone(), parameter.ty.clone());
            (param.allow_null, param.allow_unknown) = (parameter.allows_null, parameter.allows_unknown);
            param.allow_dynamic = parameter.allows_null;
            param
        };
        let (params, variadic) = (found.parameters.iter().map(param).collect(), found.variadic.as_ref().map(param));
        let signature = Signature { params, variadic, returns: found.returns.clone() };
        Ok((plugin, signature))
    }
}

impl<'a> Scope<'a> {
    pub fn with_self(self, own: Option<NodeId>, itself: &'a Value) -> Self {
        Self { itself: Some(itself), own, ..self }
    }

    pub fn evaluate(&self, expr: &Expr) -> Outcome<Value> {
        self.walk.evaluating(|environment| lang::evaluate(expr, self, environment))
    }

    pub fn evaluate_as(&self, expr: &Expr, ty: &Type) -> Outcome<Value> {
        self.walk.evaluating(|environment| lang::evaluate_as(expr, ty, self, environment))
    }

    pub fn evaluate_key(&self, expr: &Expr) -> Outcome<Key> {
        let value = self.evaluate(expr)?;
        let index = value.as_i64().and_then(|index| usize::try_from(index).ok()).map(Key::Index);
        index.or_else(|| value.as_name().cloned().map(Key::Name)).filter(|_| !value.is_marked()).ok_or_else(|| {
            let detail = "A key must be a string or a whole number that is known while planning, and is not sensitive.";
            self.walk.fail(Diagnostic::error("Invalid instance key", detail).at(expr.span))
        })
    }

    pub fn decode(&self, body: &Body, schema: &Block) -> Outcome<Value> {
        self.walk.evaluating(|environment| lang::decode(body, schema, self, environment))
    }

    /// Adds what the references in `expr` were.
    pub fn with_notes(&self, mut diagnostic: Diagnostic, expr: &Expr) -> Diagnostic {
        diagnostic.notes = lang::value_notes(expr, self, &self.walk.environment);
        diagnostic
    }

    fn variable(&self, id: NodeId) -> Value {
        match self.walk.graph.nodes[id].kind {
            Kind::Variable(variable) if self.walk.phase == Phase::Validate && self.own != Some(id) => {
                super::named::marked(variable, Value::unknown(variable.constraint.ty.without_optional()))
            }
            _ => self.stored(id),
        }
    }

    /// A node has no value if the run leaves it out.
    fn stored(&self, id: NodeId) -> Value {
        self.home.value(id).unwrap_or(Value::DYNAMIC)
    }

    fn resource(&self, id: NodeId) -> Value {
        // A resource's own provisioners and postconditions may call it by name, before it has its value.
        let is_single = || self.walk.graph.resource(id).is_some_and(|node| node.block.repetition.expr().is_none());
        let itself = || self.itself.filter(|_| self.own == Some(id) && is_single()).cloned();
        let value = self.home.value(id).or_else(itself).unwrap_or(Value::DYNAMIC);
        // Which instances there are is ephemeral too.
        if self.walk.graph.has_mode(id, Mode::Ephemeral) { value.with_marks(Marks::EPHEMERAL) } else { value }
    }

    fn call(&self, child: ModuleId) -> Value {
        let module = &self.walk.graph.modules[child];
        if self.walk.phase == Phase::Validate {
            let outputs = Type::object(module.outputs.keys().map(|name| (*name, Type::Dynamic)));
            return Value::unknown(match module.caller.map(|(_, call)| &call.repetition) {
                Some(Repetition::Count(_)) => Type::list(outputs),
                Some(Repetition::ForEach(_)) => Type::map(outputs),
                _ => outputs,
            });
        }
        let Some(call) = self.home.call(child) else { return Value::DYNAMIC };
        let gather = || call.expansion.gather(call.instances.iter().map(|instance| self.walk.outputs(instance)));
        call.whole.get_or_init(gather).clone()
    }

    /// `None` if the name means nothing here.
    fn other(&self, reference: &Reference) -> Option<Value> {
        let (walk, folder) = (self.walk, |path: &std::path::Path| Value::string(path.to_string_lossy()));
        Some(match (reference, self.each) {
            (Reference::CountIndex, Each::Index(index)) => Value::number(*index),
            (Reference::CountIndex, Each::Unknown) => Value::unknown(Type::Number),
            (Reference::EachKey, Each::Item(key, _)) => Value::string(key.clone()),
            (Reference::EachKey, Each::Listed(index, _)) => Value::number(*index),
            (Reference::EachKey, Each::Unknown) => Value::unknown(Type::String),
            (Reference::EachValue, Each::Item(_, value) | Each::Listed(_, value)) => value.clone(),
            (Reference::EachValue, Each::Unknown) => Value::DYNAMIC,
            (Reference::Itself, _) => self.itself?.clone(),
            (Reference::PathModule, _) => folder(&walk.graph.modules[self.home.module].config.dir),
            (Reference::PathRoot, _) => folder(&walk.graph.modules[ROOT].config.dir),
            (Reference::PathCwd, _) => folder(&walk.engine.setup.original_dir),
            (Reference::Workspace, _) => Value::string(walk.engine.setup.workspace.as_str()),
            (Reference::Applying, _) => Value::bool(walk.phase == Phase::Apply).with_marks(Marks::EPHEMERAL),
            _ => return None,
        })
    }
}

impl lang::Scope for Scope<'_> {
    fn resolve(&self, reference: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let modules = &self.walk.graph.modules;
        let (referent, used) = modules[self.home.module].referent(modules, reference)?;
        let value = match referent {
            Referent::Variable(id) => self.variable(id),
            Referent::Local(id) => self.stored(id),
            Referent::Resource(id) => self.resource(id),
            Referent::Call(child) => self.call(child),
            Referent::Output(..) if self.walk.phase == Phase::Validate => Value::DYNAMIC,
            Referent::Output(child, key, id) => {
                let Some(call) = self.home.call(child) else { return Ok((Value::DYNAMIC, used)) };
                match call.instance(&key) {
                    Some(instance) => instance.value(id).unwrap_or(Value::DYNAMIC),
                    // The evaluator says that there is no such instance, in a way that `try` can catch.
                    None => return Ok((call.expansion.gather(call.instances.iter().map(|_| Value::DYNAMIC)), 1)),
                }
            }
            Referent::Other(name) => self.other(&name).ok_or_else(|| {
                let detail = format!("{reference} has no value in this place.");
                Diagnostic::error("Invalid reference", detail).at(reference.span)
            })?,
        };
        Ok((value, used))
    }

    fn provider_signature(&self, function: &ProviderFunction) -> Result<Arc<Signature>, Diagnostic> {
        self.walk.function(self.home.module, function).map(|(_, signature)| Arc::new(signature))
    }

    fn call_provider(&self, function: &ProviderFunction, args: &[Value]) -> Result<Value, FunctionError> {
        let (plugin, _) =
            self.walk.function(self.home.module, function).map_err(|e| FunctionError::new(e.detail.clone()))?;
        let (provider, mut reply) = (plugin.unconfigured.current(), None);
        (self.walk.engine.setup.block_on)(Box::pin(async {
            reply = Some(provider.call_function(&function.name, args).await);
        }));
        reply.expect("block_on finishes its work").map_err(|error| match error.argument {
            Some(position) => FunctionError::argument(position, error.message),
            None => FunctionError::new(error.message),
        })
    }
}
