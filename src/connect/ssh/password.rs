//! Logging in with a password, or with answers to the server's questions.

use std::collections::HashMap;

use parking_lot::Mutex;
use russh::client::{AuthResult, KeyboardInteractiveAuthResponse as Response, Prompt};

use super::ask;
use super::builtin::BuiltinLink;
use super::login::{Setback, answered};
use super::settings::SshSettings;
use crate::prompt;
use crate::value::Secret;

/// More rounds of questions than any real login has.
const MOST_ROUNDS: usize = 16;

/// Typed passwords that worked, by login, so that a reboot asks nothing. One host's never goes to another.
#[derive(Default)]
pub struct Remembered(Mutex<HashMap<String, Secret>>);

impl Remembered {
    fn with<T>(&self, work: impl FnOnce(&mut HashMap<String, Secret>) -> T) -> T {
        work(&mut self.0.lock())
    }
}

/// The passwords of one login. A given one is sent once: a wrong one must not lock the account.
pub struct Passwords<'a> {
    host: &'a SshSettings,
    remembered: &'a Remembered,
    unsent: Option<Secret>,
    last_sent: Option<Secret>,
    tries_left: u32,
    /// How many passwords and other answers went to the server.
    pub answers: usize,
}

impl<'a> Passwords<'a> {
    pub fn new(host: &'a SshSettings, remembered: &'a Remembered) -> Self {
        let unsent = host.password.clone().or_else(|| remembered.with(|known| known.get(&host.login()).cloned()));
        let tries_left = if host.may_ask() { host.number("numberofpasswordprompts", 3) } else { 0 };
        Self { host, remembered, unsent, last_sent: None, tries_left, answers: 0 }
    }

    pub fn can_answer(&self) -> bool {
        self.unsent.is_some() || self.tries_left > 0
    }

    pub fn rejected(&mut self) {
        if self.last_sent.take().is_some() && self.host.password.is_some() {
            self.tries_left = 0;
        }
    }

    pub fn accepted(&mut self) {
        if let Some(password) = self.last_sent.take().filter(|_| self.host.password.is_none()) {
            self.remembered.with(|known| known.insert(self.host.login(), password));
        }
    }

    pub async fn send(&mut self, link: &mut BuiltinLink) -> Result<AuthResult, Setback> {
        let may_ask = self.unsent.is_none() && self.use_try();
        let password = self.password(format!("{}'s password: ", self.host.login()), may_ask).await?;
        answered(link.handle.authenticate_password(&self.host.user, password)).await
    }

    pub async fn converse(&mut self, link: &mut BuiltinLink) -> Result<AuthResult, Setback> {
        let mut response = answered(link.handle.authenticate_keyboard_interactive_start(&self.host.user, None)).await?;
        let may_ask = matches!(response, Response::InfoRequest { .. }) && self.use_try();
        for _ in 0..MOST_ROUNDS {
            let (mut heading, prompts) = match response {
                Response::Success => return Ok(AuthResult::Success),
                Response::Failure { remaining_methods, partial_success } => {
                    return Ok(AuthResult::Failure { remaining_methods, partial_success });
                }
                Response::InfoRequest { name, instructions, prompts } => {
                    let lines = name.lines().chain(instructions.lines());
                    (lines.map(|line| printable(line) + "\n").collect::<String>(), prompts)
                }
            };
            let mut answers = Vec::new();
            for prompt in prompts {
                answers.push(self.answer(&std::mem::take(&mut heading), &prompt, may_ask).await?);
            }
            response = answered(link.handle.authenticate_keyboard_interactive_respond(answers)).await?;
        }
        Err(Setback::Unanswerable("the server keeps asking".to_owned()))
    }

    async fn answer(&mut self, heading: &str, asked: &Prompt, may_ask: bool) -> Result<String, Setback> {
        let text = printable(&asked.prompt);
        let question = format!("{heading}({}) {text}", self.host.login());
        let lower = text.to_lowercase();
        let is_code = ["one-time", "otp", "code", "token"].iter().any(|word| lower.contains(word));
        if !asked.echo && !is_code && self.last_sent.is_none() {
            return self.password(question, may_ask).await;
        }
        let answer = ask_user(question, may_ask, asked.echo).await?;
        self.answers += 1;
        Ok(String::from_utf8_lossy(answer.expose()).into_owned())
    }

    async fn password(&mut self, question: String, may_ask: bool) -> Result<String, Setback> {
        let password = match self.unsent.take() {
            Some(password) => password,
            None => ask_user(question, may_ask, false).await?,
        };
        self.answers += 1;
        Ok(String::from_utf8_lossy(self.last_sent.insert(password).expose()).into_owned())
    }

    fn use_try(&mut self) -> bool {
        self.tries_left.checked_sub(1).inspect(|left| self.tries_left = *left).is_some()
    }
}

async fn ask_user(question: String, may_ask: bool, echo: bool) -> Result<Secret, Setback> {
    if !may_ask {
        return Err(Setback::Unanswerable(format!("no terminal to answer {:?} on", question.trim())));
    }
    let answer = if echo {
        ask::line(question).await.map(Secret::derived)
    } else {
        ask::hidden(move || prompt::secret(&question)).await
    };
    answer.map_err(|error| Setback::Unanswerable(format!("no answer: {error}")))
}

/// A server's text must not steer the terminal.
fn printable(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}
