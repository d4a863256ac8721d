//! The filters that split and join networks.

use super::address::Network;
use super::queries::Given;
use super::{network_of, query_text, whole_number};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, operators, sorting};

pub fn ipsubnet(_: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [query, index]) = arguments.bind([], ["query", "index"])?;
    let (query, index) = (query_text(query)?, index.as_ref().map(whole_number).transpose()?);
    let Some(given) = Given::of(&input.as_str()?.into(), None) else { return Ok(false.into()) };
    let network = given.network.subnet();
    if query.is_empty() {
        return Ok(network.to_string().into());
    }
    let Ok(prefix) = query.parse() else { return place_in(network_of(&query.into())?, network) };
    let resized = network.with_prefix(prefix).ok_or_else(|| Error::new("no prefix is that long"))?;
    let extra_bits = prefix.checked_sub(network.prefix);
    Ok(match (index, extra_bits) {
        (_, _) if network.host_bits() == 0 => supernet(resized, index.unwrap_or(0))?.into(),
        (None, Some(bits)) => 1_u128.checked_shl(bits).ok_or_else(operators::too_large)?.to_string().into(),
        (Some(index), Some(bits)) => {
            let place = Network { bits: 128, address: 0, prefix: 128 - bits }.nth(index);
            let subnet = place.map(|place| resized.at(network.address + place.unbounded_shl(resized.host_bits())));
            subnet.map_or(false.into(), |subnet| subnet.to_string().into())
        }
        (_, None) => return Err(Error::new("a subnet's prefix cannot be shorter than the network's")),
    })
}

/// One of the networks around an address, from the widest to that of two addresses.
fn supernet(widest: Network, index: i128) -> Result<String> {
    let prefixes = Object::list((widest.prefix..widest.bits).map(|prefix| Object::Int(prefix.into())));
    let prefix = prefixes.item(&Object::Int(index)).ok_or_else(|| Error::new("there is no such network"))?;
    Ok(Network { prefix: prefix.as_int()? as u32, ..widest }.subnet().to_string())
}

/// From 1, among the subnets of its size.
fn place_in(outer: Network, inner: Network) -> Result<Object> {
    if !outer.holds(inner) {
        return Err(Error::new("this is not within that network"));
    }
    let place = (inner.first() - outer.first()).unbounded_shr(inner.host_bits()).checked_add(1);
    place.map(|place| place.to_string().into()).ok_or_else(operators::too_large)
}

pub fn cidr_merge(context: &Context, input: Object, arguments: Arguments) -> Result<Object> {
    let ([], [action]) = arguments.bind([], ["action"])?;
    let Object::List(items) = input.as_data() else { return Err(input.not_a("a list")) };
    context.pay(items.len() * 20 + sorting::cost(items.len()))?;
    let networks = items.items().iter().map(network_of).collect::<Result<Vec<_>>>()?;
    match action.as_ref().map_or(Ok("merge"), Object::as_str)? {
        "merge" => Ok(Object::list(merge(networks).iter().map(|network| network.to_string().into()))),
        "span" if networks.iter().any(|network| network.bits != networks[0].bits) => {
            Err(Error::new("no network spans both IPv4 and IPv6"))
        }
        "span" => Ok(networks.into_iter().reduce(span).map(|network| network.to_string()).into()),
        _ => Err(Error::new("`action` is `merge` or `span`")),
    }
}

fn span(one: Network, other: Network) -> Network {
    let host_bits = 128 - (one.first().min(other.first()) ^ one.last().max(other.last())).leading_zeros();
    Network { prefix: one.bits - host_bits, ..one }.subnet()
}

/// One that touches no other keeps its address as it was written.
fn merge(mut networks: Vec<Network>) -> Vec<Network> {
    networks.sort_by_key(|network| (network.bits, network.first(), network.prefix));
    let mut runs: Vec<(u128, Vec<Network>)> = Vec::new();
    for mut network in networks {
        match runs.last_mut() {
            Some((last, run)) if run[0].bits == network.bits && network.first().saturating_sub(1) <= *last => {
                (*last, run[0], network) = (network.last().max(*last), run[0].subnet(), network.subnet());
                let joins = |before: &mut Network, network: Network| {
                    before.holds(network)
                        || before.prefix == network.prefix && span(*before, network).prefix + 1 == network.prefix
                };
                while let Some(before) = run.pop_if(|before| joins(before, network)) {
                    network = span(before, network);
                }
                run.push(network);
            }
            _ => runs.push((network.last(), vec![network])),
        }
    }
    runs.into_iter().flat_map(|(_, run)| run).collect()
}
