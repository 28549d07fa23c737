use std::assert_matches;

use terrane_config::address::{ProviderAddr, ProviderSource};
use terrane_value::{Marks, Path, Type, Value};

use super::*;
use crate::{Action, Change, Import, OutputChange, Reason};

fn plan() -> Plan {
    let before = Value::object([("id", Value::from("1")), ("tags", Value::string_set(["secret"]).sensitive())]);
    let after =
        Value::object([("id", Value::unknown(Type::String)), ("any", Value::tuple([Value::DYNAMIC, Value::NULL]))]);
    let provider = ProviderAddr::default_for(ProviderSource::builtin());
    let change = Change {
        previous_addr: Some("a.old".parse().unwrap()),
        deposed: Some("00000001".into()),
        reason: Some(Reason::ReplaceBecauseCannotUpdate),
        replace_paths: vec![Path::root().attr("tags").key("k").index(1)],
        private: vec![0, 255],
        import: Some(Import::Identity(before.clone())),
        ..Change::new(
            "module.m[\"é\"].a.b[0]".parse().unwrap(),
            provider,
            Action::DeleteThenCreate,
            before,
            after.clone(),
        )
    };
    Plan {
        mode: Default::default(),
        timestamp: Default::default(),
        variables: [("size".into(), Value::from(3))].into(),
        ephemeral_variables: ["token".into()].into(),
        targets: vec!["module.m".parse().unwrap()],
        excludes: vec![],
        recover: true,
        changes: vec![change.clone()],
        drift: vec![change],
        outputs: [("o".into(), OutputChange { action: Action::Create, before: Value::NULL, after, sensitive: false })]
            .into(),
        prior_state: Default::default(),
        checks: vec![],
        vanished: vec![],
        deferred: Default::default(),
        errored: false,
    }
}

fn archive(name: &str, content: &str) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
    archive.write_all(content.as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_plan_comes_back_the_same() {
    let (plan, origin) = (plan(), Origin { lock_file: "# lock".into(), ..Origin::default() });
    let saved = decode(&encode(&plan, &origin).unwrap()).unwrap();
    assert_eq!(format!("{:?}", saved.plan), format!("{plan:?}"));
    assert_eq!(saved.plan.changes[0].before, plan.changes[0].before);
    assert_eq!(saved.origin, origin);
}

#[test]
fn ephemeral_values_are_never_written() {
    let mut plan = plan();
    plan.variables.insert("token".into(), "fleeting".into());
    plan.changes[0].after = Value::object([("key", Value::from("fleeting").with_marks(Marks::EPHEMERAL))]);
    assert!(!String::from_utf8_lossy(&encode(&plan, &Origin::default()).unwrap()).contains("fleeting"));
}

#[test]
fn other_files_are_told_apart() {
    assert_matches!(decode(b"{}"), Err(Error::NotAPlan));
    assert_matches!(decode(&archive("tfplan", "")), Err(Error::Foreign));
    assert_matches!(decode(&archive(INDEX, r#"{"version":99}"#)), Err(Error::Version(99)));
}

#[test]
fn damage_is_an_error_or_changes_nothing() {
    let plan = plan();
    let bytes = encode(&plan, &Origin::default()).unwrap();
    for at in (0..bytes.len()).step_by(7) {
        assert!(decode(&bytes[..at]).is_err());
        let mut damaged = bytes.clone();
        damaged[at] ^= 1;
        if let Ok(saved) = decode(&damaged) {
            assert_eq!(format!("{:?}", saved.plan), format!("{plan:?}"));
        }
    }
}
