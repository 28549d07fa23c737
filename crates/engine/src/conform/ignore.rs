//! `ignore_changes`: the configuration is rewritten to say what the prior state says.

use terrane_value::schema::Block;
use terrane_value::{Path, Step, Type, Value};

#[derive(Clone, Copy, Debug)]
pub enum Ignore<'a> {
    All,
    /// `.name` is a `Step::Attr` and `["name"]` a `Step::Key`. The difference matters here.
    Paths(&'a [Path]),
}

/// The values may carry marks.
pub fn ignore_changes(schema: &Block, prior: &Value, config: &Value, ignore: Ignore) -> Value {
    match ignore {
        Ignore::All if !prior.is_null() => only_arguments(schema, prior),
        _ => ignore_changes_in_plan(prior, config, ignore),
    }
}

/// The legacy SDK may plan changes that the configuration does not ask for, so its plan is rewritten as well.
pub fn ignore_changes_in_plan(prior: &Value, planned: &Value, ignore: Ignore) -> Value {
    match ignore {
        _ if prior.is_null() || planned.is_null() => planned.clone(),
        Ignore::All => prior.clone(),
        Ignore::Paths(paths) => {
            paths.iter().fold(planned.clone(), |value, path| restore(prior, &value, path).unwrap_or(value))
        }
    }
}

/// `None` where the path leads nowhere, which ignores nothing.
fn restore(prior: &Value, value: &Value, path: &[Step]) -> Option<Value> {
    let (path, key) = match path.split_last()? {
        (Step::Key(key), parent) => (parent, Some(key)),
        _ => (path, None),
    };
    let (before, now) = (follow(prior, path)?, follow(value, path)?);
    let restored = match (now.ty(), key) {
        _ if before == now => return None,
        (Type::Map(_), _) if now.is_unknown() => return None,
        (Type::Map(element), Some(key)) => {
            let others = now.entries().unwrap_or_default().iter().filter(|(name, _)| name != key).cloned();
            let kept =
                before.get(key).map(|kept| (key.clone(), kept.clone().with_marks(before.marks().without(now.marks()))));
            let entries: Vec<_> = others.chain(kept).collect();
            match entries.iter().all(|(_, entry)| entry.ty() == &**element) {
                _ if entries.is_empty() && now.is_null() => return None,
                true => Value::map((**element).clone(), entries),
                false => Value::object(entries),
            }
            .with_marks(now.marks())
        }
        // As in the peers, a key of anything but a map stands for the whole of it.
        _ => before.clone(),
    };
    value.replace_at(path, restored)
}

/// As in the peers, `.name` leads only into an object, and `["name"]` only into a map.
fn follow<'a>(value: &'a Value, path: &[Step]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, step| match step {
        Step::Attr(_) if !value.ty().is_object() => None,
        Step::Key(_) if !value.ty().is_map() => None,
        _ => value.child(step),
    })
}

/// The prior value without what no configuration could have set.
fn only_arguments(schema: &Block, value: &Value) -> Value {
    let Some(entries) = value.entries() else { return value.clone() };
    value.map_children(|position, child| {
        let name = &entries[position].0;
        match (schema.attributes.get(name), schema.nested(name)) {
            (Some(attribute), _) if attribute.computed && !attribute.optional => Value::null(child.ty().clone()),
            (_, Some(nested)) if nested.nesting.is_single() => only_arguments(&nested.block, child),
            (_, Some(nested)) => child.map_children(|_, item| only_arguments(&nested.block, item)),
            _ => child.clone(),
        }
    })
}
