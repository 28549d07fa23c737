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
    /// One of each of the others that says something that the first doesn't.
    pub variants: Vec<&'a Diagnostic>,
}

pub(crate) fn group<'a>(problems: &'a [Diagnostic], options: &Options) -> Vec<Group<'a>> {
    let by_summary = |problem: &Diagnostic| problem.is_error() && options.consolidate_errors;
    let by_place = split(super::sorted(problems), |problem| match by_summary(problem) {
        true => (problem.severity, problem.summary.clone(), None),
        false => (problem.severity, outline(problem), problem.span),
    });
    let mut groups: Vec<Vec<&Diagnostic>> = Vec::new();
    for same_place in by_place {
        let first = same_place[0];
        let variants = split(same_place, wording);
        if by_summary(first) || (variants.len() > MOST_VARIANTS && first.span.is_some()) {
            groups.push(variants.concat());
        } else {
            groups.extend(variants);
        }
    }
    if options.consolidate_warnings {
        let alike = group_by(groups.into_iter().enumerate(), |(index, group)| match group[0] {
            error if error.is_error() => Err(*index),
            warning => Ok(wording(warning)),
        });
        groups = alike.into_iter().map(|(_, alike)| alike.into_iter().flat_map(|(_, group)| group).collect()).collect();
    }
    groups.into_iter().map(Group::new).collect()
}

impl<'a> Group<'a> {
    fn new(mut all: Vec<&'a Diagnostic>) -> Group<'a> {
        let variants = split(all.clone(), wording).into_iter().skip(1).map(|alike| alike[0]).collect();
        Group { first: all.remove(0), others: all, variants }
    }
}

fn split<'a, K: Hash + Eq + Clone>(
    problems: Vec<&'a Diagnostic>,
    key: impl Fn(&'a Diagnostic) -> K,
) -> Vec<Vec<&'a Diagnostic>> {
    group_by(problems, |problem| key(problem)).into_iter().map(|(_, group)| group).collect()
}

/// The headline and explanation, without the address that they are about.
fn wording(problem: &Diagnostic) -> String {
    let text = problem.to_string();
    problem.address.as_ref().map(|address| text.replace(address, "")).unwrap_or(text)
}

/// The headline's plain words. Providers put names and request ids there, in brackets or quotes, or with digits.
fn outline(problem: &Diagnostic) -> String {
    let is_particular = |word: &str| word.contains(|c: char| c.is_ascii_digit() || "([\"'".contains(c));
    problem.summary.split(' ').filter(|word| !is_particular(word)).collect()
}
