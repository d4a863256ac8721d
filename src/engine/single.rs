//! One fact or one command, with no script around it.

use super::observe::Observer;
use super::session::HostSession;
use super::shared::Run;
use super::stop::Stop;
use crate::model::Fact;
use crate::script::api::{Script, ScriptMode};
use crate::shell::{Body, Output, Reply, Request};
use crate::value::Value;

pub async fn read_fact(run: &Run, session: &mut HostSession, fact: Fact) -> Result<Value, Stop> {
    let script = Script::new(&run.project, &ScriptMode::quiet(session.host.clone())).map_err(Stop::Script)?;
    let context = session.defaults.context.clone();
    session.records = Some(Vec::new());
    let mut values = Observer { run, script: &script, session }.read(&context, &[fact], &Default::default()).await??;
    Ok(values.pop().unwrap_or_default())
}

pub async fn run_command(session: &mut HostSession, body: Body) -> Result<Output, Stop> {
    match session.ask(session.as_own_user(Request::Run(session.defaults.context.command(body).into()))).await? {
        Reply::Output(output) | Reply::Refused(output) => Ok(output),
        _ => Err(Stop::Failed("the host did not run the command".to_owned())),
    }
}
