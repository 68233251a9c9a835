//! The `kgask` command, as a function that the binary and the Python package both call.

mod cli;
mod commands;
mod console;
mod output;
mod server;
mod spelling;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;
use kgask_core::base::words::counted;

use crate::cli::Cli;
use crate::console::Console;

macro_rules! example_files {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../../examples/pharmacology/", $name)))),+] };
}

/// The demo's graph, by the names of its files.
pub const EXAMPLE_FILES: [(&str, &str); 3] = example_files!("nodes.tsv", "edges.tsv", "withheld.tsv");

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

/// Runs the command line `arguments`, the first being the program's name, and returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    /// What a shell gives for a program that Ctrl-C ended.
    const INTERRUPTED: u8 = 130;
    match run(Cli::parse_from(arguments)) {
        Ok(()) => 0,
        // The reader has all that it wants, as with `| head`.
        Err(Failure::Output(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(Failure::Core(stopped @ kgask_core::Error::Stopped(_))) => {
            _ = writeln!(io::stderr(), "{stopped}");
            INTERRUPTED
        }
        Err(failure) => {
            _ = writeln!(io::stderr(), "{failure}");
            1
        }
    }
}

fn run(Cli { command, threads, quiet }: Cli) -> Outcome {
    kgask_core::base::setting::spell_with(&spelling::AsFlags);
    // With this thread in the pool, a parallel step does not have to wake a first worker.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).use_current_thread();
    pool.build_global().map_err(|cause| Failure::Other(format!("cannot start threads: {cause}")))?;
    commands::run(command, &Console::new(quiet))
}

/// Ends a batch in which every line was tried.
fn report_bad_lines(count: usize) -> Outcome {
    if count == 0 {
        Ok(())
    } else {
        Err(Failure::Other(format!("{} failed; the rest are done", counted(count, "line"))))
    }
}
