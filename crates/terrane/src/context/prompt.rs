//! Questions to the user.

use std::pin::pin;
use std::{io, thread};

use futures::channel::oneshot;
use futures::future::{Either, select};

use super::{Context, setting};
use crate::cli::parse_bool;
use crate::os;
use crate::outcome::{OrFail, Outcome, fail};
use crate::signals::interrupted;

impl Context {
    /// False under `-input=false`, `TF_INPUT=0` or `-json`.
    pub fn may_ask(&self) -> bool {
        let allows = |text: Option<&str>| text.and_then(parse_bool) != Some(false);
        allows(self.args.text("input")) && allows(setting("TF_INPUT").as_deref()) && !self.args.switch("json")
    }

    /// Reads one line of standard input, whatever `may_ask` says.
    pub fn ask(&self, question: &str, explanation: &str) -> Outcome<String> {
        self.report(&Default::default());
        let explanation: String = explanation.lines().map(|line| format!("  {line}\n")).collect();
        let gap = if explanation.is_empty() { "" } else { "\n" };
        self.print(format!("{question}\n{explanation}{gap}  Enter a value: "));
        let answer = self.read_line();
        self.print("\n");
        answer?.map_or_else(|| fail("No answer", "Standard input ended before the question was answered."), Ok)
    }

    /// Like [`Context::ask`], without showing what is typed.
    pub fn ask_secret(&self, question: &str, explanation: &str) -> Outcome<String> {
        // Ctrl-C has to come back here, so that the terminal is restored.
        self.signals();
        let _hidden = os::HiddenTyping::begin();
        self.ask(question, explanation)
    }

    /// Whether the user answers exactly `yes`.
    pub fn confirm(&self, question: &str, explanation: &str) -> Outcome<bool> {
        Ok(self.ask(question, explanation)?.trim() == "yes")
    }

    /// The next line of standard input without its ending, or None at the end.
    pub fn read_line(&self) -> Outcome<Option<String>> {
        self.ui.flush();
        // Another thread reads, so that Ctrl-C can end the wait and the state's lock is still released.
        let interrupt = self.signals.get().map(|signals| signals.interrupt.clone()).unwrap_or_default();
        let (sender, line) = oneshot::channel();
        thread::spawn(move || _ = sender.send(io::stdin().lines().next().transpose()));
        match self.block_on(select(pin!(interrupt.cancelled()), line)) {
            Either::Right((Ok(read), _)) => read.or_fail("Cannot read standard input"),
            _ => interrupted(),
        }
    }
}
