//! The `azurerm` backend.

mod blob;
mod container;
mod identity;

use std::sync::Arc;

use async_trait::async_trait;
use terrane_state::{Backend, Codec, DEFAULT_WORKSPACE, Result, Store};

use self::blob::Blob;
use self::container::Container;
use crate::Kind;
use crate::arguments::{flag, number, text};
use crate::remote::RemoteStore;

const NO_CERTIFICATES: &str = "Sign in with OIDC, a managed identity, a client secret or the Azure CLI.";

pub const KIND: Kind = Kind {
    name: "azurerm",
    arguments: &[&[
        text("storage_account_name").required(),
        text("container_name").required(),
        text("key").required(),
        flag("snapshot").env(&["ARM_SNAPSHOT"]),
        number("timeout_seconds").env(&["ARM_TIMEOUT_SECONDS"]).tofu(),
        text("environment").env(&["ARM_ENVIRONMENT"]),
        text("metadata_host").env(&["ARM_METADATA_HOST", "ARM_METADATA_HOSTNAME"]),
        text("endpoint").refused("Use \"environment\" or \"metadata_host\"."),
        flag("lookup_blob_endpoint").terraform().refused("The account must be at ACCOUNT.blob.SUFFIX."),
        text("access_key").env(&["ARM_ACCESS_KEY"]),
        text("sas_token").env(&["ARM_SAS_TOKEN"]),
        flag("use_azuread_auth").env(&["ARM_USE_AZUREAD"]),
        text("resource_group_name"),
        text("subscription_id").env(&["ARM_SUBSCRIPTION_ID"]),
        text("tenant_id").env(&["ARM_TENANT_ID"]),
        text("client_id").env(&["ARM_CLIENT_ID"]),
        text("client_id_file_path").env(&["ARM_CLIENT_ID_FILE_PATH"]),
        text("client_secret").env(&["ARM_CLIENT_SECRET"]),
        text("client_secret_file_path").env(&["ARM_CLIENT_SECRET_FILE_PATH"]),
        text("client_certificate").env(&["ARM_CLIENT_CERTIFICATE"]).refused(NO_CERTIFICATES),
        text("client_certificate_path").env(&["ARM_CLIENT_CERTIFICATE_PATH"]).refused(NO_CERTIFICATES),
        text("client_certificate_password").refused(NO_CERTIFICATES),
        flag("use_oidc").env(&["ARM_USE_OIDC"]),
        text("oidc_token").env(&["ARM_OIDC_TOKEN"]),
        text("oidc_token_file_path").env(&["ARM_OIDC_TOKEN_FILE_PATH"]),
        text("oidc_request_url").env(&[
            "ARM_OIDC_REQUEST_URL",
            "ACTIONS_ID_TOKEN_REQUEST_URL",
            "SYSTEM_OIDCREQUESTURI",
        ]),
        text("oidc_request_token").env(&[
            "ARM_OIDC_REQUEST_TOKEN",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
            "SYSTEM_ACCESSTOKEN",
        ]),
        text("ado_pipeline_service_connection_id")
            .env(&["ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"])
            .terraform(),
        flag("use_msi").env(&["ARM_USE_MSI"]),
        text("msi_endpoint").env(&["ARM_MSI_ENDPOINT"]),
        flag("use_aks_workload_identity").env(&["ARM_USE_AKS_WORKLOAD_IDENTITY"]),
        flag("use_cli").env(&["ARM_USE_CLI"]),
    ]],
    build: |settings| {
        Ok(Arc::new(Azure { container: Arc::new(Container::new(settings)?), key: settings.text_or("key", "") }))
    },
};

struct Azure {
    container: Arc<Container>,
    key: String,
}

impl Azure {
    fn prefix(&self) -> String {
        format!("{}env:", self.key)
    }
}

#[async_trait]
impl Backend for Azure {
    async fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let prefix = self.prefix();
        let blobs = self.container.list(&prefix, None).await?;
        let names = blobs.iter().filter_map(|blob| blob.name.strip_prefix(&prefix)).filter(|name| !name.contains('/'));
        Ok(Some(names.map(str::to_owned).collect()))
    }

    fn open(&self, workspace: &str, codec: Codec) -> Result<Arc<dyn Store>> {
        let name = if workspace == DEFAULT_WORKSPACE { self.key.clone() } else { self.prefix() + workspace };
        let blob = Arc::new(Blob::new(self.container.clone(), name));
        Ok(RemoteStore::open(blob.clone(), vec![blob], codec))
    }
}
