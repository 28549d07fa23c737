//! The `gcs` backend.

mod credentials;
mod object;

use std::sync::Arc;

use async_trait::async_trait;
use terrane_state::{Backend, Codec, Result, Store};

use self::object::{Bucket, GcsObject};
use crate::Kind;
use crate::arguments::{Settings, Shape, argument, text};
use crate::download::{Files, object_or_folder};
use crate::remote::{LeasedObject, Object, RemoteStore};

pub const KIND: Kind = Kind {
    name: "gcs",
    arguments: &[&[
        text("bucket").required(),
        text("prefix"),
        text("credentials").env(&["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"]),
        text("access_token").env(&["GOOGLE_OAUTH_ACCESS_TOKEN"]),
        text("impersonate_service_account")
            .env(&["GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"]),
        argument("impersonate_service_account_delegates", Shape::List),
        text("encryption_key").env(&["GOOGLE_ENCRYPTION_KEY"]),
        text("kms_encryption_key").env(&["GOOGLE_KMS_ENCRYPTION_KEY"]),
        text("storage_custom_endpoint")
            .env(&["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"]),
        text("universe_domain").env(&["GOOGLE_BACKEND_UNIVERSE_DOMAIN", "GOOGLE_CLOUD_UNIVERSE_DOMAIN"]).tofu(),
    ]],
    build: |settings| {
        let prefix = folder(&settings.text_or("prefix", ""));
        Ok(Arc::new(Gcs { bucket: Arc::new(Bucket::new(settings)?), prefix }))
    },
};

/// The peers clean the prefix as they would a file's path.
fn folder(prefix: &str) -> String {
    let mut parts = Vec::new();
    for part in prefix.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.iter().flat_map(|part| [part, "/"]).collect()
}

struct Gcs {
    bucket: Arc<Bucket>,
    /// Empty, or with a slash at its end.
    prefix: String,
}

#[async_trait]
impl Backend for Gcs {
    async fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let objects = self.bucket.list(&self.prefix, Some(("delimiter", "/"))).await?;
        let names = objects.iter().filter_map(|object| object.name.strip_circumfix(&self.prefix, ".tfstate"));
        Ok(Some(names.map(str::to_owned).collect()))
    }

    fn open(&self, workspace: &str, codec: Codec) -> Result<Arc<dyn Store>> {
        let (bucket, name) = (self.bucket.clone(), |extension| format!("{}{workspace}.{extension}", self.prefix));
        let state = GcsObject::encrypted(bucket.clone(), name("tfstate"))?;
        let object = Arc::new(GcsObject::plain(bucket.clone(), name("tflock")));
        let lock = LeasedObject { path: object.location(), object, clock: Box::new(move || bucket.web.now()) };
        Ok(RemoteStore::open(Arc::new(state), vec![Arc::new(lock)], codec))
    }
}

/// For a module source.
pub async fn download(bucket: &str, key: &str) -> Result<Files> {
    let bucket = Arc::new(Bucket::new(&Settings::new(KIND.arguments, [("bucket".into(), bucket.into())])?)?);
    let names = async |folder: &str| Ok(bucket.list(folder, None).await?.into_iter().map(|item| item.name).collect());
    object_or_folder(key, |name| GcsObject::plain(bucket.clone(), name.into()), names).await
}
