//! The built-in provider and the provisioners.

mod data_store;
mod functions;
mod provider;
mod provisioners;
mod remote_state;

pub use provider::{BuiltIn, SOURCE, schemas};
pub use provisioners::provisioners;
pub use remote_state::RemoteStates;

use terrane_value::Value;

/// An attribute of a configuration or an object, which reads as null if it is absent.
fn attribute<'a>(object: &'a Value, name: &str) -> &'a Value {
    static NULL: Value = Value::NULL;
    object.get(name).unwrap_or(&NULL)
}
