//! `grpc.health.v1`. Every service is as healthy as the host.

use std::time::Duration;

use futures::{StreamExt, stream::BoxStream};
use tonic::{Request, Response, Status};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse,
    health_check_response::ServingStatus,
    health_server::{Health, HealthServer},
};

use crate::Host;

#[derive(Clone)]
pub struct Service {
    host: Host,
    names: Vec<&'static str>,
}

pub fn service(host: Host, names: Vec<&'static str>) -> HealthServer<Service> {
    HealthServer::new(Service { host, names })
}

impl Service {
    fn status(&self, name: &str) -> ServingStatus {
        match name.is_empty() || self.names.contains(&name) {
            false => ServingStatus::ServiceUnknown,
            true if self.host.is_serving() => ServingStatus::Serving,
            true => ServingStatus::NotServing,
        }
    }
}

#[tonic::async_trait]
impl Health for Service {
    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        match self.status(&request.get_ref().service) {
            ServingStatus::ServiceUnknown => Err(Status::not_found("this host has no such service")),
            status => Ok(Response::new(HealthCheckResponse { status: status.into() })),
        }
    }

    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    /// Sends each change, and ends once it has told of a shutdown.
    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let start = (self.clone(), request.into_inner().service, None);
        let changes = futures::stream::unfold(start, async |(service, name, told)| {
            loop {
                let stopping = service.host.stopping.is_cancelled();
                let status = service.status(&name);
                if told != Some(status) {
                    return Some((
                        Ok(HealthCheckResponse { status: status.into() }),
                        (service, name, Some(status)),
                    ));
                } else if stopping {
                    return None;
                }
                service.host.stopping.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await;
            }
        });
        Ok(Response::new(changes.boxed()))
    }
}
