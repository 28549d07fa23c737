//! Which objects a value holds on to, by their id, name or link.

use rustc_hash::FxHashMap;
use terrane_value::{Data, Value};

use super::identity::names;

/// The attributes by which other objects usually refer to one, besides its names.
const HANDLES: &[&str] = &["id", "arn", "self_link", "resource_id", "unique_id", "uid", "key_id", "email", "url"];
/// Text that this many objects answer to says nothing about any one of them.
const AMBIGUOUS: usize = 16;

#[derive(Default)]
pub(super) struct Handles<'v>(FxHashMap<&'v str, Vec<usize>>);

impl<'v> Handles<'v> {
    pub fn insert(&mut self, number: usize, type_name: &str, value: &'v Value, replacement: &Value) {
        let handles = HANDLES.iter().filter_map(|name| value.get(name)?.as_str());
        // Whatever a replacement renews may be what others know the object by.
        let renewed = replacement.entries().unwrap_or_default().iter().filter(|(_, new)| new.is_unknown());
        let renewed = renewed.filter_map(|(name, _)| value.get(name)?.as_str());
        for handle in
            handles.chain(renewed).chain(names(type_name, value).map(|(_, name)| name)).filter(|text| !text.is_empty())
        {
            let owners = self.0.entry(handle).or_default();
            if owners.last() != Some(&number) {
                owners.push(number);
            }
        }
    }

    /// The objects that `after` mentions less often than `before` does.
    pub fn released(&self, before: &Value, after: &Value) -> Vec<usize> {
        let mut mentions = FxHashMap::default();
        for (name, old) in before.entries().unwrap_or_default() {
            let new = after.get(name);
            if Some(old) != new {
                self.count(old, 1, &mut mentions);
                new.inspect(|new| self.count(new, -1, &mut mentions));
            }
        }
        let mut released: Vec<usize> = mentions.into_iter().filter(|(_, n)| *n > 0).map(|(object, _)| object).collect();
        released.sort_unstable();
        released
    }

    pub fn held(&self, value: &Value) -> Vec<usize> {
        self.released(value, &Value::NULL)
    }

    fn count(&self, value: &Value, weight: isize, mentions: &mut FxHashMap<usize, isize>) {
        let mut look_up = |text: &str| {
            let owners = self.0.get(text).filter(|owners| owners.len() < AMBIGUOUS);
            owners.into_iter().flatten().for_each(|&owner| *mentions.entry(owner).or_default() += weight);
        };
        match value.data() {
            Data::String(text) => pieces(text, &mut look_up),
            Data::Number(number) => look_up(&number.to_string()),
            _ => value.children().for_each(|child| self.count(child, weight, mentions)),
        }
    }
}

/// The parts of a text that could be a handle: all of it, the words of a document, and the ends and steps of a link.
fn pieces(text: &str, visit: &mut impl FnMut(&str)) {
    const LONGEST_LINK: usize = 2048;
    visit(text);
    let words = text.split(|c: char| c.is_whitespace() || "\"',;?&=()[]{}<>".contains(c));
    for word in words.filter(|word| word.len() <= LONGEST_LINK) {
        visit(word);
        for (at, _) in word.match_indices(['/', ':']) {
            visit(&word[..at]);
            visit(&word[at + 1..]);
        }
        word.split(['/', ':']).for_each(&mut *visit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_handles_in_links_lists_and_documents() {
        let object =
            Value::object([("id", Value::string("projects/p/templates/t1")), ("arn", Value::string("arn:x:b"))]);
        let mut handles = Handles::default();
        handles.insert(7, "template", &object, &Value::NULL);
        let holder = |text: &str| Value::object([("uses", Value::string_list([text]))]);
        for text in ["https://api.test/v1/projects/p/templates/t1?uniqueId=4", "{\"Resource\":[\"arn:x:b/*\"]}"] {
            assert_eq!(handles.released(&holder(text), &holder("other")), [7], "{text}");
            assert!(handles.released(&holder(text), &holder(&format!("{text} too"))).is_empty(), "{text}");
        }
        assert!(handles.held(&holder("projects/p/templates/t10")).is_empty());
    }
}
