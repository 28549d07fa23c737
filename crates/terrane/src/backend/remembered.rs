//! `.terraform/terraform.tfstate`: the backend that `init` set up, in the form that the peers read and write.

use std::path::PathBuf;
use std::{fs, io};

use serde_json::json;
use terrane_backends::{Argument, Shape};
use terrane_config::Dialect;
use terrane_state::local::write_private;
use terrane_value::{Data, Value, text};

use super::Choice;
use crate::context::Context;
use crate::outcome::{OrFail, Outcome};

pub struct Remembered {
    pub type_name: String,
    backend: serde_json::Value,
}

fn path(cx: &Context) -> PathBuf {
    cx.data_dir.join("terraform.tfstate")
}

impl Remembered {
    pub fn read(cx: &Context) -> Outcome<Option<Remembered>> {
        let cannot = || format!("Cannot read {} (\"init -reconfigure\" writes it anew)", path(cx).display());
        let bytes = match fs::read(path(cx)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            other => other.or_fail(cannot())?,
        };
        if bytes.is_empty() {
            return Ok(None);
        }
        let backend = serde_json::from_slice::<serde_json::Value>(&bytes).or_fail(cannot())?["backend"].clone();
        let type_name = backend["type"].as_str().unwrap_or_default().to_owned();
        Ok((!type_name.is_empty()).then_some(Remembered { type_name, backend }))
    }

    /// `whole` is `block` with what `-backend-config` added.
    pub fn write(cx: &Context, block: &Choice, whole: &Choice) -> Outcome<()> {
        let mut backend = whole.to_json();
        backend["hash"] = hash(block, cx.dialect()).into();
        let version = cx.dialect().language_version().to_string();
        let text = format!("{:#}\n", json!({"version": 3, "terraform_version": version, "backend": backend}));
        let written = fs::create_dir_all(&cx.data_dir).and_then(|()| write_private(&path(cx), text.as_bytes()));
        written.or_fail(format!("Cannot write {}", path(cx).display()))
    }

    pub fn forget(cx: &Context) -> Outcome<()> {
        match path(cx).exists() {
            true => fs::remove_file(path(cx)).or_fail(format!("Cannot remove {}", path(cx).display())),
            false => Ok(()),
        }
    }

    pub fn choice(&self) -> Outcome<Choice> {
        Choice::from_json(&self.backend)
    }

    /// Whether the `backend` block is as it was at `init`.
    pub fn is_for(&self, block: &Choice) -> bool {
        let same_hash = Dialect::ALL.into_iter().any(|dialect| self.backend["hash"] == hash(block, dialect));
        self.type_name == block.kind.name && (same_hash || self.choice().is_ok_and(|choice| choice == *block))
    }
}

/// The peers' hash of a block: a CRC-32 over its type and the value of every argument that the peer knows.
fn hash(block: &Choice, dialect: Dialect) -> u32 {
    let object = spell_object(block.settings.arguments(), block.settings.value(), dialect);
    crc32fast::hash(format!("<{};{object};>", text::quote(block.kind.name)).as_bytes())
}

fn spell_object(arguments: &[Argument], object: &Value, dialect: Dialect) -> String {
    let is_known = |argument: &&Argument| argument.only.is_none_or(|only| only == dialect);
    let mut known: Vec<_> = arguments.iter().filter(|each| is_known(each) || object.get(each.name).is_some()).collect();
    known.sort_by_key(|argument| argument.name);
    let members = known.iter().map(|argument| match (object.get(argument.name), argument.shape) {
        (None, _) => "~;".into(),
        (Some(inner), Shape::Object(members)) => spell_object(members, inner, dialect) + ";",
        (Some(value), _) => spell(value) + ";",
    });
    format!("<{}>", members.collect::<String>())
}

fn spell(value: &Value) -> String {
    match value.data() {
        Data::Bool(true) => "T".into(),
        Data::Bool(false) => "F".into(),
        Data::Number(number) => number.format('g', Some(10)),
        Data::String(string) => text::quote(string),
        Data::List(items) | Data::Set(items) => {
            format!("[{}]", items.iter().map(|item| spell(item) + ";").collect::<String>())
        }
        Data::Map(entries) => {
            let entries = entries.iter().map(|(key, item)| format!("{}:{};", text::quote(key), spell(item)));
            format!("{{{}}}", entries.collect::<String>())
        }
        _ => "~".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_one_that_both_peers_write() {
        let block = Choice::from_value("local", &Value::object([("path", "x.tfstate".into())])).unwrap();
        assert_eq!(Dialect::ALL.map(|dialect| hash(&block, dialect)), [2_326_359_980; 2]);
    }
}
