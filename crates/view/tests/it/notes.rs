use std::sync::Arc;

use insta::assert_snapshot;
use terrane_plan::{Action, Change, Deferral, Reason, Vanished};
use terrane_state::Pending;
use terrane_value::Value;
use terrane_value::schema::Block;
use terrane_view::Options;

use crate::{change, plain, plan_of, plan_text, provider};

#[test]
fn a_plan_says_what_else_a_reviewer_must_know() {
    let replaced = change(Action::DeleteThenCreate, Value::empty_object(), Value::empty_object());
    let mut plan =
        plan_of(vec![Change { may_turn_around: true, reason: Some(Reason::ReplaceBecauseTainted), ..replaced }]);
    plan.vanished.push(Vanished { addr: "x_y.lost".parse().unwrap(), message: Some("no such y: 17".into()) });
    let pending = Pending {
        addr: "x_y.unsure[0]".parse().unwrap(),
        provider: Arc::new(provider()),
        hints: [("name".into(), "web".into())].into(),
        reason: Some("connection reset".into()),
    };
    plan.prior_state.pending.insert(pending.addr.clone(), Arc::new(pending));
    assert_snapshot!(plan_text(Options { summary: true, ..plain() }, &plan, Block::new()), @r#"
    Plan: 1 to add, 0 to change, 1 to destroy.

    Digest:
    -/+ x_y.a: replaced because it is tainted

    May turn around:
      x_y.a
      If the old object's delete is refused as in use, the new one is created first.

    Vanished, and so planned as deleted outside:
      x_y.lost: its provider said: no such y: 17

    Pending create: x_y.unsure[0] may already exist.
      An earlier run sent its create, and the outcome is unknown: connection reset
      Look for one with name = "web".
      If it exists, import it, or an apply may make a second one:

        import {
          to = x_y.unsure[0]
          id = "ITS-ID"
        }
    "#);
}

#[test]
fn a_plan_that_defers_everything_does_not_claim_no_changes() {
    let mut plan = plan_of(vec![]);
    plan.deferred.causes.push(Deferral { block: "x_y.a".into(), unknown: "count".into() });
    plan.deferred.resources.push("x_y.a".parse().unwrap());
    assert_snapshot!(plan_text(plain(), &plan, Block::new()), @r"
    Deferred to a later round, so this plan is incomplete:
      x_y.a: its count is not known until apply
      Not planned yet: x_y.a
    ");
}
