//! Questions to the user.

use std::io;

use super::{Context, setting};
use crate::cli::parse_bool;
use crate::outcome::{OrFail, Outcome, fail};
use crate::output;

impl Context {
    /// False under `-input=false`, `TF_INPUT=0` or `-json`.
    pub fn may_ask(&self) -> bool {
        let allows = |text: Option<&str>| text.and_then(parse_bool) != Some(false);
        allows(self.args.text("input")) && allows(setting("TF_INPUT").as_deref()) && !self.args.switch("json")
    }

    /// Reads one line of standard input, whatever `may_ask` says.
    pub fn ask(&self, question: &str, explanation: &str) -> Outcome<String> {
        let explanation: String = explanation.lines().map(|line| format!("  {line}\n")).collect();
        self.print(format!("{question}\n{explanation}\n  Enter a value: "));
        output::flush();
        let mut answer = String::new();
        if io::stdin().read_line(&mut answer).or_fail("Cannot read the answer")? == 0 {
            return fail("No answer", "Standard input ended before the question was answered.");
        }
        self.print("\n");
        Ok(answer.trim_end_matches(['\r', '\n']).to_owned())
    }

    /// Whether the user answers exactly `yes`.
    pub fn confirm(&self, question: &str, explanation: &str) -> Outcome<bool> {
        Ok(self.ask(question, explanation)?.trim() == "yes")
    }
}
