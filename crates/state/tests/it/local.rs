//! The local backend. A run dies by having its files copied elsewhere, as they are at that moment.

use std::assert_matches;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use tempfile::TempDir;
use terrane_state::local::Local;
use terrane_state::{Backend, Codec, Error, LockInfo, Record, State, Store, format};

use crate::records::{config, records};
use crate::{after, creating, put, settle, summary};

struct Folder(TempDir);

fn wait<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn file(&self, suffix: &str) -> PathBuf {
        self.0.path().join(format!("été 1.tfstate{suffix}"))
    }

    fn open(&self) -> Arc<dyn Store> {
        Local { path: Some(self.file("")), ..Local::default() }.open("default", Codec::default()).unwrap()
    }

    /// A run that has made each of `records` durable in turn, and is still going.
    fn run(&self, records: &[Record]) -> Arc<dyn Store> {
        let store = self.open();
        wait(async {
            store.try_lock(&LockInfo::new("test", String::new())).await.unwrap();
            store.begin(&store.read().await.unwrap());
            for record in records {
                store.record(record.clone());
                store.durable().await.unwrap();
            }
        });
        store
    }

    fn apply(&self, records: &[Record]) {
        let store = self.run(records);
        wait(async { store.save(&store.latest().await).await.and(store.unlock().await).unwrap() });
    }

    fn killed(&self) -> Self {
        let copy = Self::new();
        for suffix in ["", ".journal"].into_iter().filter(|suffix| self.file(suffix).exists()) {
            fs::copy(self.file(suffix), copy.file(suffix)).unwrap();
        }
        copy
    }

    /// What the next command finds, and the headlines that it prints.
    fn next_read(&self) -> (String, String) {
        let store = self.open();
        let state = wait(store.read()).unwrap();
        (summary(&state), store.take_warnings().iter().map(|warning| warning.summary.as_str()).collect())
    }

    /// As a peer sees it.
    fn snapshot(&self) -> State {
        format::decode(&fs::read(self.file("")).unwrap()).unwrap().unwrap_or_default()
    }

    fn edit_journal(&self, edit: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = fs::read(self.file(".journal")).unwrap();
        edit(&mut bytes);
        fs::write(self.file(".journal"), bytes).unwrap();
    }
}

#[test]
fn a_change_gets_the_next_serial_a_backup_and_a_place_in_the_history() {
    let folder = Folder::new();
    folder.apply(&[put("t.a", "1")]);
    let first = fs::read(folder.file("")).unwrap();
    folder.apply(&[put("t.a", "2")]);
    let store = folder.open();
    let versions = wait(store.history()).unwrap();
    let states: Vec<_> = versions.iter().map(|version| wait(store.read_version(&version.id)).unwrap()).collect();
    assert_eq!(
        states.iter().map(|state| (state.serial, summary(state))).collect::<Vec<_>>(),
        [(2, "t.a=2".into()), (1, "t.a=1".into())]
    );
    assert_eq!(states[0].lineage, states[1].lineage);
    assert_eq!(fs::read(folder.file(".backup")).unwrap(), first);
    assert!(!folder.file(".journal").exists());
}

#[test]
fn nothing_is_written_when_nothing_changed() {
    let folder = Folder::new();
    folder.apply(&[put("t.a", "1")]);
    folder.apply(&[put("t.a", "1")]);
    assert_eq!(folder.snapshot().serial, 1);
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 1);
}

#[test]
fn every_file_that_holds_state_is_private() {
    let folder = Folder::new();
    folder.apply(&[put("t.a", "1")]);
    fs::set_permissions(folder.file(""), fs::Permissions::from_mode(0o644)).unwrap();
    folder.apply(&[put("t.a", "2")]);
    let _live = folder.run(&[put("t.a", "3")]);
    for suffix in ["", ".backup", ".journal", ".history", ".history/1.json"] {
        assert_eq!(fs::metadata(folder.file(suffix)).unwrap().mode() & 0o077, 0, "{suffix}");
    }
}

#[test]
fn the_lock_holds_across_a_snapshot_and_a_waiting_peer_sees_the_new_state() {
    let folder = Folder::new();
    let holder = folder.run(&[put("t.a", "1")]);
    let mut waiting = File::open(folder.file("")).unwrap();
    wait(async { holder.save(&holder.latest().await).await.unwrap() });
    let refusal = wait(folder.open().try_lock(&LockInfo::default()));
    assert_matches!(refusal, Err(Error::Locked(Some(info))) if info.operation == "test");
    wait(holder.unlock()).unwrap();
    let mut seen = Vec::new();
    waiting.read_to_end(&mut seen).unwrap();
    assert_eq!(seen, fs::read(folder.file("")).unwrap());
    assert_eq!(wait(folder.open().try_lock(&LockInfo::default())), Ok(()));
}

#[test]
fn a_dead_runs_journal_is_folded_in_and_a_live_ones_is_left() {
    let folder = Folder::new();
    let _live = folder.run(&[creating("t.a"), creating("t.b"), put("t.a", "1"), settle("t.a")]);
    assert_eq!(folder.next_read(), (String::new(), String::new()));
    let dead = folder.killed();
    assert_eq!(dead.next_read(), ("t.a=1 t.b?".into(), "Recovered an interrupted run".into()));
    assert_eq!(summary(&dead.snapshot()), "t.a=1 t.b?");
    assert!(!dead.file(".journal").exists());
}

#[test]
fn a_reader_changes_no_file_while_another_run_has_the_lock() {
    let folder = Folder::new();
    let _live = folder.run(&[put("t.a", "1")]);
    let dead = folder.killed();
    let peer = dead.open();
    wait(peer.try_lock(&LockInfo::default())).unwrap();
    assert_eq!(dead.next_read().0, "t.a=1");
    assert!(dead.snapshot().is_empty() && dead.file(".journal").exists());
}

#[test]
fn the_snapshot_catches_up_during_a_run_and_the_journal_goes_on_from_it() {
    let folder = Folder::new();
    let local = Local { path: Some(folder.file("")), snapshot_every: Some(Duration::ZERO), ..Local::default() };
    let store = local.open("default", Codec::default()).unwrap();
    store.begin(&wait(store.read()).unwrap());
    store.record(put("t.a", "1"));
    while !fs::read_to_string(folder.file(".journal")).is_ok_and(|text| text.contains(r#""serial":1"#)) {
        assert_eq!(wait(store.durable()), Ok(()));
        std::thread::sleep(Duration::from_millis(10));
    }
    let dead = folder.killed();
    assert_eq!(summary(&dead.snapshot()), "t.a=1");
    store.record(put("t.b", "2"));
    wait(store.durable()).unwrap();
    fs::copy(folder.file(".journal"), dead.file(".journal")).unwrap();
    assert_eq!(dead.next_read().0, "t.a=1 t.b=2");
}

#[test]
fn a_journal_cut_at_any_byte_keeps_each_whole_commit() {
    let folder = Folder::new();
    let _live = folder.run(&[put("t.a", "1"), put("t.b", "2")]);
    let journal = fs::read(folder.file(".journal")).unwrap();
    let ends: Vec<_> = (0..journal.len()).filter(|at| journal[*at] == b'\n').collect();
    for length in (0..journal.len()).step_by(17).chain(ends.iter().flat_map(|end| [end - 1, *end])) {
        let dead = folder.killed();
        dead.edit_journal(|bytes| bytes.truncate(length));
        let expected = ["", "", "t.a=1", "t.a=1 t.b=2"][ends.iter().filter(|end| **end <= length).count()];
        assert_eq!(dead.next_read().0, expected, "cut at {length}");
    }
}

#[test]
fn a_damaged_commit_spoils_no_other_and_the_journal_is_kept() {
    let folder = Folder::new();
    let _live = folder.run(&[put("t.a", "1"), put("t.b", "Z"), put("t.c", "3")]);
    let dead = folder.killed();
    dead.edit_journal(|bytes| bytes.iter_mut().filter(|byte| **byte == b'Z').for_each(|byte| *byte = 0));
    assert_eq!(dead.next_read().0, "t.a=1 t.c=3");
    assert!(dead.file(".journal.1").exists());
}

#[test]
fn a_journal_for_another_snapshot_is_set_aside_unless_it_adds_nothing() {
    let folder = Folder::new();
    let _live = folder.run(&[put("t.a", "1")]);
    for (id, warning) in [("1", ""), ("other", "Journal set aside")] {
        let (dead, later) = (folder.killed(), Folder::new());
        later.apply(&[put("t.a", id)]);
        fs::copy(later.file(""), dead.file("")).unwrap();
        assert_eq!(dead.next_read(), (format!("t.a={id}"), warning.into()));
        assert_eq!(dead.file(".journal.1").exists(), !warning.is_empty());
    }
}

#[test]
fn a_state_that_changed_under_an_unlocked_run_is_not_overwritten() {
    let folder = Folder::new();
    let unlocked = folder.open();
    let state = after(wait(unlocked.read()).unwrap(), &[put("t.a", "mine")]);
    folder.apply(&[put("t.a", "theirs")]);
    assert_eq!(wait(unlocked.save(&state)), Err(Error::Conflict));
    assert_eq!(summary(&folder.snapshot()), "t.a=theirs");
}

#[test]
fn a_link_to_the_state_stays_a_link() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    elsewhere.apply(&[put("t.a", "1")]);
    std::os::unix::fs::symlink(elsewhere.file(""), folder.file("")).unwrap();
    folder.apply(&[put("t.a", "2")]);
    assert_eq!(summary(&elsewhere.snapshot()), "t.a=2");
    assert!(folder.file("").is_symlink());
}

proptest! {
    #![proptest_config(config(25))]

    #[test]
    fn a_kill_loses_no_durable_record(earlier in records(), later in records()) {
        let folder = Folder::new();
        folder.apply(&earlier);
        let _live = folder.run(&later);
        let recovered = wait(folder.killed().open().read()).unwrap();
        prop_assert!(recovered.same_content(&after(after(State::default(), &earlier), &later)));
    }
}
