//! `local-exec`: runs a command on this machine.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};

use async_trait::async_trait;
use terrane_provider::{CancellationToken, Output, Problem, Provisioner};
use terrane_value::schema::{Attribute, Block};
use terrane_value::{Path, Type, Value, text};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::Command;

use super::lines::Lines;
use crate::attribute;

pub struct LocalExec(Block);

impl LocalExec {
    pub fn new() -> Self {
        let block = Block::new()
            .attribute("command", Attribute::required(Type::String))
            .attribute("environment", Attribute::optional(Type::map(Type::String)))
            .attribute("interpreter", Attribute::optional(Type::list(Type::String)))
            .attribute("quiet", Attribute::optional(Type::Bool))
            .attribute("working_dir", Attribute::optional(Type::String));
        Self(block)
    }
}

#[async_trait]
impl Provisioner for LocalExec {
    fn schema(&self) -> &Block {
        &self.0
    }

    async fn run(
        &self,
        config: &Value,
        _: Option<&Value>,
        output: Output<'_>,
        cancel: &CancellationToken,
    ) -> Vec<Problem> {
        let Some(script) = attribute(config, "command").as_str().filter(|script| !script.is_empty()) else {
            let problem = Problem::error("Invalid local-exec provisioner command", "The command must not be empty.");
            return vec![problem.at(Path::root().attr("command"))];
        };
        let mut words: Vec<&str> = attribute(config, "interpreter").children().filter_map(Value::as_str).collect();
        if words.is_empty() {
            words = vec!["/bin/sh", "-c"];
        }
        words.push(script);
        if attribute(config, "quiet").as_bool() == Some(true) {
            output("local-exec: Executing: Suppressed by quiet=true");
        } else {
            let quoted: Vec<String> = words.iter().map(|word| text::quote(word)).collect();
            output(&format!("Executing: [{}]", quoted.join(" ")));
        }

        let mut lines = Lines::new(output);
        let outcome = cancel.run_until_cancelled(execute(command(&words, config), &mut lines)).await;
        let printed = lines.finish();
        let reason = match outcome {
            Some(Ok(status)) if status.success() => return Vec::new(),
            Some(Ok(status)) => match status.code() {
                Some(code) => format!("exit status {code}"),
                None => format!("killed by signal {}", status.signal().unwrap_or_default()),
            },
            Some(Err(error)) => format!("{} could not be started: {error}", words[0]),
            None => "interrupted".into(),
        };
        let detail = format!("Error running command '{script}': {reason}. Output: {printed}");
        vec![Problem::error("local-exec provisioner error", detail)]
    }
}

fn command(words: &[&str], config: &Value) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).kill_on_drop(true);
    let variables = attribute(config, "environment").entries().unwrap_or_default();
    command.envs(variables.iter().filter_map(|(name, value)| Some((&**name, value.as_str()?))));
    if let Some(folder) = attribute(config, "working_dir").as_str().filter(|folder| !folder.is_empty()) {
        command.current_dir(folder);
    }
    command
}

async fn execute(mut command: Command, lines: &mut Lines<'_>) -> io::Result<ExitStatus> {
    if let Some(folder) = command.as_std().get_current_dir().filter(|folder| !folder.is_dir()) {
        return Err(io::Error::other(format!("working_dir {} is not a folder", folder.display())));
    }
    // One pipe for both streams keeps their lines in order.
    let (reader, writer) = io::pipe()?;
    let mut child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // The command holds our copies of the writing end, and the output ends only when all are closed.
    drop(command);
    let mut reader = pipe::Receiver::from_owned_fd(reader.into())?;
    let mut buffer = vec![0; 8 << 10];
    while let length @ 1.. = reader.read(&mut buffer).await? {
        lines.push(&buffer[..length]);
    }
    child.wait().await
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    /// The lines printed after the announcement, and the error's detail. A line that says "cancel" cancels the run.
    async fn run<const N: usize>(arguments: [(&str, Value); N]) -> (Vec<String>, Option<String>) {
        let (lines, cancel) = (Mutex::new(Vec::new()), CancellationToken::new());
        let output = |line: &str| {
            lines.lock().unwrap().push(line.to_owned());
            if line == "cancel" {
                cancel.cancel();
            }
        };
        let mut problems = LocalExec::new().run(&Value::object(arguments), None, &output, &cancel).await;
        (lines.into_inner().unwrap().into_iter().skip(1).collect(), problems.pop().map(|problem| problem.detail))
    }

    #[tokio::test]
    async fn both_streams_arrive_in_order() {
        let environment = Value::map(Type::String, [("WORD", "$(two) words".into())]);
        let command = r#"pwd; echo "$WORD" >&2; printf last"#.into();
        let ran = run([("command", command), ("environment", environment), ("working_dir", "/".into())]).await;
        assert_eq!(ran, (vec!["/".into(), "$(two) words".into(), "last".into()], None));
    }

    #[tokio::test]
    async fn the_interpreter_gets_the_command_as_one_word() {
        let ran = run([("command", "a  b".into()), ("interpreter", Value::string_list(["printf", "<%s>"]))]).await;
        assert_eq!(ran, (vec!["<a  b>".into()], None));
    }

    #[tokio::test]
    async fn failures_name_their_cause() {
        for (command, folder, cause) in [
            ("echo why; exit 3", "", "exit status 3. Output: why"),
            ("echo cancel; exec sleep 600", "", "interrupted"),
            ("true", "/no/such/folder", "is not a folder"),
            ("", "", "must not be empty"),
        ] {
            let (_, error) = run([("command", command.into()), ("working_dir", folder.into())]).await;
            assert!(error.as_ref().is_some_and(|error| error.contains(cause)), "{command}: {error:?}");
        }
    }
}
