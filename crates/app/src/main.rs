//! The `pushwell` program.

/// Most of what a push allocates is freed on another thread, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pushwell::command_line()
}
