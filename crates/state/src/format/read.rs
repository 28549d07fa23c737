//! From the fields of format 4 to the model. Addresses repeat, so each is parsed once and then shared.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use terrane_config::Dialect;
use terrane_config::address::{
    ConfigResource, InstanceAddr, Key, Mode, ModuleAddr, ProviderAddr, Resource, ResourceAddr,
};
use terrane_value::{Path, Step, Type, json};

use super::fields::{
    ObjectFields, OutputFields, PendingFields, Raw, ResourceFields, StateFields, StepFields, StepKind, Text, Unknown,
};
use super::{PENDING_VERSION, VERSION, layout};
use crate::{Attributes, Instance, Object, Output, Pending, State, UnknownFields};

/// The problem, as a sentence.
type Read<T> = Result<T, String>;

pub fn state(text: &str) -> Read<State> {
    let fields: StateFields = parse_json(text)?;
    if fields.version != VERSION {
        return Err(format!("Its \"version\" is not {VERSION}."));
    }
    // A line break that an editor left inside an object would split its line in the journal.
    let is_compact = text.starts_with(r#"{"version":4,""#) && !text.trim_end().contains('\n');
    let mut reader = Reader { spaced: !is_compact, ..Reader::default() };
    let mut state = State { lineage: (*fields.lineage).into(), serial: fields.serial, ..State::default() };
    state.checks = fields.checks.into();
    state.unknown = reader.unknown(fields.unknown);
    for (name, output) in fields.outputs {
        let output = reader.output(output).map_err(|problem| format!("In the output {name:?}: {problem}"))?;
        state.outputs.insert(name.into(), output);
    }
    if let Some(list) = fields.pending {
        if list.version != PENDING_VERSION {
            return Err(format!("Its pending creates have format {}, which needs a newer terrane.", list.version));
        }
        for pending in list.creates {
            let pending = reader.pending(pending)?;
            state.pending.insert(pending.addr.clone(), pending);
        }
    }
    let mut instances = Vec::with_capacity(fields.resources.iter().map(|resource| resource.objects.len()).sum());
    for mut resource in fields.resources {
        let addr = reader.resource_addr(&resource)?;
        if !resource.unknown.is_empty() {
            let unknown = reader.unknown(std::mem::take(&mut resource.unknown));
            Arc::make_mut(&mut state.unknown_by_resource).insert(addr.clone(), unknown);
        }
        reader.resource(&addr, *resource, &mut instances).map_err(|problem| format!("In {addr}: {problem}"))?;
    }
    state.instances = Arc::new(join(instances)?);
    Ok(state)
}

/// Brings together the objects of each instance, which the format lists one by one.
fn join(mut objects: Vec<(InstanceAddr, Instance)>) -> Read<BTreeMap<InstanceAddr, Instance>> {
    objects.sort_by(|a, b| a.0.cmp(&b.0));
    let mut repeated = None;
    objects.dedup_by(|(addr, later), (earlier_addr, earlier)| {
        let same = addr == earlier_addr;
        if same && !absorb(earlier, later) {
            repeated = Some(addr.clone());
        }
        same
    });
    match repeated {
        Some(addr) => Err(format!("It lists {addr} twice.")),
        None => Ok(objects.into_iter().collect()),
    }
}

/// Moves the objects of `other` into `instance`. False if one took the place of another.
pub fn absorb(instance: &mut Instance, other: &mut Instance) -> bool {
    let expected = instance.objects().count() + other.objects().count();
    instance.current = other.current.take().or(instance.current.take());
    instance.deposed.append(&mut other.deposed);
    instance.objects().count() == expected
}

#[derive(Default)]
pub struct Reader {
    /// Whether raw JSON may have space between its tokens.
    spaced: bool,
    modules: Cache<ModuleAddr>,
    providers: Cache<Arc<ProviderAddr>>,
    dependencies: Cache<ConfigResource>,
    dependency_lists: Cache<Arc<[ConfigResource]>>,
    sensitive_paths: Cache<Vec<Path>>,
}

struct Cache<T>(FxHashMap<Box<str>, T>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Clone> Cache<T> {
    fn get(&mut self, text: &str, parse: impl FnOnce(&str) -> Read<T>) -> Read<T> {
        if let Some(known) = self.0.get(text) {
            return Ok(known.clone());
        }
        let parsed = parse(text)?;
        self.0.insert(text.into(), parsed.clone());
        Ok(parsed)
    }
}

impl Reader {
    fn resource_addr(&mut self, fields: &ResourceFields) -> Read<ResourceAddr> {
        let mode = match &*fields.mode {
            "managed" => Mode::Managed,
            "data" => Mode::Data,
            other => return Err(format!("A resource has the mode {other:?}, not \"managed\" or \"data\".")),
        };
        if fields.type_name.is_empty() || fields.name.is_empty() {
            return Err("A resource has no type or no name.".into());
        }
        let module = self.modules.get(&fields.module, address)?;
        Ok(ResourceAddr { module, resource: Resource::new(mode, &*fields.type_name, &*fields.name) })
    }

    fn resource(
        &mut self,
        addr: &ResourceAddr,
        fields: ResourceFields,
        instances: &mut Vec<(InstanceAddr, Instance)>,
    ) -> Read<()> {
        for object in fields.objects {
            let key = key(object.key)?;
            instances.push((addr.instance(key), self.lone_object(*object, &fields.provider)?));
        }
        Ok(())
    }

    /// An instance that has only this object.
    pub fn lone_object(&mut self, fields: ObjectFields, shared_provider: &str) -> Read<Instance> {
        let provider = self.provider(if fields.provider.is_empty() { shared_provider } else { &fields.provider })?;
        let deposed = (!fields.deposed.is_empty()).then(|| Arc::from(&*fields.deposed));
        let object = Arc::new(self.object(fields)?);
        Ok(match deposed {
            None => Instance { provider, current: Some(object), deposed: BTreeMap::new() },
            Some(key) => Instance { provider, current: None, deposed: [(key, object)].into() },
        })
    }

    fn object(&mut self, fields: ObjectFields) -> Read<Object> {
        let tainted = match &*fields.status {
            "" => false,
            "tainted" => true,
            other => return Err(format!("An object has the unknown status {other:?}.")),
        };
        let attributes = match (fields.attributes, fields.flat) {
            (Some(json), _) => Attributes::Json(self.compact(json)),
            (None, Some(flat)) => Attributes::Flat(flat),
            (None, None) => Attributes::default(),
        };
        let dependencies = self.dependency_lists.get(list(fields.dependencies), |list| {
            parse_json::<Vec<Text>>(list)?.iter().map(|text| self.dependencies.get(text, address)).collect()
        })?;
        Ok(Object {
            attributes,
            schema_version: fields.schema_version,
            tainted,
            sensitive_paths: self.sensitive_paths.get(list(fields.sensitive), paths)?,
            private: BASE64_STANDARD.decode(&*fields.private).map_err(|_| "The private data is not base64.")?,
            dependencies,
            create_before_destroy: fields.create_before_destroy,
            identity: fields.identity.map(|json| self.compact(json)),
            identity_schema_version: fields.identity_schema_version,
            unknown: self.unknown(fields.unknown),
        })
    }

    pub fn output(&self, fields: OutputFields) -> Read<Output> {
        let ty = fields.ty.ok_or("It has no type.")?;
        let value = fields.value.map_or("null", RawValue::get);
        let value = json::decode_type(ty.get()).and_then(|ty| json::decode(value, &ty));
        let value = value.map_err(|error| format!("Its value does not fit its type: {error}."))?;
        let deprecated = fields.deprecated.filter(|message| !message.is_empty());
        Ok(Output { value, sensitive: fields.sensitive, deprecated, unknown: self.unknown(fields.unknown) })
    }

    pub fn pending(&mut self, fields: PendingFields) -> Read<Arc<Pending>> {
        let (addr, provider) = (address(&fields.address)?, self.provider(&fields.provider)?);
        Ok(Arc::new(Pending { addr, provider, hints: fields.hints, reason: fields.reason }))
    }

    fn provider(&mut self, text: &str) -> Read<Arc<ProviderAddr>> {
        self.providers.get(text, |text| address(&modern_provider(text).unwrap_or_else(|| text.into())).map(Arc::new))
    }

    fn unknown(&self, fields: Unknown) -> UnknownFields {
        fields.into_iter().map(|(name, json)| ((*name).into(), self.compact(json))).collect()
    }

    fn compact(&self, json: &RawValue) -> Box<str> {
        if self.spaced { layout::compact(json.get()) } else { json.get().into() }
    }
}

/// Terraform 0.12 wrote `provider.aws.alias`. The peers give such a provider the namespace `-`, for
/// `state replace-provider` to correct.
fn modern_provider(text: &str) -> Option<String> {
    let (module, rest) = text.rsplit_once("provider.").filter(|_| !text.contains('['))?;
    let (name, alias) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
    let namespace = match name {
        "terraform" => "terraform.io/builtin".to_owned(),
        _ => format!("{}/-", Dialect::OpenTofu.default_host()),
    };
    Some(format!("{module}provider[\"{namespace}/{name}\"]{alias}"))
}

pub fn address<T: FromStr>(text: &str) -> Read<T> {
    text.parse().map_err(|_| format!("{text:?} is not a valid address."))
}

fn list(json: Raw<'_>) -> &str {
    json.map_or("[]", RawValue::get)
}

fn key(json: Raw) -> Read<Key> {
    let Some(json) = json.map(RawValue::get) else { return Ok(Key::None) };
    let key = match json.starts_with('"') {
        true => serde_json::from_str::<Text>(json).ok().map(|name| Key::Name((*name).into())),
        false => json.parse().ok().map(Key::Index),
    };
    key.ok_or_else(|| format!("The key {json} is neither a string nor a whole number."))
}

fn paths(list: &str) -> Read<Vec<Path>> {
    parse_json::<Vec<Vec<StepFields>>>(list)?.iter().map(|steps| steps.iter().map(step).collect()).collect()
}

fn step(fields: &StepFields) -> Read<Step> {
    if let StepKind::GetAttr = fields.kind {
        return parse_json(fields.value.get()).map(Step::Attr);
    }
    let key = json::decode(fields.value.get(), &Type::Dynamic);
    let key = key.map_err(|error| format!("A sensitive path has an invalid key: {error}."))?;
    Ok(match (key.as_name(), key.as_number().and_then(|number| number.to_usize())) {
        (Some(name), _) => Step::Key(name.clone()),
        (_, Some(index)) => Step::Index(index),
        _ => Step::Element(key),
    })
}

pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> Read<T> {
    serde_json::from_str(text).map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => "It ends too early: it was cut short while being written or copied.".into(),
        serde_json::error::Category::Syntax => format!("It is not valid JSON: {error}."),
        _ => format!("A field has the wrong form: {error}."),
    })
}
