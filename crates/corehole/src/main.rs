//! The `corehole` command.

use std::process::ExitCode;

// The networks free and allocate their buffers at every step, which the system allocator answers
// with page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    corehole::cli::run(std::env::args_os()).into()
}
