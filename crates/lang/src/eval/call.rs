//! Function calls: finding the function, evaluating arguments, and the calls that read their arguments unevaluated.

use terrane_syntax::{Call, Diagnostic, Expr, did_you_mean};
use terrane_value::{Data, Type, Value};

use super::Evaluator;
use crate::constraint::parse_type;
use crate::functions::{self, Body, conversions};
use crate::{FunctionError, ProviderFunction, Scope, Signature};

const INVALID_ARGUMENT: &str = "Invalid function argument";

impl Evaluator<'_> {
    pub(super) fn call(&mut self, expr: &Expr, call: &Call) -> Value {
        if !self.allows_calls {
            let detail = "This value must be a constant, which calls no function.";
            return self.fault(Diagnostic::error("Function calls not allowed", detail).at(expr.span));
        }
        let Some(function) = functions::find(&call.name) else { return self.provider_call(expr, call) };
        match (function.name, &call.args[..]) {
            _ if self.is_exhausted() => Value::DYNAMIC,
            ("try", [_, ..]) if !call.expand_final => self.first_success(expr, &call.args),
            ("can", [arg]) if !call.expand_final => self.attempt(arg).map_or(Value::FALSE, |it| conversions::can(&it)),
            ("convert", [value, ty]) if !call.expand_final => self.convert_call(value, ty),
            _ => self.apply(expr, call, &function.signature, |this, args| function.call(args, this)),
        }
    }

    fn provider_call(&mut self, expr: &Expr, call: &Call) -> Value {
        let Some(function) = ProviderFunction::parse(&call.name, call.name_span) else {
            return self.fail(|_| unknown_function(&call.name).at(call.name_span).with_context(expr.span));
        };
        match self.scope.provider_signature(&function) {
            Ok(signature) => self.apply(expr, call, &signature, |this, args| {
                signature.invoke(args, &Provided { scope: this.scope, function: &function, signature: &signature })
            }),
            Err(error) => self.fault(error.or_at(call.name_span)),
        }
    }

    fn apply(
        &mut self,
        expr: &Expr,
        call: &Call,
        signature: &Signature,
        run: impl FnOnce(&Self, &mut [Value]) -> functions::Result<Value>,
    ) -> Value {
        let Some(mut args) = self.arguments(expr, call, signature) else { return Value::DYNAMIC };
        match run(self, &mut args) {
            Ok(value) => self.within_limits(value, expr.span),
            Err(limit) if limit.is_limit => self.exceed(limit, expr.span),
            Err(error) => self.call_failed(expr, call, signature, error),
        }
    }

    /// Nothing after an error, or when `...` follows an unknown.
    fn arguments(&mut self, expr: &Expr, call: &Call, signature: &Signature) -> Option<Vec<Value>> {
        let before = self.problems.len();
        let (plain, expanded) = match call.args.split_last() {
            Some((last, plain)) if call.expand_final => (plain, self.expansion(last)?),
            _ => (&call.args[..], Vec::new()),
        };
        let count = plain.len() + expanded.len();
        if count < signature.params.len() || count > signature.params.len() && signature.variadic.is_none() {
            self.fail(|_| wrong_count(&call.name, signature, count).at(expr.span));
            return None;
        }
        let mut args = Vec::with_capacity(count);
        let mut expanded = expanded.into_iter();
        for position in 0..count {
            let (param, source) = (signature.param(position)?, plain.get(position).or(call.args.last())?);
            let value = if position < plain.len() { self.eval(source) } else { expanded.next()? };
            let name = &param.name;
            let lead = format_args!("Invalid value for {name:?} parameter");
            args.extend(self.convert(value, &param.ty, source, INVALID_ARGUMENT, lead));
        }
        (self.problems.len() == before && !self.is_exhausted()).then_some(args)
    }

    fn expansion(&mut self, expr: &Expr) -> Option<Vec<Value>> {
        let value = self.checked(expr)?;
        match (value.items(), value.data()) {
            (Some(items), _) => return Some(items.iter().map(|item| item.clone().with_marks(value.marks())).collect()),
            (_, Data::Unknown(ty, _)) if ty.is_sequence() || ty.is_dynamic() => {}
            _ => {
                let detail = format_args!("Only a list, a set or a tuple that is not null can be followed by \"...\".");
                self.reject(expr, "Invalid expanding argument value", detail);
            }
        }
        None
    }

    fn call_failed(&mut self, expr: &Expr, call: &Call, signature: &Signature, error: FunctionError) -> Value {
        let FunctionError { message, argument, .. } = error.withheld_if(self.secret);
        let message = message.trim_end_matches('.');
        let blamed = argument.and_then(|at| Some((signature.param(at)?, call.args.get(at).or(call.args.last())?)));
        match blamed {
            Some((param, source)) => {
                let name = &param.name;
                self.reject(source, INVALID_ARGUMENT, format_args!("Invalid value for {name:?} parameter: {message}."))
            }
            None => {
                let name = &call.name;
                self.reject(
                    expr,
                    "Error in function call",
                    format_args!("Call to function {name:?} failed: {message}."),
                )
            }
        }
    }

    fn attempt(&mut self, expr: &Expr) -> Option<Value> {
        let (value, succeeded) = self.quietly(|this| this.eval(expr));
        succeeded.then_some(value)
    }

    fn first_success(&mut self, expr: &Expr, args: &[Expr]) -> Value {
        if let Some(value) = args.iter().find_map(|arg| self.attempt(arg)) {
            return conversions::tried(&value);
        }
        // The reasons are needed after all, so the arguments are evaluated again to get them.
        self.fail(|this| {
            let before = this.problems.len();
            args.iter().for_each(|arg| drop(this.eval(arg)));
            let reasons: String = this.problems.drain(before..).flatten().map(|it| format!("\n- {it}")).collect();
            let detail = format!("Call to function \"try\" failed: every argument has an error.{reasons}");
            this.annotated(Diagnostic::error("Error in function call", detail).at(expr.span), expr)
        })
    }

    fn convert_call(&mut self, source: &Expr, ty: &Expr) -> Value {
        let constraint = match parse_type(ty) {
            Ok(constraint) => constraint,
            Err(errors) => return errors.into_iter().fold(Value::DYNAMIC, |_, error| self.fail(|_| error)),
        };
        let Some(value) = self.checked(source) else { return Value::DYNAMIC };
        match constraint.apply(&value.clone().with_marks(self.secret)) {
            Ok(_) if value.is_unknown() => Value::unknown(constraint.ty.without_optional()),
            Ok(converted) => self.within_limits(converted.unmarked(), source.span),
            Err(problem) => {
                self.reject(source, INVALID_ARGUMENT, format_args!("Invalid value for \"value\" parameter: {problem}."))
            }
        }
        .with_marks(value.deep_marks())
    }
}

struct Provided<'a> {
    scope: &'a dyn Scope,
    function: &'a ProviderFunction,
    signature: &'a Signature,
}

impl Body for Provided<'_> {
    fn result_type(&self, _: &[Value]) -> functions::Result<Type> {
        Ok(self.signature.returns.clone())
    }

    fn run(&self, args: &[Value], returns: &Type, _: terrane_value::Marks) -> functions::Result<Value> {
        // To a provider, a parameter that takes no unknown takes none at any depth.
        let takes_unknown = |position| self.signature.param(position).is_some_and(|param| param.allow_unknown);
        if args.iter().enumerate().any(|(position, arg)| !arg.is_wholly_known() && !takes_unknown(position)) {
            return Ok(Value::unknown(returns.clone()));
        }
        self.scope.call_provider(self.function, args)
    }

    fn may_return_null(&self) -> bool {
        true
    }
}

fn wrong_count(name: &str, signature: &Signature, given: usize) -> Diagnostic {
    let required = signature.params.iter().map(|param| param.name.to_string());
    let params: Vec<_> = required.chain(signature.variadic.iter().map(|param| format!("{}...", param.name))).collect();
    let form = format!("The function is called as {name}({})", params.join(", "));
    match signature.params.get(given) {
        Some(missing) => {
            Diagnostic::error("Not enough function arguments", format!("{form}, and {:?} is missing.", missing.name))
        }
        None => Diagnostic::error("Too many function arguments", format!("{form}, but this call gives {given}.")),
    }
}

fn unknown_function(name: &str) -> Diagnostic {
    let advice = match name.trim_prefix("core::") {
        "list" => " It was removed from the language: write tolist([...]).".into(),
        "map" => " It was removed from the language: write tomap({...}).".into(),
        "type" => " It works only in the console, around the whole expression.".into(),
        name if name.contains("::") => " A provider's function is called as provider::NAME::FUNCTION.".into(),
        name => did_you_mean(name, functions::all().iter().map(|function| function.name)),
    };
    Diagnostic::error("Call to unknown function", format!("There is no function named {name:?}.{advice}"))
}
