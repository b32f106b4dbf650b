//! Errors by OTLP: logs and span events, over gRPC and HTTP.

mod http;
mod signals;
mod twins;
mod wire;

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::{Request, State},
    http::HeaderMap,
    response::{IntoResponse, Response},
    routing::post,
};
use parking_lot::Mutex;
use thymus_model::{Actor, Role};
use thymus_proto::MAX_UPLOAD_BYTES;
use tonic::{codec::CompressionEncoding::Gzip, metadata::MetadataMap, server::Grpc};
use tonic_prost::ProstCodec;

use self::{
    signals::Signal,
    twins::Twins,
    wire::{Exported, Logs, Traces, Warning},
};
use crate::{
    Host,
    grpc::{authenticate, status},
    view::Result,
};

type Recent = Arc<Mutex<Twins>>;

pub fn routes() -> Router<Host> {
    Router::new()
        .route("/v1/logs", post(http::export::<Logs>))
        .route("/v1/traces", post(http::export::<Traces>))
        .route("/opentelemetry.proto.collector.logs.v1.LogsService/Export", post(grpc::<Logs>))
        .route("/opentelemetry.proto.collector.trace.v1.TraceService/Export", post(grpc::<Traces>))
        .layer(Extension(Recent::default()))
}

async fn grpc<S: Signal>(
    State(host): State<Host>,
    Extension(recent): Extension<Recent>,
    request: Request,
) -> Response {
    let actor = match reporter(&host, request.headers()) {
        Ok(actor) => actor,
        Err(error) => return status(error).into_http(),
    };
    let export = tower::service_fn(|request: tonic::Request<S>| async {
        take_in(&host, &recent, &actor, request.into_inner()).await.map(tonic::Response::new).map_err(status)
    });
    let grpc = Grpc::new(ProstCodec::<Exported, S>::default());
    let mut grpc = grpc.accept_compressed(Gzip).max_decoding_message_size(MAX_UPLOAD_BYTES);
    grpc.unary(export, request).await.into_response()
}

/// Comes before any of the body is read.
fn reporter(host: &Host, headers: &HeaderMap) -> Result<Actor> {
    let actor = authenticate(host, &MetadataMap::from_headers(headers.clone()))?;
    actor.require_role(Role::Reporter)?;
    Ok(actor)
}

async fn take_in<S: Signal>(host: &Host, recent: &Recent, actor: &Actor, request: S) -> Result<Exported> {
    let warn = |warning: Option<String>| Exported {
        partial_success: warning.map(|error_message| Warning { error_message }),
    };
    let Some(mut sent) = request.errors() else {
        let field = if S::IS_LOGS { "resourceLogs" } else { "resourceSpans" };
        return Ok(warn(Some(format!("the request has no `{field}`"))));
    };
    sent.retain(|sent| !recent.lock().is_second(sent, S::IS_LOGS));
    if sent.is_empty() {
        return Ok(warn(None));
    }
    let errors = sent.into_iter().map(|sent| sent.error).collect();
    Ok(warn(host.engine.report_errors(actor, errors, None).await?))
}
