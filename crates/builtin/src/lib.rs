//! The built-in provider and the provisioners.
