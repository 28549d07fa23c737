//! Tests of the binary, on the built-in provider. Each reads as a transcript: see [`project::Project::session`].

mod apply;
mod command_line;
mod fmt;
mod module_tests;
mod project;
mod readme;
mod rendering;
mod saved_plans;
mod signals;
mod state;
mod variables;
