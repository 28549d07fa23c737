//! What each class of error leads to, for each operation.

use terrane_config::Snapshot;
use terrane_engine::PlanOptions;

use crate::cloud::{Fault, Verb};
use crate::world::{World, block, block_on};

const TIMED_OUT: Fault = Fault::TimedOut { took_effect: true };

/// The writes of an apply that meets these faults, and then `ok`, `failed` or `pending`.
fn story(type_name: &str, verb: Verb, faults: &[Fault]) -> String {
    let name = if type_name == "sim_generated" { "" } else { "name = \"a\"" };
    let with = |note: u8| block(&format!("{type_name}.a"), &format!("note = {note}; {name}"));
    block_on(async {
        let mut world = if verb == Verb::Create { World::default() } else { World::with(&with(1)).await };
        world.strike(verb, "a", faults);
        let run = world.apply(&if verb == Verb::Delete { String::new() } else { with(2) }).await;
        let ending = match (run.succeeded(), world.state.pending.is_empty()) {
            (true, _) => "ok",
            (false, true) => "failed",
            (false, false) => "pending",
        };
        format!("{}: {ending}", run.log())
    })
}

#[test]
fn creates() {
    for (faults, expected) in [
        (&[Fault::Busy, Fault::Throttled][..], "create a!, create a!, create a: ok"),
        (&[Fault::Busy; 9], "create a!, create a!, create a!, create a!, create a!: failed"),
        (&[Fault::Throttled; 6], "create a!, create a!, create a!, create a!, create a!, create a!, create a: ok"),
        (&[Fault::Denied], "create a!: failed"),
        (&[Fault::NotYetVisible], "create a!: failed"),
        (&[TIMED_OUT], "create a!: pending"),
        (&[Fault::Crashed { took_effect: false }], "create a!: pending"),
        (&[Fault::JobFailed], "create a!, create a: ok"),
        (&[Fault::JobFailedHalfway], "create a!, delete a, create a: ok"),
    ] {
        assert_eq!(story("sim_generated", Verb::Create, faults), expected, "{faults:?}");
    }
}

#[test]
fn a_failed_create_is_not_deleted_if_its_id_comes_from_the_configuration() {
    assert_eq!(story("sim_put", Verb::Create, &[Fault::JobFailedHalfway]), "create a!: failed");
}

#[test]
fn a_create_waits_for_a_dependency_that_this_run_has_written() {
    let mut world = World::default();
    world.strike(Verb::Create, "b", &[Fault::NotYetVisible]);
    let run = block_on(
        world.apply(&(block("sim_generated.a", "") + &block("sim_generated.b", "uses = [sim_generated.a.id]"))),
    );
    assert_eq!(run.log(), "create a, create b!, create b");
}

#[test]
fn updates() {
    for (faults, expected) in [
        (&[Fault::Busy][..], "update a!, update a: ok"),
        // The planned values come back with the error, and prove nothing.
        (&[Fault::JobFailed], "update a!, update a: ok"),
        (&[TIMED_OUT], "update a!: ok"),
        (&[Fault::Denied], "update a!: failed"),
    ] {
        assert_eq!(story("sim_unique", Verb::Update, faults), expected, "{faults:?}");
    }
}

#[test]
fn deletes() {
    for (faults, expected) in [
        (&[Fault::JobFailed, Fault::Throttled][..], "delete a!, delete a!, delete a: ok"),
        (&[TIMED_OUT], "delete a!: ok"),
        (&[Fault::Denied], "delete a!: failed"),
    ] {
        assert_eq!(story("sim_unique", Verb::Delete, faults), expected, "{faults:?}");
    }
}

#[test]
fn reads() {
    assert_eq!(story("sim_unique", Verb::Read, &[Fault::Busy, Fault::Crashed { took_effect: false }]), "update a: ok");
    assert_eq!(story("sim_unique", Verb::Read, &[Fault::Denied]), ": failed");
}

#[test]
fn a_failed_replacement_makes_the_old_object_current_again() {
    let with = |version| {
        block("sim_generated.a", &format!("version = {version}; lifecycle {{ create_before_destroy = true }}"))
    };
    block_on(async {
        let mut world = World::with(&with(1)).await;
        let before = world.state.clone();
        world.strike(Verb::Create, "a", &[Fault::Denied]);
        assert_eq!(world.apply(&with(2)).await.log(), "create a!");
        assert!(world.state.same_content(&before));
    });
}

#[test]
fn a_replacement_in_doubt_stays_pending_beside_the_old_object() {
    let with = |version| {
        block("sim_generated.a", &format!("version = {version}; lifecycle {{ create_before_destroy = true }}"))
    };
    block_on(async {
        let mut world = World::with(&with(1)).await;
        world.strike(Verb::Create, "a", &[TIMED_OUT]);
        world.apply(&with(2)).await;
        world.strike(Verb::Create, "a", &[Fault::Denied]);
        world.apply(&with(2)).await;
        assert_eq!(world.state.pending.len(), 1);
    });
}

#[test]
fn an_error_counts_as_drift_only_if_another_object_can_be_read() {
    let text = block("sim_generated.a", "") + &block("sim_generated.b", "depends_on = [sim_generated.a]");
    block_on(async {
        let mut world = World::with(&text).await;
        world.cloud.inside().missing_is_an_error = true;
        world.cloud.inside().objects.remove("obj-000001");
        assert_eq!(world.apply(&text).await.log(), "create a");

        world.cloud.inside().objects.clear();
        let run = world.apply(&text).await;
        assert!(
            run.calls.is_empty() && run.diagnostics.to_string().contains("-gone=sim_generated.a"),
            "{}",
            run.diagnostics
        );

        let gone = vec!["sim_generated.a".parse().unwrap(), "sim_generated.b".parse().unwrap()];
        world
            .run(&Snapshot::from_files([("main.tf", &*text)]), PlanOptions { gone, ..PlanOptions::default() }, true)
            .await;
        assert_eq!(world.labels(), ["a", "b"]);
    });
}

#[test]
fn a_vanished_object_is_still_sent_its_delete() {
    block_on(async {
        let mut world = World::with(&block("sim_generated.a", "")).await;
        world.cloud.inside().missing_is_an_error = true;
        world.cloud.inside().objects.clear();
        let run = world.apply("").await;
        assert_eq!((&*run.log(), run.succeeded(), world.state.is_empty()), ("delete a!", true, true));
    });
}
