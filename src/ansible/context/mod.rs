//! What an evaluation has at hand: one host's variables, the controller, and what is left of its limits.

mod conversion;
mod layers;
mod magic;
mod vaults;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::error::{Error, Result};
use super::expression::Expression;
use super::jinja::{Frame, Origin, Template};
use super::python::Object;
use super::python::classes::{Markup, Range};
use super::variables::Variables;
use super::{facts, secrecy};
use crate::event::HostName;
use crate::lua::Controller;
use crate::template::JinjaHeader;
use crate::text::suggestion;
use crate::value::{FactReader, Map, Unknown, Value};
pub use layers::{Awaited, HostState, Layers};

/// One pays for a statement, an operator, an item or 64 bytes of text, so this bounds both time and memory.
const FUEL: usize = 8_000_000;
/// Of statements, expressions and variables within each other. It must fit a thread's stack in a debug build.
const DEEPEST: usize = 600;

/// What all parts of one evaluation share.
struct Evaluation {
    variables: Arc<Variables>,
    facts: FactReader,
    fuel: Cell<usize>,
    depth: Cell<usize>,
    has_read_secret: Cell<bool>,
    /// The first that was read.
    unknown: Cell<Option<Unknown>>,
    /// The host that it is for, with what its task or script adds.
    own: (HostName, Arc<Layers>),
    lacks_fact: Cell<bool>,
    /// Tells this evaluation's random numbers from those of the host's others.
    subject: String,
    /// How many random numbers have been drawn.
    draws: Cell<u64>,
    /// The expressions that are being worked out, each for its host.
    under_way: RefCell<Vec<(HostName, Arc<Expression>)>>,
    /// As `hostvars` has them.
    hosts: RefCell<HashMap<HostName, Context>>,
    scopes: RefCell<Vec<Rc<Scope>>>,
    frames: RefCell<Vec<Frame>>,
    vault_values: RefCell<Vec<Rc<str>>>,
}

struct Scope {
    host: HostName,
    layers: Arc<Layers>,
    /// What a lookup or a template's file adds, and then each variable once it has been read.
    given: Vec<(Rc<str>, Object)>,
    known: RefCell<HashMap<Rc<str>, Object>>,
    /// Where the template that is being rendered lies.
    folder: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Context {
    evaluation: Rc<Evaluation>,
    scope: Rc<Scope>,
}

/// One level of nesting, for as long as it is held.
pub struct Level<'a>(&'a Cell<usize>);

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

impl Context {
    /// The value is unknown if it read one that only execution gives.
    pub fn run(
        variables: &Arc<Variables>,
        host: &HostName,
        subject: String,
        layers: Layers,
        facts: &FactReader,
        work_out: impl FnOnce(&Self) -> Result<Value>,
    ) -> std::result::Result<Value, String> {
        let (depth, has_read_secret, unknown, lacks_fact, draws, under_way, hosts, scopes, frames) = Default::default();
        let (variables, facts, fuel) = (variables.clone(), facts.clone(), Cell::new(FUEL));
        let layers = Arc::new(layers);
        let evaluation = Rc::new(Evaluation {
            variables,
            facts,
            fuel,
            depth,
            has_read_secret,
            unknown,
            own: (host.clone(), layers.clone()),
            lacks_fact,
            subject,
            draws,
            under_way,
            hosts,
            scopes,
            frames,
            vault_values: RefCell::default(),
        });
        let scope = Scope { host: host.clone(), layers, given: Vec::new(), known: RefCell::default(), folder: None };
        let context = Self::new(&evaluation, scope);
        // An item that nothing used may have hidden the end of the fuel.
        let result = work_out(&context).and_then(|value| context.pay(0).map(|()| value));
        // Lazy items and macros hold the context that holds them.
        evaluation.hosts.take();
        evaluation.scopes.take().iter().for_each(|scope| drop(scope.known.take()));
        evaluation.frames.take().iter().for_each(Frame::clear);
        evaluation.unknown.get().map_or(result, |it| Ok(Value::Unknown(it))).map_err(|error| error.to_string())
    }

    fn new(evaluation: &Rc<Evaluation>, scope: Scope) -> Self {
        let scope = Rc::new(scope);
        evaluation.scopes.borrow_mut().push(scope.clone());
        Self { evaluation: evaluation.clone(), scope }
    }

    /// The same variables with further ones, for rendering this file.
    pub fn for_template(&self, path: &Path, more: impl IntoIterator<Item = (Rc<str>, Object)>) -> Self {
        let Scope { host, layers, given, .. } = &*self.scope;
        let given = given.iter().cloned().chain(magic::of_template(self, path)).chain(more).collect();
        let folder = path.parent().map(Path::to_owned);
        Self::new(
            &self.evaluation,
            Scope { host: host.clone(), layers: layers.clone(), given, known: RefCell::default(), folder },
        )
    }

    /// As `hostvars` has it, without what the script gave.
    fn of_host(&self, host: &HostName) -> Self {
        if let Some(known) = self.evaluation.hosts.borrow().get(host) {
            return known.clone();
        }
        let ((given, known, folder), (own, layers)) = (Default::default(), &self.evaluation.own);
        let state = layers.host.clone().and_then(|state| if host == own { Some(state) } else { self.state_of(host) });
        let layers = Layers::of_host(state).into();
        let context = Self::new(&self.evaluation, Scope { host: host.clone(), layers, given, known, folder });
        self.evaluation.hosts.borrow_mut().insert(host.clone(), context.clone());
        context
    }

    /// What another host's tasks have set. Until that is given the evaluation goes on without, to find more to ask for.
    fn state_of(&self, host: &HostName) -> Option<Arc<HostState>> {
        match (self.evaluation.facts)(host, HostState::OF_ANOTHER) {
            Some(Value::Unknown(unknown)) => self.note_unknown(unknown),
            Some(published) => return HostState::published(&published).map(Arc::new),
            None => self.evaluation.lacks_fact.set(true),
        }
        Some(Arc::default())
    }

    fn note_unknown(&self, unknown: Unknown) {
        self.evaluation.unknown.update(|first| first.or(Some(unknown)));
    }

    /// Whether only a run can tell what is at this path on the controller. The result is then unknown.
    pub fn awaits_file(&self, path: &Path) -> bool {
        let changing = &self.evaluation.own.1.changing_files;
        // Paths sort by component, so those below a folder come right after it.
        let next = changing.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).next();
        let is_changing =
            next.is_some_and(|next| next.starts_with(path)) || path.ancestors().any(|above| changing.contains(above));
        if is_changing {
            self.note_unknown(Unknown::fresh());
        }
        is_changing
    }

    pub fn host(&self) -> &HostName {
        &self.scope.host
    }

    pub fn variables(&self) -> &Variables {
        &self.evaluation.variables
    }

    pub fn controller(&self) -> &Controller {
        &self.variables().controller
    }

    fn host_data(&self) -> Option<&Map> {
        self.variables().hosts.get(self.host())?.data.as_map()
    }

    /// `None` if nothing sets it.
    pub fn variable(&self, name: &str) -> Option<Object> {
        if let Some(known) = self.scope.known.borrow().get(name) {
            return Some(known.clone());
        }
        let of = |map: Option<&Map>| map?.get(name).map(|value| self.slot_of(value).read());
        let given = || self.scope.given.iter().rfind(|(given, _)| **given == *name).map(|(_, value)| value.clone());
        let strongest = |maps: &[Arc<Map>]| maps.iter().rev().find_map(|map| of(Some(map)));
        let (layers, injects_facts) = (&self.scope.layers, self.variables().project.config.injects_facts());
        let found = given()
            .or_else(|| of(Some(&layers.data)))
            .or_else(|| magic::find(self, name))
            .or_else(|| of(Some(&self.variables().overrides)))
            .or_else(|| strongest(&layers.variables))
            .or_else(|| of(layers.module_facts().filter(|_| injects_facts)))
            .or_else(|| facts::find(self, name.strip_prefix("ansible_").filter(|_| injects_facts)?))
            .or_else(|| of(self.host_data()))
            .or_else(|| strongest(&layers.defaults))
            .or_else(|| magic::fallback(self, name))?;
        Some(self.scope.known.borrow_mut().entry(name.into()).or_insert(found).clone())
    }

    /// What a variable was set to, with its Jinja as it was written. A gathered fact has none.
    pub fn written(&self, name: &str) -> Option<&Value> {
        let layers = &self.scope.layers;
        let maps = [&*layers.data, &self.variables().overrides].into_iter();
        let maps = maps.chain(layers.variables.iter().rev().map(|map| &**map)).chain(layers.module_facts());
        maps.chain(self.host_data()).chain(layers.defaults.iter().rev().map(|map| &**map)).find_map(|map| map.get(name))
    }

    /// For an answer that holds whatever the unknown values are.
    pub fn forget_unknown(&self) {
        self.evaluation.unknown.take();
    }

    /// Those that the script or the inventory sets, in the order in which they were written.
    pub fn variable_names(&self) -> Vec<Rc<str>> {
        let Layers { defaults, variables, data, .. } = &*self.scope.layers;
        let maps = defaults.iter().map(|map| &**map).chain(self.host_data());
        let written = maps.chain(variables.iter().chain([data]).map(|map| &**map)).flat_map(Map::in_written_order);
        let names =
            written.map(|(name, _)| name.as_str().into()).chain(self.scope.given.iter().map(|(name, _)| name.clone()));
        indexmap::IndexSet::<Rc<str>>::from_iter(names).into_iter().collect()
    }

    /// Stands for a variable that nothing sets. It is an error if a vault that was not opened may set it.
    pub fn undefined(&self, name: &str) -> Object {
        let doubt = self
            .host_data()
            .and_then(|data| data.doubt(Some(name)))
            .or_else(|| self.scope.layers.data.doubt(Some(name)));
        Object::Undefined(
            doubt
                .map_or_else(|| Error::undefined(format!("`{name}` is not defined{}", self.nearest(name))), Error::new),
        )
    }

    fn nearest(&self, name: &str) -> String {
        /// Most undefined names are met by `default`, and the search would be wasted on each.
        const MOST_SEARCHED: usize = 100;
        self.host_data()
            .filter(|data| data.len() <= MOST_SEARCHED)
            .map(|data| suggestion(name, data.keys()))
            .unwrap_or_default()
    }

    /// A variable's Jinja. An error is given as the value, and counts only if that is used.
    pub fn evaluate(&self, expression: &Arc<Expression>) -> Object {
        let under_way = &self.evaluation.under_way;
        let Expression { place, key, is_secret, .. } = &**expression;
        if !self.variables().is_jinja(self.host(), expression) {
            return self.slot_of(&expression.as_text()).read();
        } else if under_way.borrow().iter().any(|(host, other)| host == self.host() && Arc::ptr_eq(other, expression)) {
            return Object::Undefined(Error::new(format!("`{key}` refers to itself")).at((**place).into()));
        }
        under_way.borrow_mut().push((self.host().clone(), expression.clone()));
        let result = expression.template().map_err(Error::from).and_then(|template| template.evaluate(self));
        under_way.borrow_mut().pop();
        if let (Ok(made), true) = (&result, is_secret) {
            self.note_secret_read();
            secrecy::texts_in(made).iter().for_each(|text| self.note_secret(text));
        }
        match result.into() {
            Object::Undefined(error) => Object::Undefined(expression.explain(error)),
            made => made,
        }
    }

    /// The value of one of the facts in `facts/ansible`, such as `ansible.distribution`.
    pub fn fact(&self, name: &str) -> Object {
        let gathered = self.host_state().and_then(|state| state.gathered.get(name)).cloned();
        match gathered.or_else(|| (self.evaluation.facts)(self.host(), name)) {
            Some(value) => self.slot_of(&value).read(),
            None => {
                self.evaluation.lacks_fact.set(true);
                Object::Undefined(Error::new(
                    "this uses a fact of the host, so it cannot be a connection key, nor be passed on inside its table; \
                     in a script, read the value itself",
                ))
            }
        }
    }

    /// What a play or a role has done to the host's variables. Outside them there is none.
    pub fn host_state(&self) -> Option<&HostState> {
        self.scope.layers.host.as_deref()
    }

    /// If so, the result will not be used.
    pub fn lacks_fact(&self) -> bool {
        self.evaluation.lacks_fact.get()
    }

    /// The result may never be used, so no program may run for it, and no file be written.
    pub fn is_tentative(&self) -> bool {
        let is_doubtful = self.evaluation.own.1.is_tentative || self.evaluation.unknown.get().is_some();
        is_doubtful || self.lacks_fact() || crate::lua::state::is_caller_guessing()
    }

    pub fn template(&self, path: &Path, outer: &JinjaHeader) -> Result<Arc<Template>> {
        let (controller, path) = (self.controller(), self.controller().locate(path));
        let (name, bytes) = (controller.name(&path), self.file_bytes(&path)?);
        let parse = || {
            let text = crate::text::decode(&bytes).map_err(|why| format!("cannot read {name}: {why}"))?;
            Template::parse(Origin::File(name.as_str().into()), &text, outer)
        };
        Ok(self.variables().templates.get_or_make(&(path.clone(), outer.clone()), parse)?)
    }

    /// What Ansible's `template` would write for the file, or for `text` in its place.
    pub fn render(&self, path: &Path, text: Option<&str>, header: &JinjaHeader) -> Result<Rc<str>> {
        let template = match text {
            Some(text) => Template::parse(Origin::File(self.controller().name(path).into()), text, header)?,
            None => self.template(path, header)?,
        };
        let context = self.for_template(path, []);
        match template.evaluate(&context).and_then(|it| if it.is_none() { Ok("".into()) } else { context.printed(&it) })
        {
            // A stand-in is no number and no JSON. The file is secret, so no plan shows that it ends there.
            Err(_) if self.has_read_secret() && self.controller().has_stand_ins() => Ok("".into()),
            text => text,
        }
    }

    /// `ansible_search_path`.
    fn search_folders(&self) -> Vec<&Path> {
        let Layers { search_path, data, .. } = &*self.scope.layers;
        match search_path.is_empty() {
            true => {
                data.get("role_path").and_then(Value::as_path).into_iter().chain([self.controller().folder()]).collect()
            }
            false => search_path.iter().map(PathBuf::as_path).collect(),
        }
    }

    pub fn first_found_folder(&self) -> &str {
        &self.scope.layers.first_found_folder
    }

    /// The folders in which a relative name is looked for, each after its subfolder `kind`, such as `files`.
    pub fn search_path(&self, kind: &str) -> Vec<PathBuf> {
        self.search_folders().into_iter().flat_map(|folder| [folder.join(kind), folder.to_owned()]).collect()
    }

    pub fn find_included(&self, name: &str) -> Option<PathBuf> {
        let beside = self.scope.folder.iter().flat_map(|folder| [folder.join("templates"), folder.clone()]);
        let mut paths = self
            .search_path("templates")
            .into_iter()
            .chain(beside)
            .map(|folder| folder.join(name.trim_start_matches('/')));
        paths.find(|path| self.awaits_file(path) || self.controller().is_file(path))
    }

    /// The same in the plan and in the run, for the same draw of the same host's evaluation.
    pub fn random_seed(&self) -> [u8; 32] {
        let draw = self.evaluation.draws.replace(self.evaluation.draws.get() + 1);
        let (subject, data) = (&self.evaluation.subject, plain_parts(&Value::Map(self.scope.layers.data.clone())));
        let seed = format!("{} {} {subject} {data} {draw}", self.controller().seed, self.host());
        <sha2::Sha256 as sha2::Digest>::digest(seed).into()
    }

    /// Has this text masked, and makes the result secret.
    pub fn note_secret(&self, text: &str) {
        drop(crate::value::Secret::computed(text.to_owned()));
        self.note_secret_read();
    }

    fn note_secret_read(&self) {
        self.evaluation.has_read_secret.set(true);
    }

    pub fn has_read_secret(&self) -> bool {
        self.evaluation.has_read_secret.get()
    }

    /// `str()`, which quotes the texts in a list or a dict, and so may alter a secret.
    pub fn printed(&self, object: &Object) -> Result<Rc<str>> {
        match object {
            Object::List(_) | Object::Tuple(_) | Object::Dict(_) | Object::Foreign(_) => {
                secrecy::deriving(self, object.clone(), Default::default(), |it, _| it.text().map(Object::Str))?.text()
            }
            _ => object.text(),
        }
    }

    pub fn descend(&self) -> Result<Level<'_>> {
        let depth = &self.evaluation.depth;
        depth.update(|depth| depth + 1);
        let level = Level(depth);
        match depth.get() > DEEPEST {
            true => {
                Err(Error::new("this is nested too deep; look for a macro, an include or a variable that uses itself"))
            }
            false => Ok(level),
        }
    }

    /// For work that a filter is about to do, in steps.
    pub fn pay(&self, steps: usize) -> Result<()> {
        let left = self.evaluation.fuel.get().saturating_sub(steps);
        self.evaluation.fuel.set(left);
        match left {
            0 => Err(Error::new(format!("this takes more than {FUEL} steps; look at its loops"))),
            _ => Ok(()),
        }
    }

    pub fn pay_to_read(&self, object: &Object) -> Result<()> {
        self.pay(size(object) / 16)
    }

    pub fn paid_for(&self, made: Object) -> Result<Object> {
        self.pay(size(&made) / if let Object::Str(_) = made { 1 } else { 4 }).map(|()| made)
    }

    pub fn free_at_end(&self, frame: &Frame) {
        self.evaluation.frames.borrow_mut().push(frame.clone());
    }
}

/// What a value holds that is sure to be the same in the plan and in the run.
fn plain_parts(value: &Value) -> String {
    match value {
        Value::Bool(_) | Value::Int(_) | Value::Text(_) => format!("{value:?}"),
        Value::List(items) => items.iter().map(plain_parts).collect(),
        Value::Map(map) => map.values().map(plain_parts).collect(),
        _ => String::new(),
    }
}

fn size(object: &Object) -> usize {
    match object {
        Object::Str(text) => text.len() / 64,
        Object::List(items) | Object::Tuple(items) => items.len(),
        Object::Dict(dict) => dict.len(),
        _ if object.downcast::<Range>().is_some() || object.downcast::<Markup>().is_some() => size(&object.as_data()),
        _ => 0,
    }
}
