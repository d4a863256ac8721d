//! URLs, as Python's `urllib` reads them: it alters far less than a browser does.

use std::net::Ipv6Addr;

use super::given::of_text;
use super::{Filter, Test};
use crate::ansible::context::Context;
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Object, operators};

pub const FILTERS: &[(&str, Filter)] = &[
    ("urlsplit", urlsplit),
    ("urldecode", |_, text, arguments| {
        of_text(text, arguments, |text| {
            percent_encoding::percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned()
        })
    }),
];

pub const TESTS: &[(&str, Test)] = &[
    ("uri", |_, text, arguments| Ok(with_scheme(&text, arguments)?.is_some())),
    ("url", |_, text, arguments| {
        Ok(with_scheme(&text, arguments)?.is_some_and(|url| !url.netloc.is_empty() || url.scheme == "file"))
    }),
    ("urn", |_, text, arguments| {
        arguments.none()?;
        Ok(text.as_str().ok().and_then(Url::parse).is_some_and(|url| url.scheme == "urn"))
    }),
];

/// Unicode's normalisation turns each into something with `/`, `?`, `#`, `@` or `:`.
const HIDDEN_SEPARATORS: &str = "℀℁℅℆⁇⁈⁉⩴︓︖﹕﹖﹟﹫＃／：？＠";

struct Url {
    scheme: String,
    netloc: String,
    path: String,
    query: String,
    fragment: String,
}

impl Url {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(|letter| letter <= ' ').replace(['\t', '\r', '\n'], "");
        let is_scheme = |scheme: &str| {
            scheme.starts_with(|first: char| first.is_ascii_alphabetic())
                && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
        };
        let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", &text));
        let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (netloc, path) =
            rest.strip_prefix("//").map_or(("", rest), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
        let [netloc, path, query, fragment] = [netloc, path, query, fragment].map(str::to_owned);
        let url = Self { scheme: scheme.to_lowercase(), netloc, path, query, fragment };
        (url.host_and_port().is_some() && !url.netloc.contains(|letter| HIDDEN_SEPARATORS.contains(letter)))
            .then_some(url)
    }

    /// `None` if it has brackets that hold no address.
    fn host_and_port(&self) -> Option<(&str, &str)> {
        let place = self.netloc.rsplit('@').next()?;
        if !self.netloc.contains(['[', ']']) {
            return place.split_once(':').or(Some((place, "")));
        }
        let (host, rest) = place.strip_prefix('[')?.split_once(']')?;
        let is_address = match host.strip_prefix('v').and_then(|rest| rest.split_once('.')) {
            Some((version, address)) => u128::from_str_radix(version, 16).is_ok() && !address.is_empty(),
            None => !host.ends_with('%') && host.split('%').next()?.parse::<Ipv6Addr>().is_ok(),
        };
        Some((host, if rest.is_empty() { rest } else { rest.strip_prefix(':')? })).filter(|_| is_address)
    }
}

fn urlsplit(_: &Context, text: Object, arguments: Arguments) -> Result<Object> {
    let ([], [wanted]) = arguments.bind([], ["query"])?;
    let url = Url::parse(text.as_str()?).ok_or_else(|| Error::new("this URL's host is no name or address"))?;
    let (host, port) = url.host_and_port().unwrap_or_default();
    let port = match port.parse::<u16>() {
        Ok(number) if !port.starts_with('+') => Object::Int(number.into()),
        _ if port.is_empty() => Object::None,
        _ => return Err(Error::new("this URL's port is no number from 0 to 65535")),
    };
    let (address, zone) = host.split_at(host.find('%').unwrap_or(host.len()));
    let login = url.netloc.rsplit_once('@').map(|(login, _)| login);
    let parts = Object::dict([
        ("fragment", url.fragment.as_str().into()),
        ("hostname", (!host.is_empty()).then(|| address.to_lowercase() + zone).into()),
        ("netloc", url.netloc.as_str().into()),
        ("password", login.and_then(|login| Some(login.split_once(':')?.1)).into()),
        ("path", url.path.as_str().into()),
        ("port", port),
        ("query", url.query.as_str().into()),
        ("scheme", url.scheme.as_str().into()),
        ("username", login.and_then(|login| login.split(':').next()).into()),
    ]);
    match wanted {
        Some(wanted) if wanted.is_true()? => parts.as_dict()?.get(&wanted).ok_or_else(|| {
            Error::new("a URL has a scheme, netloc, username, password, hostname, port, path, query and fragment")
        }),
        _ => Ok(parts),
    }
}

fn with_scheme(text: &Object, arguments: Arguments) -> Result<Option<Url>> {
    let ([], [schemes]) = arguments.bind([], ["schemes"])?;
    // Python takes whatever is false for the empty URL.
    let Some(url) = if text.is_true()? { text.as_str().ok() } else { Some("") }.and_then(Url::parse) else {
        return Ok(None);
    };
    match schemes {
        Some(schemes) if schemes.is_true()? => {
            Ok(operators::contains(&schemes, &url.scheme.as_str().into())?.then_some(url))
        }
        _ => Ok(Some(url)),
    }
}
