//! The comparison as a bar chart. Each group of bars has its own linear scale.

use clap::ValueEnum;

use crate::figures::{Figure, Figures, short};
use crate::tools::Tool;

const SITUATIONS: [&str; 7] = [
    "web, converged, 0 ms",
    "services, converged, 0 ms",
    "web, converged, 50 ms",
    "services, converged, 50 ms",
    "web, first run, 50 ms",
    "services, first run, 50 ms",
    "web, converged, 25 hosts",
];
const COLUMN: usize = 430;
const GROUP: usize = 135;
const LONGEST_BAR: f64 = 230.0;

pub fn draw(figures: &Figures) -> String {
    let (width, height) = (2 * COLUMN, SITUATIONS.len().div_ceil(2) * GROUP + 45);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 {width} {height}' \
         font-family='sans-serif' font-size='12' fill='#222'>\n<rect width='100%' height='100%' fill='#fff'/>\n\
         <text x='12' y='24' font-size='14'>Median seconds; shorter is better. Each group has its own scale.</text>\n"
    );
    for (place, situation) in SITUATIONS.iter().enumerate() {
        let bars: Vec<_> =
            Tool::value_variants().iter().filter_map(|tool| figures.get(situation, tool.name())).collect();
        let (x, y) = (place % 2 * COLUMN, place / 2 * GROUP + 55);
        svg += &format!("<g transform='translate({x} {y})'>\n{}</g>\n", group(situation, &bars));
    }
    svg + "</svg>\n"
}

fn group(situation: &str, bars: &[&Figure]) -> String {
    let slowest = bars.iter().map(|bar| bar.seconds()).fold(0.0, f64::max);
    let mut svg = format!("<text x='12' font-weight='bold'>{situation}</text>\n");
    for (row, bar) in bars.iter().enumerate() {
        let (top, length) = (10 + row * 19, (bar.seconds() / slowest * LONGEST_BAR).max(1.0));
        let (tool, seconds, baseline, end) = (&bar.tool, short(bar.seconds()), top + 11, 142.0 + length);
        let (colour, weight) = if tool == Tool::Deploy.name() { ("#0b62d6", "bold") } else { ("#9aa3ad", "normal") };
        svg += &format!(
            "<g font-weight='{weight}'><text x='130' y='{baseline}' text-anchor='end'>{tool}</text>\
             <rect x='136' y='{top}' width='{length:.1}' height='14' fill='{colour}'/>\
             <text x='{end:.1}' y='{baseline}'>{seconds}</text></g>\n"
        );
    }
    svg
}
