//! The messages of plugin protocols 5 and 6, written from their field numbers.
//!
//! The two versions differ only in method names and in two fields of a schema attribute. Messages with the same
//! layout share one type here, and fields that terrane does not use are left out.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::{Message, Oneof};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    V5 = 5,
    V6 = 6,
}

impl Protocol {
    pub fn from_number(number: u64) -> Option<Self> {
        [Self::V5, Self::V6].into_iter().find(|protocol| *protocol as u64 == number)
    }
}

/// A method's name in protocols 5 and 6.
#[derive(Clone, Copy)]
pub struct Method([&'static str; 2]);

impl Method {
    pub fn path(self, protocol: Protocol) -> &'static str {
        self.0[usize::from(protocol == Protocol::V6)]
    }

    pub fn name(self) -> &'static str {
        self.path(Protocol::V6).rsplit('/').next().unwrap_or_default()
    }
}

macro_rules! method {
    ($both:literal) => {
        method!($both, $both)
    };
    ($v5:literal, $v6:literal) => {
        Method([concat!("/tfplugin5.Provider/", $v5), concat!("/tfplugin6.Provider/", $v6)])
    };
}

pub const GET_SCHEMA: Method = method!("GetSchema", "GetProviderSchema");
pub const GET_IDENTITY_SCHEMAS: Method = method!("GetResourceIdentitySchemas");
pub const VALIDATE_PROVIDER: Method = method!("PrepareProviderConfig", "ValidateProviderConfig");
pub const VALIDATE_MANAGED: Method = method!("ValidateResourceTypeConfig", "ValidateResourceConfig");
pub const VALIDATE_DATA: Method = method!("ValidateDataSourceConfig", "ValidateDataResourceConfig");
pub const VALIDATE_EPHEMERAL: Method = method!("ValidateEphemeralResourceConfig");
pub const CONFIGURE: Method = method!("Configure", "ConfigureProvider");
pub const UPGRADE_STATE: Method = method!("UpgradeResourceState");
pub const UPGRADE_IDENTITY: Method = method!("UpgradeResourceIdentity");
pub const READ: Method = method!("ReadResource");
pub const PLAN: Method = method!("PlanResourceChange");
pub const APPLY: Method = method!("ApplyResourceChange");
pub const IMPORT: Method = method!("ImportResourceState");
pub const MOVE: Method = method!("MoveResourceState");
pub const READ_DATA: Method = method!("ReadDataSource");
pub const OPEN: Method = method!("OpenEphemeralResource");
pub const RENEW: Method = method!("RenewEphemeralResource");
pub const CLOSE: Method = method!("CloseEphemeralResource");
pub const CALL_FUNCTION: Method = method!("CallFunction");

/// Declares messages, one field to a line: its number, name, Rust type and protobuf type.
macro_rules! messages {
    ($($(#[$doc:meta])* $name:ident { $($tag:literal $field:ident: $ty:ty = [$($kind:tt)*],)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, PartialEq, prost::Message)]
        pub struct $name {
            $(#[prost($($kind)*, tag = $tag)] pub $field: $ty,)*
        }
    )*};
}
pub(super) use messages;

pub const WARNING: i32 = 2;

#[derive(Clone, PartialEq, Message)]
pub struct Step {
    #[prost(oneof = "Selector", tags = "1, 2, 3")]
    pub selector: Option<Selector>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Selector {
    #[prost(string, tag = 1)]
    Attribute(String),
    #[prost(string, tag = 2)]
    Key(String),
    #[prost(int64, tag = 3)]
    Index(i64),
}

messages! {
    Dynamic {
        1 msgpack: Bytes = [bytes = "bytes"],
        2 json: Bytes = [bytes = "bytes"],
    }
    Identity {
        1 data: Option<Dynamic> = [message, optional],
    }
    RawState {
        1 json: Vec<u8> = [bytes = "vec"],
        2 flatmap: BTreeMap<String, String> = [btree_map = "string, string"],
    }
    AttributePath {
        1 steps: Vec<Step> = [message, repeated],
    }
    /// The texts are bytes so that a stray byte from a cloud's error page cannot cost us the state in the same reply.
    Diagnostic {
        1 severity: i32 = [int32],
        2 summary: Bytes = [bytes = "bytes"],
        3 detail: Bytes = [bytes = "bytes"],
        4 path: Option<AttributePath> = [message, optional],
    }
    ClientCapabilities {
        2 write_only_attributes: bool = [bool],
    }
    Timestamp {
        1 seconds: i64 = [int64],
        2 nanos: i32 = [int32],
    }
    Diagnostics {
        1 diagnostics: Vec<Diagnostic> = [message, repeated],
    }
    /// The reply to validating the provider, upgrading state and reading data.
    ValueReply {
        1 value: Option<Dynamic> = [message, optional],
        2 diagnostics: Vec<Diagnostic> = [message, repeated],
        3 deferred: Option<()> = [message, optional],
    }
    ValidateProvider {
        1 config: Option<Dynamic> = [message, optional],
    }
    /// The request to validate any kind of resource, to open an ephemeral one, and to configure the provider.
    Configured {
        1 name: String = [string],
        2 config: Option<Dynamic> = [message, optional],
        3 capabilities: Option<ClientCapabilities> = [message, optional],
    }
    Upgrade {
        1 type_name: String = [string],
        2 version: u64 = [uint64],
        3 stored: Option<RawState> = [message, optional],
    }
    UpgradeIdentityReply {
        1 identity: Option<Identity> = [message, optional],
        2 diagnostics: Vec<Diagnostic> = [message, repeated],
    }
    Read {
        1 type_name: String = [string],
        2 state: Option<Dynamic> = [message, optional],
        3 private: Bytes = [bytes = "bytes"],
        4 meta: Option<Dynamic> = [message, optional],
        5 capabilities: Option<ClientCapabilities> = [message, optional],
        6 identity: Option<Identity> = [message, optional],
    }
    ReadReply {
        1 state: Option<Dynamic> = [message, optional],
        2 diagnostics: Vec<Diagnostic> = [message, repeated],
        3 private: Vec<u8> = [bytes = "vec"],
        4 deferred: Option<()> = [message, optional],
        5 identity: Option<Identity> = [message, optional],
    }
    Plan {
        1 type_name: String = [string],
        2 prior: Option<Dynamic> = [message, optional],
        3 proposed: Option<Dynamic> = [message, optional],
        4 config: Option<Dynamic> = [message, optional],
        5 private: Bytes = [bytes = "bytes"],
        6 meta: Option<Dynamic> = [message, optional],
        7 capabilities: Option<ClientCapabilities> = [message, optional],
        8 identity: Option<Identity> = [message, optional],
    }
    PlanReply {
        1 state: Option<Dynamic> = [message, optional],
        2 requires_replace: Vec<AttributePath> = [message, repeated],
        3 private: Vec<u8> = [bytes = "vec"],
        4 diagnostics: Vec<Diagnostic> = [message, repeated],
        5 legacy: bool = [bool],
        6 deferred: Option<()> = [message, optional],
        7 identity: Option<Identity> = [message, optional],
    }
    Apply {
        1 type_name: String = [string],
        2 prior: Option<Dynamic> = [message, optional],
        3 planned: Option<Dynamic> = [message, optional],
        4 config: Option<Dynamic> = [message, optional],
        5 private: Bytes = [bytes = "bytes"],
        6 meta: Option<Dynamic> = [message, optional],
        7 identity: Option<Identity> = [message, optional],
    }
    ApplyReply {
        1 state: Option<Dynamic> = [message, optional],
        2 private: Vec<u8> = [bytes = "vec"],
        3 diagnostics: Vec<Diagnostic> = [message, repeated],
        4 legacy: bool = [bool],
        5 identity: Option<Identity> = [message, optional],
    }
    Import {
        1 type_name: String = [string],
        2 id: String = [string],
        3 capabilities: Option<ClientCapabilities> = [message, optional],
        4 identity: Option<Identity> = [message, optional],
    }
    ImportedObject {
        1 type_name: String = [string],
        2 state: Option<Dynamic> = [message, optional],
        3 private: Vec<u8> = [bytes = "vec"],
        4 identity: Option<Identity> = [message, optional],
    }
    ImportReply {
        1 objects: Vec<ImportedObject> = [message, repeated],
        2 diagnostics: Vec<Diagnostic> = [message, repeated],
        3 deferred: Option<()> = [message, optional],
    }
    Move {
        1 source_provider: String = [string],
        2 source_type: String = [string],
        3 source_version: u64 = [uint64],
        4 state: Option<RawState> = [message, optional],
        5 target_type: String = [string],
        6 private: Vec<u8> = [bytes = "vec"],
        7 identity: Option<RawState> = [message, optional],
        8 identity_version: u64 = [uint64],
    }
    MoveReply {
        1 state: Option<Dynamic> = [message, optional],
        2 diagnostics: Vec<Diagnostic> = [message, repeated],
        3 private: Vec<u8> = [bytes = "vec"],
        4 identity: Option<Identity> = [message, optional],
    }
    ReadData {
        1 type_name: String = [string],
        2 config: Option<Dynamic> = [message, optional],
        3 meta: Option<Dynamic> = [message, optional],
        4 capabilities: Option<ClientCapabilities> = [message, optional],
    }
    OpenReply {
        1 diagnostics: Vec<Diagnostic> = [message, repeated],
        2 renew_at: Option<Timestamp> = [message, optional],
        3 value: Option<Dynamic> = [message, optional],
        4 private: Vec<u8> = [bytes = "vec"],
        5 deferred: Option<()> = [message, optional],
    }
    /// The request to renew or close an ephemeral resource.
    Leased {
        1 type_name: String = [string],
        2 private: Bytes = [bytes = "bytes"],
    }
    RenewReply {
        1 diagnostics: Vec<Diagnostic> = [message, repeated],
        2 renew_at: Option<Timestamp> = [message, optional],
        3 private: Vec<u8> = [bytes = "vec"],
    }
    CallFunction {
        1 name: String = [string],
        2 arguments: Vec<Dynamic> = [message, repeated],
    }
    FunctionError {
        1 text: String = [string],
        2 argument: Option<u64> = [uint64, optional],
    }
    CallFunctionReply {
        1 result: Option<Dynamic> = [message, optional],
        2 error: Option<FunctionError> = [message, optional],
    }
    /// A piece of what the plugin's own code printed.
    Printed {
        2 data: Bytes = [bytes = "bytes"],
    }
}
