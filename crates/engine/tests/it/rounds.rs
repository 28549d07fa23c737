//! Work that is left to a later round.

use crate::world::{World, block, block_on};

/// `source.size` is 1, and is known only once `source` exists.
fn counted(version: u8, arguments: &str) -> String {
    block("sim_generated.source", &format!("version = \"{version}{version}\""))
        + &block("sim_generated.many", &format!("count = sim_generated.source.size; {arguments}"))
}

#[test]
fn what_an_earlier_round_has_done_is_not_planned_again() {
    let run = block_on(World::default().apply(&(counted(1, "") + &block("sim_put.stamp", "name = uuid()"))));
    assert_eq!((run.plans.len(), run.calls.len(), run.succeeded()), (2, 3, true), "{}", run.log());
}

#[test]
fn a_delete_waits_for_the_round_that_releases_its_object() {
    block_on(async {
        let before = counted(1, "uses = [sim_unique.held.id]") + &block("sim_unique.held", "name = \"held\"");
        let run = World::with(&before).await.apply(&counted(2, "")).await;
        assert_eq!(run.log(), "delete source, create source, update many, delete held");
    });
}

#[test]
fn a_replacement_turns_around_for_a_later_round() {
    let uses = "uses = [sim_generated.source.id]";
    block_on(async {
        let run = World::with(&counted(1, uses)).await.apply(&counted(2, uses)).await;
        assert_eq!(run.log(), "delete source!, create source, update many, delete source");
    });
}

#[test]
fn a_late_delete_stays_in_the_round_that_takes_its_name() {
    let named =
        |label: &str| block(&format!("sim_put.{label}"), "name = \"www\"; lifecycle { create_before_destroy = true }");
    block_on(async {
        let mut world = World::with(&(counted(1, "uses = [sim_put.old.id]") + &named("old"))).await;
        assert!(world.apply(&(counted(2, "uses = [sim_put.new.id]") + &named("new"))).await.succeeded());
        assert_eq!(world.labels(), ["many", "new", "source"]);
    });
}

#[test]
fn a_trigger_from_an_earlier_round_still_fires() {
    let triggered = "lifecycle { replace_triggered_by = [sim_generated.source] }";
    block_on(async {
        let run = World::with(&counted(1, triggered)).await.apply(&counted(2, triggered)).await;
        assert_eq!(run.log(), "delete source, create source, delete many, create many");
    });
}

#[test]
fn a_count_that_will_never_be_known_is_an_error() {
    let run = block_on(World::default().apply(&block("sim_generated.a", "count = length(uuid())")));
    assert_eq!(run.diagnostics[0].summary, "Invalid count argument");
}
