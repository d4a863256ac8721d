//! The two passes on one host, for a script or for an undo.

use super::peers::Peers;
use super::plan::{HostPlan, plan_script};
use super::run::execute_script;
use super::session::HostSession;
use super::shared::Run;
use super::stop::Stop;
use super::undo::{execute_undo, plan_undo};
use crate::event::HostOutcome;

/// The only errors are the script's own, and an interruption.
pub async fn plan_host(run: &Run, session: &mut HostSession, peers: &dyn Peers) -> Result<HostPlan, Stop> {
    match run.undo {
        None => plan_script(run, session, peers).await,
        Some(_) => Box::pin(plan_undo(run, session, peers)).await,
    }
}

pub async fn execute_host(run: &Run, session: &mut HostSession, peers: &dyn Peers, plan: &HostPlan) -> HostOutcome {
    match run.undo {
        None => execute_script(run, session, peers, plan).await,
        Some(_) => Box::pin(execute_undo(run, session, peers, plan)).await,
    }
}
