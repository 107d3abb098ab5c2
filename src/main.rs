//! The `backtrail` program.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    backtrail::cli::exit_code(backtrail::cli::run())
}
