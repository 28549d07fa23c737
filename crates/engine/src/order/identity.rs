//! Whether two objects are evidently different.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_value::{Name, Value};

use super::families::{PLACES, family, is_always_new, naming_attributes};

/// What is known of an object's identity. An `id` is no part of it: some are only a hash of the content.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    family: Rc<str>,
    /// One for each naming attribute of the family; `None` where it is unknown or unset.
    names: Vec<Option<String>>,
    /// Likewise, for the attributes that say where the names apply.
    places: Vec<Option<Name>>,
}

impl Identity {
    /// `None` for an object that differs from every other.
    pub fn of(type_name: &str, value: &Value) -> Option<Self> {
        if is_always_new(type_name) {
            return None;
        }
        let family = family(type_name);
        let names = named(&family, value).map(|(_, name)| name.map(str::to_string)).collect();
        let places = PLACES.iter().map(|attribute| value.get(attribute)?.as_name().cloned()).collect();
        Some(Self { family: family.into(), names, places })
    }

    pub fn is_named(&self) -> bool {
        self.names.iter().any(Option::is_some)
    }

    fn known(&self) -> Known {
        self.names.iter().map(Option::is_some).collect()
    }

    /// Only the names that `keep` picks, each without what a service may add to it or ignore in it.
    fn essence(&self, keep: &[bool]) -> Self {
        let names = self.names.iter().zip(keep).map(|(name, keep)| name.as_deref().filter(|_| *keep).map(essence));
        Self { family: self.family.clone(), names: names.collect(), places: Vec::new() }
    }
}

/// `WWW`, `www.example.com.` and `zones/a/records/www` may all name one object.
fn essence(name: &str) -> String {
    let last = name.trim_end_matches('/').rsplit('/').next().unwrap_or(name);
    last.split('.').next().unwrap_or(last).to_lowercase()
}

/// The naming attributes of a type, with their values where those are known.
pub(crate) fn names<'v>(type_name: &str, value: &'v Value) -> impl Iterator<Item = (&'static str, &'v str)> + use<'v> {
    named(&family(type_name), value).filter_map(|(attribute, name)| Some((attribute, name?)))
}

fn named<'v>(family: &str, value: &'v Value) -> impl Iterator<Item = (&'static str, Option<&'v str>)> + use<'v> {
    naming_attributes(family).iter().map(move |attribute| {
        let found = attribute.split('.').try_fold(value, |within, name| match within.items() {
            Some(blocks) => blocks.first()?.get(name),
            None => within.get(name),
        });
        (*attribute, found.and_then(Value::as_str).filter(|name| !name.is_empty()))
    })
}

/// Tells whether an object's names are known to equal those of one in a set.
#[derive(Default)]
pub(crate) struct TakenNames(FxHashMap<Identity, FxHashSet<Vec<Option<Name>>>>);

impl TakenNames {
    pub fn contains(&self, identity: Option<Identity>) -> bool {
        let Some(mut identity) = identity else { return false };
        let own = std::mem::take(&mut identity.places);
        let agree =
            |theirs: &Vec<Option<Name>>| theirs.iter().zip(&own).all(|(a, b)| a.is_none() || b.is_none() || a == b);
        self.0.get(&identity).is_some_and(|places| places.iter().any(agree))
    }
}

impl FromIterator<Identity> for TakenNames {
    fn from_iter<I: IntoIterator<Item = Identity>>(identities: I) -> Self {
        let mut taken = Self::default();
        for mut identity in identities.into_iter().filter(Identity::is_named) {
            let places = std::mem::take(&mut identity.places);
            taken.0.entry(identity).or_default().insert(places);
        }
        taken
    }
}

/// Which of a family's names are known.
type Known = Vec<bool>;
type Members = Vec<(usize, Identity)>;

/// Finds the objects that may be the same as a given one, in groups, without comparing pairs.
#[derive(Default)]
pub(crate) struct Lookalikes {
    /// For each family, its objects by which of their names are known.
    members: FxHashMap<Rc<str>, FxHashMap<Known, Members>>,
    /// For those same sets, once split by the names that a question shares with them.
    splits: FxHashMap<(Rc<str>, Known, Known), FxHashMap<Identity, usize>>,
    groups: Vec<Vec<usize>>,
}

impl Lookalikes {
    pub fn new(objects: impl IntoIterator<Item = (usize, Identity)>) -> Self {
        let mut index = Self::default();
        for (number, identity) in objects {
            let family = index.members.entry(identity.family.clone()).or_default();
            family.entry(identity.known()).or_default().push((number, identity));
        }
        index
    }

    /// The numbers of the groups whose members are not evidently different from `identity`.
    pub fn groups_like(&mut self, identity: &Identity) -> Vec<usize> {
        let mut found = Vec::new();
        for (known, members) in self.members.get(&identity.family).into_iter().flatten() {
            let shared: Vec<bool> = known.iter().zip(identity.known()).map(|(theirs, ours)| *theirs && ours).collect();
            let key = (identity.family.clone(), known.clone(), shared.clone());
            let split = self.splits.entry(key).or_insert_with(|| {
                let mut split = FxHashMap::default();
                for (number, member) in members {
                    let group = *split.entry(member.essence(&shared)).or_insert(self.groups.len());
                    self.groups.resize_with(self.groups.len().max(group + 1), Vec::new);
                    self.groups[group].push(*number);
                }
                split
            });
            found.extend(split.get(&identity.essence(&shared)));
        }
        found
    }

    pub fn group(&self, group: usize) -> &[usize] {
        &self.groups[group]
    }
}

#[cfg(test)]
mod tests {
    use terrane_value::Type;

    use super::*;

    fn record(name: Option<&str>) -> Identity {
        let name = name.map_or(Value::unknown(Type::String), Value::string);
        Identity::of("dns_record", &Value::object([("name", name)])).unwrap()
    }

    #[test]
    fn a_name_is_not_taken_in_another_place() {
        let at =
            |region: Value| Identity::of("queue", &Value::object([("name", Value::string("q")), ("region", region)]));
        let taken: TakenNames = at(Value::string("east")).into_iter().collect();
        assert!(taken.contains(at(Value::string("east"))) && taken.contains(at(Value::unknown(Type::String))));
        assert!(!taken.contains(at(Value::string("west"))));
    }

    #[test]
    fn only_known_and_different_names_tell_objects_apart() {
        let mut index = Lookalikes::new([Some("www"), Some("mail"), None].map(record).into_iter().enumerate());
        let mut like = |name| {
            let mut found: Vec<usize> =
                index.groups_like(&record(name)).into_iter().flat_map(|group| index.group(group).to_vec()).collect();
            found.sort();
            found
        };
        assert_eq!(like(Some("WWW.example.com.")), [0, 2]);
        assert_eq!(like(Some("ftp")), [2]);
        assert_eq!(like(None), [0, 1, 2]);
    }
}
