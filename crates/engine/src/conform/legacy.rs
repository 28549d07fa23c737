//! The legacy SDK says "no blocks" with a null and may leave blocks unknown, which the engine never expects.

use terrane_value::Value;
use terrane_value::schema::{Block, NestedBlock, Nesting};

/// Gives every nested block a known value of its proper shape. Attributes are untouched.
pub fn normalize_legacy(schema: &Block, value: &Value) -> Value {
    let Some(entries) = value.entries().filter(|_| !schema.blocks.is_empty()) else { return value.clone() };
    value.map_children(|position, child| match schema.blocks.get(&entries[position].0) {
        Some(nested) if nested.nesting != Nesting::Map && !nested.block.implied_type().has_dynamic() => match child {
            _ if child.is_null() => nested.empty_value().with_marks(child.marks()),
            _ if child.is_unknown() => placeholder(nested).with_marks(child.marks()),
            _ if nested.nesting.is_single() => normalize_legacy(&nested.block, child),
            _ => child.map_children(|_, item| match item.is_known() {
                true => normalize_legacy(&nested.block, item),
                false => unknown_inside(&nested.block),
            }),
        },
        _ => child.clone(),
    })
}

/// One block whose attributes are all unknown stands for any number of them.
fn placeholder(nested: &NestedBlock) -> Value {
    let ty = nested.block.implied_type().clone();
    match nested.nesting {
        Nesting::Single | Nesting::Group => unknown_inside(&nested.block),
        Nesting::List => Value::list(ty, [unknown_inside(&nested.block)]),
        Nesting::Set => Value::set(ty, [unknown_inside(&nested.block)]),
        Nesting::Map => nested.empty_value(),
    }
}

fn unknown_inside(block: &Block) -> Value {
    let attributes = block.attributes.iter().map(|(name, it)| (name.clone(), Value::unknown(it.ty.clone())));
    Value::object(attributes.chain(block.blocks.iter().map(|(name, it)| (name.clone(), placeholder(it)))))
}
