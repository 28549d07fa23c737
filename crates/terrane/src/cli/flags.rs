//! Flags that several commands share.

use super::Flag;

/// Every command takes these, so that they can be set once in `TF_CLI_ARGS`.
pub const EVERYWHERE: &[Flag] = &[
    Flag::switch("no-color", "Print no colours. NO_COLOR does the same."),
    Flag::switch("compact-warnings", "Show only the headline of each warning, unless there are errors too."),
    Flag::unless_false("consolidate-warnings", "Show every warning, not one of each kind with a count."),
    Flag::switch("consolidate-errors", "Show one error of each kind, with a count."),
];

/// Commands that don't list these take them too, since they never ask or show progress, and wrappers add them to all.
pub const UNLISTED: &[Flag] = &[Flag::unless_false("input", ""), Flag::switch("concise", "")];

/// Read by `Context::variables`. Module sources and backends may use variables, so most commands take these.
pub const VARIABLES: &[Flag] = &[
    Flag::text("var", "NAME=VALUE", "Set an input variable of the root module. May be repeated."),
    Flag::text("var-file", "FILE", "Set variables from this file, after terraform.tfvars and *.auto.tfvars."),
];

/// Read by `Context::may_ask`.
pub const INPUT: &[Flag] = &[Flag::unless_false("input", "Fail where an answer would be needed. So does TF_INPUT=0.")];

pub const LOCK: &[Flag] = &[
    Flag::unless_false("lock", "Don't lock the state. This is unsafe if anyone else might run at the same time."),
    Flag::duration("lock-timeout", "Wait this long for the state's lock, such as 30s or 5m."),
];

pub const STATE_IN: &[Flag] = &[Flag::text("state", "FILE", "Use this state file. For the local backend only.")];

pub const STATE_OUT: &[Flag] = &[
    Flag::text("state-out", "FILE", "Write the new state here. For the local backend only."),
    Flag::text("backup", "FILE", "Keep the previous state here, or nowhere for \"-\". For the local backend only."),
];

/// It only concerns the `remote` and `cloud` backends, which are refused, so there is never a version to ignore.
pub const REMOTE_VERSION: &[Flag] =
    &[Flag::switch("ignore-remote-version", "Accepted for existing scripts. No supported backend checks versions.")];

/// `Context::report` prints diagnostics as JSON events once a command has called `Context::start_json_stream`.
pub const JSON_STREAM: &[Flag] = &[Flag::switch("json", "Print a stream of JSON events, one a line.")];
