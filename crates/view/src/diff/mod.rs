//! The difference between two values, in the peers' notation.
//!
//! Comparing builds a tree of [`Node`]s, since how a line starts depends on everything nested in it. Printing then
//! walks that tree once.

mod align;
mod blocks;
mod pair;
mod print;
mod strings;
mod values;

use terrane_value::schema::Block;
use terrane_value::{Path, Type, Value};

pub(crate) use align::same;
use pair::Pair;
pub(crate) use print::{Look, Printer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    Keep,
    Add,
    Remove,
    Change,
}

impl Edit {
    /// The edit of a container, given those of its parts.
    fn including<'a>(self, parts: impl IntoIterator<Item = &'a Node<'a>>) -> Edit {
        let differs = |part: &Node<'_>| part.edit != Edit::Keep && part.edit != self;
        if parts.into_iter().any(differs) { Edit::Change } else { self }
    }
}

pub(crate) struct Node<'a> {
    pub edit: Edit,
    forces_replacement: bool,
    shape: Shape<'a>,
}

type Members<'a> = Vec<(&'a str, Node<'a>)>;

/// `nested` is for attributes that are made of attributes, which the peers print a little differently.
enum Shape<'a> {
    Scalar {
        before: Option<&'a Value>,
        after: Option<&'a Value>,
    },
    Unknown {
        before: Option<Box<Node<'a>>>,
    },
    Secret {
        inner: Box<Node<'a>>,
        before: bool,
        after: bool,
        is_block: bool,
    },
    WriteOnly,
    /// One kind of value gives way to another.
    Retyped(Box<[Node<'a>; 2]>),
    List {
        items: Vec<Node<'a>>,
        nested: bool,
    },
    Set {
        items: Vec<Node<'a>>,
        nested: bool,
    },
    Map {
        entries: Members<'a>,
        nested: bool,
    },
    Object {
        attributes: Members<'a>,
        nested: bool,
    },
    Block {
        attributes: Members<'a>,
        groups: Vec<BlockGroup<'a>>,
    },
}

/// The nested blocks of one type.
struct BlockGroup<'a> {
    name: &'a str,
    forces_replacement: bool,
    blocks: Vec<(Option<&'a str>, Node<'a>)>,
}

impl<'a> Node<'a> {
    pub fn of_object(before: &'a Value, after: &'a Value, schema: &'a Block, replace_paths: &'a [Path]) -> Node<'a> {
        blocks::block(Pair::root(before, after, replace_paths), schema)
    }

    /// For an object that is gone, of which only some attributes are shown as going.
    pub fn remove_write_only(&mut self) {
        if let Shape::Block { attributes, .. } = &mut self.shape {
            let write_only = attributes.iter_mut().filter(|(_, node)| matches!(node.shape, Shape::WriteOnly));
            write_only.for_each(|(_, node)| node.edit = Edit::Remove);
        }
    }

    /// With `Type::Dynamic`, values are compared by their JSON shape.
    pub fn of_value(before: &'a Value, after: &'a Value, ty: &Type) -> Node<'a> {
        values::value(Pair::root(before, after, &[]), ty)
    }
}
