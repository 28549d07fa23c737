//! What a reference means in a module.

use terrane_config::address::{Key, Mode, Resource};
use terrane_config::{Reference, Repetition};
use terrane_syntax::{Diagnostic, Traversal, did_you_mean};

use super::{ModuleId, ModuleNodes, NodeId};

pub(crate) enum Referent {
    Variable(NodeId),
    Local(NodeId),
    Resource(NodeId),
    /// One output of one instance of a called module.
    Output(ModuleId, Key, NodeId),
    /// All that a module call gives.
    Call(ModuleId),
    /// Something that no block declares, such as `count.index` or `path.module`.
    Other(Reference),
}

/// The names that mean something only in certain places.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allowed<'c> {
    pub count: bool,
    pub each: bool,
    pub itself: bool,
    /// The `check` block whose data source is in reach.
    pub check: Option<&'c str>,
}

impl Allowed<'_> {
    pub fn within(repetition: &Repetition) -> Self {
        let (count, each) = (matches!(repetition, Repetition::Count(_)), matches!(repetition, Repetition::ForEach(_)));
        Self { count, each, ..Self::default() }
    }
}

impl ModuleNodes<'_> {
    /// Also gives how many of the traversal's steps lead to the referent.
    pub fn referent(&self, all: &[Self], traversal: &Traversal) -> Result<(Referent, usize), Diagnostic> {
        let (reference, used) = Reference::parse(traversal)?;
        let undeclared = |what: &str, block: String, hint: String| {
            let place = match &self.config.path {
                path if path.is_root() => "The root module".to_string(),
                path => path.to_string(),
            };
            Diagnostic::error(format!("Reference to undeclared {what}"), format!("{place} has no {block}.{hint}"))
                .at(traversal.span_of(used))
        };
        let module = &self.config.module;
        match reference {
            Reference::Variable(name) => match self.variables.get(&*name) {
                Some(&id) => Ok((Referent::Variable(id), used)),
                None => {
                    let hint = did_you_mean(&name, module.variables.keys());
                    Err(undeclared("input variable", format!("variable {name:?}"), hint))
                }
            },
            Reference::Local(name) => match self.locals.get(&*name) {
                Some(&id) => Ok((Referent::Local(id), used)),
                None => {
                    let hint = did_you_mean(&name, module.locals.keys());
                    Err(undeclared("local value", format!("local value {name:?}"), hint))
                }
            },
            Reference::Resource { resource, key } => match self.resources.get(&resource) {
                Some(&id) => Ok((Referent::Resource(id), used - usize::from(key != Key::None))),
                None => {
                    let names = module.resources.keys().map(Resource::to_string);
                    let as_data = Resource { mode: Mode::Data, ..resource.clone() };
                    let hint = match module.resources.contains_key(&as_data) {
                        true => format!(" Did you mean {as_data}?"),
                        false => did_you_mean(&resource.to_string(), names),
                    };
                    Err(undeclared("resource", format!("resource {resource}"), hint))
                }
            },
            Reference::Module { call, key, output } => {
                let Some(&child) = self.calls.get(&*call) else {
                    let hint = did_you_mean(&call, module.calls.keys());
                    return Err(undeclared("module", format!("module call {call:?}"), hint));
                };
                // Anything else is looked up in the call's value, where `try` can catch a mistake.
                let keyed = module.calls.get(&call).is_some_and(|call| is_keyed(&call.repetition));
                match output.and_then(|name| all[child].outputs.get(&*name)) {
                    Some(&output) if keyed == (key != Key::None) => Ok((Referent::Output(child, key, output), used)),
                    _ => Ok((Referent::Call(child), 1)),
                }
            }
            other => Ok((Referent::Other(other), used)),
        }
    }

    /// Like `referent`, and refuses what is wrong whatever the values are, so that `try` cannot hide it.
    pub fn checked_referent(
        &self,
        all: &[Self],
        traversal: &Traversal,
        allowed: Allowed<'_>,
    ) -> Result<(Referent, usize), Diagnostic> {
        let found = self.referent(all, traversal)?;
        let refuse = |summary: &str, detail: String| Err(Diagnostic::error(summary, detail).at(traversal.span));
        let only_with = |argument: &str| format!("{traversal} exists only inside a block that has {argument}.");
        match Reference::parse(traversal)? {
            (Reference::CountIndex, _) if !allowed.count => {
                refuse("Reference to \"count\" in non-counted context", only_with("count"))
            }
            (Reference::EachKey | Reference::EachValue, _) if !allowed.each => {
                refuse("Reference to \"each\" in context without for_each", only_with("for_each"))
            }
            (Reference::Itself, _) if !allowed.itself => refuse(
                "Invalid \"self\" reference",
                "self exists only inside provisioner, connection and postcondition blocks.".into(),
            ),
            (Reference::Resource { resource, key }, used) => {
                let block = &self.config.module.resources[&resource];
                let (keyed, has_key) = (is_keyed(&block.repetition), key != Key::None);
                if let Some(check) = block.check.as_deref().filter(|check| Some(*check) != allowed.check) {
                    let detail = format!("{resource} can be used only inside check {check:?}.");
                    refuse("Reference to scoped resource", detail)
                } else if keyed && !has_key && traversal.attr(used).is_some() {
                    let key = if matches!(block.repetition, Repetition::Count(_)) { "count.index" } else { "each.key" };
                    let detail = format!("{resource} has several instances. Pick one, as in {resource}[{key}].");
                    refuse("Missing resource instance key", detail)
                } else if has_key && !keyed {
                    let detail = format!("{resource} has neither count nor for_each, so it takes no key.");
                    refuse("Unexpected resource instance key", detail)
                } else {
                    Ok(found)
                }
            }
            _ => Ok(found),
        }
    }
}

fn is_keyed(repetition: &Repetition) -> bool {
    matches!(repetition, Repetition::Count(_) | Repetition::ForEach(_))
}
