//! The results of conditions, in plans and states.

use serde::Serialize;
use serde_json::{Map, Value, json};
use terrane_config::address::{ConfigResource, InstanceAddr};
use terrane_state::{CheckResult, CheckStatus, CheckedObject};

use super::values::InstanceKey;
use crate::names::mode_name;

#[derive(Serialize)]
pub(super) struct Check {
    address: Map<String, Value>,
    status: CheckStatus,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    instances: Vec<Check>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Value>,
}

pub(super) fn checks(results: &[CheckResult]) -> Vec<Check> {
    let mut results: Vec<_> = results.iter().collect();
    results.sort_by_key(|result| &result.config_addr);
    results.into_iter().map(block).collect()
}

fn block(result: &CheckResult) -> Check {
    let mut objects: Vec<_> = result.objects.iter().flatten().collect();
    objects.sort_by_key(|object| &object.object_addr);
    let text = &result.config_addr;
    let resource = text.parse::<ConfigResource>().ok().filter(|_| result.object_kind == "resource");
    let (mut address, name) = match &resource {
        Some(addr) => (address(text, &addr.module.to_string()), &*addr.resource.name),
        None => (address(text, module_of(text)), text.rsplit('.').next().unwrap_or_default()),
    };
    let kind = if result.object_kind == "output" { "output_value" } else { &result.object_kind };
    address.extend([("kind".into(), kind.into()), ("name".into(), name.into())]);
    if let Some(ConfigResource { resource, .. }) = &resource {
        address.extend([("mode".into(), mode_name(resource.mode).into()), ("type".into(), json!(resource.type_name))]);
    }
    let instances = objects.into_iter().map(|object| instance(object, resource.is_some())).collect();
    Check { address, status: result.status, instances, problems: Vec::new() }
}

fn instance(object: &CheckedObject, of_resource: bool) -> Check {
    let text = &object.object_addr;
    let address = match text.parse::<InstanceAddr>().ok().filter(|_| of_resource) {
        Some(addr) => {
            let key = InstanceKey::of(&addr.key).map(|key| ("instance_key".into(), json!(key)));
            address(text, &addr.module.to_string()).into_iter().chain(key).collect()
        }
        None => address(text, module_of(text)),
    };
    let mut messages: Vec<_> = object.failure_messages.iter().collect();
    messages.sort();
    let problems = messages.into_iter().map(|message| json!({ "message": message })).collect();
    Check { address, status: object.status, instances: Vec::new(), problems }
}

/// What comes before `output.NAME`, `var.NAME` or `check.NAME`.
fn module_of(text: &str) -> &str {
    text.rsplitn(3, '.').nth(2).unwrap_or_default()
}

fn address(text: &str, module: &str) -> Map<String, Value> {
    let members = [("to_display", text), ("module", module)].into_iter().filter(|(_, value)| !value.is_empty());
    members.map(|(name, value)| (name.into(), value.into())).collect()
}
