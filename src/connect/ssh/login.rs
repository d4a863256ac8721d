//! The built-in client's order of attempts at logging in.

use std::collections::VecDeque;
use std::time::Duration;

use russh::MethodKind;
use russh::client::AuthResult;

use super::builtin::BuiltinLink;
use super::failure::{self, Failure, FailureKind};
use super::keys::NEEDS_OPENSSH;
use super::offers::{self, Offer};
use super::password::Passwords;
use super::settings::SshSettings;
use super::{Client, LOGIN_LIMIT, publickey};

const METHODS: [(MethodKind, &str); 3] = [
    (MethodKind::PublicKey, "pubkeyauthentication"),
    (MethodKind::KeyboardInteractive, "kbdinteractiveauthentication"),
    (MethodKind::Password, "passwordauthentication"),
];

pub enum LoginOutcome {
    LoggedIn,
    /// The server hung up, as after `MaxAuthTries` keys, and there is more to try.
    ConnectAgain,
}

/// Why an attempt got no verdict from the server.
pub enum Setback {
    /// The server would take the key, if it were unlocked.
    Wanted,
    Unusable(String),
    Unanswerable(String),
    Disconnected,
    Silent,
}

impl From<russh::Error> for Setback {
    fn from(_: russh::Error) -> Self {
        Self::Disconnected
    }
}

/// Waits for the server's answer to one request.
pub async fn answered<T, E: Into<Setback>>(request: impl Future<Output = Result<T, E>>) -> Result<T, Setback> {
    tokio::time::timeout(LOGIN_LIMIT, request).await.map_err(|_| Setback::Silent)?.map_err(Into::into)
}

/// One login, which may take several connections.
pub struct Authentication<'a> {
    client: &'a Client,
    host: &'a SshSettings,
    /// The methods that the config allows and that are not used up, in its order.
    methods: Vec<MethodKind>,
    offers: VecDeque<Offer>,
    /// Keys that were one factor of several on this connection.
    half_accepted: Vec<Offer>,
    passwords: Passwords<'a>,
    /// What the server takes, once it has said.
    wanted: Option<Vec<MethodKind>>,
    tried: Vec<String>,
}

impl<'a> Authentication<'a> {
    pub async fn prepare(client: &'a Client, host: &'a SshSettings) -> Result<Self, Failure> {
        let mut offers = offers::gather(&client.keys, host).await.map_err(Failure::lasting)?;
        if host.key.is_none() {
            // Hosts of one fleet mostly take the same key.
            let lucky = client.lucky_key.lock();
            offers.list.sort_by_key(|offer| offer.label != *lucky);
        }
        let mut methods: Vec<_> = METHODS.iter().filter(|(_, switch)| !host.is_off(switch)).map(|row| row.0).collect();
        if let Some(order) = host.get("preferredauthentications") {
            methods =
                order.split(',').filter_map(|name| name.parse().ok()).filter(|kind| methods.contains(kind)).collect();
        }
        let passwords = Passwords::new(host, &client.passwords);
        let (offers, tried) = (offers.list.into(), offers.problems);
        Ok(Self { client, host, methods, offers, half_accepted: Vec::new(), passwords, wanted: None, tried })
    }

    pub async fn run(&mut self, link: &mut BuiltinLink) -> Result<LoginOutcome, Failure> {
        let mut refusals = 0;
        while let Some(method) = self.next_method() {
            let answers = self.passwords.answers;
            let result = match method {
                MethodKind::PublicKey => self.offer_key(link).await,
                MethodKind::Password => self.passwords.send(link).await,
                MethodKind::KeyboardInteractive => self.passwords.converse(link).await,
                _ => answered(link.handle.authenticate_none(&self.host.user)).await,
            };
            let has_answered = self.passwords.answers > answers;
            match result {
                Ok(AuthResult::Success) => {
                    self.passwords.accepted();
                    return Ok(LoginOutcome::LoggedIn);
                }
                Ok(AuthResult::Failure { remaining_methods, partial_success }) if !remaining_methods.is_empty() => {
                    self.wanted = Some(remaining_methods.to_vec());
                    self.note_refusal(method, partial_success, has_answered);
                    refusals += usize::from(!partial_success);
                }
                Ok(AuthResult::Failure { .. }) | Err(Setback::Disconnected) => {
                    return self.hung_up(link, method, refusals, has_answered).await;
                }
                Err(Setback::Unusable(_) | Setback::Wanted) => {}
                Err(Setback::Unanswerable(why)) => {
                    self.tried.push(format!("{} ({why})", String::from(&method)));
                    break;
                }
                Err(Setback::Silent) => return Err(failure::login_timed_out(self.host)),
            }
        }
        Err(self.denied())
    }

    /// A key goes first without asking what the server takes, which saves a round trip. A password never does.
    fn next_method(&self) -> Option<MethodKind> {
        let is_possible = |method: &MethodKind| match method {
            MethodKind::PublicKey => !self.offers.is_empty(),
            _ => self.passwords.can_answer(),
        };
        let mut possible = self.methods.iter().copied().filter(is_possible);
        match &self.wanted {
            Some(wanted) => possible.find(|method| wanted.contains(method)),
            None => possible.next().filter(|method| *method == MethodKind::PublicKey).or(Some(MethodKind::None)),
        }
    }

    /// A key stays at the front of `offers` if the connection was lost before its verdict.
    async fn offer_key(&mut self, link: &mut BuiltinLink) -> Result<AuthResult, Setback> {
        let Some(offer) = self.offers.pop_front() else { return Err(Setback::Wanted) };
        tracing::debug!("{}: offering {}", self.host.alias, offer.label);
        let result = publickey::offer(link, self.host, &offer).await;
        if let Ok(AuthResult::Success | AuthResult::Failure { partial_success: true, .. }) = result {
            link.keys.extend(offer.login_key());
        }
        match &result {
            Ok(AuthResult::Success) => *self.client.lucky_key.lock() = offer.label,
            Ok(AuthResult::Failure { partial_success: true, .. }) => self.half_accepted.push(offer),
            Ok(AuthResult::Failure { remaining_methods, .. }) if !remaining_methods.is_empty() => {
                self.tried.push(offer.label)
            }
            Err(Setback::Unusable(why)) => self.tried.push(format!("{} ({why})", offer.label)),
            _ => self.offers.push_front(offer),
        }
        result
    }

    fn note_refusal(&mut self, method: MethodKind, partial: bool, has_answered: bool) {
        if partial {
            self.passwords.accepted();
        } else if has_answered {
            self.passwords.rejected();
            let label = if self.host.password.is_some() { "ssh_password" } else { "what you typed" };
            if !self.tried.iter().any(|tried| tried == label) {
                self.tried.push(label.to_owned());
            }
        }
        if method == MethodKind::KeyboardInteractive && !has_answered {
            self.methods.retain(|other| *other != method);
        }
    }

    /// Every `ConnectAgain` follows the loss of an offer or a try, so connections are bounded.
    async fn hung_up(
        &mut self,
        link: &BuiltinLink,
        method: MethodKind,
        refusals: usize,
        has_answered: bool,
    ) -> Result<LoginOutcome, Failure> {
        // The reason arrives just after the verdict is lost.
        tokio::time::timeout(Duration::from_secs(1), link.handle.send_ping()).await.ok();
        let is_limit = link.why_ended().contains("authentication failures") || refusals > 1;
        if !is_limit && !has_answered {
            return Err(failure::dropped(self.host));
        }
        if !is_limit && self.host.password.is_some() {
            // Not `Dropped`, which would send the password again at once.
            return Err(Failure { kind: FailureKind::Transient, ..failure::dropped(self.host) });
        }
        if method == MethodKind::PublicKey && link.why_ended().contains("authentication failures") {
            self.tried.extend(self.offers.pop_front().map(|offer| offer.label));
        } else if method != MethodKind::PublicKey {
            self.note_refusal(method, false, has_answered);
        }
        if self.next_method().is_none_or(|method| method == MethodKind::None) {
            return Err(self.denied());
        }
        for offer in self.half_accepted.drain(..).rev() {
            self.offers.push_front(offer);
            self.wanted = None;
        }
        Ok(LoginOutcome::ConnectAgain)
    }

    fn denied(&self) -> Failure {
        let wanted = self.wanted.as_deref().unwrap_or(&[MethodKind::PublicKey]);
        let names: Vec<_> = wanted.iter().map(String::from).collect();
        let accepted = self.half_accepted.iter().map(|offer| format!("{} (accepted, but not enough)", offer.label));
        let tried: Vec<_> = accepted.chain(self.tried.iter().cloned()).collect();
        let failure = failure::denied(self.host, &tried, &names.join(", "));
        let has_kerberos = wanted.contains(&MethodKind::GssapiWithMic) && self.host.is_on("gssapiauthentication");
        let has_foreign_key = tried.iter().any(|label| label.contains(NEEDS_OPENSSH));
        if has_kerberos || has_foreign_key { Failure { kind: FailureKind::Unsupported, ..failure } } else { failure }
    }
}
