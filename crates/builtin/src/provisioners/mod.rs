//! The provisioners that ship with terrane.

mod lines;
mod local_exec;

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_provider::Provisioner;

/// By the name that a `provisioner` block gives.
pub fn provisioners() -> BTreeMap<String, Arc<dyn Provisioner>> {
    let all: [(&str, Arc<dyn Provisioner>); _] = [("local-exec", Arc::new(local_exec::LocalExec::new()))];
    all.into_iter().map(|(name, provisioner)| (name.to_owned(), provisioner)).collect()
}
