//! Wants to requests, and replies to values.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use mlua::{IntoLuaMulti, MultiValue};

use super::pending::WantedFact;
use super::{FactKey, NoValue, PendingReads, Reading, Traits};
use crate::engine::command::{self, output_value, tail};
use crate::engine::context::Context;
use crate::lua::timed;
use crate::script::api::{FactDefinition, Named, Script};
use crate::shell::{Identity, Output, PathQuery, Request, quote};
use crate::value::Value;

/// Printed, with an exit code that tools do not use, when a precondition of a fact is lacking.
const LACKING: &str = "deploy-lacks:";
const LACKING_CODE: i32 = 199;
/// Keeps a batch's command line well under the limit on one argument list.
const MOST_IN_A_BATCH: usize = 400;

/// What a read request is for.
pub enum Purpose {
    Facts(Vec<(FactKey, Arc<Named>)>),
    Paths(Identity, Vec<PathQuery>),
}

type Prepared = Result<(Identity, Request), NoValue>;

/// A fact whose command cannot be made gets its error in place of a request.
pub fn prepare_reads(script: &Script, pending: PendingReads) -> Vec<(Purpose, Prepared)> {
    let mut reads = Vec::new();
    for (identity, paths) in pending.paths {
        let queries: Vec<_> =
            paths.into_iter().map(|(path, (detail, tree))| PathQuery { path, detail, tree }).collect();
        reads.push((Purpose::Paths(identity.clone(), queries.clone()), Ok((identity, Request::Inspect(queries)))));
    }
    let mut facts: Vec<_> = pending.facts.into_iter().collect();
    facts.sort_by(|a, b| a.0.fact.cmp(&b.0.fact));
    let mut groups: Vec<Vec<(FactKey, Arc<Named>)>> = Vec::new();
    let mut open_batches = HashMap::new();
    for (key, WantedFact { fact, .. }) in facts {
        let batched = !key.preview && script.definition(&fact.name).is_ok_and(|definition| definition.batch);
        let batch = (key.context.clone(), fact.name.clone());
        let open = open_batches.get(&batch).and_then(|index: &usize| groups.get_mut(*index));
        match open.filter(|group| batched && group.len() < MOST_IN_A_BATCH) {
            Some(group) => group.push((key, fact)),
            None => {
                open_batches.extend(batched.then_some((batch, groups.len())));
                groups.push(vec![(key, fact)]);
            }
        }
    }
    for group in groups {
        let request = timed(&script.lua, || request(script, &group));
        reads.push((Purpose::Facts(group), request));
    }
    reads
}

fn arguments(
    script: &Script,
    definition: &FactDefinition,
    group: &[(FactKey, Arc<Named>)],
) -> mlua::Result<MultiValue> {
    match group {
        [(_, only)] if !definition.batch => only.arguments().into_lua_multi(&script.lua),
        _ => Value::list(group.iter().map(|(_, fact)| Value::list(fact.args.clone()))).into_lua_multi(&script.lua),
    }
}

fn request(script: &Script, group: &[(FactKey, Arc<Named>)]) -> Result<(Identity, Request), NoValue> {
    let (key, fact) = group.first().ok_or(NoValue::Pending)?;
    let definition = script.definition(&fact.name)?;
    let make = if key.preview { &definition.preview } else { &definition.command };
    let table = make.as_ref().ok_or(NoValue::Pending)?.call(arguments(script, &definition, group)?)?;
    let spec = command::Spec::parse(&table)?;
    let text = shell_text(&key.context, &definition, &spec)?;
    let timeout = key.context.timeout;
    // Only what runs as a user's own command does can be ended on time.
    let fresh_login = definition.volatile || timeout.is_some();
    Ok((key.context.identity.clone(), Request::Read { script: text, fresh_login, timeout }))
}

/// Builtins only, so that no variable or input is in a process list.
fn shell_text(context: &Context, definition: &FactDefinition, spec: &command::Spec) -> Result<Vec<u8>, NoValue> {
    let lacking = |what: String| {
        [
            b" || { echo ",
            &*quote(format!("{LACKING}{what}").as_bytes()),
            format!("; exit {LACKING_CODE}; }}\n").as_bytes(),
        ]
        .concat()
    };
    let mut text = Vec::new();
    for (name, value) in context.env.iter().cloned().chain(spec.variables()) {
        text.extend([b"export ", name.as_bytes(), b"=", &quote(&value), b"\n"].concat());
    }
    if !definition.volatile && !context.env.is_empty() {
        text.extend(b"export LC_ALL=C\n");
    }
    if let Some(folder) = spec.chdir.as_ref().or(context.chdir.as_ref()) {
        let place = match folder.strip_prefix("~") {
            Ok(rest) => [b"\"$HOME\"/", &*quote(rest.as_os_str().as_bytes())].concat(),
            Err(_) => quote(folder.as_os_str().as_bytes()),
        };
        text.extend(
            [
                b"cd -- ",
                &*place,
                b" 2>/dev/null",
                &lacking(format!("the folder {} cannot be entered", folder.display())),
            ]
            .concat(),
        );
    }
    for tool in definition.requires.items().iter().filter_map(Value::as_str) {
        text.extend(
            [b"command -v ", &*quote(tool.as_bytes()), b" >/dev/null", &lacking(format!("{tool} is not installed"))]
                .concat(),
        );
    }
    match spec.input(&Value::Nil)? {
        Some(input) => text.extend([b"printf %s ", &*quote(&input), b" | {\n", &spec.body.script(), b"\n}"].concat()),
        None => text.extend(spec.body.script()),
    }
    Ok(text)
}

impl Purpose {
    /// One reading for each fact of the group.
    pub fn readings(
        script: &Script,
        group: Vec<(FactKey, Arc<Named>)>,
        output: Result<Output, NoValue>,
    ) -> Vec<(FactKey, Reading)> {
        let values = output.and_then(|output| timed(&script.lua, || parse(script, &group, &output)));
        let readings = group.into_iter().enumerate().map(|(index, (key, fact))| {
            let value = match &values {
                Ok(values) => values
                    .get(index)
                    .cloned()
                    .ok_or_else(|| NoValue::Unreadable(format!("could not read {fact}: its parser gave no value"))),
                Err(no_value) => Err(no_value.clone()),
            };
            let traits = Traits::of(script, &fact).unwrap_or_default();
            (key, Reading { fact, value, stale: false, traits })
        });
        readings.collect()
    }
}

impl Traits {
    pub fn of(script: &Script, fact: &Named) -> mlua::Result<Self> {
        let definition = script.definition(&fact.name)?;
        Ok(Self {
            stable: definition.stable,
            volatile: definition.volatile,
            fickle: definition.fickle,
            paths: definition.paths(&script.lua, fact)?,
        })
    }
}

fn parse(script: &Script, group: &[(FactKey, Arc<Named>)], output: &Output) -> Result<Vec<Value>, NoValue> {
    let (key, fact) = group.first().ok_or(NoValue::Pending)?;
    let definition = script.definition(&fact.name)?;
    if let Some(what) =
        String::from_utf8_lossy(&output.stdout).strip_prefix(LACKING).filter(|_| output.exit_code == LACKING_CODE)
    {
        return Err(NoValue::Missing(what.trim_end().to_owned()));
    }
    let unreadable = |why: &str| NoValue::Unreadable(format!("could not read {fact}: {why}"));
    if let Some(timeout) = key.context.timeout.filter(|_| output.timed_out) {
        return Err(unreadable(&format!("it timed out after {} s, and was ended", timeout.as_secs_f64())));
    }
    if !definition.success_codes.is_empty() && !definition.success_codes.contains(&output.exit_code) {
        let said = tail(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        return Err(unreadable(format!("exit code {}: {said}", output.exit_code).trim_end_matches([':', ' '])));
    }
    let mut args = arguments(script, &definition, group)?;
    args.push_front(mlua::IntoLua::into_lua(output_value(output), &script.lua)?);
    // A parser that trips over a host's text is that host's failure, not an error in the script.
    let value: Value = definition.parse.call(args).map_err(|error| match NoValue::from(error) {
        NoValue::Refused(why) => unreadable(&why),
        NoValue::Script(error) => unreadable(&script.describe(&error, None)),
        other => other,
    })?;
    Ok(match value {
        values if definition.batch => values.items().to_vec(),
        Value::Nil => vec![false.into()],
        value => vec![value],
    })
}
