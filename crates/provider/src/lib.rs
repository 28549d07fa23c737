//! The provider interface, the plugin client and the schema cache.
