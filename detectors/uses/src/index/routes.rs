//! From a URL as code spells it to the operation that it calls.

use crate::Operation;

/// Stands in a URL for a part that is computed.
pub const HOLE: char = '\0';

pub struct Route<'a> {
    method: &'a str,
    /// `None` for a parameter.
    segments: Vec<Option<&'a str>>,
}

/// A segment of a server's address, which the spec and the app may each spell out or leave off.
fn is_base(segment: &str) -> bool {
    matches!(segment, "api" | "rest" | "*" | "**")
        || segment.contains(['.', ':'])
        || segment.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok())
}

impl<'a> Route<'a> {
    pub fn new(operation: &'a Operation) -> Self {
        let segments = operation.path.split('/').filter(|s| !s.is_empty()).skip_while(|s| is_base(s));
        Self {
            method: &operation.method,
            segments: segments.map(|s| (!s.contains('{')).then_some(s)).collect(),
        }
    }

    /// How closely the segments spell this route, if they can.
    fn closeness(&self, segments: &[&str]) -> Option<usize> {
        if segments.len() != self.segments.len() {
            return None;
        }
        let (mut points, mut spelled) = (0, false);
        for (&given, wanted) in segments.iter().zip(&self.segments) {
            match wanted {
                Some(wanted) if given.trim_matches(HOLE) == *wanted => (points, spelled) = (points + 2, true),
                Some(_) => return None,
                None => points += usize::from(given.contains(HOLE)),
            }
        }
        spelled.then_some(points)
    }
}

/// The index of the route that a URL calls with one of `methods`, earlier ones first.
pub fn find(routes: &[Route], url: &str, methods: &[&str]) -> Option<usize> {
    let path = url.split(['?', '#']).next()?;
    let segments: Vec<_> = path
        .split('/')
        .filter(|segment| !segment.is_empty())
        .skip_while(|segment| segment.trim_matches(HOLE).is_empty() || is_base(segment.trim_matches(HOLE)))
        .collect();
    methods.iter().find_map(|method| {
        let candidates =
            routes.iter().enumerate().filter(|(_, route)| route.method.eq_ignore_ascii_case(method));
        candidates.filter_map(|(at, route)| Some((route.closeness(&segments)?, at))).max().map(|(_, at)| at)
    })
}

/// The HTTP method that a function's name or a string spells.
pub fn method(name: &str) -> Option<&'static str> {
    let name = name.strip_prefix('$').unwrap_or(name);
    let name = if name == "del" { "delete" } else { name };
    ["get", "post", "put", "patch", "delete"].into_iter().find(|method| method.eq_ignore_ascii_case(name))
}

/// Whether a name is that of something which sends requests: `fetch`, `apiClient`, `$http`.
pub fn is_client(name: &str) -> bool {
    let bytes = name.as_bytes();
    let has_sign_at = |at: usize| {
        let signs: &[&str] = match bytes[at].to_ascii_lowercase() {
            b'a' => &["api", "ajax", "axios", "agent"],
            b'c' => &["client"],
            b'f' => &["fetch"],
            b'h' => &["http"],
            b'i' => &["instance"],
            b'j' => &["json"],
            b'r' => &["request"],
            b's' => &["swr", "send", "session"],
            _ => return false,
        };
        signs.iter().any(|sign| {
            bytes[at..].get(..sign.len()).is_some_and(|it| it.eq_ignore_ascii_case(sign.as_bytes()))
        })
    };
    // Each starts a word, so that `capital` is no `api`.
    let starts_word =
        |at: usize| at == 0 || bytes[at].is_ascii_uppercase() || !bytes[at - 1].is_ascii_alphabetic();
    matches!(name, "ky" | "ofetch" | "superagent")
        || (0..bytes.len()).any(|at| starts_word(at) && has_sign_at(at))
}
