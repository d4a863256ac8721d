//! The common arguments of a host's data, a block or a call.

use std::sync::Arc;

use mlua::{FromLua, Lua, Result, Table, UserDataRef};

use super::fact::selector;
use super::fields::Fields;
use crate::inventory::Host;
use crate::lua::errors::message;
use crate::model::{HandlerId, Layer, Settings, plain_bytes};
use crate::text::suggestion;
use crate::value::{Secret, Value};

/// `name` and `_if` are not among them, since they act at the call and are no part of its settings.
const ARGUMENTS: &[&str] = &[
    "_changed_if",
    "_chdir",
    "_create_only",
    "_detach",
    "_diff",
    "_doas",
    "_doas_user",
    "_dry_run",
    "_env",
    "_ignore_errors",
    "_no_log",
    "_notify",
    "_on",
    "_refresh",
    "_retries",
    "_retry_delay",
    "_run_once",
    "_stdin",
    "_su_user",
    "_success_exit_codes",
    "_sudo",
    "_sudo_password",
    "_sudo_user",
    "_tags",
    "_timeout",
    "_undo",
    "_until",
    "_watch",
];

/// How a script's scope holds its settings.
#[derive(Clone)]
pub struct LuaSettings(pub Arc<Settings>);

impl FromLua for LuaSettings {
    fn from_lua(value: mlua::Value, lua: &Lua) -> Result<Self> {
        Ok(UserDataRef::<Self>::from_lua(value, lua)?.clone())
    }
}

pub fn layer(owner: &str, common: &Table) -> Result<Layer> {
    from_fields(&Fields::of_table(owner, common, ARGUMENTS, false)?)
}

/// The defaults in a host's data. Another key that starts with `_` is the user's own, unless it looks like a slip.
pub fn host_settings(host: &Host) -> std::result::Result<Settings, String> {
    let owner = format!("the inventory's data for {}", host.name);
    let keys = host.data.as_map().into_iter().flat_map(|data| data.keys());
    for key in keys.filter(|key| key.starts_with('_') && !ARGUMENTS.contains(&key.as_str())) {
        if key == "_if" {
            return Err(format!("{owner} has the key `_if`, which only a call or a block can have"));
        }
        // A shared ending makes no slip: roles name their own variables so, as in `__nginx_user`.
        let is_slip =
            |near: &&str| near.starts_with(key) || key.starts_with(near) || strsim::damerau_levenshtein(key, near) <= 2;
        let advice = suggestion(key, ARGUMENTS.iter().copied().filter(is_slip));
        if !advice.is_empty() {
            return Err(format!("{owner} has the key `{key}`, which is no common argument{advice}"));
        }
    }
    from_fields(&Fields::of_data(&owner, &host.data)).map(Settings::of_host).map_err(|error| message(&error))
}

fn from_fields(fields: &Fields) -> Result<Layer> {
    let password =
        |given: Value| if let Value::Secret(secret) = given { secret } else { Secret::new(plain_bytes(&given)) };
    let handler = |handler: Table| {
        Ok(HandlerId { name: handler.get::<String>("name")?.into(), declaration: handler.get("declaration")? })
    };
    let handlers = fields.lua::<Vec<Table>>("_notify", "a handler")?.into_iter().flatten().map(handler);
    let families = fields.lua::<Vec<mlua::Value>>("_refresh", "a list of facts or fact families")?;
    Ok(Layer {
        sudo: fields.flag("_sudo")?,
        sudo_user: fields.text("_sudo_user")?,
        sudo_password: fields.content("_sudo_password")?.map(password),
        doas: fields.flag("_doas")?,
        doas_user: fields.text("_doas_user")?,
        su_user: fields.text("_su_user")?,
        env: fields.variables("_env")?.as_map().cloned().unwrap_or_default(),
        chdir: fields.path("_chdir")?,
        stdin: fields.content("_stdin")?,
        timeout: fields.seconds("_timeout")?,
        success_codes: fields.exit_codes("_success_exit_codes")?,
        ignore_errors: fields.flag("_ignore_errors")?,
        retries: fields.integer::<u64>("_retries", "0 or more")?.map(|count| count.try_into().unwrap_or(u32::MAX)),
        retry_delay: fields.seconds("_retry_delay")?,
        diff: fields.flag("_diff")?,
        no_log: fields.flag("_no_log")?,
        dry_run: fields.flag("_dry_run")?,
        undo: fields.flag("_undo")?,
        on: fields.text("_on")?,
        run_once: fields.flag("_run_once")?,
        detach: fields.flag("_detach")?,
        create_only: fields.words("_create_only")?,
        changed_if: fields.function("_changed_if")?,
        until: fields.function("_until")?,
        watch: fields.lua("_watch", "a fact or a list of facts")?,
        refresh: families.map(|families| families.iter().map(selector).collect()).transpose()?,
        tags: fields.words("_tags")?.unwrap_or_default(),
        notify: handlers.collect::<Result<_>>()?,
    })
}
