//! Functions on numbers.

use std::cmp::Ordering;

use dashu_int::IBig;
use terrane_value::{Number, NumberError, Type, Value, convert};

use super::{Call, Function, FunctionError, Param, Result, doubles};

/// The peers' limit.
const MAX_RANGE: usize = 1024;
const MAX_PARSED_DIGITS: usize = 10_000;

pub(super) fn functions() -> Vec<Function> {
    let num = || Param::number("num");
    vec![
        Function::new("abs", "Gives a number without its sign.", [num().marked()], Type::Number, |call| {
            Ok(Value::number(call.number(0).abs()).with_marks(call.marks))
        }),
        Function::new("ceil", "Rounds a number up to a whole one.", [num()], Type::Number, |call| {
            Ok(call.number(0).ceil().into())
        }),
        Function::new("floor", "Rounds a number down to a whole one.", [num()], Type::Number, |call| {
            Ok(call.number(0).floor().into())
        }),
        Function::new("signum", "Gives the sign of a whole number: -1, 0 or 1.", [num()], Type::Number, |call| {
            Ok(call.int(0)?.signum().into())
        }),
        Function::new("log", "Gives a logarithm.", [num(), Param::number("base")], Type::Number, |call| {
            from_double(doubles::ln(double(call, 0)?) / doubles::ln(double(call, 1)?))
        }),
        Function::new("pow", "Raises a number to a power.", [num(), Param::number("power")], Type::Number, |call| {
            from_double(doubles::power(double(call, 0)?, double(call, 1)?))
        }),
        Function::new("max", "Gives the greatest number.", [], Type::Number, |call| extreme(call, Ordering::Greater))
            .variadic(Param::number("numbers")),
        Function::new("min", "Gives the least number.", [], Type::Number, |call| extreme(call, Ordering::Less))
            .variadic(Param::number("numbers")),
        Function::new(
            "parseint",
            "Reads a whole number written in a base from 2 to 62.",
            [Param::any("number"), Param::number("base")],
            Type::Dynamic,
            parse_int,
        )
        .typed(|args| match args[0].ty() {
            Type::String => Ok(Type::Number),
            _ => Err(FunctionError::argument(0, "a string is required")),
        }),
        Function::new("sum", "Adds up a list or set of numbers.", [Param::any("list")], Type::Dynamic, sum)
            .typed(|_| Ok(Type::Number)),
        Function::new("range", "Counts from a start to just before a limit.", [], Type::list(Type::Number), range)
            .variadic(Param::number("params")),
    ]
}

fn failed(error: NumberError) -> FunctionError {
    FunctionError::new(error.to_string()).harmless()
}

fn double(call: &Call, position: usize) -> Result<f64> {
    let double = call.number(position).to_f64();
    if double.is_infinite() && !call.number(position).is_infinite() {
        return Err(FunctionError::argument(position, "the number is too large for this function"));
    }
    Ok(double)
}

fn from_double(double: f64) -> Result<Value> {
    Number::from_f64(double).map(Value::number).ok_or_else(|| failed(NumberError::Undefined))
}

fn extreme(call: &Call, wanted: Ordering) -> Result<Value> {
    let numbers = call.args.iter().filter_map(Value::as_number);
    let best = numbers.reduce(|best, next| if next.compare(best) == wanted { next } else { best });
    best.cloned().map(Value::number).ok_or(FunctionError::new("at least one number is required"))
}

fn parse_int(call: &Call) -> Result<Value> {
    let base = u8::try_from(call.int(1)?).ok().filter(|base| (2..=62).contains(base));
    let base = base.ok_or(FunctionError::argument(1, "the base must be from 2 to 62"))?;
    let text = call.str(0);
    let digits = text.trim_prefix(['-', '+']);
    if digits.len() > MAX_PARSED_DIGITS {
        return Err(FunctionError::argument(0, format!("at most {MAX_PARSED_DIGITS} digits can be read")).harmless());
    }
    let digit = |byte: u8| match byte {
        b'A'..=b'Z' if base > 36 => Some(byte - b'A' + 36),
        _ => char::from(byte).to_digit(36).map(|digit| digit as u8),
    };
    let size =
        digits.bytes().try_fold(IBig::ZERO, |size, byte| Some(size * base + digit(byte).filter(|it| *it < base)?));
    let size = size.filter(|_| !digits.is_empty());
    let size =
        size.ok_or_else(|| FunctionError::argument(0, format!("{text:?} is not a whole number in base {base}")))?;
    Ok(Number::from_integer(if text.starts_with('-') { -size } else { size }).into())
}

fn sum(call: &Call) -> Result<Value> {
    let not_numbers = || FunctionError::argument(0, "a list, set or tuple of numbers is required");
    let items = call.args[0].items().ok_or_else(not_numbers)?;
    if !call.args[0].is_wholly_known() {
        return Ok(call.unknown());
    }
    let mut numbers = (items.iter())
        .map(|item| convert(item, &Type::Number).ok().and_then(|it| it.as_number().cloned()).ok_or_else(not_numbers));
    let first = numbers.next().ok_or(FunctionError::argument(0, "an empty list has no sum"))??;
    numbers.try_fold(first, |total, number| total.add(&number?).map_err(failed)).map(Value::number)
}

fn range(call: &Call) -> Result<Value> {
    let zero = Number::from_f64(0.0).unwrap_or(0.into());
    let numbers: Vec<&Number> = call.args.iter().filter_map(Value::as_number).collect();
    let toward = |start: &Number, end: &Number| Number::from(if end.compare(start).is_lt() { -1 } else { 1 });
    let (start, end, step) = match numbers[..] {
        [end] => (&zero, end, toward(&zero, end)),
        [start, end] => (start, end, toward(start, end)),
        [start, end, step] => (start, end, step.clone()),
        _ => return Err(FunctionError::new("one, two or three arguments are required")),
    };
    let ahead = if step.signum() < 0 { Ordering::Less } else { Ordering::Greater };
    if start.compare(end) == ahead {
        return Err(FunctionError::argument(1, "the step leads away from the limit"));
    }
    let (mut items, mut next) = (Vec::new(), start.clone());
    while end.compare(&next) == ahead && next != *end {
        if items.len() == MAX_RANGE {
            return Err(FunctionError::new(format!("a range may hold at most {MAX_RANGE} numbers")).harmless());
        }
        let following = next.add(&step).map_err(failed)?;
        items.push(Value::number(std::mem::replace(&mut next, following)));
    }
    Ok(Value::list(Type::Number, items))
}
