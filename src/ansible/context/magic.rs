//! The variables that Ansible sets by itself.

use std::path::Path;
use std::rc::Rc;

use super::Context;
use crate::ansible::error::Error;
use crate::ansible::facts::Facts;
use crate::ansible::python::{Dict, Foreign, Object, Slot};

/// The release whose behaviour this is.
const VERSION: [usize; 3] = [2, 19, 15];
const OF_A_HOST: [&str; 6] =
    ["inventory_hostname", "inventory_hostname_short", "group_names", "groups", "inventory_dir", "inventory_file"];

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
    match name {
        "ansible_user" => setting("remote_user").map(Object::from),
        "ansible_port" => setting("remote_port")?.parse().ok().map(Object::Int),
        "ansible_managed" if context.scope.folder.is_some() => {
            Some(project.config.managed().map(Object::from).map_err(Error::new).into())
        }
        _ => None,
    }
}

pub fn of_template(_: &Context, file: &Path) -> Vec<(Rc<str>, Object)> {
    vec![("template_path".into(), path(file)), ("template_fullpath".into(), path(file))]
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
        let (host, _) = self.0.variables().hosts.get_key_value(name)?;
        Some(Object::foreign(VariablesOf(self.0.of_host(host))))
    }

    fn as_data(&self) -> Option<Object> {
        Some(lazy_dict(self.0.variables().hosts.keys().map(|name| (**name).into()), self.clone()))
    }
}

#[derive(Clone)]
struct VariablesOf(Context);

impl Foreign for VariablesOf {
    fn class(&self) -> &'static str {
        "HostVarsVars"
    }

    fn get(&self, name: &str) -> Option<Object> {
        let doubt = || Some(self.0.undefined(name)).filter(|it| it.defined().is_err_and(|error| !error.is_undefined));
        self.0.variable(name).or_else(doubt)
    }

    fn as_data(&self) -> Option<Object> {
        Some(lazy_dict(self.0.variable_names().into_iter().chain(OF_A_HOST.map(Rc::from)), self.clone()))
    }
}
