//! A token that is revoked between a request's headers and its body.

use bytes::Bytes;
use http_body_util::BodyExt;
use prost::Message;
use thymus_harness::Host;
use thymus_proto as pb;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Status, body::Body};
use tower::{Service, ServiceExt};

use crate::rig::{filing, finding, frame, project, refused};

async fn send_across_a_revocation(host: &Host<'_>, method: &str, message: Vec<u8>) -> Result<(), Status> {
    let secret = host.token("leaver", &["--role", "operator"]);
    let (body, held) = tokio::sync::mpsc::channel::<Result<Bytes, Status>>(1);
    let request = http::Request::post(format!("/{method}"))
        .header("content-type", "application/grpc")
        .header("authorization", format!("Bearer {secret}"))
        .body(Body::new(axum::body::Body::from_stream(ReceiverStream::new(held))));
    let mut channel = host.channel();
    let answer = channel.ready().await.unwrap().call(request.unwrap());
    // A later call on the same connection, so that the held one's headers have arrived.
    let client = pb::Client::new(channel, pb::Credentials::new(&host.operator_token(), None).unwrap());
    client.host().get_status(pb::GetStatusRequest {}).await.unwrap();
    let revoke = pb::RevokeTokenRequest { name: "leaver".into(), ..Default::default() };
    client.tokens().revoke_token(revoke).await.unwrap();

    // If the host has already refused, nobody takes the body.
    let _ = body.send(Ok(frame(&message).into())).await;
    drop(body);
    let (head, body) = answer.await.unwrap().into_parts();
    let headers = match head.headers.contains_key("grpc-status") {
        true => head.headers,
        false => body.collect().await.unwrap().trailers().unwrap().clone(),
    };
    Some(Status::from_header_map(&headers).unwrap())
        .filter(|status| status.code() != Code::Ok)
        .map_or(Ok(()), Err)
}

#[tokio::test]
async fn a_body_that_comes_after_its_token_is_revoked_changes_and_reads_nothing() {
    let project = project("");
    let host = project.serve();
    let heir =
        pb::Token { name: "heir".into(), roles: vec![pb::Role::Operator.into()], ..Default::default() };
    let errors = vec![pb::ErrorEvent { service: "shop".into(), ..Default::default() }];
    for (method, message) in [
        (
            "TokenService/CreateToken",
            pb::CreateTokenRequest { token: Some(heir), ..Default::default() }.encode_to_vec(),
        ),
        ("FilingService/FileFindings", filing([finding("a")]).encode_to_vec()),
        (
            "FilingService/ReportErrors",
            pb::ReportErrorsRequest { errors, ..Default::default() }.encode_to_vec(),
        ),
        ("HostService/Reload", Vec::new()),
        ("HostService/Backup", Vec::new()),
        ("HostService/GetStatus", Vec::new()),
        ("TokenService/ListTokens", Vec::new()),
        ("CaseService/WatchEvents", Vec::new()),
    ] {
        let answer = send_across_a_revocation(&host, &format!("thymus.v1.{method}"), message).await;
        refused(answer, Code::Unauthenticated, "UNAUTHENTICATED", "revoked");
    }
    host.run(&["log"]).never_says("heir").never_says("It broke");
}
