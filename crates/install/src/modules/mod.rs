//! Modules: their source addresses, fetching them, and `modules.json`, which says where each call's folder is.

mod bucket;
mod fetch;
mod install;
mod manifest;
mod registry;
mod source;
mod vcs;

pub use bucket::{BucketObject, Buckets, Files};
pub use install::{Installer, copy_into};
pub use manifest::Manifest;
pub use source::Source;
