//! The runs that a fleet remembers, joined from each host's own history.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::session::HostSession;
use super::shared::Run;
use super::stop::Stop;
use crate::event::HostName;
use crate::shell::Record;
use crate::shell::history::{Ending, Files, HostRun, RUNS_KEPT, RunInfo, oldest_first};

pub async fn read_history(run: &Run, session: &mut HostSession, with_blocks: bool) -> Result<HostHistory, Stop> {
    let read = async {
        let runs = session.shell.history().await?;
        Ok((runs, if with_blocks { session.shell.list_resources().await? } else { Vec::new() }))
    };
    let history = tokio::select! {
        history = read => history,
        () = run.stopped() => Err(Stop::Interrupted),
    };
    session.close().await;
    history
}

/// A host's runs, oldest first, and its records of ownership.
pub type HostHistory = (Vec<HostRun>, Vec<Record>);

pub struct History {
    /// Newest first.
    pub runs: Vec<PastRun>,
    /// By host, in inventory order.
    pub blocks: Vec<OwnedBlock>,
    /// Why a host's record of ownership is not among them.
    pub damaged: Vec<(HostName, String)>,
    /// The hosts that could not be read.
    pub unread: Vec<(HostName, Stop)>,
}

pub struct OwnedBlock {
    pub host: HostName,
    pub script: String,
    pub name: String,
    /// The kind and the label of each, oldest first.
    pub resources: Vec<(String, String)>,
}

fn blocks_of(host: &HostName, records: &[Record]) -> Vec<OwnedBlock> {
    let mut resources =
        Vec::from_iter(records.iter().filter_map(|it| if let Record::Resource(it) = it { Some(it) } else { None }));
    resources.sort_by_key(|resource| resource.order);
    let mut blocks = BTreeMap::<_, Vec<_>>::new();
    for resource in resources {
        for owner in &resource.owners {
            let block = blocks.entry((&owner.script, &owner.block, &owner.place, &owner.host)).or_default();
            block.push((resource.kind.clone(), resource.label.clone()));
        }
    }
    let blocks = blocks.into_iter().map(|((script, name, ..), resources)| OwnedBlock {
        host: host.clone(),
        script: script.clone(),
        name: name.clone(),
        resources,
    });
    blocks.collect()
}

pub struct PastRun {
    pub id: String,
    /// In inventory order.
    pub hosts: Vec<(HostName, HostRun)>,
    /// The interrupted runs whose work it went on with, newest first.
    pub finishes: Vec<String>,
}

impl History {
    pub fn join(hosts: Vec<(HostName, Result<HostHistory, Stop>)>) -> Self {
        let (mut by_id, mut orders, mut unread) = (HashMap::<String, PastRun>::new(), Vec::new(), Vec::new());
        let (mut blocks, mut damaged) = (Vec::new(), Vec::new());
        for (host, history) in hosts {
            let (runs, records) = history.unwrap_or_else(|stop| {
                unread.push((host.clone(), stop));
                Default::default()
            });
            blocks.extend(blocks_of(&host, &records));
            damaged.extend(
                records.iter().filter_map(Record::damage_to_resource).map(|why| (host.clone(), why.to_owned())),
            );
            orders.push(Vec::from_iter(runs.iter().map(|run| run.id().to_owned())));
            for (place, run) in runs.iter().enumerate() {
                let id = run.id().to_owned();
                let past = by_id.entry(id.clone()).or_insert(PastRun { id, hosts: Vec::new(), finishes: Vec::new() });
                past.finishes.extend(finished_by(run, &runs[..place]).map(str::to_owned));
                past.hosts.push((host.clone(), run.clone()));
            }
        }
        let lists = Vec::from_iter(orders.iter().map(|order| Vec::from_iter(order.iter().map(String::as_str))));
        let order = oldest_first(&lists, |id| by_id.get(id).map(|run| (run.last_arrival(), run.started())));
        let mut runs = Vec::from_iter(order.iter().rev().filter_map(|id| by_id.remove(*id)));
        for run in runs.iter_mut().filter(|run| !run.finishes.is_empty()) {
            let finished = order.iter().rev().filter(|id| run.finishes.iter().any(|it| it == *id));
            run.finishes = finished.map(|id| (*id).to_owned()).collect();
        }
        Self { runs, blocks, damaged, unread }
    }

    /// Those that came before `run`, newest first.
    pub fn before<'a>(&'a self, run: &'a PastRun) -> impl Iterator<Item = &'a PastRun> {
        self.runs.iter().skip_while(|other| other.id != run.id).skip(1)
    }

    /// The words between `run` and one that it `finishes`. An edited script may do much more than finish it.
    pub fn relation(&self, run: &PastRun, interrupted: &str) -> &'static str {
        let other = self.runs.iter().find(|other| other.id == interrupted).and_then(PastRun::info);
        let is_edited = run.info().zip(other).is_some_and(|(one, other)| one.script.text != other.script.text);
        if is_edited { "ran an edited script after" } else { "only finished" }
    }

    /// The hosts whose memory is full and begins after `run`, so that they cannot say whether it changed them.
    pub fn may_have_forgotten(&self, run: &PastRun) -> Vec<HostName> {
        let mut later_logs = HashMap::<_, usize>::new();
        let later = self.runs.iter().take_while(|other| other.id != run.id).flat_map(|other| &other.hosts);
        for (host, _) in later.filter(|(_, part)| part.files != Files::Unchanged) {
            *later_logs.entry(host).or_default() += 1;
        }
        self.before(run).chain([run]).flat_map(|other| &other.hosts).for_each(|(host, _)| _ = later_logs.remove(host));
        let mut hosts = Vec::from_iter(later_logs.into_iter().filter(|it| it.1 >= RUNS_KEPT).map(|it| it.0.clone()));
        hosts.sort();
        hosts
    }
}

/// The runs of the same script that came right before it on one host, as long as each was interrupted.
fn finished_by<'a>(run: &'a HostRun, earlier: &'a [HostRun]) -> impl Iterator<Item = &'a str> {
    let is_same_script = |other: &&HostRun| {
        other.info.as_ref().zip(run.info.as_ref()).is_some_and(|(one, other)| one.script.is_same(&other.script))
    };
    let is_unfinished = |other: &&HostRun| {
        other.ending == Some(Ending::Interrupted) && !matches!(other.files, Files::Logged { undone: 1.., .. })
    };
    earlier.iter().rev().filter(is_same_script).take_while(is_unfinished).map(HostRun::id)
}

impl PastRun {
    fn parts(&self) -> impl Iterator<Item = &HostRun> {
        self.hosts.iter().map(|(_, part)| part)
    }

    fn last_arrival(&self) -> Option<Timestamp> {
        self.parts().map(|part| part.time).max()
    }

    /// An earlier release noted none.
    pub fn info(&self) -> Option<&RunInfo> {
        self.parts().find_map(|part| part.info.as_ref())
    }

    pub fn started(&self) -> Timestamp {
        let noted = self.info().and_then(|info| Timestamp::from_millisecond(info.started).ok());
        noted.or(self.parts().map(|part| part.time).min()).unwrap_or_default()
    }

    pub fn script_path(&self) -> Option<&str> {
        self.parts().find_map(|part| part.script_path.as_deref())
    }

    pub fn ending(&self) -> Option<Ending> {
        self.parts().filter_map(|part| part.ending).max()
    }

    pub fn has_changed_files(&self) -> bool {
        self.parts().any(|part| part.files != Files::Unchanged)
    }

    /// Whether an undo has taken back some of its changes, and whether all.
    pub fn undone(&self) -> (bool, bool) {
        let is_begun = self.parts().any(|part| matches!(part.files, Files::Logged { undone: 1.., .. }));
        let is_over = |part: &HostRun| match part.files {
            Files::Unchanged => true,
            Files::Logged { changes, undone } => changes == undone,
            Files::Forgotten | Files::Unreadable(_) => false,
        };
        (is_begun, is_begun && self.parts().all(is_over))
    }

    /// "ID (deploy.lua by ann@laptop, 2026-03-01 09:30:00 UTC)"
    pub fn describe(&self) -> String {
        let script = self.script_path().unwrap_or("a script");
        let by = self.info().map(|info| format!(" by {}@{}", info.user, info.machine)).unwrap_or_default();
        format!("{} ({script}{by}, {})", self.id, self.started().strftime("%Y-%m-%d %H:%M:%S UTC"))
    }
}
