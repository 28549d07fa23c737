//! Carries out moves on addresses alone. The objects follow once, at the end.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use terrane_config::address::{InstanceAddr, ModulePath};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::route::{Part, Route};
use super::statement::Statement;

/// Where each instance is now, and the address that it started at.
pub struct Layout(BTreeMap<Route, InstanceAddr>);

impl Layout {
    pub fn new<'a>(instances: impl Iterator<Item = &'a InstanceAddr>) -> Layout {
        Layout(instances.map(|addr| (Route::of_instance(addr), addr.clone())).collect())
    }

    /// Each instance that has moved, as its new and its old address.
    pub fn into_moved(self) -> BTreeMap<InstanceAddr, InstanceAddr> {
        self.0
            .into_iter()
            .filter_map(|(route, old)| Some((route.instance()?, old)))
            .filter(|(new, old)| new != old)
            .collect()
    }

    pub fn carry_out(&mut self, statement: &Statement, warnings: &mut Diagnostics) {
        for module in self.expand(&statement.module) {
            let [from, to] = statement.within(&module);
            let routes: Vec<Route> = self.under(&from).cloned().collect();
            // A resource moves whole or not at all, and so do the resources of one module instance.
            let unit = |route: &Route| if from.names_resource() { from.len() } else { route.len() - 2 };
            let mut arrivals = Vec::new();
            for group in routes.chunk_by(|a, b| a[..unit(a)] == b[..unit(b)]) {
                let source = Route(group[0][..unit(&group[0])].to_vec());
                let destination = Route::join(&to, &source[from.len()..]);
                if self.is_taken(&destination) {
                    warnings.push(blocked(&source, &destination).at(statement.span));
                } else {
                    arrivals.extend(group.iter().map(|route| (route, Route::join(&to, &route[from.len()..]))));
                }
            }
            // All leave before any arrives, since a module can move into its own child.
            let moving: Vec<_> =
                arrivals.into_iter().filter_map(|(old, new)| Some((new, self.0.remove(old)?))).collect();
            self.0.extend(moving);
        }
    }

    fn under<'a>(&'a self, prefix: &'a Route) -> impl Iterator<Item = &'a Route> {
        self.0.range(prefix..).map(|(route, _)| route).take_while(|route| route.starts_with(prefix))
    }

    /// A module instance is taken only by resources of its own, which sort first.
    fn is_taken(&self, place: &Route) -> bool {
        self.under(place).next().is_some_and(|first| !matches!(first.get(place.len()), Some(Part::Call(_))))
    }

    /// The instances of `path` that hold anything, found by skipping from one key to the next.
    fn expand(&self, path: &ModulePath) -> Vec<Route> {
        let mut found = vec![Route::default()];
        for name in path.0.iter() {
            let mut instances = Vec::new();
            for call in found.iter().map(|parent| Route::join(parent, &[Part::Call(name.clone())])) {
                let mut after = call.clone();
                while let Some((next, _)) = self.0.range((Excluded(&after), Unbounded)).next()
                    && next.starts_with(&call)
                {
                    let instance = Route(next[..=call.len()].to_vec());
                    after = Route::join(&instance, &[Part::End]);
                    instances.push(instance);
                }
            }
            found = instances;
        }
        found
    }
}

fn blocked(source: &Route, destination: &Route) -> Diagnostic {
    let detail = format!(
        "{source} can't move to {destination}, because the state already has something there. It stays where it is, \
         and is destroyed if nothing declares it. To keep it, settle this first with \"terrane state mv\" or \
         \"terrane state rm\"."
    );
    Diagnostic::warning("Unresolved resource instance address changes", detail)
}
