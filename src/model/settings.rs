//! The common arguments: as each layer gives them, and as they apply to a call.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde_json::json;

use super::fact::{Fact, Selector};
use super::handle::Handle;
use crate::shell::{Body, Command, Identity};
use crate::value::{Map, Secret, Value};

const DEFAULT_RETRY_DELAY: Duration = Duration::from_secs(5);
const RETRIES_WITH_UNTIL: u32 = 3;

/// One declaration of a handler. A role that is called twice declares its handler twice.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HandlerId {
    pub name: Arc<str>,
    /// From 0, among those of the same name.
    pub declaration: usize,
}

/// What a host's data, a block or a call sets. Each field is the argument of that name.
#[derive(Clone, Default)]
pub struct Layer {
    pub sudo: Option<bool>,
    pub sudo_user: Option<String>,
    pub sudo_password: Option<Secret>,
    pub doas: Option<bool>,
    pub doas_user: Option<String>,
    pub su_user: Option<String>,
    pub env: Map,
    pub chdir: Option<PathBuf>,
    pub stdin: Option<Value>,
    pub timeout: Option<Duration>,
    pub success_codes: Option<Vec<i32>>,
    pub ignore_errors: Option<bool>,
    pub retries: Option<u32>,
    pub retry_delay: Option<Duration>,
    pub diff: Option<bool>,
    pub no_log: Option<bool>,
    pub dry_run: Option<bool>,
    pub undo: Option<bool>,
    pub on: Option<String>,
    pub run_once: Option<bool>,
    pub detach: Option<bool>,
    pub create_only: Option<Vec<String>>,
    pub changed_if: Option<Handle>,
    pub until: Option<Handle>,
    pub watch: Option<Vec<Fact>>,
    pub refresh: Option<Vec<Selector>>,
    pub tags: Vec<String>,
    pub notify: Vec<HandlerId>,
}

/// Who reads a fact or runs a command, and in what surroundings.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Context {
    pub identity: Identity,
    pub env: Vec<(String, Bytes)>,
    pub chdir: Option<PathBuf>,
    pub timeout: Option<Duration>,
}

impl Context {
    pub fn command(&self, body: Body) -> Command {
        Command { env: self.env.clone(), chdir: self.chdir.clone(), timeout: self.timeout, ..Command::new(body) }
    }
}

#[derive(Clone)]
pub struct Settings {
    host_layer: Arc<Layer>,
    /// The script's, outermost first.
    layers: Vec<Arc<Layer>>,
    pub context: Arc<Context>,
    pub sudo_password: Option<Secret>,
    /// `_env` with its secrets still marked.
    pub env: Map,
    pub stdin: Value,
    pub success_codes: Option<Vec<i32>>,
    pub ignore_errors: bool,
    pub retries: u32,
    pub retry_delay: Duration,
    pub diff: Option<bool>,
    pub no_log: bool,
    pub dry_run: bool,
    pub undo: bool,
    pub on: Option<String>,
    pub run_once: bool,
    pub detach: Option<bool>,
    pub create_only: Option<Vec<String>>,
    pub changed_if: Option<Handle>,
    pub until: Option<Handle>,
    pub watch: Vec<Fact>,
    pub refresh: Option<Vec<Selector>>,
    pub tags: Vec<String>,
    pub notify: Vec<HandlerId>,
}

impl Settings {
    pub fn of_host(layer: Layer) -> Self {
        Self::resolve(Arc::new(layer), Vec::new())
    }

    /// With one more layer inside the others.
    pub fn with(&self, layer: Layer) -> Self {
        Self::resolve(self.host_layer.clone(), self.layers.iter().cloned().chain([Arc::new(layer)]).collect())
    }

    /// The script's layers over another host's defaults. That host does not pass the call on.
    pub fn on_host(&self, defaults: &Self) -> Self {
        let there = Self::resolve(defaults.host_layer.clone(), self.layers.clone());
        Self { on: self.on.clone(), run_once: self.run_once, ..there }
    }

    /// For a handler's body, which must not notify what the block around its declaration does.
    pub fn without_notify(&self) -> Self {
        let layers = self.layers.iter().map(|layer| Arc::new(Layer { notify: Vec::new(), ..Layer::clone(layer) }));
        Self::resolve(self.host_layer.clone(), layers.collect())
    }

    pub(super) fn without_host_layer(&self) -> Self {
        Self::resolve(Arc::default(), self.layers.clone())
    }

    /// The innermost layer that has an argument decides it, except that variables, tags and handlers add up.
    fn resolve(host_layer: Arc<Layer>, layers: Vec<Arc<Layer>>) -> Self {
        let all: Vec<&Layer> = [&host_layer].into_iter().chain(&layers).map(|layer| &**layer).collect();
        macro_rules! innermost {
            ($field:ident) => {
                all.iter().rev().find_map(|layer| layer.$field.clone())
            };
        }
        let env: Map = all.iter().flat_map(|layer| layer.env.clone()).collect();
        let (sudo_password, until) = (innermost!(sudo_password), innermost!(until));
        let no_log = innermost!(no_log).unwrap_or(false);
        Self {
            context: Arc::new(Context {
                identity: identity(&all, sudo_password.clone()),
                env: env.iter().map(|(name, value)| (name.clone(), plain_bytes(value))).collect(),
                chdir: innermost!(chdir),
                timeout: innermost!(timeout).filter(|timeout| !timeout.is_zero()),
            }),
            sudo_password,
            env,
            stdin: innermost!(stdin).unwrap_or_default(),
            success_codes: innermost!(success_codes).filter(|codes| !codes.is_empty()),
            ignore_errors: innermost!(ignore_errors).unwrap_or(false),
            retries: innermost!(retries).unwrap_or(if until.is_some() { RETRIES_WITH_UNTIL } else { 0 }),
            retry_delay: innermost!(retry_delay).unwrap_or(DEFAULT_RETRY_DELAY),
            diff: if no_log { Some(false) } else { innermost!(diff) },
            no_log,
            dry_run: innermost!(dry_run).unwrap_or(false),
            undo: innermost!(undo).unwrap_or(true),
            on: innermost!(on),
            run_once: innermost!(run_once).unwrap_or(false),
            detach: innermost!(detach),
            create_only: innermost!(create_only),
            changed_if: innermost!(changed_if),
            until,
            watch: innermost!(watch).unwrap_or_default(),
            refresh: innermost!(refresh),
            tags: all.iter().flat_map(|layer| layer.tags.clone()).collect(),
            notify: all.iter().flat_map(|layer| layer.notify.clone()).collect(),
            host_layer,
            layers,
        }
    }

    /// What the script's layers say of who runs a call. The host's data is left out, since the login may change.
    pub(super) fn privilege(&self) -> Vec<BTreeMap<String, serde_json::Value>> {
        let of_layer = |Layer { sudo, sudo_user, doas, doas_user, su_user, .. }: &Layer| {
            let given = [
                ("_sudo", json!(sudo)),
                ("_sudo_user", json!(sudo_user)),
                ("_doas", json!(doas)),
                ("_doas_user", json!(doas_user)),
                ("_su_user", json!(su_user)),
            ];
            BTreeMap::from_iter(given.into_iter().filter(|it| !it.1.is_null()).map(|it| (it.0.to_owned(), it.1)))
        };
        self.layers.iter().map(|layer| of_layer(layer)).filter(|given| !given.is_empty()).collect()
    }

    /// Whether the user's own test, and not the operation, says if the call changed the host.
    pub fn has_own_change_test(&self) -> bool {
        self.changed_if.is_some() || !self.watch.is_empty()
    }

    /// All that bears on what a call does to a host.
    pub(super) fn description(&self) -> Value {
        let Self { success_codes, ignore_errors, retries, on, run_once, detach, create_only, .. } = self;
        let Context { identity, chdir, timeout, .. } = &*self.context;
        let plain = (chdir, timeout, success_codes, ignore_errors, retries, on, run_once, detach, create_only);
        let watched = Value::list(self.watch.iter().map(|fact| fact.to_string().into()));
        Value::list([format!("{identity} {plain:?}").into(), self.env.clone().into(), self.stdin.clone(), watched])
    }
}

/// The innermost layer that names a user or switches a method on decides both. `_sudo = false` and
/// `_doas = false` switch that method off, for their own layer and those around it.
fn identity(layers: &[&Layer], password: Option<Secret>) -> Identity {
    let (mut may_sudo, mut may_doas, mut su_user) = (true, true, None);
    for layer in layers.iter().rev() {
        may_sudo &= layer.sudo != Some(false);
        may_doas &= layer.doas != Some(false);
        let by_doas = may_doas && (layer.doas.is_some() || layer.doas_user.is_some());
        let by_sudo = may_sudo && (layer.sudo.is_some() || layer.sudo_user.is_some());
        if !by_doas && !by_sudo {
            su_user = su_user.or(layer.su_user.clone());
            continue;
        }
        let named = layer.doas_user.iter().filter(|_| by_doas).chain(&layer.su_user).chain(&layer.sudo_user).next();
        // su works only from root, so under an outer method it goes that way.
        let user = su_user.or(named.cloned()).unwrap_or_else(|| "root".to_owned());
        return if by_doas { Identity::Doas { user } } else { Identity::Sudo { user, password } };
    }
    su_user.map_or(Identity::Login, |user| Identity::Su { user })
}

/// A word as a command receives it, secret or not.
pub fn plain_bytes(value: &Value) -> Bytes {
    match value {
        Value::Text(bytes) => bytes.clone(),
        Value::Secret(secret) => secret.expose().clone(),
        other => other.to_string().into(),
    }
}
