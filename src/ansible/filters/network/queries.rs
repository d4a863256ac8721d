//! What `ipaddr` answers about one value.

use super::address::Network;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Object, operators};

const LOOPBACK: &str = "127.0.0.0/8 ::1";
const MULTICAST: &str = "224.0.0.0/4 ff00::/8";
/// Before the IPv4 address in `::ffff:192.0.2.1`.
const MAPPED: u128 = 0xffff << 32;

pub struct Given {
    pub network: Network,
    /// As it was written, unless that was as a number.
    text: String,
    pub has_prefix: bool,
}

pub fn whole(number: u128) -> Result<Object> {
    number.try_into().map(Object::Int).map_err(|_| operators::too_large())
}

impl Given {
    /// `bits` asks for one version.
    pub fn of(value: &Object, bits: Option<u32>) -> Option<Self> {
        let text = match value {
            Object::Int(number @ 1..) => number.to_string(),
            _ => value.as_str().ok()?.to_owned(),
        };
        let (number, prefix) = text.split_once('/').map_or((&*text, None), |(number, it)| (number, Some(it)));
        let has_prefix = prefix.is_some();
        let given = match number.parse::<u128>().ok().filter(|_| !number.starts_with('+')) {
            None => Self { network: Network::parse(&text)?, text, has_prefix },
            Some(number) => {
                let of_version = |bits: u32| {
                    let network = Some(Network::single(bits, number)).filter(|_| number.unbounded_shr(bits) == 0)?;
                    network.with_prefix(prefix.map_or(Some(bits), |prefix| prefix.parse().ok())?)
                };
                let network = of_version(bits.filter(|_| !has_prefix).unwrap_or(32)).or_else(|| of_version(128))?;
                Self { network, text: network.to_string(), has_prefix }
            }
        };
        bits.is_none_or(|bits| bits == given.network.bits).then_some(given)
    }

    fn spelled(&self, address: String) -> String {
        if self.has_prefix { format!("{address}/{}", self.network.prefix) } else { address }
    }

    fn as_written_if(&self, applies: bool) -> Object {
        applies.then_some(&*self.text).into()
    }

    pub fn answer(&self, query: &str) -> Result<Object> {
        let network = self.network;
        let (text, address, first) = (|address| network.text(address), network.address, network.first());
        let (single, host_bits) = (Network::single(network.bits, address), network.host_bits());
        let is_host = address != first || host_bits < 2;
        let or_false = |text: Option<String>| text.map_or(false.into(), Object::from);
        Ok(match query {
            "" => self.spelled(text(address)).into(),
            "bool" => true.into(),
            "version" | "v" => Object::Int(if network.bits == 32 { 4 } else { 6 }),
            "type" => if address != first || host_bits == 0 { "address" } else { "network" }.into(),
            "address" | "ip" => (is_host || network.bits == 128).then(|| text(address)).into(),
            "address/prefix" | "host/prefix" | "gateway" | "gw" | "hostnet" | "router" => {
                or_false((host_bits < 2 || address != first && address != network.last()).then(|| network.to_string()))
            }
            "host" => is_host.then(|| network.to_string()).into(),
            "ip/prefix" => (is_host && host_bits > 0).then(|| network.to_string()).into(),
            "ip_netmask" => {
                (is_host && host_bits > 0).then(|| format!("{} {}", text(address), text(network.netmask()))).into()
            }
            "cidr" => network.to_string().into(),
            "net" => (host_bits > 0 && address == first).then(|| network.to_string()).into(),
            "subnet" | "network/prefix" => network.subnet().to_string().into(),
            "network" | "network_id" => text(first).into(),
            "broadcast" => (host_bits > 1).then(|| text(network.last())).into(),
            "netmask" => text(network.netmask()).into(),
            "hostmask" | "wildcard" => text(network.hostmask()).into(),
            "network_netmask" => format!("{} {}", text(first), text(network.netmask())).into(),
            "network_wildcard" => format!("{} {}", text(first), text(network.hostmask())).into(),
            "prefix" => Object::Int(network.prefix.into()),
            "size" => whole(network.hostmask().saturating_add(1))?,
            "size_usable" => whole(network.usable().map_or(0, |(first, last)| last - first + 1))?,
            "int" if self.has_prefix => self.spelled(address.to_string()).into(),
            "int" => whole(address)?,
            "first_usable" | "last_usable" | "range_usable" | "next_usable" | "previous_usable" | "peer"
                if !self.has_prefix =>
            {
                return Err(Error::new(format!("`{query}` needs an address with a prefix")));
            }
            "first_usable" => network.usable().map(|(first, _)| text(first)).into(),
            "last_usable" => network.usable().map(|(_, last)| text(last)).into(),
            "range_usable" => network.usable().map(|(first, last)| format!("{}-{}", text(first), text(last))).into(),
            "next_usable" => self.usable_at(1),
            "previous_usable" => self.usable_at(-1),
            "peer" => match (host_bits, address - first) {
                (1, _) => text(address ^ 1).into(),
                (2, 1 | 2) => text(address ^ 3).into(),
                _ => return Err(Error::new("`peer` needs one end of a point-to-point network")),
            },
            "private" => self.as_written_if(single.is_private()),
            "public" => self
                .as_written_if(!single.is_private() && !single.is_in(MULTICAST) && single.length_as_mask().is_none()),
            "loopback" | "lo" => self.as_written_if(single.is_in(LOOPBACK)),
            "link-local" => self.as_written_if(single.is_in("169.254.0.0/16 fe80::/10")),
            "multicast" => self.as_written_if(network.is_in(MULTICAST)),
            "unicast" => self.as_written_if(!network.is_in(MULTICAST)),
            "ipv4" | "v4" if network.bits == 128 => {
                let prefix = network.prefix.checked_sub(96).filter(|_| single.is_in("::/96 ::ffff:0:0/96"));
                or_false(prefix.map(|prefix| Network { bits: 32, address: address & !MAPPED, prefix }.to_string()))
            }
            "ipv6" | "v6" if network.bits == 32 => {
                Network { bits: 128, address: address | MAPPED, prefix: network.prefix + 96 }.to_string().into()
            }
            "wrap" if network.bits == 128 => self.spelled(format!("[{}]", text(address))).into(),
            "ipv4" | "v4" | "ipv6" | "v6" | "wrap" => self.as_written_if(true),
            "revdns" => reverse_name(network).into(),
            _ if let Ok(index) = query.parse() => match host_bits {
                0 => self.answer("")?,
                _ => or_false(network.nth(index).map(|address| network.at(address).to_string())),
            },
            _ if let Some(outer) = Self::of(&query.into(), None) => self.as_written_if(outer.network.holds(network)),
            _ => return Err(Error::new("this query is not supported")),
        })
    }

    /// So many addresses further on, if a host can have that one.
    pub fn usable_at(&self, distance: i128) -> Object {
        let network = self.network;
        let is_usable = |address: &u128| network.usable().is_some_and(|(first, last)| (first..=last).contains(address));
        network.address.checked_add_signed(distance).filter(is_usable).map(|address| network.text(address)).into()
    }
}

fn reverse_name(Network { bits, address, .. }: Network) -> String {
    match bits {
        32 => String::from_iter((address as u32).to_le_bytes().map(|byte| format!("{byte}."))) + "in-addr.arpa.",
        _ => String::from_iter((0..32).map(|place| format!("{:x}.", address >> (4 * place) & 15))) + "ip6.arpa.",
    }
}
