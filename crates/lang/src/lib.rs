//! Expressions, functions and decoding a body against a schema.
