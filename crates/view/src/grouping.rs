//! Grouping in linear time.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The items by key. Groups, and the items in each, keep the order in which they came.
pub(crate) fn group_by<T, K: Hash + Eq + Clone>(
    items: impl IntoIterator<Item = T>,
    mut key: impl FnMut(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    let mut index = FxHashMap::default();
    for item in items {
        let at = *index.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[at].1.push(item);
    }
    groups
}
