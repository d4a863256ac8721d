//! Logging in with one key or certificate.

use std::path::Path;
use std::sync::Arc;

use russh::client::AuthResult;
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{Algorithm, HashAlg, PrivateKey, PrivateKeyWithHashAlg, PublicKey};
use russh::{SendError, Signer};

use super::builtin::BuiltinLink;
use super::login::{Setback, answered};
use super::offers::{Holder, Offer};
use super::settings::SshSettings;
use super::trust;

pub async fn offer(link: &mut BuiltinLink, host: &SshSettings, offer: &Offer) -> Result<AuthResult, Setback> {
    let file = match &offer.holder {
        Holder::File(file) => file,
        Holder::Agent(socket, identity) => {
            let binding = link.handle.agent_session_binding().cloned();
            let mut agent = Agent { socket, identity, binding };
            return answered(ask_first(link, host, offer, &identity.public_key(), &mut agent)).await;
        }
    };
    // No passphrase is asked for a key that the server would not take.
    if let Some(public) = file.public.as_ref().filter(|_| file.ready().is_none()) {
        match answered(ask_first(link, host, offer, public, &mut NoSignature)).await {
            Err(Setback::Wanted) => {}
            refused => return refused,
        }
    }
    let key = file.unlock(host.may_ask()).await.map_err(Setback::Unusable)?;
    answered(sign_at_once(link, host, offer, key)).await
}

/// Saves the round trip of asking whether the server would take the key.
async fn sign_at_once(
    link: &mut BuiltinLink,
    host: &SshSettings,
    offer: &Offer,
    key: Arc<PrivateKey>,
) -> Result<AuthResult, Setback> {
    let hash = choose_hash(link, host, offer, key.public_key()).await?;
    let key = PrivateKeyWithHashAlg::new(key, hash);
    Ok(match offer.certificate.as_deref() {
        Some(certificate) => link.handle.authenticate_openssh_cert(&host.user, key, certificate.clone()).await?,
        None => link.handle.authenticate_publickey_direct(&host.user, key).await?,
    })
}

async fn ask_first(
    link: &mut BuiltinLink,
    host: &SshSettings,
    offer: &Offer,
    key: &PublicKey,
    signer: &mut (impl Signer<Error = Setback> + Send),
) -> Result<AuthResult, Setback> {
    let hash = choose_hash(link, host, offer, key).await?;
    match offer.certificate.as_deref() {
        Some(certificate) => {
            link.handle.authenticate_certificate_with(&host.user, certificate.clone(), hash, signer).await
        }
        None => link.handle.authenticate_publickey_with(&host.user, key.clone(), hash, signer).await,
    }
}

/// The hash for an RSA signature. Fails if the config forbids the key.
async fn choose_hash(
    link: &BuiltinLink,
    host: &SshSettings,
    offer: &Offer,
    key: &PublicKey,
) -> Result<Option<HashAlg>, Setback> {
    if trust::is_too_short(host, key.key_data()) {
        return Err(Setback::Unusable("shorter than RequiredRSASize".to_owned()));
    }
    let mut algorithms = vec![key.algorithm()];
    if key.algorithm().is_rsa() {
        // A server that lists nothing is old, and may know only SHA-1.
        let best = link.handle.best_supported_rsa_hash().await?.flatten();
        algorithms = [best, Some(HashAlg::Sha256), Some(HashAlg::Sha512)].map(|hash| Algorithm::Rsa { hash }).into();
    }
    // The list was renamed in OpenSSH 8.5.
    let list = if host.get("pubkeyacceptedkeytypes").is_some() {
        "pubkeyacceptedkeytypes"
    } else {
        "pubkeyacceptedalgorithms"
    };
    let is_allowed = |algorithm: &Algorithm| match offer.certificate {
        Some(_) => host.allows(list, &algorithm.to_certificate_type()),
        None => host.allows(list, algorithm.as_str()),
    };
    match algorithms.into_iter().find(is_allowed) {
        Some(Algorithm::Rsa { hash }) => Ok(hash),
        Some(_) => Ok(None),
        None => Err(Setback::Unusable("not among PubkeyAcceptedAlgorithms".to_owned())),
    }
}

/// Connects only to sign, so that a login holds no second file descriptor.
struct Agent<'a> {
    socket: &'a Path,
    identity: &'a AgentIdentity,
    binding: Option<russh::keys::agent::AgentSessionBinding>,
}

impl Signer for Agent<'_> {
    type Error = Setback;

    async fn auth_sign(&mut self, _: &AgentIdentity, hash: Option<HashAlg>, data: Vec<u8>) -> Result<Vec<u8>, Setback> {
        let failed = |error| Setback::Unusable(format!("the agent did not sign: {error}"));
        let mut agent = AgentClient::connect_uds(self.socket).await.map_err(failed)?;
        if let Some(binding) = &self.binding {
            // Only keys restricted with `ssh-add -h` need this, and other agents do not know it.
            if agent.bind_session(binding, false).await.is_err() {
                agent = AgentClient::connect_uds(self.socket).await.map_err(failed)?;
            }
        }
        agent.sign_request(self.identity, hash, data).await.map_err(failed)
    }
}

/// Stops the attempt once the server has said that it would take the key.
struct NoSignature;

impl Signer for NoSignature {
    type Error = Setback;

    async fn auth_sign(&mut self, _: &AgentIdentity, _: Option<HashAlg>, _: Vec<u8>) -> Result<Vec<u8>, Setback> {
        Err(Setback::Wanted)
    }
}

impl From<SendError> for Setback {
    fn from(_: SendError) -> Self {
        Self::Disconnected
    }
}
