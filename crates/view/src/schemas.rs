//! The schemas that a rendering needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_config::address::{Mode, ProviderSource, Resource};
use terrane_provider::{Kind, Launcher, Schema};
use terrane_syntax::Diagnostic;

/// By provider.
#[derive(Clone, Default)]
pub struct Schemas(pub BTreeMap<ProviderSource, Arc<terrane_provider::Schemas>>);

impl Schemas {
    /// The launcher keeps what it has loaded, so after a plan this costs nothing.
    pub async fn load(
        launcher: &dyn Launcher,
        providers: impl IntoIterator<Item = ProviderSource>,
    ) -> Result<Schemas, Diagnostic> {
        let mut all = BTreeMap::new();
        for source in providers {
            let loaded = launcher.schemas(&source.to_string()).await;
            all.insert(source, loaded.map_err(|problem| Diagnostic::error(&*problem.summary, &*problem.detail))?);
        }
        Ok(Schemas(all))
    }

    pub(crate) fn resource(&self, provider: &ProviderSource, resource: &Resource) -> Option<&Schema> {
        let kind = match resource.mode {
            Mode::Managed => Kind::Managed,
            Mode::Data => Kind::Data,
            Mode::Ephemeral => Kind::Ephemeral,
        };
        self.0.get(provider)?.get(kind, &resource.type_name).ok().map(|schema| &**schema)
    }
}
