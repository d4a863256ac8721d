//! Drives one evaluation of the script, for a pass that settles its calls and answers it.

use std::sync::Arc;

use super::task::{Numbering, Task};
use super::{Run, Stop};
use crate::inventory::Host;
use crate::script::api::{Coroutine, Request, Script};
use crate::value::Value;

pub trait Pass: Send {
    /// Settles each task in order. `next` is what the script waits for, unless it has raised an error.
    fn settle(
        &mut self,
        tasks: Vec<Arc<Task>>,
        next: Option<&Request>,
    ) -> impl Future<Output = Result<(), Stop>> + Send;

    fn answer(&mut self, request: Request) -> impl Future<Output = Result<Value, Stop>> + Send;
}

pub async fn drive(run: &Arc<Run>, script: &Script, host: &Host, pass: &mut impl Pass) -> Result<(), Stop> {
    let script_error = |error: mlua::Error| Stop::Script(script.describe(&error, None));
    let mut coroutine = script.start().map_err(script_error)?;
    let mut numbering = Numbering::default();
    let mut answer = Value::Nil;
    loop {
        // A loop on what has been read never waits, and would not let an interrupted plan be dropped.
        tokio::task::coop::consume_budget().await;
        let request = coroutine.resume(answer).map_err(script_error);
        let calls = coroutine.take_calls().map_err(script_error)?;
        let tasks = calls.into_iter().map(|call| Arc::new(Task::new(run, call, host, &mut numbering))).collect();
        request.iter().for_each(|request| numbering.pass(request));
        let settled = pass.settle(tasks, request.as_ref().ok()).await;
        let finished = matches!(request, Ok(Request::Finish { .. }));
        let answered = match (settled, request) {
            (Ok(()), Ok(request)) => pass.answer(request).await,
            (Err(stop), Ok(_)) => Err(stop),
            // A script that raised cannot be resumed, not even to rescue.
            (Err(stop), Err(_)) | (Ok(()), Err(stop)) => return Err(stop),
        };
        answer = match answered {
            Ok(_) if finished => return Ok(()),
            Ok(answer) => answer,
            Err(stop) => offer(&coroutine, stop)?,
        };
    }
}

fn offer(coroutine: &Coroutine, stop: Stop) -> Result<Value, Stop> {
    match &stop {
        Stop::Failed(message) if coroutine.offer_failure(message).unwrap_or(false) => Ok(Value::Nil),
        _ => Err(stop),
    }
}
