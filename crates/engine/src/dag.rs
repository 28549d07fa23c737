//! Directed graphs over dense indices. Nothing here recurses, so a chain may be of any length.

use std::collections::VecDeque;

pub(crate) struct Dag {
    /// Where each vertex's successors start in `targets`.
    offsets: Vec<usize>,
    targets: Vec<usize>,
}

impl Dag {
    /// An edge is `(first, then)`.
    pub fn new(len: usize, edges: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let mut offsets = vec![0; len + 1];
        for (first, _) in edges.clone() {
            offsets[first + 1] += 1;
        }
        for vertex in 0..len {
            offsets[vertex + 1] += offsets[vertex];
        }
        let mut next = offsets.clone();
        let mut targets = vec![0; offsets[len]];
        for (first, then) in edges {
            targets[next[first]] = then;
            next[first] += 1;
        }
        Self { offsets, targets }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn successors(&self, vertex: usize) -> &[usize] {
        &self.targets[self.offsets[vertex]..self.offsets[vertex + 1]]
    }

    pub fn reversed(&self) -> Self {
        let edges = (0..self.len()).flat_map(|first| self.successors(first).iter().map(move |&then| (then, first)));
        Self::new(self.len(), edges)
    }

    /// Every vertex after its predecessors. Those on or behind a cycle are left out.
    pub fn sorted(&self) -> Vec<usize> {
        let (mut countdown, mut sorted) = Countdown::new(self);
        let mut next = 0;
        while let Some(&vertex) = sorted.get(next) {
            countdown.finish(self, vertex, |ready| sorted.push(ready));
            next += 1;
        }
        sorted
    }

    /// The vertices that are on a cycle or between two, or `None` if there is no cycle.
    pub fn tangle(&self) -> Option<Vec<bool>> {
        let sorted = self.sorted();
        if sorted.len() == self.len() {
            return None;
        }
        let mut tangled = vec![true; self.len()];
        for vertex in sorted.into_iter().chain(self.reversed().sorted()) {
            tangled[vertex] = false;
        }
        Some(tangled)
    }

    /// `starts` and everything that follows them.
    pub fn reach(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        let mut stack: Vec<usize> = starts.into_iter().collect();
        while let Some(vertex) = stack.pop() {
            if !std::mem::replace(&mut reached[vertex], true) {
                stack.extend(self.successors(vertex));
            }
        }
        reached
    }

    /// The vertices of a shortest cycle, each followed by a successor.
    pub fn shortest_cycle(&self) -> Option<Vec<usize>> {
        /// Each search is linear, so a huge tangle is only sampled.
        const MOST_SEARCHES: usize = 200;
        let tangled = self.tangle()?;
        let starts = (0..self.len()).filter(|&vertex| tangled[vertex]);
        starts.filter_map(|start| self.cycle_through(start)).take(MOST_SEARCHES).min_by_key(Vec::len)
    }

    fn cycle_through(&self, start: usize) -> Option<Vec<usize>> {
        let mut came_from = vec![None; self.len()];
        let mut queue = VecDeque::from([start]);
        while let Some(vertex) = queue.pop_front() {
            for &next in self.successors(vertex) {
                if next == start {
                    let mut cycle: Vec<usize> = std::iter::successors(Some(vertex), |&at| came_from[at]).collect();
                    cycle.reverse();
                    return Some(cycle);
                }
                if came_from[next].is_none() {
                    came_from[next] = Some(vertex);
                    queue.push_back(next);
                }
            }
        }
        None
    }
}

/// How many predecessors each vertex still waits for. One that never finishes holds back all that follows it.
pub(crate) struct Countdown(Vec<u32>);

impl Countdown {
    /// Also gives the vertices that wait for nothing.
    pub fn new(dag: &Dag) -> (Self, Vec<usize>) {
        let mut waiting = vec![0; dag.len()];
        for &then in &dag.targets {
            waiting[then] += 1;
        }
        let ready = (0..dag.len()).filter(|&vertex| waiting[vertex] == 0).collect();
        (Self(waiting), ready)
    }

    pub fn finish(&mut self, dag: &Dag, vertex: usize, mut ready: impl FnMut(usize)) {
        for &then in dag.successors(vertex) {
            self.0[then] -= 1;
            if self.0[then] == 0 {
                ready(then);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_shortest_of_several_cycles() {
        let dag = Dag::new(6, [(0, 1), (1, 2), (2, 3), (3, 0), (3, 4), (4, 3), (4, 5)].into_iter());
        assert_eq!(dag.shortest_cycle(), Some(vec![3, 4]));
        assert_eq!(dag.tangle(), Some(vec![true, true, true, true, true, false]));
    }

    #[test]
    fn sorts_and_reaches() {
        let dag = Dag::new(4, [(2, 1), (1, 0), (2, 0)].into_iter());
        assert_eq!(dag.sorted(), [2, 3, 1, 0]);
        assert_eq!(dag.reach([1]), [true, true, false, false]);
        assert_eq!(dag.shortest_cycle(), None);
    }
}
