use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use insta::assert_snapshot;
use terrane_plan::{Event, Observer, Operation, Outcome, Recovery, Tally, Unfinished};
use terrane_syntax::Sources;
use terrane_view::Ui;

use crate::{plain, printed};

fn replace_with_a_retry(ui: &Ui) {
    let (addr, deposed, id) = (&"module.m.x_y.a[\"k\"]".parse().unwrap(), None, Some(("id", "17")));
    let (elapsed, recovery) =
        (Duration::from_secs(61), Recovery::Retry { attempt: 2, delay: Duration::from_millis(1100) });
    let events = [
        Event::Applying { operations: 2 },
        Event::Started { addr, deposed, operation: Operation::Delete, id },
        Event::Recovering { addr, deposed, operation: Operation::Delete, recovery, class: "busy", cause: "try later" },
        Event::Finished { addr, deposed, operation: Operation::Delete, id, elapsed },
        Event::Started { addr, deposed, operation: Operation::Create, id: None },
        Event::ProvisionerOutput { addr, provisioner: "local-exec", line: "hello" },
        Event::Finished { addr, deposed, operation: Operation::Create, id, elapsed },
    ];
    events.iter().for_each(|event| ui.event(event));
    ui.applied(&Tally { added: 1, destroyed: 1, retries: 1, ..Tally::default() }, false);
}

#[test]
fn plain_lines() {
    assert_snapshot!(printed(plain(), &Sources::new(), replace_with_a_retry), @r#"
    module.m.x_y.a["k"]: Destroying... [id=17]
    module.m.x_y.a["k"]: Retrying the delete in 1s, attempt 2 [busy: try later]
    module.m.x_y.a["k"]: Destruction complete after 1m1s
    module.m.x_y.a["k"]: Creating...
    module.m.x_y.a["k"] (local-exec): hello
    module.m.x_y.a["k"]: Creation complete after 1m1s [id=17]

    Apply complete! Resources: 1 added, 0 changed, 1 destroyed.
    Recovered with 1 retry.
    "#);
}

#[test]
fn json_stream() {
    let text = printed(plain(), &Sources::new(), |ui| {
        ui.start_json_stream("1.2.3");
        replace_with_a_retry(ui);
    });
    let messages = text.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    assert_snapshot!(messages.map(|it| format!("{} {}\n", it["type"], it["@message"])).collect::<String>(), @r#"
    "version" "Terrane 1.2.3"
    "apply_start" "module.m.x_y.a[\"k\"]: Destroying... [id=17]"
    "recovery" "module.m.x_y.a[\"k\"]: Retrying the delete in 1s, attempt 2"
    "apply_complete" "module.m.x_y.a[\"k\"]: Destruction complete after 1m1s"
    "apply_start" "module.m.x_y.a[\"k\"]: Creating..."
    "provision_progress" "module.m.x_y.a[\"k\"]: (local-exec): hello"
    "apply_complete" "module.m.x_y.a[\"k\"]: Creation complete after 1m1s [id=17]"
    "change_summary" "Apply complete! Resources: 1 added, 0 changed, 1 destroyed."
    "log" "Recovered with 1 retry."
    "#);
}

#[test]
fn the_account_of_a_run_that_gave_up() {
    let step = |addr: &str, outcome| Unfinished {
        addr: addr.parse().unwrap(),
        deposed: None,
        operation: Operation::Create,
        outcome,
    };
    let left =
        [step("x.a", Outcome::Failed { attempts: 5 }), step("x.b", Outcome::Unknown), step("x.c", Outcome::NotStarted)];
    let tally = Tally { changed: 2, retries: 4, turned_around: 1, ..Tally::default() };
    assert_snapshot!(printed(plain(), &Sources::new(), |ui| ui.gave_up(&tally, &left, false)), @r"
    The apply did not finish.
      Done: 0 added, 2 changed, 0 destroyed.
      Tried: 4 retries and 1 turn-around.
      Failed:
        create x.a, after 5 attempts
      Outcome unknown, so recorded as pending:
        create x.b
      Not started:
        create x.c
    Next: look for the pending objects. `terrane plan` shows how to import any that exist.
    ");
}

struct Failing(ErrorKind);

impl Write for Failing {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(self.0.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_closed_pipe_is_no_failure_but_a_full_disk_is() {
    for (kind, fails) in [(ErrorKind::BrokenPipe, false), (ErrorKind::StorageFull, true)] {
        let ui = Ui::with_streams(Failing(kind), Failing(kind), plain(), Sources::new());
        replace_with_a_retry(&ui);
        assert_eq!(ui.finish().is_err(), fails);
    }
}
