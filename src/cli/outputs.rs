//! The flags that ask for reports.

use std::path::PathBuf;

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
