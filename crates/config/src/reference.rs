//! What the start of a traversal refers to.

use terrane_syntax::{Diagnostic, Name, StepKind, Traversal, did_you_mean};

use crate::address::{Key, Mode, Resource};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Variable(Name),
    Local(Name),
    /// `module.call`, `module.call[key]`, and either with `.output`.
    Module {
        call: Name,
        key: Key,
        output: Option<Name>,
    },
    Resource {
        resource: Resource,
        key: Key,
    },
    CountIndex,
    EachKey,
    EachValue,
    /// `self`
    Itself,
    PathModule,
    PathRoot,
    PathCwd,
    /// `terraform.workspace` or `tofu.workspace`
    Workspace,
    /// `terraform.applying` or `tofu.applying`
    Applying,
}

impl Reference {
    /// Also gives how many of the traversal's steps the reference takes up.
    pub fn parse(traversal: &Traversal) -> Result<(Reference, usize), Diagnostic> {
        let root = &*traversal.root;
        let invalid = |detail: String| Diagnostic::error("Invalid reference", detail).at(traversal.span);
        let name = |what: &str| {
            traversal
                .attr(0)
                .cloned()
                .ok_or_else(|| invalid(format!("{root:?} is not a value by itself. Write {root}.{what}.")))
        };
        let key =
            |step: usize| traversal.steps.get(step).and_then(|step| Key::from_step(&step.kind)).unwrap_or_default();
        let resource = |mode: Mode, type_name: &Name, name: &Name, used: usize| {
            let key = key(used);
            let used = used + usize::from(key != Key::None);
            Ok((Reference::Resource { resource: Resource::new(mode, type_name.clone(), name.clone()), key }, used))
        };
        let prefixed = |mode: Mode| match (traversal.attr(0), traversal.attr(1)) {
            (Some(type_name), Some(name)) => resource(mode, type_name, name, 2),
            _ => Err(invalid(format!("{root:?} must be followed by a type and a name: {root}.TYPE.NAME."))),
        };
        let one_of = |choices: &[(&str, Reference)]| {
            let attr = name(choices[0].0)?;
            let found = choices.iter().find(|(name, _)| **name == *attr);
            found.map(|(_, reference)| (reference.clone(), 1)).ok_or_else(|| {
                let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
                let detail = format!(
                    "{root} has no attribute {attr:?}, only {}.{}",
                    names.join(", "),
                    did_you_mean(&attr, &names)
                );
                Diagnostic::error(format!("Invalid {root:?} attribute"), detail).at(traversal.span_of(1))
            })
        };
        match root {
            "var" => Ok((Reference::Variable(name("NAME")?), 1)),
            "local" => Ok((Reference::Local(name("NAME")?), 1)),
            "module" => {
                let (call, key) = (name("NAME")?, key(1));
                let used = 1 + usize::from(key != Key::None);
                let output = traversal.attr(used).cloned();
                let used = used + usize::from(output.is_some());
                Ok((Reference::Module { call, key, output }, used))
            }
            "data" => prefixed(Mode::Data),
            "ephemeral" => prefixed(Mode::Ephemeral),
            "resource" => prefixed(Mode::Managed),
            "self" => Ok((Reference::Itself, 0)),
            "count" => one_of(&[("index", Reference::CountIndex)]),
            "each" => one_of(&[("key", Reference::EachKey), ("value", Reference::EachValue)]),
            "path" => {
                one_of(&[("module", Reference::PathModule), ("root", Reference::PathRoot), ("cwd", Reference::PathCwd)])
            }
            "terraform" | "tofu" => one_of(&[("workspace", Reference::Workspace), ("applying", Reference::Applying)]),
            "template" | "lazy" | "arg" => Err(Diagnostic::error(
                "Reserved symbol name",
                format!("The name {root:?} is reserved. For a resource of that type, write resource.{traversal}."),
            )
            .at(traversal.span)),
            _ => match traversal.attr(0) {
                Some(name) => resource(Mode::Managed, &traversal.root, name, 1),
                None => Err(invalid(format!(
                    "Nothing here is called {root:?}. A resource is written TYPE.NAME, a variable var.{root}, a local \
                     value local.{root}, and a string \"{root}\"."
                ))),
            },
        }
    }
}

impl Key {
    /// The instance key that an index step gives.
    pub fn from_step(step: &StepKind) -> Option<Key> {
        match step {
            StepKind::Attr(_) => None,
            StepKind::Int(index) => usize::try_from(*index).ok().map(Key::Index),
            StepKind::Str(name) => Some(Key::Name(name.clone())),
        }
    }
}
