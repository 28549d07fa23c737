//! Choosing, opening and locking the working folder's backend.
