//! Folds repeats, so that one mistake in 500 instances is printed once.

use std::hash::Hash;

use terrane_syntax::Diagnostic;

use crate::Options;
use crate::grouping::group_by;

/// One place may have this many different messages before they count as one.
const MOST_VARIANTS: usize = 5;

pub(crate) struct Group<'a> {
    pub first: &'a Diagnostic,
    pub others: Vec<&'a Diagnostic>,
    /// Whether the others' explanations say anything that the first one's doesn't.
    pub varied: bool,
}

pub(crate) fn group<'a>(problems: &'a [Diagnostic], options: &Options) -> Vec<Group<'a>> {
    let by_place = split(super::sorted(problems), |problem| {
        let anywhere = problem.is_error() && options.consolidate_errors;
        (problem.severity, &problem.summary, problem.span.filter(|_| !anywhere))
    });
    let mut groups: Vec<Vec<&Diagnostic>> = Vec::new();
    for same_place in by_place {
        let first = same_place[0];
        let variants = split(same_place, wording);
        let too_many = variants.len() > MOST_VARIANTS && first.span.is_some();
        if too_many || (first.is_error() && options.consolidate_errors) {
            groups.push(variants.concat());
        } else {
            groups.extend(variants);
        }
    }
    if options.consolidate_warnings {
        let alike = group_by(groups.into_iter().enumerate(), |(index, group)| match group[0] {
            error if error.is_error() => Err(*index),
            warning => Ok((&warning.summary, wording(warning))),
        });
        groups = alike.into_iter().map(|(_, alike)| alike.into_iter().flat_map(|(_, group)| group).collect()).collect();
    }
    groups.into_iter().map(Group::new).collect()
}

impl<'a> Group<'a> {
    fn new(mut others: Vec<&'a Diagnostic>) -> Group<'a> {
        let first = others.remove(0);
        let words = wording(first);
        Group { first, varied: others.iter().any(|other| wording(other) != words), others }
    }
}

fn split<'a, K: Hash + Eq + Clone>(
    problems: Vec<&'a Diagnostic>,
    key: impl Fn(&'a Diagnostic) -> K,
) -> Vec<Vec<&'a Diagnostic>> {
    group_by(problems, |problem| key(problem)).into_iter().map(|(_, group)| group).collect()
}

/// The explanation without the address that it is about.
fn wording(problem: &Diagnostic) -> String {
    problem.address.as_ref().map_or_else(|| problem.detail.clone(), |address| problem.detail.replace(address, ""))
}
