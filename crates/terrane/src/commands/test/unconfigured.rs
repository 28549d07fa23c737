//! Real providers that are never configured. Mocks need them to validate and to answer functions.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use terrane_provider::{Launcher, Problem, Provider, Schemas};
use tokio::sync::Mutex;

use super::substitutes::TestSubstitutes;

/// They hold no state, so one process of each serves every run.
pub struct Unconfigured {
    pub launcher: Arc<dyn Launcher>,
    running: Mutex<BTreeMap<String, Arc<dyn Provider>>>,
}

impl Unconfigured {
    pub fn new(launcher: Arc<dyn Launcher>) -> Unconfigured {
        Unconfigured { launcher, running: Mutex::default() }
    }

    pub async fn get(&self, source: &str) -> Result<Arc<dyn Provider>, Problem> {
        let mut running = self.running.lock().await;
        if let Some(provider) = running.get(source).filter(|provider| provider.is_alive()) {
            return Ok(provider.clone());
        }
        let provider = self.launcher.start(source).await?;
        running.insert(source.to_owned(), provider.clone());
        Ok(provider)
    }
}

/// Gives the engine the shared process where a run mocks every configuration of a provider.
pub struct Sharing {
    pub substitutes: Arc<TestSubstitutes>,
    pub unconfigured: Arc<Unconfigured>,
}

#[async_trait]
impl Launcher for Sharing {
    async fn schemas(&self, source: &str) -> Result<Arc<Schemas>, Problem> {
        self.unconfigured.launcher.schemas(source).await
    }

    async fn refresh_schemas(&self, source: &str) -> Result<bool, Problem> {
        self.unconfigured.launcher.refresh_schemas(source).await
    }

    async fn start(&self, source: &str) -> Result<Arc<dyn Provider>, Problem> {
        if source.parse().is_ok_and(|source| self.substitutes.replaces_all_of(&source)) {
            self.unconfigured.get(source).await
        } else {
            self.unconfigured.launcher.start(source).await
        }
    }
}
