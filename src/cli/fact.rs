//! `deploy fact`.

use serde::ser::{Serialize, Serializer};

use super::launch::{Connecting, Launch, Purpose, not_launched};
use super::selection::Selection;
use crate::engine::{Stop, read_fact};
use crate::event::HostName;
use crate::model::Fact;
use crate::report::{EXIT_INTERRUPTED, print_error, print_json, start_logging};
use crate::script::api::{Script, ScriptMode};
use crate::value::Value;

#[derive(clap::Args)]
pub struct FactArgs {
    #[command(flatten)]
    selection: Selection,

    /// Such as server.os or files.stat
    name: String,

    /// The fact's arguments, in order
    args: Vec<String>,

    #[command(flatten)]
    connecting: Connecting,
}

/// An object in inventory order.
struct ByHost(Vec<(HostName, Value)>);

impl Serialize for ByHost {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(host, value)| (host, value)))
    }
}

pub fn run(args: FactArgs) -> Result<u8, String> {
    start_logging(args.connecting.verbose);
    let launch = match Launch::new(&args.selection, &args.connecting, Purpose::scriptless(&args.selection)) {
        Ok(launch) => launch,
        Err(stop) => return not_launched(stop),
    };
    let Some(host) = launch.run.project.inventory().hosts().first().cloned() else {
        return print_json(&ByHost(Vec::new())).map(|()| 0);
    };
    let script = Script::new(&launch.run.project, &ScriptMode::quiet(host))?;
    let name = args.name.strip_prefix("facts.").unwrap_or(&args.name);
    let fact: Fact =
        script.call("fact_from_words", (name, args.args)).map_err(|error| script.describe(&error, None))?;
    let read = launch.block_on(launch.fleet.each(|run, mut session| {
        let fact = fact.clone();
        async move {
            let value = tokio::select! {
                value = read_fact(&run, &mut session, fact) => value,
                () = run.stopped() => Err(Stop::Interrupted),
            };
            session.close().await;
            value
        }
    }));
    let (mut values, mut code) = (Vec::new(), 0);
    for (host, value) in read {
        match value.unwrap_or(Err(Stop::Interrupted)) {
            Ok(value) => values.push((host.name.clone(), value)),
            Err(stop) => {
                print_error(&format!("{}: {}", host.name, stop.message()));
                code = 1;
            }
        }
    }
    print_json(&ByHost(values))?;
    Ok(if launch.run.check_stop().is_err() { EXIT_INTERRUPTED } else { code })
}
