//! Results as JUnit XML, which CI systems display.

use std::fmt::Write;

use super::report::{FileResult, Status};
use crate::outcome::{OrFail, Outcome};

pub fn write(path: &str, files: &[FileResult]) -> Outcome<()> {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for file in files {
        let (name, tests) = (escape(&file.path), file.runs.len());
        let [skipped, failures, errors] = [Status::Skip, Status::Fail, Status::Error].map(|status| file.count(status));
        _ = writeln!(
            xml,
            r#"  <testsuite name="{name}" tests="{tests}" skipped="{skipped}" failures="{failures}" errors="{errors}">"#
        );
        for run in &file.runs {
            let problems = escape(&run.problems.to_string());
            let outcome = match run.status {
                Status::Pass => String::new(),
                Status::Skip => "<skipped/>".to_owned(),
                Status::Fail => format!(r#"<failure message="Test assertion failed">{problems}</failure>"#),
                Status::Error => format!(r#"<error message="The run could not be completed">{problems}</error>"#),
            };
            let seconds = run.took.as_secs_f64();
            _ = writeln!(
                xml,
                r#"    <testcase name="{}" classname="{name}" time="{seconds:.3}">{outcome}</testcase>"#,
                escape(&run.name)
            );
        }
        xml += "  </testsuite>\n";
    }
    std::fs::write(path, xml + "</testsuites>\n").or_fail(format!("Cannot write {path}"))
}

/// XML has no way to write most control characters, so they are left out.
fn escape(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
