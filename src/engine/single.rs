//! One fact or one command, with no script around it.

use std::sync::Arc;

use super::context::Options;
use super::observer::Observer;
use super::planned_state::PlannedState;
use super::session::HostSession;
use super::{Run, Stop};
use crate::script::api::{Fact, Script, Setting};
use crate::shell::{Body, Command, HostState, Output, Reply, Request};
use crate::value::Value;

pub async fn read_fact(run: &Arc<Run>, session: &mut HostSession, fact: Fact) -> Result<Value, Stop> {
    let script = Script::new(&run.project, &Setting::quiet(session.host.clone())).map_err(Stop::Script)?;
    let context = Options::new(&Value::Nil, &session.host.data).context;
    session.state = Some(HostState::default());
    let mut observer = Observer { script: &script, session };
    let (values, _) = observer.read(&PlannedState::default(), &context, &[fact]).await?;
    Ok(values.map_err(|no_value| observer.explain(no_value, ""))?.pop().unwrap_or_default())
}

pub async fn run_command(session: &mut HostSession, body: Body) -> Result<Output, Stop> {
    let options = Options::new(&Value::Nil, &session.host.data);
    let (env, chdir) = (options.context.env.clone(), options.context.chdir.clone());
    let command = Command { env, chdir, timeout: options.context.timeout, ..Command::new(body) };
    match session.exchange(vec![(session.identity.clone(), Request::Run(command))]).await.pop().transpose()? {
        Some(Reply::Output(output) | Reply::Refused(output)) => Ok(output),
        _ => Err(Stop::Failed("the host did not run the command".to_owned())),
    }
}
