//! The built-in functions. Each module lists its own in `functions()`.

mod builtin;
mod cache;
mod case;
mod collections;
pub(crate) mod conversions;
mod crypto;
mod doubles;
mod encoding;
mod files;
mod format;
mod gzip;
mod metadata;
mod network;
mod numbers;
mod regex;
mod signature;
mod strings;
mod templates;
mod time;
mod yaml;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use builtin::Call;
pub use builtin::Function;
pub use encoding::{decode_tfvars, encode_expr, encode_tfvars};
pub use metadata::metadata_json;
pub(crate) use signature::Body;
pub use signature::{FunctionError, Param, Signature};

pub(crate) type Result<T> = std::result::Result<T, FunctionError>;

static TABLE: LazyLock<FxHashMap<&'static str, Function>> = LazyLock::new(|| {
    let modules = [
        collections::functions,
        conversions::functions,
        crypto::functions,
        encoding::functions,
        files::functions,
        format::functions,
        gzip::functions,
        network::functions,
        numbers::functions,
        regex::functions,
        strings::functions,
        templates::functions,
        time::functions,
        yaml::functions,
    ];
    modules.into_iter().flat_map(|functions| functions()).map(|function| (function.name, function)).collect()
});

/// The function of this name, which may start with `core::`.
pub(crate) fn find(name: &str) -> Option<&'static Function> {
    TABLE.get(name.trim_prefix("core::"))
}

/// Every built-in function, by name.
pub fn all() -> Vec<&'static Function> {
    let mut functions: Vec<_> = TABLE.values().collect();
    functions.sort_unstable_by_key(|function| function.name);
    functions
}

/// The elements of a wholly known list of strings, none of which may be null.
fn strings_of<'a>(call: &Call<'a>, position: usize) -> Result<Vec<&'a str>> {
    let null_at = |index| FunctionError::argument(position, format!("element {index} is null")).harmless();
    call.items(position).iter().enumerate().map(|(index, item)| item.as_str().ok_or_else(|| null_at(index))).collect()
}
