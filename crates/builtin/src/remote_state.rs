//! `terraform_remote_state`: the root outputs of another state.

use async_trait::async_trait;
use terrane_provider::{Kind, Problem, Schema};
use terrane_value::schema::{Attribute, Block};
use terrane_value::{Name, Path, Type, Value};

use crate::attribute;

/// Reads states from backends. `config` is an object with what a `backend` block of that type would hold.
#[async_trait]
pub trait RemoteStates: Send + Sync {
    /// Checks the configuration without reaching the backend.
    fn validate(&self, _backend: &str, _config: &Value) -> Result<(), String> {
        Ok(())
    }

    /// The workspace's root outputs, or `None` if it has no state.
    async fn outputs(
        &self,
        backend: &str,
        config: &Value,
        workspace: &str,
    ) -> Result<Option<Vec<(Name, Value)>>, String>;
}

pub fn schema() -> Schema {
    let block = Block::new()
        .attribute(
            "backend",
            Attribute::required(Type::String).describe("The type of the backend that holds the state."),
        )
        .attribute("config", Attribute::optional(Type::Dynamic).describe("That backend's arguments, as an object."))
        .attribute("defaults", Attribute::optional(Type::Dynamic).describe("Values for outputs that the state lacks."))
        .attribute("outputs", Attribute::computed(Type::Dynamic).describe("The state's root outputs, as an object."))
        .attribute("workspace", Attribute::optional(Type::String).describe("The workspace to read."));
    Schema::new(Kind::Data, "terraform_remote_state", block)
}

fn problem(name: &str, summary: &str, detail: impl Into<String>) -> Problem {
    Problem::error(summary, detail).at(Path::root().attr(name))
}

fn backend_config(config: &Value) -> Value {
    Value::object(attribute(config, "config").entries().unwrap_or_default().to_vec())
}

pub fn validate(states: &dyn RemoteStates, config: &Value) -> Vec<Problem> {
    const INVALID_CONFIG: &str = "Invalid backend configuration";
    let mut problems = Vec::new();
    for (name, summary) in [("config", INVALID_CONFIG), ("defaults", "Invalid default values")] {
        let ty = attribute(config, name).ty();
        if !ty.is_dynamic() && !ty.is_mapping() {
            problems.push(problem(name, summary, format!("{name} must be an object, and this is of type {ty}.")));
        }
    }
    if let Some(backend) = attribute(config, "backend").as_str()
        && problems.is_empty()
        && attribute(config, "config").is_wholly_known()
        && let Err(reason) = states.validate(backend, &backend_config(config))
    {
        problems.push(problem("backend", INVALID_CONFIG, reason));
    }
    problems
}

pub async fn read(states: &dyn RemoteStates, config: &Value) -> Result<Value, Problem> {
    let backend = attribute(config, "backend").as_str().unwrap_or_default();
    let workspace = attribute(config, "workspace").as_str().unwrap_or("default");
    let stored = states.outputs(backend, &backend_config(config), workspace).await;
    let stored =
        stored.map_err(|reason| problem("backend", "Unable to read remote state", reason))?.ok_or_else(|| {
            let detail = format!("The {backend} backend has no state for the workspace {workspace:?}.");
            problem("workspace", "Unable to find remote state", detail)
        })?;
    let defaults = attribute(config, "defaults").entries().unwrap_or_default().iter().cloned();
    Ok(config.with_attribute("outputs", Value::object(defaults.chain(stored))))
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;

    use super::*;

    struct OnlyDefault;

    #[async_trait]
    impl RemoteStates for OnlyDefault {
        async fn outputs(&self, _: &str, _: &Value, workspace: &str) -> Result<Option<Vec<(Name, Value)>>, String> {
            Ok((workspace == "default").then(|| vec![("a".into(), 1.into())]))
        }
    }

    fn config(name: &str, value: Value) -> Value {
        schema().block.empty_value().with_attribute("backend", "local".into()).with_attribute(name, value)
    }

    #[test]
    fn stored_outputs_win_over_defaults() {
        let config = config("defaults", Value::object([("a", 0.into()), ("b", 0.into())]));
        let read = block_on(read(&OnlyDefault, &config)).unwrap();
        assert_eq!(attribute(&read, "outputs"), &Value::object([("a", 1.into()), ("b", 0.into())]));
    }

    #[test]
    fn mistakes_point_at_their_argument() {
        let missing = block_on(read(&OnlyDefault, &config("workspace", "other".into()))).unwrap_err();
        assert_eq!(missing.path.to_string(), ".workspace");
        assert_eq!(validate(&OnlyDefault, &config("config", "text".into()))[0].path.to_string(), ".config");
    }
}
