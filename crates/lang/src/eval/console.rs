//! The console's answers, and its one function of its own.

use terrane_syntax::{Diagnostics, Expr, ExprKind};
use terrane_value::{Type, literal};

use super::evaluate;
use crate::{Environment, Scope};

/// What `console` prints for `expr`, which may be a call of `type`.
pub fn console_line(expr: &Expr, scope: &dyn Scope, env: &Environment) -> Result<String, Diagnostics> {
    match &expr.kind {
        ExprKind::Parens(inner) => console_line(inner, scope, env),
        ExprKind::Call(call) if matches!(&*call.name, "type" | "core::type") && call.args.len() == 1 => {
            Ok(layout(evaluate(&call.args[0], scope, env)?.ty(), ""))
        }
        _ => Ok(literal::console(&evaluate(expr, scope, env)?)),
    }
}

fn layout(ty: &Type, indent: &str) -> String {
    let inner = format!("{indent}    ");
    let lines = |parts: Vec<String>| match parts.is_empty() {
        true => String::new(),
        false => parts.iter().map(|part| format!("\n{inner}{part},")).collect::<String>() + "\n" + indent,
    };
    let element_of = |element: &Type| match element {
        Type::Tuple(_) | Type::Object(_) => lines(vec![layout(element, &inner)]),
        _ => layout(element, indent),
    };
    match ty {
        Type::List(element) => format!("list({})", element_of(element)),
        Type::Set(element) => format!("set({})", element_of(element)),
        Type::Map(element) => format!("map({})", element_of(element)),
        Type::Tuple(items) => format!("tuple([{}])", lines(items.iter().map(|item| layout(item, &inner)).collect())),
        Type::Object(attributes) => {
            let parts = attributes.iter().map(|(name, ty)| format!("{name}: {}", layout(ty, &inner)));
            format!("object({{{}}})", lines(parts.collect()))
        }
        _ => ty.to_string(),
    }
}
