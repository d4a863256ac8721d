//! The flags that ask for reports, and the work that ends in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::selection::Selection;
use crate::engine::Stop;
use crate::event::{Event, Pass};
use crate::report::{Gate, ReportOptions, Reporter, check_distinct};

/// A file that may have been given, with what users call it.
pub type Named<'a> = (&'a str, Option<&'a Path>);

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reports")]
pub struct OutputArgs {
    /// Write a JSON report; with `-` it goes to stdout and all else to stderr
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write a JUnit XML report, for a CI server
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write a Markdown report, for a pull request comment
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
}

impl OutputArgs {
    /// `plan inventory.lua --save deploy.lua` is an easy slip, and would cost the script.
    pub fn check_files(&self, selection: &Selection, written: &[Named], read: &[Named]) -> Result<(), String> {
        let mut kept = [read, &selection.files()].concat();
        let reports = [("--report", &self.report), ("--junit", &self.junit), ("--markdown", &self.markdown)];
        let reports = reports.map(|(flag, path)| (flag, path.as_deref()));
        reports.iter().try_for_each(|report| check_distinct(&[*report], &kept))?;
        kept.extend(reports);
        check_distinct(written, &kept)
    }

    /// Whatever `work` comes to, the reports are written. Gives the exit code.
    pub fn report_on(
        &self,
        selection: &Selection,
        verbosity: u8,
        (mode, gate): (Pass, Gate),
        work: impl FnOnce(&Arc<Reporter>) -> Result<(), Stop>,
    ) -> Result<u8, String> {
        let Self { report, junit, markdown } = self.clone();
        let shard = selection.shard();
        let reporter = Reporter::new(ReportOptions { mode, verbosity, json: report, junit, markdown, shard })?;
        match work(&reporter) {
            Ok(()) | Err(Stop::Interrupted) => {}
            Err(stop) => reporter.sink()(Event::Refused(stop.message().to_owned())),
        }
        Ok(reporter.finish(gate))
    }
}
