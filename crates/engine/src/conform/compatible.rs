//! A later value may fill in what was unknown, and must keep everything else.

use terrane_value::schema::Block;
use terrane_value::{Path, Value};

use super::{Findings, Violation, correlate};

/// The values may carry marks. A violation inside a sensitive part is reported at that part.
pub fn check_compatible(schema: &Block, planned: &Value, actual: &Value) -> Vec<Violation> {
    let mut findings = Findings::default();
    compare(&mut findings, &planned.unmarked(), &actual.unmarked());
    let mut violations = findings.violations;
    if !violations.is_empty() {
        let marked = [planned, actual].map(|value| schema.mark_sensitive(value));
        for violation in &mut violations {
            let is_secret =
                |end: &usize| marked.iter().any(|it| it.at(&violation.path[..*end]).is_some_and(Value::is_marked));
            if let Some(end) = (0..=violation.path.len()).find(is_secret) {
                violation.path.0.truncate(end);
                violation.message = "is sensitive, and differs from the plan".into();
            }
        }
        violations.dedup();
    }
    violations
}

fn compare(findings: &mut Findings, planned: &Value, actual: &Value) {
    // A null without a type promises nothing either, as in the peers.
    if planned == actual || (planned.ty().is_dynamic() && !findings.path.is_empty()) {
        return;
    }
    let fits = actual.ty().conforms_to(planned.ty());
    match (planned.is_null(), actual.is_null()) {
        (true, true) => {}
        (true, false) => findings.report("was planned as null, but has a value"),
        (false, true) if planned.is_definitely_not_null() => {
            findings.report("was planned to have a value, but is null")
        }
        (false, true) => {}
        _ if planned.is_known() && actual.is_unknown() => findings.report("was known in the plan, but is now unknown"),
        _ if planned.ty().is_object() && planned.is_known() && actual.ty().is_object() => {
            children(findings, planned, actual)
        }
        _ if !fits => findings.report(format!("changed its type from {} to {}", planned.ty(), actual.ty())),
        _ if planned.is_unknown() => {
            if !planned.refinements().admits(actual) {
                findings.report("is outside what the plan said about it");
            }
        }
        _ if planned.ty().is_primitive() => findings.report("differs from its planned value"),
        _ if planned.ty().is_set() => {
            sets(findings, planned.items().unwrap_or_default(), actual.items().unwrap_or_default())
        }
        _ => children(findings, planned, actual),
    }
}

fn children(findings: &mut Findings, planned: &Value, actual: &Value) {
    for (position, before) in planned.children().enumerate() {
        let step = planned.step_to(position);
        let after = actual.child(&step);
        findings.within(step, |findings| match after {
            Some(after) => compare(findings, before, after),
            None => findings.report("was planned, but is missing"),
        });
    }
    for step in (0..actual.count().unwrap_or(0)).map(|position| actual.step_to(position)) {
        if planned.child(&step).is_none() {
            findings.within(step, |findings| findings.report("was not in the plan"));
        }
    }
}

/// Planned elements with unknown parts may have merged, so each element needs some counterpart, not one of its own.
fn sets(findings: &mut Findings, planned: &[Value], actual: &[Value]) {
    let fits = |before: usize, after: usize| {
        let mut trial = Findings { path: Path::root().index(0), ..Findings::default() };
        compare(&mut trial, &planned[before], &actual[after]);
        trial.violations.is_empty()
    };
    let (mut lost, mut explained) = (0, vec![false; actual.len()]);
    for group in correlate::groups(planned, actual, settled_parts) {
        lost +=
            group.patterns.iter().filter(|before| !group.candidates.iter().any(|after| fits(**before, *after))).count();
        for after in group.candidates {
            explained[after] = explained[after] || group.patterns.iter().any(|before| fits(*before, after));
        }
    }
    let unplanned = explained.iter().filter(|explained| !**explained).count();
    if lost > 0 {
        findings.report(format!("lacks {lost} of its planned elements"));
    } else if unplanned > 0 {
        findings.report(format!("has {unplanned} elements that were not in the plan"));
    } else if actual.len() > planned.len() {
        findings.report(format!("grew from {} to {} elements", planned.len(), actual.len()));
    }
}

/// The largest parts of a planned value that can only stay exactly as they are.
fn settled_parts(planned: &Value) -> Vec<Path> {
    let mut paths = Vec::new();
    planned.walk(|path, part| {
        let is_settled = part.is_wholly_known() && !part.ty().has_dynamic();
        if is_settled {
            paths.push(path.clone());
        }
        !is_settled && !part.ty().is_set()
    });
    paths
}
