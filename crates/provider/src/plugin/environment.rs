//! The environment that a plugin starts in: ours, plus what the handshake needs and what makes it faster.

use std::process::Command;
use std::sync::LazyLock;

/// Tells a plugin that an engine started it, and not a person. It is the same for every provider.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// Left to themselves, the SDKs write trace logs for the engine to discard, which costs half of a small call.
const LOG_SWITCHES: [&str; 7] = [
    "TF_LOG_SDK",
    "TF_LOG_SDK_PROTO",
    "TF_LOG_SDK_FRAMEWORK",
    "TF_LOG_SDK_HELPER_SCHEMA",
    "TF_LOG_SDK_MUX",
    "TF_LOG_PROVIDER",
    // The name of a provider that does not tell its SDK its own address.
    "TF_LOG_PROVIDER_PROVIDER",
];

static AVAILABLE_MEMORY: LazyLock<Option<u64>> = LazyLock::new(available_memory);

pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

pub fn prepare(command: &mut Command, provider_name: &str, certificate: Option<&str>, logs_wanted: bool) {
    command.env("TF_PLUGIN_MAGIC_COOKIE", COOKIE).env("PLUGIN_PROTOCOL_VERSIONS", "6,5");
    command.env("PLUGIN_MIN_PORT", "10000").env("PLUGIN_MAX_PORT", "25000").env_remove("PLUGIN_MULTIPLEX_GRPC");
    match certificate {
        Some(pem) => command.env("PLUGIN_CLIENT_CERT", pem),
        None => command.env_remove("PLUGIN_CLIENT_CERT"),
    };
    if !logs_wanted {
        command.envs(LOG_SWITCHES.map(|switch| (switch, "off")));
        command.env(format!("TF_LOG_PROVIDER_{}", provider_name.to_uppercase().replace('-', "_")), "off");
    }
    if !is_set("GOGC") && !is_set("GOMEMLIMIT") {
        // The heap may grow to five times what is live, but not into memory that isn't there. At Go's default of
        // twice, a provider that needs more than this limit would not have fitted at all.
        command.env("GOGC", "400").envs(AVAILABLE_MEMORY.map(|bytes| ("GOMEMLIMIT", (bytes / 2).to_string())));
    }
}

/// The machine's memory in bytes, or the container's if that is less.
#[cfg(target_os = "linux")]
fn available_memory() -> Option<u64> {
    let machine = rustix::system::sysinfo();
    // One for each version of control groups. Without a limit they hold `max` or a huge number.
    let files = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = files.iter().filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok());
    limits.chain([machine.totalram as u64 * u64::from(machine.mem_unit)]).min()
}

#[cfg(not(target_os = "linux"))]
fn available_memory() -> Option<u64> {
    None
}
