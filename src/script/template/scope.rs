//! The names that a template sees: its data, `host`, `inventory`, `facts` and the host's data.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr, from_args};
use minijinja::{Error, ErrorKind, State, Value as Jinja};

use super::{FactRead, Facts, Scope};
use crate::inventory::{Host, is_connection_key};
use crate::template::{Rendering, invalid, unwrap, wrap};
use crate::text::suggestion;
use crate::value::Value;

const HOST_FIELDS: &[&str] = &["data", "groups", "name"];
const SECRET_IN_FACT: &str = "a secret cannot be a fact's argument, since it would show in the process list";

/// For one run through a template.
pub struct Names {
    scope: Scope,
    rendering: Arc<Rendering>,
    facts: Arc<Facts>,
    /// Jinja's own names, which win over the host's data.
    globals: Vec<String>,
}

impl Names {
    pub fn new(scope: Scope, rendering: Arc<Rendering>, facts: Arc<Facts>, globals: Vec<String>) -> Arc<Self> {
        Arc::new(Self { scope, rendering, facts, globals })
    }

    pub fn root(self: &Arc<Self>) -> Jinja {
        Jinja::from_object(Root(self.clone()))
    }

    fn read(self: &Arc<Self>, read: FactRead) -> Jinja {
        self.facts.read(read).map_or_else(|| Jinja::from_object(Pending), |value| wrap(&value, &self.rendering))
    }

    /// A key of the host's data, under its own name.
    fn of_host(&self, name: &str) -> Option<Jinja> {
        let is_in_scope =
            !name.starts_with('_') && !is_connection_key(name) && self.globals.iter().all(|it| it != name);
        let data = self.scope.host.data.as_map().filter(|_| is_in_scope)?;
        let found = data.get(name).map(|value| wrap(value, &self.rendering));
        found.or_else(|| Some(self.rendering.unusable(&data.doubt(Some(name))?)))
    }

    fn hosts(self: &Arc<Self>, hosts: &[Arc<Host>]) -> Jinja {
        Jinja::from(hosts.iter().map(|host| self.host(host)).collect::<Vec<_>>())
    }

    fn host(self: &Arc<Self>, host: &Arc<Host>) -> Jinja {
        Jinja::from_object(HostView(host.clone(), self.clone()))
    }
}

impl fmt::Debug for Names {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("names")
    }
}

#[derive(Debug)]
struct Root(Arc<Names>);

impl Object for Root {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Jinja> {
        let names = &self.0;
        let data = if let Value::Map(data) = &names.scope.data { data.clone() } else { Arc::default() };
        match (data.get(name), name) {
            (Some(value), _) => Some(wrap(value, &names.rendering)),
            (_, "host") => Some(names.host(&names.scope.host)),
            (_, "inventory") => Some(Jinja::from_object(InventoryView(names.clone()))),
            (_, "facts") => Some(Jinja::from_object(FactPath::default())),
            _ => names.of_host(name).or_else(|| names.rendering.missed(name, data, &["host", "inventory", "facts"])),
        }
    }
}

struct HostView(Arc<Host>, Arc<Names>);

impl fmt::Debug for HostView {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.name)
    }
}

impl Object for HostView {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        let Self(host, names) = &**self;
        match key.as_str()? {
            "name" => Some(Jinja::from(&*host.name)),
            "data" => Some(wrap(&host.data, &names.rendering)),
            "groups" => Some(host.groups.iter().map(|group| Jinja::from(&**group)).collect()),
            other => names.rendering.missed(other, Arc::default(), HOST_FIELDS),
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(HOST_FIELDS)
    }

    fn call_method(self: &Arc<Self>, _: &mut State, method: &str, args: &[Jinja]) -> Result<Jinja, Error> {
        let Self(host, names) = &**self;
        match method {
            "in_group" => {
                let (group,): (&str,) = from_args(args)?;
                Ok(host.in_group(group).into())
            }
            "get" => {
                let (fact,): (&Jinja,) = from_args(args)?;
                let fact = fact.downcast_object_ref::<FactPath>().filter(|fact| fact.path.len() == 2);
                let fact = fact.ok_or_else(|| invalid("`get` takes a fact, as in `host.get(facts.server.os())`"))?;
                refuse_secrets(&fact.args, &names.rendering)?;
                Ok(names.read(FactRead { host: host.name.clone(), fact: fact.path.join("."), args: fact.args.clone() }))
            }
            _ => Err(no_method("a host", method, &["get", "in_group"])),
        }
    }

    fn custom_cmp(self: &Arc<Self>, other: &minijinja::value::DynObject) -> Option<std::cmp::Ordering> {
        Some(self.0.name.cmp(&other.downcast_ref::<Self>()?.0.name))
    }

    fn render(self: &Arc<Self>, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.name)
    }
}

/// A fact's arguments end up in a command line.
fn refuse_secrets(args: &[Value], rendering: &Rendering) -> Result<(), Error> {
    let shows_secret = |value: &Value| value.as_bytes().is_some_and(|text| rendering.shows_secret(text));
    if args.iter().any(|arg| arg.any(&shows_secret)) { Err(rendering.refuse(SECRET_IN_FACT)) } else { Ok(()) }
}

fn no_method(owner: &str, method: &str, methods: &[&str]) -> Error {
    let message = format!("{owner} has no method `{method}`{}", suggestion(method, methods));
    Error::new(ErrorKind::UnknownFunction, message)
}

#[derive(Debug)]
struct InventoryView(Arc<Names>);

impl Object for InventoryView {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        match key.as_str()? {
            "hosts" => Some(self.0.hosts(self.0.scope.inventory.hosts())),
            other => self.0.rendering.missed(other, Arc::default(), &["hosts", "group", "host"]),
        }
    }

    fn call_method(self: &Arc<Self>, _: &mut State, method: &str, args: &[Jinja]) -> Result<Jinja, Error> {
        let inventory = &self.0.scope.inventory;
        let missing = |name: &str, near: String| invalid(format!("the inventory has no {method} `{name}`{near}"));
        match method {
            "hosts" => Ok(self.0.hosts(inventory.hosts())),
            "group" => {
                let (name,): (&str,) = from_args(args)?;
                let hosts =
                    inventory.group(name).ok_or_else(|| missing(name, suggestion(name, inventory.group_names())))?;
                Ok(self.0.hosts(hosts))
            }
            "host" => {
                let (name,): (&str,) = from_args(args)?;
                let names = inventory.hosts().iter().map(|host| &*host.name);
                Ok(self.0.host(inventory.host(name).ok_or_else(|| missing(name, suggestion(name, names)))?))
            }
            _ => Err(no_method("the inventory", method, &["group", "host", "hosts"])),
        }
    }
}

/// `facts`, `facts.server` or `facts.server.os()`. The engine knows which exist.
#[derive(Debug, Default)]
struct FactPath {
    path: Vec<String>,
    args: Vec<Value>,
}

impl FactPath {
    fn below(&self, name: &str, args: Vec<Value>) -> Option<Jinja> {
        (self.path.len() < 2)
            .then(|| Jinja::from_object(Self { path: [&self.path[..], &[name.to_owned()]].concat(), args }))
    }
}

impl Object for FactPath {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        self.below(key.as_str()?, Vec::new()).or_else(|| Some(not_read().into()))
    }

    fn call_method(self: &Arc<Self>, _: &mut State, method: &str, args: &[Jinja]) -> Result<Jinja, Error> {
        self.below(method, args.iter().map(unwrap).collect::<Result<_, _>>()?).ok_or_else(not_read)
    }
}

fn not_read() -> Error {
    invalid("this only names a fact; read it with `host.get(facts.server.os())`")
}

/// Stands in for a fact that has not been read yet, and for anything inside it.
#[derive(Debug)]
struct Pending;

impl Object for Pending {
    fn get_value(self: &Arc<Self>, _: &Jinja) -> Option<Jinja> {
        Some(Jinja::from_object(Self))
    }

    fn call_method(self: &Arc<Self>, _: &mut State, _: &str, _: &[Jinja]) -> Result<Jinja, Error> {
        Ok(Jinja::from_object(Self))
    }
}
