//! Evaluates, plans, orders, applies and recovers.

pub mod conform;
mod options;
pub mod rules;

use terrane_config::Config;
use terrane_config::address::InstanceAddr;
use terrane_plan::{Plan, Steps};
use terrane_state::{Recorder, State};
use terrane_syntax::{Diagnostics, Expr};
use terrane_value::Value;

pub use options::{Applied, Input, Inputs, PlanOptions, Planned, Setup, Substitutes};

pub struct Engine<'c>(std::marker::PhantomData<&'c ()>);

pub struct Console<'e>(std::marker::PhantomData<&'e ()>);

impl Console<'_> {
    pub fn evaluate(&self, _expr: &Expr, _names: &[(&str, Value)]) -> Result<Value, Diagnostics> {
        todo!()
    }
    pub fn notes(&self, _expr: &Expr, _names: &[(&str, Value)]) -> Vec<terrane_syntax::Note> {
        todo!()
    }
    pub fn line(&self, _expr: &Expr) -> Result<String, Diagnostics> {
        todo!()
    }
    pub fn outputs(&self) -> Value {
        todo!()
    }
}

impl<'c> Engine<'c> {
    pub fn new(_config: &'c Config, _setup: Setup) -> Self {
        todo!()
    }
    pub async fn validate(&self) -> Diagnostics {
        todo!()
    }
    pub async fn plan(&self, _state: &State, _options: &PlanOptions) -> Planned<'_> {
        todo!()
    }
    pub async fn apply(&self, _plan: &Plan, _ephemeral: &Inputs, _recorder: &dyn Recorder) -> Applied<'_> {
        todo!()
    }
    pub fn steps(&self, _plan: &Plan) -> Steps {
        todo!()
    }
    pub async fn import(
        &self,
        _state: &State,
        _inputs: &Inputs,
        _addr: &InstanceAddr,
        _id: &str,
    ) -> (Option<State>, Diagnostics) {
        todo!()
    }
    pub async fn console(&self, _state: &State, _inputs: &Inputs) -> (Option<Console<'_>>, Diagnostics) {
        todo!()
    }
}
