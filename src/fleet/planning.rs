//! The plan pass over many hosts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::{JoinError, JoinSet};

use super::handle::HostHandle;
use super::pass::PassState;
use super::{Fleet, Member, Plan, stage};
use crate::engine::{HostPlan, HostSession, Peers, Stop, plan_host};
use crate::event::{Event, Pass};
use crate::inventory::Host;

/// How long a host that was just provisioned may take to accept a login.
const LONGEST_BOOT: Duration = Duration::from_secs(300);
const BOOT_INTERVAL: Duration = Duration::from_secs(1);

impl Fleet {
    /// An error refuses the run. With `executes`, connections stay open for the execution pass.
    pub async fn plan(&self, executes: bool) -> Result<Plan, Stop> {
        let members = self.plan_hosts(&self.hosts, None, executes).await?;
        // With nothing to execute there is no reload, so the inventory is already all that it will be.
        if members.iter().all(|member| member.plan.whole && !member.plan.has_work()) {
            PassState::new(self, None).check_awaited(members.iter().flat_map(|member| &member.plan.awaited))?;
        }
        Ok(Plan(members))
    }

    pub(super) async fn plan_hosts(
        &self,
        hosts: &[Arc<Host>],
        joins_at: Option<usize>,
        executes: bool,
    ) -> Result<Vec<Member>, Stop> {
        (self.run.sink)(Event::PassStarted {
            pass: Pass::Plan,
            hosts: hosts.iter().map(|host| host.name.clone()).collect(),
        });
        let pass = PassState::new(self, None);
        pass.board.enrol(hosts.iter().map(|host| host.name.clone()));
        // Only reads are under way, so the first error or an interruption simply drops the rest.
        let planned = tokio::select! {
            planned = plan_all(&pass, hosts, joins_at, executes) => planned,
            () = self.run.stopped() => Err(Stop::Interrupted),
        };
        pass.close().await;
        let refusal = match &planned {
            Ok(_) => self.run.project.refusals.explain(None),
            Err(Stop::Script(error)) => self.run.project.refusals.explain(Some(error)),
            Err(_) => None,
        };
        let members = refusal.map_or(planned, |why| Err(Stop::Script(why)))?;
        let declared =
            members.iter().map(|member| (&*member.session.host.name, member.plan.stages.as_slice(), member.plan.whole));
        let longest = declared.clone().rev().max_by_key(|(_, stages, _)| stages.len());
        let difference =
            longest.and_then(|longest| declared.filter_map(|other| stage::difference(longest, other)).next());
        difference.map_or(Ok(members), |difference| Err(Stop::Script(difference)))
    }
}

async fn plan_all(
    pass: &Arc<PassState>,
    hosts: &[Arc<Host>],
    joins_at: Option<usize>,
    executes: bool,
) -> Result<Vec<Member>, Stop> {
    let (mut tasks, mut members) = (JoinSet::new(), Vec::with_capacity(hosts.len()));
    let finished =
        |joined: Result<_, JoinError>| joined.map_err(|error| Stop::Script(format!("internal error: {error}")))?;
    for host in hosts {
        let handle = HostHandle::take(pass, host.clone(), joins_at).await;
        while let Some(joined) = tasks.try_join_next() {
            enlist(&mut members, finished(joined)?);
        }
        tasks.spawn(plan_one(pass.clone(), handle, pass.session(host.clone()), joins_at, executes));
    }
    while let Some(joined) = tasks.join_next().await {
        enlist(&mut members, finished(joined)?);
    }
    members.sort_by_key(|(number, _)| *number);
    Ok(members.into_iter().map(|(_, member)| member).collect())
}

/// A large fleet's plan fits in memory because its hosts have most of it in common.
fn enlist(members: &mut Vec<(usize, Member)>, (number, mut member): (usize, Member)) {
    if let Some((_, last)) = members.last() {
        member.plan.share_records(&last.plan);
        member.session.share_history(&last.session);
    }
    members.push((number, member));
}

async fn plan_one(
    pass: Arc<PassState>,
    handle: HostHandle,
    mut session: HostSession,
    joins_at: Option<usize>,
    executes: bool,
) -> Result<(usize, Member), Stop> {
    let (run, host) = (&pass.run, session.host.name.clone());
    (run.sink)(Event::Activity { host: host.clone(), text: "planning".to_owned() });
    let deadline = Instant::now() + LONGEST_BOOT;
    let plan: HostPlan = loop {
        match Box::pin(plan_host(run, &mut session, &handle)).await {
            Ok(plan) if plan.may_come_up && joins_at.is_some() && Instant::now() < deadline => {
                (run.sink)(Event::Waiting { host: host.clone(), text: "waiting for SSH".to_owned() });
                run.pause(BOOT_INTERVAL).await?;
            }
            Ok(plan) => break plan,
            Err(Stop::Script(error)) if run.project.inventory().hosts().len() > 1 => {
                return Err(Stop::Script(format!("{error}\n  (planning {host})")));
            }
            Err(stop) => return Err(stop),
        }
    };
    // What a host does below a stage that is not its own depends on how the others fare in it.
    let goes_on = plan.outcome.ended_early || plan.operations.iter().any(|(_, record)| record.handler.is_none());
    if let Some(stage) = plan.stages.first().filter(|stage| goes_on && handle.takes_part(stage) == Ok(Ok(false))) {
        handle.need_whole_fleet(&stage.source)?;
    }
    for (_, record) in &plan.operations {
        (run.sink)(Event::Operation { host: host.clone(), record: record.clone() });
    }
    (run.sink)(Event::HostFinished { host, outcome: plan.outcome.clone() });
    let parked = match executes && (plan.has_work() || plan.involves_others) {
        true => pass.slots.park(&mut session).await,
        false => {
            session.close().await;
            None
        }
    };
    Ok((handle.number, Member { session, plan, joins_at, parked }))
}
