//! `deploy history`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use console::{Alignment, measure_text_width, pad_str, style};
use serde::Serialize;

use super::launch::{Connecting, Launch, Purpose, not_launched};
use super::selection::Selection;
use crate::engine::{History, OwnedBlock, PastRun, Stop, read_history};
use crate::inventory::Shard;
use crate::report::{self, host_list, print_error, print_json, sanitize_line, start_logging};
use crate::shell::history::{Ending, Files, HostRun};
use crate::text::count;
use crate::value::redact;

const FORMAT: u32 = 1;
const MOST_HOSTS: usize = 4;
const MOST_RESOURCES: usize = 10;

#[derive(clap::Args)]
pub struct HistoryArgs {
    #[command(flatten)]
    selection: Selection,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connecting: Connecting,
}

pub fn run(args: &HistoryArgs) -> Result<u8, String> {
    start_logging(args.connecting.verbose);
    let launch = Launch::new(&args.selection, &args.connecting, Purpose::scriptless(&args.selection));
    let history = match launch.and_then(|launch| read(&launch, true)) {
        Ok(history) => history,
        Err(stop) => return not_launched(stop),
    };
    history.unread.iter().for_each(|(host, stop)| print_error(&format!("{host}: {}", stop.message())));
    history.damaged.iter().for_each(|(host, why)| print_error(&format!("{host}: {why}")));
    match args.json {
        true => print_json(&JsonHistory::new(&history))?,
        false => report::write_file(Path::new("-"), |out| {
            write_runs(out, &history).and_then(|()| write_blocks(out, &history.blocks))
        })?,
    }
    Ok(u8::from(!(history.unread.is_empty() && history.damaged.is_empty())))
}

/// From the selected hosts. The only error is an interruption.
pub fn read(launch: &Launch, with_blocks: bool) -> Result<History, Stop> {
    let read = launch.block_on(
        launch.fleet.each(move |run, mut session| async move { read_history(&run, &mut session, with_blocks).await }),
    );
    launch.run.check_stop()?;
    let failed = || Err(Stop::Fatal("internal error: its history was not read".to_owned()));
    Ok(History::join(read.into_iter().map(|(host, runs)| (host.name.clone(), runs.unwrap_or_else(failed))).collect()))
}

/// The heading, and then a line for each row.
fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) -> (String, Vec<String>) {
    let (heading, rows) =
        (heading.map(str::to_owned), Vec::from_iter(rows.map(|row| row.map(|cell| sanitize_line(&cell)))));
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().chain([&heading]).map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        Vec::from_iter(cells).join("  ").trim_end().to_owned()
    };
    (style(line(&heading)).bold().to_string(), rows.iter().map(line).collect())
}

/// Hosts whose block owns the same things share a line.
fn write_blocks(out: &mut dyn Write, blocks: &[OwnedBlock]) -> io::Result<()> {
    let mut hosts = BTreeMap::<_, Vec<_>>::new();
    for OwnedBlock { host, script, name, resources } in blocks {
        hosts.entry((script, name, resources)).or_default().push(host.clone());
    }
    let rows = hosts.iter().map(|((script, name, resources), hosts)| {
        [name.to_string(), script.to_string(), count(resources.len(), "resource"), host_list(hosts, MOST_HOSTS)]
    });
    let (heading, lines) = table(["OWNED BLOCK", "SCRIPT", "OWNS", "HOSTS"], rows);
    if !lines.is_empty() {
        writeln!(out, "\n{heading}")?;
    }
    for (line, (_, _, resources)) in lines.iter().zip(hosts.keys()) {
        writeln!(out, "{line}")?;
        resources.iter().take(MOST_RESOURCES).try_for_each(|(_, label)| writeln!(out, "  {}", sanitize_line(label)))?;
        if resources.len() > MOST_RESOURCES {
            writeln!(out, "  and {} more, which --json lists", resources.len() - MOST_RESOURCES)?;
        }
    }
    Ok(())
}

fn write_runs(out: &mut dyn Write, history: &History) -> io::Result<()> {
    if history.runs.is_empty() {
        return if history.unread.is_empty() { writeln!(out, "The hosts remember no run.") } else { Ok(()) };
    }
    let heading = ["RUN", "STARTED (UTC)", "USER", "SCRIPT", "STATUS", "FILES", "HOSTS"];
    let (heading, lines) = table(heading, history.runs.iter().map(row));
    writeln!(out, "{heading}")?;
    for (run, line) in history.runs.iter().zip(lines) {
        writeln!(out, "{line}")?;
        for other in &run.finishes {
            writeln!(out, "  it {} the interrupted run {other}", history.relation(run, other))?;
        }
    }
    Ok(())
}

fn row(run: &PastRun) -> [String; 7] {
    let shard = run.info().and_then(|info| info.shard).map(|(index, count)| format!(" (shard {index}/{count})"));
    let status = match run.ending() {
        None => "-",
        Some(Ending::Finished) => "finished",
        Some(Ending::Stopped) => "stopped",
        Some(Ending::Failed) => "failed",
        Some(Ending::Interrupted) => "interrupted",
        Some(Ending::Running) => "running",
    };
    [
        run.id.clone(),
        run.started().strftime("%Y-%m-%d %H:%M:%S").to_string(),
        run.info().map_or_else(|| "-".to_owned(), |info| format!("{}@{}", info.user, info.machine)),
        format!("{}{}", run.script_path().unwrap_or("-"), shard.unwrap_or_default()),
        status.to_owned(),
        files(run),
        host_list(&Vec::from_iter(run.hosts.iter().map(|(host, _)| host.clone())), MOST_HOSTS),
    ]
}

fn files(run: &PastRun) -> String {
    let (mut changes, mut forgotten, mut unreadable) = (0, 0, 0);
    for (_, part) in &run.hosts {
        match part.files {
            Files::Unchanged => {}
            Files::Logged { changes: own, .. } => changes += own,
            Files::Forgotten => forgotten += 1,
            Files::Unreadable(_) => unreadable += 1,
        }
    }
    let on_some = |word: &str, hosts: usize| match hosts {
        0 => None,
        _ if hosts == run.hosts.len() => Some(word.to_owned()),
        _ => Some(format!("{word} on {}", count(hosts, "host"))),
    };
    let (is_begun, is_undone) = run.undone();
    let words = [
        (changes > 0).then(|| count(changes, "change")),
        is_begun.then(|| if is_undone { "undone" } else { "partly undone" }.to_owned()),
        on_some("forgotten", forgotten),
        on_some("unreadable", unreadable),
    ];
    let words = Vec::from_iter(words.into_iter().flatten());
    if words.is_empty() { "none".to_owned() } else { words.join(", ") }
}

#[derive(Serialize)]
struct JsonHistory {
    format: u32,
    runs: Vec<JsonRun>,
    blocks: Vec<JsonBlock>,
    errors: Vec<JsonError>,
}

#[derive(Serialize)]
struct JsonBlock {
    host: String,
    script: String,
    name: String,
    owns: Vec<JsonResource>,
}

#[derive(Serialize)]
struct JsonResource {
    kind: String,
    label: String,
}

#[derive(Serialize)]
struct JsonError {
    host: String,
    error: String,
}

#[derive(Serialize)]
struct JsonRun {
    id: String,
    started: String,
    user: Option<String>,
    machine: Option<String>,
    script: Option<String>,
    shard: Option<Shard>,
    status: Option<Ending>,
    undone: bool,
    finishes: Vec<String>,
    hosts: Vec<JsonHost>,
}

#[derive(Serialize)]
struct JsonHost {
    name: String,
    status: Option<Ending>,
    files: &'static str,
    changes: Option<usize>,
    changes_undone: Option<usize>,
    error: Option<String>,
}

fn masked(text: &str) -> String {
    redact(text).into_owned()
}

impl JsonHistory {
    fn new(history: &History) -> Self {
        let unread = history.unread.iter().map(|(host, stop)| (host, stop.message()));
        let errors = unread.chain(history.damaged.iter().map(|(host, why)| (host, why.as_str())));
        Self {
            format: FORMAT,
            runs: history.runs.iter().map(JsonRun::new).collect(),
            blocks: history.blocks.iter().map(JsonBlock::new).collect(),
            errors: errors.map(|(host, why)| JsonError { host: masked(host), error: masked(why) }).collect(),
        }
    }
}

impl JsonBlock {
    fn new(OwnedBlock { host, script, name, resources }: &OwnedBlock) -> Self {
        let owns = resources.iter().map(|(kind, label)| JsonResource { kind: masked(kind), label: masked(label) });
        Self { host: masked(host), script: masked(script), name: masked(name), owns: owns.collect() }
    }
}

impl JsonRun {
    fn new(run: &PastRun) -> Self {
        Self {
            id: run.id.clone(),
            started: format!("{:.0}", run.started()),
            user: run.info().map(|info| masked(&info.user)),
            machine: run.info().map(|info| masked(&info.machine)),
            script: run.script_path().map(masked),
            shard: run.info().and_then(|info| info.shard).map(|(index, count)| Shard { index, count }),
            status: run.ending(),
            undone: run.undone().1,
            finishes: run.finishes.clone(),
            hosts: run.hosts.iter().map(|(name, part)| JsonHost::new(name, part)).collect(),
        }
    }
}

impl JsonHost {
    fn new(name: &str, part: &HostRun) -> Self {
        let (files, counts, error) = match &part.files {
            Files::Unchanged => ("unchanged", Some((0, 0)), None),
            Files::Logged { changes, undone } => ("logged", Some((*changes, *undone)), None),
            Files::Forgotten => ("forgotten", None, None),
            Files::Unreadable(why) => ("unreadable", None, Some(masked(why))),
        };
        let (changes, changes_undone) = counts.unzip();
        Self { name: masked(name), status: part.ending, files, changes, changes_undone, error }
    }
}
