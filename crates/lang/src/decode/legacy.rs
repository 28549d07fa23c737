//! Attributes written as blocks, such as the `ingress` of `aws_security_group`.
//!
//! The legacy provider SDK presents some nested blocks as lists or sets of objects. A schema does not say which SDK
//! made it, so any that uses only types which that SDK can express is taken to be one of its own.

use terrane_syntax::{Block, Span};
use terrane_value::{Type, Value, convert, schema};

use super::{Decoder, Origin, is_read_only};

impl Decoder<'_> {
    pub(super) fn is_legacy(&self) -> bool {
        *self.is_legacy.get_or_init(|| could_be_legacy(self.root))
    }

    pub(super) fn takes_blocks(&self, attribute: &schema::Attribute) -> bool {
        attribute.ty.is_sequence() && attribute.ty.element().is_some_and(Type::is_object) && self.is_legacy()
    }

    /// Nothing if `dynamic` generates no block, which leaves the attribute null.
    pub(super) fn attribute_as_blocks<'b>(
        &mut self,
        name: &str,
        blocks: impl Iterator<Item = &'b Block>,
        attribute: &schema::Attribute,
        span: Span,
        origin: Origin,
    ) -> Option<Value> {
        let decoded = self.each_block(blocks, &element_schema(&attribute.ty)?, 0, origin)?;
        if decoded.is_empty() {
            return None;
        }
        if is_read_only(attribute) {
            self.read_only(name, span);
        }
        let converted = convert(&Value::tuple(decoded.into_iter().map(|block| block.value)), &attribute.ty);
        if let Err(error) = &converted {
            let detail = format_args!("Inappropriate value for attribute {name:?}: {}.", error.message);
            self.error(span, "Incorrect attribute value type", detail);
        }
        converted.ok()
    }
}

/// The schema of one block of an attribute of this type, in which every argument is optional.
pub(super) fn element_schema(ty: &Type) -> Option<schema::Block> {
    let attributes = ty.element()?.as_object()?.iter();
    Some(attributes.fold(schema::Block::new(), |block, (name, ty)| {
        block.attribute(name.clone(), schema::Attribute::optional(ty.clone()))
    }))
}

fn could_be_legacy(schema: &schema::Block) -> bool {
    let is_expressible = |ty: &Type| match ty {
        Type::Tuple(_) | Type::Object(_) => false,
        Type::Map(element) if element.is_object() => false,
        _ => ty.element().and_then(Type::element).is_none_or(Type::is_primitive),
    };
    schema.attributes.values().all(|attribute| attribute.nested.is_none() && is_expressible(&attribute.ty))
        && schema.blocks.values().all(|nested| could_be_legacy(&nested.block))
}
