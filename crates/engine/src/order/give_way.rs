//! Drops the weakest edges that would close a cycle.

use terrane_plan::Edge;

use crate::dag::Dag;

/// An edge gives way to any that is listed before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// A step cannot run without the other's result. These follow the configuration, which has no cycle.
    Required,
    /// The service has refused the other order.
    Refused,
    /// An object was made on top of another, so it is deleted first.
    Stored,
    /// What used a deposed object is changed before that object goes.
    Late,
    SameObject,
    /// As `Stored`, where only the configuration says so.
    Configured,
    Release,
    /// The peers' habits, and stored dependencies that the configuration has reversed.
    Habit,
}

pub(super) fn without_cycles(len: usize, mut edges: Vec<(Strength, Edge)>) -> Vec<Edge> {
    edges.sort_by_key(|(strength, _)| *strength);
    let mut kept: Vec<Edge> = Vec::with_capacity(edges.len());
    if tangle(len, edges.iter().map(|(_, edge)| edge)).is_none() {
        kept.extend(edges.into_iter().map(|(_, edge)| edge));
        return kept;
    }
    for equals in edges.chunk_by(|one, other| one.0 == other.0) {
        let added = equals.iter().map(|(_, edge)| edge);
        let Some(tangled) = tangle(len, kept.iter().chain(equals.iter().map(|(_, edge)| edge))) else {
            kept.extend(added);
            continue;
        };
        // Only edges inside the tangle are tried one by one, so the cost follows the conflict and not the plan.
        let inside = |edge: &Edge| tangled[edge.first] && tangled[edge.then];
        let mut search = Search::new(len);
        kept.iter().filter(|edge| inside(edge)).for_each(|edge| search.successors[edge.first].push(edge.then));
        for edge in added {
            if inside(edge) {
                if search.reaches(edge.then, edge.first) {
                    continue;
                }
                search.successors[edge.first].push(edge.then);
            }
            kept.push(*edge);
        }
    }
    kept
}

fn tangle<'a>(len: usize, edges: impl Iterator<Item = &'a Edge> + Clone) -> Option<Vec<bool>> {
    Dag::new(len, edges.map(|edge| (edge.first, edge.then))).tangle()
}

/// A graph that grows, with searches that cost only what they visit.
struct Search {
    successors: Vec<Vec<usize>>,
    /// The last search that visited each vertex.
    visited: Vec<usize>,
    searches: usize,
}

impl Search {
    fn new(len: usize) -> Self {
        Self { successors: vec![Vec::new(); len], visited: vec![0; len], searches: 0 }
    }

    fn reaches(&mut self, from: usize, to: usize) -> bool {
        self.searches += 1;
        let mut stack = vec![from];
        while let Some(vertex) = stack.pop() {
            if vertex == to {
                return true;
            }
            if std::mem::replace(&mut self.visited[vertex], self.searches) != self.searches {
                stack.extend(&self.successors[vertex]);
            }
        }
        false
    }
}
