//! The state model, format 4, the journal and the local backend.
