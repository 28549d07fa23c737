//! What records do to a state.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use terrane_config::Dialect;
use terrane_state::{Output, Record, State, format};

use crate::{after, creating, put, settle, summary};

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Records over a few addresses, so that they meet.
pub fn records() -> impl Strategy<Value = Vec<Record>> {
    let addrs =
        ["t.a", "t.a[10]", "t.a[2]", "t.b[\"<é\\n>\"]", "data.t.a", "module.m[\"x\"].t.a", "module.l.module.m.t.a"];
    let record = (0..9, proptest::sample::select(addrs.to_vec()), 0..3_i64).prop_map(|(kind, text, n)| {
        let (addr, key) = (text.parse().unwrap(), Arc::from(format!("0000000{n}")));
        match kind {
            0 | 1 => put(text, &n.to_string()),
            2 => Record::Remove { addr, deposed: (n > 0).then_some(key) },
            3 => Record::Depose { addr, key },
            4 => Record::Restore { addr, key },
            5 => creating(text),
            6 => Record::LeftPending { addr, reason: format!("reason {n}") },
            7 => Record::Settle { addr },
            _ => Record::Output { name: "out".into(), output: (n > 0).then(|| Output::new(n.into(), n == 2)) },
        }
    });
    proptest::collection::vec(record, 0..25)
}

#[test]
fn a_replacement_never_loses_sight_of_either_object() {
    let depose = || Record::Depose { addr: "t.a".parse().unwrap(), key: "k".into() };
    let restore = || Record::Restore { addr: "t.a".parse().unwrap(), key: "k".into() };
    let left = Record::LeftPending { addr: "t.a".parse().unwrap(), reason: "timeout".into() };
    for (records, expected) in [
        (vec![depose(), creating("t.a")], "t.a(k)=old t.a?"),
        (vec![depose(), creating("t.a"), put("t.a", "new"), settle("t.a")], "t.a=new t.a(k)=old"),
        (vec![creating("t.a"), put("t.a", "refreshed")], "t.a=refreshed t.a?"),
        (vec![depose(), creating("t.a"), left, restore()], "t.a=old t.a?"),
        (vec![depose(), put("t.a", "new"), restore()], "t.a=new t.a(k)=old"),
        (vec![Record::Remove { addr: "t.a".parse().unwrap(), deposed: None }], ""),
    ] {
        assert_eq!(summary(&after(after(State::default(), &[put("t.a", "old")]), &records)), expected);
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_diff_leads_from_one_state_to_the_other(first in records(), second in records()) {
        let (from, to) = (after(State::default(), &first), after(State::default(), &second));
        let reached = after(from.clone(), &from.diff(&to));
        prop_assert_eq!(format::encode(&reached, Dialect::OpenTofu), format::encode(&to, Dialect::OpenTofu));
        prop_assert!(reached.same_content(&to));
    }
}
