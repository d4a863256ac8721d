//! Opens vaults with the passwords that the user has given. No password is read unless there is a vault.

pub(super) mod format;
mod password;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;

use super::config::Config;
use crate::lua::Controller;
use crate::lua::once::OnceMap;
use crate::value::{Deferred, Map, Secret, Value, learn_document};
use format::Envelope;
pub use format::is_vault;
use password::Password;
pub(super) use password::read_password;

#[derive(clap::Args, Default)]
pub struct VaultArgs {
    /// Open Ansible's vaults with the password that this file holds, or that this program prints
    #[arg(long, alias = "vault-pass-file", value_name = "FILE", help_heading = "Ansible")]
    pub vault_password_file: Vec<PathBuf>,

    /// The same for one vault id; SOURCE is a file, a program or `prompt`
    #[arg(long, value_name = "[ID@]SOURCE", help_heading = "Ansible")]
    vault_id: Vec<String>,

    /// Ask once for the vault password
    #[arg(long, short = 'J', alias = "ask-vault-pass", help_heading = "Ansible")]
    ask_vault_password: bool,
}

/// Why a vault stays closed.
#[derive(Clone)]
pub enum Closed {
    /// With what to do about it.
    NoPassword(String),
    /// It is damaged, or a password is wrong or could not be read.
    Failed(String),
}

impl Closed {
    pub fn at(&self, place: &str) -> String {
        match self {
            Self::NoPassword(advice) => format!("{place}: this is an Ansible vault; {advice}"),
            Self::Failed(why) => format!("{place}: {why}"),
        }
    }

    /// Stands for the variables of `file`.
    pub fn as_map(&self, file: &str) -> Map {
        let (Self::NoPassword(why) | Self::Failed(why)) = self;
        Map::of_unread(format!("{file}, an Ansible vault that is closed; {why}"))
    }
}

/// Marks a deferred value as written with `!vault`.
pub(super) struct Encrypted;

impl Encrypted {
    pub fn marks(value: &Deferred) -> bool {
        value.written().is_some_and(|written| written.is::<Self>())
    }
}

#[derive(Default)]
pub struct Vaults {
    passwords: Vec<Password>,
    /// If only a password with the vault's own id may be tried, the id of those that have none.
    matching: Option<String>,
    controller: Arc<Controller>,
    /// Deriving a key is slow by design.
    opened: OnceMap<Bytes, Result<Bytes, Closed>>,
    has_opened_one: AtomicBool,
}

impl Vaults {
    /// Asks now for the passwords that are typed, so that no question interrupts a run.
    pub fn new(flags: &VaultArgs, config: &Config, controller: Arc<Controller>) -> Result<Self, String> {
        let mut passwords = Vec::from_iter(flags.vault_id.iter().map(|id| Password::of_id(id, true)));
        passwords.extend(flags.vault_password_file.iter().map(|file| Password::of_file(file)));
        passwords.extend(flags.ask_vault_password.then(|| Password::new(None, None, true)));
        if let Some(why) = passwords.iter().find_map(Password::absence) {
            return Err(why);
        } else if passwords.is_empty() && config.is_on("ask_vault_pass", false)? {
            passwords.push(Password::new(None, None, false));
        }
        passwords.extend(config.list("vault_identity_list").iter().map(|id| Password::of_id(id, false)));
        passwords.extend(config.path("vault_password_file").map(|file| Password::new(None, Some(file), false)));
        passwords.retain(|password| password.is_from_flag || !controller.has_stand_ins() || !password.may_ask());
        for typed in passwords.iter().filter(|password| password.file.is_none() && password.absence().is_none()) {
            typed.get()?;
        }
        // Ansible takes any text here for true, even `False`.
        let matching = config.text("vault_id_match").filter(|text| !text.is_empty());
        let matching = matching.map(|_| config.text("vault_identity").unwrap_or_else(|| "default".to_owned()));
        Ok(Self { passwords, matching, controller, opened: OnceMap::default(), has_opened_one: false.into() })
    }

    /// What a vault holds. The caller has it masked.
    pub fn open(&self, vault: &Bytes) -> Result<Bytes, Closed> {
        let opened = self.opened.get_or_wait(vault, || self.decrypt(&Envelope::parse(vault).map_err(Closed::Failed)?));
        opened.inspect(|_| self.has_opened_one.store(true, Ordering::Relaxed))
    }

    /// Refuses passwords that open no vault at all, since a `!vault` value in `data` may be first used after a change.
    /// One that opens is enough, for a user need not have the password of every vault id.
    pub fn check_passwords<'a>(&self, data: impl IntoIterator<Item = &'a Value>) -> Result<(), String> {
        if self.has_opened_one.load(Ordering::Relaxed) || self.passwords.iter().all(|it| it.absence().is_some()) {
            return Ok(());
        }
        let mut failure = None;
        for value in data.into_iter().flat_map(vault_values) {
            match value.resolve() {
                Ok(_) => return Ok(()),
                Err(why) => drop(failure.get_or_insert(why)),
            }
        }
        failure.map_or(Ok(()), Err)
    }

    fn decrypt(&self, envelope: &Envelope) -> Result<Bytes, Closed> {
        let is_its_own = |password: &Password| {
            password.label.as_ref().or(self.matching.as_ref()) == envelope.label.as_ref().or(self.matching.as_ref())
        };
        let mut passwords =
            Vec::from_iter(self.passwords.iter().filter(|it| self.matching.is_none() || is_its_own(it)));
        passwords.sort_by_key(|password| (!is_its_own(password), password.may_ask()));
        let (mut absence, mut failure) = (None, None);
        let id = envelope.label.as_ref().map(|label| format!(", whose id is `{}`", label.escape_debug()));
        let wrong = format!("no password that was given opens this vault{}", id.unwrap_or_default());
        for password in passwords {
            if let Some(why) = password.absence() {
                absence = Some(why);
                continue;
            }
            match password.get().map(|password| envelope.decrypt(password.expose())) {
                Ok(Some(plaintext)) => return Ok(plaintext.into()),
                Ok(None) => drop(failure.get_or_insert_with(|| format!("{wrong}; if one is right, it is damaged"))),
                Err(why) => failure = Some(format!("cannot open this vault: {why}")),
            }
        }
        Err(match (failure, absence) {
            (Some(why), _) => Closed::Failed(why),
            (None, Some(why)) => Closed::NoPassword(why),
            _ if !self.passwords.is_empty() => Closed::Failed(format!("{wrong}, with `vault_id_match` set")),
            _ => Closed::NoPassword("give --vault-password-file, --vault-id or --ask-vault-password".to_owned()),
        })
    }

    pub fn has_stand_ins(&self) -> bool {
        self.controller.has_stand_ins()
    }

    /// As `open`, and masked. A plan that does without secrets gets a stand-in where there is no password.
    pub fn secret(&self, key: &str, vault: &Bytes) -> Result<Secret, Closed> {
        match self.open(vault) {
            Ok(plaintext) => Ok(secret_text(key, plaintext)),
            Err(Closed::NoPassword(_)) if self.has_stand_ins() => Ok(Secret::stand_in()),
            Err(closed) => Err(closed),
        }
    }

    /// The value of `key`, written at `place` with `!vault`. It is opened when it is first used, and is never Jinja.
    pub fn value(self: &Arc<Self>, place: &str, key: &str, vault: Bytes) -> Value {
        let (vaults, place, key) = (self.clone(), format!("{place}: `{key}`"), key.to_owned());
        let secret = std::sync::OnceLock::new();
        let open = move || {
            let open = || vaults.secret(&key, &vault).map(Value::Secret).map_err(|closed| closed.at(&place));
            secret.get_or_init(open).clone()
        };
        Value::deferred(open).written_as(Arc::new(Encrypted))
    }
}

fn vault_values(data: &Value) -> Vec<&Value> {
    match data {
        Value::List(items) => items.iter().flat_map(vault_values).collect(),
        Value::Map(map) => map.in_written_order().flat_map(|(_, item)| vault_values(item)).collect(),
        Value::Deferred(deferred) if Encrypted::marks(deferred) => vec![data],
        _ => Vec::new(),
    }
}

/// Text from a vault, masked as the field `key` of any secret document is.
pub fn secret_text(key: &str, text: Bytes) -> Secret {
    learn_document(key, &String::from_utf8_lossy(&text).into());
    Secret::derived(text)
}
