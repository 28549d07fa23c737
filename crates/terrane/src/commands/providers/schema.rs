//! `providers schema -json`.

use futures::future::join_all;
use serde_json::{Map, Value, json};
use terrane_install::providers::require_for_state;
use terrane_provider::{Function, Kind, Parameter, SchemaError, Schemas};
use terrane_value::Type;
use terrane_value::schema::{Attribute, Block, NestedBlock, Nesting};

use crate::backend;
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome, fail};

pub async fn print(cx: &Context) -> Outcome {
    if !cx.args.switch("json") {
        return fail("The -json flag is required", "Run \"terrane providers schema -json\".");
    }
    let mut required = cx.config_with_providers()?.provider_requirements();
    require_for_state(&mut required, cx.lock_file()?, backend::read(cx).await?.providers());
    let launcher = cx.launcher()?;
    let describe = async |source: String| {
        let schemas = launcher.schemas(&source).await.or_else(|problem| fail(problem.summary, problem.detail))?;
        Ok((source, provider(&schemas).or_fail("Invalid provider schema")?))
    };
    let providers = join_all(required.keys().map(ToString::to_string).map(describe)).await;
    let providers: Map<_, _> = providers.into_iter().collect::<Outcome<_>>()?;
    cx.println(object([("format_version", "1.0".into()), ("provider_schemas", providers.into())]).to_string());
    Ok(Exit::Success)
}

/// The format leaves out every member that is false or empty.
fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let is_empty = |value: &Value| match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    };
    members.into_iter().filter(|(_, value)| !is_empty(value)).collect()
}

fn provider(schemas: &Schemas) -> Result<Value, SchemaError> {
    let all = |kind| -> Result<Value, SchemaError> {
        let one =
            |name| schemas.get(kind, name).map(|it| (name, json!({"version": it.version, "block": block(&it.block)})));
        schemas.names(kind).map(one).collect()
    };
    Ok(object([
        ("provider", json!({"version": 0, "block": block(&schemas.provider)})),
        ("resource_schemas", all(Kind::Managed)?),
        ("data_source_schemas", all(Kind::Data)?),
        ("ephemeral_resource_schemas", all(Kind::Ephemeral)?),
        ("functions", schemas.functions.iter().map(|(name, it)| (name, function(it))).collect()),
    ]))
}

fn block(block: &Block) -> Value {
    let nested = |nested: &NestedBlock| {
        let count = |count: usize| Value::from((count > 0).then_some(count));
        object([
            ("nesting_mode", nesting(nested)),
            ("block", self::block(&nested.block)),
            ("min_items", count(nested.min_items)),
            ("max_items", count(nested.max_items)),
        ])
    };
    object([
        ("attributes", attributes(block)),
        ("block_types", block.blocks.iter().map(|(name, it)| (&**name, nested(it))).collect()),
        ("description", block.description.as_str().into()),
        ("description_kind", description_kind(block.markdown)),
        ("deprecated", block.deprecated.into()),
    ])
}

fn attributes(block: &Block) -> Value {
    block.attributes.iter().map(|(name, it)| (&**name, attribute(it))).collect()
}

fn attribute(attribute: &Attribute) -> Value {
    object([
        match &attribute.nested {
            Some(it) => ("nested_type", object([("attributes", attributes(&it.block)), ("nesting_mode", nesting(it))])),
            None => ("type", type_of(&attribute.ty)),
        },
        ("description", attribute.description.as_str().into()),
        ("description_kind", description_kind(attribute.markdown)),
        ("deprecated", attribute.deprecated.into()),
        ("required", attribute.required.into()),
        ("optional", attribute.optional.into()),
        ("computed", attribute.computed.into()),
        ("sensitive", attribute.sensitive.into()),
        ("write_only", attribute.write_only.into()),
    ])
}

fn function(function: &Function) -> Value {
    let parameter = |parameter: &Parameter| {
        object([
            ("name", parameter.name.as_str().into()),
            ("description", parameter.description.as_str().into()),
            ("is_nullable", parameter.allows_null.into()),
            ("type", type_of(&parameter.ty)),
        ])
    };
    object([
        ("description", function.description.as_str().into()),
        ("summary", function.summary.as_str().into()),
        ("deprecation_message", function.deprecation.as_str().into()),
        ("return_type", type_of(&function.returns)),
        ("parameters", function.parameters.iter().map(parameter).collect()),
        ("variadic_parameter", function.variadic.as_ref().map(parameter).into()),
    ])
}

fn nesting(nested: &NestedBlock) -> Value {
    Value::from(match nested.nesting {
        Nesting::Single => "single",
        Nesting::Group => "group",
        Nesting::List => "list",
        Nesting::Set => "set",
        Nesting::Map => "map",
    })
}

fn description_kind(markdown: bool) -> Value {
    Value::from(if markdown { "markdown" } else { "plain" })
}

fn type_of(ty: &Type) -> Value {
    serde_json::from_str(&terrane_value::json::encode_type(ty)).unwrap_or_default()
}
