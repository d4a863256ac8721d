//! Drives one evaluation of the script, for a pass that settles its calls and answers it.

use std::sync::Arc;

use super::stop::Stop;
use crate::model::{Call, NoStep, ScriptRequest};
use crate::script::api::Script;
use crate::value::Value;

pub trait Evaluator: Send {
    /// Settles each call in order. `next` is what the script waits for, unless it has raised an error.
    fn settle(
        &mut self,
        calls: &[Arc<Call>],
        next: Option<&ScriptRequest>,
    ) -> impl Future<Output = Result<(), Stop>> + Send;

    /// For a call that tags leave out. It is not settled.
    fn pass_over(&mut self, _call: &Call) {}

    fn answer(&mut self, request: ScriptRequest) -> impl Future<Output = Result<Value, Stop>> + Send;
}

pub async fn drive(script: &Script, pass: &mut impl Evaluator) -> Result<(), Stop> {
    let mut coroutine = script.start().map_err(Stop::Script)?;
    let mut answer = Value::Nil;
    loop {
        // A loop on what has been read never waits, and would not let an interrupted plan be dropped.
        tokio::task::coop::consume_budget().await;
        let (calls, request) = coroutine.resume(answer);
        let (left_out, selected): (Vec<_>, _) =
            calls.into_iter().map(Arc::new).partition(|call| matches!(call.step, Err(NoStep::NotSelected)));
        left_out.iter().for_each(|call| pass.pass_over(call));
        let settled = pass.settle(&selected, request.as_ref().ok()).await;
        let is_finished = matches!(request, Ok(ScriptRequest::Finish(_)));
        let answered = match (settled, request) {
            (Ok(()), Ok(request)) => pass.answer(request).await,
            (Err(stop), Ok(_)) => Err(stop),
            // A script that raised cannot be resumed, not even to rescue.
            (settled, Err(error)) => return settled.and(Err(Stop::Script(error))),
        };
        answer = match answered {
            Ok(_) if is_finished => return Ok(()),
            Err(Stop::Failed(message)) if coroutine.offer_failure(&message) => Value::Nil,
            answered => answered?,
        };
    }
}
