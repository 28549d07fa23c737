//! Module sources in buckets, which sign in as the backends do.

use terrane_state::{Error, Result};

use crate::remote::Object;

/// Names and contents. A single object has the empty name; the names of a folder's are relative to it, and unchecked.
pub type Files = Vec<(String, Vec<u8>)>;

/// The object at `key`, or else all those under it.
pub async fn object_or_folder<O: Object>(
    key: &str,
    object: impl Fn(&str) -> O,
    list: impl AsyncFnOnce(&str) -> Result<Vec<String>>,
) -> Result<Files> {
    if !key.ends_with('/')
        && let Some(content) = object(key).get().await?
    {
        return Ok(vec![(String::new(), content.bytes)]);
    }
    let (folder, mut files) = (format!("{}/", key.trim_end_matches('/')), Files::new());
    for key in list(&folder).await?.iter().filter(|key| !key.ends_with('/')) {
        if let Some((name, content)) = key.strip_prefix(&folder).zip(object(key).get().await?) {
            files.push((name.into(), content.bytes));
        }
    }
    if files.is_empty() {
        Err(Error::Failed(format!("There is nothing at {}.", object(key).location())))
    } else {
        Ok(files)
    }
}
