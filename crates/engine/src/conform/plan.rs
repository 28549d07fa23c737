//! A plan may fill in computed attributes and keep prior values, and must otherwise follow the configuration.

use terrane_value::schema::{Attribute, Block, NestedBlock, Nesting};
use terrane_value::{Step, Value};

use super::{Findings, Violation, or_null};

pub fn check_plan(schema: &Block, prior: &Value, config: &Value, planned: &Value) -> Vec<Violation> {
    let mut findings = Findings::default();
    object(&mut findings, schema, Three { prior, config, planned });
    findings.violations
}

#[derive(Clone, Copy)]
struct Three<'a> {
    prior: &'a Value,
    config: &'a Value,
    planned: &'a Value,
}

impl Three<'_> {
    fn visit(self, findings: &mut Findings, step: Step, check: impl FnOnce(&mut Findings, Three)) {
        let [prior, config, planned] = [self.prior, self.config, self.planned].map(|it| or_null(it.child(&step)));
        if !same(planned, config) {
            findings.within(step, |findings| check(findings, Three { prior, config, planned }));
        }
    }

    /// Reports a value that is there and should not be, or the reverse, and says whether there is more to compare.
    fn both_present(self, findings: &mut Findings) -> bool {
        match (self.config.is_null(), self.planned.is_null()) {
            (true, true) => {}
            (true, false) => findings.report("is in the plan, but not in the configuration"),
            (false, true) => findings.report("is in the configuration, but not in the plan"),
            _ if self.planned.is_unknown() => findings.report("is unknown as a whole; only its attributes may be"),
            _ if self.config.is_unknown() => findings.report("is known in the plan, but not yet in the configuration"),
            _ => return true,
        }
        false
    }
}

/// A provider need not repeat what we know about an unknown value.
fn same(a: &Value, b: &Value) -> bool {
    let unrefined = |value: &Value| {
        value.transform(|_, part| if part.is_unknown() { Value::unknown(part.ty().clone()) } else { part })
    };
    a == b || (!a.is_wholly_known() && !b.is_wholly_known() && unrefined(a) == unrefined(b))
}

fn object(findings: &mut Findings, schema: &Block, values: Three) {
    if !values.both_present(findings) {
        return;
    }
    for (name, schema) in &schema.attributes {
        values.visit(findings, Step::Attr(name.clone()), |findings, values| attribute(findings, schema, values));
    }
    for (name, schema) in &schema.blocks {
        values.visit(findings, Step::Attr(name.clone()), |findings, values| nested(findings, schema, values, true));
    }
}

fn attribute(findings: &mut Findings, schema: &Attribute, values: Three) {
    let Three { prior, config, planned } = values;
    // Keeping the prior value is how a provider says that the configured one means the same.
    let is_kept = !prior.is_null() && !config.is_null() && planned == prior;
    let is_computed = schema.computed && (!schema.optional || config.is_null());
    match &schema.nested {
        _ if is_kept || is_computed || (schema.write_only && planned.is_null()) => {}
        _ if config.is_null() => findings.report("has a planned value, but is neither configured nor computed"),
        Some(inner) if !schema.sensitive => nested(findings, inner, values, false),
        Some(inner) => {
            // The keys inside a sensitive attribute are part of the secret.
            let mut hidden = Findings::default();
            nested(&mut hidden, inner, values, false);
            if !hidden.violations.is_empty() {
                findings.report("does not follow the configuration");
            }
        }
        None => findings.report("is planned as neither its configured nor its prior value"),
    }
}

fn nested(findings: &mut Findings, schema: &NestedBlock, values: Three, is_block: bool) {
    let Three { config, planned, .. } = values;
    if schema.nesting.is_single() {
        return object(findings, &schema.block, values);
    }
    let no_blocks = is_block && config.is_null() && planned.count() == Some(0);
    if no_blocks || !values.both_present(findings) {
        return;
    }
    let (configured, count) = (config.count().unwrap_or(0), planned.count().unwrap_or(0));
    let count_differs = match schema.nesting {
        // Elements with unknown parts may merge, and the peers let a provider drop or add set blocks.
        Nesting::Set => {
            !is_block
                && config.is_wholly_known()
                && (count < configured || (planned.is_wholly_known() && count > configured))
        }
        _ => count != configured,
    };
    if count_differs {
        findings.report(format!("has {count} elements in the plan, but {configured} in the configuration"));
    } else if schema.nesting != Nesting::Set {
        for position in 0..count {
            values.visit(findings, planned.step_to(position), |findings, item| object(findings, &schema.block, item));
        }
    } else if is_block && planned.children().any(Value::is_unknown) {
        findings.report("has an element that is unknown as a whole; only its attributes may be");
    }
}
