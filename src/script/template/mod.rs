//! Jinja templates, as Ansible and pyinfra users have them.

mod advice;
mod data;
mod environment;
mod errors;
mod filters;
mod formats;
mod nesting;
mod rewrite;
mod scope;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::Controller;
use crate::event::HostName;
use crate::inventory::{Host, Inventory};
use crate::value::{Content, Value};
pub(super) use environment::Environments;
use environment::Whitespace;
use rewrite::Header;
use scope::Rendering;

const LARGEST_OUTPUT: usize = 64 << 20;
/// For the filters written here: Jinja's fuel pays for their result only once it exists.
const MOST_ITEMS: usize = 2_000_000;
const TOO_LARGE: &str = "this value is too large; look at the loop or the `*` that builds it";

#[derive(Clone, Debug, PartialEq)]
pub struct FactRead {
    pub host: HostName,
    /// Such as "server.network".
    pub fact: String,
    pub args: Vec<Value>,
}

#[derive(Clone)]
pub struct Scope {
    pub host: Arc<Host>,
    pub inventory: Arc<Inventory>,
    pub data: Value,
    /// Answers to what earlier renderings needed.
    pub facts: Vec<(FactRead, Value)>,
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
}

#[derive(Debug)]
pub enum Rendered {
    /// Secret if the template touched a secret.
    Done(Content),
    /// Read these, add them to the scope and render again.
    Needs(Vec<FactRead>),
    /// It uses a value that only execution gives.
    NeedsUnknown,
}

/// A relative `path` starts at the script's folder.
pub fn render(controller: &Controller, path: &Path, scope: Scope) -> Result<Rendered, String> {
    let name = controller.name(&controller.locate(path));
    let header = controller.templates.header(controller, &name)?;
    let environment = controller.templates.environment(controller, whitespace(&header, &scope));
    let rendering = Rendering::new(scope);
    let mut output = Capped::default();
    let result = environment
        .get_template(&name)
        .and_then(|template| template.render_captured_to(scope::root(&rendering), &mut output).map(drop));

    // With a stand-in for a value, neither the output nor an error means anything.
    let trace = std::mem::take(&mut *rendering.trace());
    if trace.used_unknown {
        return Ok(Rendered::NeedsUnknown);
    } else if !trace.needs.is_empty() {
        return Ok(Rendered::Needs(trace.needs));
    } else if output.overflowed {
        return Err(format!("{name}: the template gives more than {} MB; look at its loops", LARGEST_OUTPUT >> 20));
    }
    result.map_err(|error| errors::describe(controller, &name, &error, &trace))?;

    let text = String::from_utf8_lossy(&output.bytes);
    if let Some(why) = trace.unusable.filter(|_| text.contains("<invalid value")) {
        return Err(format!("{name}: {why}"));
    }
    let content = Content::from_bytes(if header.crlf {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text.into_owned()
    });
    Ok(Rendered::Done(if trace.secrets.is_empty() { content } else { content.into_secret() }))
}

/// Finds a syntax error without rendering anything.
pub fn compile(controller: &Controller, path: &Path) -> Result<(), String> {
    let name = controller.name(&controller.locate(path));
    controller.templates.header(controller, &name)?;
    let environment =
        controller.templates.environment(controller, Whitespace { trim_blocks: false, lstrip_blocks: false });
    let compiled = environment.get_template(&name).map(drop);
    compiled.map_err(|error| errors::describe(controller, &name, &error, &Default::default()))
}

fn whitespace(header: &Header, scope: &Scope) -> Whitespace {
    Whitespace {
        trim_blocks: header.trim_blocks.unwrap_or(scope.trim_blocks),
        lstrip_blocks: header.lstrip_blocks.unwrap_or(scope.lstrip_blocks),
    }
}

#[derive(Default)]
struct Capped {
    bytes: Vec<u8>,
    overflowed: bool,
}

impl Write for Capped {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + more.len() > LARGEST_OUTPUT {
            self.overflowed = true;
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(more)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn invalid(message: impl Into<String>) -> minijinja::Error {
    minijinja::Error::new(minijinja::ErrorKind::InvalidOperation, message.into())
}
