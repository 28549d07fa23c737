//! Finds, downloads and verifies providers and modules.
