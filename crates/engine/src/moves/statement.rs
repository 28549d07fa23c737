//! The moves that a configuration asks for, in `moved` blocks or by gaining or losing `count`.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashSet;
use terrane_config::address::{InstanceAddr, Key, ModulePath};
use terrane_config::{Config, Moved, Repetition};
use terrane_syntax::Span;

use super::index::{End, Index};
use super::route::{Part, Route};

/// Both ends start with `module`, with any keys.
pub struct Statement {
    pub module: ModulePath,
    pub from: Route,
    pub to: Route,
    pub span: Span,
}

impl Statement {
    fn written(module: &ModulePath, block: &Moved) -> Statement {
        let mut ends = [&block.from, &block.to].map(|end| Route::join(&Route::of_path(module), &Route::of_target(end)));
        // With a key at neither end, the block is about all the instances.
        if ends.iter().all(|end| end.last() == Some(&Part::Key(Key::None))) {
            ends.iter_mut().for_each(|end| _ = end.0.pop());
        }
        let [from, to] = ends;
        Statement { module: module.clone(), from, to, span: block.span }
    }

    pub fn end(&self, end: End) -> &Route {
        match end {
            End::From => &self.from,
            End::To => &self.to,
        }
    }

    /// Both ends, in one instance of the module that holds the statement.
    pub fn within(&self, instance: &Route) -> [Route; 2] {
        [&self.from, &self.to].map(|end| Route::join(instance, &end[instance.len()..]))
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.from, self.to)
    }
}

pub fn written(config: &Config) -> Vec<Statement> {
    config.walk().flat_map(|at| at.module.moved.iter().map(|block| Statement::written(&at.path, block))).collect()
}

/// A resource or call that gains `count` keeps its object as `[0]`, and one that loses it keeps `[0]` as its object.
/// A `moved` block that mentions it has the last word.
pub fn implied<'a>(
    root: &Config,
    written: &[Statement],
    instances: impl Iterator<Item = &'a InstanceAddr>,
) -> Vec<Statement> {
    let index = Index::new(written);
    let (mut statements, mut seen) = (Vec::new(), FxHashSet::default());
    for addr in instances {
        let mut consider = |depth: usize, key: &Key, repetition: &Repetition, span: Span| {
            let new_key = match (repetition, key) {
                (Repetition::Count(_), Key::None) => Key::Index(0),
                (Repetition::Single | Repetition::Enabled(_), Key::Index(0)) => Key::None,
                _ => return,
            };
            let route = Route::of_instance(addr);
            let name = &route[..=depth * 2];
            let [from, to] = [key.clone(), new_key].map(|key| Route::join(name, &[Part::Key(key)]));
            if seen.insert(from.clone()) && !index.mentions(name) {
                statements.push(Statement { module: ModulePath::default(), from, to, span });
            }
        };
        let own = addr.module.0.iter().enumerate().try_fold(root, |config, (depth, (name, key))| {
            let call = config.module.calls.get(name)?;
            consider(depth, key, &call.repetition, call.span);
            config.children.get(name)
        });
        if let Some(block) = own.and_then(|config| config.module.resources.get(&addr.resource)) {
            consider(addr.module.0.len(), &addr.key, &block.repetition, block.span);
        }
    }
    statements
}
