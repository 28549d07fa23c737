//! From the model to compact JSON, with the peers' order of fields and Go's escapes.

use std::fmt::{Display, Write};
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;
use serde::Serialize;
use terrane_config::Dialect;
use terrane_config::address::{ConfigResource, InstanceAddr, Key, Mode, ProviderAddr};
use terrane_value::{Path, Step, Type, Value, json};

use super::fields::{PendingFields, PendingList};
use super::{PENDING_FIELD, PENDING_VERSION, VERSION};
use crate::{Attributes, DeposedKey, Instance, Object, Output, Pending, State};

pub struct Writer<'a> {
    out: String,
    dialect: Dialect,
    providers: FxHashMap<&'a ProviderAddr, Rc<str>>,
    dependencies: FxHashMap<&'a ConfigResource, Rc<str>>,
    /// The list last written, which the next instance nearly always shares.
    last_dependencies: (&'a [ConfigResource], String),
}

impl<'a> Writer<'a> {
    pub fn new(dialect: Dialect) -> Self {
        let (providers, dependencies) = Default::default();
        Self { out: String::new(), dialect, providers, dependencies, last_dependencies: (&[], String::new()) }
    }

    pub fn finish(self) -> String {
        self.out
    }

    pub fn state(mut self, state: &'a State) -> String {
        let objects = state.instances.values().flat_map(Instance::objects);
        let likely_size = |object: &Object| object.json().map_or(0, str::len) + 64 * object.dependencies.len() + 256;
        self.out.reserve(objects.map(|(_, object)| likely_size(object)).sum());
        self.raw("{").field("version").number(VERSION);
        let version = self.dialect.language_version().to_string();
        self.field("terraform_version").string(&version);
        self.field("serial").number(state.serial).field("lineage").string(&state.lineage);
        self.field("outputs").raw("{");
        for (name, output) in &state.outputs {
            self.item().string(name).raw(":").output(output);
        }
        self.raw("}").field("resources").raw("[");

        let instances: Vec<_> = state.instances.iter().collect();
        let mut resources: Vec<_> = instances
            .chunk_by(|(a, _), (b, _)| a.resource == b.resource && a.module == b.module)
            .filter(|resource| resource[0].0.resource.mode != Mode::Ephemeral)
            .map(|resource| (resource[0].0.module.to_string(), resource))
            .collect();
        // The peers order modules by their text here. Within one, the stable sort keeps the order, which is theirs.
        resources.sort_by(|a, b| a.0.cmp(&b.0));
        resources.iter().for_each(|(module, instances)| self.resource(state, module, instances));

        self.raw("]").field("check_results").serialize(&Some(&state.checks).filter(|checks| !checks.is_empty()));
        if !state.pending.is_empty() {
            let creates = state.pending.values().map(|pending| pending_fields(pending)).collect();
            self.field(PENDING_FIELD).serialize(&PendingList { version: PENDING_VERSION, creates });
        }
        self.close(&state.unknown);
        self.out
    }

    fn resource(&mut self, state: &State, module: &str, instances: &[(&InstanceAddr, &'a Instance)]) {
        let (addr, first) = instances[0];
        self.item().raw("{");
        if !module.is_empty() {
            self.field("module").string(module);
        }
        self.field("mode").string(if addr.resource.mode == Mode::Data { "data" } else { "managed" });
        self.field("type").string(&addr.resource.type_name).field("name").string(&addr.resource.name);
        // The peers allow one provider configuration for each resource, and only its keys may differ. Partway through
        // a change of provider the instances disagree; the configuration then decides, whichever we write.
        let keyed = instances.iter().find(|(_, instance)| instance.provider.key != Key::None);
        if keyed.is_none() {
            self.field("provider").provider(&first.provider);
        }
        self.field("instances").raw("[");
        for (addr, instance) in instances {
            let same_block = |(_, keyed): &&(_, &Instance)| {
                keyed.provider.with_key(instance.provider.key.clone()) == *instance.provider
            };
            let provider = keyed.map(|keyed| if same_block(&keyed) { &*instance.provider } else { &*keyed.1.provider });
            instance.objects().for_each(|(deposed, object)| self.object(&addr.key, deposed, provider, object));
        }
        self.raw("]");
        match state.unknown_by_resource.is_empty() {
            true => self.close(&[]),
            false => self.close(state.unknown_by_resource.get(&addr.resource_addr()).map_or(&[], Vec::as_slice)),
        }
    }

    pub fn object(
        &mut self,
        key: &Key,
        deposed: Option<&DeposedKey>,
        provider: Option<&'a ProviderAddr>,
        object: &'a Object,
    ) {
        self.item().raw("{");
        match key {
            Key::None => {}
            Key::Index(index) => _ = self.field("index_key").number(index),
            Key::Name(name) => _ = self.field("index_key").string(name),
        }
        if object.tainted {
            self.field("status").string("tainted");
        }
        if let Some(key) = deposed {
            self.field("deposed").string(key);
        }
        if let Some(provider) = provider {
            self.field("provider").provider(provider);
        }
        self.field("schema_version").number(object.schema_version);
        match &object.attributes {
            Attributes::Json(json) => self.field("attributes").raw(json),
            Attributes::Flat(flat) => self.field("attributes_flat").serialize(flat),
        };
        self.field("sensitive_attributes").raw("[");
        object.sensitive_paths.iter().for_each(|path| self.path(path));
        self.raw("]");
        if object.identity.is_some() || self.dialect == Dialect::Terraform {
            self.field("identity_schema_version").number(object.identity_schema_version);
        }
        if let Some(identity) = &object.identity {
            self.field("identity").raw(identity);
        }
        if !object.private.is_empty() {
            BASE64_STANDARD.encode_string(&object.private, &mut self.field("private").raw("\"").out);
            self.raw("\"");
        }
        if !object.dependencies.is_empty() {
            self.field("dependencies").dependencies(&object.dependencies);
        }
        if object.create_before_destroy {
            self.field("create_before_destroy").raw("true");
        }
        self.close(&object.unknown);
    }

    fn dependencies(&mut self, list: &'a [ConfigResource]) {
        if !std::ptr::eq(list, self.last_dependencies.0) {
            let texts = list.iter().map(|addr| self.dependencies.entry(addr).or_insert_with(|| quoted(addr)).clone());
            let mut texts: Vec<_> = texts.collect();
            texts.sort();
            texts.dedup();
            self.last_dependencies = (list, texts.join(","));
        }
        self.out.extend(["[", &self.last_dependencies.1, "]"]);
    }

    fn path(&mut self, path: &Path) {
        self.item().raw("[");
        for step in path.iter() {
            let kind = if let Step::Attr(_) = step { "get_attr" } else { "index" };
            self.item().raw("{").field("type").string(kind).field("value");
            match step {
                Step::Attr(name) => self.string(name),
                Step::Key(key) => self.raw(r#"{"value":"#).string(key).raw(r#","type":"string"}"#),
                Step::Index(index) => self.raw(r#"{"value":"#).number(index).raw(r#","type":"number"}"#),
                Step::Element(member) => self.value(member, &Type::Dynamic),
            };
            self.raw("}");
        }
        self.raw("]");
    }

    pub fn output(&mut self, output: &Output) {
        let ty = output.value.ty();
        self.raw("{").field("value").value(&output.value, ty).field("type").raw(&json::encode_type(ty));
        if output.sensitive {
            self.field("sensitive").raw("true");
        }
        if let Some(message) = &output.deprecated {
            self.field("deprecated").string(message);
        }
        self.close(&output.unknown);
    }

    /// JSON has no infinity. An output that holds one is stored as null, since giving up would lose every object.
    fn value(&mut self, value: &Value, ty: &Type) -> &mut Self {
        self.raw(json::encode(value, ty).as_deref().unwrap_or("null"))
    }

    pub fn provider(&mut self, addr: &'a ProviderAddr) -> &mut Self {
        self.out.push_str(self.providers.entry(addr).or_insert_with(|| quoted(addr)));
        self
    }

    fn close(&mut self, unknown: &[(Box<str>, Box<str>)]) {
        for (name, json) in unknown {
            self.item().string(name).raw(":").raw(json);
        }
        self.raw("}");
    }

    /// Starts a member of a list or an object.
    pub fn item(&mut self) -> &mut Self {
        if self.out.ends_with(['{', '[']) { self } else { self.raw(",") }
    }

    pub fn field(&mut self, name: &'static str) -> &mut Self {
        self.item().raw("\"").raw(name).raw("\":")
    }

    pub fn raw(&mut self, json: &str) -> &mut Self {
        self.out.push_str(json);
        self
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        json::write_string(&mut self.out, text);
        self
    }

    fn number(&mut self, number: impl Display) -> &mut Self {
        let _ = write!(self.out, "{number}");
        self
    }

    pub fn serialize<T: Serialize>(&mut self, data: &T) -> &mut Self {
        self.raw(&go_json(data))
    }
}

/// Plain data as Go's encoder writes it, which also escapes the characters that matter in HTML.
pub fn go_json(data: &impl Serialize) -> String {
    let plain = serde_json::to_string(data).expect("plain data has only string keys");
    let mut escaped = String::with_capacity(plain.len());
    for c in plain.chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => escaped.push(c),
        }
    }
    escaped
}

pub fn pending_fields(pending: &Pending) -> PendingFields {
    let (address, provider) = (pending.addr.to_string(), pending.provider.to_string());
    PendingFields { address, provider, hints: pending.hints.clone(), reason: pending.reason.clone() }
}

fn quoted(addr: &impl Display) -> Rc<str> {
    let mut out = String::new();
    json::write_string(&mut out, &addr.to_string());
    out.into()
}
