//! Finds schemas, and checks what they alone can tell about the configuration.

use std::sync::Arc;

use terrane_config::address::{Mode, ProviderSource, Resource};
use terrane_config::{IgnoreChanges, ResourceBlock};
use terrane_lang as lang;
use terrane_provider::{Kind as SchemaKind, Schema, SchemaError};
use terrane_state::State;
use terrane_syntax::{Diagnostic, Expr, ExprKind, Span, Step, Traversal, did_you_mean};
use terrane_value::Value;

use super::{Phase, Walk, all};
use crate::Outcome;
use crate::graph::Kind;
use crate::subject::diagnostic_of;

impl Walk<'_> {
    pub(super) async fn start_providers(&self, state: &State) -> Outcome {
        let graph = self.graph;
        let of_blocks = graph.nodes.iter().filter_map(|node| match &node.kind {
            Kind::Resource(resource) => Some(resource.provider.source.clone()),
            _ => None,
        });
        let of_functions = graph.provider_functions.iter().filter_map(|(module, function)| {
            Some(graph.modules[*module].config.module.required_providers.get(&function.provider)?.source.clone())
        });
        // An object whose block still exists is handled by that block's provider.
        let mut last = None;
        let unconfigured = state.instances().iter().filter(|(addr, _)| {
            last.replace((&addr.module, &addr.resource)) != Some((&addr.module, &addr.resource))
                && addr.resource.mode == Mode::Managed
                && !graph.resources.contains_key(&addr.config())
        });
        let of_state: Vec<_> = unconfigured.map(|(_, instance)| instance.provider.source.clone()).collect();
        let of_imports = graph.config().module.imports.iter().filter(|i| !graph.resources.contains_key(&i.to.config()));
        let sources =
            of_blocks.chain(of_functions).chain(of_state).chain(of_imports.map(|i| i.provider.source.clone()));
        // Any of their functions may be typed into a console.
        let listed = graph.config().module.required_providers.values().filter(|_| self.phase == Phase::Console);
        let problems = self.engine.providers.start(sources.chain(listed.map(|listed| listed.source.clone()))).await;
        self.report(problems.iter().map(|problem| diagnostic_of(problem, &[])))
    }

    pub fn schema(&self, source: &ProviderSource, resource: &Resource, span: Span) -> Outcome<Arc<Schema>> {
        let (kind, what) = match resource.mode {
            Mode::Managed => (SchemaKind::Managed, "resource type"),
            Mode::Data => (SchemaKind::Data, "data source"),
            Mode::Ephemeral => (SchemaKind::Ephemeral, "ephemeral resource"),
        };
        let (schemas, name) = (&self.plugin(source)?.schemas, &resource.type_name);
        schemas.get(kind, name).cloned().map_err(|error| {
            let detail = match error {
                SchemaError::Invalid(_) => format!("The provider {source} cannot be used for {name:?}: {error}."),
                SchemaError::Missing => {
                    let others = [
                        (SchemaKind::Managed, "resource"),
                        (SchemaKind::Data, "data"),
                        (SchemaKind::Ephemeral, "ephemeral"),
                    ];
                    let hint = match others.iter().find(|(kind, _)| schemas.contains(*kind, name)) {
                        Some((_, keyword)) => format!(" Did you mean to write a {keyword:?} block?"),
                        None => did_you_mean(name, schemas.names(kind)),
                    };
                    format!("The provider {source} does not support the {what} {name:?}.{hint}")
                }
            };
            self.fail(Diagnostic::error(format!("Invalid {what}"), detail).at(span))
        })
    }

    pub fn block_schema(&self, block: &ResourceBlock) -> Outcome<Arc<Schema>> {
        self.schema(&block.provider.source, &block.addr, block.type_span)
    }

    /// These mistakes are found without values, so that neither `try` nor a count of zero hides them.
    pub(super) fn check_against_schemas(&self) -> Outcome {
        let graph = self.graph;
        all(graph.resource_nodes().map(|(_, node)| {
            let schema = self.block_schema(node.block)?;
            let IgnoreChanges::Paths(paths) = &node.block.lifecycle.ignore_changes else { return Ok(()) };
            all(paths.iter().map(|path| {
                let steps = path.steps.iter().map(|kind| Step { kind: kind.clone(), span: path.span }).collect();
                self.follow(&schema, &Traversal { root: "self".into(), steps, span: path.span }, 0)
            }))
        }))?;
        let attributes = graph.attribute_references.iter().map(|reference| {
            let Some(node) = graph.resource(reference.resource) else { return Ok(()) };
            let schema = self.block_schema(node.block)?;
            let first = reference.traversal.attr(reference.used);
            if let Some(name) = first.filter(|name| schema.block.attributes.get(*name).is_some_and(|a| a.deprecated)) {
                let detail = format!("The provider has deprecated the attribute {name:?} of {}.", schema.name);
                self.warn(Diagnostic::warning("Deprecated attribute", detail).at(reference.traversal.span));
            }
            self.follow(&schema, &reference.traversal, reference.used)
        });
        let functions = graph.provider_functions.iter();
        all(attributes
            .chain(functions.map(|(module, function)| self.or_fail(self.function(*module, function)).map(drop))))
    }

    /// Checks that the steps after the first `used` lead somewhere in any object of this schema.
    fn follow(&self, schema: &Schema, traversal: &Traversal, used: usize) -> Outcome {
        struct AnyObject(Value, usize);
        impl lang::Scope for AnyObject {
            fn resolve(&self, _: &Traversal) -> Result<(Value, usize), Diagnostic> {
                Ok((self.0.clone(), self.1))
            }
        }
        let expr = Expr::new(ExprKind::Traversal(traversal.clone()), traversal.span);
        let scope = AnyObject(Value::unknown(schema.ty().clone()), used);
        self.or_fail(lang::evaluate(&expr, &scope, self.environment()).map_err(|mut errors| {
            errors.iter_mut().for_each(|error| error.notes.clear());
            errors
        }))
        .map(drop)
    }
}
