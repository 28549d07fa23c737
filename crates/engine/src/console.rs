//! Evaluates expressions in the root module, against the values of a walk.

use std::sync::Arc;

use terrane_lang::{self as lang, FunctionError, ProviderFunction, References, Signature};
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics, Expr, Traversal};
use terrane_value::Value;

use crate::graph::{Allowed, ROOT};
use crate::walk::{Each, OnUnknown, Phase, Scope, Walk};
use crate::{Engine, Inputs};

pub struct Console<'e>(pub(crate) Box<Walk<'e>>);

impl Engine<'_> {
    /// Evaluates the configuration against `state`, reading nothing. Missing variables are unknown.
    pub async fn console(&self, state: &State, inputs: &Inputs) -> (Option<Console<'_>>, Diagnostics) {
        let mut walk = Walk::new(self, Phase::Console, inputs.clone(), None);
        (walk.on_unknown, walk.conditions) = (OnUnknown::Proceed, None);
        if walk.prepare(state).await.is_err() {
            return (None, walk.take_diagnostics());
        }
        let from_state = async |id| {
            let Some(node) = self.graph.resource(id) else { return Ok(()) };
            walk.gather(id, &walk.resource_instances(id)?, async |home, each| {
                walk.stored_value(id, &home.instance_addr(&node.addr.resource, each.key()), state)
            })
            .await
        };
        walk.traverse(&vec![true; self.graph.nodes.len()], from_state).await;
        let diagnostics = walk.take_diagnostics();
        (Some(Console(Box::new(walk))), diagnostics)
    }
}

impl Console<'_> {
    /// `names` are further top-level names, such as a test's `run`. They hide the module's own.
    pub fn evaluate(&self, expr: &Expr, names: &[(&str, Value)]) -> Result<Value, Diagnostics> {
        self.in_scope(expr, names, |scope| lang::evaluate(expr, scope, self.0.environment()))
    }

    /// The text that the `console` command prints for an expression.
    pub fn line(&self, expr: &Expr) -> Result<String, Diagnostics> {
        self.in_scope(expr, &[], |scope| lang::console_line(expr, scope, self.0.environment()))
    }

    /// What the references in an expression are, to explain a failed assertion.
    pub fn notes(&self, expr: &Expr, names: &[(&str, Value)]) -> Vec<terrane_syntax::Note> {
        self.in_scope(expr, names, |scope| Ok(lang::value_notes(expr, scope, self.0.environment()))).unwrap_or_default()
    }

    /// The root module's outputs as an object, with their marks.
    pub fn outputs(&self) -> Value {
        self.0.outputs(&self.0.root())
    }

    fn in_scope<T>(
        &self,
        expr: &Expr,
        names: &[(&str, Value)],
        evaluate: impl FnOnce(&Extended<'_>) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        let (modules, root) = (&self.0.graph.modules, self.0.root());
        let scope = Extended { base: self.0.scope(&root, &Each::None), names };
        let own = References::of_expr(expr).traversals.into_iter().filter(|found| scope.extra(found).is_none());
        let wrong = own.filter_map(|found| modules[ROOT].checked_referent(modules, &found, Allowed::default()).err());
        wrong.collect::<Diagnostics>().into_result(())?;
        evaluate(&scope)
    }
}

struct Extended<'a> {
    base: Scope<'a>,
    names: &'a [(&'a str, Value)],
}

impl Extended<'_> {
    fn extra(&self, reference: &Traversal) -> Option<&Value> {
        self.names.iter().find(|(name, _)| **name == *reference.root).map(|(_, value)| value)
    }
}

impl lang::Scope for Extended<'_> {
    fn resolve(&self, reference: &Traversal) -> Result<(Value, usize), Diagnostic> {
        self.extra(reference).map_or_else(|| self.base.resolve(reference), |value| Ok((value.clone(), 0)))
    }

    fn provider_signature(&self, function: &ProviderFunction) -> Result<Arc<Signature>, Diagnostic> {
        self.base.provider_signature(function)
    }

    fn call_provider(&self, function: &ProviderFunction, args: &[Value]) -> Result<Value, FunctionError> {
        self.base.call_provider(function, args)
    }
}
