//! A provider's package. Verifying one can take a second, so that happens once, and never on the caller's thread.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use tokio::task::spawn_blocking;

use crate::{Origin, Problem};

#[derive(Clone, Debug)]
pub struct Package {
    pub executable: PathBuf,
    /// Names the package's content. Without one, its schemas are never cached.
    pub hash: Option<String>,
}

type Found = Result<Package, Problem>;
type Find = Box<dyn FnOnce() -> Found + Send>;

#[derive(Clone)]
pub struct LazyPackage(Arc<LazyLock<Found, Find>>);

impl LazyPackage {
    pub fn new(find: impl FnOnce() -> Found + Send + 'static) -> Self {
        let find = || find().map_err(|problem| problem.with_origin(Origin::NotSent));
        Self(Arc::new(LazyLock::new(Box::new(find))))
    }

    pub fn get_blocking(&self) -> Found {
        LazyLock::force(&self.0).clone()
    }

    pub async fn get(&self) -> Found {
        if let Some(found) = LazyLock::get(&self.0) {
            return found.clone();
        }
        let package = self.clone();
        spawn_blocking(move || package.get_blocking()).await.expect("finding the package panicked")
    }
}
