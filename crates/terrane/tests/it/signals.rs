use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout};

use rustix::process::{Pid, Signal, kill_process};

use crate::project::Project;

/// `gate` runs until a file called `go` exists.
const GATED: &str = r#"
resource "terraform_data" "before" {}
resource "terraform_data" "gate" {
  depends_on = [terraform_data.before]
  provisioner "local-exec" {
    command = "echo at-the-$((1+1)); for i in $(seq 600); do [ -e go ] && break; sleep 0.05; done"
  }
}
resource "terraform_data" "after" { depends_on = [terraform_data.gate] }
"#;

struct Running(Child, Lines<BufReader<ChildStdout>>);

impl Running {
    fn start(project: &Project, arguments: &str) -> Running {
        let mut child = project.shell(&format!("exec terrane {arguments} 2>&1")).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Running(child, lines)
    }

    /// Sends the signal once the output has shown `text`.
    fn signal_after(&mut self, text: &str, signal: Signal) {
        self.wait_for(text);
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    fn wait_for(&mut self, text: &str) {
        assert!(self.1.any(|line| line.unwrap().contains(text)), "the output ended without {text:?}");
    }

    fn status(mut self) -> Option<i32> {
        // Kept open, since `wait` would close it and so answer a prompt.
        let _input = self.0.stdin.take();
        self.0.wait().unwrap().code()
    }
}

#[test]
fn the_first_signal_starts_nothing_new_and_saves() {
    let project = Project::new(GATED);
    let mut running = Running::start(&project, "apply -auto-approve");
    running.signal_after("at-the-2", Signal::TERM);
    running.wait_for("Interrupt received");
    project.write("go", "");
    assert_eq!(running.status(), Some(1));
    project.session("$ terrane state list\nterraform_data.before\nterraform_data.gate\n[never] after");
}

#[test]
fn the_second_signal_loses_nothing_that_had_finished() {
    let project = Project::new(GATED);
    let mut running = Running::start(&project, "apply -auto-approve");
    running.signal_after("at-the-2", Signal::INT);
    running.signal_after("Interrupt received", Signal::INT);
    assert_eq!(running.status(), Some(1));
    assert!(project.write("go", "").read("terraform.tfstate").contains("\"before\""));
    project.session("$ terrane apply -auto-approve\n[never] terraform_data.before: Creating");
}

#[test]
fn a_signal_at_the_prompt_releases_the_lock() {
    let project = Project::new(GATED);
    let mut running = Running::start(&project, "apply");
    running.signal_after("Only 'yes'", Signal::INT);
    assert_eq!(running.status(), Some(1));
    assert!(!project.path(".terraform.tfstate.lock.info").exists());
}
