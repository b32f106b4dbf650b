use std::fmt;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use thymus_model::{Digest, Fetched, Time};
use url::Url;
use wasmtime_wasi_http::DEFAULT_FORBIDDEN_HEADERS;

use crate::wit::http::{Request, Response};

/// For a URL and its headers together.
const MAX_HEAD_BYTES: usize = 64 << 10;
/// Besides `Host` and the like: with these a guest could change the method or the framing.
const HOST_HEADERS: [&str; 6] = [
    "accept-encoding",
    "content-length",
    "te",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
];

/// A request that is known to be well formed.
#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl TryFrom<Request> for Call {
    type Error = String;

    fn try_from(Request { method, url, headers: pairs, body }: Request) -> Result<Call, String> {
        let head: usize = pairs.iter().map(|(name, value)| name.len() + value.len() + 4).sum();
        if method.len() + url.len() + head > MAX_HEAD_BYTES {
            return Err(format!(
                "the request for {url:.200} has over {MAX_HEAD_BYTES} bytes of URL and headers"
            ));
        }
        let method = method.to_uppercase().parse().map_err(|_| format!("{method:?} is no HTTP method"))?;
        let parsed = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = parsed.ok_or_else(|| format!("{url:?} is no http or https URL"))?;
        let mut headers = HeaderMap::new();
        for (name, value) in pairs {
            let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) = header.ok_or_else(|| format!("the header {name:?} is not valid"))?;
            if !DEFAULT_FORBIDDEN_HEADERS.contains(&name) && !HOST_HEADERS.contains(&name.as_str()) {
                headers.append(name, value);
            }
        }
        Ok(Call { method, url, headers, body: body.into() })
    }
}

impl Call {
    /// The request that a redirect asks for, as a browser would make it.
    pub fn redirected(&self, response: &Response) -> Option<Call> {
        let becomes_get = match StatusCode::from_u16(response.status).ok()? {
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => self.method == Method::POST,
            StatusCode::SEE_OTHER => self.method != Method::HEAD,
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => false,
            _ => return None,
        };
        let (_, location) = response.headers.iter().find(|(name, _)| name == "location")?;
        let mut next = Call { url: self.url.join(location).ok()?, ..self.clone() };
        if becomes_get {
            (next.method, next.body) = (Method::GET, Bytes::new());
            next.headers.remove(header::CONTENT_TYPE);
        }
        if next.url.origin() != self.url.origin() {
            next.headers.remove(header::AUTHORIZATION);
            next.headers.remove(header::COOKIE);
        }
        Some(next)
    }

    /// Checks have their own credentials, so the same call by another is another request.
    pub fn digest(&self, check: &str) -> Digest {
        let headers = self.headers.iter().flat_map(|(name, value)| [name.as_ref(), value.as_bytes()]);
        let request = [check, self.method.as_str(), self.url.as_str()].map(str::as_bytes).into_iter();
        Digest::of(request.chain([&*self.body]).chain(headers))
    }

    /// The URL with no user or password, for people and the store.
    pub fn shown_url(&self) -> String {
        let mut url = self.url.clone();
        url.set_username("").and(url.set_password(None)).ok();
        url.into()
    }

    pub fn provenance(&self, response: &Response, at: Time) -> Fetched {
        let (method, digest) = (self.method.to_string(), Digest::of([&response.body]));
        Fetched { method, url: self.shown_url(), status: response.status, digest, at }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {:.500}", self.method, self.shown_url())
    }
}
