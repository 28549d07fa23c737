//! Addresses, modules and their blocks.
