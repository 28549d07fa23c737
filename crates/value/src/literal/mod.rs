//! Values written in the language's own notation.

mod console;
mod source;

pub use console::console;
pub use source::{arguments, expression};
