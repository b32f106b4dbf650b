//! What a detector may ask of the host.

use std::{fmt, rc::Rc};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Edit, Location, Parsed, Source};

/// The real host or the fake one.
pub(crate) trait Host {
    fn files(&self, glob: &str) -> Result<Vec<String>, HostError>;
    fn read(&self, path: &str) -> Result<Vec<u8>, HostError>;
    fn search(&self, regex: &str, glob: &str) -> Result<Vec<Hit>, HostError>;
    fn search_files(&self, regex: &str, glob: &str) -> Result<Matches, HostError>;
    fn search_syntax(&self, rule: &str, glob: &str) -> Result<Vec<Hit>, HostError>;
    fn parse(&self, sources: &[Source]) -> Result<Vec<Parsed>, HostError>;
    fn fetch(&self, requests: &[Request]) -> Vec<Result<Response, HostError>>;
    fn errors_after(&self, cursor: u64, limit: u32) -> Result<Vec<ErrorEvent>, HostError>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    /// The check does not grant it.
    Denied,
    NotFound,
    Invalid,
    OverLimit,
    /// A request got no reply.
    Unavailable,
}

/// Why the host did not do what was asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostError {
    pub code: ErrorCode,
    pub message: String,
}

impl HostError {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl fmt::Display for HostError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for HostError {}

/// A named group of a regex, or a metavariable of a syntax rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capture {
    pub name: String,
    pub at: Location,
    pub text: String,
}

impl Capture {
    /// The edit that puts `new` in place of this text.
    pub fn replace(&self, new: impl Into<String>) -> Edit {
        Edit::replace(self.at.clone(), &self.text, new)
    }
}

/// One match of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub at: Location,
    pub text: String,
    pub captures: Vec<Capture>,
}

impl Hit {
    pub fn capture(&self, name: &str) -> Option<&Capture> {
        self.captures.iter().find(|capture| capture.name == name)
    }

    /// The edit that puts `new` in place of the whole match.
    pub fn replace(&self, new: impl Into<String>) -> Edit {
        Edit::replace(self.at.clone(), &self.text, new)
    }
}

/// Why a path's text was not searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Obstacle {
    /// Its files are not here.
    Submodule,
    LfsPointer,
    /// It starts with the byte order mark of UTF-16 or UTF-32.
    WideText,
    /// A NUL is among its first 8,000 bytes.
    Binary,
    TooLarge,
    /// Its name is not UTF-8, so its path has U+FFFD in it.
    Name,
    /// It leads outside the repo.
    Symlink,
    /// The system would not open or read it.
    Io,
}

/// Follows a path in a sentence: "a.js is a Git LFS pointer".
impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Submodule => "is a submodule whose files are not here",
            Self::LfsPointer => "is a Git LFS pointer",
            Self::WideText => "is UTF-16 or UTF-32, not UTF-8",
            Self::Binary => "holds NUL bytes",
            Self::TooLarge => "is too large to search",
            Self::Name => "has a name that is not UTF-8",
            Self::Symlink => "is a symlink that leads outside the repo",
            Self::Io => "cannot be opened",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsearched {
    pub path: String,
    pub why: Obstacle,
}

/// What [`Repo::search_files`] found, in order of path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Matches {
    pub files: Vec<String>,
    pub unsearched: Vec<Unsearched>,
}

/// The repo's files. Paths and globs start at its root; `*` stays within a folder and `**` crosses folders.
#[derive(Clone)]
pub struct Repo(pub(crate) Rc<dyn Host>);

impl Repo {
    /// The paths that match, in order.
    pub fn files(&self, glob: &str) -> Result<Vec<String>, HostError> {
        self.0.files(glob)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, HostError> {
        self.0.read(path)
    }

    /// Reads a UTF-8 file. A byte order mark is kept, so that offsets are the file's own.
    pub fn read_text(&self, path: &str) -> Result<String, HostError> {
        String::from_utf8(self.read(path)?)
            .map_err(|error| HostError::new(ErrorCode::Invalid, format!("{path} is not UTF-8: {error}")))
    }

    /// Searches with a regex in the syntax of Rust's `regex` crate. Named groups become captures.
    pub fn search(&self, regex: &str, glob: &str) -> Result<Vec<Hit>, HostError> {
        self.0.search(regex, glob)
    }

    /// The files in which a regex matches, and the paths that could not be searched, pictures among them.
    /// No one file can fail it, and a common word costs no more memory than a rare one.
    pub fn search_files(&self, regex: &str, glob: &str) -> Result<Matches, HostError> {
        self.0.search_files(regex, glob)
    }

    /// Searches with an ast-grep pattern or rule. Metavariables become captures.
    pub fn search_syntax(&self, rule: &str, glob: &str) -> Result<Vec<Hit>, HostError> {
        self.0.search_syntax(rule, glob)
    }
}

/// The host's parsers, which need no grant.
#[derive(Clone)]
pub struct Syntax(pub(crate) Rc<dyn Host>);

impl Syntax {
    /// Parses them side by side. The trees keep the sources' order.
    pub fn parse(&self, sources: &[Source]) -> Result<Vec<Parsed>, HostError> {
        self.0.parse(sources)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new(method: impl Into<String>, url: impl Into<String>) -> Self {
        Self { method: method.into(), url: url.into(), headers: vec![], body: vec![] }
    }

    pub fn get(url: impl Into<String>) -> Self {
        Self::new("GET", url)
    }

    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn json(self, body: &serde_json::Value) -> Self {
        self.header("content-type", "application/json").body(body.to_string())
    }
}

/// A reply, whatever its status.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: vec![], body: body.into() }
    }

    /// Whether the status is from 200 to 299.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The first header of this name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> Result<&str, std::str::Utf8Error> {
        str::from_utf8(&self.body)
    }

    pub fn json<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_slice(&self.body)
    }
}

/// Requests to the origins that the check grants.
#[derive(Clone)]
pub struct Http(pub(crate) Rc<dyn Host>);

impl Http {
    pub fn get(&self, url: &str) -> Result<Response, HostError> {
        self.send(Request::get(url))
    }

    pub fn send(&self, request: Request) -> Result<Response, HostError> {
        self.send_all(&[request]).pop().expect("the host answers each request")
    }

    /// Sends them side by side. The replies keep the requests' order.
    pub fn send_all(&self, requests: &[Request]) -> Vec<Result<Response, HostError>> {
        self.0.fetch(requests)
    }
}

/// An error that a service reported to the host.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct ErrorEvent {
    pub cursor: u64,
    pub unix_millis: u64,
    pub service: String,
    pub kind: String,
    pub message: String,
    pub stack: String,
}

/// The error events of the services that the check grants.
#[derive(Clone)]
pub struct Events(pub(crate) Rc<dyn Host>);

impl Events {
    /// At most `limit` events that came after `cursor`, oldest first. Start from 0.
    pub fn errors_after(&self, cursor: u64, limit: u32) -> Result<Vec<ErrorEvent>, HostError> {
        self.0.errors_after(cursor, limit)
    }
}
