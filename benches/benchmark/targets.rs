//! The figures that the project aims for, and whether they are met.

use crate::figures::{Figure, Figures, short};
use crate::tools::Tool;

#[derive(Clone, Copy)]
enum Goal {
    AtMost(f64),
    AtLeast(f64),
}
use Goal::{AtLeast, AtMost};

struct Table<'a> {
    figures: &'a Figures,
    text: String,
}

/// A target whose figures were not measured is left out.
pub fn table(figures: &Figures) -> String {
    let text = "| situation | quantity | target | measured | |\n| --- | --- | --- | ---: | --- |\n".to_owned();
    let mut table = Table { figures, text };
    table.comparisons();
    table.scale();
    table.single_jobs();
    table.text
}

impl Table<'_> {
    fn comparisons(&mut self) {
        for workload in ["web", "services"] {
            for delay in [0, 50] {
                let situation = format!("{workload}, converged, {delay} ms");
                for tool in ["deploy", "deploy plan"] {
                    self.against(&situation, tool, "ssh", 2.0);
                    self.against_peers(&situation, tool, 10.0);
                }
            }
            self.against_peers(&format!("{workload}, first run, 50 ms"), "deploy", 5.0);
        }
        self.against_peers("web, converged, 25 hosts", "deploy", 10.0);
    }

    fn scale(&mut self) {
        self.growth("600 operations, converged", "60 operations, converged");
        self.growth("600 operations, first run", "60 operations, first run");
        self.growth("30 hosts, converged", "3 hosts, converged");
        self.memory("web, first run, 50 ms", "deploy", 30.0);
        let [few, many] = ["3 hosts, converged", "30 hosts, converged"].map(|name| self.figures.get(name, "deploy"));
        let per_slot = few.zip(many).map(|(few, many)| (many.megabytes() - few.megabytes()) / 27.0);
        self.row("30 hosts, converged", "MB for each further slot", AtMost(1.0), per_slot);
        self.memory("1,000 hosts, one change each", "deploy", 200.0);
        self.memory("10,000 simulated hosts", "deploy plan", 1000.0);
    }

    fn single_jobs(&mut self) {
        self.against("200 MB upload", "deploy", "scp", 2.0);
        self.against("200 MB upload", "deploy --ssh openssh", "scp", 2.0);
        self.memory("1 GB upload", "deploy", 100.0);
        self.against("5,000 unchanged files", "deploy", "rsync -c", 2.0);
        self.against("one command, 0 ms", "deploy", "ssh", 1.0);
        self.against("one command, 50 ms", "deploy", "ssh", 1.0);
        self.row("listing 10,000 hosts", "seconds", AtMost(1.0), self.seconds("listing 10,000 hosts", "deploy"));
        self.row("--version", "seconds", AtMost(0.02), self.seconds("--version", "deploy"));
    }

    fn seconds(&self, situation: &str, tool: &str) -> Option<f64> {
        self.figures.get(situation, tool).map(Figure::seconds)
    }

    fn against(&mut self, situation: &str, tool: &str, other: &str, most: f64) {
        let ratio = ratio(self.seconds(situation, tool), self.seconds(situation, other));
        self.row(situation, &format!("{tool} ÷ {other}"), AtMost(most), ratio);
    }

    fn against_peers(&mut self, situation: &str, tool: &str, least: f64) {
        let peers = Tool::PEERS.iter().filter_map(|peer| self.figures.get(situation, peer.name()));
        if let Some(fastest) = peers.min_by(|one, other| one.seconds().total_cmp(&other.seconds())) {
            let ratio = ratio(Some(fastest.seconds()), self.seconds(situation, tool));
            self.row(situation, &format!("{} ÷ {tool}", fastest.tool), AtLeast(least), ratio);
        }
    }

    fn growth(&mut self, large: &str, small: &str) {
        for (name, quantity) in [("time", Figure::seconds as fn(&Figure) -> f64), ("memory", Figure::megabytes)] {
            let [more, less] = [large, small].map(|situation| self.figures.get(situation, "deploy").map(quantity));
            self.row(large, &format!("{name} ÷ that of a tenth"), AtMost(11.0), ratio(more, less));
        }
    }

    fn memory(&mut self, situation: &str, tool: &str, most: f64) {
        self.row(situation, "MB", AtMost(most), self.figures.get(situation, tool).map(Figure::megabytes));
    }

    fn row(&mut self, situation: &str, quantity: &str, goal: Goal, measured: Option<f64>) {
        let Some(measured) = measured else { return };
        let (goal, is_met) = match goal {
            AtMost(most) => (format!("≤ {most}"), measured <= most),
            AtLeast(least) => (format!("≥ {least}"), measured >= least),
        };
        let verdict = if is_met { "met" } else { "**missed**" };
        self.text += &format!("| {situation} | {quantity} | {goal} | {} | {verdict} |\n", short(measured));
    }
}

fn ratio(above: Option<f64>, below: Option<f64>) -> Option<f64> {
    Some(above? / below?)
}
