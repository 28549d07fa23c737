//! Conversions, marks, and the functions that catch errors.

use terrane_value::{Marks, Type, Value, can_convert, convert};

use super::{Call, Function, FunctionError, Param, Result};
use crate::eval::conversion_problem;

pub(super) fn functions() -> Vec<Function> {
    let converted = || [Param::any("v").null().marked().dynamic()];
    let anything = || [Param::any("value").null().unknown().marked().dynamic()];
    let same_type = |args: &[Value]| Ok(if args[0].is_known() { Type::Dynamic } else { args[0].ty().clone() });
    let marker = |name, description, run| Function::new(name, description, anything(), Type::Dynamic, run).nullable();
    macro_rules! conversion {
        ($name:literal, $description:literal, $ty:expr) => {
            Function::new($name, $description, converted(), $ty, to).typed(|args| convertible(&args[0], $ty)).nullable()
        };
    }
    vec![
        conversion!("tobool", "Converts a value to a bool.", Type::Bool),
        conversion!("tonumber", "Converts a value to a number.", Type::Number),
        conversion!("tostring", "Converts a value to a string.", Type::String),
        conversion!("tolist", "Converts a value to a list.", Type::list(Type::Dynamic)),
        conversion!("toset", "Converts a value to a set, dropping repeats.", Type::set(Type::Dynamic)),
        conversion!("tomap", "Converts a value to a map.", Type::map(Type::Dynamic)),
        marker("sensitive", "Marks a value as sensitive.", |call| Ok(call.args[0].clone().sensitive())),
        marker("nonsensitive", "Removes the sensitive mark from a value.", |call| {
            Ok(call.args[0].clone().without_marks(Marks::SENSITIVE))
        }),
        marker("ephemeralasnull", "Replaces each ephemeral part of a value with null.", |call| {
            Ok(ephemeral_as_null(&call.args[0]))
        })
        .typed(same_type),
        Function::new("issensitive", "Tells whether a value is marked as sensitive.", anything(), Type::Bool, |call| {
            Ok(Value::maybe_bool(call.args[0].is_known().then(|| call.args[0].is_sensitive())))
        }),
        // The evaluator deals with these three. Their bodies run only on the values that `...` expands to.
        Function::new("try", "Gives the first of its arguments that has no error.", [], Type::Dynamic, |call| {
            call.args.first().map(tried).ok_or(FunctionError::new("at least one argument is required"))
        })
        .variadic(Param::any("expressions").unknown().marked().dynamic())
        .nullable(),
        Function::new(
            "can",
            "Tells whether an expression is free of errors.",
            [Param::any("expression").unknown().marked().dynamic()],
            Type::Bool,
            |call| Ok(can(&call.args[0])),
        )
        .nullable(),
        Function::new(
            "convert",
            "Converts a value to a type, written as in a variable block.",
            [Param::any("value").null(), Param::any("type")],
            Type::Dynamic,
            |_| Err(FunctionError::argument(1, "the type must be written out in the call")),
        ),
    ]
}

/// What `try` gives for an argument with no error. An unknown part may yet turn out to have one.
pub(crate) fn tried(value: &Value) -> Value {
    if value.is_wholly_known() { value.clone() } else { Value::DYNAMIC }
}

/// What `can` gives for an argument with no error.
pub(crate) fn can(value: &Value) -> Value {
    if value.is_wholly_known() { Value::TRUE } else { Value::unknown(Type::Bool) }
}

fn convertible(value: &Value, to: Type) -> Result<Type> {
    if value.is_unknown() && !can_convert(value.ty(), &to) {
        let message = format!("cannot convert {} to {}", value.ty(), to.constraint_name());
        return Err(FunctionError::argument(0, message).harmless());
    }
    Ok(to)
}

fn to(call: &Call) -> Result<Value> {
    let value = &call.args[0];
    convert(value, call.returns).map_err(|error| {
        let problem = conversion_problem(&value.clone().with_marks(call.evaluator.secret), &error);
        let message = format!("cannot convert this {} to {}: {problem}", value.ty(), call.returns.constraint_name());
        FunctionError::argument(0, message).harmless()
    })
}

fn ephemeral_as_null(value: &Value) -> Value {
    let marks = value.marks().without(Marks::EPHEMERAL);
    match value {
        _ if value.is_unknown() => Value::unknown(value.ty().clone()).with_marks(marks),
        _ if value.is_ephemeral() => Value::null(value.ty().clone()).with_marks(marks),
        _ if value.is_wholly_known() && !value.deep_marks().is_ephemeral() => value.clone(),
        _ => value.map_children(|_, child| ephemeral_as_null(child)),
    }
}
