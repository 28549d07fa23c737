//! Module archives in S3 and GCS.

use futures::future::LocalBoxFuture;
use terrane_install::modules::BucketObject;

pub fn download(_object: BucketObject) -> LocalBoxFuture<'static, Result<Vec<u8>, String>> {
    Box::pin(async { Err("terrane does not support modules in buckets".to_owned()) })
}
