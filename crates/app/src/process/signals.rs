//! SIGTERM and Ctrl-C.

use std::io;

use tokio_util::sync::CancellationToken;

/// A token that SIGTERM or Ctrl-C cancels. The handlers are in place when this returns.
pub(crate) fn stop_on_signal() -> io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    let (mut interrupt, mut terminate) = cfg_select! {
        unix => {{
            use tokio::signal::unix::{SignalKind, signal};
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        }}
        _ => (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_shutdown()?),
    };
    let signalled = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        signalled.cancel();
    });
    Ok(stop)
}
