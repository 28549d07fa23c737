//! Reads other configurations' states for `terraform_remote_state`.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use terrane_builtin::RemoteStates;
use terrane_state::{Codec, Error, State};
use terrane_syntax::Diagnostics;
use terrane_value::{Name, Value};

use super::{Choice, check_name};
use crate::context::Context;

#[derive(Default)]
pub struct Reader {
    /// Set when this configuration's own state is opened, which comes before any data source is read.
    codec: OnceLock<Codec>,
}

pub fn remote_states(cx: &Context) -> Arc<dyn RemoteStates> {
    cx.backend.remote_states.clone()
}

impl Reader {
    pub fn decrypt_with(&self, codec: Codec) {
        _ = self.codec.set(codec);
    }

    async fn read(&self, choice: &Choice, workspace: &str) -> Result<State, Error> {
        let codec = self.codec.get().cloned().unwrap_or_default();
        match choice.local() {
            Some(local) => local.peek(workspace, &codec),
            None => choice.kind.backend(&choice.settings)?.open(workspace, codec)?.read().await,
        }
    }
}

fn reason(problems: Diagnostics) -> String {
    problems.iter().map(|problem| problem.detail.as_str()).collect::<Vec<_>>().join("\n")
}

#[async_trait]
impl RemoteStates for Reader {
    fn validate(&self, backend: &str, config: &Value) -> Result<(), String> {
        Choice::from_value(backend, config).map(drop).map_err(reason)
    }

    async fn outputs(
        &self,
        backend: &str,
        config: &Value,
        workspace: &str,
    ) -> Result<Option<Vec<(Name, Value)>>, String> {
        let choice = check_name(workspace).and_then(|()| Choice::from_value(backend, config)).map_err(reason)?;
        let state = self.read(&choice, workspace).await.map_err(|error| error.to_string())?;
        Ok(state.is_stored().then(|| state.outputs.into_iter().map(|(name, output)| (name, output.value)).collect()))
    }
}
