//! `-deprecation`: which modules' deprecated variables and outputs are warned about.

use terrane_config::Config;
use terrane_syntax::{Diagnostic, Diagnostics, Sources, Span};

use crate::cli::{Args, Flag};
use crate::outcome::{Outcome, fail};

const HEADLINES: [&str; 2] =
    ["Variable marked as deprecated by the module author", "Value derived from a deprecated source"];

#[derive(Clone, Copy)]
pub enum Deprecations {
    All,
    /// Only of modules that are reached from the root by local paths, which the user can change.
    Local,
    None,
}

impl Deprecations {
    pub const FLAG: Flag =
        Flag::text("deprecation", "module:KIND", "Warn of deprecations in all, local or none of the modules.");

    pub fn from_flags(args: &Args) -> Outcome<Deprecations> {
        match args.text("deprecation") {
            None | Some("module:all") => Ok(Deprecations::All),
            Some("module:local") => Ok(Deprecations::Local),
            Some("module:none") => Ok(Deprecations::None),
            Some(_) => fail("Invalid -deprecation option", "Give module:all, module:local or module:none."),
        }
    }

    pub fn filter(self, problems: &Diagnostics, root: &Config, sources: &Sources) -> Diagnostics {
        problems.iter().filter(|problem| self.shows(problem, root, sources)).cloned().collect()
    }

    fn shows(self, problem: &Diagnostic, root: &Config, sources: &Sources) -> bool {
        match self {
            _ if problem.is_error() || !HEADLINES.contains(&problem.summary.as_str()) => true,
            Deprecations::All => true,
            Deprecations::Local => problem.span.is_none_or(|span| is_about_local(root, span, &sources.text(span))),
            Deprecations::None => false,
        }
    }
}

/// A warning points at an argument of a call, or at a reference to one of its outputs.
fn is_about_local(config: &Config, span: Span, text: &str) -> bool {
    let is_local = |child: &&Config| child.source.starts_with("./") || child.source.starts_with("../");
    if !config.module.files.contains(&span.file) {
        return config.children.values().filter(is_local).any(|child| is_about_local(child, span, text));
    }
    let mut calls = config.module.calls.values();
    let given_to = calls.find(|call| call.arguments.values().any(|it| it.name_span.to(it.expr.span).contains(span)));
    let referred_to = text.strip_prefix("module.").and_then(|rest| rest.split(['.', '[']).next());
    let name = referred_to.or(given_to.map(|call| &*call.name));
    name.and_then(|name| config.children.get(name)).is_none_or(|child| is_local(&child))
}
