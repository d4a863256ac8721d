//! What every command that connects needs: an inventory, a project, a runtime and signal handling.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::selection::Selection;
use super::signals::watch_signals;
use crate::connect::{self, Backend, Connector};
use crate::engine::{FactSource, Live, Run, Stop, Undo};
use crate::event::{Event, Sink};
use crate::fleet::Fleet;
use crate::inventory::{Host, Inventory, Loader};
use crate::lua::Controller;
use crate::report::{EXIT_INTERRUPTED, print_warning};
use crate::script::api::{Project, Tags};

#[derive(clap::Args)]
pub struct Connecting {
    /// The most hosts to work on at a time
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..), help_heading = "Hosts")]
    parallel: u32,

    /// builtin, openssh (the system's), or auto for whichever can honour each host's ssh config
    #[arg(
        long,
        value_enum,
        value_name = "CLIENT",
        default_value = "auto",
        hide_possible_values = true,
        help_heading = "Login"
    )]
    ssh: Backend,

    /// Trust, and record, the key of a host that is not known yet; a changed key is always refused
    #[arg(long, help_heading = "Login")]
    accept_new_host_keys: bool,

    /// Give up on a host that has not answered after this many seconds [default: ConnectTimeout, or 10]
    #[arg(long, value_name = "S", value_parser = parse_seconds, help_heading = "Login")]
    connect_timeout: Option<Duration>,

    /// Show every operation and connection; twice, every command too
    #[arg(long, short, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

impl Connecting {
    /// The flags' defaults, for a command that does not offer them.
    pub fn defaults() -> Result<Self, String> {
        let command = <Self as clap::Args>::augment_args(clap::Command::default().no_binary_name(true));
        let matches = command.try_get_matches_from([""; 0]);
        matches.and_then(|matches| clap::FromArgMatches::from_arg_matches(&matches)).map_err(|error| error.to_string())
    }
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds < 1e9);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "give a number of seconds above 0".to_owned())
}

/// What differs between the commands.
pub struct Purpose {
    pub script: PathBuf,
    pub tags: Tags,
    pub sink: Sink,
    pub strict: bool,
    pub keeps_inputs: bool,
    pub source: Arc<dyn FactSource>,
    pub undo: Option<Undo>,
}

impl Purpose {
    /// For a command that runs no script, and only passes warnings on.
    pub fn scriptless(selection: &Selection) -> Self {
        let sink: Sink = Arc::new(|event| {
            if let Event::Warning(text) = event {
                print_warning(&text);
            }
        });
        Self::new(default_script(selection), sink)
    }

    pub fn new(script: PathBuf, sink: Sink) -> Self {
        Self {
            script,
            tags: Tags::default(),
            sink,
            strict: false,
            keeps_inputs: false,
            source: Arc::new(Live),
            undo: None,
        }
    }
}

pub fn default_script(selection: &Selection) -> PathBuf {
    selection.folder().join("deploy.lua")
}

/// The way from a folder to a file, which is the same in every checkout of a project.
fn path_from(folder: &Path, file: &Path) -> PathBuf {
    let real = |folder: &Path| Path::new(".").join(folder).canonicalize().unwrap_or_else(|_| folder.to_owned());
    let (from, to) = (real(folder), real(file.parent().unwrap_or(file)).join(file.file_name().unwrap_or_default()));
    let shared = from.components().zip(to.components()).take_while(|(one, other)| one == other).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

pub struct Launch {
    pub run: Arc<Run>,
    pub fleet: Fleet,
    runtime: Option<Runtime>,
    /// For connections and their heartbeats.
    network: Option<Runtime>,
}

impl Launch {
    pub fn new(selection: &Selection, connecting: &Connecting, purpose: Purpose) -> Result<Self, Stop> {
        let Purpose { script, tags, sink, strict, keeps_inputs, source, undo } = purpose;
        let script = std::path::absolute(&script)
            .map_err(|error| Stop::Script(format!("cannot find {}: {error}", script.display())))?;
        let controller = Controller::new(script.parent().unwrap_or(&script).to_owned());
        // A source that contacts no host needs no password, and shows no secret.
        if !source.has_round_trips() {
            controller.do_without_secrets();
        }
        let loader = selection.loader(controller.clone(), &script).map_err(Stop::Script)?;

        let (runtime, network) = (start_runtime()?, start_runtime()?);
        let signals = runtime.block_on(async { watch_signals(sink.clone()) });
        let (stop, abort) = signals.map_err(|error| Stop::Script(format!("cannot watch for Ctrl-C: {error}")))?;
        let (inventory, hosts) = match runtime.block_on(load(loader.clone(), stop.clone())) {
            Ok(loaded) => loaded,
            Err(stop) => {
                runtime.shutdown_background();
                return Err(match stop {
                    Stop::Script(error) if let Some(doubt) = controller.stand_in_doubt(&error) => {
                        Stop::PlanEnded(format!("{error}\n{doubt}"))
                    }
                    stop => stop,
                });
            }
        };
        inventory.warnings().iter().for_each(|warning| sink(Event::Warning(warning.clone())));
        let inside = runtime.enter();
        let options = connect::Options {
            backend: connecting.ssh,
            accept_new_host_keys: connecting.accept_new_host_keys,
            connect_timeout: connecting.connect_timeout,
            runtime: Some(network.handle().clone()),
        };
        let run = Arc::new(Run {
            id: format!(
                "{:016x}",
                getrandom::u64().map_err(|error| Stop::Script(format!("no random numbers: {error}")))?
            ),
            script_path: path_from(&selection.folder(), &script).to_string_lossy().into_owned(),
            undo,
            project: Project::new(controller, script, tags, inventory),
            connector: Connector::new(options, sink.clone()),
            sink,
            stop,
            abort,
            strict,
            keeps_inputs,
            source,
            diffs: Default::default(),
            controller_files: Default::default(),
        });
        let fleet = Fleet::new(run.clone(), loader, hosts, connecting.parallel as usize);
        drop(inside);
        Ok(Self { run, fleet, runtime: Some(runtime), network: Some(network) })
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.as_ref().expect("the runtime is only taken on drop").block_on(work)
    }
}

impl Drop for Launch {
    /// An interrupted prompt would otherwise be waited for.
    fn drop(&mut self) {
        for runtime in [self.runtime.take(), self.network.take()].into_iter().flatten() {
            runtime.shutdown_timeout(Duration::from_millis(200));
        }
    }
}

fn start_runtime() -> Result<Runtime, Stop> {
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_stack_size(8 << 20).enable_all().build();
    runtime.map_err(|error| Stop::Script(format!("cannot start: {error}")))
}

/// An inventory may wait long for a command, and can be interrupted meanwhile.
async fn load(loader: Loader, mut stop: watch::Receiver<bool>) -> Result<(Arc<Inventory>, Vec<Arc<Host>>), Stop> {
    /// Ctrl-C ends that command too, whose failure may be seen first.
    const SIGNAL_DELAY: Duration = Duration::from_millis(20);
    let loading = async {
        let loaded = tokio::task::spawn_blocking(move || loader.load()).await;
        let loaded = loaded.unwrap_or_else(|error| Err(format!("internal error: {error}")));
        if loaded.is_err() {
            tokio::time::sleep(SIGNAL_DELAY).await;
        }
        loaded.map_err(Stop::Script)
    };
    tokio::select! {
        loaded = loading => loaded,
        _ = stop.wait_for(|stop| *stop) => Err(Stop::Interrupted),
    }
}

/// The exit code or error of a command that writes no report, and did not get under way.
pub fn not_launched(stop: Stop) -> Result<u8, String> {
    match stop {
        Stop::Interrupted => Ok(EXIT_INTERRUPTED),
        stop => Err(stop.message().to_owned()),
    }
}
