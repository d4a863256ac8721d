//! The keys and certificates to offer a host, most likely first.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use russh::keys::agent::AgentIdentity;
use russh::keys::{Certificate, HashAlg, PublicKey};

use super::keys::{KeyFile, Keys};
use super::settings::SshSettings;
use crate::connect::LoginKey;

#[derive(Clone)]
pub struct Offer {
    pub label: String,
    pub holder: Holder,
    pub certificate: Option<Arc<Certificate>>,
}

#[derive(Clone)]
pub enum Holder {
    File(Arc<KeyFile>),
    /// The socket, and the key as the agent lists it.
    Agent(PathBuf, Arc<AgentIdentity>),
}

impl Offer {
    pub fn public(&self) -> Option<PublicKey> {
        match &self.holder {
            Holder::File(file) => file.public.clone(),
            Holder::Agent(_, identity) => Some(identity.public_key().into_owned()),
        }
    }

    /// For one that has signed, and so is unlocked.
    pub fn login_key(&self) -> Option<LoginKey> {
        let key = match &self.holder {
            Holder::File(file) => file.ready().map(|key| key.public_key().clone()).or_else(|| self.public()),
            Holder::Agent(..) => self.public(),
        };
        let fingerprint = key?.fingerprint(HashAlg::Sha256).to_string();
        Some(LoginKey { fingerprint, is_certified: self.certificate.is_some() })
    }

    fn is_for(&self, key: &russh::keys::ssh_key::public::KeyData) -> bool {
        self.public().is_some_and(|own| own.key_data() == key)
    }

    fn is_same_key(&self, other: &Self) -> bool {
        other.public().is_some_and(|key| self.is_for(key.key_data()))
    }

    fn needs_passphrase(&self) -> bool {
        matches!(&self.holder, Holder::File(file) if file.is_locked())
    }

    fn certified(&self, certificate: Arc<Certificate>, path: &Path) -> Option<Self> {
        let (label, holder) = (path.display().to_string(), self.holder.clone());
        self.is_for(certificate.public_key()).then_some(Self { label, holder, certificate: Some(certificate) })
    }
}

#[derive(Default)]
pub struct Offers {
    pub list: Vec<Offer>,
    /// What could not be read, for the error if nothing else works.
    pub problems: Vec<String>,
}

/// The inventory's key, the config's files, the agent's other keys, and last those that need a passphrase.
pub async fn gather(keys: &Keys, host: &SshSettings) -> Result<Offers, String> {
    let mut offers = Offers::default();
    let agent = in_agent(keys, host).await.unwrap_or_else(|problem| {
        offers.problems.push(problem);
        Vec::new()
    });
    if let Some(path) = host.given_key() {
        let file = keys.file(&path).await.map_err(|problem| format!("{problem}; check ssh_key or --key"))?;
        offers.add_file(keys, file, &agent).await;
    }
    let given = offers.list.len();
    for path in host.identity_files() {
        match keys.file(&path).await {
            Ok(file) => offers.add_file(keys, file, &agent).await,
            Err(problem) => offers.problems.push(problem),
        }
    }
    let mut certified = Vec::new();
    for path in host.certificate_files() {
        let Some(certificate) = keys.certificate(&path).await else { continue };
        let mut holders = offers.list.iter().chain(&agent);
        certified.extend(holders.find_map(|offer| offer.certified(certificate.clone(), &path)));
    }
    let mut others = offers.list.split_off(given);
    others.splice(..0, certified);
    others.extend(agent.into_iter().filter(|_| !host.is_on("identitiesonly")));
    others.sort_by_key(Offer::needs_passphrase);
    for offer in others {
        if !offers.list.iter().any(|known| known.certificate == offer.certificate && known.is_same_key(&offer)) {
            offers.list.push(offer);
        }
    }
    Ok(offers)
}

impl Offers {
    async fn add_file(&mut self, keys: &Keys, file: Arc<KeyFile>, agent: &[Offer]) {
        let mut path = file.path.clone().into_os_string();
        let is_ready = file.ready().is_some();
        let mut plain = Offer { label: file.path.display().to_string(), holder: Holder::File(file), certificate: None };
        let twins: Vec<_> = agent.iter().filter(|offer| offer.is_same_key(&plain)).collect();
        if let Some(twin) = twins.first().filter(|_| !is_ready) {
            plain.holder = twin.holder.clone();
        }
        path.push("-cert.pub");
        let certificate = keys.certificate(path.as_ref()).await;
        self.list.extend(certificate.and_then(|certificate| plain.certified(certificate, path.as_ref())));
        self.list.push(plain);
        self.list.extend(twins.into_iter().filter(|twin| twin.certificate.is_some()).cloned());
    }
}

async fn in_agent(keys: &Keys, host: &SshSettings) -> Result<Vec<Offer>, String> {
    let Some(socket) = host.agent() else { return Ok(Vec::new()) };
    let listed = keys.in_agent(&socket).await.map_err(|why| format!("the agent at {} ({why})", socket.display()))?;
    let offer = |identity: &AgentIdentity| {
        let (kind, certificate) = match identity {
            AgentIdentity::Certificate { certificate, .. } => ("certificate", Some(Arc::new(certificate.clone()))),
            AgentIdentity::PublicKey { .. } => ("key", None),
        };
        let fingerprint = identity.public_key().fingerprint(HashAlg::Sha256);
        let label = format!("agent {kind} {fingerprint} {}", identity.comment()).trim_end().to_owned();
        Offer { label, holder: Holder::Agent(socket.clone(), Arc::new(identity.clone())), certificate }
    };
    Ok(listed.iter().map(offer).collect())
}
