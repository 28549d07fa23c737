//! Runs the engine against the cloud, and holds every run to the promises that must never break.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use terrane_config::{Loader, Snapshot};
use terrane_engine::{Engine, Inputs, PlanOptions, Setup};
use terrane_plan::{Action, Plan, Steps};
use terrane_state::{Error, Record, Recorder, State};
use terrane_syntax::{Diagnostics, Sources};

use crate::cloud::{Call, Cloud, Fault, TYPES, Verb, text};

/// Time enough for every retry budget. A run that takes longer is stuck.
const FOREVER: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub struct World {
    pub cloud: Cloud,
    pub state: State,
    /// The process is killed this long into the next apply.
    pub kill_after: Option<Duration>,
}

#[derive(Default)]
pub struct Run {
    /// One for each round.
    pub plans: Vec<Plan>,
    pub steps: Steps,
    pub calls: Vec<Call>,
    pub diagnostics: Diagnostics,
    pub killed: bool,
}

impl Run {
    pub fn succeeded(&self) -> bool {
        !self.killed && !self.diagnostics.has_errors()
    }

    /// The writes as `create a`, with `!` after those that failed.
    pub fn log(&self) -> String {
        let line =
            |call: &Call| format!("{:?} {}{}", call.verb, call.label, if call.error.is_some() { "!" } else { "" });
        self.calls.iter().map(line).collect::<Vec<_>>().join(", ").to_lowercase()
    }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(work)
}

/// A resource block whose object is labelled with its name. `;` separates the arguments.
pub fn block(address: &str, arguments: &str) -> String {
    let (type_name, name) = address.split_once('.').unwrap();
    format!("resource {type_name:?} {name:?} {{\nlabel = {name:?}\n{}\n}}\n", arguments.replace(';', "\n"))
}

impl World {
    /// Makes the next calls with this verb about this object meet these faults.
    pub fn strike(&self, verb: Verb, label: &'static str, faults: &[Fault]) {
        self.cloud.inside().scripted.extend(faults.iter().map(|fault| (verb, label, *fault)));
    }

    /// A world in which `main_tf` has been applied.
    pub async fn with(main_tf: &str) -> Self {
        let mut world = Self::default();
        let run = world.apply(main_tf).await;
        assert!(run.succeeded(), "{}", run.diagnostics);
        world
    }

    pub async fn apply(&mut self, main_tf: &str) -> Run {
        let options = PlanOptions { allow_deferral: true, ..PlanOptions::default() };
        self.run(&Snapshot::from_files([("main.tf", main_tf)]), options, true).await
    }

    pub async fn run(&mut self, files: &Snapshot, mut options: PlanOptions, apply: bool) -> Run {
        let (sources, mut run) = (Sources::new(), Run::default());
        let config = Loader::from_snapshot(&sources, files).config(Path::new("."), &mut run.diagnostics);
        assert!(run.diagnostics.is_empty(), "{}", run.diagnostics);
        let setup =
            Setup::new(sources, Arc::new(self.cloud.clone()), Box::new(|work| futures::executor::block_on(work)));
        let engine = Engine::new(&config, setup);
        tokio::time::sleep(Duration::from_secs(60)).await;
        loop {
            let planned =
                tokio::time::timeout(FOREVER, engine.plan(&self.state, &options)).await.expect("the plan never ended");
            run.diagnostics.extend(planned.diagnostics);
            let plan = planned.plan;
            if apply && !plan.errored {
                if self.cloud.inside().rng.is_none() {
                    run.steps = engine.steps(&plan);
                }
                self.apply_plan(&engine, &plan, &mut run).await;
            }
            options.earlier = plan.deferred.clone();
            run.plans.push(plan);
            if !apply || !run.succeeded() || options.earlier.is_empty() {
                return run;
            }
            assert!(run.plans.len() < 20, "the rounds never ended");
        }
    }

    async fn apply_plan(&mut self, engine: &Engine<'_>, plan: &Plan, run: &mut Run) {
        let watch = Watch { cloud: self.cloud.clone(), state: Mutex::new(self.state.clone()) };
        let limit = self.kill_after.take();
        let applied = tokio::time::timeout(limit.unwrap_or(FOREVER), engine.apply(plan, &Inputs::new(), &watch)).await;
        self.state = watch.state.lock().unwrap().clone();
        match applied {
            Ok(applied) => {
                assert!(applied.state.same_content(&self.state), "the recorder has missed something");
                assert!(applied.unfinished.is_empty() || applied.diagnostics.has_errors());
                run.diagnostics.extend(applied.diagnostics);
            }
            Err(_) => {
                assert!(limit.is_some(), "the apply never ended");
                run.killed = true;
            }
        }
        assert_tracked(&self.cloud, &self.state);
        let calls = std::mem::take(&mut self.cloud.inside().calls);
        self.assert_approved(plan, &calls);
        run.calls.extend(calls);
    }

    /// Every write is one that the plan holds, or undoes a create of this run, and no create made two objects.
    fn assert_approved(&self, plan: &Plan, calls: &[Call]) {
        let created: Vec<&Call> = calls.iter().filter(|call| call.verb == Verb::Create && call.took_effect).collect();
        for call in calls {
            let approved = plan.changes.iter().any(|change| match call.verb {
                Verb::Create => change.action.creates() && text(&change.after, "label") == call.label,
                Verb::Update => change.action == Action::Update && text(&change.before, "id") == call.id,
                _ => change.action.deletes() && text(&change.before, "id") == call.id,
            });
            let undoes =
                call.verb == Verb::Delete && created.iter().any(|made| made.id == call.id && made.error.is_some());
            assert!(approved || undoes, "the plan did not hold {call:?}");
        }
        let inside = self.cloud.inside();
        let alive: BTreeSet<_> =
            created.iter().filter(|call| inside.objects.contains_key(&call.id)).map(|c| (&c.label, &c.id)).collect();
        let labels: BTreeSet<_> = alive.iter().map(|(label, _)| label).collect();
        assert_eq!(labels.len(), alive.len(), "one create made two objects: {alive:?}");
    }

    pub fn labels(&self) -> Vec<String> {
        let labels: BTreeSet<String> =
            self.cloud.inside().objects.values().map(|object| text(&object.value, "label")).collect();
        labels.into_iter().collect()
    }
}

pub fn tracked_ids(state: &State) -> BTreeSet<String> {
    state.instances().values().flat_map(|instance| instance.objects()).filter_map(|(_, object)| object.id()).collect()
}

/// Each object in the cloud is in the state, or a pending create accounts for it.
fn assert_tracked(cloud: &Cloud, state: &State) {
    let (inside, tracked) = (cloud.inside(), tracked_ids(state));
    for type_name in TYPES {
        let untracked =
            inside.objects.iter().filter(|(id, object)| object.type_name == type_name && !tracked.contains(*id));
        let pending = state.pending.keys().filter(|addr| *addr.resource.type_name == *type_name);
        assert!(untracked.clone().count() <= pending.count(), "lost track of {:?}", untracked.collect::<Vec<_>>());
    }
}

/// Checks the state at every point at which the run could have died.
struct Watch {
    cloud: Cloud,
    state: Mutex<State>,
}

#[async_trait]
impl Recorder for Watch {
    fn begin(&self, state: &State) {
        *self.state.lock().unwrap() = state.clone();
        assert_tracked(&self.cloud, state);
    }

    fn record(&self, record: Record) {
        let mut state = self.state.lock().unwrap();
        assert_tracked(&self.cloud, &state);
        state.apply(&record);
    }

    async fn durable(&self) -> Result<(), Error> {
        tokio::time::sleep(Duration::from_millis(2)).await;
        Ok(())
    }

    async fn ready(&self) -> Result<(), Error> {
        Ok(())
    }
}
