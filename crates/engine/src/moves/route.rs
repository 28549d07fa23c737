//! Addresses as flat lists of parts, so that every kind of move is the same thing: replacing a prefix.

use std::fmt::{self, Display, Formatter};
use std::ops::Deref;

use terrane_config::address::{InstanceAddr, Key, ModuleAddr, ModulePath, Resource, Target};
use terrane_syntax::Name;

/// The order matters: a module's own resources sort before its children, and `End` after everything.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Resource(Resource),
    Call(Name),
    Key(Key),
    /// Any key. A `moved` block holds in every instance of its module.
    Any,
    /// In no address. It bounds the routes that start with a prefix.
    End,
}

/// Names and keys in turn. One that ends with a name stands for all the instances of that resource or call.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Route(pub Vec<Part>);

impl Route {
    pub fn of_path(path: &ModulePath) -> Route {
        Route(path.0.iter().flat_map(|call| [Part::Call(call.clone()), Part::Any]).collect())
    }

    pub fn of_module(module: &ModuleAddr) -> Route {
        Route(module.0.iter().flat_map(|(call, key)| [Part::Call(call.clone()), Part::Key(key.clone())]).collect())
    }

    pub fn of_instance(addr: &InstanceAddr) -> Route {
        let mut route = Route::of_module(&addr.module);
        route.0.extend([Part::Resource(addr.resource.clone()), Part::Key(addr.key.clone())]);
        route
    }

    /// Always ends with a key, which is `Key::None` where none is written.
    pub fn of_target(target: &Target) -> Route {
        match target {
            Target::Module(module) => Route::of_module(module),
            Target::Resource(resource) => Route::of_instance(&resource.instance(Key::None)),
            Target::Instance(instance) => Route::of_instance(instance),
        }
    }

    pub fn join(head: &[Part], tail: &[Part]) -> Route {
        Route([head, tail].concat())
    }

    /// The module instance that the route's complete steps name.
    pub fn module(&self) -> ModuleAddr {
        let step = |pair: &[Part]| match pair {
            [Part::Call(call), Part::Key(key)] => Some((call.clone(), key.clone())),
            _ => None,
        };
        ModuleAddr(self.chunks(2).map_while(step).collect())
    }

    pub fn instance(&self) -> Option<InstanceAddr> {
        let [.., Part::Resource(resource), Part::Key(key)] = &self[..] else { return None };
        Some(InstanceAddr { module: self.module(), resource: resource.clone(), key: key.clone() })
    }

    pub fn names_resource(&self) -> bool {
        self.iter().any(|part| matches!(part, Part::Resource(_)))
    }

    /// Whether some address lies within both routes, and `self` is no more specific than `other`.
    pub fn may_hold(&self, other: &[Part]) -> bool {
        self.len() <= other.len() && self.iter().zip(other).all(|(a, b)| a == b || [a, b].contains(&&Part::Any))
    }
}

impl Deref for Route {
    type Target = [Part];

    fn deref(&self) -> &[Part] {
        &self.0
    }
}

impl Display for Route {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(index, part)| {
            let dot = if index == 0 { "" } else { "." };
            match part {
                Part::Resource(resource) => write!(f, "{dot}{resource}"),
                Part::Call(call) => write!(f, "{dot}module.{call}"),
                Part::Key(key) => key.fmt(f),
                Part::Any | Part::End => Ok(()),
            }
        })
    }
}
