//! Reads the `encryption` block, with `TF_ENCRYPTION` laid over it.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_state::Cipher;
use terrane_syntax::{
    Attribute, Block, Body, Content, Diagnostic, Diagnostics, Expr, ExprKind, JsonString, Name, Span, Step, StepKind,
    Traversal,
};
use terrane_value::{Type, Value, convert};

use super::Encryption;
use super::cipher::{Method, Methods};
use super::keys::{KeyProvider, PBKDF2_ARGUMENTS, Source};
use crate::arguments::{Settings, Table};
use crate::aws::kms::{self, Kms};

/// Gives an expression's value, known and without marks.
pub type Evaluate<'a> = &'a dyn Fn(&Expr) -> Read<Value>;

type Read<T> = Result<T, Diagnostics>;
/// The type and name of a key provider or a method.
type Address = (Name, Name);

const INVALID: &str = "Invalid encryption configuration";
/// Real chains of keys have two links.
const LONGEST_CHAIN: usize = 16;

fn invalid<T>(span: Span, detail: impl Into<String>) -> Read<T> {
    Err(Diagnostic::error(INVALID, detail).at(span).into())
}

/// A body's content, if it has only these arguments and these blocks, with that many labels.
fn content(body: &Body, arguments: Option<&[&str]>, blocks: &[(&str, usize)]) -> Read<Content> {
    let labels = |name: &str| blocks.iter().find(|(known, _)| *known == name).map(|(_, labels)| *labels);
    let content = body.content(&labels).into_owned();
    let unknown = |attribute: &&Attribute| arguments.is_some_and(|names| !names.contains(&&*attribute.name));
    if let Some(attribute) = content.attributes.iter().find(unknown) {
        return invalid(attribute.name_span, format!("There is no argument {:?} here.", attribute.name));
    }
    for block in &content.blocks {
        match labels(&block.name) {
            None => return invalid(block.span, format!("There is no block {:?} here.", block.name)),
            Some(count) if count != block.labels.len() => {
                return invalid(block.span, format!("A {:?} block has {count} labels.", block.name));
            }
            Some(_) => {}
        }
    }
    Diagnostics::from(content.errors.clone()).into_result(content)
}

/// Blocks by type and labels. Each has the bodies that define it, a later one overriding an earlier one.
#[derive(Default)]
struct Layers(BTreeMap<Vec<Name>, (Span, Vec<Body>)>);

impl Layers {
    fn add(&mut self, blocks: Vec<Block>) -> Read<()> {
        let mut seen = Vec::new();
        for block in blocks {
            let key: Vec<_> =
                [block.name].into_iter().chain(block.labels.into_iter().map(|label| label.text)).collect();
            if seen.contains(&key) {
                return invalid(block.span, format!("There is already a block {}.", key.join(".")));
            }
            seen.push(key.clone());
            self.0.entry(key).or_insert((block.span, Vec::new())).1.push(block.body);
        }
        Ok(())
    }

    fn get(&self, key: &[&str]) -> Option<&(Span, Vec<Body>)> {
        self.0.get(&key.iter().map(|&part| Name::from(part)).collect::<Vec<_>>())
    }

    fn merged(&self, kind: &str, (type_name, name): &Address, at: Span) -> Read<(Span, Body)> {
        let Some((span, bodies)) = self.get(&[kind, type_name, name]) else {
            return invalid(at, format!("There is no block {kind} {type_name:?} {name:?}."));
        };
        Ok((*span, bodies[1..].iter().fold(bodies[0].clone(), |below, above| below.overridden_by(above))))
    }
}

struct Reader<'a> {
    blocks: Layers,
    evaluate: Evaluate<'a>,
    key_providers: BTreeMap<Address, Arc<KeyProvider>>,
}

impl Encryption {
    /// `bodies` are the block's, its overrides' and the environment's, in that order.
    pub fn read(bodies: &[Body], evaluate: Evaluate) -> Read<Self> {
        let kinds = [("key_provider", 2), ("method", 2), ("state", 0), ("plan", 0), ("remote_state_data_sources", 0)];
        let mut reader = Reader { blocks: Layers::default(), evaluate, key_providers: BTreeMap::new() };
        for body in bodies {
            reader.blocks.add(content(body, Some(&[]), &kinds)?.blocks)?;
        }
        let cipher = |methods: Vec<_>| (!methods.is_empty()).then(|| Arc::new(Methods(methods)) as Arc<dyn Cipher>);
        Ok(Self {
            state: cipher(reader.enforceable("state")?),
            plan: cipher(reader.enforceable("plan")?),
            remote_states: cipher(reader.remote_states()?),
        })
    }
}

impl Reader<'_> {
    fn enforceable(&mut self, name: &str) -> Read<Vec<Method>> {
        let Some((span, bodies)) = self.blocks.get(&[name]).cloned() else { return Ok(Vec::new()) };
        let methods = self.target(span, &bodies, &["method", "enforced"])?;
        // The environment can't turn off what the configuration enforces.
        for body in &bodies {
            let Some(enforced) = content(body, None, &[("fallback", 0)])?.attribute("enforced").cloned() else {
                continue;
            };
            let on = self.value(&enforced.expr, &Type::Bool)?.as_bool() == Some(true);
            if on && methods.iter().any(|method| matches!(method, Method::Unencrypted)) {
                return invalid(
                    enforced.span(),
                    format!("Encryption of the {name} is enforced, so no method may be \"unencrypted\"."),
                );
            }
        }
        Ok(methods)
    }

    /// A method and its fallbacks.
    fn target(&mut self, span: Span, bodies: &[Body], arguments: &[&str]) -> Read<Vec<Method>> {
        let (mut method, mut fallback) = (None, None);
        for body in bodies {
            let content = content(body, Some(arguments), &[("fallback", 0)])?;
            if let Some(second) = content.blocks.get(1) {
                return invalid(second.span, "There can be only one fallback here. Put the next one inside it.");
            }
            method = content.attribute("method").map(|method| method.expr.clone()).or(method);
            fallback = content.blocks.into_iter().next().or(fallback);
        }
        let Some(method) = method else {
            return invalid(span, "This block needs a \"method\", here or in TF_ENCRYPTION.");
        };
        let mut methods = vec![self.method(&method)?];
        if let Some(fallback) = fallback {
            methods.extend(self.target(fallback.span, &[fallback.body], &["method"])?);
        }
        Ok(methods)
    }

    /// A provider isn't told which data source it is reading, so each may use the methods of all.
    fn remote_states(&mut self) -> Read<Vec<Method>> {
        let mut targets = Layers::default();
        for body in self.blocks.get(&["remote_state_data_sources"]).iter().flat_map(|(_, bodies)| bodies) {
            targets.add(content(body, Some(&[]), &[("default", 0), ("remote_state_data_source", 1)])?.blocks)?;
        }
        let mut methods = Vec::new();
        for (span, bodies) in targets.0.values() {
            methods.extend(self.target(*span, bodies, &["method"])?);
        }
        if !methods.is_empty() && targets.get(&["default"]).is_none() {
            methods.push(Method::Unencrypted);
        }
        Ok(methods)
    }

    fn method(&mut self, reference: &Expr) -> Read<Method> {
        let address = address(reference, "method")?;
        let (span, body) = self.blocks.merged("method", &address, reference.span)?;
        match &*address.0 {
            "unencrypted" => content(&body, Some(&[]), &[]).map(|_| Method::Unencrypted),
            "aes_gcm" => {
                let content = content(&body, Some(&["keys", "aad"]), &[])?;
                let Some(keys) = content.attribute("keys") else { return invalid(span, "This method needs \"keys\".") };
                let aad = content.attribute("aad").map(|aad| self.bytes(&aad.expr)).transpose()?.unwrap_or_default();
                let name = format!("method.aes_gcm.{}", address.1);
                Ok(Method::AesGcm { name, keys: self.key_provider(&keys.expr, 0)?, aad })
            }
            other => invalid(span, format!("The method {other:?} is not supported. These are: aes_gcm, unencrypted.")),
        }
    }

    fn key_provider(&mut self, reference: &Expr, depth: usize) -> Read<Arc<KeyProvider>> {
        let address = address(reference, "key_provider")?;
        if let Some(known) = self.key_providers.get(&address) {
            return Ok(known.clone());
        }
        if depth > LONGEST_CHAIN {
            return invalid(reference.span, "The chain of key providers leads back to itself.");
        }
        let (span, body) = self.blocks.merged("key_provider", &address, reference.span)?;
        let mut content = content(&body, None, &[("endpoints", 0)])?;
        let mut take = |name: &str| content.attributes.extract_if(.., |given| &*given.name == name).last();
        let alias = take("encrypted_metadata_alias").map(|alias| self.value(&alias.expr, &Type::String)).transpose()?;
        let source = match &*address.0 {
            "pbkdf2" => {
                let chain = take("chain").map(|chain| self.key_provider(&chain.expr, depth + 1)).transpose()?;
                Source::pbkdf2(&self.settings(PBKDF2_ARGUMENTS, &content, span)?, chain)
            }
            "aws_kms" => Kms::new(self.settings(kms::ARGUMENTS, &content, span)?).map(Source::Kms),
            other => {
                return invalid(
                    span,
                    format!("The key provider {other:?} is not supported. These are: pbkdf2, aws_kms."),
                );
            }
        };
        let source = source.or_else(|error| invalid(span, error.to_string()))?;
        let name = alias.as_ref().and_then(Value::as_str).filter(|alias| !alias.is_empty()).map(str::to_owned);
        let name = name.unwrap_or_else(|| format!("key_provider.{}.{}", address.0, address.1));
        Ok(self.key_providers.entry(address).or_insert(Arc::new(KeyProvider::new(name, source))).clone())
    }

    fn settings(&self, table: Table, content: &Content, span: Span) -> Read<Settings> {
        let settings = Settings::new(table, self.values(content)?).and_then(Settings::complete);
        settings.or_else(|mistake| {
            invalid(content.attribute(&mistake.argument).map_or(span, |given| given.name_span), mistake.detail)
        })
    }

    /// A nested block counts as an argument that is an object.
    fn values(&self, given: &Content) -> Read<Vec<(Name, Value)>> {
        let attributes = given.attributes.iter().map(|given| Ok((given.name.clone(), (self.evaluate)(&given.expr)?)));
        let object = |block: &Block| Ok(Value::object(self.values(&content(&block.body, None, &[])?)?));
        attributes
            .chain(given.blocks.iter().map(|block| object(block).map(|value| (block.name.clone(), value))))
            .collect()
    }

    fn value(&self, expr: &Expr, ty: &Type) -> Read<Value> {
        convert(&(self.evaluate)(expr)?, ty)
            .or_else(|error| invalid(expr.span, format!("This is unsuitable: {error}.")))
    }

    fn bytes(&self, expr: &Expr) -> Read<Vec<u8>> {
        let list = self.value(expr, &Type::list(Type::Number))?;
        let bytes: Option<_> = list.children().map(|item| u8::try_from(item.as_i64()?).ok()).collect();
        bytes.map_or_else(|| invalid(expr.span, "This must be a list of numbers from 0 to 255."), Ok)
    }
}

fn address(reference: &Expr, kind: &str) -> Read<Address> {
    let name = |step: &Step| match &step.kind {
        StepKind::Attr(name) | StepKind::Str(name) => Some(name.clone()),
        StepKind::Int(_) => None,
    };
    let names = traversal(reference).filter(|found| &*found.root == kind).and_then(|found| match &found.steps[..] {
        [type_name, own] => name(type_name).zip(name(own)),
        _ => None,
    });
    names.map_or_else(|| invalid(reference.span, format!("This must be a reference such as {kind}.TYPE.NAME.")), Ok)
}

/// JSON may write a reference bare or inside `${}`.
fn traversal(expr: &Expr) -> Option<Traversal> {
    match &expr.kind {
        ExprKind::JsonString(JsonString { template: Some(inner), .. }) | ExprKind::TemplateWrap(inner) => {
            traversal(inner)
        }
        _ => expr.as_traversal(),
    }
}
