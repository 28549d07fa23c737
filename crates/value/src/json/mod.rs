//! Values and types as JSON, byte for byte as the peers write them in state and in `jsonencode`.

mod decode;
mod encode;
mod reader;
mod types;

pub use decode::{decode, decode_lenient, decode_plain};
pub use encode::{encode, encode_plain, write_string};
pub use types::{decode_type, encode_type};
