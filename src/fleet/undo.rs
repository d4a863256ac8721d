//! The two passes of `deploy undo` over many hosts.

use std::collections::HashMap;

use super::Fleet;
use crate::engine::{HostSession, Stop, UndoPlan, execute_undo, plan_undo};
use crate::event::{Event, HostName, Pass};

/// Each host's plan, and the round trips that it took.
pub struct UndoPlans(HashMap<HostName, (Result<UndoPlan, Stop>, u32)>);

impl UndoPlans {
    pub fn has_work(&self) -> bool {
        self.0.values().any(|(plan, _)| plan.as_ref().is_ok_and(|plan| plan.has_work))
    }
}

impl Fleet {
    /// With `executes`, a host that has work is not yet failed for the paths that it refuses.
    pub async fn plan_undo(&self, executes: bool) -> Result<UndoPlans, Stop> {
        self.start_pass(Pass::Plan);
        let planned = self.each(|_, mut session| async move {
            let plan = plan_undo(&mut session).await;
            let ending = match &plan {
                Ok(plan) if executes && plan.has_work => Ok(()),
                Ok(plan) => plan.ending(),
                Err(stop) => Err(stop.clone()),
            };
            finish(&mut session, &ending, 0).await;
            (plan, session.shell.round_trips())
        });
        let plans = planned.await.into_iter().filter_map(|(host, plan)| Some((host.name.clone(), plan?))).collect();
        self.run.check_stop().map(|()| UndoPlans(plans))
    }

    pub async fn execute_undo(&self, plans: UndoPlans) {
        self.start_pass(Pass::Run);
        let executed = self.each(|run, mut session| {
            let (plan, earlier) = plans.0.get(&session.host.name).cloned().unwrap_or((Err(Stop::Interrupted), 0));
            async move {
                let ending = match plan {
                    Ok(plan) => execute_undo(&run, &mut session, &plan).await,
                    Err(stop) => Err(stop),
                };
                finish(&mut session, &ending, earlier).await;
            }
        });
        executed.await;
    }

    fn start_pass(&self, pass: Pass) {
        (self.run.sink)(Event::PassStarted { pass, hosts: self.hosts.iter().map(|host| host.name.clone()).collect() });
    }
}

async fn finish(session: &mut HostSession, ending: &Result<(), Stop>, earlier_round_trips: u32) {
    session.close().await;
    let outcome = Stop::outcome(ending, earlier_round_trips + session.shell.round_trips());
    session.tell(Event::HostFinished { host: session.host.name.clone(), outcome });
}
