//! The remote store against an object in memory, on a paused clock.

use std::assert_matches;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use chrono::{TimeDelta, Utc};
use terrane_config::address::{ProviderAddr, ProviderSource};
use terrane_state::{Codec, Error, LockInfo, Record, Result, State, Store, format, lock};
use tokio::time::{sleep, timeout};

use super::{Content, Expect, LeasedObject, Lock, Object, RemoteStore};

#[derive(Default)]
struct Memory {
    /// Every version; `None` is a deletion. A tag is a position here.
    versions: Mutex<Vec<Option<Bytes>>>,
    away: AtomicBool,
    /// Writes are taken and never answered.
    frozen: AtomicBool,
    /// The next write happens, but its answer is lost.
    mute: AtomicBool,
    /// No tag matches, as in stores that compare it with its quotes.
    tagless: AtomicBool,
}

impl Memory {
    fn change(&self, bytes: Option<Bytes>, expect: Expect) -> Result<String> {
        let current = self.current()?;
        match (expect, current) {
            (Expect::Absent, Some(_)) => return Err(Error::Conflict),
            (Expect::Tag(tag), current) if current.as_ref().is_none_or(|current| current.tag != tag) => {
                return Err(Error::Conflict);
            }
            (Expect::Tag(_), _) if self.tagless.load(SeqCst) => return Err(Error::Conflict),
            _ => lock(&self.versions).push(bytes),
        }
        if self.mute.swap(false, SeqCst) {
            Err(Error::Unavailable("no answer".into()))
        } else {
            Ok(lock(&self.versions).len().to_string())
        }
    }

    fn current(&self) -> Result<Option<Content>> {
        if self.away.load(SeqCst) {
            return Err(Error::Unavailable("away".into()));
        }
        let versions = lock(&self.versions);
        Ok(versions
            .last()
            .cloned()
            .flatten()
            .map(|bytes| Content { bytes: bytes.into(), tag: versions.len().to_string() }))
    }
}

#[async_trait]
impl Object for Memory {
    fn location(&self) -> String {
        "memory".into()
    }

    async fn get(&self) -> Result<Option<Content>> {
        self.current()
    }

    async fn put(&self, bytes: Bytes, expect: Expect<'_>) -> Result<String> {
        if self.frozen.load(SeqCst) {
            std::future::pending::<()>().await;
        }
        self.change(Some(bytes), expect)
    }

    async fn delete(&self, expect: Expect<'_>) -> Result<()> {
        self.change(None, expect).map(drop)
    }
}

#[derive(Default)]
struct Cloud {
    state: Arc<Memory>,
    lock: Arc<Memory>,
}

impl Cloud {
    /// For a run that starts this many seconds from now.
    fn lease(&self, later: i64) -> LeasedObject {
        let clock = Box::new(move || Utc::now() + TimeDelta::seconds(later));
        LeasedObject { object: self.lock.clone(), path: String::new(), clock }
    }

    fn open(&self, later: i64) -> Arc<dyn Store> {
        RemoteStore::open(self.state.clone(), vec![Arc::new(self.lease(later))], Codec::default())
    }

    async fn run(&self, later: i64) -> Result<Arc<dyn Store>> {
        let store = self.open(later);
        store.try_lock(&LockInfo::new("test", String::new())).await?;
        store.begin(&store.read().await?);
        Ok(store)
    }

    fn stored(&self) -> State {
        format::decode(&self.state.current().unwrap().unwrap().bytes).unwrap().unwrap()
    }
}

fn put(index: usize) -> Record {
    let provider = Arc::new(ProviderAddr::default_for(ProviderSource::builtin()));
    Record::Put { addr: format!("t.a[{index}]").parse().unwrap(), provider, deposed: None, object: Arc::default() }
}

async fn pass(milliseconds: u64) {
    sleep(Duration::from_millis(milliseconds)).await;
}

async fn finish(store: &Arc<dyn Store>) -> Result<()> {
    store.save(&store.latest().await).await
}

#[tokio::test(start_paused = true)]
async fn results_are_uploaded_within_a_second_and_at_most_once_a_second() {
    let cloud = Cloud::default();
    let store = cloud.run(0).await.unwrap();
    for index in 0..50 {
        store.record(put(index));
        pass(100).await;
        assert!(cloud.stored().instances().len() + 10 > index);
    }
    assert!(lock(&cloud.state.versions).len() <= 6);
}

#[tokio::test(start_paused = true)]
async fn nothing_starts_while_the_store_is_away_and_all_is_saved_when_it_returns() {
    let cloud = Cloud::default();
    let store = cloud.run(0).await.unwrap();
    cloud.state.away.store(true, SeqCst);
    store.record(put(0));
    pass(1500).await;
    assert!(timeout(Duration::from_secs(30), store.ready()).await.is_err());
    cloud.state.away.store(false, SeqCst);
    assert_eq!(store.ready().await, Ok(()));
    assert_eq!(cloud.stored().instances().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_store_that_stays_away_or_silent_ends_the_run_with_its_results_in_hand() {
    for silent in [false, true] {
        let cloud = Cloud::default();
        let store = cloud.run(0).await.unwrap();
        (if silent { &cloud.state.frozen } else { &cloud.state.away }).store(true, SeqCst);
        store.record(put(0));
        pass(1500).await;
        assert_matches!(store.ready().await, Err(Error::Unavailable(_)));
        store.record(put(1));
        assert_matches!(finish(&store).await, Err(Error::Unavailable(_)));
        assert_eq!(store.latest().await.instances().len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_whose_answer_was_lost_is_not_taken_for_a_rivals() {
    let cloud = Cloud::default();
    let store = cloud.run(0).await.unwrap();
    cloud.state.mute.store(true, SeqCst);
    store.record(put(0));
    pass(500).await;
    let first = cloud.stored();
    store.record(put(1));
    assert_eq!(finish(&store).await, Ok(()));
    let last = cloud.stored();
    assert_eq!((last.instances().len(), &last.lineage, last.serial), (2, &first.lineage, first.serial + 1));
}

#[tokio::test(start_paused = true)]
async fn a_lapsed_lease_is_taken_over_and_its_old_holder_cannot_write() {
    let cloud = Cloud::default();
    let sleeper = cloud.run(0).await.unwrap();
    pass(2000).await;
    assert_matches!(cloud.run(50).await.err(), Some(Error::Locked(Some(_))));
    let successor = cloud.run(70).await.unwrap();
    successor.record(put(1));
    finish(&successor).await.unwrap();

    sleeper.record(put(2));
    assert_eq!(finish(&sleeper).await, Err(Error::Conflict));
    assert!(sleeper.ready().await.is_err() && sleeper.unlock().await.is_err());
    assert_eq!(cloud.stored().instances().keys().map(ToString::to_string).collect::<Vec<_>>(), ["t.a[1]"]);
    assert_eq!(successor.unlock().await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_peers_lock_ends_only_by_force_with_its_id() {
    let cloud = Cloud::default();
    let theirs = LockInfo::new("OperationTypeApply", "1.11.5".into());
    cloud.lock.put(theirs.to_json().into(), Expect::Absent).await.unwrap();
    assert_matches!(cloud.run(1_000_000).await.err(), Some(Error::Locked(Some(holder))) if *holder == theirs);
    assert!(cloud.open(0).force_unlock("another").await.is_err());
    cloud.open(0).force_unlock(&theirs.id).await.unwrap();
    assert!(cloud.run(0).await.is_ok());
}

#[tokio::test]
async fn where_no_tag_matches_only_a_live_lease_is_renewed() {
    let (cloud, info) = (Cloud::default(), LockInfo::new("test", String::new()));
    cloud.lock.tagless.store(true, SeqCst);
    cloud.lease(0).acquire(&info).await.unwrap();
    assert!(cloud.lease(40).renew(&info).await.is_ok());
    assert!(cloud.lease(80).renew(&info).await.is_ok());
    assert!(cloud.lease(200).renew(&info).await.is_err());
    assert_matches!(cloud.run(200).await.err(), Some(Error::Locked(_)));
    assert_eq!(cloud.lease(200).release(&info.id).await, Ok(()));
}
