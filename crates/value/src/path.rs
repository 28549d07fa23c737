//! The way from a value to one of its parts.

use std::fmt;
use std::ops::Deref;

use crate::{Name, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// An attribute of an object. When followed, it also finds a map's key.
    Attr(Name),
    /// A key of a map. When followed, it also finds an object's attribute.
    Key(Name),
    /// A position in a list or a tuple.
    Index(usize),
    /// A member of a set, which is its own key.
    Element(Value),
}

/// Dereferences to `[Step]`, and displays as `.tags["a"][0]`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Step>);

impl Step {
    /// The attribute's name or the map's key.
    pub fn name(&self) -> Option<&Name> {
        match self {
            Step::Attr(name) | Step::Key(name) => Some(name),
            _ => None,
        }
    }
}

impl Path {
    pub const fn root() -> Path {
        Path(Vec::new())
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn push(&mut self, step: Step) {
        self.0.push(step);
    }

    pub fn pop(&mut self) -> Option<Step> {
        self.0.pop()
    }

    /// A copy that is one step longer.
    pub fn join(&self, step: Step) -> Path {
        self.iter().cloned().chain([step]).collect()
    }

    pub fn attr(&self, name: impl Into<Name>) -> Path {
        self.join(Step::Attr(name.into()))
    }

    pub fn key(&self, key: impl Into<Name>) -> Path {
        self.join(Step::Key(key.into()))
    }

    pub fn index(&self, index: usize) -> Path {
        self.join(Step::Index(index))
    }
}

impl Deref for Path {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Path {
        Path(steps.into_iter().collect())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Step::Attr(name) => write!(f, ".{name}"),
            Step::Key(key) => write!(f, "[{}]", crate::text::quote(key)),
            Step::Index(index) => write!(f, "[{index}]"),
            // A member may be a secret whose mark has moved to the set.
            Step::Element(_) => f.write_str("[...]"),
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.iter().try_for_each(|step| write!(f, "{step}"))
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Path({self})")
    }
}
