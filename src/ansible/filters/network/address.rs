//! An IP address with the length of its prefix, read and printed as Python's netaddr does.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Network {
    /// 32 or 128.
    pub bits: u32,
    pub address: u128,
    pub prefix: u32,
}

/// What IANA's registries of special addresses call not globally reachable, as netaddr 1.3 has it.
const PRIVATE: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 \
    64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10";
const PUBLIC_WITHIN_PRIVATE: &str =
    "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28";

impl Network {
    pub fn single(bits: u32, address: u128) -> Self {
        Self { bits, address, prefix: bits }
    }

    /// After a slash may come a length, a netmask or a hostmask.
    pub fn parse(text: &str) -> Option<Self> {
        let single = |text: &str| match text.parse().ok()? {
            IpAddr::V4(address) => Some(Self::single(32, address.to_bits().into())),
            IpAddr::V6(address) => Some(Self::single(128, address.to_bits())),
        };
        let Some((address, suffix)) = text.split_once('/') else { return single(text) };
        let network = single(address)?;
        let of_mask = || single(suffix).filter(|mask| mask.bits == network.bits)?.length_as_mask();
        network.with_prefix(suffix.trim().parse().ok().or_else(of_mask)?)
    }

    pub fn length_as_mask(self) -> Option<u32> {
        let with = |prefix: &u32| Self { prefix: *prefix, ..self };
        let as_netmask = (0..=self.bits).find(|prefix| with(prefix).netmask() == self.address);
        as_netmask.or_else(|| (0..=self.bits).find(|prefix| with(prefix).hostmask() == self.address))
    }

    pub fn with_prefix(self, prefix: u32) -> Option<Self> {
        (prefix <= self.bits).then_some(Self { prefix, ..self })
    }

    pub fn at(self, address: u128) -> Self {
        Self { address, ..self }
    }

    pub fn host_bits(self) -> u32 {
        self.bits - self.prefix
    }

    pub fn hostmask(self) -> u128 {
        u128::MAX.unbounded_shr(128 - self.host_bits())
    }

    pub fn netmask(self) -> u128 {
        u128::MAX >> (128 - self.bits) ^ self.hostmask()
    }

    pub fn first(self) -> u128 {
        self.address & self.netmask()
    }

    pub fn last(self) -> u128 {
        self.address | self.hostmask()
    }

    pub fn subnet(self) -> Self {
        self.at(self.first())
    }

    /// The first and the last address that a host can have.
    pub fn usable(self) -> Option<(u128, u128)> {
        let margin = u128::from(self.host_bits() > 1);
        (self.host_bits() > 0).then(|| (self.first() + margin, self.last() - margin))
    }

    /// A negative index counts from the end.
    pub fn nth(self, index: i128) -> Option<u128> {
        let address =
            if index < 0 { self.last().checked_add_signed(index + 1) } else { self.first().checked_add_signed(index) };
        address.filter(|address| (self.first()..=self.last()).contains(address))
    }

    pub fn holds(self, other: Self) -> bool {
        self.bits == other.bits && self.first() <= other.first() && other.last() <= self.last()
    }

    /// Whether one of these networks, which spaces separate, holds all of it.
    pub fn is_in(self, networks: &str) -> bool {
        networks.split_whitespace().filter_map(Self::parse).any(|network| network.holds(self))
    }

    pub fn is_private(self) -> bool {
        self.is_in(PRIVATE) && !self.is_in(PUBLIC_WITHIN_PRIVATE)
    }

    /// Any address of its version.
    pub fn text(self, address: u128) -> String {
        let short = Ipv4Addr::from_bits(address as u32);
        match address {
            _ if self.bits == 32 => short.to_string(),
            0x1_0000..=0xffff_ffff => format!("::{short}"),
            _ => Ipv6Addr::from_bits(address).to_string(),
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.text(self.address), self.prefix)
    }
}
