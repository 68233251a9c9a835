//! Who may ask, and what a browser may do with the replies.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use kgask_core::Error;
use kgask_core::base::setting::Setting;
use sha2::{Digest, Sha256};

use super::failure::Refusal;

const TOKEN_VARIABLE: &str = "KGASK_TOKEN";
const SHORTEST_TOKEN: usize = 16;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Access {
    /// What every call of the API must bring, if anything.
    token: Option<String>,
    is_made_up: bool,
    /// Names of this machine, besides `localhost`.
    hosts: Vec<String>,
}

impl Access {
    /// For every user of this machine, and for no other machine.
    pub fn without_token(address: IpAddr, hosts: Vec<String>) -> Result<Self, Error> {
        if !address.is_loopback() || !hosts.is_empty() {
            let cause = "it is for loopback only; with --host or --allow-host, other machines could read the graph";
            return Err(Error::setting(Setting::Other("--no-token"), cause));
        }
        Ok(Self { token: None, is_made_up: false, hosts })
    }

    /// For those who have the token: that of `KGASK_TOKEN`, or else a random one.
    pub fn with_token(hosts: Vec<String>) -> Result<Self, Error> {
        let given = std::env::var_os(TOKEN_VARIABLE).map(|token| token.to_string_lossy().into_owned());
        if given.as_ref().is_some_and(|it| it.len() < SHORTEST_TOKEN || !it.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(Error::setting(
                Setting::Other(TOKEN_VARIABLE),
                format!("it needs at least {SHORTEST_TOKEN} ASCII characters, and no space"),
            ));
        }
        if given.is_some() {
            return Ok(Self { token: given, is_made_up: false, hosts });
        }
        let mut random = [0_u8; 16];
        getrandom::fill(&mut random).map_err(|cause| {
            Error::setting(Setting::Other(TOKEN_VARIABLE), format!("set it, as none can be made: {cause}"))
        })?;
        Ok(Self { token: Some(format!("{:032x}", u128::from_le_bytes(random))), is_made_up: true, hosts })
    }

    /// The token, unless the user knows it already. Theirs stays out of logs.
    pub fn made_up_token(&self) -> Option<&str> {
        self.token.as_deref().filter(|_| self.is_made_up)
    }

    /// Another site can point a name of its own at this machine, but not a number.
    fn is_own(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            _ if host.contains('@') => false,
            Ok(address) => address.is_loopback() || self.token.is_some(),
            Err(_) => self
                .hosts
                .iter()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|name| name.eq_ignore_ascii_case(authority.host())),
        }
    }

    fn check(&self, request: &Request) -> Result<(), Refusal> {
        let header = |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        let Some(host) = header(HOST).filter(|host| self.is_own(host)) else {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "the server does not go by this name; --allow-host adds one",
            ));
        };
        if header(ORIGIN)
            .is_some_and(|origin| origin.split_once("://").is_none_or(|(_, own)| !own.eq_ignore_ascii_case(host)))
        {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "pages of other sites may not call this server"));
        }
        if super::PAGE.iter().any(|file| file.0 == request.uri().path()) {
            return Ok(());
        }
        // Comparing digests tells nothing by its timing.
        let brought = header(AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
        match &self.token {
            Some(token) if Sha256::digest(token) != Sha256::digest(brought) => Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                "this server needs its token, as `Authorization: Bearer TOKEN`; it is KGASK_TOKEN, or else in the address that `kgask serve` printed",
            )),
            _ => Ok(()),
        }
    }
}

pub async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = match access.check(&request) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
