//! Lookups that run a command on the controller, once for all hosts and both passes.

use super::options::Options;
use super::{Failure, Found, for_each, text_of};
use crate::ansible::context::Context;
use crate::ansible::error::Error;
use crate::ansible::python::{Object, strings};
use crate::lua::Program;
use crate::value::quotes_secret;

fn output(context: &Context, command: &str) -> Found<String> {
    if context.has_read_secret() && quotes_secret(command.as_bytes()) {
        return Err(Error::new("a secret in a command would show in the process list").into());
    }
    let program = Program {
        name: "sh".into(),
        arguments: vec!["-c".into(), command.to_owned().into()],
        chdir: context.controller().folder().to_owned(),
        env: Vec::new(),
    };
    let captured = context.controller().output(&program, context.is_tentative())?;
    program.check(&captured).map_err(Failure::Ignorable)?;
    Ok(text_of(&captured.stdout)?.to_owned())
}

pub fn pipe(context: &Context, terms: &[Object], options: Options) -> Found {
    let [] = options.bind([])?;
    for_each(context, terms, |command| Ok([output(context, command)?.trim_end_matches(strings::is_space).into()]))
}

pub fn lines(context: &Context, terms: &[Object], options: Options) -> Found {
    let [] = options.bind([])?;
    for_each(context, terms, |command| {
        let text = output(context, command)?.replace("\r\n", "\n");
        context.pay(text.matches(['\n', '\r']).count())?;
        Ok(Vec::from_iter(text.split_terminator(['\n', '\r']).map(Object::from)))
    })
}
