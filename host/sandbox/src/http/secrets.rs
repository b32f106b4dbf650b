//! The headers that the host adds, and keeping their values from the guest.

use http::{HeaderMap, HeaderName, HeaderValue, header};
use regex::bytes::Regex;
use thymus_config::{Allow, HeaderGrant};
use url::{Origin, Url, form_urlencoded};

/// A shorter value, such as an API's version, is no secret, and hiding it would spoil replies.
const MIN_SECRET_BYTES: usize = 6;
const MAX_SECRET_BYTES: usize = 16 << 10;
const HIDDEN: &[u8] = b"[secret]";

type Header = (HeaderName, HeaderValue);

pub struct Secrets {
    headers: Vec<(Origin, Result<Header, String>)>,
    echoes: Option<Regex>,
}

impl Secrets {
    pub fn read(allow: &Allow) -> Self {
        let headers: Vec<_> = allow.headers.iter().map(|grant| (grant.origin.clone(), read(grant))).collect();
        let values = headers.iter().filter_map(|(_, header)| header.as_ref().ok());
        // Of "Bearer TOKEN", a server may echo the token alone, and escape it for JSON or a URL.
        let tokens = values.map(|(_, value)| String::from_utf8_lossy(value.as_bytes())).flat_map(|value| {
            let token = value.rsplit(' ').next().unwrap_or_default();
            let in_url = form_urlencoded::byte_serialize(token.as_bytes()).collect();
            [value.to_string(), token.to_owned(), token.replace('/', "\\/"), in_url]
        });
        let mut tokens: Vec<_> = tokens.filter(|token| token.len() >= MIN_SECRET_BYTES).collect();
        tokens.sort_by_key(|token| std::cmp::Reverse(token.len()));
        let pattern = tokens.iter().map(|token| regex::escape(token)).collect::<Vec<_>>().join("|");
        let echoes =
            (!tokens.is_empty()).then(|| Regex::new(&pattern).expect("short literals always compile"));
        Secrets { headers, echoes }
    }

    /// Adds those of this URL's origin, over any of the same name from the guest.
    pub fn add(&self, url: &Url, headers: &mut HeaderMap) -> Result<(), String> {
        for (_, secret) in self.headers.iter().filter(|(origin, _)| *origin == url.origin()) {
            let (name, value) = secret.clone()?;
            headers.insert(name, value);
            // An echo that is asked for in pieces could not be recognised.
            headers.remove(header::RANGE);
        }
        Ok(())
    }

    /// Servers do echo a credential, most of all when they reject it.
    pub fn hide(&self, bytes: Vec<u8>) -> Vec<u8> {
        match &self.echoes {
            Some(echoes) if echoes.is_match(&bytes) => echoes.replace_all(&bytes, HIDDEN).into_owned(),
            _ => bytes,
        }
    }
}

fn read(grant: &HeaderGrant) -> Result<Header, String> {
    let value =
        HeaderValue::try_from(grant.value.read()?).ok().filter(|value| value.len() <= MAX_SECRET_BYTES);
    let header = HeaderName::try_from(&grant.name).ok().zip(value);
    let misshapen = || format!("{} must hold one line of {MAX_SECRET_BYTES} bytes at most", grant.value);
    let (name, mut value) = header.ok_or_else(misshapen)?;
    value.set_sensitive(true);
    Ok((name, value))
}
