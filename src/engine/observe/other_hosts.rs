//! The script's own reads of other hosts, which have those hosts' defaults and see no planned change.

use futures_util::stream::{FuturesOrdered, StreamExt};
use tokio::sync::Semaphore;

use super::observer::{Answered, Observer};
use crate::engine::peers::Peers;
use crate::engine::shared::Run;
use crate::engine::stop::Stop;
use crate::model::{Fact, FactRequest, Selector};
use crate::script::api::Script;
use crate::value::Value;

/// For the whole run, since these connections come out of the reserve of open files.
const MOST_READ_AHEAD: usize = 10;

pub async fn read_other(
    (run, script): (&Run, &Script),
    peers: &dyn Peers,
    request: &FactRequest<Fact>,
    is_ahead: bool,
) -> Answered<Value> {
    static TURNS: Semaphore = Semaphore::const_new(MOST_READ_AHEAD);
    let (mut values, placed) = (Ok(Vec::new()), |stop: Stop| stop.elsewhere(&request.host).at(&request.source));
    for shared in peers.sessions(&request.host).map_err(Stop::Failed)? {
        let mut session = shared.lock().await;
        let _turn = if is_ahead { TURNS.acquire().await.ok() } else { None };
        let delegated = request.delegated.as_ref().map(|settings| settings.on_host(&session.defaults).context);
        let context = delegated.unwrap_or_else(|| session.defaults.context.clone());
        let read =
            Observer { run, script, session: &mut session }.read(&context, &request.facts, &request.source).await;
        peers.release(&mut session).await;
        values = read.map_err(placed)?.map_err(placed);
    }
    Ok(values.map(Value::list))
}

/// What the script gets for a request. `waits_on` is the line that may yet change the values.
pub fn reading(
    request: &FactRequest<Fact>,
    values: Result<Value, Stop>,
    waits_on: Option<String>,
) -> Result<Value, Stop> {
    let (values, error, waits_on) = match values {
        _ if !request.is_try => return values,
        Ok(values) => (values, None, waits_on),
        Err(Stop::Failed(why)) => (Value::Nil, Some(why), waits_on),
        Err(Stop::PlanEnded(_)) => (Value::Nil, None, Some(format!("a fact that {} reads", request.source))),
        Err(stop) => return Err(stop),
    };
    Ok(Value::map([("values", values), ("error", error.into()), ("waits_on", waits_on.into())]))
}

/// Reads from several hosts at once, so that `read_other` finds the facts at hand.
pub async fn read_ahead(own: (&Run, &Script), peers: &dyn Peers, requests: &[FactRequest<Fact>]) -> Result<(), Stop> {
    let (mut waiting, mut under_way, mut result) = (requests.iter(), FuturesOrdered::new(), Ok(()));
    loop {
        let room = if result.is_ok() { MOST_READ_AHEAD - under_way.len() } else { 0 };
        for request in waiting.by_ref().take(room) {
            under_way.push_back(read_other(own, peers, request, true));
        }
        // None is dropped halfway, which would end a connection that others share.
        let Some(read) = under_way.next().await else { return result };
        result = result.and(read.map(drop));
    }
}

/// `host:refresh`, on the script's own host or another.
pub async fn refresh(own: &mut Observer<'_>, peers: &dyn Peers, request: &FactRequest<Selector>) -> Result<(), Stop> {
    if request.host == *own.session.host.name {
        return own.refresh(&request.context, request).await;
    }
    for shared in peers.sessions(&request.host).map_err(Stop::Failed)? {
        let mut session = shared.lock().await;
        let context = session.defaults.context.clone();
        let refreshed = own.on(&mut session).refresh(&context, request).await;
        refreshed.map_err(|stop| stop.elsewhere(&request.host).at(&request.source))?;
    }
    Ok(())
}
