//! One function for each parser. It takes any bytes, says whether the parser accepted them, and panics only on a bug.
//!
//! `fuzz/` runs these under libFuzzer, and this crate's test runs them on seeded mutations.

mod source;
mod stored;

pub use source::{address, document, expression, hcl, hcl_json, template};
pub use stored::{PLAN_MEMBERS, SEPARATOR, journal, msgpack, saved_plan, state};
