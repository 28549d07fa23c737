//! The arguments for signing in to AWS, which the backend and the key provider share.

use crate::arguments::{Argument, Shape, argument, flag, number, text};

const ROLE: &[Argument] = &[
    text("role_arn").required(),
    text("duration"),
    text("external_id"),
    text("policy"),
    argument("policy_arns", Shape::Set),
    text("session_name"),
    text("source_identity").terraform(),
    argument("tags", Shape::Map),
    argument("transitive_tag_keys", Shape::Set),
];

const WEB_IDENTITY: &[Argument] = &[
    text("role_arn").required().env(&["AWS_ROLE_ARN"]),
    text("duration"),
    text("policy"),
    argument("policy_arns", Shape::Set),
    text("session_name").env(&["AWS_ROLE_SESSION_NAME"]),
    text("web_identity_token").env(&["AWS_WEB_IDENTITY_TOKEN"]),
    text("web_identity_token_file").env(&["AWS_WEB_IDENTITY_TOKEN_FILE"]),
];

const ENDPOINTS: &[Argument] = &[
    text("dynamodb"),
    text("iam"),
    text("s3"),
    text("sso").terraform().refused("Set AWS_ENDPOINT_URL_SSO instead."),
    text("sts"),
];

pub const SIGN_IN: &[Argument] = &[
    text("region").required().env(&["AWS_REGION", "AWS_DEFAULT_REGION"]),
    text("access_key"),
    text("secret_key"),
    text("token"),
    text("profile"),
    argument("shared_config_files", Shape::Set).env(&["AWS_SHARED_CONFIG_FILE"]),
    argument("shared_credentials_files", Shape::Set),
    text("shared_credentials_file"),
    argument("assume_role", Shape::Object(ROLE)),
    argument("assume_role_with_web_identity", Shape::Object(WEB_IDENTITY)),
    argument("allowed_account_ids", Shape::Set),
    argument("forbidden_account_ids", Shape::Set),
    // The older spelling of `assume_role`.
    text("role_arn").tofu(),
    text("session_name").tofu(),
    text("external_id").tofu(),
    number("assume_role_duration_seconds").tofu(),
    text("assume_role_policy").tofu(),
    argument("assume_role_policy_arns", Shape::Set).tofu(),
    argument("assume_role_tags", Shape::Map).tofu(),
    argument("assume_role_transitive_tag_keys", Shape::Set).tofu(),
    argument("endpoints", Shape::Object(ENDPOINTS)),
    text("endpoint"),
    text("dynamodb_endpoint"),
    text("sts_endpoint"),
    text("sts_region"),
    flag("use_dualstack_endpoint"),
    flag("use_fips_endpoint"),
    text("ec2_metadata_service_endpoint"),
    text("ec2_metadata_service_endpoint_mode"),
    flag("skip_metadata_api_check"),
    text("custom_ca_bundle").env(&["AWS_CA_BUNDLE"]),
    flag("insecure"),
    text("http_proxy"),
    text("https_proxy"),
    text("no_proxy"),
    number("max_retries"),
    text("retry_mode"),
    // These concern calls that we never make, so each holds however it is set.
    text("iam_endpoint"),
    flag("skip_credentials_validation"),
    flag("skip_region_validation"),
    flag("skip_requesting_account_id"),
];
