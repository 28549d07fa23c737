//! Addresses, modules and their blocks.
//!
//! A [`Loader`] reads folders into [`Module`]s and joins them into a [`Config`] tree. It makes every check that needs
//! neither a provider's schema nor state, so a tree that loads without errors is consistent in itself.

pub mod address;
mod decode;
mod dialect;
mod load;
mod model;
mod reference;
pub mod test;
mod tree;
mod version;

pub use dialect::Dialect;
pub use load::{
    EarlyScope, Loader, LocalModules, Locator, ModuleRequest, Snapshot, VariableSource, clean_path, parse_variable_file,
};
pub use model::*;
pub use reference::Reference;
pub use tree::{Config, ProviderKey, ResolvedProvider};
pub use version::{Constraints, Version, VersionError};
