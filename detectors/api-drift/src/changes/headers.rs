//! What a reply's headers show: a deprecation (RFC 9745), a sunset (RFC 8594), or a header that is owed.

use thymus_openapi::{
    Operation, Spec,
    change::{Kind, Part},
    successor,
};
use thymus_sdk::Response;

pub fn changes(spec: &Spec, operation: &Operation, status: &str, reply: &Response) -> Vec<(Part, Kind)> {
    let declared = operation.gives.iter().filter(|it| it.0 == status).flat_map(|it| &it.1.headers);
    let missing =
        declared.filter(|header| header.required && reply.header(&header.name).is_none()).map(|header| {
            let part = Part::Header {
                endpoint: operation.endpoint(),
                status: status.to_owned(),
                name: header.name.clone(),
            };
            (part, Kind::REMOVED)
        });
    missing
        .chain(deprecation(spec, operation, reply).map(|kind| (Part::Operation(operation.endpoint()), kind)))
        .collect()
}

fn deprecation(spec: &Spec, operation: &Operation, reply: &Response) -> Option<Kind> {
    let sunset = reply.header("sunset").and_then(|date| {
        let time = jiff::Timestamp::try_from(httpdate::parse_http_date(date.trim()).ok()?).ok()?;
        Some(time.strftime("%F").to_string())
    });
    let is_deprecated = reply.header("deprecation").is_some_and(|said| said.trim() != "false");
    let links = reply
        .headers
        .iter()
        .filter(|(name, _)| name.eq_ignore_ascii_case("link"))
        .flat_map(|(_, links)| links.split('<'));
    let target =
        links.filter_map(|link| link.split_once('>')).find(|(_, rest)| rest.contains("successor-version"));
    // The link may hold an id, so only an operation of the spec is named.
    let new =
        target.and_then(|(url, _)| spec.operation_at("GET", url)).filter(|it| it.path != operation.path);
    (is_deprecated || sunset.is_some())
        .then(|| Kind::Deprecated { successor: new.map(|new| successor(spec, operation, new)), sunset })
}
