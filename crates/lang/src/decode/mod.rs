use terrane_syntax::{Body, Diagnostics, Span};
use terrane_value::{Step, Value, schema};

use crate::{Environment, Scope};

/// The object that `body` stands for, with `dynamic` blocks expanded, or every error in it.
pub fn decode(
    _body: &Body,
    _schema: &schema::Block,
    _scope: &dyn Scope,
    _env: &Environment,
) -> Result<Value, Diagnostics> {
    todo!()
}

/// The source of the part of a decoded body at `path`, or of the nearest block around it that is written in `body`.
pub fn locate(_body: &Body, _schema: &schema::Block, _path: &[Step]) -> Option<Span> {
    todo!()
}
