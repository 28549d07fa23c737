//! `show -markdown`: a plan as a pull request comment.
//!
//! Everything that comes from users goes inside code fences, where no markup, link or mention takes effect.

use crate::digest::Digest;
use crate::plan::{shown_changes, write_notes, write_symbol};
use crate::text::{Text, counted, runs, wrap};
use crate::{PlanView, Ui};

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;
const WIDTH: usize = 100;

impl Ui {
    pub fn markdown(&self, view: &PlanView<'_>) {
        let mut page = format!("### {}\n", view.headline());
        let digest = Digest::new(view, &self.0.sources);
        let lines = digest.lines.iter().map(|line| {
            let mut out = Text::colored();
            write_symbol(&mut out, line.action()).push(&line.subject());
            match line.is_dangerous() {
                true => out.push("\n      ").push(&wrap(&line.story, WIDTH).replace('\n', "\n      ")),
                false => out.push(": ").push(&line.story),
            };
            out.buf + "\n"
        });
        write_fenced(&mut page, "diff", lines, MOST_BYTES / 2, "digest line");
        let mut notes = Text::plain();
        write_notes(&mut notes, view.plan);
        digest.write_renames(&mut notes, usize::MAX);
        let notes = notes.buf.trim_start().split_inclusive("\n\n").map(str::to_owned).collect::<Vec<_>>();
        write_fenced(&mut page, "text", notes.into_iter(), MOST_BYTES * 3 / 4, "note");
        if view.plan.has_changes() && !self.options().summary {
            self.write_details(&mut page, view);
        }
        self.print(&page);
    }

    fn write_details(&self, page: &mut String, view: &PlanView<'_>) {
        let rendered = |write: &dyn Fn(&mut Text)| {
            let mut out = Text::colored();
            write(&mut out);
            if out.buf.is_empty() { out.buf } else { format!("{}\n\n", out.buf.trim_matches('\n')) }
        };
        let drift = rendered(&|out| _ = self.write_drift(out, view));
        let changes = shown_changes(view.plan).map(|change| rendered(&|out| self.write_change(out, view, change)));
        let outputs = rendered(&|out| self.write_outputs(out, view.plan));
        let outputs = if outputs.is_empty() { outputs } else { format!("Changes to Outputs:\n{outputs}") };
        let parts = [drift].into_iter().chain(changes).chain([outputs]).filter(|part| !part.is_empty());
        page.push_str("\n<details><summary>Full diff</summary>\n");
        write_fenced(page, "diff", parts, MOST_BYTES, "change");
        page.push_str("\n</details>\n");
    }
}

/// Adds as many parts as leave the page within `limit`, and says how many more there are.
fn write_fenced(page: &mut String, language: &str, parts: impl Iterator<Item = String>, limit: usize, noun: &str) {
    let (mut body, mut left_out) = (String::new(), 0);
    for part in parts {
        let part: String = part.split_inclusive('\n').map(diff_line).collect();
        if left_out == 0 && page.len() + body.len() + part.len() <= limit {
            body.push_str(&part)
        } else {
            left_out += 1
        }
    }
    if !body.is_empty() {
        let longest_run = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        page.push_str(&format!("\n{fence}{language}\n{}\n{fence}\n", body.trim_end()));
    }
    if left_out > 0 {
        page.push_str(&format!(
            "\n**{} left out to fit in a comment.** `terrane show` prints all.\n",
            counted(left_out, noun)
        ));
    }
}

/// Drops the colours, and moves a leading symbol to the first column, where diff highlighting looks for it.
fn diff_line(colored: &str) -> String {
    let plain: String = runs(colored).map(|(_, text)| text).collect();
    let rest = plain.trim_start_matches(' ');
    if colored.trim_start_matches(' ').starts_with('\x1b')
        && rest.starts_with(['+', '-', '~'])
        && rest.len() < plain.len()
    {
        format!("{}{}{}", &rest[..1], &plain[..plain.len() - rest.len()], &rest[1..])
    } else {
        plain
    }
}
