//! `terraform_data`: a resource that only remembers its `input`.

use terrane_provider::{Kind, MoveRequest, Object, Planned, Problem, Schema, Stored};
use terrane_value::schema::{Attribute, Block};
use terrane_value::{Path, Type, Value, json};

use crate::attribute;

const TRIGGERS: &str = "triggers_replace";

pub fn schema() -> Schema {
    let block = Block::new()
        .attribute("id", Attribute::computed(Type::String))
        .attribute("input", Attribute::optional(Type::Dynamic))
        .attribute("output", Attribute::computed(Type::Dynamic))
        .attribute(TRIGGERS, Attribute::optional(Type::Dynamic));
    Schema::new(Kind::Managed, "terraform_data", block)
}

pub fn validate(config: &Value) -> Vec<Problem> {
    let read_only = |name: &str| {
        Problem::error(format!("{name:?} attribute is read-only"), "The resource sets it; remove it from the block.")
            .at(Path::root().attr(name))
    };
    ["id", "output"].into_iter().filter(|name| !attribute(config, name).is_null()).map(read_only).collect()
}

pub fn plan(prior: &Value, proposed: &Value) -> Planned {
    let input = attribute(proposed, "input");
    let changed = |name| attribute(prior, name) != attribute(proposed, name);
    let unknown_output = || Value::unknown(input.ty().clone());
    let replace = !prior.is_null() && !proposed.is_null() && changed(TRIGGERS);

    let planned = if prior.is_null() || replace {
        let output = if input.is_null() { input.clone() } else { unknown_output() };
        with_results(proposed, Value::unknown_not_null(Type::String), output)
    } else if changed("input") {
        proposed.with_attribute("output", unknown_output())
    } else {
        proposed.clone()
    };
    let requires_replace = if replace { vec![Path::root().attr(TRIGGERS)] } else { Vec::new() };
    Planned { object: Object::new(planned), requires_replace, legacy: false }
}

pub fn apply(planned: &Value) -> Value {
    let (id, output) = (attribute(planned, "id"), attribute(planned, "output"));
    let id = if id.is_known() { id.clone() } else { uuid::Uuid::new_v4().to_string().into() };
    with_results(planned, id, if output.is_known() { output } else { attribute(planned, "input") }.clone())
}

fn with_results(object: &Value, id: Value, output: Value) -> Value {
    object.with_attribute("id", id).with_attribute("output", output)
}

/// `triggers` becomes an object, which is what the same map literal is when written for `triggers_replace`.
pub fn from_null_resource(request: MoveRequest<'_>) -> Result<Value, Problem> {
    let refused = |reason: String| Problem::error("Unsupported move to terraform_data", reason);
    let ("null_resource", Stored::Json(stored)) = (request.source_type, request.state) else {
        return Err(refused(format!("Only a null_resource can become one, and this is a {}.", request.source_type)));
    };
    let ty = Type::object([("id", Type::String), ("triggers", Type::map(Type::String))]);
    let old = json::decode_lenient(stored, &ty).map_err(|error| refused(format!("Its state is invalid: {error}.")))?;
    let triggers = attribute(&old, "triggers").entries().map_or(Value::NULL, |entries| Value::object(entries.to_vec()));
    let moved = request.target.block.empty_value().with_attribute("id", attribute(&old, "id").clone());
    Ok(moved.with_attribute(TRIGGERS, triggers))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(id: Value, input: Value, output: Value, triggers: Value) -> Value {
        Value::object([("id", id), ("input", input), ("output", output), (TRIGGERS, triggers)])
    }

    #[test]
    fn plans_leave_unknown_only_what_changes() {
        let stored = object("x".into(), 1.into(), 1.into(), Value::NULL);
        let with = |name, value: &str| stored.with_attribute(name, value.into());
        let (new_id, unknown) = (Value::unknown_not_null(Type::String), Value::unknown);
        let cases = [
            (&stored, stored.clone(), stored.clone(), false),
            (&stored, Value::NULL, Value::NULL, false),
            (&stored, with("input", "a"), object("x".into(), "a".into(), unknown(Type::String), Value::NULL), false),
            (&stored, with(TRIGGERS, "a"), object(new_id.clone(), 1.into(), unknown(Type::Number), "a".into()), true),
            (&Value::NULL, schema().block.empty_value(), object(new_id, Value::NULL, Value::NULL, Value::NULL), false),
        ];
        for (prior, proposed, expected, replaces) in cases {
            let planned = plan(prior, &proposed);
            assert_eq!((&planned.object.value, !planned.requires_replace.is_empty()), (&expected, replaces));
            let applied = apply(&expected);
            assert!(applied.is_wholly_known() && attribute(&applied, "output") == attribute(&applied, "input"));
        }
    }

    #[test]
    fn only_a_null_resource_moves_in() {
        let target = schema();
        let request = MoveRequest {
            target: &target,
            source_provider: "registry.opentofu.org/hashicorp/null",
            source_type: "null_resource",
            source_version: 0,
            state: Stored::Json(r#"{"id":"7","triggers":{"a":"b"}}"#),
            private: &[],
            identity: None,
        };
        let moved = object("7".into(), Value::NULL, Value::NULL, Value::object([("a", "b".into())]));
        assert_eq!(from_null_resource(request).unwrap(), moved);
        assert!(from_null_resource(MoveRequest { source_type: "random_id", ..request }).is_err());
    }
}
