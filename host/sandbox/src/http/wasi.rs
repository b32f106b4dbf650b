//! `wasi:http`, which JavaScript's own `fetch()` calls, served through the gate.

use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use super::Gate;
use crate::wit::{
    http::Request,
    types::{ErrorCode, HostError},
};

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub struct WasiGate(pub Arc<Gate>);

impl WasiHttpHooks for WasiGate {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let gate = self.0.clone();
        Box::new(
            async move { Ok((exchange(&gate, request).await?, Box::new(async { Ok(()) }) as Pending<()>)) },
        )
    }

    /// Small, since a guest may hold thousands of unsent bodies.
    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        8 << 10
    }
}

async fn exchange(gate: &Gate, request: http::Request<WasiBody>) -> Result<http::Response<WasiBody>, Error> {
    let (head, mut stream) = request.into_parts();
    let mut body = Vec::new();
    while let Some(frame) = stream.frame().await {
        let chunk = frame?.into_data().unwrap_or_default();
        gate.seen.note(gate.spend(chunk.len())).map_err(translate)?;
        body.extend_from_slice(&chunk);
    }
    let text = |value: &http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let headers = head.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect();
    let request = Request { method: head.method.to_string(), url: head.uri.to_string(), headers, body };
    let reply = gate.fetch_all(vec![request]).await.remove(0).map_err(translate)?;
    let head = http::Response::builder().status(reply.status);
    let head = reply.headers.into_iter().fold(head, |head, (name, value)| head.header(name, value));
    let body = Full::new(reply.body.into()).map_err(|never| match never {}).boxed_unsync();
    head.body(body).map_err(|_| Error::HttpProtocolError)
}

fn translate(error: HostError) -> Error {
    match error.code {
        ErrorCode::Denied => Error::HttpRequestDenied,
        _ => Error::InternalError(Some(error.message)),
    }
}
