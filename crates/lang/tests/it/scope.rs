//! The scope that every test evaluates in: the variables of `cases/variables.tf`, and one provider function.

use std::collections::HashMap;
use std::sync::Arc;

use terrane_lang::{FunctionError, Param, ProviderFunction, Scope, Signature, TypeConstraint, evaluate_constant};
use terrane_syntax::{Body, Diagnostic, Diagnostics, Expr, Name, Sources, Traversal, parse_expression, parse_file};
use terrane_value::{Marks, Type, Value};

pub struct Variables(HashMap<Name, Value>);

pub fn expr(text: &str) -> Result<Expr, Diagnostics> {
    parse_expression(&Sources::new().add("case", text))
}

/// JSON if it starts with a brace.
pub fn body(text: &str) -> Body {
    let mut errors = Diagnostics::new();
    let name = if text.starts_with('{') { "case.json" } else { "case" };
    let body = parse_file(&Sources::new().add(name, text), &mut errors);
    errors.into_result(body).unwrap()
}

impl Variables {
    pub fn load() -> Variables {
        let file = body(include_str!("../cases/variables.tf"));
        let content = file.content(&|_| None);
        let variables = content.blocks.iter().map(|block| {
            let content = block.body.content(&|_| None);
            let argument = |name| content.attribute(name).map(|attribute| &attribute.expr);
            let ty = argument("type").map_or(Type::Dynamic, |ty| TypeConstraint::parse(ty).unwrap().ty);
            let value = argument("default").map_or(Value::unknown(ty), |default| evaluate_constant(default).unwrap());
            (
                block.labels[0].text.clone(),
                value.with_marks(argument("ephemeral").map_or(Marks::NONE, |_| Marks::EPHEMERAL)),
            )
        });
        Variables(variables.collect())
    }
}

impl Scope for Variables {
    fn resolve(&self, reference: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let value = reference.attr(0).filter(|_| &*reference.root == "var").and_then(|name| self.0.get(name));
        value
            .map(|value| (value.clone(), 1))
            .ok_or_else(|| Diagnostic::error("Invalid reference", reference.to_string()))
    }

    fn provider_signature(&self, _: &ProviderFunction) -> Result<Arc<Signature>, Diagnostic> {
        let params = vec![Param::new("items", Type::list(Type::String))];
        Ok(Arc::new(Signature { params, variadic: None, returns: Type::String }))
    }

    /// Gives its own name and the first item.
    fn call_provider(&self, function: &ProviderFunction, args: &[Value]) -> Result<Value, FunctionError> {
        assert!(args[0].is_wholly_known() && !args[0].contains_marks());
        match args[0].items().and_then(|items| items.first()?.as_str()) {
            Some(first) => Ok(format!("{function} {first}").into()),
            None => Err(FunctionError::argument(0, "there is no first item")),
        }
    }
}
