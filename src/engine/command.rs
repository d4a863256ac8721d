//! A command as an operation or a fact writes it, and what comes back from one.

use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use mlua::{Function, Table};

use super::context::{Options, exit_codes, plain_bytes, seconds};
use super::facts::NoValue;
use crate::event::CommandFailure;
use crate::shell::{self, Body, Output, quote};
use crate::value::{Map, Value, redact};

const TAIL_LINES: usize = 20;
const TAIL_BYTES: usize = 4_000;

pub struct Spec {
    pub body: Body,
    /// What people see in place of a long script.
    label: Option<String>,
    pub env: Map,
    pub stdin: Value,
    pub chdir: Option<PathBuf>,
    pub success_codes: Option<Vec<i32>>,
    /// The exit code by which it says that what was read has changed since, and that it did nothing.
    pub conflict_code: Option<i32>,
    pub timeout: Option<Duration>,
    pub detach: bool,
    /// Run it again while `when` names something to wait for.
    pub retry: Option<(Function, Pace)>,
    /// It ends the connection. Log in again until what the operation observes is different.
    pub reconnect: Option<Pace>,
}

#[derive(Clone, Copy)]
pub struct Pace {
    pub delay: Duration,
    pub interval: Duration,
    pub timeout: Duration,
}

impl Pace {
    fn parse(table: &Table) -> mlua::Result<Self> {
        let field =
            |name, default| Ok::<_, mlua::Error>(seconds(&table.get(name)?).unwrap_or(Duration::from_secs(default)));
        Ok(Self { delay: field("delay", 0)?, interval: field("interval", 1)?, timeout: field("timeout", 300)? })
    }
}

impl Spec {
    pub fn parse(table: &Table) -> mlua::Result<Self> {
        let listed = table.sequence_values::<Value>().map(|word| word.and_then(|word| command_word(&word)));
        let words: Vec<Bytes> = listed.collect::<mlua::Result<_>>()?;
        let body = match table.get::<Value>("script")? {
            Value::Nil if words.is_empty() => {
                return Err(mlua::Error::runtime("a command is a list of words, or sh(text)"));
            }
            Value::Nil => Body::Argv(words),
            script if words.is_empty() => Body::Script(command_word(&script)?),
            script => {
                let quoted: Vec<_> = words.iter().map(|word| quote(word)).collect();
                Body::Script([&b"set -- "[..], &quoted.join(&b' '), b"; ", &command_word(&script)?[..]].concat().into())
            }
        };
        let env = table.get::<Value>("env")?.as_map().cloned().unwrap_or_default();
        let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if let Some(name) = env.keys().find(|name| name.is_empty() || !is_name(name)) {
            return Err(mlua::Error::runtime(format!("`{name}` is not a variable name")));
        }
        let retry = table.get::<Option<Table>>("retry")?;
        Ok(Self {
            body,
            label: table.get::<Value>("label")?.as_bytes().map(|label| String::from_utf8_lossy(label).into_owned()),
            env,
            stdin: table.get("stdin")?,
            chdir: table.get::<Value>("chdir")?.as_path().map(PathBuf::from),
            success_codes: exit_codes(&table.get("success_codes")?),
            conflict_code: table.get("conflict_code")?,
            timeout: seconds(&table.get("timeout")?),
            detach: table.get("detach")?,
            retry: retry.map(|retry| Ok::<_, mlua::Error>((retry.get("when")?, Pace::parse(&retry)?))).transpose()?,
            reconnect: table.get::<Option<Table>>("reconnect")?.as_ref().map(Pace::parse).transpose()?,
        })
    }

    pub fn shown(&self) -> String {
        self.label.clone().unwrap_or_else(|| self.body.to_string())
    }

    /// A script that takes arguments is an operation's own, and would mean nothing to its user.
    pub fn listed_as(&self, operation: &str) -> Option<String> {
        let is_internal = matches!(&self.body, Body::Script(text) if text.starts_with(b"set -- "));
        self.label.clone().or_else(|| is_internal.then(|| format!("a step of {operation}")))
    }

    pub fn variables(&self) -> impl Iterator<Item = (String, Bytes)> {
        self.env.iter().map(|(name, value)| (name.clone(), plain_bytes(value)))
    }

    /// Its own input, or else `given`.
    pub fn input(&self, given: &Value) -> Result<Option<Bytes>, NoValue> {
        let stdin = if self.stdin.is_nil() { given } else { &self.stdin };
        stdin
            .to_content()
            .map(|content| content.bytes())
            .transpose()
            .map_err(|error| NoValue::Unreadable(error.to_string()))
    }

    pub fn under(&self, options: &Options) -> Result<shell::Command, NoValue> {
        let codes = options.success_codes.as_ref().or(self.success_codes.as_ref());
        let mut command = shell::Command::new(self.body.clone());
        command.env = self.variables().chain(options.context.env.iter().cloned()).collect();
        command.chdir = self.chdir.clone().or_else(|| options.context.chdir.clone());
        command.stdin = self.input(&options.stdin)?;
        command.timeout = options.context.timeout.or(self.timeout);
        command.success_codes = codes.cloned().unwrap_or(command.success_codes);
        Ok(command)
    }
}

fn command_word(word: &Value) -> mlua::Result<Bytes> {
    match word {
        Value::Text(text) if text.contains(&0) => Err(mlua::Error::runtime("a command cannot hold a NUL byte")),
        Value::Text(_) | Value::Int(_) | Value::Float(_) | Value::Unknown(_) => Ok(plain_bytes(word)),
        Value::Secret(_) => Err(mlua::Error::runtime(
            "a secret in a command would show in the process list; pass it in `_env` or `_stdin`",
        )),
        other => Err(mlua::Error::runtime(format!("a command's words are text or numbers, not {other}"))),
    }
}

/// The `out` that Lua functions receive.
pub fn output_value(output: &Output) -> Value {
    Value::map([
        ("stdout", Value::Text(output.stdout.clone())),
        ("stderr", Value::Text(output.stderr.clone())),
        ("exit_code", i64::from(output.exit_code).into()),
    ])
}

/// The end of a stream. Secrets go first, so that the cut leaves no half of one.
pub fn tail(stream: &[u8]) -> String {
    let whole = String::from_utf8_lossy(stream);
    let text = redact(&whole);
    let text = text.trim_end();
    let by_lines = text.rmatch_indices('\n').nth(TAIL_LINES - 1).map_or(0, |(newline, _)| newline + 1);
    text[by_lines.max(text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES)))..].to_owned()
}

pub fn failure(command: String, output: &Output) -> CommandFailure {
    let exit_code = (!output.timed_out).then_some(output.exit_code);
    CommandFailure { command, exit_code, stdout: tail(&output.stdout), stderr: tail(&output.stderr) }
}
