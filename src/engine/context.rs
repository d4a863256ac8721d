//! The common arguments, with a host's defaults filled in.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use crate::shell::Identity;
use crate::value::{Map, Secret, Value};

const DEFAULT_RETRY_DELAY: Duration = Duration::from_secs(5);

/// Who reads a fact or runs a command, and in what surroundings.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Context {
    pub identity: Identity,
    pub env: Vec<(String, Bytes)>,
    pub chdir: Option<PathBuf>,
    pub timeout: Option<Duration>,
}

pub struct Options {
    pub context: Arc<Context>,
    /// `_env` with its secrets still marked.
    pub env: Map,
    pub stdin: Value,
    pub success_codes: Option<Vec<i32>>,
    pub ignore_errors: bool,
    pub retries: Option<u32>,
    pub retry_delay: Duration,
    pub diff: Option<bool>,
    pub on: Option<String>,
    pub run_once: bool,
    pub detach: Option<bool>,
}

impl Options {
    /// `given` wins over the keys of the host's `data` that start with `_`.
    pub fn new(given: &Value, data: &Value) -> Self {
        let get = |key: &str| if given.get(key).is_nil() { data.get(key) } else { given.get(key) };
        let variables = [data, given].into_iter().filter_map(|layer| layer.get("_env").as_map()).flatten();
        let env: Map = variables.map(|(name, value)| (name.clone(), value.clone())).collect();
        let context = Context {
            identity: identity(given, data),
            env: env.iter().map(|(name, value)| (name.clone(), plain_bytes(value))).collect(),
            chdir: get("_chdir").as_path().map(PathBuf::from),
            timeout: seconds(get("_timeout")).filter(|timeout| !timeout.is_zero()),
        };
        Self {
            context: Arc::new(context),
            env,
            stdin: get("_stdin").clone(),
            success_codes: exit_codes(get("_success_exit_codes")),
            ignore_errors: get("_ignore_errors").is_truthy(),
            retries: get("_retries").as_int().map(|count| count.max(0).try_into().unwrap_or(u32::MAX)),
            retry_delay: seconds(get("_retry_delay")).unwrap_or(DEFAULT_RETRY_DELAY),
            diff: get("_diff").as_bool(),
            on: given.get("_on").as_str().map(str::to_owned),
            run_once: given.get("_run_once").is_truthy(),
            detach: get("_detach").as_bool(),
        }
    }
}

fn identity(given: &Value, data: &Value) -> Identity {
    let get = |key: &str| if given.get(key).is_nil() { data.get(key) } else { given.get(key) };
    let user = |keys: &[&str]| {
        let named = [given, data].into_iter().find_map(|layer| keys.iter().find_map(|key| layer.get(key).as_str()));
        named.unwrap_or("root").to_owned()
    };
    // Naming a user switches the method on, unless the same layer or a higher one switches it off.
    let is_on = |flag: &str, user: &str| {
        [given, data].into_iter().find_map(|layer| layer.get(flag).as_bool().or(layer.get(user).as_str().map(|_| true)))
    };
    let asks_for_sudo = given.get("_sudo").is_truthy() && !given.get("_doas").is_truthy();
    if is_on("_doas", "_doas_user") == Some(true) && !asks_for_sudo {
        Identity::Doas { user: user(&["_doas_user", "_su_user", "_sudo_user"]) }
    } else if is_on("_sudo", "_sudo_user") == Some(true) {
        let password = sudo_password(get("_sudo_password"));
        Identity::Sudo { user: user(&["_su_user", "_sudo_user"]), password }
    } else if get("_su_user").is_truthy() {
        Identity::Su { user: user(&["_su_user"]) }
    } else {
        Identity::Login
    }
}

pub fn sudo_password(given: &Value) -> Option<Secret> {
    match given {
        Value::Secret(secret) => Some(secret.clone()),
        text => text.as_bytes().cloned().map(Secret::new),
    }
}

/// A word as a command receives it, secret or not.
pub fn plain_bytes(value: &Value) -> Bytes {
    match value {
        Value::Text(bytes) => bytes.clone(),
        Value::Secret(secret) => secret.expose().clone(),
        other => other.to_string().into(),
    }
}

pub fn seconds(value: &Value) -> Option<Duration> {
    Duration::try_from_secs_f64(value.as_float()?).ok()
}

pub fn exit_codes(value: &Value) -> Option<Vec<i32>> {
    let codes = value.items().iter().filter_map(|code| code.as_float().map(|code| code as i32));
    Some(codes.collect::<Vec<_>>()).filter(|codes| !codes.is_empty())
}
