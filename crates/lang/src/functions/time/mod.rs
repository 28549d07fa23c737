//! Dates and times, which the language holds as RFC 3339 strings.

mod duration;
mod format;
pub(super) mod timestamp;

use chrono::{TimeDelta, Utc};
use terrane_value::{Type, Value};

use super::{Call, Function, FunctionError, Param, Result};
use timestamp::{Syntax, Timestamp};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("timestamp", "The time of the apply, in UTC.", [], Type::String, |_| {
            Ok(Timestamp { local: Utc::now().naive_utc(), offset_minutes: 0 }.to_string().into())
        })
        .impure(),
        Function::new("plantimestamp", "The time of the plan, in UTC.", [], Type::String, |call| {
            Ok(call.env.plan_timestamp.as_deref().map_or_else(|| call.unknown(), Value::from))
        })
        .nullable(),
        Function::new(
            "timeadd",
            "Adds a duration such as `1h30m` to a timestamp.",
            [Param::string("timestamp"), Param::string("duration")],
            Type::String,
            add,
        )
        .nullable(),
        Function::new(
            "timecmp",
            "-1, 0 or 1 as the first timestamp is before, the same as or after the second.",
            [Param::string("timestamp_a"), Param::string("timestamp_b")],
            Type::Number,
            |call| {
                let utc = |position| argument(call, position, Syntax::Lenient).map(Timestamp::utc);
                Ok((utc(0)?.cmp(&utc(1)?) as i64).into())
            },
        ),
        Function::new(
            "formatdate",
            "Writes a timestamp in a format such as `DD MMM YYYY hh:mm`.",
            [Param::string("format"), Param::string("time")],
            Type::String,
            |call| Ok(format::format(call.str(0), argument(call, 1, Syntax::Strict)?)?.into()),
        ),
    ]
}

fn argument(call: &Call, position: usize, syntax: Syntax) -> Result<Timestamp> {
    let text = call.str(position);
    Timestamp::parse(text, syntax).ok_or_else(|| {
        let message = format!("{text:?} is not a valid RFC 3339 timestamp such as \"2024-01-31T09:00:00Z\"");
        FunctionError::argument(position, message)
    })
}

fn add(call: &Call) -> Result<Value> {
    let (time, text) = (argument(call, 0, Syntax::Strict)?, call.str(1));
    let nanoseconds = duration::parse(text).ok_or_else(|| {
        let rule = "the units are h, m, s, ms, us and ns, and the limit is 292 years";
        FunctionError::argument(1, format!("{text:?} is not a duration such as \"1h30m\"; {rule}"))
    })?;
    Ok(Timestamp { local: time.local + TimeDelta::nanoseconds(nanoseconds), ..time }.to_string().into())
}
