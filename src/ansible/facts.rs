//! Ansible's facts, each of which is a field of one of the facts in `facts/ansible`.

use std::sync::LazyLock;

use regex::Regex;

use super::context::Context;
use super::error::{Error, Result};
use super::filters;
use super::python::ini::{Dialect, Ini};
use super::python::{Arguments, Dict, Foreign, Object, Slot};

/// Our fact, and the names that it gives.
const GROUPS: &[(&str, &str)] = &[
    ("date_time", "date_time uptime_seconds"),
    (
        "distribution",
        "distribution distribution_major_version distribution_minor_version distribution_release distribution_version \
         distribution_file_variety os_family",
    ),
    ("dns", "dns"),
    ("env", "env"),
    ("firmware", "product_name product_version system_vendor"),
    ("fqdn", "domain fqdn"),
    ("hostname", "hostname nodename"),
    ("lsb", "lsb"),
    ("memory", "memfree_mb memory_mb memtotal_mb swapfree_mb swaptotal_mb"),
    ("mounts", "mounts"),
    ("network", "all_ipv4_addresses all_ipv6_addresses default_ipv4 default_ipv6 interfaces"),
    ("pkg_mgr", "pkg_mgr"),
    ("platform", "architecture kernel kernel_version machine machine_id system userspace_architecture userspace_bits"),
    (
        "processor",
        "flags processor processor_cores processor_count processor_nproc processor_threads_per_core processor_vcpus",
    ),
    ("python", "python python_version"),
    ("security", "apparmor fips selinux selinux_python_present"),
    ("service_mgr", "service_mgr"),
    ("systemd", "systemd"),
    (
        "user",
        "effective_group_id effective_user_id real_group_id real_user_id user_dir user_gecos user_gid user_id \
         user_shell user_uid",
    ),
    ("virtualization", "virtualization_role virtualization_type"),
];

/// Ansible gathers these too.
const UNSUPPORTED: &str = "bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor \
    board_version chassis_asset_tag chassis_serial chassis_vendor chassis_version cmdline device_links devices \
    distribution_file_parsed distribution_file_path distribution_file_search_string \
    fibre_channel_wwn form_factor hostnqn is_chroot iscsi_iqn loadavg locally_reachable_ips lvm proc_cmdline \
    product_serial product_uuid system_capabilities system_capabilities_enforced virtualization_tech_guest \
    virtualization_tech_host";

const OF_SOME_HOSTS: [&str; 3] = ["distribution_minor_version", "flags", "systemd"];

/// The one fact that keeps its prefix in `ansible_facts`.
const LOCAL: &str = "ansible_local";

/// All but those of interfaces, without `ansible_`.
pub fn names() -> impl Iterator<Item = &'static str> {
    GROUPS.iter().map(|(_, names)| *names).chain([UNSUPPORTED]).flat_map(str::split_whitespace)
}

/// Our facts that give those of Ansible's which `text` seems to use.
pub fn facts_named_in(text: &str) -> Vec<&'static str> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"ansible_(?:facts\W{1,4})?(\w+)").expect("it is valid"));
    NAME.captures_iter(text).filter_map(|found| group_of(&found[1])).collect()
}

fn group_of(name: &str) -> Option<&'static str> {
    GROUPS.iter().find(|(_, names)| names.split_whitespace().any(|known| known == name)).map(|(group, _)| *group)
}

/// A play may do without.
fn is_gathered(context: &Context) -> bool {
    context.host_state().is_none_or(|host| host.has_gathered)
}

/// By its name without `ansible_`. `None` if the host has no such fact. Nothing is read for a name that is no fact's.
pub fn find(context: &Context, name: &str) -> Option<Object> {
    let is_in = |names: &str| names.split_whitespace().any(|known| known == name);
    let is_host_key = name.starts_with("ssh_host_key_") && name.contains("_public");
    let is_of_module = matches!(name, "packages" | "services") || name.starts_with("getent_");
    match group_of(name) {
        _ if !is_gathered(context) => None,
        Some("python") => python(context, name),
        Some(group) => field(&context.fact(&format!("ansible.{group}")), name, name),
        None if name == "local" => Some(local(context).into()),
        None if is_in(UNSUPPORTED) || is_host_key || (is_of_module && context.host_state().is_none()) => {
            Some(Object::Undefined(Error::new(format!(
                "Ansible's fact `{name}` is not supported; find it out in the script, and give it in `data`"
            ))))
        }
        None => None,
    }
}

/// Of the interpreter that Ansible would use.
fn python(context: &Context, name: &str) -> Option<Object> {
    let chosen = context.variable("ansible_python_interpreter");
    match chosen.as_ref().map_or("auto", |chosen| chosen.as_str().unwrap_or_default()) {
        mode if mode.starts_with("auto") => field(&context.fact("ansible.python"), name, name),
        "/usr/bin/python3" => field(&context.fact("ansible.python").get(&"of_system".into()), name, name),
        _ => Some(Object::Undefined(Error::new(format!(
            "Ansible's fact `{name}` is not supported with an `ansible_python_interpreter` other than /usr/bin/python3"
        )))),
    }
}

/// The same for an interface. Only a name that looks like one is asked for, so that `ansible_foo` reads nothing.
pub fn find_interface(context: &Context, name: &str) -> Option<Object> {
    const LONGEST: usize = 15;
    const WITHOUT_NUMBER: [&str; 15] =
        ["bond", "br", "dmz", "docker", "enx", "eth", "lan", "mgmt", "tap", "tun", "veth", "vlan", "wan", "wg", "wl"];
    let is_likely = name == "lo"
        || name.contains(|letter: char| letter.is_ascii_digit())
        || WITHOUT_NUMBER.iter().any(|start| name.starts_with(start));
    if is_likely && name.len() <= LONGEST { field(&interfaces(context), name, name) } else { None }
}

fn interfaces(context: &Context) -> Object {
    if is_gathered(context) { context.fact("ansible.network").get(&"by_name".into()) } else { Object::dict::<&str>([]) }
}

/// One that the map's `_keys` lists without a value is an error, which calls it `label`.
fn field(map: &Object, key: &str, label: &str) -> Option<Object> {
    let Object::Dict(dict) = map else { return Some(map.clone()) };
    dict.get(&key.into()).map(|value| ordered(&value, label)).or_else(|| {
        let keys = dict.get(&"_keys".into())?.items().ok()?;
        let why = format!("Ansible's fact `{label}` is not supported on this host; give its value in `data`");
        keys.iter().any(|it| it.as_str().is_ok_and(|it| it == key)).then(|| Object::Undefined(Error::new(why)))
    })
}

/// With each map's keys in the order of its `_keys`.
fn ordered(value: &Object, label: &str) -> Object {
    match value {
        Object::List(items) => Object::list(items.items().iter().map(|item| ordered(item, label))),
        Object::Dict(dict) => {
            let keys = dict.get(&"_keys".into()).and_then(|keys| keys.items().ok()).unwrap_or_else(|| dict.keys());
            let keys = keys.iter().filter_map(|key| key.as_str().ok());
            Object::dict(keys.filter_map(|key| Some((key, field(value, key, &format!("{label}.{key}"))?))))
        }
        other => other.clone(),
    }
}

fn local(context: &Context) -> Result<Object> {
    let parsed = |(name, text): (Object, Object)| {
        let why = format!("the host's local fact `{}` is neither JSON nor INI", name.text().unwrap_or_default());
        let json = filters::apply(context, "from_json", text.clone(), Arguments::default());
        (name, json.or_else(|_| of_ini(text.as_str()?).ok_or_else(|| Error::new(why))).into())
    };
    Dict::of_pairs(context.fact("ansible.custom").as_dict()?.entries().into_iter().map(parsed)).map(Object::Dict)
}

fn of_ini(text: &str) -> Option<Object> {
    let ini = Ini::parse(text, Dialect::default()).ok()?;
    let section = |section| {
        let value = |key| Some((key, ini.interpolate(section, ini.get(section, key)?.1).map(Object::from).into()));
        (section, Object::dict(ini.keys(section).chain(ini.keys("DEFAULT")).filter_map(value)))
    };
    Some(Object::dict(ini.sections().map(section)))
}

/// `ansible_facts`.
pub struct Facts(pub Context);

impl Foreign for Facts {
    fn class(&self) -> &'static str {
        "dict"
    }

    fn get(&self, name: &str) -> Option<Object> {
        let of_module =
            self.0.host_state().and_then(|host| host.facts.get(name).or(host.facts.get(&format!("ansible_{name}"))));
        match name {
            _ if let Some(value) = of_module => Some(self.0.slot_of(value).read()),
            LOCAL => find(&self.0, "local"),
            "local" => None,
            _ if names().chain(["packages", "services"]).any(|known| known == name) => find(&self.0, name),
            _ => find(&self.0, name).or_else(|| field(&interfaces(&self.0), name, name)),
        }
    }

    fn call(&self, _: &Context, method: Option<&str>, arguments: Arguments) -> Option<Result<Object>> {
        let get =
            |([name], [default]): ([Object; 1], [Option<Object>; 1])| Ok(self.get(name.as_str()?).or(default).into());
        (method == Some("get")).then(|| arguments.bind(["key"], ["default"]).and_then(get))
    }

    fn as_data(&self) -> Option<Object> {
        let interfaces = match interfaces(&self.0) {
            Object::Dict(interfaces) => interfaces.keys(),
            unread => return Some(unread),
        };
        let is_there = |name: &&str| !OF_SOME_HOSTS.contains(name) || self.get(name).is_some();
        let entry = |key: Object| {
            let (facts, name) = (Object::foreign(Self(self.0.clone())), key.clone());
            (key, Slot::lazy(move || facts.get(&name)))
        };
        let gathered = names().chain([LOCAL]).filter(|_| is_gathered(&self.0)).filter(is_there);
        let of_modules = self.0.host_state().into_iter().flat_map(|host| host.facts.keys());
        let of_modules = of_modules.map(|name| name.strip_prefix("ansible_").unwrap_or(name).into());
        let keys = gathered.map(Object::from).chain(interfaces).chain(of_modules);
        Some(Object::Dict(Dict::of_slots(keys.map(entry))))
    }
}
