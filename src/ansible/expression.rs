//! A value with Jinja in it. It means something only for a host, and is worked out when it is used.

use std::sync::{Arc, OnceLock};

use super::error::Error;
use super::jinja::{Origin, Template};
use crate::event::HostName;
use crate::template::JinjaHeader;
use crate::value::{Map, Secret, Value};

pub struct Expression {
    /// The file and line, or the flag, that gave it.
    pub(super) place: Arc<str>,
    pub(super) key: String,
    pub(super) text: String,
    /// It comes from a vault, or is a password, so what it gives is secret.
    pub is_secret: bool,
    /// Its own text may be a password with braces in it, which an error must not quote.
    pub is_hidden: bool,
    /// It is from a file that may hold other programs' braces, and is Jinja only if it names a variable of the host.
    pub may_be_text: bool,
    /// Its text has no braces around it.
    is_condition: bool,
    template: OnceLock<Result<Arc<Template>, String>>,
}

pub(super) struct Bound(pub HostName, pub Arc<Expression>);

impl Expression {
    /// The value of `key`, written at `place`.
    pub fn new(place: &str, key: &str, text: &str) -> Self {
        let (place, key, text) = (place.into(), key.to_owned(), text.to_owned());
        let (is_secret, is_hidden, may_be_text, is_condition, template) = Default::default();
        Self { place, key, text, is_secret, is_hidden, may_be_text, is_condition, template }
    }

    /// As `when` takes it.
    pub fn condition(place: &str, text: &str) -> Self {
        Self { is_condition: true, ..Self::new(place, text, &format!("{{{{ {text}\n}}}}")) }
    }

    /// For a host's data, where `Variables::bind` gives it its meaning.
    pub fn into_value(self) -> Value {
        let why = format!("{}: `{}` holds Jinja, which has no host to be evaluated for here", self.place, self.key);
        Value::unusable(why).written_as(Arc::new(self))
    }

    /// An error of its evaluation, as it may be shown.
    pub(super) fn explain(&self, error: Error) -> Error {
        let message = error.to_string();
        if !self.is_hidden || !message.starts_with(&format!("{}: ", self.place)) || Map::quotes_doubt(&message) {
            return error;
        }
        let why =
            format!("the Jinja in the secret `{}` fails; if it is plain text, write `!unsafe` before it", self.key);
        if error.is_undefined { Error::undefined(why) } else { Error::new(why) }.at((*self.place).into())
    }

    /// For a host to which it is not Jinja.
    pub(super) fn as_text(&self) -> Value {
        if self.is_secret { Value::Secret(Secret::computed(self.text.clone())) } else { self.text.as_str().into() }
    }

    /// What a value was written as, unless it is bound to another host than this one.
    pub(super) fn of(value: &Value, host: &str) -> Option<Arc<Self>> {
        let written = if let Value::Deferred(deferred) = value { deferred.written()? } else { return None };
        match written.downcast_ref::<Bound>() {
            Some(Bound(its_host, expression)) => (**its_host == *host).then(|| expression.clone()),
            None => written.downcast().ok(),
        }
    }

    pub(super) fn template(&self) -> Result<Arc<Template>, String> {
        let origin = if self.is_condition { Origin::Condition } else { Origin::Value };
        let parse = || Template::parse(origin(self.place.clone()), &self.text, &JinjaHeader::default());
        self.template.get_or_init(parse).clone()
    }
}

/// Braces that are never closed are text, as in a password, unless a blank after them shows a mistyped tag.
pub fn holds_jinja(text: &str) -> bool {
    [("{{", "}}"), ("{%", "%}"), ("{#", "#}")].iter().any(|(open, close)| {
        text.split_once(open).is_some_and(|(_, rest)| rest.contains(close) || rest.starts_with(' '))
    })
}
