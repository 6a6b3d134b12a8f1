//! The `verify` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let code = latchkey::cli::main();
    // Solver threads may still be running, so the C++ libraries' destructors must not.
    signal_hook::low_level::exit(code.into());
}
