//! Shows an installer's lines.

use terrane_install::Progress;

use crate::context::Context;

pub struct Screen<'a> {
    cx: &'a Context,
}

impl<'a> Screen<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self { cx }
    }

    pub fn heading(&self, text: &str) {
        self.say(&format!("\n{text}"));
    }
}

impl Progress for Screen<'_> {
    fn say(&self, line: &str) {
        self.cx.ui.say(line);
        self.cx.ui.flush();
    }

    fn download(&self, _label: &str, _total: Option<u64>) -> Box<dyn Fn(u64)> {
        Box::new(drop)
    }
}
