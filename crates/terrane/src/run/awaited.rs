//! Signatures of the views and the saved plan, until those crates have them.

use terrane_plan::{Plan, Tally, Unfinished};

pub struct SavedPlan {
    pub plan: Plan,
    pub config: terrane_config::Snapshot,
    pub dialect: terrane_config::Dialect,
    pub lock_file: String,
    pub backend: serde_json::Value,
}

impl SavedPlan {
    pub fn to_bytes(&self) -> Result<Vec<u8>, String> {
        todo!()
    }
    pub fn from_bytes(_: &[u8]) -> Result<Self, String> {
        todo!()
    }
}

pub trait Awaited {
    fn next_step(&self, _: Option<&str>, _: Option<&str>) {
        todo!()
    }
    fn applied(&self, _: &Tally, _: bool) {
        todo!()
    }
    fn gave_up(&self, _: &Tally, _: &[Unfinished], _: bool) {
        todo!()
    }
    fn outputs(&self, _: &terrane_state::State) {
        todo!()
    }
}

impl Awaited for terrane_view::Ui {}

pub fn is_unfinished(_: &str) -> bool {
    todo!()
}
