//! The built-in functions. Each module lists its own in `functions()`.

mod builtin;
mod crypto;
mod encoding;
mod files;
mod gzip;
mod network;
mod signature;
mod time;
mod yaml;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use builtin::Call;
pub use builtin::Function;
pub(crate) use signature::Body;
pub use signature::{FunctionError, Param, Signature};

pub(crate) type Result<T> = std::result::Result<T, FunctionError>;

static TABLE: LazyLock<FxHashMap<&'static str, Function>> = LazyLock::new(|| {
    let modules = [
        crypto::functions,
        encoding::functions,
        files::functions,
        gzip::functions,
        network::functions,
        time::functions,
        yaml::functions,
    ];
    modules.into_iter().flat_map(|functions| functions()).map(|function| (function.name, function)).collect()
});

/// The function of this name, which may start with `core::`.
pub(crate) fn find(name: &str) -> Option<&'static Function> {
    TABLE.get(name.strip_prefix("core::").unwrap_or(name))
}

/// Every built-in function, by name.
pub fn all() -> Vec<&'static Function> {
    let mut functions: Vec<_> = TABLE.values().collect();
    functions.sort_unstable_by_key(|function| function.name);
    functions
}

/// What `metadata functions -json` prints.
pub fn metadata_json() -> String {
    todo!()
}
