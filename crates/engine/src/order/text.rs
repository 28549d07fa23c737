//! An order in the form that users and tests read.

use terrane_plan::{self as plan, Edge, Steps};

use super::{Lessons, Step, Work};

impl Work<'_> {
    pub fn steps(&self) -> Steps {
        let order = self.order(&Lessons::default());
        let mut position = vec![None; order.dag.len()];
        let mut steps = Vec::new();
        for id in order.dag.sorted() {
            let object = |item: usize, operation| {
                let change = self.items[item].change;
                Some(plan::Step::Object {
                    addr: change.addr.clone(),
                    deposed: change.deposed.clone(),
                    operation: operation?,
                })
            };
            let step = self.step(id).and_then(|step| match step {
                Step::Write(item) => object(item, self.items[item].write()),
                Step::Remove(item) => object(item, self.items[item].removal()),
                Step::Node(node) if self.graph.resource(node).is_none() => {
                    Some(plan::Step::Evaluate(self.graph.name(node)))
                }
                Step::Node(_) | Step::Expand(_) | Step::Barrier => Some(plan::Step::Barrier),
            });
            if let Some(step) = step {
                position[id] = Some(steps.len());
                steps.push(step);
            }
        }
        let renumber = |edge: &Edge| Some(Edge { first: position[edge.first]?, then: position[edge.then]?, ..*edge });
        Steps { steps, edges: order.edges.iter().filter_map(renumber).collect() }
    }
}
