//! Arithmetic on IP address prefixes.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use terrane_value::{Type, Value};

use super::{Call, Function, FunctionError, Param, Result};

pub(super) fn functions() -> Vec<Function> {
    let prefix = || Param::string("prefix");
    vec![
        Function::new(
            "cidrhost",
            "The address of a host in a prefix. A negative number counts from the end.",
            [prefix(), Param::number("hostnum")],
            Type::String,
            host,
        ),
        Function::new("cidrnetmask", "The mask of an IPv4 prefix, as an address.", [prefix()], Type::String, netmask),
        Function::new(
            "cidrsubnet",
            "One of the subnets that a prefix has when it is made longer by `newbits`.",
            [prefix(), Param::number("newbits"), Param::number("netnum")],
            Type::String,
            subnet,
        ),
        Function::new(
            "cidrsubnets",
            "Consecutive subnets of a prefix, each longer than it by the given bits.",
            [prefix()],
            Type::list(Type::String),
            subnets,
        )
        .variadic(Param::number("newbits")),
        Function::new(
            "cidrcontains",
            "Whether a prefix holds an address, or the whole of another prefix.",
            [Param::string("containing_prefix"), Param::string("contained_ip_or_prefix")],
            Type::Bool,
            contains,
        )
        .nullable(),
    ]
}

/// A single address is a prefix of the full length.
#[derive(Clone, Copy)]
struct Prefix {
    address: u128,
    length: u32,
    /// 32 or 128.
    width: u32,
}

fn digits<T: TryFrom<u32>>(text: &str, radix: u32) -> Option<T> {
    u32::from_str_radix(text, radix).ok().filter(|_| !text.starts_with('+'))?.try_into().ok()
}

/// Unlike the standard library, the peers allow leading zeros, and read them as decimal.
fn parse_ipv4(text: &str) -> Option<Ipv4Addr> {
    let octets: Vec<u8> = text.split('.').map(|octet| digits(octet, 10)).collect::<Option<_>>()?;
    <[u8; 4]>::try_from(octets).ok().map(Ipv4Addr::from)
}

fn parse_ipv6(text: &str) -> Option<Ipv6Addr> {
    let tidy = |group: &str| match group {
        "" => Some(String::new()),
        _ if group.contains('.') => Some(parse_ipv4(group)?.to_string()),
        _ => Some(format!("{:x}", digits::<u16>(group, 16)?)),
    };
    text.split(':').map(tidy).collect::<Option<Vec<_>>>()?.join(":").parse().ok()
}

impl Prefix {
    fn parse_address(text: &str) -> Option<Prefix> {
        let (address, width) = match parse_ipv4(text) {
            Some(address) => (address.to_bits().into(), 32),
            None => (parse_ipv6(text)?.to_bits(), 128),
        };
        Some(Prefix { address, length: width, width })
    }

    fn parse(text: &str) -> Option<Prefix> {
        let (address, length) = text.split_once('/')?;
        let host = Prefix::parse_address(address)?;
        let prefix = Prefix { length: digits(length, 10).filter(|length| *length <= host.width)?, ..host };
        Some(Prefix { address: prefix.address & !prefix.host_mask(), ..prefix })
    }

    fn host_mask(self) -> u128 {
        u128::MAX.unbounded_shr(128 - (self.width - self.length))
    }

    fn last(self) -> u128 {
        self.address | self.host_mask()
    }

    /// The peers treat `::ffff:a.b.c.d` as `a.b.c.d`.
    fn unmapped(self) -> Prefix {
        match Ipv6Addr::from_bits(self.address).to_ipv4_mapped() {
            Some(v4) => Prefix { address: v4.to_bits().into(), length: self.length.saturating_sub(96), width: 32 },
            None => self,
        }
    }

    fn address_text(self) -> String {
        match self.unmapped() {
            Prefix { address, width: 32, .. } => Ipv4Addr::from_bits(address as u32).to_string(),
            Prefix { address, .. } => Ipv6Addr::from_bits(address).to_string(),
        }
    }

    /// The same address with a length that the argument at `position` adds to.
    fn extended(self, call: &Call, position: usize) -> Result<Prefix> {
        let (bits, Prefix { length, width, .. }) = (call.int(position)?, self);
        match u32::try_from(bits.saturating_add(length.into())) {
            Ok(length) if length <= width => Ok(Prefix { length, ..self }),
            _ => Err(FunctionError::argument(
                position,
                format!("a prefix of {length} bits cannot be extended by {bits}, as an address has {width}"),
            )),
        }
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.address_text(), self.unmapped().length)
    }
}

fn first_prefix(call: &Call) -> Result<Prefix> {
    let text = call.str(0);
    Prefix::parse(text)
        .ok_or_else(|| FunctionError::argument(0, format!("{text:?} is not a CIDR prefix such as \"10.0.0.0/16\"")))
}

fn integer(call: &Call, position: usize) -> Result<IBig> {
    call.number(position).to_integer().ok_or(FunctionError::argument(position, "a whole number is required"))
}

fn host(call: &Call) -> Result<Value> {
    let (prefix, number) = (first_prefix(call)?, integer(call, 1)?);
    let offset = if number < IBig::ZERO { &number + prefix.host_mask() + 1 } else { number.clone() };
    match u128::try_from(offset) {
        Ok(offset) if offset <= prefix.host_mask() => {
            Ok(Prefix { address: prefix.address | offset, ..prefix }.address_text().into())
        }
        _ => Err(FunctionError::argument(1, format!("{prefix} has no host numbered {number}"))),
    }
}

fn netmask(call: &Call) -> Result<Value> {
    match first_prefix(call)?.unmapped() {
        prefix @ Prefix { width: 32, .. } => {
            Ok(Prefix { address: !prefix.host_mask(), ..prefix }.address_text().into())
        }
        _ => Err(FunctionError::argument(0, "only an IPv4 prefix has a netmask")),
    }
}

fn subnet(call: &Call) -> Result<Value> {
    let (prefix, number) = (first_prefix(call)?, integer(call, 2)?);
    let subnet = prefix.extended(call, 1)?;
    let bits = subnet.length.checked_sub(prefix.length).unwrap_or(subnet.length);
    if (&number).unsigned_abs().bit_len() > bits as usize {
        return Err(FunctionError::argument(2, format!("{bits} new bits cannot hold the subnet number {number}")));
    }
    // A negative number or negative bits give the same odd results as in the peers, where states may depend on them.
    let address = (IBig::from(prefix.address) | number << (subnet.width - subnet.length) as usize).unsigned_abs();
    Ok(Prefix { address: address.try_into().unwrap_or_default(), ..subnet }.to_string().into())
}

fn subnets(call: &Call) -> Result<Value> {
    let prefix = first_prefix(call)?;
    // The peers take the zero address for the end of the space.
    let mut free = Some(prefix.address).filter(|address| *address != 0);
    let allocate = |position| {
        if !(1..=32).contains(&call.int(position)?) {
            return Err(FunctionError::argument(position, "a subnet must add between 1 and 32 bits to the prefix"));
        }
        let size = prefix.extended(call, position)?;
        let start = free.and_then(|free| free.checked_next_multiple_of(size.host_mask() + 1));
        let Some(address) = start.filter(|start| *start <= prefix.last()) else {
            return Err(FunctionError::argument(position, format!("{prefix} has no room left for a /{}", size.length)));
        };
        let subnet = Prefix { address, ..size };
        free = subnet.last().checked_add(1);
        Ok(subnet.to_string())
    };
    Ok(Value::string_list((1..call.args.len()).map(allocate).collect::<Result<Vec<_>>>()?))
}

fn contains(call: &Call) -> Result<Value> {
    let (outer, text) = (first_prefix(call)?.unmapped(), call.str(1));
    match Prefix::parse_address(text).or_else(|| Prefix::parse(text)).map(Prefix::unmapped) {
        None => Err(FunctionError::argument(1, format!("{text:?} is neither an IP address nor a CIDR prefix"))),
        Some(inner) if inner.width != outer.width => Err(FunctionError::new("IPv4 and IPv6 cannot be compared")),
        Some(inner) => Ok((outer.address <= inner.address && inner.last() <= outer.last()).into()),
    }
}
