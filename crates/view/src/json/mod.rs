//! The JSON that other tools read. As in the peers, documents hold sensitive values and say where they are; the event
//! stream holds none.

mod checks;
mod config;
mod expressions;
mod plan;
mod plan_stream;
mod state;
pub(crate) mod stream;
pub(crate) mod values;

use serde::Serialize;

pub use config::configuration;
pub use plan::plan_document;
pub(crate) use state::Output;
pub use state::state_document;

use crate::Ui;

/// An indented document with a last line end.
pub(crate) fn pretty(document: &impl Serialize) -> String {
    serde_json::to_string_pretty(document).expect("every key is a string") + "\n"
}

fn is_false(value: &bool) -> bool {
    !value
}

impl Ui {
    /// Prints a document on one line.
    pub fn document(&self, document: &impl Serialize) {
        serde_json::to_writer(std::io::BufWriter::new(self), document).expect("every key is a string");
        self.print("\n");
    }
}
