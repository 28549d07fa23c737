//! The encoding that providers speak. It needs a type to be read, and can hold unknowns.

mod decode;
mod encode;

pub use decode::decode;
pub use encode::encode;

/// The extension type whose body is a map from the keys below to an unknown's refinements.
const REFINED_UNKNOWN: i8 = 12;

const IS_NULL: i64 = 1;
const PREFIX: i64 = 2;
const MIN: i64 = 3;
const MAX: i64 = 4;
const MIN_LENGTH: i64 = 5;
const MAX_LENGTH: i64 = 6;
