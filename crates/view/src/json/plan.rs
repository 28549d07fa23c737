//! `show -json` of a plan.

use std::collections::BTreeMap;

use chrono::SecondsFormat;
use serde::Serialize;
use terrane_config::address::Mode;
use terrane_plan::{Action, Change, Deferral, Import, OutputChange, Reason};
use terrane_syntax::Diagnostic;
use terrane_value::Value;

use super::checks::{Check, checks};
use super::config::{Configuration, configuration};
use super::state::{Module, Naming, Output, Resource, StateDocument, Values, state_document};
use super::stream::Member;
use super::values::{Flags, Known, path_json};
use crate::PlanView;

#[derive(Serialize)]
pub struct PlanDocument<'a> {
    format_version: &'static str,
    terraform_version: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    variables: BTreeMap<&'a str, Member<Known>>,
    planned_values: Values<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_drift: Vec<ResourceChange<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_changes: Vec<ResourceChange<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    output_changes: BTreeMap<&'a str, Difference<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prior_state: Option<StateDocument<'a>>,
    configuration: Configuration,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    relevant_attributes: Vec<RelevantAttribute>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<Check>,
    timestamp: String,
    errored: bool,
    /// As in Terraform's plans, and only where work is deferred, so that a policy can refuse an incomplete plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    complete: Option<bool>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    deferred_blocks: &'a [Deferral],
}

#[derive(Serialize)]
struct ResourceChange<'a> {
    #[serde(flatten)]
    naming: Naming<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_address: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    module_address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed: Option<&'a str>,
    change: Difference<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action_reason: Option<Reason>,
}

#[derive(Serialize)]
struct Difference<'a> {
    actions: &'static [&'static str],
    before: Known,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Known>,
    after_unknown: Flags,
    before_sensitive: Flags,
    after_sensitive: Flags,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    replace_paths: Vec<Vec<Known>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    importing: Option<Member<Known>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generated_config: Option<&'a str>,
}

#[derive(Serialize)]
struct RelevantAttribute {
    resource: String,
    attribute: Vec<Known>,
}

pub(super) fn importing(import: &Import) -> Member<Known> {
    match import {
        Import::Id(id) => Member("id", Known(id.as_str().into())),
        Import::Identity(identity) => Member("identity", Known(identity.clone())),
    }
}

impl<'a> Difference<'a> {
    /// `nothing_unknown` has the shape that `after_unknown` takes when all is known.
    fn new(action: Action, before: &Value, after: &Value, nothing_unknown: &Value) -> Difference<'a> {
        Difference {
            actions: match action {
                Action::NoOp => &["no-op"],
                Action::Create => &["create"],
                Action::Read => &["read"],
                Action::Update => &["update"],
                Action::DeleteThenCreate => &["delete", "create"],
                Action::CreateThenDelete => &["create", "delete"],
                Action::Delete => &["delete"],
                Action::Forget => &["forget"],
                Action::Open => &["open"],
            },
            before: Known(before.clone()),
            after: after.is_known().then(|| Known(after.clone())),
            after_unknown: Flags::unknown(if after.is_wholly_known() { nothing_unknown } else { after }),
            before_sensitive: Flags::sensitive(before),
            after_sensitive: Flags::sensitive(after),
            replace_paths: Vec::new(),
            importing: None,
            generated_config: None,
        }
    }

    fn of_output(output: &OutputChange) -> Difference<'a> {
        let whole = || Flags::sensitive(&if output.sensitive { Value::NULL.sensitive() } else { Value::NULL });
        let difference = Difference::new(output.action, &output.before, &output.after, &Value::NULL);
        Difference { before_sensitive: whole(), after_sensitive: whole(), ..difference }
    }
}

fn resource_changes<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<ResourceChange<'a>> {
    let nothing_unknown = Value::empty_object();
    let listed = changes.filter(|change| !(change.action == Action::Delete && change.addr.resource.mode == Mode::Data));
    let described = listed.map(|change| ResourceChange {
        naming: Naming::new(&change.addr, &change.provider.source),
        previous_address: change.previous_addr.as_ref().map(ToString::to_string),
        module_address: change.addr.module.to_string(),
        deposed: change.deposed.as_deref(),
        change: Difference {
            replace_paths: change.replace_paths.iter().map(|path| path_json(path)).collect(),
            importing: change.import.as_ref().map(importing),
            generated_config: change.generated_config.as_deref(),
            ..Difference::new(change.action, &change.before, &change.after, &nothing_unknown)
        },
        action_reason: change.reason,
    });
    described.collect()
}

fn planned_values<'a>(view: &PlanView<'a>) -> Values<'a> {
    let staying = view.plan.changes.iter().filter(|change| change.deposed.is_none() && change.action != Action::Delete);
    let described = staying.map(|change| {
        let version = view.schema(change).map_or(0, |schema| schema.version);
        (&change.addr.module, Resource::new(Naming::new(&change.addr, &change.provider.source), version, &change.after))
    });
    let mut resources: Vec<_> = described.collect();
    resources.sort_by(|(_, a), (_, b)| a.naming.address.cmp(&b.naming.address));
    let mut root_module = Module::default();
    resources.into_iter().for_each(|(module, resource)| root_module.add(module, resource));
    let outputs = view.plan.outputs.iter().filter(|(_, output)| output.action != Action::Delete);
    let outputs = outputs.map(|(name, output)| {
        // An output that stays null is not in the state, and so has no type.
        let absent = output.action == Action::NoOp && output.after.is_null();
        (&**name, Output::new(if absent { const { &Value::NULL } } else { &output.after }, output.sensitive))
    });
    Values { outputs: outputs.collect(), root_module }
}

pub fn plan_document<'a>(view: &PlanView<'a>) -> Result<PlanDocument<'a>, Diagnostic> {
    let PlanView { plan, config, schemas } = *view;
    let dialect = config.module.dialect;
    let defaults =
        config.module.variables.iter().filter_map(|(name, variable)| Some((name, variable.default.as_ref()?)));
    let variables = defaults.chain(&plan.variables).map(|(name, value)| (name, value.clone()));
    let variables = variables.chain(plan.ephemeral_variables.iter().map(|name| (name, Value::NULL)));
    let relevant = view.relevant_attributes().into_iter();
    let mut relevant: Vec<_> = relevant
        .map(|(addr, path)| RelevantAttribute { resource: addr.to_string(), attribute: path_json(&path) })
        .collect();
    relevant.sort_by(|a, b| a.resource.cmp(&b.resource));
    let mut prior_state = state_document(&plan.prior_state, schemas, dialect)?;
    prior_state.checks.clear();
    Ok(PlanDocument {
        format_version: "1.2",
        terraform_version: dialect.language_version().to_string(),
        variables: variables.map(|(name, value)| (&**name, Member("value", Known(value)))).collect(),
        planned_values: planned_values(view),
        resource_drift: resource_changes(view.reported_drift()),
        resource_changes: resource_changes(plan.changes.iter()),
        output_changes: plan.outputs.iter().map(|(name, output)| (&**name, Difference::of_output(output))).collect(),
        prior_state: Some(prior_state).filter(|state| state.values.is_some()),
        configuration: configuration(config, Some(schemas)),
        relevant_attributes: relevant,
        checks: checks(&plan.checks),
        timestamp: plan.timestamp.to_rfc3339_opts(SecondsFormat::Secs, true),
        errored: plan.errored,
        complete: (!plan.deferred.is_empty()).then_some(false),
        deferred_blocks: &plan.deferred.causes,
    })
}
