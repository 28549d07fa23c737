//! The backends that we have, by name.

use std::sync::Arc;

use terrane_state::local::Local;
use terrane_state::{Backend, Result};

use crate::arguments::{Settings, Table, text};
use crate::{aws, azure, google, http_backend, postgres};

pub struct Kind {
    pub name: &'static str,
    pub arguments: Table,
    /// Checks the settings. It reaches no network, which waits until the backend is used.
    pub(crate) build: fn(&Settings) -> Result<Arc<dyn Backend>>,
}

pub const LOCAL: Kind = Kind {
    name: "local",
    arguments: &[&[text("path"), text("workspace_dir")]],
    build: |settings| Ok(Arc::new(local(settings))),
};

const KINDS: [&Kind; 6] = [&LOCAL, &aws::s3::KIND, &azure::KIND, &google::KIND, &postgres::KIND, &http_backend::KIND];

impl Kind {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        KINDS.into_iter().find(|kind| kind.name == name).ok_or_else(|| {
            let supported = KINDS.map(|kind| kind.name).join(", ");
            format!("The backend {name:?} is not supported. These are: {supported}.")
        })
    }

    pub fn is_local(&self) -> bool {
        self.name == LOCAL.name
    }

    pub fn backend(&self, settings: &Settings) -> Result<Arc<dyn Backend>> {
        (self.build)(&settings.clone().complete()?)
    }
}

pub fn local(settings: &Settings) -> Local {
    let path = |name| settings.text(name).map(Into::into);
    Local { path: path("path"), workspace_dir: path("workspace_dir"), ..Local::default() }
}
