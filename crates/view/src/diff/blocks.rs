//! Compares objects that a schema describes.

use terrane_value::schema::{Block, NestedBlock, Nesting};

use super::pair::Pair;
use super::values::{entries, items, value};
use super::{BlockGroup, Edit, Members, Node, Shape, align};

pub(super) fn block<'a>(pair: Pair<'a>, schema: &'a Block) -> Node<'a> {
    pair.guard(true, &|pair| {
        let (mut edit, attributes) = attributes(&pair, schema, true);
        let mut groups = Vec::new();
        for (name, nested) in &schema.blocks {
            let group = pair.entry(name).without_nulls();
            if !group.is_absent() {
                let blocks = nested_blocks(&group, nested);
                edit = edit.including(blocks.iter().map(|(_, node)| node));
                groups.push(BlockGroup { name, forces_replacement: group.forces_replacement(), blocks });
            }
        }
        pair.node(edit, Shape::Block { attributes, groups })
    })
}

fn nested_blocks<'a>(group: &Pair<'a>, nested: &'a NestedBlock) -> Vec<(Option<&'a str>, Node<'a>)> {
    let each = |pair| block(pair, &nested.block);
    if nested.nesting.is_single() {
        return vec![(None, each(group.clone()))];
    }
    let pair = group.revealed();
    let known = if pair.becomes_unknown() { pair.only_before() } else { pair.clone() };
    let unlabelled =
        |slots| items(&known, slots, |_, item| each(item)).1.into_iter().map(|node| (None, node)).collect();
    let mut blocks: Vec<_> = match nested.nesting {
        Nesting::Map => entries(&known, each).1.into_iter().map(|(key, node)| (Some(key), node)).collect(),
        Nesting::Set => unlabelled(align::set(known.items())),
        _ => unlabelled(align::by_index(known.items())),
    };
    if pair.becomes_unknown() {
        blocks.push((None, each(pair.only_after())));
    }
    if group.has_secret() {
        blocks = blocks.into_iter().map(|(label, node)| (label, group.conceal(node, true))).collect();
    }
    blocks
}

/// The attributes that are set on either side, and the write-only ones, which follow the edit of the rest.
fn attributes<'a>(pair: &Pair<'a>, schema: &'a Block, in_block: bool) -> (Edit, Members<'a>) {
    let mut members = Members::new();
    for (name, attribute) in schema.attributes.iter().filter(|(_, attribute)| !attribute.write_only) {
        // The legacy SDK can't tell an empty string from none.
        let child = pair.attribute(name).without(|value| in_block && value.as_str() == Some(""));
        if !child.is_absent() {
            let node = match &attribute.nested {
                Some(nested) => nested_attribute(child, nested.nesting, &nested.block),
                None => value(child, &attribute.ty),
            };
            members.push((name, node));
        }
    }
    let mut edit = pair.presence().including(members.iter().map(|(_, node)| node));
    if schema.has_write_only() {
        for (name, _) in schema.attributes.iter().filter(|(_, attribute)| attribute.write_only) {
            let child = pair.entry(name);
            if edit == Edit::Keep && child.forces_replacement() {
                edit = Edit::Change;
            }
            if in_block || edit != Edit::Keep {
                members.push((name, child.node(edit, Shape::WriteOnly)));
            }
        }
        members.sort_by_key(|(name, _)| *name);
    }
    (edit, members)
}

fn nested_attribute<'a>(pair: Pair<'a>, nesting: Nesting, schema: &'a Block) -> Node<'a> {
    let each = |pair| nested_attribute(pair, Nesting::Single, schema);
    pair.guard(false, &|pair| match nesting {
        Nesting::Single | Nesting::Group => {
            let (edit, attributes) = attributes(&pair, schema, false);
            pair.node(edit, Shape::Object { attributes, nested: true })
        }
        Nesting::List => {
            let (edit, items) = items(&pair, align::by_index(pair.items()), |_, item| each(item));
            pair.node(edit, Shape::List { items, nested: true })
        }
        Nesting::Set => {
            let (edit, items) = items(&pair, align::set(pair.items()), |_, item| each(item));
            pair.node(edit, Shape::Set { items, nested: true })
        }
        Nesting::Map => {
            let (edit, entries) = entries(&pair, each);
            pair.node(edit, Shape::Map { entries, nested: true })
        }
    })
}
