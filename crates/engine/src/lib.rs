//! Evaluates, plans, orders, applies and recovers.

pub mod conform;
