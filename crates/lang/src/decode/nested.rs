//! Gathering the blocks of one type into the value that their nesting calls for.

use std::collections::HashSet;

use terrane_syntax::{Block, Name, Span};
use terrane_value::schema::{self, NestedBlock, Nesting};
use terrane_value::{Marks, Value, convert};

use super::{Decoder, Origin, is_dynamic, label_count};

/// One block, written or generated.
pub(super) struct Decoded {
    pub value: Value,
    pub label: Option<Name>,
    pub span: Span,
    pub origin: Origin,
}

impl Decoder<'_> {
    pub(super) fn nested<'b>(
        &mut self,
        name: &str,
        blocks: impl Iterator<Item = &'b Block>,
        nested: &NestedBlock,
        span: Span,
        origin: Origin,
    ) -> Value {
        let Some(decoded) = self.each_block(blocks, &nested.block, label_count(nested.nesting), origin) else {
            return Value::unknown(nested.implied_type());
        };
        if !nested.nesting.is_single() && decoded.iter().any(|block| block.origin.unknown) {
            return Value::unknown(nested.implied_type());
        }
        self.check_count(name, nested, &decoded, span);
        if decoded.is_empty() {
            return nested.empty_value();
        }
        // As in the peers, a marked `for_each` marks a legacy block's arguments only, and other blocks as a whole too.
        let is_marked = decoded.iter().any(|block| !block.origin.marks.is_empty());
        let marks_blocks = is_marked && !nested.nesting.is_single() && !self.is_legacy();
        let labels: Vec<Name> = decoded.iter().filter_map(|block| block.label.clone()).collect();
        let mut values = (decoded.into_iter())
            .map(|block| block.value.with_marks(if marks_blocks { block.origin.marks } else { Marks::NONE }));
        let ty = nested.block.implied_type().clone();
        match (nested.nesting, ty.has_dynamic()) {
            (Nesting::Single | Nesting::Group, _) => values.next().unwrap_or(Value::DYNAMIC),
            (Nesting::List, false) => Value::list(ty, values),
            (Nesting::List, true) => Value::tuple(values),
            (Nesting::Map, false) => Value::map(ty, labels.into_iter().zip(values)),
            (Nesting::Map, true) => Value::object(labels.into_iter().zip(values)),
            (Nesting::Set, false) => Value::set(ty, values),
            (Nesting::Set, true) => convert(&Value::tuple(values), &nested.implied_type()).unwrap_or_else(|_| {
                let detail = "An argument must have the same type in every one of these blocks.";
                self.error(span, format_args!("Inconsistent argument types in {name} blocks"), detail);
                Value::DYNAMIC
            }),
        }
    }

    /// Decodes written blocks and expands `dynamic` ones. Nothing if one is so malformed that their number is in doubt.
    pub(super) fn each_block<'b>(
        &mut self,
        blocks: impl Iterator<Item = &'b Block>,
        schema: &schema::Block,
        labels: usize,
        outer: Origin,
    ) -> Option<Vec<Decoded>> {
        let origin = if outer.unknown { outer } else { Origin::default() };
        let (mut decoded, mut sound) = (Vec::new(), true);
        for block in blocks {
            let is_dynamic = is_dynamic(block);
            if !self.has_labels(block, if is_dynamic { 1 } else { labels }) {
                sound = false;
            } else if is_dynamic {
                sound &= self.expand(block, schema, labels, origin, &mut decoded).is_some();
            } else {
                let label = block.labels.first().map(|label| label.text.clone());
                decoded.push(Decoded {
                    value: self.body(&block.body, schema, origin),
                    label,
                    span: block.span,
                    origin,
                });
            }
        }
        sound.then_some(decoded)
    }

    pub(super) fn has_labels(&mut self, block: &Block, wanted: usize) -> bool {
        let name = &block.name;
        let takes = if wanted == 0 { "no label" } else { "one label" };
        let detail = format_args!("A {name} block takes {takes}.");
        if let Some(extra) = block.labels.get(wanted) {
            self.error(extra.span, format_args!("Extraneous label for {name}"), detail);
        } else if block.labels.len() < wanted {
            self.error(block.span, format_args!("Missing key for {name}"), detail);
        }
        block.labels.len() == wanted
    }

    pub(super) fn check_count(&mut self, name: &str, nested: &NestedBlock, blocks: &[Decoded], span: Span) {
        let (min, max) = (nested.min_items, nested.max_items);
        let duplicate = format_args!("Duplicate {name} block");
        match (nested.nesting, blocks) {
            (Nesting::Single | Nesting::Group, []) if min > 0 => {
                self.error(span, format_args!("Missing {name} block"), format_args!("One {name:?} block is required."));
            }
            (Nesting::Single | Nesting::Group, [_, second, ..]) => {
                self.error(second.span, duplicate, format_args!("Only one {name:?} block is allowed."));
            }
            (Nesting::List | Nesting::Set, _) if blocks.len() < min => {
                let detail = format_args!("The number of {name:?} blocks must be at least {min}.");
                self.error(span, format_args!("Insufficient {name} blocks"), detail);
            }
            (Nesting::List | Nesting::Set, _) if max > 0 && blocks.len() > max => {
                let detail = format_args!("The number of {name:?} blocks must be at most {max}.");
                self.error(blocks[max].span, format_args!("Too many {name} blocks"), detail);
            }
            (Nesting::Map, _) => {
                let mut labels = HashSet::new();
                if let Some(repeat) = blocks.iter().find(|block| !labels.insert(&block.label)) {
                    self.error(repeat.span, duplicate, format_args!("Each {name:?} block needs a label of its own."));
                }
            }
            _ => {}
        }
    }
}
