//! The comparison as a bar chart. Each group of bars has its own linear scale.

use clap::ValueEnum;

use crate::figures::{Figures, Situation, Start, short};
use crate::tools::Tool;

const COLUMN: usize = 430;
const ROW: usize = 19;
const LONGEST_BAR: f64 = 230.0;

pub fn draw(figures: &Figures) -> String {
    let (situations, group_height) = (figures.situations(), Tool::value_variants().len() * ROW + 40);
    let (width, height) = (2 * COLUMN, situations.len().div_ceil(2) * group_height + 35);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 {width} {height}' \
         font-family='sans-serif' font-size='12' fill='#222'>\n<rect width='100%' height='100%' fill='#fff'/>\n\
         <text x='12' y='24' font-size='14'>Median seconds; shorter is better. Each group has its own scale. \
         A hollow bar is the floor.</text>\n"
    );
    for (place, situation) in situations.iter().enumerate() {
        let (x, y) = (place % 2 * COLUMN, place / 2 * group_height + 55);
        svg += &format!("<g transform='translate({x} {y})'>\n{}</g>\n", group(figures, situation));
    }
    svg + "</svg>\n"
}

fn group(figures: &Figures, situation: &Situation) -> String {
    let mut bars: Vec<_> = figures.runs(situation).map(|(tool, runs)| (tool, runs.seconds())).collect();
    bars.sort_by(|one, other| one.1.total_cmp(&other.1));
    let slowest = bars.iter().map(|bar| bar.1).fold(0.0, f64::max);
    let mut svg = format!("<text x='12' font-weight='bold'>{situation}</text>\n");
    for (row, &(tool, seconds)) in bars.iter().enumerate() {
        let (top, length) = (10 + row * ROW, (seconds / slowest * LONGEST_BAR).max(1.0));
        let (seconds, baseline, end) = (short(seconds), top + 11, 142.0 + length);
        let name = match (tool, situation.start) {
            (Tool::Floor, Start::Fresh) => "shell script",
            (Tool::Floor, Start::Converged) => "ssh sudo true",
            _ => tool.name(),
        };
        let (paint, weight) = match tool {
            Tool::Floor => ("fill='#fff' stroke='#555'", "normal"),
            Tool::Deploy => ("fill='#0b62d6'", "bold"),
            _ => ("fill='#9aa3ad'", "normal"),
        };
        svg += &format!(
            "<g font-weight='{weight}'><text x='130' y='{baseline}' text-anchor='end'>{name}</text>\
             <rect x='136' y='{top}' width='{length:.1}' height='14' {paint}/>\
             <text x='{end:.1}' y='{baseline}'>{seconds}</text></g>\n"
        );
    }
    svg
}
