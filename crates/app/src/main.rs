//! The `pushwell` program.

fn main() -> std::process::ExitCode {
    pushwell::command_line()
}
