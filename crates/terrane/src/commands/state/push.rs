//! `state push`.

use std::fs;
use std::io::{self, Read};

use terrane_state::{Codec, State};

use super::editing;
use crate::backend;
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome, fail};

pub fn run(cx: &Context) -> Outcome {
    let mut pushed = read_file(cx, &cx.args.operands[0])?;
    editing(cx, "state-push", async |workspace, stored| {
        let changes = !stored.same_content(&pushed);
        if let Some(reason) = refusal(&stored, &pushed, changes).filter(|_| !cx.args.switch("force")) {
            return fail("Failed to write state", format!("{reason} To overwrite it all the same, give -force."));
        }
        if changes {
            pushed.serial = pushed.serial.saturating_add(1);
        }
        if pushed.lineage.is_empty() {
            return workspace.save_edit(&pushed).await.map(|()| Exit::Success);
        }
        workspace.overwrite(&pushed).await.map(|()| Exit::Success)
    })
}

/// A state from a file that a user names, or standard input for `-`. It may be plain even where states are encrypted.
pub fn read_file(cx: &Context, path: &str) -> Outcome<State> {
    const CANNOT: &str = "Cannot read the state file";
    let mut bytes = Vec::new();
    let read = if path == "-" {
        io::stdin().read_to_end(&mut bytes)
    } else {
        fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    if read.map_err(|error| format!("{path}: {error}.")).or_fail(CANNOT)? == 0 {
        return fail(CANNOT, format!("{path} is empty."));
    }
    let codec = if terrane_backends::is_sealed(&bytes) { backend::codec(cx)? } else { Codec::default() };
    Ok(codec.decode(bytes, path).or_fail(CANNOT)?.content)
}

fn refusal(stored: &State, pushed: &State, changes: bool) -> Option<String> {
    let (old, new) = (stored.serial, pushed.serial);
    if stored.is_empty() {
        None
    } else if stored.lineage != pushed.lineage && !stored.lineage.is_empty() && !pushed.lineage.is_empty() {
        Some(format!("The file has the lineage {}, and the stored state {}.", pushed.lineage, stored.lineage))
    } else if new < old {
        Some(format!("The file has serial {new}, and the stored state is newer, with serial {old}."))
    } else {
        (new == old && changes).then(|| format!("The stored state also has serial {old}, and differs from the file."))
    }
}
