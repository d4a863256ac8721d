//! The user's keys, in files and in the agent. Each is read, and unlocked, once in a run.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{self, Certificate, PrivateKey, PublicKey};
use tokio::sync::OnceCell;

use super::ask;
use super::memo::Memo;
use crate::event::{Event, Sink};
use crate::prompt;

const PASSPHRASE_TRIES: usize = 3;
const AGENT_LIMIT: Duration = Duration::from_secs(10);

pub struct Keys {
    files: Memo<PathBuf, Result<Arc<KeyFile>, String>>,
    certificates: Memo<PathBuf, Option<Arc<Certificate>>>,
    agents: Memo<PathBuf, Result<Arc<[AgentIdentity]>, String>>,
    warn: Sink,
}

impl Keys {
    pub fn new(warn: Sink) -> Self {
        Self { files: Memo::default(), certificates: Memo::default(), agents: Memo::default(), warn }
    }

    pub async fn file(&self, path: &Path) -> Result<Arc<KeyFile>, String> {
        self.files
            .get_fresh(path.to_owned(), Result::is_ok, async { KeyFile::read(path, &self.warn).map(Arc::new) })
            .await
    }

    pub async fn certificate(&self, path: &Path) -> Option<Arc<Certificate>> {
        let read = async { keys::load_openssh_certificate(path).ok().map(Arc::new) };
        self.certificates.get(path.to_owned(), read).await
    }

    pub async fn in_agent(&self, socket: &Path) -> Result<Arc<[AgentIdentity]>, String> {
        let list = async { AgentClient::connect_uds(socket).await?.request_identities().await };
        let listed = async {
            match tokio::time::timeout(AGENT_LIMIT, list).await {
                Ok(listed) => listed.map(Arc::from).map_err(|error| error.to_string()),
                Err(_) => Err("it does not answer".to_owned()),
            }
        };
        self.agents.get(socket.to_owned(), listed).await
    }
}

pub struct KeyFile {
    pub path: PathBuf,
    /// Unknown only for an encrypted PEM key with no `.pub` file.
    pub public: Option<PublicKey>,
    /// The file's text, while it needs a passphrase.
    encrypted: Option<String>,
    private: OnceCell<Result<Arc<PrivateKey>, String>>,
}

impl KeyFile {
    fn read(path: &Path, warn: &Sink) -> Result<Self, String> {
        let beside = || keys::load_public_key(path.with_added_extension("pub")).ok();
        let file = |public, encrypted, private| Self { path: path.to_owned(), public, encrypted, private };
        // A public key alone chooses one of the agent's keys.
        let only_public = |key, why: &str| file(Some(key), None, OnceCell::from(Err(why.to_owned())));
        let text = match crate::text::read(path) {
            Ok(text) => text,
            Err(error) => return beside().map(|key| only_public(key, "not in the agent")).ok_or(error),
        };
        if let Ok(key) = PublicKey::from_openssh(text.trim()) {
            return Ok(only_public(key, "a public key, and not in the agent"));
        }
        if path
            .metadata()
            .is_ok_and(|file| file.mode() & 0o077 != 0 && file.uid() == rustix::process::getuid().as_raw())
        {
            warn(Event::Warning(format!(
                "others can read the key {}, so `ssh` refuses it; chmod it to 600",
                path.display()
            )));
        }
        let public = PrivateKey::from_openssh(&text).ok().map(|key| key.public_key().clone());
        match keys::decode_secret_key(&text, None) {
            Ok(key) if key.algorithm().as_str().starts_with("sk-") => {
                Ok(only_public(key.public_key().clone(), NEEDS_OPENSSH))
            }
            Ok(key) => Ok(file(Some(key.public_key().clone()), None, OnceCell::from(Ok(Arc::new(key))))),
            Err(error) if matches!(error, keys::Error::KeyIsEncrypted) || text.contains("ENCRYPTED") => {
                Ok(file(public.or_else(beside), Some(text), OnceCell::new()))
            }
            Err(_)
                if text.contains("PRIVATE KEY")
                    && let Some(key) = beside() =>
            {
                Ok(only_public(key, NEEDS_OPENSSH))
            }
            Err(error) => Err(format!("{} is not a private key that can be read ({error})", path.display())),
        }
    }

    /// The key, if no question is needed to get it.
    pub fn ready(&self) -> Option<Arc<PrivateKey>> {
        self.private.get()?.clone().ok()
    }

    /// Whether `unlock` would ask for a passphrase.
    pub fn is_locked(&self) -> bool {
        !self.private.initialized()
    }

    pub async fn unlock(&self, may_ask: bool) -> Result<Arc<PrivateKey>, String> {
        if self.is_locked() && !may_ask {
            return Err("encrypted, with no terminal to ask for its passphrase: load it with ssh-add".to_owned());
        }
        let (path, text) = (self.path.clone(), self.encrypted.clone().unwrap_or_default());
        let ask = || async {
            let asked = ask::hidden(move || ask_passphrase(&path, &text)).await;
            asked.map(Arc::new).map_err(|error| error.to_string())
        };
        self.private.get_or_init(ask).await.clone()
    }
}

pub const NEEDS_OPENSSH: &str = "a kind of key that needs --ssh openssh or the agent";

fn ask_passphrase(path: &Path, text: &str) -> std::io::Result<PrivateKey> {
    for attempt in 0..PASSPHRASE_TRIES {
        let again = if attempt == 0 { "" } else { "Wrong passphrase. " };
        let passphrase = prompt::secret(&format!("{again}Enter passphrase for key {}: ", path.display()))?;
        if passphrase.expose().is_empty() {
            return Err(std::io::Error::other("no passphrase given"));
        }
        if let Ok(key) = keys::decode_secret_key(text, Some(&String::from_utf8_lossy(passphrase.expose()))) {
            return Ok(key);
        }
    }
    Err(std::io::Error::other("wrong passphrase"))
}
