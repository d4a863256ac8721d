//! `deploy exec`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use bytes::Bytes;

use super::launch::{Connecting, Launch, Purpose, not_launched};
use super::selection::Selection;
use crate::engine::{Stop, run_command};
use crate::report::{EXIT_INTERRUPTED, ExecOutput, ExecResult, show_exec, start_logging};
use crate::shell::Body;

#[derive(clap::Args)]
pub struct ExecArgs {
    #[command(flatten)]
    selection: Selection,

    /// One word is shell text; several are a program and its arguments, which arrive exactly
    #[arg(last = true, required = true)]
    command: Vec<OsString>,

    #[command(flatten)]
    connecting: Connecting,
}

pub fn run(args: ExecArgs) -> Result<u8, String> {
    start_logging(args.connecting.verbose);
    let words: Vec<Bytes> = args.command.into_iter().map(|word| word.into_vec().into()).collect();
    let body = match words.as_slice() {
        [text] => Body::Script(text.clone()),
        _ => Body::Argv(words),
    };
    let launch = match Launch::new(&args.selection, &args.connecting, Purpose::scriptless(&args.selection)) {
        Ok(launch) => launch,
        Err(stop) => return not_launched(stop),
    };
    let outputs = launch.block_on(launch.fleet.each(|_, mut session| {
        let body = body.clone();
        async move {
            let output = run_command(&mut session, body).await;
            session.close().await;
            output
        }
    }));
    let results = outputs.into_iter().map(|(host, output)| {
        let output = output.unwrap_or(Err(Stop::Interrupted)).map_err(|stop| stop.message().to_owned());
        let output = output.map(|output| ExecOutput {
            stdout: output.stdout,
            stderr: output.stderr,
            exit_code: output.exit_code,
        });
        ExecResult { host: host.name.clone(), output }
    });
    let code = show_exec(&results.collect::<Vec<_>>());
    Ok(if launch.run.check_stop().is_err() { EXIT_INTERRUPTED } else { code })
}
