//! The `pg` backend: one row for each workspace, locked by an advisory lock on the row's ID.

mod connection;
mod row;

use std::sync::Arc;

use async_trait::async_trait;
use terrane_state::{Backend, Codec, Error, Result, Store};
use tokio::sync::OnceCell;
use tokio_postgres::Client;

use self::connection::{Connector, failure};
use self::row::Row;
use crate::Kind;
use crate::arguments::{Settings, flag, text};
use crate::remote::RemoteStore;

pub const KIND: Kind = Kind {
    name: "pg",
    arguments: &[&[
        text("conn_str").env(&["PG_CONN_STR"]),
        text("schema_name").env(&["PG_SCHEMA_NAME"]),
        text("table_name").env(&["PG_TABLE_NAME"]).tofu(),
        text("index_name").env(&["PG_INDEX_NAME"]).tofu(),
        flag("skip_schema_creation").env(&["PG_SKIP_SCHEMA_CREATION"]),
        flag("skip_table_creation").env(&["PG_SKIP_TABLE_CREATION"]),
        flag("skip_index_creation").env(&["PG_SKIP_INDEX_CREATION"]),
    ]],
    build: |settings| Ok(Arc::new(Postgres(Arc::new(Table::new(settings)?)))),
};

struct Postgres(Arc<Table>);

struct Table {
    connector: Connector,
    /// Quoted, with its schema.
    name: String,
    /// The advisory locks that stand for a row that doesn't exist yet: OpenTofu's, and Terraform's.
    creation_locks: [i64; 2],
    /// For each thing to create: a query for whether it exists, its name, and the statement.
    setup: Vec<(&'static str, String, String)>,
    is_set_up: OnceCell<()>,
}

impl Table {
    fn new(settings: &Settings) -> Result<Self> {
        const SEQUENCE: &str = "public.global_states_id_seq";
        const RELATION: &str = "SELECT to_regclass($1::text) IS NOT NULL";
        let (schema, table) =
            (settings.text_or("schema_name", "terraform_remote_state"), settings.text_or("table_name", "states"));
        let creation_locks = [-i64::from(fnv1(format!("{schema}\0{table}").as_bytes())), -1];
        let [schema, table, index] = [schema, table, settings.text_or("index_name", "states_by_name")]
            .map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
        let name = format!("{schema}.{table}");
        let columns =
            format!("id bigint NOT NULL DEFAULT nextval('{SEQUENCE}') PRIMARY KEY, name text UNIQUE, data text");
        let setup = [
            (
                "skip_schema_creation",
                "SELECT to_regnamespace($1::text) IS NOT NULL",
                schema.clone(),
                format!("CREATE SCHEMA {schema}"),
            ),
            (
                "skip_table_creation",
                RELATION,
                name.clone(),
                format!("CREATE SEQUENCE IF NOT EXISTS {SEQUENCE} AS bigint; CREATE TABLE {name} ({columns})"),
            ),
            (
                "skip_index_creation",
                RELATION,
                format!("{schema}.{index}"),
                format!("CREATE UNIQUE INDEX {index} ON {name} (name)"),
            ),
        ];
        let setup = setup
            .into_iter()
            .filter(|(skip, ..)| !settings.flag(skip))
            .map(|(_, exists, name, create)| (exists, name, create));
        let connector = Connector::new(&settings.text_or("conn_str", ""))?;
        Ok(Self { connector, name, creation_locks, setup: setup.collect(), is_set_up: OnceCell::new() })
    }

    async fn connect(&self) -> Result<Client> {
        let client = self.connector.connect().await?;
        self.is_set_up.get_or_try_init(|| self.set_up(&client)).await?;
        Ok(client)
    }

    /// Looks before it creates, since even `IF NOT EXISTS` needs leave to create.
    async fn set_up(&self, client: &Client) -> Result<()> {
        for (query, name, create) in &self.setup {
            let exists = || async {
                Ok::<_, Error>(client.query_one(*query, &[name]).await.map_err(failure)?.get::<_, bool>(0))
            };
            if !exists().await?
                && let Err(error) = client.batch_execute(create).await
                // Another run may have been quicker.
                && !exists().await?
            {
                return Err(failure(error));
            }
        }
        Ok(())
    }
}

fn fnv1(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0x811c_9dc5, |hash: u32, byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(*byte))
}

#[async_trait]
impl Backend for Postgres {
    async fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let rows =
            self.0.connect().await?.query(&format!("SELECT name FROM {}", self.0.name), &[]).await.map_err(failure)?;
        Ok(Some(rows.iter().filter_map(|row| row.try_get(0).ok()).collect()))
    }

    fn open(&self, workspace: &str, codec: Codec) -> Result<Arc<dyn Store>> {
        let row = Arc::new(Row::new(self.0.clone(), workspace));
        Ok(RemoteStore::open(row.clone(), vec![row], codec))
    }
}
