//! Remote state and its encryption.
