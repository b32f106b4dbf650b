//! The web console. Pages read through [`View`](crate::view::View), and forms make the same calls as gRPC.

mod attempts;
mod case;
mod cases;
mod checks;
mod choices;
mod decide;
mod diff;
mod halts;
mod inbox;
mod layout;
mod live;
mod parts;
mod review;
mod runs;
mod session;
mod visit;

use axum::{
    Router,
    http::{HeaderName, HeaderValue, header::*},
    middleware::map_response,
    response::Response,
    routing::{get, post},
};
pub use session::sign_in_link;

use crate::Host;

pub fn routes() -> Router<Host> {
    Router::new()
        .route("/", get(inbox::page))
        .route("/cases", get(cases::page))
        .route("/cases/{id}", get(case::page))
        .route("/cases/{id}/patches/{attempt}", get(attempts::patch_page))
        .route("/cases/{id}/logs/{log}", get(attempts::log_page))
        .route("/review", get(review::page))
        .route("/checks", get(checks::page))
        .route("/runs/{id}", get(runs::page))
        .route("/runs/{id}/logs/{log}", get(runs::log_page))
        .route("/run", post(runs::start))
        .route("/approve", post(decide::approve))
        .route("/send-back", post(decide::send_back))
        .route("/dismiss", post(decide::dismiss))
        .route("/release", post(decide::release))
        .route("/resolve", post(decide::resolve))
        .route("/take", post(decide::take))
        .route("/retry", post(decide::retry))
        .route("/halt", post(halts::halt))
        .route("/resume", post(halts::resume))
        .route("/changes", get(live::changes))
        .route("/sign-in", get(session::page).post(session::sign_in))
        .route("/sign-in/{code}", get(session::follow_link))
        .route("/sign-out", post(session::sign_out))
        .route("/assets/{name}", get(layout::asset))
        .route_layer(map_response(protect))
}

const PROTECTIONS: [(HeaderName, &str); 4] = [
    (
        CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (REFERRER_POLICY, "same-origin"),
    (CACHE_CONTROL, "no-store"),
];

async fn protect(mut response: Response) -> Response {
    for (name, value) in PROTECTIONS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
