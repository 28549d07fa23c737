//! `show -json` of a state, whose tree of modules a plan's `planned_values` shares.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use terrane_config::Dialect;
use terrane_config::address::{InstanceAddr, ModuleAddr, ProviderSource};
use terrane_state::State;
use terrane_syntax::Diagnostic;
use terrane_value::Value;

use super::checks::{Check, checks};
use super::is_false;
use super::values::{Flags, InstanceKey, Known, type_json};
use crate::Schemas;
use crate::names::mode_name;
use crate::state::decode;

#[derive(Serialize)]
pub struct StateDocument<'a> {
    format_version: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    terraform_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) values: Option<Values<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) checks: Vec<Check>,
}

#[derive(Serialize)]
pub(super) struct Values<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<&'a str, Output<'a>>,
    pub root_module: Module<'a>,
}

#[derive(Serialize)]
pub(crate) struct Output<'a> {
    sensitive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    deprecated: Option<&'a str>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    ty: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Known>,
}

impl<'a> Output<'a> {
    /// Has neither type nor value unless the value is wholly known.
    pub(super) fn new(value: &Value, sensitive: bool) -> Output<'a> {
        let known = Some(value).filter(|value| value.is_wholly_known());
        Output {
            sensitive,
            deprecated: None,
            ty: known.map(|value| type_json(value.ty())),
            value: known.cloned().map(Known),
        }
    }

    /// With `reveal`, sensitive outputs have their values too.
    pub fn all(state: &'a State, reveal: bool) -> BTreeMap<&'a str, Output<'a>> {
        let described = state.outputs.iter().map(|(name, stored)| {
            let output = Output::new(&stored.value, stored.sensitive);
            let value = output.value.filter(|_| reveal || !stored.sensitive);
            (&**name, Output { deprecated: stored.deprecated.as_deref(), value, ..output })
        });
        described.collect()
    }
}

#[derive(Default, Serialize)]
pub(super) struct Module<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resources: Vec<Resource<'a>>,
    #[serde(skip_serializing_if = "String::is_empty")]
    address: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", serialize_with = "without_keys")]
    child_modules: BTreeMap<String, Module<'a>>,
}

fn without_keys<S: serde::Serializer>(
    modules: &BTreeMap<String, Module<'_>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(modules.values())
}

impl<'a> Module<'a> {
    pub fn add(&mut self, module: &ModuleAddr, resource: Resource<'a>) {
        let home = (1..=module.0.len()).fold(self, |parent, depth| {
            let address = ModuleAddr(module.0[..depth].into()).to_string();
            parent.child_modules.entry(address.clone()).or_insert_with(|| Module { address, ..Module::default() })
        });
        home.resources.push(resource);
    }
}

/// The members that name an instance.
#[derive(Serialize)]
pub(super) struct Naming<'a> {
    pub address: String,
    mode: &'static str,
    #[serde(rename = "type")]
    type_name: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<InstanceKey<'a>>,
    provider_name: String,
}

impl<'a> Naming<'a> {
    pub fn new(addr: &'a InstanceAddr, provider: &ProviderSource) -> Naming<'a> {
        Naming {
            address: addr.to_string(),
            mode: mode_name(addr.resource.mode),
            type_name: &addr.resource.type_name,
            name: &addr.resource.name,
            index: InstanceKey::of(&addr.key),
            provider_name: provider.to_string(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Resource<'a> {
    #[serde(flatten)]
    pub naming: Naming<'a>,
    schema_version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Known>,
    sensitive_values: Flags,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    depends_on: Vec<String>,
    #[serde(skip_serializing_if = "is_false")]
    tainted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed_key: Option<&'a str>,
}

impl<'a> Resource<'a> {
    pub fn new(naming: Naming<'a>, schema_version: u64, value: &Value) -> Resource<'a> {
        Resource {
            naming,
            schema_version,
            values: value.children().any(Value::is_known).then(|| Known(value.clone())),
            sensitive_values: Flags::sensitive(value),
            depends_on: Vec::new(),
            tainted: false,
            deposed_key: None,
        }
    }
}

pub fn state_document<'a>(
    state: &'a State,
    schemas: &Schemas,
    dialect: Dialect,
) -> Result<StateDocument<'a>, Diagnostic> {
    let mut document =
        StateDocument { format_version: "1.0", terraform_version: None, values: None, checks: Vec::new() };
    if state.instances().is_empty() && state.outputs.is_empty() {
        return Ok(document);
    }
    let mut root_module = Module::default();
    for (addr, instance) in state.instances() {
        for (deposed, object) in instance.objects() {
            let (_, value) = decode(addr, instance, object, schemas)?;
            let mut resource =
                Resource::new(Naming::new(addr, &instance.provider.source), object.schema_version, &value);
            resource.depends_on = object.dependencies.iter().map(ToString::to_string).collect();
            resource.depends_on.sort();
            (resource.tainted, resource.deposed_key) = (object.tainted, deposed.map(|key| &**key));
            root_module.add(&addr.module, resource);
        }
    }
    document.terraform_version = Some(dialect.language_version().to_string());
    document.values = Some(Values { outputs: Output::all(state, true), root_module });
    document.checks = checks(&state.checks);
    Ok(document)
}
