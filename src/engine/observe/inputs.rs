//! What a change sends without showing it, for a saved plan to compare.

use super::change_set::Action;
use crate::connect::{SshTarget, Target};
use crate::engine::files::PlannedFileAction;
use crate::inventory::Host;
use crate::model::{Call, Context};
use crate::shell::Identity;
use crate::value::{Content, Value};

/// All that decides what the change does.
pub fn change_inputs(host: &Host, call: &Call, actions: &[Action], diffed: Option<&PlannedFileAction>) -> Value {
    let (mut commands, mut contents, mut replaced, mut folders) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for action in actions {
        match action {
            Action::Run(spec, _) => {
                commands.push(Value::text(spec.command.body.script()));
                folders.extend(spec.command.chdir.as_deref().map(Value::path));
                contents.extend([spec.stdin.clone(), spec.env.as_map().cloned().unwrap_or_default().into()]);
            }
            Action::File(action) => {
                commands.extend(action.validation().map(Value::from));
                let is_diffed = diffed.is_some_and(|diffed| std::ptr::eq(diffed, action));
                if let Some(content) = action.written().filter(|_| !is_diffed) {
                    let guarded = |content: Content| {
                        Value::Content(if call.has_secret { content.into_secret() } else { content })
                    };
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
    Value::map(parts.into_iter().chain(surroundings(host, call)))
}

/// The same for a call whose changes the plan cannot work out.
pub fn call_inputs(host: &Host, call: &Call) -> Value {
    Value::map([("arguments", call.args.unpack())].into_iter().chain(surroundings(host, call)))
}

/// Saved plans hold digests of these names and values, so none may ever be spelt differently.
fn surroundings(host: &Host, call: &Call) -> [(&'static str, Value); 8] {
    let settings = &call.settings;
    let codes = settings.success_codes.iter().flatten().map(|code| i64::from(*code).into());
    [
        ("`_success_exit_codes`", Value::list(codes)),
        ("`_ignore_errors`", settings.ignore_errors.then_some(true).into()),
        ("`_timeout`", settings.context.timeout.map(|timeout| timeout.as_millis().to_string()).into()),
        ("environment", settings.env.clone().into()),
        ("input", settings.stdin.clone()),
        ("handlers", Value::list(settings.notify.iter().map(|id| (&*id.name).into()))),
        ("user or folder", user_and_folder(&settings.context).into()),
        ("address", address(&host.target).into()),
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
