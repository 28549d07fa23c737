//! `state history` and `state restore`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;
use terrane_config::address::InstanceAddr;
use terrane_state::{DeposedKey, Object, Record, State, Store};

use super::editing;
use crate::backend;
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome, fail};

const CANNOT: &str = "Cannot read the state's history";

pub fn list(cx: &Context) -> Outcome {
    cx.ui.reserve_stdout();
    cx.block_on(async {
        let workspace = backend::open(cx).await?;
        let mut versions = workspace.store.history().await.or_fail(CANNOT)?;
        versions.truncate(cx.args.count("limit").unwrap_or(20));
        cx.println("SERIAL  WRITTEN               INSTANCES  ID");
        for version in versions {
            // One under a key that is no longer configured shouldn't hide the others.
            let (serial, count) = match workspace.store.read_version(&version.id).await {
                Ok(state) => (state.serial.to_string(), state.instances().len().to_string()),
                Err(_) => ("?".into(), "unreadable".into()),
            };
            cx.println(format!("{serial:<6}  {}  {count:<9}  {}", version.written.format("%FT%TZ"), version.id));
        }
        Ok(Exit::Success)
    })
}

pub fn restore(cx: &Context) -> Outcome {
    editing(cx, "state-restore", async |workspace, current| {
        let old = find(&*workspace.store, &cx.args.operands[0]).await?;
        if current.is_stored() && old.lineage != current.lineage {
            let detail =
                format!("That version has the lineage {}, and the state has {}.", old.lineage, current.lineage);
            return fail("Version is of another state", detail);
        }
        if current.is_stored() && current.same_content(&old) {
            cx.println(format!("Serial {} has the same content as the current state.", old.serial));
            return Ok(Exit::Success);
        }
        cx.println(format!("Restoring serial {} over serial {} changes the state:\n", old.serial, current.serial));
        current.diff(&old).iter().filter_map(|record| describe(&current, record)).for_each(|line| cx.println(line));
        cx.println("\nNo real object changes. Those taken out of the state go on existing, unmanaged.\n");
        if cx.args.switch("dry-run") {
            return Ok(Exit::Success);
        }
        if !cx.args.switch("auto-approve")
            && !cx.confirm("Do you want to restore it?", "Only 'yes' will be accepted.")?
        {
            cx.println("Restore cancelled.");
            return Ok(Exit::Failure);
        }
        let mut restored = old.clone();
        restored.serial = current.serial.max(old.serial).saturating_add(1);
        workspace.overwrite(&restored).await?;
        cx.println(format!("Restored serial {} as serial {}.", old.serial, restored.serial));
        Ok(Exit::Success)
    })
}

/// The version with that ID, or else the newest with that serial.
async fn find(store: &dyn Store, wanted: &str) -> Outcome<State> {
    let versions = store.history().await.or_fail(CANNOT)?;
    if versions.iter().any(|version| version.id == wanted) {
        return store.read_version(wanted).await.or_fail(CANNOT);
    }
    if let Ok(serial) = wanted.parse::<u64>() {
        for version in versions {
            if let Some(state) = store.read_version(&version.id).await.ok().filter(|state| state.serial == serial) {
                return Ok(state);
            }
        }
    }
    fail(
        "No such version",
        format!("No version has the serial or ID {wanted:?}. \"terrane state history\" lists them."),
    )
}

/// Names what changes, and shows no values, since without schemas we can't tell which are secret.
fn describe(current: &State, record: &Record) -> Option<String> {
    let name = |addr: &InstanceAddr, deposed: &Option<DeposedKey>| match deposed {
        Some(key) => format!("{addr} (deposed object {key})"),
        None => addr.to_string(),
    };
    Some(match record {
        Record::Remove { addr, deposed } => format!("  - {}", name(addr, deposed)),
        Record::Put { addr, deposed, object, .. } => {
            match current.instance(addr).and_then(|instance| instance.object(deposed.as_ref())) {
                Some(before) => format!("  ~ {}: {}", name(addr, deposed), differences(before, object)),
                None => format!("  + {}", name(addr, deposed)),
            }
        }
        Record::Creating(pending) => format!("  + the pending create of {}", pending.addr),
        Record::Settle { addr } => format!("  - the pending create of {addr}"),
        Record::Output { name, output: None } => format!("  - output.{name}"),
        Record::Output { name, .. } => {
            format!("  {} output.{name}", if current.outputs.contains_key(name) { '~' } else { '+' })
        }
        Record::Checks(_) => "  ~ the results of checks".into(),
        Record::Depose { .. } | Record::Restore { .. } | Record::LeftPending { .. } => return None,
    })
}

fn differences(before: &Object, after: &Object) -> String {
    let [old, new] = [before, after].map(|object| {
        object
            .json()
            .and_then(|json| serde_json::from_str::<BTreeMap<String, &RawValue>>(json).ok())
            .unwrap_or_default()
    });
    let differs = |name: &&String| old.get(*name).map(|json| json.get()) != new.get(*name).map(|json| json.get());
    let names: BTreeSet<_> = old.keys().chain(new.keys()).filter(differs).map(String::as_str).collect();
    if names.is_empty() { "what is recorded about it".into() } else { Vec::from_iter(names).join(", ") }
}
