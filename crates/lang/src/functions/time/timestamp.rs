//! Reading and writing timestamps.

use std::fmt;
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate, NaiveDateTime, TimeDelta};
use regex::Regex;

#[derive(Clone, Copy)]
pub(crate) struct Timestamp {
    pub local: NaiveDateTime,
    pub offset_minutes: i64,
}

/// Each function of the peers has its own idea of a timestamp.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    Strict,
    /// Also allows an hour of one digit, a comma before the fraction, and offsets up to 24:60.
    Lenient,
    /// Any field but the year may have one digit, and the time may be left out, or follow a space and have no zone.
    Yaml,
}

static ANY_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(?<year>\d{4})-(?<month>\d\d?)-(?<day>\d\d?)";
    let time = r"(?<hour>\d\d?):(?<minute>\d\d?):(?<second>\d\d?)(?:(?<point>[.,])(?<fraction>\d{1,9})\d*)?";
    let zone = r"(?<zone>Z|(?<sign>[+-])(?<zone_hour>\d\d):(?<zone_minute>\d\d))";
    Regex::new(&format!("(?-u)^{date}(?:(?<gap>[Tt]| +){time}{zone}?)?$")).expect("the pattern is valid")
});

impl Timestamp {
    pub fn parse(text: &str, syntax: Syntax) -> Option<Timestamp> {
        let captures = ANY_SYNTAX.captures(text)?;
        let text = |name| captures.name(name).map_or("", |found| found.as_str());
        let number = |name| text(name).parse::<u32>().unwrap_or(0);
        let (zone_hour, zone_minute) = (number("zone_hour"), number("zone_minute"));
        let is_full = text("gap") == "T"
            && !text("zone").is_empty()
            && ["month", "day", "minute", "second"].iter().all(|name| text(name).len() == 2);
        let is_allowed = match syntax {
            Syntax::Strict => {
                is_full && text("hour").len() == 2 && text("point") != "," && zone_hour < 24 && zone_minute < 60
            }
            Syntax::Lenient => is_full,
            Syntax::Yaml => text("gap").eq_ignore_ascii_case("t") != text("zone").is_empty(),
        };
        if !is_allowed || zone_hour > 24 || zone_minute > 60 {
            return None;
        }
        let nanosecond = number("fraction") * 10u32.pow(9 - text("fraction").len() as u32);
        let date = NaiveDate::from_ymd_opt(number("year") as i32, number("month"), number("day"))?;
        Some(Timestamp {
            local: date.and_hms_nano_opt(number("hour"), number("minute"), number("second"), nanosecond)?,
            offset_minutes: i64::from(zone_hour * 60 + zone_minute) * if text("sign") == "-" { -1 } else { 1 },
        })
    }

    pub fn utc(self) -> NaiveDateTime {
        self.local - TimeDelta::minutes(self.offset_minutes)
    }

    /// Such as `-07:30`, or `for_utc` if given and the offset is zero.
    pub fn zone(self, separator: &str, for_utc: Option<&str>) -> String {
        let (sign, size) = (if self.offset_minutes < 0 { '-' } else { '+' }, self.offset_minutes.abs());
        let numeric = || format!("{sign}{:02}{separator}{:02}", size / 60, size % 60);
        for_utc.filter(|_| size == 0).map_or_else(numeric, String::from)
    }
}

/// RFC 3339, in whole seconds.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (sign, year) = (if self.local.year() < 0 { "-" } else { "" }, self.local.year().abs());
        write!(f, "{sign}{year:04}-{}{}", self.local.format("%m-%dT%H:%M:%S"), self.zone(":", Some("Z")))
    }
}
