//! The README's commands work, and what it shows them printing is what they print.

use std::fs;
use std::path::Path;

use crate::project::Project;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const README: &str = include_str!("../../../../README.md");

fn blocks(language: &str) -> Vec<&'static str> {
    let fenced = README.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// A folder that is a configuration itself, and holds the examples.
fn with_examples() -> Project {
    let project = Project::new("resource \"terraform_data\" \"existing\" {}");
    for file in ["examples/hello/main.tf", "examples/network/main.tf"] {
        project.write(file, fs::read(Path::new(ROOT).join(file)).unwrap());
    }
    project
}

#[test]
fn its_commands_succeed() {
    let lines = blocks("sh").into_iter().flat_map(str::lines).map(|line| line.replace("cargo run --", "terrane"));
    let transcript: String =
        lines.filter(|line| line.starts_with("terrane ")).map(|line| format!("$ {line}\n")).collect();
    with_examples().session(&transcript).session("$ terrane -chdir=examples/hello output\nHello, world!");
}

#[test]
fn its_transcripts_are_true() {
    let transcripts = blocks("console").concat();
    assert!(transcripts.contains("Digest:"));
    with_examples().session(&transcripts);
}

#[test]
fn its_links_lead_somewhere() {
    for link in README.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
        assert!(link.contains("://") || Path::new(ROOT).join(link).exists(), "{link} is missing");
    }
}
