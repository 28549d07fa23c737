//! Unary and binary operators.

use std::cmp::Ordering;

use terrane_syntax::{BinaryOp, Expr, UnaryOp};
use terrane_value::{Bound, Number, Type, Value};

use super::Evaluator;

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, expr: &Expr, op: UnaryOp, operand: &Expr) -> Value {
        let ty = if op == UnaryOp::Not { Type::Bool } else { Type::Number };
        let before = self.problems.len();
        let value = self.eval(operand);
        let value = self.operand(value, &ty, operand);
        let Some(value) = value.filter(|_| self.problems.len() == before) else { return Value::unknown(ty) };
        match (value.as_bool(), value.as_number()) {
            (Some(truth), _) => Value::bool(!truth).with_marks(value.marks()),
            (_, Some(number)) => Value::number(number.neg()).with_marks(value.marks()),
            _ if value.is_null() => self.null_operand(expr, ty),
            // The peers lose the marks of an unknown here.
            _ => Value::unknown_not_null(ty),
        }
    }

    pub(super) fn binary(&mut self, expr: &Expr, op: BinaryOp, left: &Expr, right: &Expr) -> Value {
        use BinaryOp::*;
        let (takes, gives) = match op {
            Or | And => return self.logical(expr, op == Or, left, right),
            Equal | NotEqual => (Type::Dynamic, Type::Bool),
            Less | LessOrEqual | Greater | GreaterOrEqual => (Type::Number, Type::Bool),
            Add | Subtract | Multiply | Divide | Modulo => (Type::Number, Type::Number),
        };
        let before = self.problems.len();
        let (a, b) = (self.eval(left), self.eval(right));
        let (Some(a), Some(b)) = (self.operand(a, &takes, left), self.operand(b, &takes, right)) else {
            return Value::unknown(gives);
        };
        let marks = a.deep_marks() | b.deep_marks();
        let truth = Value::maybe_bool;
        let result = match op {
            _ if self.problems.len() > before => Value::unknown(gives),
            Equal => truth(a.known_equal(&b)),
            NotEqual => truth(a.known_equal(&b).map(|equal| !equal)),
            _ if a.is_null() || b.is_null() => return self.null_operand(expr, gives),
            Less => truth(is_less(&a, &b)),
            Greater => truth(is_less(&b, &a)),
            LessOrEqual => truth(is_at_most(&a, &b)),
            GreaterOrEqual => truth(is_at_most(&b, &a)),
            _ => match a.as_number().zip(b.as_number()) {
                Some((a, b)) => self.arithmetic(expr, op, a, b),
                None => Value::unknown_not_null(gives),
            },
        };
        result.with_marks(marks)
    }

    fn arithmetic(&mut self, expr: &Expr, op: BinaryOp, a: &Number, b: &Number) -> Value {
        let result = match op {
            BinaryOp::Add => a.add(b),
            BinaryOp::Subtract => a.sub(b),
            BinaryOp::Multiply => a.mul(b),
            BinaryOp::Divide => a.div(b),
            _ => a.rem(b),
        };
        result.map(Value::number).unwrap_or_else(|error| {
            self.reject(expr, "Operation failed", format_args!("This cannot be worked out: {error}."));
            Value::unknown(Type::Number)
        })
    }

    /// `||` if `decisive` is true, else `&&`. A side that has that value settles the result, and the other side's
    /// errors are dropped. So are those that an unknown side may yet make irrelevant.
    fn logical(&mut self, expr: &Expr, decisive: bool, left: &Expr, right: &Expr) -> Value {
        // Null counts as false for settling, though it is an error as an operand.
        let settles = |side: &Value| side.is_known() && side.as_bool().unwrap_or(false) == decisive;
        let start = self.problems.len();
        let a = self.eval(left);
        let a = self.operand(a, &Type::Bool, left);
        let middle = self.problems.len();
        let b =
            if a.as_ref().is_some_and(settles) { self.quietly(|this| this.eval(right)).0 } else { self.eval(right) };
        let (Some(a), Some(b)) = (a, self.operand(b, &Type::Bool, right)) else { return Value::unknown(Type::Bool) };
        let result = if settles(&a) {
            Value::bool(decisive)
        } else if settles(&b) {
            self.problems.drain(start..middle);
            Value::bool(decisive)
        } else if a.is_unknown() && (b.is_known() || middle == start) {
            self.problems.truncate(middle);
            Value::unknown_not_null(Type::Bool)
        } else if a.is_known() && b.is_unknown() {
            self.problems.drain(start..middle);
            Value::unknown_not_null(Type::Bool)
        } else if self.problems.len() > start {
            Value::unknown(Type::Bool)
        } else if a.is_null() || b.is_null() {
            return self.null_operand(expr, Type::Bool);
        } else {
            Value::bool(!decisive)
        };
        result.with_marks(a.marks() | b.marks())
    }

    fn operand(&mut self, value: Value, ty: &Type, expr: &Expr) -> Option<Value> {
        self.convert(value, ty, expr, "Invalid operand", format_args!("The operator cannot take this value"))
    }

    fn null_operand(&mut self, expr: &Expr, gives: Type) -> Value {
        self.reject(expr, "Operation failed", format_args!("An operand must not be null."));
        Value::unknown(gives)
    }
}

fn is_less(a: &Value, b: &Value) -> Option<bool> {
    if let Some((a, b)) = a.as_number().zip(b.as_number()) {
        return Some(a.compare(b).is_lt());
    }
    let ((a_min, a_max), (b_min, b_max)) = (a.number_range(), b.number_range());
    let below = |x: Option<Bound>, y: Option<Bound>| {
        x.zip(y).is_some_and(|(x, y)| x.number.compare(&y.number) == Ordering::Less)
    };
    if below(a_max, b_min) { Some(true) } else { below(b_max, a_min).then_some(false) }
}

fn is_at_most(a: &Value, b: &Value) -> Option<bool> {
    match (is_less(a, b), a.known_equal(b)) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        (less, equal) => less.and(equal),
    }
}
