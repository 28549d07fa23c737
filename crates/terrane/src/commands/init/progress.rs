//! Shows an installer's lines, with a bar under them for each download when there is a terminal.

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use serde_json::json;
use terrane_backends::Tls;
use terrane_config::Dialect;
use terrane_install::{Client, Progress, Settings};
use terrane_view::Level;

use crate::context::Context;

pub const SUCCESS: &str = "output_init_success_message";
const BAR: &str = "  {msg} [{bar:24}] {bytes}/{total_bytes} {bytes_per_sec}";

pub struct Screen<'a> {
    cx: &'a Context,
    bars: MultiProgress,
}

impl<'a> Screen<'a> {
    pub fn new(cx: &'a Context) -> Self {
        let quiet = cx.ui.is_json() || cx.ui.options().in_automation;
        let target = if quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        Self { cx, bars: MultiProgress::with_draw_target(target) }
    }

    /// A client whose downloads show here.
    pub fn client<'c>(&'c self, settings: &'c Settings) -> Client<'c> {
        Client::new(settings, self, || Tls::default().for_https().map_err(|error| error.to_string()))
    }

    /// Announces a stage. `code` is what names it in Terraform's JSON stream.
    pub fn heading(&self, code: &str, text: &str) {
        if self.cx.ui.is_json() {
            let kind = if self.cx.dialect() == Dialect::Terraform { "init_output" } else { "output" };
            self.cx.ui.emit(Level::Info, kind, text, json!({ "message_code": code }));
        } else if code == SUCCESS {
            self.cx.ui.success(&format!("\n{text}"));
        } else {
            self.say(&format!("\n{text}"));
        }
    }
}

impl Progress for Screen<'_> {
    fn say(&self, line: &str) {
        self.bars.suspend(|| {
            self.cx.ui.say(line);
            self.cx.ui.flush();
        });
    }

    fn download(&self, label: &str, total: Option<u64>) -> Box<dyn Fn(u64)> {
        let style = ProgressStyle::with_template(BAR).expect("the template is valid").progress_chars("=> ");
        let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
        let bar = self.bars.add(bar.with_style(style).with_finish(ProgressFinish::AndClear));
        bar.set_message(label.to_owned());
        Box::new(move |bytes| bar.set_position(bytes))
    }
}
