//! The `pushwell` program.

/// Most of what a push allocates is freed on another thread, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Freed memory goes back to the system after this long. The default of a second raises the peak
/// under overload by as much as 20 MiB.
const PURGE_DELAY_MILLIS: std::ffi::c_long = 100;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLIS);
    pushwell::command_line()
}
