//! How the engine gets schemas and running providers.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{Problem, Provider, Schemas};

/// A `source` is a provider's full address, such as `registry.opentofu.org/hashicorp/aws`.
#[async_trait]
pub trait Launcher: Send + Sync {
    /// Begins to start the first instance and to load the schemas, and returns at once.
    fn prestart(&self, _source: &str) {}

    /// Loaded once; later calls share the result.
    async fn schemas(&self, source: &str) -> Result<Arc<Schemas>, Problem>;

    /// A schema can depend on the environment, so call this before reporting an error that a cached one could have
    /// caused. It asks the provider again if its schemas came from the cache, and returns whether they changed.
    /// From then on `schemas` returns the fresh ones.
    async fn refresh_schemas(&self, _source: &str) -> Result<bool, Problem> {
        Ok(false)
    }

    /// Whether providers' logs are being written anywhere. If not, `conceal` need not be called.
    fn keeps_logs(&self) -> bool {
        false
    }

    /// Keeps these texts out of providers' logs from now on. Call it before a provider is sent them.
    fn conceal(&self, _secrets: &[String]) {}

    /// An instance that nobody has configured. Dropping it ends its process.
    async fn start(&self, source: &str) -> Result<Arc<dyn Provider>, Problem>;
}
