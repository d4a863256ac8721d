//! A command, as an operation or a fact writes it.

use std::time::Duration;

use bytes::Bytes;
use mlua::{Error, Result, Table};

use super::fields::Fields;
use crate::model::{CommandSpec, Pace, plain_bytes};
use crate::shell::{Body, Command, new_work_folder, quote};
use crate::value::{Value, holds_login, learn_addresses, quotes_private_number};

const FIELDS: &[&str] = &[
    "script",
    "label",
    "env",
    "stdin",
    "shares_stdin",
    "chdir",
    "success_codes",
    "conflict_code",
    "timeout",
    "detach",
    "retry",
    "reconnect",
    "writes",
    "revert",
    "undo",
    "work",
];

const LOGIN_IN_ARGUMENT: &str = "an address with a password would show in the process list as an argument; \
    pass it in a variable, as with `_env`, or put it in the program's file of settings";
const NUMBER_IN_COMMAND: &str =
    "a number from a secret in a command would show in the process list; pass it in `_env` or `_stdin`";

pub fn command(table: &Table) -> Result<CommandSpec> {
    let fields = Fields::of_table("a command", table, FIELDS, true)?;
    let words = table.sequence_values::<Value>().map(|item| word(&item?)).collect::<Result<Vec<_>>>()?;
    let script = Some(fields.data("script")?).filter(|script| !script.is_nil()).as_ref().map(word).transpose()?;
    if words.iter().any(|word| holds_login(&String::from_utf8_lossy(word))) {
        return Err(Error::runtime(LOGIN_IN_ARGUMENT));
    } else if words.is_empty() && script.as_deref().is_some_and(quotes_private_number) {
        return Err(Error::runtime(NUMBER_IN_COMMAND));
    }
    let has_arguments = script.is_some() && !words.is_empty();
    let mut command = Command::new(match script {
        None if words.is_empty() => return Err(Error::runtime("a command is a list of words, or sh(text)")),
        None => Body::Argv(words),
        Some(script) if has_arguments => {
            let quoted: Vec<_> = words.iter().map(|word| quote(word)).collect();
            Body::Script([&b"set -- "[..], &quoted.join(&b' '), b"; ", &script[..]].concat().into())
        }
        Some(script) => Body::Script(script),
    });
    let env = fields.variables("env")?;
    command.env = env.as_map().into_iter().flatten().map(|(name, value)| (name.clone(), plain_bytes(value))).collect();
    learn_addresses(&command.body.script());
    command.label = fields.shown("label")?;
    command.chdir = fields.path("chdir")?;
    command.writes = fields.paths("writes")?;
    command.revert = fields.text("revert")?;
    if command.revert.is_some() && command.writes.as_ref().is_none_or(Vec::is_empty) {
        return Err(Error::runtime("a command with `revert` needs `writes`, with the paths that it may change"));
    }
    command.undo = fields.flag("undo")?;
    if command.undo == Some(true) && command.writes.is_none() {
        return Err(Error::runtime("a command with `undo = true` needs `writes`, the paths to back up"));
    }
    for (variable, parent) in fields.variables("work")?.as_map().into_iter().flatten() {
        let parent = parent.as_path().ok_or_else(|| Error::runtime("`work` is a table such as { name = folder }"))?;
        command.work.push((variable.clone(), new_work_folder(parent)));
    }
    command.timeout = fields.seconds("timeout")?;
    if let Some(codes) = fields.exit_codes("success_codes")?.filter(|codes| !codes.is_empty()) {
        command.success_codes = codes;
    }
    let retry = |table: Table| {
        let fields = Fields::of_table("`retry`", &table, &["when", "interval", "timeout"], false)?;
        Ok::<_, Error>((fields.required("when", fields.function("when")?)?, pace(&fields)?))
    };
    let reconnect =
        |table: Table| pace(&Fields::of_table("`reconnect`", &table, &["delay", "interval", "timeout"], false)?);
    Ok(CommandSpec {
        command,
        has_arguments,
        has_unknown_word: table.sequence_values().any(|word| matches!(word, Ok(Value::Unknown(_)))),
        env,
        stdin: fields.content("stdin")?.unwrap_or_default(),
        shares_stdin: fields.is_true("shares_stdin")?,
        conflict_code: fields.integer("conflict_code", "an exit code")?,
        detach: fields.is_true("detach")?,
        retry: fields.lua("retry", "a table")?.map(retry).transpose()?,
        reconnect: fields.lua("reconnect", "a table")?.map(reconnect).transpose()?,
    })
}

fn pace(fields: &Fields) -> Result<Pace> {
    let seconds = |name, default| fields.seconds(name).map(|given| given.unwrap_or(Duration::from_secs(default)));
    Ok(Pace { delay: seconds("delay", 0)?, interval: seconds("interval", 1)?, timeout: seconds("timeout", 300)? })
}

fn word(word: &Value) -> Result<Bytes> {
    match word {
        Value::Text(text) if text.contains(&0) => Err(Error::runtime("a command cannot hold a NUL byte")),
        Value::Text(_) | Value::Int(_) | Value::Float(_) | Value::Unknown(_) => Ok(plain_bytes(word)),
        Value::Secret(_) => {
            Err(Error::runtime("a secret in a command would show in the process list; pass it in `_env` or `_stdin`"))
        }
        other => Err(Error::runtime(format!("a command's words are text or numbers, not {other}"))),
    }
}
