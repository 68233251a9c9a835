//! `kgask serve` and `kgask mcp`: the page, its JSON API, and the same requests as tools for assistants.

mod api;
mod failure;
mod guard;
mod mcp;
mod openapi;
mod page;
mod routes;
mod served;
mod workers;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use axum::{Router, middleware};
pub use guard::Access;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
pub use mcp::serve_mcp;
pub use served::Served;
use tokio::sync::Semaphore;

use self::workers::Workers;

/// Further connections wait in the system's queue.
const MOST_CONNECTIONS: usize = 512;
/// For a request's head, and so for an idle connection; and again for its body.
const PATIENCE: Duration = Duration::from_secs(20);

macro_rules! page_file {
    ($path:literal, $type:literal, $name:literal) => {
        ($path, $type, include_str!(concat!("../../../../web/dist/", $name)))
    };
}

/// The only files that the server gives out. They are part of the program.
const PAGE: [(&str, &str, &str); 3] = [
    page_file!("/", "text/html; charset=utf-8", "index.html"),
    page_file!("/app.js", "text/javascript; charset=utf-8", "app.js"),
    page_file!("/app.css", "text/css; charset=utf-8", "app.css"),
];

struct App {
    served: Served,
    workers: Workers,
}

/// A bound address that is not yet being served.
pub struct Server {
    listener: TcpListener,
    pub address: SocketAddr,
}

impl Server {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        Ok(Self { address: listener.local_addr()?, listener })
    }

    /// Serves until the process ends. No request may work for longer than `time_limit`.
    pub fn run(self, served: Served, access: Access, time_limit: Duration) -> io::Result<()> {
        let app = Arc::new(App { served, workers: Workers::new(time_limit)? });
        let files = PAGE.into_iter().fold(Router::new(), |router, (path, media_type, text)| {
            router.route(path, get(move || async move { ([(CONTENT_TYPE, media_type)], text) }))
        });
        let router = files
            .merge(api::router().with_state(app))
            .layer(middleware::from_fn_with_state(Arc::new(access), guard::guard));

        // One thread is enough here: it only moves bytes, and all work is the workers'.
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let (listener, room) =
                (tokio::net::TcpListener::from_std(self.listener)?, Arc::new(Semaphore::new(MOST_CONNECTIONS)));
            while let Ok(place) = Arc::clone(&room).acquire_owned().await {
                let Ok((stream, _)) = listener.accept().await else {
                    // The process may be out of file handles until a connection ends.
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                };
                _ = stream.set_nodelay(true);
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(1 << 16);
                let connection = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
                tokio::spawn(async move { drop((connection.await, place)) });
            }
            Ok(())
        })
    }
}
