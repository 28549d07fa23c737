//! When a remote store counts as away, and for how long a run waits for it.

use std::time::{Duration, SystemTime};

use terrane_state::{Error, Result};
use tokio::time::{Instant, timeout};

use crate::arguments::variable;

pub const UPLOAD_EVERY: Duration = Duration::from_secs(1);
pub const RENEW_EVERY: Duration = Duration::from_secs(15);
/// With a lease older than this, nothing starts and nothing is written. It leaves 15 s for a write under way.
pub const TRUST_FOR: Duration = Duration::from_secs(45);
pub const RETRY_EVERY: Duration = Duration::from_secs(1);

/// An upload that takes longer than this, and more for its size, counts as the store being away.
pub const OVERDUE_AFTER: Duration = Duration::from_secs(1);
const SLOW_BYTES_A_SECOND: f64 = 2e6;
/// A call that takes this many times as long as that is dropped, and tried again.
const GIVE_UP_FACTOR: u32 = 30;

pub fn overdue_after(bytes: usize) -> Duration {
    OVERDUE_AFTER + Duration::from_secs_f64(bytes as f64 / SLOW_BYTES_A_SECOND)
}

/// For a server that takes calls and never answers. A dropped write is one more that may or may not have happened.
pub async fn bounded<T>(overdue_after: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| Error::Unavailable("The backend gave no answer in time.".into());
    timeout(overdue_after * GIVE_UP_FACTOR, work).await.map_err(silent)?
}

/// How long a store may stay away before the run gives up.
fn patience() -> Duration {
    Duration::from_secs(variable("TERRANE_BACKEND_PATIENCE").and_then(|seconds| seconds.parse().ok()).unwrap_or(60))
}

#[derive(Default)]
pub struct Health {
    /// When the lease was last renewed, while we hold one. The monotonic clock would miss the time a laptop sleeps.
    pub renewed: Option<SystemTime>,
    /// Since when renewals have been failing, and since when uploads have.
    pub lease_away: Option<Instant>,
    pub upload_away: Option<Instant>,
    /// When the upload that is under way becomes overdue.
    pub upload_due: Option<Instant>,
    /// Once set, nothing new starts.
    pub failure: Option<Error>,
}

impl Health {
    pub fn lease_is_older_than(&self, age: Duration) -> bool {
        self.lease_away.is_some() || self.renewed.is_some_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed >= age))
    }

    /// Whether something new may start. An error if nothing ever will.
    pub fn is_ready(&self) -> Result<bool> {
        let is_overdue = self.upload_due.is_some_and(|due| due < Instant::now());
        let is_ready = !is_overdue && self.upload_away.is_none() && !self.lease_is_older_than(TRUST_FOR);
        self.failure.clone().map_or(Ok(is_ready), Err)
    }

    /// Notes how an attempt went, and says whether another is worth making.
    pub fn note<T>(
        &mut self,
        away: fn(&mut Self) -> &mut Option<Instant>,
        started: Instant,
        result: &Result<T>,
    ) -> bool {
        let Err(error) = result else {
            *away(self) = None;
            return false;
        };
        let waited = away(self).get_or_insert(started).elapsed();
        let hopeful = matches!(error, Error::Unavailable(_)) && waited < patience();
        if !hopeful {
            self.failure.get_or_insert(error.clone());
        }
        hopeful
    }
}
