//! What the engine adds to a change for people and for saved plans.

use std::path::Path;
use std::sync::Arc;

use super::Deed;
use crate::connect::{SshTarget, Target};
use crate::engine::context::Context;
use crate::engine::facts::View;
use crate::engine::files::{self, Foreseen};
use crate::engine::machine::Machine;
use crate::engine::task::Task;
use crate::event::{self, Action, EVERY_TIME};
use crate::shell::{Detail, Identity};
use crate::value::{Content, Value};

/// Fills in what the operation left to the engine: the target, a file's attributes and its diff.
pub fn describe(view: &mut View, task: &Task, change: &mut event::Change, deeds: &[Deed]) {
    let file_actions =
        || deeds.iter().filter_map(|deed| if let Deed::File(action) = deed { Some(action) } else { None });
    let main = file_actions().filter(|action| action.written().is_some()).last().or(file_actions().next_back());
    if change.target.is_empty() {
        change.target = match (main, deeds.first()) {
            (Some(action), _) => action.named.display().to_string(),
            (_, Some(Deed::Run(spec, _))) => spec.shown(),
            _ => task.call.label.to_string(),
        };
    }
    if let Some(action) = main.filter(|action| !action.effects.is_empty()) {
        let lacks_content = files::show(change, action, task.options.diff, task.secret, &task.run.diffs);
        if let Some((path, _)) = action.written().filter(|_| lacks_content) {
            // Without it there is only no diff.
            if let Ok(read) = view.files(None).locate(path, false, Detail::Content) {
                let action = action.with_before(read.node);
                (change.before, change.after) = (Value::Nil, Value::Nil);
                files::show(change, &action, task.options.diff, task.secret, &task.run.diffs);
            }
        }
    }
    // The old entry is gone by the time of the action that makes the new one.
    if change.action == Action::Replace && change.before.is_nil() {
        let mut at_target = file_actions().filter(|action| main.is_some_and(|main| main.named == action.named));
        if let Some(old) = at_target.find_map(|action| action.before.as_deref()) {
            change.before = files::attributes(Some(old)).into();
        }
    }
    if task.run.keeps_inputs {
        // A diff says all that happens to its file, whatever else the file holds by then.
        let whole_diff = change.diff.as_ref().is_some_and(|diff| !diff.contains(crate::value::Secret::LABEL));
        change.hidden = inputs(view, task, deeds, main.filter(|_| whole_diff));
    }
}

/// All that decides what the change does, for a saved plan to compare.
fn inputs(view: &View, task: &Task, deeds: &[Deed], diffed: Option<&Foreseen>) -> Value {
    let (mut commands, mut contents, mut replaced, mut folders) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for deed in deeds {
        match deed {
            Deed::Run(spec, _) => {
                commands.push(Value::text(spec.body.script()));
                folders.extend(spec.chdir.as_deref().map(Value::path));
                contents.extend([spec.stdin.clone(), Value::Map(Arc::new(spec.env.clone()))]);
            }
            Deed::File(action) => {
                commands.extend(action.validation().map(Value::from));
                let is_diffed = diffed.is_some_and(|diffed| std::ptr::eq(diffed, action));
                if let Some((_, content)) = action.written().filter(|_| !is_diffed) {
                    let guarded =
                        |content: Content| Value::Content(if task.secret { content.into_secret() } else { content });
                    let old_hash = action.before.as_ref().and_then(|old| old.body.sha256);
                    contents.push(guarded(content.clone()));
                    replaced.extend(old_hash.map(|hash| guarded(Content::from_bytes(hash.to_string()))));
                }
            }
        }
    }
    let parts = [
        ("command", Value::list(commands)),
        ("command's folder", Value::list(folders)),
        ("content", Value::list(contents)),
        ("content on the host", Value::list(replaced)),
    ];
    Value::map(parts.into_iter().chain(surroundings(view.machine, task)))
}

/// The same for a call whose changes the plan cannot work out.
pub fn call_inputs(machine: &Machine, task: &Task) -> Value {
    let arguments = without_folder(&task.call.args, task.run.project.controller.folder());
    Value::map([("arguments", arguments)].into_iter().chain(surroundings(machine, task)))
}

/// A plan may be run from a checkout in another place.
fn without_folder(value: &Value, folder: &Path) -> Value {
    match value {
        Value::Map(map) => Value::map(map.iter().map(|(key, item)| (key, without_folder(item, folder)))),
        Value::List(items) => Value::list(items.iter().map(|item| without_folder(item, folder))),
        Value::Text(_) => {
            value.as_path().and_then(|path| path.strip_prefix(folder).ok()).map_or_else(|| value.clone(), Value::path)
        }
        other => other.clone(),
    }
}

/// Saved plans hold digests of these names and values, so none may ever be spelt differently.
fn surroundings(machine: &Machine, task: &Task) -> [(&'static str, Value); 8] {
    let options = &task.options;
    let codes = options.success_codes.iter().flatten().map(|code| i64::from(*code).into());
    [
        ("`_success_exit_codes`", Value::list(codes)),
        ("`_ignore_errors`", options.ignore_errors.then_some(true).into()),
        ("`_timeout`", options.context.timeout.map(|timeout| timeout.as_millis().to_string()).into()),
        ("environment", task.options.env.clone().into()),
        ("input", task.options.stdin.clone()),
        ("handlers", Value::list(task.call.notify.iter().map(|name| name.as_str().into()))),
        ("user or folder", user_and_folder(&options.context).into()),
        ("address", address(&machine.host.target).into()),
    ]
}

fn user_and_folder(context: &Context) -> String {
    let user = match &context.identity {
        Identity::Login => "Login".to_owned(),
        Identity::Sudo { user, .. } => format!("Sudo {user}"),
        Identity::Doas { user } => format!("Doas {user}"),
        Identity::Su { user } => format!("Su {user}"),
    };
    match &context.chdir {
        Some(folder) => format!("{user} in {}", folder.display()),
        None => format!("{user} None"),
    }
}

/// Where the host is, without how to log in.
fn address(target: &Target) -> String {
    match target {
        Target::Local => "Local".to_owned(),
        Target::Chroot(root) => format!("Chroot {}", root.display()),
        Target::Docker(name) => format!("Docker {name}"),
        Target::Podman(name) => format!("Podman {name}"),
        Target::Ssh(SshTarget { host, user, port, .. }) => {
            let port = port.map(|port| port.to_string()).unwrap_or_default();
            format!("Ssh {}@{host} {port}", user.as_deref().unwrap_or_default())
        }
        Target::Unusable(_) => "Unusable".to_owned(),
    }
}

/// A change that has been made is spoken of in the past.
#[derive(Clone, Copy)]
pub enum Tense {
    Present,
    Past,
}

pub fn default_reason(change: &event::Change, tense: Tense) -> String {
    let mut names: Vec<&str> = change.after.as_map().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
    if change.diff.is_some() {
        names.insert(0, "content");
    }
    let target = &change.target;
    let (is_absent, is_present, differs) = match tense {
        Tense::Present if names.len() > 1 => ("does not exist", "exists", "differ"),
        Tense::Present => ("does not exist", "exists", "differs"),
        Tense::Past => ("did not exist", "existed", "differed"),
    };
    match change.action {
        Action::Create => format!("{target} {is_absent}"),
        Action::Delete => format!("{target} {is_present}"),
        Action::Run => EVERY_TIME.to_owned(),
        _ if names.is_empty() => format!("{target} {differs}"),
        _ => format!("{} of {target} {differs}", names.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_saved_plans_digest_keeps_its_spelling() {
        let identity = Identity::Sudo { user: "app".into(), password: None };
        let context = Context { identity, chdir: Some("/srv".into()), ..Context::default() };
        assert_eq!(user_and_folder(&context), "Sudo app in /srv");
        assert_eq!(user_and_folder(&Context::default()), "Login None");
        let ssh = SshTarget { host: "web1".into(), user: Some("ops".into()), port: Some(2222), ..SshTarget::default() };
        assert_eq!(address(&Target::Ssh(ssh)), "Ssh ops@web1 2222");
        assert_eq!(address(&Target::Chroot("/image".into())), "Chroot /image");
    }
}
