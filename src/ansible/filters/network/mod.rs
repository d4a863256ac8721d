//! The filters of `ansible.utils` for IP and MAC addresses.

mod address;
mod hardware;
mod queries;
mod subnets;

use super::Filter;
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, numbers};
use address::Network;
use queries::Given;

pub const COLLECTIONS: &[&str] = &["ansible.utils", "ansible.netcommon"];

pub const FILTERS: &[(&str, Filter)] = &[
    ("cidr_merge", subnets::cidr_merge),
    ("hwaddr", hardware::hwaddr),
    ("ipaddr", ipaddr),
    ("ipmath", ipmath),
    ("ipsubnet", subnets::ipsubnet),
    ("ipv4", |context, input, arguments| ask(context, &input, &query(arguments)?, Some(32))),
    ("ipv6", |context, input, arguments| ask(context, &input, &query(arguments)?, Some(128))),
    ("ipwrap", ipwrap),
    ("macaddr", hardware::hwaddr),
    ("network_in_network", |_, input, arguments| is_within(&input, arguments, |_| None)),
    ("network_in_usable", |_, input, arguments| is_within(&input, arguments, Network::usable)),
    ("next_nth_usable", |_, input, arguments| nth_usable(&input, arguments, 1)),
    ("nthhost", nthhost),
    ("previous_nth_usable", |_, input, arguments| nth_usable(&input, arguments, -1)),
];

fn query(arguments: Arguments) -> Result<String> {
    let ([], [query]) = arguments.bind([], ["query"])?;
    query_text(query)
}

fn query_text(query: Option<Object>) -> Result<String> {
    match query {
        Some(Object::Int(number)) => Ok(number.to_string()),
        query => query.as_ref().map_or(Ok(""), Object::as_str).map(str::to_owned),
    }
}

/// Also from text.
fn whole_number(number: &Object) -> Result<i128> {
    match number.as_str() {
        Ok(text) => numbers::parse_int(text, 10)?.ok_or_else(|| number.not_a("a whole number")),
        Err(_) => number.as_int(),
    }
}

/// Where no number may stand for an address.
fn network_of(value: &Object) -> Result<Network> {
    Network::parse(value.as_str()?).ok_or_else(|| Error::new("this is no IP address or network"))
}

fn ipaddr(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [query, version]) = arguments.bind([], ["query", "version"])?;
    let bits = match version {
        None | Some(Object::None | Object::Bool(false)) => None,
        Some(Object::Int(4)) => Some(32),
        Some(Object::Int(6)) => Some(128),
        _ => return Err(Error::new("`version` is 4 or 6")),
    };
    ask(context, &input, &query_text(query)?, bits)
}

fn ask(context: &Context, input: &Object, query: &str, bits: Option<u32>) -> Result<Object> {
    match input.as_data() {
        Object::Str(_) | Object::Int(_) | Object::Bool(_) | Object::List(_) => answer(context, input, query, bits),
        _ => Err(input.not_a("text, a whole number or a list")),
    }
}

/// False for what is no address. Of a list's answers, only the true ones stay.
fn answer(context: &Context, value: &Object, query: &str, bits: Option<u32>) -> Result<Object> {
    let _level = context.descend()?;
    context.pay(20)?;
    match value.as_data().defined()? {
        Object::List(items) | Object::Tuple(items) => {
            let answers = items.items().into_iter().map(|item| answer(context, &item, query, bits));
            let kept = answers.filter(|answer| answer.as_ref().map_or(true, |it| it.is_true().unwrap_or(true)));
            kept.collect::<Result<_>>().map(Object::List)
        }
        value => Given::of(value, bits).map_or(Ok(false.into()), |given| given.answer(query)),
    }
}

/// What is no address is passed on.
fn ipwrap(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    arguments.none()?;
    let wrap = |value: Object| context.pay(20).and(Given::of(&value, None).map_or(Ok(value), |it| it.answer("wrap")));
    match input.as_data() {
        Object::List(_) => input.defined_items()?.into_iter().map(wrap).collect::<Result<_>>().map(Object::List),
        _ if let Some(given) = Given::of(&input, Some(32)).filter(|_| input.as_str().is_ok()) => given.answer(""),
        value @ (Object::Str(_) | Object::Bool(_)) => wrap(value),
        _ => Err(input.not_a("text or a list")),
    }
}

fn ipmath(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([amount], []) = arguments.bind(["amount"], [])?;
    let network = network_of(&input)?;
    let sum = network.address.checked_add_signed(whole_number(&amount)?);
    let sum = sum.filter(|sum| sum.unbounded_shr(network.bits) == 0).map(|sum| network.text(sum).into());
    sum.ok_or_else(|| Error::new("there is no address that far away"))
}

fn nthhost(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([index], []) = arguments.bind(["query"], [])?;
    let (index, network) = (whole_number(&index)?, Given::of(&input.as_str()?.into(), None).map(|it| it.network));
    match network.map(|network| network.nth(index).map(|address| network.text(address))) {
        Some(None) if index < 0 => Err(Error::new("the network has fewer addresses")),
        found => Ok(found.flatten().map_or(false.into(), Object::from)),
    }
}

fn nth_usable(input: &Object, arguments: Arguments, direction: i128) -> Result<Object> {
    let ([offset], []) = arguments.bind(["offset"], [])?;
    let distance = whole_number(&offset)?.saturating_mul(direction);
    Ok(Given::of(&input.as_str()?.into(), None).map_or(false.into(), |given| given.usable_at(distance)))
}

/// `part` gives the addresses that count, unless all do.
fn is_within(input: &Object, arguments: Arguments, part: fn(Network) -> Option<(u128, u128)>) -> Result<Object> {
    let ([inner], []) = arguments.bind(["test"], [])?;
    let network = |value: &Object| value.as_str().map(|_| Given::of(value, None).map(|given| given.network));
    let (Some(outer), Some(inner)) = (network(input)?, network(&inner)?) else { return Ok(false.into()) };
    // To Ansible, a network without a broadcast address ends at the address that was written.
    let end = |network: Network| if network.host_bits() > 1 { network.last() } else { network.address };
    let (first, last) = part(outer).unwrap_or((outer.first(), end(outer)));
    match first <= inner.first() && end(inner) <= last {
        true if outer.bits != inner.bits => Err(Error::new("one of these is IPv4 and the other IPv6")),
        is_within => Ok(is_within.into()),
    }
}
