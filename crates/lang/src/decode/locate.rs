//! From a path in a decoded value back to the source, for the diagnostics of providers.

use terrane_syntax::{Block, Body, Expr, Span};
use terrane_value::{Step, schema};

use super::dynamic::parts_of;
use super::legacy::element_schema;
use super::{block_type, content_of, is_dynamic};

/// The source of the part of a decoded body at `path`, or of the nearest block around it that is written in `body`.
pub fn locate(body: &Body, schema: &schema::Block, path: &[Step]) -> Option<Span> {
    let (step, rest) = path.split_first()?;
    let name = step.name()?;
    let content = content_of(body, schema);
    if let Some(attribute) = content.attribute(name) {
        return Some(innermost(&attribute.expr, rest).span);
    }
    let blocks: Vec<&Block> = content.blocks.iter().filter(|block| block_type(block) == name).collect();
    let first = blocks.first()?;
    let legacy;
    let (inner, is_single) = match schema.blocks.get(name) {
        Some(nested) => (&nested.block, nested.nesting.is_single()),
        None => {
            legacy = element_schema(&schema.attributes.get(name)?.ty)?;
            (&legacy, false)
        }
    };
    let (block, rest) = match rest.split_first() {
        _ if is_single => (*first, rest),
        Some((key, rest)) => match pick(&blocks, key) {
            Some(block) => (block, rest),
            None => return Some(first.span),
        },
        None => return Some(first.span),
    };
    let parts = is_dynamic(block).then(|| parts_of(block));
    let body = parts.as_ref().and_then(|parts| parts.blocks.first()).map_or(&block.body, |content| &content.body);
    locate(body, inner, rest).or(Some(block.span))
}

/// The block that `key` picks, if that can be told without evaluating anything.
fn pick<'b>(blocks: &[&'b Block], key: &Step) -> Option<&'b Block> {
    match (blocks, key) {
        ([only], _) => Some(only),
        (_, Step::Index(index)) => blocks.iter().take_while(|block| !is_dynamic(block)).nth(*index).copied(),
        _ => {
            let key = key.name()?;
            blocks.iter().find(|block| !is_dynamic(block) && block.labels.iter().any(|it| it.text == *key)).copied()
        }
    }
}

/// Follows `path` for as long as `expr` spells out its parts.
fn innermost<'e>(expr: &'e Expr, path: &[Step]) -> &'e Expr {
    let Some((step, rest)) = path.split_first() else { return expr };
    let part = match (step, step.name()) {
        (Step::Index(index), _) => expr.as_list().and_then(|items| items.get(*index)),
        (_, Some(name)) => expr
            .as_map()
            .and_then(|items| items.iter().rfind(|item| item.key.as_str() == Some(name)))
            .map(|it| &it.value),
        _ => None,
    };
    part.map_or(expr, |part| innermost(part, rest))
}
