//! An error as a status and JSON.

use axum::Json;
use axum::http::header::RETRY_AFTER;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use kgask_core::Error;
use schemars::JsonSchema;
use serde::Serialize;

/// Why a request was refused.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    /// The cause, in words.
    pub(super) error: String,
    /// For a fault in a query, the bytes of its UTF-8 text from and up to which it lies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) span: Option<[usize; 2]>,
}

impl Refusal {
    pub fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into(), span: None }
    }

    /// For a request that is well formed, but asks for more than the server gives.
    pub fn over_limit(what: &str, most: usize) -> Self {
        Self::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            format!("the server takes at most {} {what}", kgask_core::base::words::grouped(most)),
        )
    }

    pub fn busy() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the server is busy; try again in a moment")
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let span = if let Error::Query { span, .. } = &error { Some([span.start, span.end]) } else { None };
        Self { span, ..Self::new(StatusCode::BAD_REQUEST, error.to_string()) }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}
