//! One fact or one command, with no script around it.

use std::sync::Arc;

use super::context::Options;
use super::forecast::Forecast;
use super::machine::Machine;
use super::site::Site;
use super::{Run, Stop};
use crate::script::api::{Fact, Script, Setting};
use crate::shell::{Body, Command, HostState, Output, Reply, Request};
use crate::value::Value;

pub async fn read_fact(run: &Arc<Run>, machine: &mut Machine, fact: Fact) -> Result<Value, Stop> {
    let script = Script::new(&run.project, &Setting::quiet(machine.host.clone())).map_err(Stop::Script)?;
    let context = Options::new(&Value::Nil, &machine.host.data).context;
    machine.state = Some(HostState::default());
    let mut site = Site { script: &script, machine };
    let (values, _) = site.read(&Forecast::default(), &context, &[fact]).await?;
    Ok(values.map_err(|gap| site.explain(gap, ""))?.pop().unwrap_or_default())
}

pub async fn run_command(machine: &mut Machine, body: Body) -> Result<Output, Stop> {
    let options = Options::new(&Value::Nil, &machine.host.data);
    let (env, chdir) = (options.context.env.clone(), options.context.chdir.clone());
    let command = Command { env, chdir, timeout: options.context.timeout, ..Command::new(body) };
    match machine.exchange(vec![(machine.identity.clone(), Request::Run(command))]).await.pop().transpose()? {
        Some(Reply::Output(output) | Reply::Refused(output)) => Ok(output),
        _ => Err(Stop::Failed("the host did not run the command".to_owned())),
    }
}
