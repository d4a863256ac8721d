//! What a script's coroutine yields: the request's name, and then its parts.

use std::time::Duration;

use mlua::{Error, FromLua, FromLuaMulti, Function, Lua, MultiValue, Result, Table};

use super::fact::selector;
use super::fields::Fields;
use super::layer::LuaSettings;
use crate::model::{
    AlwaysClause, EndedBlock, FactRequest, GuardSpec, Handle, PeerQuery, PeerRequest, RecheckScope, ScriptRequest,
    Stage, plain_bytes,
};
use crate::value::{Author, Value, redact_by};

pub fn request(lua: &Lua, mut values: MultiValue) -> Result<ScriptRequest> {
    let name = String::from_lua(values.pop_front().unwrap_or_default(), lua)?;
    macro_rules! parts {
        () => {
            FromLuaMulti::from_lua_multi(values, lua)?
        };
    }
    Ok(match name.as_str() {
        "settle" => ScriptRequest::Settle,
        "get" => ScriptRequest::Get(fact_request(&parts!(), |fact| FromLua::from_lua(fact, lua))?),
        "read_ahead" => {
            let requests: Vec<Table> = parts!();
            let requests = requests.iter().map(|table| fact_request(table, |fact| FromLua::from_lua(fact, lua)));
            ScriptRequest::ReadAhead(requests.collect::<Result<_>>()?)
        }
        "refresh" => ScriptRequest::Refresh(fact_request(&parts!(), |family| selector(&family))?),
        "reconnect" => ScriptRequest::Reconnect,
        "assume" => {
            let (source, unknown) = parts!();
            ScriptRequest::Assume { source, unknown }
        }
        "end_plan" => {
            let (source, why) = parts!();
            ScriptRequest::EndPlan { source, why }
        }
        "fail" => ScriptRequest::Fail(redact_by(Author::Host, &Value::from_lua_multi(values, lua)?.to_string()).into()),
        "try" => {
            let (source, is_guarded, run): (_, _, Function) = parts!();
            ScriptRequest::Try(AlwaysClause { source, is_guarded, run: Handle::new(run) })
        }
        "always" => ScriptRequest::Always,
        "end_of_always" => ScriptRequest::EndOfAlways { failure: parts!() },
        "end_of_clean_up" => ScriptRequest::EndOfCleanUp,
        "handler_due" => {
            let (name, count): (String, _) = parts!();
            ScriptRequest::HandlerDue { name: name.into(), count }
        }
        "handler_done" => {
            let (name, declarations): (String, _) = parts!();
            ScriptRequest::HandlerDone { name: name.into(), declarations }
        }
        "recheck" => {
            let (first_call, is_rescued) = parts!();
            ScriptRequest::Recheck(RecheckScope { first_call, is_rescued })
        }
        "stage" => {
            let (name, options, source, members): (_, Table, _, _) = parts!();
            let fields =
                Fields::of_table("stage", &options, &["hosts", "serial", "max_fail", "reload_inventory"], false)?;
            ScriptRequest::Stage(Stage {
                name,
                source,
                hosts: fields.words("hosts")?.map_or("all".to_owned(), |terms| terms.join(",")),
                members,
                serial: fields.data("serial")?,
                max_fail: fields.data("max_fail")?,
                reloads: fields.is_true("reload_inventory")?,
            })
        }
        "end_of_stage" => ScriptRequest::EndOfStage,
        "peers" => ScriptRequest::Peers(peer_request(&parts!())?),
        "halt" => ScriptRequest::Halt(parts!()),
        "stop_rollout" => ScriptRequest::StopRollout(parts!()),
        "guard" => {
            let (terms, LuaSettings(settings)): (Table, _) = parts!();
            let fields = Fields::of_table("guarded", &terms, &["within", "revert", "ssh_port"], false)?;
            ScriptRequest::Guard(GuardSpec {
                within: Duration::from_secs(fields.seconds("within")?.unwrap_or_default().as_secs_f64().ceil() as u64),
                revert: fields.content("revert")?.as_ref().map(plain_bytes).unwrap_or_default(),
                ssh_port: fields.integer("ssh_port", "a port")?,
                context: settings.context.clone(),
                terms: Value::from_lua(mlua::Value::Table(terms.clone()), lua)?,
            })
        }
        "end_of_guard" => ScriptRequest::EndOfGuard { has_succeeded: parts!() },
        "end_of_owned" => {
            let (name, answers): (String, _) = parts!();
            ScriptRequest::EndOfOwned(EndedBlock { name: name.into(), answers })
        }
        "end_of_script" => ScriptRequest::EndOfScript,
        "finish" => ScriptRequest::Finish(parts!()),
        other => return Err(Error::runtime(format!("the engine has no request `{other}`"))),
    })
}

fn fact_request<T>(table: &Table, decode: impl Fn(mlua::Value) -> Result<T>) -> Result<FactRequest<T>> {
    let LuaSettings(settings) = table.get("settings")?;
    Ok(FactRequest {
        host: table.get("host")?,
        facts: table.get::<Vec<mlua::Value>>("facts")?.into_iter().map(decode).collect::<Result<_>>()?,
        context: settings.context.clone(),
        delegated: table.get::<bool>("is_delegated")?.then_some(settings),
        source: table.get("source")?,
        is_try: table.get("is_try")?,
        can_wait: table.get("can_wait")?,
    })
}

fn peer_request(table: &Table) -> Result<PeerRequest> {
    let query = match table.get::<String>("query")?.as_str() {
        "advance" => PeerQuery::Advance,
        "lineup" => PeerQuery::Lineup,
        "read" => PeerQuery::Read {
            hosts: table.get::<Vec<String>>("hosts")?.into_iter().map(Into::into).collect(),
            waits_for_all: table.get("waits_for_all")?,
        },
        "meet" => PeerQuery::Meet { note: table.get("note")? },
        "throttle" => PeerQuery::Throttle(table.get("width")?),
        other => return Err(Error::runtime(format!("there is no query `{other}` of other hosts"))),
    };
    Ok(PeerRequest {
        source: table.get("source")?,
        boundaries: 0,
        step: table.get::<Vec<i64>>("step")?.into(),
        published: table.get("published")?,
        query,
        lists_lost: table.get("lists_lost")?,
        may_disconnect: table.get("may_disconnect")?,
    })
}
