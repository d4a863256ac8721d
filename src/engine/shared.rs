//! What all hosts share in a run.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::controller_files::ControllerFiles;
use super::files::Diffs;
use super::session::{FactSource, HostSession};
use super::stop::Stop;
use crate::connect::Connector;
use crate::event::{HostName, Sink};
use crate::inventory::Host;
use crate::script::api::{Project, host_settings};
use crate::script::check::ways_to_root;
use crate::shell::{ShellSession, StatePlace};

pub struct Run {
    pub id: String,
    pub project: Arc<Project>,
    pub connector: Arc<Connector>,
    pub sink: Sink,
    /// Start nothing new, other than an `always`.
    pub stop: watch::Receiver<bool>,
    /// End what is running.
    pub abort: watch::Receiver<bool>,
    /// The plan was saved, so an operation that it does not list fails.
    pub strict: bool,
    /// Changes keep what they send, for a saved plan.
    pub keeps_inputs: bool,
    pub source: Arc<dyn FactSource>,
    pub diffs: Diffs,
    /// From the inventory's folder, as undo logs have it.
    pub script_path: String,
    pub undo: Option<Undo>,
    pub controller_files: ControllerFiles,
}

/// What makes a run an undo.
pub struct Undo {
    pub is_dry_run: bool,
    /// The command line has named the script, so those that the logs name do not count.
    pub is_script_named: bool,
    /// The scripts of the handlers that the plan has come upon.
    pub wanted_scripts: Mutex<BTreeSet<String>>,
    /// Set before the plan, once the hosts' histories are read.
    pub target: Arc<OnceLock<UndoTarget>>,
}

pub struct UndoTarget {
    pub run: String,
    /// A host that the run did not touch has none.
    pub parts: HashMap<HostName, UndoPart>,
}

pub enum UndoPart {
    Files,
    /// The run changed no files there.
    Commands(Vec<String>),
    Impossible(Stop),
}

impl Run {
    /// It connects when it is first used. A host whose defaults are wrong is never contacted.
    pub fn session(&self, host: Arc<Host>) -> HostSession {
        let (defaults, target) = match host_settings(&host) {
            Ok(defaults) => (defaults, host.target.clone()),
            Err(why) => (crate::model::Settings::of_host(Default::default()), crate::connect::Target::Unusable(why)),
        };
        let dir = host.data.get("state_dir").resolve().unwrap_or_default().as_path().map(Into::into);
        let place = StatePlace { identity: defaults.context.identity.clone(), dir, run_id: self.id.clone() };
        let mut shell = ShellSession::new(self.connector.clone(), target, place, self.abort.clone());
        shell.sudo_password = defaults.sudo_password.clone();
        shell.script = self.project.script_id.clone();
        let project = self.project.clone();
        shell.ways_to_root =
            Some(Box::new(move || project.ways_to_root.get_or_init(|| ways_to_root(&project)).clone()));
        HostSession::new(host, defaults, shell, self.sink.clone(), self.source.clone())
    }

    pub async fn pause(&self, duration: Duration) -> Result<(), Stop> {
        Interruption(&self.stop).pause(duration).await
    }

    /// An `always` heeds only the second interruption.
    pub fn interruption(&self, is_in_always: bool) -> Interruption<'_> {
        Interruption(if is_in_always { &self.abort } else { &self.stop })
    }

    pub fn check_stop(&self) -> Result<(), Stop> {
        Interruption(&self.stop).check()
    }

    pub async fn stopped(&self) {
        Interruption(&self.stop).wait().await;
    }
}

/// The signal that stops some piece of work.
#[derive(Clone, Copy)]
pub struct Interruption<'a>(&'a watch::Receiver<bool>);

impl Interruption<'_> {
    pub fn check(self) -> Result<(), Stop> {
        if *self.0.borrow() { Err(Stop::Interrupted) } else { Ok(()) }
    }

    pub async fn pause(self, duration: Duration) -> Result<(), Stop> {
        tokio::time::timeout(duration, self.wait()).await.map_or(Ok(()), |()| Err(Stop::Interrupted))
    }

    async fn wait(self) {
        if self.0.clone().wait_for(|stop| *stop).await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}
