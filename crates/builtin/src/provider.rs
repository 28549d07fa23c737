//! The provider that needs no installing.

use std::sync::Arc;

use async_trait::async_trait;
use terrane_provider::{
    Applied, ApplyRequest, FunctionError, ImportKey, Imported, Kind, MoveRequest, Object, PlanRequest, Planned,
    Problem, Provider, Reply, Schema, Schemas,
};
use terrane_value::Value;

use crate::{RemoteStates, data_store, functions, remote_state};

pub const SOURCE: &str = "terraform.io/builtin/terraform";

pub fn schemas() -> Arc<Schemas> {
    let mut schemas = Schemas::default().with(data_store::schema()).with(remote_state::schema());
    schemas.functions = functions::signatures();
    schemas.capabilities.move_state = true;
    Arc::new(schemas)
}

/// It has one managed type, `terraform_data`, and one data source, `terraform_remote_state`.
pub struct BuiltIn {
    remote_states: Arc<dyn RemoteStates>,
}

impl BuiltIn {
    pub fn new(remote_states: Arc<dyn RemoteStates>) -> Self {
        Self { remote_states }
    }
}

#[async_trait]
impl Provider for BuiltIn {
    async fn validate(&self, schema: &Schema, config: &Value) -> Vec<Problem> {
        match schema.kind {
            Kind::Managed => data_store::validate(config),
            Kind::Data | Kind::Ephemeral => remote_state::validate(&*self.remote_states, config),
        }
    }

    async fn read(&self, _schema: &Schema, current: &Object, _meta: Option<&Value>) -> Reply<Object> {
        Reply::ok(Object::new(current.value.clone()))
    }

    async fn plan(&self, request: PlanRequest<'_>) -> Reply<Planned> {
        Reply::ok(data_store::plan(&request.prior.value, request.proposed))
    }

    async fn apply(&self, request: ApplyRequest<'_>) -> Reply<Applied> {
        Reply::ok(Applied { object: Object::new(data_store::apply(&request.planned.value)), legacy: false })
    }

    async fn import(&self, schema: &Schema, key: ImportKey<'_>) -> Reply<Vec<Imported>> {
        let ImportKey::Id(id) = key else {
            return Reply::failed(Problem::error("Invalid import", "terraform_data has no identity; give an id."));
        };
        let object = Object::new(schema.block.empty_value().with_attribute("id", id.into()));
        Reply::ok(vec![Imported { type_name: schema.name.to_string(), object }])
    }

    async fn move_state(&self, request: MoveRequest<'_>) -> Reply<Object> {
        data_store::from_null_resource(request).map(Object::new).into()
    }

    async fn read_data(&self, _schema: &Schema, config: &Value, _meta: Option<&Value>) -> Reply<Value> {
        remote_state::read(&*self.remote_states, config).await.into()
    }

    async fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        functions::call(name, arguments)
    }
}
