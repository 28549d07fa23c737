//! A provider's schemas as it sends them, and their conversion to ours.

use std::collections::HashMap;
use std::error::Error;

use bytes::Bytes;
use prost::Message;
use terrane_value::schema::{Attribute, Block, NestedBlock, Nesting};
use terrane_value::{Name, Type, json};

use super::codec;
use super::connection::Connection;
use super::wire::{self, Diagnostic, Protocol, messages};
use crate::{Capabilities, Function, Identity, Kind, Parameter, Problem, Schema, Schemas};

type Decoded<T> = Result<T, Box<dyn Error>>;

const MARKDOWN: i32 = 1;

messages! {
    /// An entry of a protobuf map, with its value left undecoded.
    Named {
        1 name: String = [string],
        2 encoded: Bytes = [bytes = "bytes"],
    }
    SchemasReply {
        1 provider: Option<WireSchema> = [message, optional],
        2 managed: Vec<Named> = [message, repeated],
        3 data: Vec<Named> = [message, repeated],
        5 provider_meta: Option<WireSchema> = [message, optional],
        6 capabilities: Option<WireCapabilities> = [message, optional],
        7 functions: Vec<Named> = [message, repeated],
        8 ephemeral: Vec<Named> = [message, repeated],
    }
    /// The same reply, read only for its problems.
    SchemasOutcome {
        4 diagnostics: Vec<Diagnostic> = [message, repeated],
    }
    IdentitiesReply {
        1 identities: Vec<Named> = [message, repeated],
    }
    IdentitiesOutcome {
        2 diagnostics: Vec<Diagnostic> = [message, repeated],
    }
    WireCapabilities {
        1 plan_destroy: bool = [bool],
        2 schema_call_optional: bool = [bool],
        3 move_state: bool = [bool],
    }
    WireSchema {
        1 version: u64 = [uint64],
        2 block: Option<WireBlock> = [message, optional],
    }
    WireBlock {
        2 attributes: Vec<Bytes> = [bytes = "bytes", repeated],
        3 blocks: Vec<WireNestedBlock> = [message, repeated],
        4 description: String = [string],
        5 description_kind: i32 = [int32],
        6 deprecated: bool = [bool],
    }
    WireNestedBlock {
        1 name: String = [string],
        2 block: Option<WireBlock> = [message, optional],
        3 nesting: i32 = [int32],
        4 min_items: u64 = [uint64],
        5 max_items: u64 = [uint64],
    }
    /// The fields that both protocols share.
    WireAttribute {
        1 name: String = [string],
        2 ty: String = [string],
        3 description: String = [string],
        4 required: bool = [bool],
        5 optional: bool = [bool],
        6 computed: bool = [bool],
        7 sensitive: bool = [bool],
        8 description_kind: i32 = [int32],
        9 deprecated: bool = [bool],
    }
    AttributeV5 {
        10 write_only: bool = [bool],
    }
    AttributeV6 {
        10 nested: Option<WireObject> = [message, optional],
        11 write_only: bool = [bool],
    }
    WireObject {
        1 attributes: Vec<Bytes> = [bytes = "bytes", repeated],
        3 nesting: i32 = [int32],
    }
    WireIdentity {
        1 version: u64 = [uint64],
        2 attributes: Vec<IdentityAttribute> = [message, repeated],
    }
    IdentityAttribute {
        1 name: String = [string],
        2 ty: String = [string],
        3 required: bool = [bool],
        4 optional: bool = [bool],
        5 description: String = [string],
    }
    WireFunction {
        1 parameters: Vec<WireParameter> = [message, repeated],
        2 variadic: Option<WireParameter> = [message, optional],
        3 returns: Option<Returns> = [message, optional],
        4 summary: String = [string],
        5 description: String = [string],
        7 deprecation: String = [string],
    }
    WireParameter {
        1 name: String = [string],
        2 ty: String = [string],
        3 allows_null: bool = [bool],
        4 allows_unknown: bool = [bool],
        5 description: String = [string],
    }
    Returns {
        1 ty: String = [string],
    }
    /// A provider's two replies about its schemas, still encoded. This is also what the cache stores.
    Catalog {
        1 protocol: u64 = [uint64],
        2 schemas: Bytes = [bytes = "bytes"],
        3 identities: Bytes = [bytes = "bytes"],
    }
}

impl Catalog {
    pub async fn fetch(connection: &Connection) -> Result<Self, Problem> {
        // A gRPC server runs its calls concurrently, and neither of these depends on the other.
        let (schemas, identities) = tokio::join!(
            biased;
            connection.call_undecoded(wire::GET_SCHEMA, &()),
            connection.call_if_implemented(wire::GET_IDENTITY_SCHEMAS, &())
        );
        let (schemas, identities) = (schemas?, identities?.unwrap_or_default());
        let unreadable = |error| connection.malformed(format!("its schemas: {error}"));
        let mut diagnostics = SchemasOutcome::decode(schemas.clone()).map_err(unreadable)?.diagnostics;
        diagnostics.extend(IdentitiesOutcome::decode(identities.clone()).map_err(unreadable)?.diagnostics);
        match codec::problems(diagnostics).into_iter().find(Problem::is_error) {
            Some(problem) => Err(problem),
            None => Ok(Self { protocol: connection.protocol as u64, schemas, identities }),
        }
    }

    /// Compares by content, since a provider sends its types in another order each time.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let sorted = |catalog: &Self| {
            let mut reply = SchemasReply::decode(catalog.schemas.clone()).ok()?;
            for entries in [&mut reply.managed, &mut reply.data, &mut reply.ephemeral, &mut reply.functions] {
                entries.sort_by(|a, b| a.name.cmp(&b.name));
            }
            Some(reply)
        };
        sorted(self) == sorted(other)
    }

    pub fn to_schemas(&self) -> Decoded<Schemas> {
        let protocol = Protocol::from_number(self.protocol).ok_or("unknown protocol")?;
        let reply = SchemasReply::decode(self.schemas.clone())?;
        let identities = IdentitiesReply::decode(self.identities.clone())?.identities;
        let mut identities: HashMap<_, _> = identities.into_iter().map(|entry| (entry.name, entry.encoded)).collect();

        let mut schemas = Schemas::default();
        schemas.provider = block(reply.provider.and_then(|schema| schema.block).unwrap_or_default(), protocol, 0)?;
        let meta = reply.provider_meta.and_then(|schema| schema.block);
        schemas.provider_meta = meta.map(|meta| block(meta, protocol, 0)).transpose()?;
        let WireCapabilities { plan_destroy, schema_call_optional, move_state } =
            reply.capabilities.unwrap_or_default();
        schemas.capabilities = Capabilities { plan_destroy, schema_call_optional, move_state };
        for entry in reply.functions {
            schemas.functions.insert(entry.name, function(WireFunction::decode(entry.encoded)?)?);
        }
        for (kind, entries) in
            [(Kind::Managed, reply.managed), (Kind::Data, reply.data), (Kind::Ephemeral, reply.ephemeral)]
        {
            for Named { name, encoded } in entries {
                let identity = if kind == Kind::Managed { identities.remove(&name) } else { None };
                let name = Name::from(name);
                let key = name.clone();
                let decode =
                    move || schema(kind, &name, &encoded, identity.as_ref(), protocol).map_err(|it| it.to_string());
                schemas.insert(kind, key, Box::new(decode));
            }
        }
        Ok(schemas)
    }
}

fn schema(kind: Kind, name: &Name, encoded: &Bytes, identity: Option<&Bytes>, protocol: Protocol) -> Decoded<Schema> {
    let wire = WireSchema::decode(encoded.clone())?;
    let block = block(wire.block.unwrap_or_default(), protocol, 0)?;
    let identity = identity.map(|encoded| self::identity(WireIdentity::decode(encoded.clone())?)).transpose()?;
    Ok(Schema { kind, name: name.clone(), version: wire.version, block, identity })
}

fn block(wire: WireBlock, protocol: Protocol, depth: usize) -> Decoded<Block> {
    let mut block = attributes(wire.attributes, protocol, depth)?;
    for nested in wire.blocks {
        let inner = self::block(nested.block.unwrap_or_default(), protocol, depth + 1)?;
        let limits = (nested.min_items as usize, nested.max_items as usize);
        block = block.block(nested.name, NestedBlock::new(nesting(nested.nesting)?, inner).items(limits.0, limits.1));
    }
    block.description = wire.description;
    block.markdown = wire.description_kind == MARKDOWN;
    block.deprecated = wire.deprecated;
    Ok(block)
}

fn attributes(encoded: Vec<Bytes>, protocol: Protocol, depth: usize) -> Decoded<Block> {
    if depth > terrane_value::MAX_DEPTH / 2 {
        return Err("it is nested too deeply".into());
    }
    let mut block = Block::new();
    for encoded in encoded {
        let wire = WireAttribute::decode(encoded.clone())?;
        let AttributeV6 { nested, write_only } = match protocol {
            Protocol::V5 => AttributeV6 { nested: None, write_only: AttributeV5::decode(encoded)?.write_only },
            Protocol::V6 => AttributeV6::decode(encoded)?,
        };
        let typed = match nested {
            Some(object) => Attribute::new(Type::Dynamic)
                .nest(nesting(object.nesting)?, attributes(object.attributes, protocol, depth + 1)?),
            None => Attribute::new(json::decode_type(&wire.ty).map_err(|error| format!("{}: {error}", wire.name))?),
        };
        let attribute = Attribute {
            required: wire.required,
            optional: wire.optional,
            computed: wire.computed,
            sensitive: wire.sensitive,
            write_only,
            deprecated: wire.deprecated,
            description: wire.description,
            markdown: wire.description_kind == MARKDOWN,
            ..typed
        };
        block = block.attribute(wire.name, attribute);
    }
    Ok(block)
}

fn nesting(number: i32) -> Decoded<Nesting> {
    Ok(match number {
        1 => Nesting::Single,
        2 => Nesting::List,
        3 => Nesting::Set,
        4 => Nesting::Map,
        5 => Nesting::Group,
        _ => return Err(format!("unknown nesting mode {number}").into()),
    })
}

fn identity(wire: WireIdentity) -> Decoded<Identity> {
    let mut block = Block::new();
    for IdentityAttribute { name, ty, required, optional, description } in wire.attributes {
        block = block
            .attribute(name, Attribute { required, optional, description, ..Attribute::new(json::decode_type(&ty)?) });
    }
    Ok(Identity { version: wire.version, block })
}

fn function(wire: WireFunction) -> Decoded<Function> {
    let parameter = |WireParameter { name, ty, allows_null, allows_unknown, description }| -> Decoded<Parameter> {
        Ok(Parameter { name, ty: json::decode_type(&ty)?, allows_null, allows_unknown, description })
    };
    Ok(Function {
        parameters: wire.parameters.into_iter().map(parameter).collect::<Decoded<_>>()?,
        variadic: wire.variadic.map(parameter).transpose()?,
        returns: json::decode_type(&wire.returns.unwrap_or_default().ty)?,
        summary: wire.summary,
        description: wire.description,
        deprecation: wire.deprecation,
    })
}
