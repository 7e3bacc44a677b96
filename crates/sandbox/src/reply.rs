//! How the sandbox is told to answer.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use tokio_util::sync::CancellationToken;

use crate::exchange::{Action, Response};

/// An answer to a push, put into the words of whichever provider gives it.
#[derive(Clone)]
#[must_use]
pub struct Reply {
    pub(crate) kind: Kind,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) delay: Duration,
    pub(crate) gate: Option<Gate>,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Accept,
    Fault(Fault),
    Code(String),
    Receipt(String),
    MissingReceipt,
    TicketWithoutId,
    /// The same from every provider.
    Verbatim(Action),
}

/// A failure that each provider has a word for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    DeadToken(Option<SystemTime>),
    BadToken,
    BadMessage,
    TooLarge,
    Throttled,
    ServerError,
    Unavailable,
    BadCredentials,
    ExpiredCredentials,
    SenderMismatch,
}

impl Reply {
    fn new(kind: Kind) -> Self {
        Self { kind, headers: Vec::new(), delay: Duration::ZERO, gate: None }
    }

    /// Success.
    pub fn accept() -> Self {
        Self::new(Kind::Accept)
    }

    /// The app is gone: `Unregistered` as of now, `UNREGISTERED`, `DeviceNotRegistered` or 410.
    pub fn dead_token() -> Self {
        Self::new(Kind::Fault(Fault::DeadToken(None)))
    }

    /// As [`dead_token`](Self::dead_token), with the time that APNs reports.
    pub fn dead_token_since(time: SystemTime) -> Self {
        Self::new(Kind::Fault(Fault::DeadToken(Some(time))))
    }

    /// The token was never good.
    pub fn bad_token() -> Self {
        Self::new(Kind::Fault(Fault::BadToken))
    }

    /// A field of the message is invalid. Expo refuses the whole batch.
    pub fn bad_message() -> Self {
        Self::new(Kind::Fault(Fault::BadMessage))
    }

    /// The message is too large. Expo says so in the receipt.
    pub fn too_large() -> Self {
        Self::new(Kind::Fault(Fault::TooLarge))
    }

    /// 429; see also [`retry_after`](Self::retry_after).
    pub fn throttled() -> Self {
        Self::new(Kind::Fault(Fault::Throttled))
    }

    /// 500, with the provider's JSON.
    pub fn server_error() -> Self {
        Self::new(Kind::Fault(Fault::ServerError))
    }

    /// 503, with the provider's JSON.
    pub fn unavailable() -> Self {
        Self::new(Kind::Fault(Fault::Unavailable))
    }

    /// The sender's key is not accepted.
    pub fn bad_credentials() -> Self {
        Self::new(Kind::Fault(Fault::BadCredentials))
    }

    /// The sender's provider or access token has expired, for this one request.
    pub fn expired_credentials() -> Self {
        Self::new(Kind::Fault(Fault::ExpiredCredentials))
    }

    /// The token belongs to another app, project or VAPID key. Expo says so in the receipt.
    pub fn sender_mismatch() -> Self {
        Self::new(Kind::Fault(Fault::SenderMismatch))
    }

    /// The provider's error of that name, with its status and shape: an APNs or Web Push `reason`
    /// (`Shutdown`), an FCM `errorCode`, `status` or `ErrorInfo.reason` (`THIRD_PARTY_AUTH_ERROR`),
    /// an Expo ticket error (`InvalidCredentials`) or request error (`UNAUTHORIZED`), or an OAuth
    /// `error`. A name that the provider does not document comes with a 400, or in an Expo ticket.
    pub fn error(code: impl Into<String>) -> Self {
        Self::new(Kind::Code(code.into()))
    }

    /// An `ok` Expo ticket whose receipt has this error. Other providers accept.
    pub fn receipt_error(code: impl Into<String>) -> Self {
        Self::new(Kind::Receipt(code.into()))
    }

    /// An `ok` Expo ticket with no receipt until
    /// [`Sandbox::release_receipts`](crate::Sandbox::release_receipts). Other providers accept.
    pub fn missing_receipt() -> Self {
        Self::new(Kind::MissingReceipt)
    }

    /// An `ok` Expo ticket that has no id. Other providers accept.
    pub fn ticket_without_id() -> Self {
        Self::new(Kind::TicketWithoutId)
    }

    /// Exactly this status and body. A 2xx counts as accepted.
    pub fn raw(status: u16, body: impl Into<Vec<u8>>) -> Self {
        let response = Response { body: Bytes::from(body.into()), ..Response::empty(status) };
        Self::new(Kind::Verbatim(Action::Respond(response)))
    }

    /// A proxy's HTML error page.
    pub fn html(status: u16) -> Self {
        Self::raw(status, format!("<html><body><h1>Error {status}</h1></body></html>"))
            .header("content-type", "text/html")
    }

    /// A body of this many bytes.
    pub fn oversize(status: u16, bytes: usize) -> Self {
        Self::raw(status, vec![b'x'; bytes])
    }

    /// 307 to `location`.
    pub fn redirect(location: impl Into<String>) -> Self {
        Self::raw(307, "").header("location", location)
    }

    /// The phone gets the push, and the sender never gets a response.
    pub fn silence() -> Self {
        Self::new(Kind::Verbatim(Action::Silence))
    }

    /// The phone gets the push, and the connection is reset before the response.
    pub fn hang_up() -> Self {
        Self::new(Kind::Verbatim(Action::HangUp))
    }

    /// `REFUSED_STREAM`: the push was not processed. HTTP/1.1 closes the connection instead.
    pub fn refuse_stream() -> Self {
        Self::new(Kind::Verbatim(Action::RefuseStream))
    }

    /// Adds a response header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds `Retry-After`, in whole seconds.
    pub fn retry_after(self, wait: Duration) -> Self {
        self.header("retry-after", wait.as_secs().to_string())
    }

    /// Answers only after `delay`. The push is recorded at once.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Answers only once `gate` is open. The push is recorded at once.
    pub fn held_by(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }
}

/// Holds replies back until it is opened; see [`Reply::held_by`].
#[derive(Debug, Clone, Default)]
pub struct Gate(CancellationToken);

impl Gate {
    /// A closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets through every reply that it holds, and all later ones.
    pub fn open(&self) {
        self.0.cancel();
    }

    pub(crate) async fn opened(&self) {
        self.0.cancelled().await;
    }
}
