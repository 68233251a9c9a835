//! The `kgask` command.

mod cli;
mod commands;
mod console;
mod output;
mod render;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::cli::Cli;
use crate::console::Console;

/// Why a command ends with an error.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{}", .0.report())]
    Core(#[from] kgask_core::Error),
    #[error("error: cannot write the result: {0}")]
    Output(#[from] io::Error),
    #[error("error: {0}")]
    Other(String),
}

type Outcome = Result<(), Failure>;

fn main() -> ExitCode {
    let cli = Cli::parse();
    match run(cli) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants, as with `| head`.
        Err(Failure::Output(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            _ = writeln!(io::stderr(), "{failure}");
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { command, threads, quiet }: Cli) -> Outcome {
    // With this thread in the pool, a parallel step does not have to wake a first worker.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).use_current_thread();
    pool.build_global().map_err(|cause| Failure::Other(format!("cannot start threads: {cause}")))?;
    commands::run(command, &Console::new(quiet))
}
