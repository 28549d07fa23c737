//! The starting point of a plan: the configuration, with what the provider computed last time filled in.

use terrane_value::schema::{Attribute, Block, NestedBlock, Nesting};
use terrane_value::{Path, Value};

use super::{correlate, or_null};

pub fn proposed(schema: &Block, prior: &Value, config: &Value) -> Value {
    let Some(entries) = config.entries().filter(|_| !prior.is_null()) else { return config.clone() };
    config.map_children(|position, configured| {
        let name = &entries[position].0;
        let attribute = schema.attributes.get(name);
        let unknown;
        let prior = if prior.is_unknown() {
            unknown = Value::unknown(attribute.map_or(configured.ty(), |attribute| &attribute.ty).clone());
            &unknown
        } else {
            or_null(prior.get(name))
        };
        match (attribute, schema.nested(name)) {
            (Some(attribute), _) if attribute.computed && configured.is_null() => {
                if was_configured(attribute, prior) { configured } else { prior }.clone()
            }
            (_, Some(nested)) => proposed_nested(nested, prior, configured),
            _ => configured.clone(),
        }
    })
}

/// The value of a data source that will be read during apply: whatever the provider may compute is unknown.
pub fn planned_data(schema: &Block, config: &Value) -> Value {
    let prior = Value::unknown(schema.implied_type().clone());
    if config.is_known() { proposed(schema, &prior, config) } else { prior }
}

fn proposed_nested(nested: &NestedBlock, prior: &Value, config: &Value) -> Value {
    let block = &nested.block;
    match nested.nesting {
        Nesting::Single | Nesting::Group => proposed(block, prior, config),
        // As in the peers, an unknown prior value reaches into lists, but not into maps or sets.
        Nesting::List if prior.is_unknown() => config.map_children(|_, item| proposed(block, prior, item)),
        Nesting::List | Nesting::Map => {
            config.map_children(|position, item| proposed(block, or_null(prior.child(&config.step_to(position))), item))
        }
        Nesting::Set if prior == config => config.clone(),
        Nesting::Set => {
            let partners = partners(block, prior.items().unwrap_or_default(), config.items().unwrap_or_default());
            config.map_children(|position, item| proposed(block, or_null(partners[position]), item))
        }
    }
}

/// For each configured element of a set, the first prior element not yet taken that it could have led to.
fn partners<'a>(block: &Block, priors: &'a [Value], configs: &[Value]) -> Vec<Option<&'a Value>> {
    let fixed_parts = |config: &Value| {
        let is_fixed = |name: &str, value: &Value| {
            let is_leaf =
                |attribute: &Attribute| attribute.nested.is_none() && !(attribute.computed && value.is_null());
            value.ty().is_set() || block.attributes.get(name).is_some_and(is_leaf)
        };
        let fixed = config.entries().unwrap_or_default().iter().filter(|(name, value)| is_fixed(name, value));
        fixed.map(|(name, _)| Path::root().attr(name.clone())).collect()
    };
    let groups = correlate::groups(configs, priors, fixed_parts);
    let mut untaken: Vec<&[usize]> = groups.iter().map(|group| group.candidates.as_slice()).collect();
    let mut group_of = vec![0; configs.len()];
    for (number, group) in groups.iter().enumerate() {
        group.patterns.iter().for_each(|position| group_of[*position] = number);
    }

    let mut taken = vec![false; priors.len()];
    let choose = |(config, group): (&Value, usize)| {
        let candidates = &mut untaken[group];
        *candidates = &candidates[candidates.iter().take_while(|position| taken[**position]).count()..];
        let position = *candidates.iter().find(|it| !taken[**it] && could_lead_to(block, config, &priors[**it]))?;
        taken[position] = true;
        Some(&priors[position])
    };
    configs.iter().zip(group_of).map(choose).collect()
}

/// Whether `prior` differs from `config` only by computed attributes. Sets inside them must be equal.
fn could_lead_to(block: &Block, config: &Value, prior: &Value) -> bool {
    prior.entries().unwrap_or_default().iter().all(|(name, prior)| {
        let Some(config) = config.get(name) else { return false };
        match block.nested(name) {
            _ if prior == config => true,
            _ if config.ty().is_set() => false,
            Some(nested) if nested.nesting.is_single() => could_lead_to(&nested.block, config, prior),
            Some(nested) => prior.children().enumerate().all(|(position, item)| {
                config.child(&prior.step_to(position)).is_some_and(|config| could_lead_to(&nested.block, config, item))
            }),
            None => config.is_null() && block.attributes.get(name).is_some_and(|attribute| attribute.computed),
        }
    })
}

/// Whether the prior value of an optional attribute holds something that only a configuration can set. Then the
/// attribute has been removed from the configuration, and is not merely left to the provider.
fn was_configured(attribute: &Attribute, prior: &Value) -> bool {
    attribute.optional && attribute.nested.as_deref().is_some_and(|nested| holds_argument(nested, prior))
}

fn holds_argument(nested: &NestedBlock, value: &Value) -> bool {
    let in_object = |object: &Value| {
        nested.block.attributes.iter().any(|(name, attribute)| {
            let part = or_null(object.get(name));
            let inside = || attribute.nested.as_deref().is_some_and(|nested| holds_argument(nested, part));
            !part.is_null() && (!attribute.computed || inside())
        })
    };
    if nested.nesting.is_single() { in_object(value) } else { value.children().any(in_object) }
}
