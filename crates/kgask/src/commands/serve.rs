use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use kgask_core::Error;
use kgask_core::base::progress::Observer;
use kgask_core::base::setting::Setting;

use crate::cli::Listen;
use crate::console::Console;
use crate::server::{Access, Served, Server};
use crate::{Failure, Outcome};

const USUAL_PORT: u16 = 8642;

pub fn run(args: Listen, served: impl FnOnce() -> Result<Served, Failure>, console: &Console) -> Outcome {
    let time_limit = Duration::try_from_secs_f64(args.time_limit).ok().filter(|limit| !limit.is_zero());
    let time_limit = time_limit.ok_or_else(|| Error::setting(Setting::Other("--time-limit"), "it must be above 0"))?;
    let access = if args.no_token {
        Access::without_token(args.host, args.allow_host)?
    } else {
        Access::with_token(args.allow_host)?
    };
    let bind = |port| Server::bind(SocketAddr::new(args.host, port));
    let server = args.port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind);
    let server = server.map_err(|cause| {
        Failure::Other(format!("cannot listen on {}, port {}: {cause}", args.host, args.port.unwrap_or(0)))
    })?;
    let served = served()?;

    let shown = SocketAddr::new(
        if args.host.is_unspecified() && args.host.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { args.host },
        server.address.port(),
    );
    let token = access.made_up_token().map(|token| format!("#token={token}")).unwrap_or_default();
    if !args.host.is_loopback() {
        console.warn(
            "other machines can reach this address, with the token; nothing is encrypted, so prefer an SSH tunnel"
                .into(),
        );
    }
    if args.no_token {
        console.warn("with no token, every user of this machine can read the graph".into());
    }
    console.note("open this address in a browser; Ctrl-C ends the server".into());
    writeln!(io::stdout(), "http://{shown}/{token}")?;
    server.run(served, access, time_limit).map_err(|cause| Failure::Other(format!("cannot serve: {cause}")))
}
