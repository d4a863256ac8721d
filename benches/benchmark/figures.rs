//! What was measured.

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The peak resident memory of the largest process.
    pub megabytes: f64,
}

/// The runs of one tool in one situation.
#[derive(Serialize, Deserialize)]
pub struct Figure {
    pub situation: String,
    pub tool: String,
    pub samples: Vec<Sample>,
    pub note: String,
}

impl Figure {
    fn sorted(&self, quantity: fn(&Sample) -> f64) -> Vec<f64> {
        let mut values: Vec<_> = self.samples.iter().map(quantity).collect();
        values.sort_by(f64::total_cmp);
        values
    }

    pub fn seconds(&self) -> f64 {
        median(&self.sorted(|sample| sample.seconds))
    }

    pub fn megabytes(&self) -> f64 {
        median(&self.sorted(|sample| sample.megabytes))
    }

    pub fn row(&self) -> String {
        let Self { situation, tool, samples, note } = self;
        let spread = match self.sorted(|sample| sample.seconds)[..] {
            [least, .., most] => format!("{}–{}", short(least), short(most)),
            _ => String::new(),
        };
        let (seconds, cpu) = (short(self.seconds()), median(&self.sorted(|sample| sample.cpu_seconds)));
        let (runs, megabytes) = (samples.len(), self.megabytes());
        format!("| {situation} | {tool} | {seconds} | {spread} | {runs} | {cpu:.2} | {megabytes:.0} | {note} |")
    }
}

fn median(sorted: &[f64]) -> f64 {
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// About three significant digits.
pub fn short(number: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|limit| number.abs() < **limit).count();
    format!("{number:.decimals$}")
}

#[derive(Default, Serialize, Deserialize)]
pub struct Figures(Vec<Figure>);

impl Figures {
    pub fn load(file: &Path) -> Self {
        std::fs::read(file)
            .map(|json| serde_json::from_slice(&json).expect("not a file of figures"))
            .unwrap_or_default()
    }

    pub fn save(&self, file: &Path) {
        std::fs::write(file, serde_json::to_vec(self).unwrap()).unwrap();
    }

    /// A line of JSON for each. A new figure replaces an old one of the same name.
    pub fn add_lines(&mut self, lines: &str) {
        for new in lines.lines().filter_map(|line| serde_json::from_str::<Figure>(line).ok()) {
            match self.0.iter_mut().find(|old| old.situation == new.situation && old.tool == new.tool) {
                Some(old) => *old = new,
                None => self.0.push(new),
            }
        }
    }

    pub fn get(&self, situation: &str, tool: &str) -> Option<&Figure> {
        self.0.iter().find(|figure| figure.situation == situation && figure.tool == tool)
    }

    pub fn table(&self) -> String {
        let mut figures: Vec<_> = self.0.iter().collect();
        figures.sort_by_key(|figure| self.0.iter().position(|first| first.situation == figure.situation));
        let head = "| situation | tool | median, s | range | runs | CPU, s | MB | note |\n\
                    | --- | --- | ---: | ---: | ---: | ---: | ---: | --- |\n";
        figures.iter().fold(head.to_owned(), |table, figure| table + &figure.row() + "\n")
    }
}
