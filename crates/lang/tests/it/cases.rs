//! Runs `tests/cases/*.txt`. Each line is a comment, or `EXPRESSION => RESULT`.
//!
//! A result is what the console prints, on one line; or `error`; or `error: TEXT`, where the errors and their notes
//! contain the text. No error may show "hunter2", which the cases use as their secret. Files are relative to `cases`.

use std::path::Path;

use terrane_lang::{Environment, console_line};
use terrane_syntax::Diagnostics;

use crate::scope::{Variables, expr};

pub fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// Why `got` is not the result `wanted`, if it is not.
pub fn mismatch(got: Result<String, Diagnostics>, wanted: &str) -> Option<String> {
    match got {
        Ok(shown) => Some(one_line(&shown)).filter(|shown| shown != wanted),
        Err(errors) => {
            let notes = errors.iter().flat_map(|error| &error.notes);
            let notes: String = notes.map(|note| format!(" {} {}", note.subject, note.statement)).collect();
            let said = one_line(&format!("error: {errors}{notes}"));
            let fits = wanted.strip_prefix("error").is_some_and(|text| said.contains(text.trim_start_matches(": ")));
            (!fits || said.contains("hunter2")).then_some(said)
        }
    }
}

#[test]
fn expressions_give_their_results() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let (scope, env) = (Variables::load(), Environment { base_dir: folder.clone(), ..Environment::default() });
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let (mut count, mut failures) = (0, Vec::new());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "txt")) {
        let text = std::fs::read_to_string(&file).unwrap();
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            // A `for` expression may have an arrow of its own, so the case's is the first that ends an expression.
            let arrows = line.match_indices(" => ").map(|(at, _)| (expr(&line[..at]), &line[at + 4..]));
            let (parsed, wanted) = arrows.reduce(|best, next| if best.0.is_ok() { best } else { next }).expect(line);
            let got = parsed.and_then(|parsed| console_line(&parsed, &scope, &env));
            let place = format!("{}:{}", file.file_name().unwrap().display(), index + 1);
            failures.extend(mismatch(got, wanted).map(|got| format!("{place}: {line}\n    got {got}")));
            count += 1;
        }
    }
    assert!(count > 0 && failures.is_empty(), "{} of {count} failed:\n{}", failures.len(), failures.join("\n"));
}
