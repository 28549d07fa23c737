//! Reads the order of steps as people think of it: only calls about objects, and what each waits for.

use rustc_hash::FxHashSet;
use terrane_plan::{Step, Steps, Why};

pub(crate) struct Order<'a> {
    steps: &'a [Step],
    pub earlier: Vec<Vec<(usize, Why)>>,
    pub later: Vec<Vec<(usize, Why)>>,
}

impl<'a> Order<'a> {
    pub fn new(steps: &'a Steps) -> Order<'a> {
        let (mut earlier, mut later) = (vec![Vec::new(); steps.steps.len()], vec![Vec::new(); steps.steps.len()]);
        for edge in &steps.edges {
            earlier[edge.then].push((edge.first, edge.why));
            later[edge.first].push((edge.then, edge.why));
        }
        Order { steps: &steps.steps, earlier, later }
    }

    fn is_object(&self, step: usize) -> bool {
        matches!(self.steps[step], Step::Object { .. })
    }

    /// The nearest object steps along `edges`, each with the first reason on the way there.
    pub fn neighbours(&self, step: usize, edges: &[Vec<(usize, Why)>]) -> Vec<(usize, Why)> {
        let (mut found, mut seen, mut open) = (Vec::new(), FxHashSet::default(), edges[step].clone());
        while let Some((next, why)) = open.pop() {
            if !seen.insert(next) {
                continue;
            }
            if self.is_object(next) {
                found.push((next, why));
            } else {
                open.extend(
                    edges[next].iter().map(|&(further, later)| (further, if why == Why::Member { later } else { why })),
                );
            }
        }
        found.sort();
        found
    }

    /// The object steps by how many others must run before them, one after another.
    pub fn waves(&self) -> Vec<Vec<usize>> {
        let (mut depth, mut waves) = (vec![0; self.steps.len()], Vec::<Vec<usize>>::new());
        for step in 0..self.steps.len() {
            let behind = self.earlier[step].iter().map(|&(first, _)| depth[first] + usize::from(self.is_object(first)));
            depth[step] = behind.max().unwrap_or(0);
            if self.is_object(step) {
                waves.resize(waves.len().max(depth[step] + 1), Vec::new());
                waves[depth[step]].push(step);
            }
        }
        waves
    }
}
