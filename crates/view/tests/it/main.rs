//! Snapshots of the renderings that need no engine. The binary's own tests cover digests and pages of real plans.

mod diagnostics;
mod diffs;
mod notes;
mod progress;

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use terrane_config::Config;
use terrane_config::address::{ProviderAddr, ProviderSource};
use terrane_plan::{Action, Change, Plan};
use terrane_provider::{Kind, Schema};
use terrane_syntax::Sources;
use terrane_value::Value;
use terrane_value::schema::Block;
use terrane_view::{Options, PlanView, Schemas, Ui};

#[derive(Clone, Default)]
struct Captured(Arc<Mutex<Vec<u8>>>);

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn plain() -> Options {
    Options { color: false, ..Options::default() }
}

/// Both streams, as a terminal would show them.
fn printed(options: Options, sources: &Sources, print: impl FnOnce(&Ui)) -> String {
    let captured = Captured::default();
    let ui = Ui::with_streams(captured.clone(), captured.clone(), options, sources.clone());
    print(&ui);
    ui.finish().unwrap();
    String::from_utf8_lossy(&captured.0.lock().unwrap()).trim_start_matches('\n').to_owned()
}

fn provider() -> ProviderAddr {
    ProviderAddr::default_for(ProviderSource::new("example.test", "acme", "x"))
}

fn change(action: Action, before: Value, after: Value) -> Change {
    Change::new("x_y.a".parse().unwrap(), provider(), action, before, after)
}

fn plan_of(changes: Vec<Change>) -> Plan {
    Plan {
        mode: Default::default(),
        timestamp: Default::default(),
        variables: Default::default(),
        ephemeral_variables: Default::default(),
        targets: vec![],
        excludes: vec![],
        recover: true,
        changes,
        drift: vec![],
        outputs: Default::default(),
        prior_state: Default::default(),
        checks: vec![],
        vanished: vec![],
        deferred: Default::default(),
        errored: false,
    }
}

/// `schema` is that of `x_y`.
fn plan_text(options: Options, plan: &Plan, schema: Block) -> String {
    let of_provider = terrane_provider::Schemas::default().with(Schema::new(Kind::Managed, "x_y", schema));
    let schemas = Schemas([(provider().source, Arc::new(of_provider))].into());
    printed(options, &Sources::new(), |ui| ui.plan(&PlanView { plan, config: &Config::default(), schemas: &schemas }))
}
