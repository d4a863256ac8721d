//! How Jinja is set up for configuration files.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use minijinja::machinery::{Instruction, get_compiled_template};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, Error, Expression, Output, State, Template, UndefinedBehavior, Value};

use super::{TOO_LARGE, derived, filters, formats, invalid, nesting, rewrite};
use crate::lua::Controller;
use crate::lua::helpers::regex::compile;

/// In Jinja's units, of which an include takes 10. It must fit a thread's stack in a debug build.
const DEEPEST: usize = 200;
/// One pays for an instruction or for 64 bytes of new data, so this bounds both time and memory.
const FUEL: u64 = 8_000_000;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Whitespace {
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
}

pub fn build(controller: &Arc<Controller>, whitespace: Whitespace) -> Environment<'static> {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    syntax.keep_trailing_newline(true).trim_blocks(whitespace.trim_blocks).lstrip_blocks(whitespace.lstrip_blocks);
    // Only changed delimiters can fail to build.
    environment.set_syntax(syntax.build().unwrap_or_default());
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_formatter(format);
    environment.set_recursion_limit(DEEPEST);
    environment.set_fuel(Some(FUEL));
    // Makes errors name the undefined value, in release builds too.
    environment.set_debug(true);
    environment.set_unknown_method_callback(python_method);
    minijinja_contrib::add_to_environment(&mut environment);
    environment.remove_global("debug");
    environment.add_global("ansible_managed", "Managed by deploy; changes made here will be lost");
    environment.add_filter(rewrite::MAYBE, maybe);
    environment.add_filter(rewrite::KEPT, nesting::kept);
    filters::register(&mut environment);
    formats::register(&mut environment);
    find_templates(&mut environment, controller.clone());
    derived::follow_filters(&mut environment);
    environment
}

/// The line, the kind and the name of a filter or test that does not exist, in whichever branch.
pub fn first_unknown_name(environment: &Environment, template: &Template) -> Option<(usize, &'static str, String)> {
    let compiled = get_compiled_template(template);
    let mut named = Vec::new();
    for instructions in compiled.blocks.values().chain([&compiled.instructions]) {
        for (place, instruction) in (0..).map_while(|place| Some((place, instructions.get(place)?))) {
            let line = instructions.get_line(place).unwrap_or(1);
            match instruction {
                Instruction::ApplyFilter(name, ..) => named.push((line, "filter", (*name).to_owned())),
                Instruction::PerformTest(name, ..) => named.push((line, "test", (*name).to_owned())),
                _ => {}
            }
        }
    }
    let exists = |kind: &str, name: &str| environment.empty_state().perform_test(kind, &[name.into()]).unwrap_or(true);
    named.into_iter().filter(|(_, kind, name)| !exists(kind, name)).min()
}

/// Beside the template that names it, and otherwise in the script's folder.
fn find_templates(environment: &mut Environment, controller: Arc<Controller>) {
    let files = controller.clone();
    environment.set_path_join_callback(move |name, parent| {
        let beside = Path::new(parent).with_file_name(name);
        if files.is_file(&beside) { files.name(&files.locate(&beside)).into() } else { name.into() }
    });
    environment.set_loader(move |name| {
        if !controller.is_file(Path::new(name)) {
            return Ok(None);
        }
        prepared(name, &controller.text(Path::new(name)).map_err(invalid)?).map(Some)
    });
}

/// A template's text as Jinja is to compile it.
pub fn prepared(name: &str, source: &str) -> Result<String, Error> {
    rewrite::check_chains(source).map_err(|why| invalid(format!("in {name}, {why}")))?;
    Ok(rewrite::prepare(source))
}

fn format(out: &mut Output, state: &mut State, value: &Value) -> Result<(), Error> {
    match value.kind() {
        ValueKind::None => Ok(()),
        ValueKind::Plain => {
            Err(invalid("this is not a value to print; a fact is read with `host.get(facts.server.os())`"))
        }
        ValueKind::Seq | ValueKind::Iterable => {
            filters::refuse_undefined_items(value)?;
            minijinja::escape_formatter(out, state, value).and_then(|()| derived::follow_printing(value))
        }
        ValueKind::Map => minijinja::escape_formatter(out, state, value).and_then(|()| derived::follow_printing(value)),
        ValueKind::String if *state.auto_escape() == AutoEscape::Html && !value.is_safe() => {
            let escaped = state.apply_filter("escape", std::slice::from_ref(value))?;
            minijinja::escape_formatter(out, state, &escaped)
        }
        _ => minijinja::escape_formatter(out, state, value),
    }
}

/// `format` pads to any width without asking for fuel.
fn python_method(state: &mut State, value: &Value, method: &str, args: &[Value]) -> Result<Value, Error> {
    if let Some(text) = value.as_str().filter(|_| method == "format")
        && compile(r"\{[^{}]*:[^{}]*[0-9]{8}").map_err(invalid)?.is_match(text.as_bytes())
    {
        return Err(invalid(TOO_LARGE));
    }
    let mut call = |value: &Value, args: &[Value]| match method {
        rewrite::SLICE => slice(value, args),
        _ => minijinja_contrib::pycompat::unknown_method_callback(state, value, method, args),
    };
    if value.kind() != ValueKind::String {
        return call(value, args);
    }
    derived::deriving(&[std::slice::from_ref(value), args].concat(), derived::Reach::Text, |all| {
        call(&all[0], &all[1..])
    })
}

fn slice(value: &Value, bounds: &[Value]) -> Result<Value, Error> {
    static PLAIN: LazyLock<Environment> = LazyLock::new(Environment::empty);
    static SLICE: LazyLock<Option<Expression>> =
        LazyLock::new(|| PLAIN.compile_expression("of[at[0]:at[1]:at[2]]").ok());
    bounds.iter().try_for_each(|bound| filters::defined(bound).map(drop))?;
    let names = Value::from_pairs([("of", filters::defined(value)?.clone()), ("at", bounds.to_vec().into())]);
    SLICE.as_ref().ok_or_else(|| invalid("internal error: a slice did not compile"))?.eval(names)
}

fn maybe(value: &Value, key: &Value) -> Result<Value, Error> {
    let found = if value.is_undefined() { Value::UNDEFINED } else { value.get_item(key)? };
    // Unusable data must not pass for missing. Only a checked iterator gives up its error.
    Value::from(vec![found]).try_iter()?.checked().next().unwrap_or(Ok(Value::UNDEFINED))
}
