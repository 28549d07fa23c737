//! The order in which moves apply, and the mistakes that leave them without one.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use terrane_syntax::{Diagnostic, Diagnostics, Sources};

use super::index::{End, Holder, Index};
use super::statement::Statement;

pub fn sequence<'a>(statements: &'a [Statement], sources: &Sources) -> Result<Vec<&'a Statement>, Diagnostics> {
    let index = Index::new(statements);
    let mut problems = Diagnostics::new();
    // An edge leads from a statement to one that must come before it.
    let mut graph = DiGraph::<(), ()>::new();
    statements.iter().for_each(|_| _ = graph.add_node(()));

    for (number, statement) in statements.iter().enumerate() {
        if statement.from == statement.to {
            let detail = format!("This moves {} to where it already is. Correct or delete the block.", statement.from);
            problems.error(statement.span, "Redundant move statement", detail);
            continue;
        }
        for end in [End::From, End::To] {
            for Holder { statement: other, end: other_end, exact } in index.holders(statement.end(end)) {
                let (earlier, later) = match (exact, other_end) {
                    _ if other == number => continue,
                    (true, _) if end == other_end => {
                        problems
                            .extend(ambiguity(&statements[other], statement, end, sources).filter(|_| other < number));
                        continue;
                    }
                    // Things arrive at an address before anything moves out of it, or into a part of it.
                    (_, End::To) => (other, number),
                    (true, End::From) => (number, other),
                    // A move inside a module holds under both of the module's keys, so either order would do.
                    (false, End::From) if statements[other].to.may_hold(statement.end(end)) => continue,
                    // The parts of a whole move before the whole does.
                    (false, End::From) => (number, other),
                };
                graph.add_edge(NodeIndex::new(later), NodeIndex::new(earlier), ());
            }
        }
    }

    let mut ordered = Vec::new();
    for group in kosaraju_scc(&graph) {
        let members: Vec<_> = group.iter().map(|node| &statements[node.index()]).collect();
        match members[..] {
            [single] => ordered.push(single),
            _ => problems.push(cycle(members, sources)),
        }
    }
    problems.into_result(ordered)
}

/// Two statements that share one end must share the other.
fn ambiguity(first: &Statement, second: &Statement, shared: End, sources: &Sources) -> Option<Diagnostic> {
    let (other_end, rule) = match shared {
        End::From => (End::To, "An object can have only one destination."),
        End::To => (End::From, "An address can receive only one object."),
    };
    let (a, b) = (first.end(other_end), second.end(other_end));
    (!a.may_hold(b) || a.len() != b.len()).then(|| {
        let detail = format!("This moves {second}, but {} moves {first}. {rule}", sources.locate(first.span));
        Diagnostic::error("Ambiguous move statements", detail).at(second.span)
    })
}

fn cycle(mut members: Vec<&Statement>, sources: &Sources) -> Diagnostic {
    members.sort_by_key(|statement| statement.span);
    let list: String = members.iter().map(|member| format!("\n  {}: {member}", sources.locate(member.span))).collect();
    let detail = format!("Each of these moves has to wait for another of them, so there is no last address:{list}");
    Diagnostic::error("Cyclic dependency in move statements", detail).at(members[0].span)
}
