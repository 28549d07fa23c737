//! A provider that makes up what a real one would compute, and touches nothing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use async_trait::async_trait;
use terrane_provider::{
    Applied, ApplyRequest, ImportKey, Imported, Lease, Object, Opened, PlanRequest, Planned, Problem, Provider, Reply,
    Schema,
};
use terrane_value::schema::{Attribute, Block, NestedBlock};
use terrane_value::{Name, Type, Value, convert};

use super::unconfigured::Unconfigured;

pub struct MockProvider {
    /// Generated strings depend only on this and on the attribute.
    pub seed: String,
    /// The real provider, which still validates.
    pub source: String,
    pub unconfigured: Arc<Unconfigured>,
    /// What the test gives for computed attributes: an object, or null.
    pub values: Value,
    /// Otherwise computed attributes are unknown until apply, as with a real provider.
    pub known_at_plan: bool,
    /// Whether a value that cannot be used is an error, as in OpenTofu, or is passed over, as in Terraform.
    pub strict: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Fill {
    /// Computed attributes that the configuration leaves out get values.
    Unset,
    /// They become unknown.
    Defer,
    /// Those that were left unknown get values.
    Deferred,
}

impl MockProvider {
    fn complete(&self, schema: &Schema, value: &Value, fill: Fill) -> Result<Value, Problem> {
        Ok(schema.block.null_write_only(&self.object(&schema.block, value, &self.values, fill, "")?))
    }

    fn object(&self, schema: &Block, value: &Value, given: &Value, fill: Fill, path: &str) -> Result<Value, Problem> {
        let Some(entries) = value.entries() else { return Ok(value.clone()) };
        if let Some((name, _)) =
            given.entries().unwrap_or_default().iter().find(|(name, _)| self.strict && value.get(name).is_none())
        {
            return Err(invalid(&format!("{path}.{name}"), "the resource has no such attribute"));
        }
        let member = |name: &str, member: &Value| {
            let (given, path) = (given.get(name), format!("{path}.{name}"));
            match (schema.attributes.get(name), schema.blocks.get(name)) {
                (Some(attribute), _) => self.attribute(attribute, member, given, fill, &path),
                (_, Some(nested)) => self.nested(nested, member, given, fill, &path),
                _ => Ok(member.clone()),
            }
        };
        Ok(Value::object(
            entries
                .iter()
                .map(|(name, value)| Ok((name.clone(), member(name, value)?)))
                .collect::<Result<Vec<_>, _>>()?,
        ))
    }

    fn attribute(
        &self,
        schema: &Attribute,
        value: &Value,
        given: Option<&Value>,
        fill: Fill,
        path: &str,
    ) -> Result<Value, Problem> {
        let is_open = schema.computed && if fill == Fill::Deferred { value.is_unknown() } else { value.is_null() };
        match (is_open, given, &schema.nested) {
            (true, ..) if fill == Fill::Defer => Ok(Value::unknown(schema.ty.clone())),
            (true, ..) => self.generate(&schema.ty, given, path),
            (false, _, Some(nested)) => self.nested(nested, value, given, fill, path),
            (false, Some(_), _) if self.strict && fill != Fill::Deferred => Err(invalid(
                path,
                if schema.computed { "the configuration sets it" } else { "it is not a computed attribute" },
            )),
            _ => Ok(value.clone()),
        }
    }

    /// One object of values applies to every block of a type.
    fn nested(
        &self,
        schema: &NestedBlock,
        value: &Value,
        given: Option<&Value>,
        fill: Fill,
        path: &str,
    ) -> Result<Value, Problem> {
        let each = |position: usize, item: &Value| {
            let given =
                given.map(|given| given.items().map_or(Some(given), |items| items.get(position))).unwrap_or_default();
            self.object(&schema.block, item, given.unwrap_or(&Value::NULL), fill, path)
        };
        if schema.nesting.is_single() { each(0, value) } else { value.try_map_children(each) }
    }

    /// The given value, with whatever it leaves out made up.
    fn generate(&self, ty: &Type, given: Option<&Value>, path: &str) -> Result<Value, Problem> {
        if let Some(converted) = given.and_then(|given| convert(given, ty).ok()) {
            return Ok(converted);
        }
        let made = match (ty, given) {
            (Type::Object(object), _) if given.is_none_or(|given| given.entries().is_some()) => {
                let attribute = |(name, ty): &(Name, Type)| {
                    Ok((
                        name.clone(),
                        self.generate(ty, given.and_then(|given| given.get(name)), &format!("{path}.{name}"))?,
                    ))
                };
                Value::object(object.iter().map(attribute).collect::<Result<Vec<_>, _>>()?)
            }
            (_, Some(given)) => match (ty.element(), given.items()) {
                (Some(element), Some(items)) => Value::tuple(
                    items.iter().map(|item| self.generate(element, Some(item), path)).collect::<Result<Vec<_>, _>>()?,
                ),
                _ => given.clone(),
            },
            (Type::String, None) => Value::string(self.word(path)),
            (Type::Number, None) => Value::number(0),
            (Type::Bool, None) => Value::FALSE,
            _ if ty.is_map() => Value::empty_object(),
            _ if ty.is_collection() => Value::empty_tuple(),
            _ => Value::null(ty.clone()),
        };
        convert(&made, ty).map_err(|error| invalid(path, &error.to_string()))
    }

    /// Eight letters and digits.
    fn word(&self, path: &str) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.seed, path).hash(&mut hasher);
        hasher.finish().to_le_bytes().iter().filter_map(|byte| char::from_digit(u32::from(byte % 36), 36)).collect()
    }
}

fn invalid(path: &str, reason: &str) -> Problem {
    let name = path.trim_start_matches('.');
    Problem::error(
        format!("Invalid mock/override field `{name}`"),
        format!("The test's value for {name} cannot be used: {reason}."),
    )
}

#[async_trait]
impl Provider for MockProvider {
    async fn validate(&self, schema: &Schema, config: &Value) -> Vec<Problem> {
        match self.unconfigured.get(&self.source).await {
            Ok(real) => real.validate(schema, config).await,
            Err(problem) => vec![problem],
        }
    }

    async fn read(&self, _schema: &Schema, current: &Object, _meta: Option<&Value>) -> Reply<Object> {
        Reply::ok(current.clone())
    }

    async fn plan(&self, request: PlanRequest<'_>) -> Reply<Planned> {
        let value = match self.known_at_plan {
            true => self.complete(request.schema, request.config, Fill::Unset),
            false if *request.proposed == request.prior.value => Ok(request.proposed.clone()),
            false => self.complete(request.schema, request.proposed, Fill::Defer),
        };
        value.map(|value| Planned { object: Object::new(value), requires_replace: vec![], legacy: false }).into()
    }

    async fn apply(&self, request: ApplyRequest<'_>) -> Reply<Applied> {
        let value = self.complete(request.schema, &request.planned.value, Fill::Deferred);
        value.map(|value| Applied { object: Object::new(value), legacy: false }).into()
    }

    async fn import(&self, schema: &Schema, _key: ImportKey<'_>) -> Reply<Vec<Imported>> {
        let value = self.complete(schema, &schema.block.empty_value(), Fill::Unset);
        value.map(|value| vec![Imported { type_name: schema.name.to_string(), object: Object::new(value) }]).into()
    }

    async fn read_data(&self, schema: &Schema, config: &Value, _meta: Option<&Value>) -> Reply<Value> {
        self.complete(schema, config, Fill::Unset).into()
    }

    async fn open_ephemeral(&self, schema: &Schema, config: &Value) -> Reply<Opened> {
        self.complete(schema, config, Fill::Unset).map(|value| Opened { value, lease: Lease::default() }).into()
    }
}
