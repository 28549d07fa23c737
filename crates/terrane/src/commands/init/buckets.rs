//! Fetches modules from S3 and GCS through the state backends' clients.

use futures::future::LocalBoxFuture;
use terrane_backends::{download_from_gcs, download_from_s3};
use terrane_install::modules::{BucketObject, Files};
use terrane_value::Value;

/// Each argument of a source's URL, and the `s3` backend's name for it.
const S3_OPTIONS: [(&str, &str); 4] = [
    ("aws_profile", "profile"),
    ("aws_access_key_id", "access_key"),
    ("aws_access_key_secret", "secret_key"),
    ("aws_access_token", "token"),
];

pub fn download(object: BucketObject) -> LocalBoxFuture<'static, Result<Files, String>> {
    Box::pin(async move {
        let files = match object {
            BucketObject::Gcs { bucket, key } => download_from_gcs(&bucket, &key).await,
            BucketObject::S3 { endpoint, region, bucket, key, mut options } => {
                let mut arguments = vec![
                    ("bucket", Value::string(bucket)),
                    ("key", Value::string(key)),
                    ("region", Value::string(region.as_deref().unwrap_or("us-east-1"))),
                    ("use_path_style", Value::from(endpoint.is_some())),
                ];
                let named = S3_OPTIONS.map(|(option, argument)| (argument, options.remove(option)));
                let given = named.into_iter().chain([("endpoint", endpoint)]);
                arguments.extend(given.filter_map(|(name, text)| Some((name, Value::string(text?)))));
                download_from_s3(arguments, options.get("version").map(String::as_str)).await
            }
        };
        files.map_err(|error| error.to_string())
    })
}
