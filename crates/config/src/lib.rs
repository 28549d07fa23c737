//! Addresses, modules and their blocks.

pub mod address;
