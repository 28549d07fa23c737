use terrane_syntax::{Diagnostics, Expr, Note};
use terrane_value::{Type, Value};

use crate::{Environment, Scope};

pub(crate) struct Evaluator<'a> {
    pub env: &'a Environment,
}

/// The value of `expr`, or every error in it.
pub fn evaluate(_expr: &Expr, _scope: &dyn Scope, _env: &Environment) -> Result<Value, Diagnostics> {
    todo!()
}

/// As [`evaluate`], then converts to `ty`.
pub fn evaluate_as(_expr: &Expr, _ty: &Type, _scope: &dyn Scope, _env: &Environment) -> Result<Value, Diagnostics> {
    todo!()
}

/// For places that allow neither references nor function calls. JSON strings are not templates there.
pub fn evaluate_constant(_expr: &Expr) -> Result<Value, Diagnostics> {
    todo!()
}

/// "x is …" for each reference in `expr`, for an error of the caller's own. Marked values are not shown.
pub fn value_notes(_expr: &Expr, _scope: &dyn Scope, _env: &Environment) -> Vec<Note> {
    todo!()
}

/// What `console` prints for `expr`, which may be a call of `type`.
pub fn console_line(_expr: &Expr, _scope: &dyn Scope, _env: &Environment) -> Result<String, Diagnostics> {
    todo!()
}

pub(crate) fn conversion_problem(_value: &Value, _error: &terrane_value::Error) -> String {
    todo!()
}
