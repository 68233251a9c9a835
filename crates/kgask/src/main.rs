//! The `kgask` command.

fn main() -> std::process::ExitCode {
    kgask::main(std::env::args_os()).into()
}
