//! The variables that Ansible sets by itself.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::rc::Rc;

use super::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::facts::{self, Facts};
use crate::ansible::patterns::LOCALHOST;
use crate::ansible::python::{Dict, Foreign, Object, Slot};

/// The release whose behaviour this is.
const VERSION: [usize; 3] = [2, 19, 15];
const OF_A_HOST: [&str; 6] =
    ["inventory_hostname", "inventory_hostname_short", "group_names", "groups", "inventory_dir", "inventory_file"];

/// The others that `find` and `fallback` give.
const OF_A_RUN: &str = "hostvars ansible_facts playbook_dir ansible_version ansible_check_mode ansible_diff_mode \
    ansible_verbosity ansible_host ansible_connection ansible_search_path";
/// A play or a role gives those of these that apply to it.
const OF_A_PLAY: &str = "ansible_play_hosts ansible_play_hosts_all ansible_play_batch play_hosts ansible_play_name \
    role_name role_path role_names role_uuid ansible_role_name ansible_role_names ansible_play_role_names \
    ansible_dependent_role_names ansible_parent_role_names ansible_parent_role_paths ansible_collection_name \
    ansible_limit ansible_run_tags ansible_skip_tags template_destpath";
/// Only Ansible's own run can tell these.
const UNSUPPORTED: &str = "ansible_forks ansible_inventory_sources ansible_config_file \
    ansible_playbook_python template_mtime template_run_date";

impl Context {
    pub fn magic_names() -> impl Iterator<Item = &'static str> {
        OF_A_HOST.into_iter().chain([OF_A_RUN, OF_A_PLAY, UNSUPPORTED].into_iter().flat_map(str::split_whitespace))
    }

    /// An error if a vault that was not opened may set further variables.
    pub fn check_all_known(&self) -> Result<()> {
        self.host_data().and_then(|data| data.doubt(None)).map_or(Ok(()), |why| Err(why.into()))
    }

    /// `hostvars` has nothing of the play or the connection.
    fn is_of_hostvars(&self) -> bool {
        self.evaluation.hosts.borrow().get(self.host()).is_some_and(|it| Rc::ptr_eq(&it.scope, &self.scope))
    }
}

fn path(path: &Path) -> Object {
    path.to_string_lossy().into_owned().into()
}

fn names<T: AsRef<str>>(names: &[T]) -> Object {
    Object::list(names.iter().map(|name| name.as_ref().into()))
}

/// Those that win over the inventory.
pub fn find(context: &Context, name: &str) -> Option<Object> {
    let (variables, host) = (context.variables(), &**context.host());
    let own = || variables.hosts.get(host);
    Some(match name {
        "inventory_hostname" => host.into(),
        "inventory_hostname_short" if host.parse::<std::net::IpAddr>().is_ok() => host.into(),
        "inventory_hostname_short" => host.split('.').next()?.into(),
        "group_names" => own().map_or(Object::list([]), |host| names(&host.groups)),
        "groups" => {
            let members = |group: &str| {
                let (context, group) = (context.clone(), group.to_owned());
                Slot::lazy(move || context.variables().groups.get(&*group).map(|hosts| names(hosts)).into())
            };
            Object::Dict(Dict::of_slots(variables.groups.keys().map(|group| ((**group).into(), members(group)))))
        }
        "hostvars" => Object::foreign(HostVars(context.clone())),
        "vars" => Object::foreign(VariablesOf(context.clone())),
        "ansible_facts" => Object::foreign(Facts(context.clone())),
        "inventory_file" => own()?.source.as_ref().map(|file| path(file)).into(),
        "inventory_dir" => own()?.source.as_ref().and_then(|file| file.parent()).map(path).into(),
        "playbook_dir" => path(context.controller().folder()),
        "ansible_version" => {
            let full = VERSION.map(|number| number.to_string()).join(".");
            let numbers = ["major", "minor", "revision"].into_iter().zip(VERSION.map(Object::from));
            Object::dict([("string", full.as_str().into()), ("full", full.into())].into_iter().chain(numbers))
        }
        // A plan shows what a run would write, so a template cannot tell them apart.
        "ansible_check_mode" | "ansible_diff_mode" => false.into(),
        "ansible_verbosity" => Object::Int(0),
        _ => return None,
    })
}

/// Those that the inventory may set.
pub fn fallback(context: &Context, name: &str) -> Option<Object> {
    let project = &context.variables().project;
    let setting = |name| project.folder.as_ref().and_then(|_| project.config.text(name));
    let written = |key| context.host_data()?.get(key).map(|value| context.slot_of(value).read());
    let role = || context.scope.layers.data.get("role_path")?.as_path();
    let is_in_template = context.scope.folder.is_some();
    match name {
        "ansible_user" => setting("remote_user").map(Object::from),
        "ansible_port" => setting("remote_port")?.parse().ok().map(Object::Int),
        "ansible_managed" if is_in_template => {
            Some(project.config.managed().map(Object::from).map_err(Error::new).into())
        }
        "ansible_host" | "ansible_ssh_host" | "ansible_connection" if context.is_of_hostvars() => None,
        "ansible_host" | "ansible_ssh_host" => {
            let named = ["ssh_hostname", "ansible_ssh_host", "ansible_host"].into_iter().find_map(written);
            named
                .or_else(|| Some(context.undefined("ansible_host")).filter(is_doubt))
                .or(Some((&**context.host()).into()))
        }
        "ansible_connection" => Some(if context.host().starts_with("@local") { "local" } else { "ssh" }.into()),
        "ansible_search_path" => Some(Object::list(context.search_folders().into_iter().map(path))),
        "role_name" | "ansible_role_name" if let Some(name) = role().and_then(Path::file_name) => {
            Some(path(name.as_ref()))
        }
        "template_host" if is_in_template => Some((&*rustix::system::uname().nodename().to_string_lossy()).into()),
        "template_uid" if is_in_template => Some(owner(&context.variable("template_fullpath")?).into()),
        _ if context.host_state().is_some() && OF_A_PLAY.split_whitespace().any(|known| known == name) => None,
        _ if OF_A_PLAY.split_whitespace().chain(UNSUPPORTED.split_whitespace()).any(|known| known == name) => {
            Some(Object::Undefined(Error::new(format!(
                "`{name}` is not supported, since only Ansible's own run has it; set it in the inventory or in `data`"
            ))))
        }
        _ => facts::find_interface(context, name.strip_prefix("ansible_").filter(|_| project.config.injects_facts())?),
    }
}

fn is_doubt(object: &Object) -> bool {
    object.defined().is_err_and(|error| !error.is_undefined)
}

/// The name, or else the number, of a file's owner.
fn owner(file: &Object) -> Result<Object> {
    let id = std::fs::metadata(file.as_str()?).map_err(|error| format!("cannot tell `template_uid`: {error}"))?.uid();
    Ok(nix::unistd::User::from_uid(id.into()).ok().flatten().map_or(Object::Int(id.into()), |user| user.name.into()))
}

pub fn of_template(context: &Context, file: &Path) -> Vec<(Rc<str>, Object)> {
    // Ansible has the task's `src`, which is as a rule the shortest name that finds the file.
    let name = context.search_path("templates").iter().find_map(|folder| file.strip_prefix(folder).ok());
    vec![("template_path".into(), path(name.unwrap_or(file))), ("template_fullpath".into(), path(file))]
}

/// A dict whose entries are read only when they are used.
fn lazy_dict(keys: impl IntoIterator<Item = Rc<str>>, holder: impl Foreign + Clone) -> Object {
    let entry = |key: Rc<str>| {
        let holder = holder.clone();
        (Object::Str(key.clone()), Slot::lazy(move || holder.get(&key).into()))
    };
    Object::Dict(Dict::of_slots(keys.into_iter().map(entry)))
}

#[derive(Clone)]
struct HostVars(Context);

impl Foreign for HostVars {
    fn class(&self) -> &'static str {
        "HostVars"
    }

    fn get(&self, name: &str) -> Option<Object> {
        let variables = self.0.variables();
        let host = variables.hosts.get_key_value(name).map(|(host, _)| host);
        let host = host.or(variables.localhost.as_ref().filter(|_| LOCALHOST.contains(&name)))?;
        Some(Object::foreign(VariablesOf(self.0.of_host(host))))
    }

    fn as_data(&self) -> Option<Object> {
        Some(lazy_dict(self.0.variables().listed_hosts().map(|name| (**name).into()), self.clone()))
    }
}

#[derive(Clone)]
struct VariablesOf(Context);

impl Foreign for VariablesOf {
    fn class(&self) -> &'static str {
        "HostVarsVars"
    }

    fn get(&self, name: &str) -> Option<Object> {
        let doubt = || Some(self.0.undefined(name)).filter(is_doubt);
        self.0.variable(name).or_else(doubt)
    }

    fn as_data(&self) -> Option<Object> {
        Some(lazy_dict(self.0.variable_names().into_iter().chain(OF_A_HOST.map(Rc::from)), self.clone()))
    }
}
