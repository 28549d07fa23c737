//! The `configuration` member of a plan's JSON.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use terrane_config::address::{ModulePath, ProviderSource};
use terrane_config::{Config, ModuleCall, Repetition, ResourceBlock};
use terrane_syntax::{Expr, Name, Traversal};
use terrane_value::schema::Block;

use super::expressions::{self, Entry, Expression, Expressions};
use super::is_false;
use super::values::{Known, type_json};
use crate::Schemas;
use crate::names::mode_name;

#[derive(Serialize)]
pub struct Configuration {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    provider_config: BTreeMap<String, Provider>,
    root_module: Module,
}

#[derive(Serialize)]
struct Provider {
    name: Name,
    full_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    alias: Option<Name>,
    #[serde(skip_serializing_if = "String::is_empty")]
    version_constraint: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    module_address: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    expressions: Expressions,
}

#[derive(Serialize)]
struct Module {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    outputs: BTreeMap<Name, Output>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resources: Vec<Resource>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    module_calls: BTreeMap<Name, Call>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    variables: BTreeMap<Name, Variable>,
}

/// What variables and outputs both declare.
#[derive(Serialize)]
struct Declared {
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    sensitive: bool,
    #[serde(skip_serializing_if = "is_false")]
    ephemeral: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    deprecated: Option<String>,
}

#[derive(Serialize)]
struct Output {
    #[serde(flatten)]
    declared: Declared,
    #[serde(skip_serializing_if = "Option::is_none")]
    expression: Option<Expression>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    depends_on: Vec<String>,
}

#[derive(Serialize)]
struct Variable {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    ty: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<Known>,
    #[serde(skip_serializing_if = "is_false")]
    required: bool,
    #[serde(flatten)]
    declared: Declared,
}

/// What resources and module calls both have.
#[derive(Serialize)]
struct Arguments {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    expressions: Expressions,
    #[serde(flatten)]
    repetition: BTreeMap<&'static str, Expression>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    depends_on: Vec<String>,
}

#[derive(Serialize)]
struct Resource {
    address: String,
    mode: &'static str,
    #[serde(rename = "type")]
    type_name: Name,
    name: Name,
    provider_config_key: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    provisioners: Vec<Provisioner>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema_version: Option<u64>,
    #[serde(flatten)]
    arguments: Arguments,
}

#[derive(Serialize)]
struct Provisioner {
    #[serde(rename = "type")]
    type_name: Name,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    expressions: Expressions,
}

#[derive(Serialize)]
struct Call {
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    module: Option<Module>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version_constraint: Option<String>,
    #[serde(flatten)]
    arguments: Arguments,
}

impl Declared {
    fn new(description: &Option<String>, sensitive: bool, ephemeral: bool, deprecated: &Option<String>) -> Declared {
        Declared {
            description: description.clone().filter(|text| !text.is_empty()),
            sensitive,
            ephemeral,
            deprecated: deprecated.clone(),
        }
    }
}

/// For each module's names for providers, such as `aws` and `aws.west`, the key of the entry that they lead to.
type ProviderKeys = BTreeMap<String, (String, ProviderSource)>;

struct Describer<'a> {
    schemas: Option<&'a Schemas>,
    providers: BTreeMap<String, Provider>,
}

/// Without schemas, it describes only what one module declares, and no expressions.
pub fn configuration(config: &Config, schemas: Option<&Schemas>) -> Configuration {
    let mut describer = Describer { schemas, providers: BTreeMap::new() };
    let root_module = describer.module(config, &ProviderKeys::new(), ProviderKeys::new());
    Configuration { provider_config: describer.providers, root_module }
}

fn local_name(name: &str, alias: Option<&Name>) -> String {
    alias.map_or_else(|| name.to_owned(), |alias| format!("{name}.{alias}"))
}

fn provider_key(module: &ModulePath, local_name: &str) -> String {
    if module.is_root() { local_name.to_owned() } else { format!("{module}:{local_name}") }
}

impl Describer<'_> {
    fn module(&mut self, config: &Config, inherited: &ProviderKeys, passed: ProviderKeys) -> Module {
        let keys = self.providers(config, inherited, passed);
        let (module, detailed) = (&config.module, self.schemas.is_some());
        let mut blocks: Vec<_> = module.resources.values().collect();
        blocks.sort_by_cached_key(|block| (std::cmp::Reverse(block.addr.mode), block.addr.to_string()));
        let outputs = module.outputs.iter().map(|(name, it)| {
            let declared = Declared::new(&it.description, it.sensitive, it.ephemeral, &it.deprecated);
            (
                name.clone(),
                Output {
                    declared,
                    expression: detailed.then(|| Expression::of(&it.value)),
                    depends_on: expressions::depends_on(&it.depends_on),
                },
            )
        });
        let variables = module.variables.iter().map(|(name, it)| {
            let variable = Variable {
                ty: Some(&it.constraint.ty).filter(|ty| !ty.is_dynamic()).map(type_json),
                default: it.default.clone().map(Known),
                required: it.default.is_none(),
                declared: Declared::new(&it.description, it.sensitive, it.ephemeral, &it.deprecated),
            };
            (name.clone(), variable)
        });
        let calls = module.calls.iter().map(|(name, call)| (name, call, config.children.get(name)));
        Module {
            outputs: outputs.collect(),
            resources: blocks.into_iter().map(|block| self.resource(block, config, &keys)).collect(),
            module_calls: calls.map(|(name, call, child)| (name.clone(), self.call(call, child, &keys))).collect(),
            variables: variables.collect(),
        }
    }

    /// Adds an entry for each provider block, and for each provider that the module needs and doesn't inherit.
    fn providers(&mut self, config: &Config, inherited: &ProviderKeys, passed: ProviderKeys) -> ProviderKeys {
        let module = &config.module;
        let requirements = module.provider_requirements();
        let mut keys = passed;
        let blocks = module.providers.iter().map(|it| (&it.name, it.alias.as_ref(), &it.source, Some(it)));
        let declared = module.required_providers.values().flat_map(|it| {
            it.aliases.iter().map(Some).chain([None]).map(move |alias| (&it.name, alias, &it.source, None))
        });
        let implied = requirements.keys().map(|source| (&source.name, None, source, None));
        for (name, alias, source, block) in blocks.chain(declared).chain(implied) {
            let local = local_name(name, alias);
            if block.is_none() && keys.contains_key(&local) {
                continue;
            }
            if let Some(parent) =
                inherited.get(&local).filter(|(_, theirs)| block.is_none() && alias.is_none() && theirs == source)
            {
                keys.insert(local, parent.clone());
                continue;
            }
            let schema = self.schemas.and_then(|all| all.0.get(source)).map(|schemas| &schemas.provider);
            let entry = Provider {
                name: name.clone(),
                full_name: source.to_string(),
                alias: block.and(alias).cloned(),
                version_constraint: requirements.get(source).map(ToString::to_string).unwrap_or_default(),
                module_address: config.path.to_string(),
                expressions: block
                    .zip(schema)
                    .map(|(block, schema)| expressions::of_body(&block.body, schema))
                    .unwrap_or_default(),
            };
            let key = provider_key(&config.path, &local);
            self.providers.insert(key.clone(), entry);
            keys.insert(local, (key, source.clone()));
        }
        keys
    }

    fn arguments(&self, expressions: Expressions, repetition: &Repetition, depends_on: &[Traversal]) -> Arguments {
        let depends_on = expressions::depends_on(depends_on);
        if self.schemas.is_none() {
            return Arguments { expressions: Expressions::new(), repetition: BTreeMap::new(), depends_on };
        }
        let repetition = match repetition {
            Repetition::Count(expr) => Some(("count_expression", Expression::of(expr))),
            Repetition::ForEach(expr) => Some(("for_each_expression", Expression::of(expr))),
            Repetition::Single | Repetition::Enabled(_) => None,
        };
        let repetition = repetition.into_iter().filter(|(_, expression)| !expression.is_empty()).collect();
        Arguments { expressions, repetition, depends_on }
    }

    fn resource(&self, block: &ResourceBlock, config: &Config, keys: &ProviderKeys) -> Resource {
        let schema = self.schemas.and_then(|all| all.resource(&block.provider.source, &block.addr));
        let written = schema.map(|schema| expressions::of_body(&block.body, &schema.block)).unwrap_or_default();
        let provider = block.provider.to_string();
        let provisioners = block.provisioners.iter().map(|it| Provisioner {
            type_name: it.type_name.clone(),
            expressions: schema.map(|_| expressions::of_body(&it.body, &Block::new())).unwrap_or_default(),
        });
        Resource {
            address: block.addr.to_string(),
            mode: mode_name(block.addr.mode),
            type_name: block.addr.type_name.clone(),
            name: block.addr.name.clone(),
            provider_config_key: keys
                .get(&provider)
                .map_or_else(|| provider_key(&config.path, &provider), |(key, _)| key.clone()),
            provisioners: provisioners.collect(),
            schema_version: schema.map(|schema| schema.version),
            arguments: self.arguments(written, &block.repetition, &block.depends_on),
        }
    }

    fn call(&mut self, call: &ModuleCall, child: Option<&Config>, keys: &ProviderKeys) -> Call {
        let passed = call.providers.iter();
        let passed = passed.filter_map(|it| {
            Some((local_name(&it.name, it.alias.as_ref()), keys.get(&it.in_parent.to_string())?.clone()))
        });
        let written =
            call.arguments.iter().map(|(name, it)| (name.clone(), Entry::Expression(Expression::of(&it.expr))));
        let literal = |expr: &Expr| expr.as_str().map(ToString::to_string);
        Call {
            source: child.map_or_else(|| literal(&call.source).unwrap_or_default(), |child| child.source.clone()),
            module: child.map(|child| self.module(child, keys, passed.collect())),
            version_constraint: child
                .map_or_else(|| call.version.as_ref().and_then(literal), |child| child.version.clone()),
            arguments: self.arguments(written.collect(), &call.repetition, &call.depends_on),
        }
    }
}
