//! Evaluates, plans, orders, applies and recovers.
