//! Plans, progress and diagnostics as text, JSON, Markdown or HTML.
//!
//! Everything is printed through a [`Ui`]. Nothing for people shows a value that is marked sensitive, and text from
//! users and providers is escaped for wherever it goes.

mod diagnostics;
mod grouping;
mod json;
mod screen;
mod text;
mod ui;

pub use diagnostics::{Described, describe};
pub use json::stream::Level;
pub use ui::{Options, Ui};
