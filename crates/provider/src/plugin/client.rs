//! The `Provider` trait over a connection to a plugin.

use std::sync::Arc;

use async_trait::async_trait;
use prost::Message;
use terrane_value::{Error, Value};

use super::codec::{self, decode, decode_identity, encode, encode_identity, raw_state};
use super::connection::Connection;
use super::wire::{self, Method};
use crate::{
    Applied, ApplyRequest, FunctionError, ImportKey, Imported, Kind, Lease, MoveRequest, Object, Opened, PlanRequest,
    Planned, Problem, Provider, Reply, Schema, Schemas, Stored,
};

/// terrane handles write-only attributes. It defers work by itself, and does not let providers ask for that.
const CAPABILITIES: Option<wire::ClientCapabilities> = Some(wire::ClientCapabilities { write_only_attributes: true });

pub struct Client {
    pub connection: Connection,
    pub schemas: Arc<Schemas>,
    pub engine_version: String,
}

/// What a reply holds: the provider's own problems, and a result that may fail to decode.
type Parts<T> = (Vec<wire::Diagnostic>, Result<T, Error>);

impl Client {
    /// Builds a request, sends it and takes the reply apart. A failure at any stage becomes a problem.
    async fn exchange<Q: Message, R: Message + Default, T>(
        &self,
        method: Method,
        request: impl FnOnce() -> Result<Q, Problem>,
        take_apart: impl FnOnce(R) -> Parts<T>,
    ) -> Reply<T> {
        let reply = match request() {
            Ok(request) => self.connection.call(method, &request).await,
            Err(problem) => Err(problem),
        };
        let (diagnostics, result) = match reply {
            Ok(reply) => take_apart(reply),
            Err(problem) => return Reply::failed(problem),
        };
        let mut problems = codec::problems(diagnostics);
        let result = result.map_err(|error| {
            problems.push(self.connection.malformed(format!("its reply to {}: {error}", method.name())));
        });
        Reply { result: result.ok(), problems }
    }

    async fn check<Q: Message>(&self, method: Method, request: impl FnOnce() -> Result<Q, Problem>) -> Vec<Problem> {
        self.exchange(method, request, |reply: wire::Diagnostics| (reply.diagnostics, Ok(()))).await.problems
    }

    /// A provider that declares a `provider_meta` block always gets one, if only a null.
    fn meta(&self, meta: Option<&Value>) -> Result<Option<wire::Dynamic>, Problem> {
        let Some(block) = &self.schemas.provider_meta else { return Ok(None) };
        encode(meta.unwrap_or(&Value::null(block.implied_type().clone())), block.implied_type())
    }

    fn imported(&self, asked: &Schema, found: wire::ImportedObject) -> Result<Imported, Error> {
        let type_name = if found.type_name.is_empty() { asked.name.to_string() } else { found.type_name };
        let schema = match self.schemas.get(Kind::Managed, &type_name) {
            _ if type_name == *asked.name => asked,
            Ok(schema) => schema,
            Err(error) => return Err(Error::new(format!("{type_name}: {error}"))),
        };
        Ok(Imported { object: object(schema, found.state, found.private, found.identity)?, type_name })
    }
}

fn configured(schema: &Schema, config: &Value) -> Result<wire::Configured, Problem> {
    Ok(wire::Configured {
        name: schema.name.to_string(),
        config: encode(config, schema.ty())?,
        capabilities: CAPABILITIES,
    })
}

fn leased(schema: &Schema, lease: &Lease) -> Result<wire::Leased, Problem> {
    Ok(wire::Leased { type_name: schema.name.to_string(), private: lease.private.clone() })
}

fn object(
    schema: &Schema,
    state: Option<wire::Dynamic>,
    private: Vec<u8>,
    identity: Option<wire::Identity>,
) -> Result<Object, Error> {
    Ok(Object {
        value: decode(state, schema.ty())?,
        private: private.into(),
        identity: decode_identity(identity, schema)?,
    })
}

/// A deferred reply holds a placeholder, which must not be taken for the truth.
fn undeferred<T>(deferred: Option<()>, result: Result<T, Error>) -> Result<T, Error> {
    deferred.map_or(result, |()| Err(Error::new("it deferred the call, which terrane did not allow")))
}

#[async_trait]
impl Provider for Client {
    fn is_alive(&self) -> bool {
        self.connection.is_alive()
    }

    async fn validate_provider(&self, config: &Value) -> Vec<Problem> {
        let request = || Ok(wire::ValidateProvider { config: encode(config, self.schemas.provider.implied_type())? });
        // Protocol 5 also returns the configuration with defaults filled in. The peers ignore that too.
        let take_apart = |reply: wire::ValueReply| (reply.diagnostics, Ok(()));
        self.exchange(wire::VALIDATE_PROVIDER, request, take_apart).await.problems
    }

    async fn validate(&self, schema: &Schema, config: &Value) -> Vec<Problem> {
        let method = match schema.kind {
            Kind::Managed => wire::VALIDATE_MANAGED,
            Kind::Data => wire::VALIDATE_DATA,
            Kind::Ephemeral => wire::VALIDATE_EPHEMERAL,
        };
        let capabilities = CAPABILITIES.filter(|_| schema.kind == Kind::Managed);
        self.check(method, || Ok(wire::Configured { capabilities, ..configured(schema, config)? })).await
    }

    async fn configure(&self, config: &Value) -> Vec<Problem> {
        let request = || {
            let config = encode(config, self.schemas.provider.implied_type())?;
            Ok(wire::Configured { name: self.engine_version.clone(), config, capabilities: CAPABILITIES })
        };
        self.check(wire::CONFIGURE, request).await
    }

    async fn upgrade_state(&self, schema: &Schema, version: u64, stored: Stored<'_>) -> Reply<Value> {
        let request = || Ok(wire::Upgrade { type_name: schema.name.to_string(), version, stored: raw_state(stored) });
        let take_apart = |reply: wire::ValueReply| (reply.diagnostics, decode(reply.value, schema.ty()));
        self.exchange(wire::UPGRADE_STATE, request, take_apart).await
    }

    async fn upgrade_identity(&self, schema: &Schema, version: u64, stored_json: &str) -> Reply<Value> {
        let stored = raw_state(Stored::Json(stored_json));
        let request = || Ok(wire::Upgrade { type_name: schema.name.to_string(), version, stored });
        self.exchange(wire::UPGRADE_IDENTITY, request, |reply: wire::UpgradeIdentityReply| {
            (reply.diagnostics, decode_identity(reply.identity, schema).map(|identity| identity.unwrap_or(Value::NULL)))
        })
        .await
    }

    async fn read(&self, schema: &Schema, current: &Object, meta: Option<&Value>) -> Reply<Object> {
        let request = || {
            Ok(wire::Read {
                type_name: schema.name.to_string(),
                state: encode(&current.value, schema.ty())?,
                private: current.private.clone(),
                meta: self.meta(meta)?,
                capabilities: CAPABILITIES,
                identity: encode_identity(current.identity.as_ref(), schema)?,
            })
        };
        self.exchange(wire::READ, request, |reply: wire::ReadReply| {
            (reply.diagnostics, undeferred(reply.deferred, object(schema, reply.state, reply.private, reply.identity)))
        })
        .await
    }

    async fn plan(&self, PlanRequest { schema, prior, proposed, config, meta }: PlanRequest<'_>) -> Reply<Planned> {
        let request = || {
            Ok(wire::Plan {
                type_name: schema.name.to_string(),
                prior: encode(&prior.value, schema.ty())?,
                proposed: encode(proposed, schema.ty())?,
                config: encode(config, schema.ty())?,
                private: prior.private.clone(),
                meta: self.meta(meta)?,
                capabilities: CAPABILITIES,
                identity: encode_identity(prior.identity.as_ref(), schema)?,
            })
        };
        self.exchange(wire::PLAN, request, |reply: wire::PlanReply| {
            let requires_replace = reply.requires_replace.into_iter().map(codec::path).collect();
            let object = undeferred(reply.deferred, object(schema, reply.state, reply.private, reply.identity));
            (reply.diagnostics, object.map(|object| Planned { object, requires_replace, legacy: reply.legacy }))
        })
        .await
    }

    async fn apply(&self, ApplyRequest { schema, prior, planned, config, meta }: ApplyRequest<'_>) -> Reply<Applied> {
        let request = || {
            Ok(wire::Apply {
                type_name: schema.name.to_string(),
                prior: encode(prior, schema.ty())?,
                planned: encode(&planned.value, schema.ty())?,
                config: encode(config, schema.ty())?,
                private: planned.private.clone(),
                meta: self.meta(meta)?,
                identity: encode_identity(planned.identity.as_ref(), schema)?,
            })
        };
        let mut bad_identity = None;
        let take_apart = |reply: wire::ApplyReply| {
            // The object exists by now, so a bad identity must not cost us its state.
            let identity = decode_identity(reply.identity, schema).map_err(|error| bad_identity = Some(error));
            let object = object(schema, reply.state, reply.private, None);
            let object = object.map(|object| Object { identity: identity.unwrap_or_default(), ..object });
            (reply.diagnostics, object.map(|object| Applied { object, legacy: reply.legacy }))
        };
        let mut reply = self.exchange(wire::APPLY, request, take_apart).await;
        let problem = |error| self.connection.malformed(format!("the identity that it returned: {error}"));
        reply.problems.extend(bad_identity.map(problem));
        reply
    }

    async fn import(&self, schema: &Schema, key: ImportKey<'_>) -> Reply<Vec<Imported>> {
        let request = || {
            let (id, identity) = match key {
                ImportKey::Id(id) => (id.to_owned(), None),
                ImportKey::Identity(identity) => (String::new(), encode_identity(Some(identity), schema)?),
            };
            Ok(wire::Import { type_name: schema.name.to_string(), id, capabilities: CAPABILITIES, identity })
        };
        self.exchange(wire::IMPORT, request, |reply: wire::ImportReply| {
            let objects = reply.objects.into_iter().map(|found| self.imported(schema, found)).collect();
            (reply.diagnostics, undeferred(reply.deferred, objects))
        })
        .await
    }

    async fn move_state(&self, moved: MoveRequest<'_>) -> Reply<Object> {
        let request = || {
            Ok(wire::Move {
                source_provider: moved.source_provider.to_owned(),
                source_type: moved.source_type.to_owned(),
                source_version: moved.source_version,
                state: raw_state(moved.state),
                target_type: moved.target.name.to_string(),
                private: moved.private.to_vec(),
                identity: moved.identity.and_then(|(_, json)| raw_state(Stored::Json(json))),
                identity_version: moved.identity.map_or(0, |(version, _)| version),
            })
        };
        self.exchange(wire::MOVE, request, |reply: wire::MoveReply| {
            (reply.diagnostics, object(moved.target, reply.state, reply.private, reply.identity))
        })
        .await
    }

    async fn read_data(&self, schema: &Schema, config: &Value, meta: Option<&Value>) -> Reply<Value> {
        let request = || {
            let wire::Configured { name, config, capabilities } = configured(schema, config)?;
            Ok(wire::ReadData { type_name: name, config, meta: self.meta(meta)?, capabilities })
        };
        self.exchange(wire::READ_DATA, request, |reply: wire::ValueReply| {
            (reply.diagnostics, undeferred(reply.deferred, decode(reply.value, schema.ty())))
        })
        .await
    }

    async fn open_ephemeral(&self, schema: &Schema, config: &Value) -> Reply<Opened> {
        let take_apart = |reply: wire::OpenReply| {
            let lease = codec::lease(reply.private, reply.renew_at);
            let value = undeferred(reply.deferred, decode(reply.value, schema.ty()));
            (reply.diagnostics, value.map(|value| Opened { value, lease }))
        };
        self.exchange(wire::OPEN, || configured(schema, config), take_apart).await
    }

    async fn renew_ephemeral(&self, schema: &Schema, lease: &Lease) -> Reply<Lease> {
        let take_apart = |reply: wire::RenewReply| (reply.diagnostics, Ok(codec::lease(reply.private, reply.renew_at)));
        self.exchange(wire::RENEW, || leased(schema, lease), take_apart).await
    }

    async fn close_ephemeral(&self, schema: &Schema, lease: &Lease) -> Vec<Problem> {
        self.check(wire::CLOSE, || leased(schema, lease)).await
    }

    async fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        let failed = |message: String| FunctionError { message, argument: None };
        let function =
            self.schemas.functions.get(name).ok_or_else(|| failed(format!("there is no function {name:?}")))?;
        let request = || {
            let encoded = arguments.iter().enumerate().map(|(position, argument)| {
                let ty = function.parameter(position).map_or(argument.ty(), |parameter| &parameter.ty);
                Ok(encode(argument, ty)?.unwrap_or_default())
            });
            Ok(wire::CallFunction { name: name.to_owned(), arguments: encoded.collect::<Result<_, Problem>>()? })
        };
        let take_apart = |reply: wire::CallFunctionReply| match reply.error {
            Some(wire::FunctionError { text, argument }) => {
                let argument =
                    argument.map(|position| position as usize).filter(|position| *position < arguments.len());
                (Vec::new(), Ok(Err(FunctionError { message: text, argument })))
            }
            None => (Vec::new(), decode(reply.result, &function.returns).map(Ok)),
        };
        let reply = self.exchange(wire::CALL_FUNCTION, request, take_apart).await;
        reply.result.unwrap_or_else(|| Err(failed(reply.problems.into_iter().map(|problem| problem.detail).collect())))
    }
}
