//! The figures as the Markdown tables of docs/performance.md.

use clap::ValueEnum;

use crate::figures::{Figure, Figures, Runs, Situation, short};
use crate::tools::Tool;

/// A table with no figures is left out.
pub fn all(figures: &Figures) -> String {
    let parts = [peers(figures), reasons(figures), jobs(figures), growth(figures), inventories(figures)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn peers(figures: &Figures) -> String {
    let situations = figures.situations();
    if situations.is_empty() {
        return String::new();
    }
    let runs = |situation, tool| figures.runs(situation).find(|(other, _)| *other == tool).map(|(_, runs)| runs);
    let row = |name: &str, cell: &dyn Fn(usize) -> Option<String>| {
        [name.to_owned()].into_iter().chain((0..situations.len()).map(|at| cell(at).unwrap_or_default())).collect()
    };
    let mut rows: Vec<Vec<String>> = Vec::new();
    for &tool in Tool::value_variants().iter().filter(|tool| figures.peers().any(|(_, other, _)| other == **tool)) {
        let cell = |at| Some(runs(situations[at], tool).map_or("not run".to_owned(), Runs::seconds_and_range));
        rows.push(row(tool.name(), &cell));
    }
    let ours = |at| runs(situations[at], Tool::Deploy);
    rows.push(row("deploy ÷ floor", &|at| Some(ratio(ours(at)?, runs(situations[at], Tool::Floor)?))));
    rows.push(row("fastest peer ÷ deploy", &|at| Some(ratio(fastest_peer(figures, situations[at])?, ours(at)?))));
    rows.push(row("deploy's round trips", &|at| Some(ours(at)?.round_trips())));
    rows.push(row("deploy's MB", &|at| Some(ours(at)?.megabytes())));
    let head: Vec<String> = row("seconds", &|at| Some(situations[at].to_string()));
    table(&head.iter().map(String::as_str).collect::<Vec<_>>(), rows)
}

fn fastest_peer<'a>(figures: &'a Figures, situation: &'a Situation) -> Option<&'a Runs> {
    let peers = figures.runs(situation).filter(|(tool, _)| !matches!(tool, Tool::Floor | Tool::Deploy));
    peers.map(|(_, runs)| runs).min_by(|one, other| one.seconds().total_cmp(&other.seconds()))
}

fn reasons(figures: &Figures) -> String {
    let line = |(situation, tool, runs): (&Situation, Tool, &Result<Runs, String>)| {
        Some(format!("- Not run: {}, {}: {}.\n", situation.workload, tool.name(), runs.as_ref().err()?))
    };
    figures.peers().filter_map(line).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

fn jobs(figures: &Figures) -> String {
    let rows = figures.0.iter().filter_map(|figure| {
        let Figure::Job { name, runs, floor } = figure else { return None };
        let [floor, ratio] = floor.as_ref().map_or_else(Default::default, |(command, floor)| {
            [format!("`{}` {}", command.replace('|', "\\|"), short(floor.seconds())), ratio(runs, floor)]
        });
        let (round_trips, processes) = (runs.round_trips(), runs.host_processes());
        Some(vec![name.clone(), runs.seconds_and_range(), floor, ratio, round_trips, processes, runs.megabytes()])
    });
    table(&["case", "seconds", "floor", "÷ floor", "round trips", "host processes", "MB"], rows.collect())
}

fn growth(figures: &Figures) -> String {
    let rows = figures.0.iter().filter_map(|figure| {
        let Figure::Growth { name, runs, tenth } = figure else { return None };
        let (all, tenth) = (runs.cpu_seconds(), tenth.cpu_seconds());
        Some(vec![name.clone(), short(all), short(tenth), format!("{:.1}", all / tenth), runs.megabytes()])
    });
    table(&["plan", "CPU seconds", "for a tenth as many", "ratio", "MB"], rows.collect())
}

fn inventories(figures: &Figures) -> String {
    let rows = figures.0.iter().filter_map(|figure| {
        let Figure::Inventory { name, runs, hosts } = figure else { return None };
        let cpu = short(runs.cpu_seconds() * 1000.0 / f64::from(*hosts));
        Some(vec![name.clone(), runs.seconds_and_range(), cpu, runs.megabytes()])
    });
    table(&["case", "seconds", "CPU for each host worked on, ms", "MB"], rows.collect())
}

fn ratio(above: &Runs, below: &Runs) -> String {
    format!("{:.2}", above.seconds() / below.seconds())
}

/// The first column is text, and the others are numbers.
fn table(head: &[&str], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let body: String = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n| --- |{}\n{body}", head.join(" | "), " ---: |".repeat(head.len() - 1))
}
