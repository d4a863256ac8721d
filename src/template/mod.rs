//! Jinja templates, as Ansible and pyinfra users have them. The caller gives the names that a template sees.

mod advice;
mod data;
mod derived;
mod environment;
mod errors;
mod filters;
mod formats;
mod nesting;
mod rendering;
mod rewrite;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use minijinja::Environment;

use crate::lua::Controller;
use crate::lua::once::OnceMap;
use crate::value::Content;
pub use data::{unwrap, wrap};
use environment::Whitespace;
pub use filters::comment_style;
pub use rendering::Rendering;
pub use rewrite::{JinjaHeader, check_chains};

const LARGEST_OUTPUT: usize = 64 << 20;
/// For the filters written here: Jinja's fuel pays for their result only once it exists.
const MOST_ITEMS: usize = 2_000_000;
const TOO_LARGE: &str = "this value is too large; look at the loop or the `*` that builds it";

/// A template's file, or its text.
#[derive(Clone, Copy)]
pub struct TemplateSource<'a> {
    /// With `text` there is no such file, but errors name it, and `include` looks beside it.
    pub path: &'a Path,
    pub text: Option<&'a str>,
}

/// A project's templates, each compiled once. A relative path starts at the script's folder.
pub struct Templates {
    controller: Arc<Controller>,
    environments: OnceMap<Whitespace, Arc<Environment<'static>>>,
    headers: OnceMap<String, Result<JinjaHeader, String>>,
}

impl Templates {
    pub fn new(controller: Arc<Controller>) -> Self {
        Self { controller, environments: OnceMap::default(), headers: OnceMap::default() }
    }

    /// `names` must note what it gives out in `rendering`. The result is secret if the template touched a secret.
    pub fn render(
        &self,
        source: TemplateSource,
        options: &JinjaHeader,
        names: minijinja::Value,
        rendering: &Rendering,
    ) -> Result<Content, String> {
        let (name, header) = self.header(source)?;
        let header = header.over(options);
        let (trim_blocks, lstrip_blocks) = (header.trim_blocks == Some(true), header.lstrip_blocks == Some(true));
        let mut environment = self.environment(Whitespace { trim_blocks, lstrip_blocks });
        let mut output = Capped::default();
        let added = source.text.map_or(Ok(()), |text| {
            Arc::make_mut(&mut environment).add_template_owned(name.clone(), environment::prepared(&name, text)?)
        });
        let result = added
            .and_then(|()| environment.get_template(&name))
            .and_then(|template| template.render_captured_to(names, &mut output).map(drop));
        if output.overflowed {
            return Err(format!("{name}: the template gives more than {} MB; look at its loops", LARGEST_OUTPUT >> 20));
        }
        let trace = rendering.trace();
        // A stand-in is no number and no JSON. The file is secret, so no plan shows that it ends there.
        let is_excused = |error: &_| self.controller.has_stand_ins() && errors::may_come_from_secret(error, &trace);
        if let Some(error) = result.err().filter(|error| !is_excused(error)) {
            return Err(errors::describe(&self.controller, &name, source.text, &error, &trace));
        }

        // Jinja's own names, such as `range`, are looked for in the data first.
        let mut misses = trace.misses.iter().filter(|miss| environment.globals().all(|(name, _)| name != miss.name));
        if let Some(why) = trace.unusable.clone().or_else(|| misses.find_map(|miss| miss.among.doubt(Some(&miss.name))))
        {
            return Err(format!("{name}: {why}"));
        }
        // The newline that ends a file is not a tag's to trim: cron passes over a last line that lacks it.
        if trim_blocks && output.bytes.last().is_some_and(|last| *last != b'\n') {
            let source = source.text.map_or_else(|| self.controller.text(source.path), |text| Ok(text.to_owned()))?;
            output.bytes.extend(rewrite::ends_in_trimmed_newline(&source).then_some(b'\n'));
        }
        let text = String::from_utf8_lossy(&output.bytes);
        let content = Content::from_bytes(if header.crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text.into_owned()
        });
        Ok(if trace.secrets.is_empty() { content } else { content.into_secret() })
    }

    /// The names that every template has, such as `range`.
    pub fn globals(&self) -> Vec<String> {
        self.environment(Whitespace::default()).globals().map(|(name, _)| name.to_owned()).collect()
    }

    /// Finds a syntax error, or a filter or test that does not exist, without rendering anything.
    pub fn compile(&self, path: &Path) -> Result<(), String> {
        let (name, _) = self.header(TemplateSource { path, text: None })?;
        let environment = self.environment(Whitespace::default());
        let describe = |error| errors::describe(&self.controller, &name, None, &error, &Default::default());
        match environment::first_unknown_name(&environment, &environment.get_template(&name).map_err(describe)?) {
            Some((line, kind, unknown)) => Err(errors::unknown_at(&self.controller, (&name, line), kind, &unknown)),
            None => Ok(()),
        }
    }

    /// The name that errors use, and what the template's first line sets.
    fn header(&self, source: TemplateSource) -> Result<(String, JinjaHeader), String> {
        let name = self.controller.name(&self.controller.locate(source.path));
        let parse = |text: &str| JinjaHeader::parse(text).map_err(|why| format!("{name}:1: {why}"));
        let header = match source.text {
            Some(text) => parse(text),
            None => self.headers.get_or_make(&name, || parse(&self.controller.text(Path::new(&name))?)),
        }?;
        Ok((name, header))
    }

    fn environment(&self, whitespace: Whitespace) -> Arc<Environment<'static>> {
        self.environments.get_or_make(&whitespace, || Arc::new(environment::build(&self.controller, whitespace)))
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

pub fn invalid(message: impl Into<String>) -> minijinja::Error {
    minijinja::Error::new(minijinja::ErrorKind::InvalidOperation, message.into())
}
