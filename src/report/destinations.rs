//! Where a report goes, in each format.

use std::io::{self, Write};
use std::path::PathBuf;

use super::files::{check_writable, is_same, is_stdout, write_file};
use super::model::{EXIT_CHANGES, EXIT_FAILED, Report};
use super::screen::Stream;
use super::{json, junit, markdown, print_error};

type Writer = fn(&Report, &mut dyn Write) -> io::Result<()>;

pub struct Destinations(Vec<(PathBuf, Writer)>);

impl Destinations {
    pub fn new(json: Option<PathBuf>, junit: Option<PathBuf>, markdown: Option<PathBuf>) -> Result<Self, String> {
        let formats: [(_, Writer); 3] = [(json, json::write), (junit, junit::write), (markdown, markdown::write)];
        let mut files: Vec<(PathBuf, Writer)> = Vec::new();
        for (path, writer) in formats {
            let Some(path) = path else { continue };
            check_writable(&path)?;
            if files.iter().any(|(other, _)| is_same(other, &path)) {
                return Err(format!("two reports would go to {}; give each its own file", path.display()));
            }
            files.push((path, writer));
        }
        Ok(Self(files))
    }

    /// Where text for people goes: out of the way of a report on stdout.
    pub fn stream_for_people(&self) -> Stream {
        if self.0.iter().any(|(path, _)| is_stdout(path)) { Stream::Stderr } else { Stream::Stdout }
    }

    /// Returns the exit code, which is no success if a file could not be written.
    pub fn write(&self, report: &Report) -> u8 {
        let mut code = report.exit_code();
        for (path, writer) in &self.0 {
            if let Err(why) = write_file(path, |out| writer(report, out)) {
                print_error(&why);
                if matches!(code, 0 | EXIT_CHANGES) {
                    code = EXIT_FAILED;
                }
            }
        }
        code
    }
}
