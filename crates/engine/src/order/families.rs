//! Which resource types can stand for the same remote object, and which attributes name that object.
//!
//! A pattern is a type name with at most one `*`. A mistake towards "may be the same" only costs concurrency.

/// A type that matches the first pattern is of the family that the second gives, with the same text for `*`.
const ALIASES: &[(&str, &str)] = &[
    ("aws_alb*", "aws_lb*"),
    ("aws_default_*", "aws_*"),
    ("aws_s3_bucket_object", "aws_s3_object"),
    ("aws_s3_object_copy", "aws_s3_object"),
    ("aws_vpc_security_group_*_rule", "aws_security_group_rule"),
    ("aws_iam_*_policy_attachment", "aws_iam_policy_attachment"),
    ("azurerm_linux_*", "azurerm_*"),
    ("azurerm_windows_*", "azurerm_*"),
    ("azurerm_app_service", "azurerm_web_app"),
    ("azurerm_app_service_plan", "azurerm_service_plan"),
    ("azurerm_sql_*", "azurerm_mssql_*"),
    ("cloudflare_record", "cloudflare_dns_record"),
    ("google_*_iam_member", "google_*_iam"),
    ("google_*_iam_binding", "google_*_iam"),
    ("google_*_iam_policy", "google_*_iam"),
    ("google_compute_instance_from_*", "google_compute_instance"),
    ("google_cloud_run_v2_*", "google_cloud_run_*"),
    ("local_sensitive_file", "local_file"),
    ("oci_core_default_*", "oci_core_*"),
    ("vault_kv_secret*", "vault_generic_secret"),
];

/// Families whose objects exist only in state, so that every create makes a different one.
const ALWAYS_NEW: &[&str] = &["terraform_data", "null_resource", "random_*", "time_*", "tls_*"];

/// The attributes that name an object, where that is not just `name`. A dot leads into a nested block.
const NAMING: &[(&str, &[&str])] = &[
    ("archive_file", &["output_path"]),
    ("local_file", &["filename"]),
    ("aws_cloudwatch_metric_alarm", &["alarm_name"]),
    ("aws_db_instance", &["identifier"]),
    ("aws_eks_node_group", &["cluster_name", "node_group_name"]),
    ("aws_elasticache_cluster", &["cluster_id"]),
    ("aws_iam_policy_attachment", &["policy_arn"]),
    ("aws_key_pair", &["key_name"]),
    ("aws_lambda_function", &["function_name"]),
    ("aws_rds_cluster", &["cluster_identifier"]),
    ("aws_route", &["route_table_id", "destination_cidr_block"]),
    ("aws_s3_bucket*", &["bucket"]),
    ("aws_s3_object", &["bucket", "key"]),
    ("consul_*", &["name", "path"]),
    ("github_repository_file", &["repository", "file"]),
    ("github_actions_*", &["secret_name", "variable_name"]),
    ("google_bigquery_dataset", &["dataset_id"]),
    ("google_bigquery_table", &["dataset_id", "table_id"]),
    ("google_project", &["project_id"]),
    ("google_project_service", &["service"]),
    ("google_secret_manager_secret", &["secret_id"]),
    ("google_service_account", &["account_id"]),
    ("kubernetes_*", &["metadata.name", "metadata.namespace"]),
    ("vault_generic_secret", &[]),
];

/// Attributes that say where a name applies. They are often spelled in several ways for one place, so a difference
/// here only withdraws the certainty that two objects are the same.
pub(super) const PLACES: &[&str] = &["namespace", "partition", "project", "region", "resource_group_name", "zone"];

pub(super) fn family(type_name: &str) -> String {
    let plain = without_version(type_name);
    let aliased = ALIASES.iter().find_map(|(pattern, family)| Some(family.replace('*', capture(pattern, plain)?)));
    aliased.unwrap_or_else(|| plain.to_string())
}

pub(super) fn is_always_new(family: &str) -> bool {
    ALWAYS_NEW.iter().any(|pattern| capture(pattern, family).is_some())
}

pub(super) fn naming_attributes(family: &str) -> &'static [&'static str] {
    NAMING.iter().find(|(pattern, _)| capture(pattern, family).is_some()).map_or(&["name"], |(_, names)| names)
}

/// Drops an ending such as `_v1` or `_v2beta2`.
fn without_version(type_name: &str) -> &str {
    match type_name.rsplit_once("_v") {
        Some((plain, version)) if version.starts_with(|c: char| c.is_ascii_digit()) && !version.contains('_') => plain,
        _ => type_name,
    }
}

/// What `*` stands for, if `name` matches.
fn capture<'a>(pattern: &str, name: &'a str) -> Option<&'a str> {
    match pattern.split_once('*') {
        Some((before, after)) => name.strip_circumfix(before, after),
        None => (pattern == name).then_some(""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_and_versions_share_a_family() {
        for (one, other) in [
            ("aws_alb_listener", "aws_lb_listener"),
            ("kubernetes_config_map_v1", "kubernetes_config_map"),
            ("google_project_iam_member", "google_project_iam_binding"),
            ("local_sensitive_file", "local_file"),
        ] {
            assert_eq!(family(one), family(other));
        }
        assert_ne!(family("aws_vpc"), family("aws_vpn_gateway"));
        assert_eq!(family("openstack_compute_volume"), "openstack_compute_volume");
    }
}
