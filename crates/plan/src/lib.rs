//! Changes, steps, events and the saved plan.
