//! From a request to the function that answers it, and back.

use std::sync::Arc;

use axum::body::to_bytes;
use axum::extract::{Query, Request as HttpRequest, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{MethodFilter, on};
use axum::{Json, Router};
use kgask_core::base::stop::Stop;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::failure::Refusal;
use super::openapi::Document;
use super::served::Current;
use super::{App, PATIENCE};

const BODY_BYTES: usize = 1 << 20;
/// Says which model made a reply, so that a client never mixes the replies of two.
const MODEL_HEADER: &str = "kgask-model";

pub(super) type Reply<T> = Result<T, Refusal>;

/// The routes, and their description.
#[derive(Default)]
pub(super) struct Api {
    pub router: Router<Arc<App>>,
    pub document: Document,
}

impl Api {
    /// A `GET` takes its input from the address, and a `POST` as JSON.
    pub fn add<I, O>(
        mut self,
        method: Method,
        path: &str,
        summary: &str,
        call: fn(&Current, I, Stop) -> Reply<O>,
    ) -> Self
    where
        I: DeserializeOwned + JsonSchema + 'static,
        O: Serialize + JsonSchema + 'static,
    {
        self.document.add::<I, O>(&method, path, summary);
        let handle = move |State(app): State<Arc<App>>, request: HttpRequest| async move {
            let (head, body) = request.into_parts();
            let is_json =
                head.headers.get(CONTENT_TYPE).is_some_and(|value| value.as_bytes().starts_with(b"application/json"));
            if head.method == Method::POST && !is_json {
                return Err(Refusal::new(
                    StatusCode::UNSUPPORTED_MEDIA_TYPE,
                    "send JSON, with `Content-Type: application/json`",
                ));
            }
            let body = (tokio::time::timeout(PATIENCE, to_bytes(body, BODY_BYTES)).await)
                .map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the request's body did not come"))?
                .map_err(|_| Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "a request may have 1 MiB at most"))?;
            let current = app.served.current();
            let version = HeaderValue::from_str(&current.version).expect("it has only digits and letters");
            let work = move |stop| {
                let input = match head.method {
                    Method::POST => {
                        serde_json::from_slice(&body).map_err(|cause| format!("cannot read the request: {cause}"))
                    }
                    _ => Query::try_from_uri(&head.uri).map(|Query(input)| input).map_err(|cause| cause.body_text()),
                };
                let output =
                    call(&current, input.map_err(|cause| Refusal::new(StatusCode::BAD_REQUEST, cause))?, stop)?;
                Ok(Json(output).into_response())
            };
            Ok(([(MODEL_HEADER, version)], app.workers.run(work).await))
        };
        let filter = if method == Method::POST { MethodFilter::POST } else { MethodFilter::GET };
        Self { router: self.router.route(path, on(filter, handle)), ..self }
    }
}
