use bytes::Bytes;
use futures_util::FutureExt;
use h2::client::{ResponseFuture, SendRequest};
use pushwell_sandbox::{Gate, Reply, Sandbox};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;

use crate::support::{apns_token, tls};

struct Link {
    sender: SendRequest<Bytes>,
    pings: h2::PingPong,
    driver: JoinHandle<Result<(), h2::Error>>,
    request: http::request::Parts,
}

impl Link {
    async fn open(sandbox: &Sandbox) -> Self {
        let socket = TcpStream::connect(&sandbox.origin()["https://".len()..]).await.unwrap();
        let connector = tokio_rustls::TlsConnector::from(std::sync::Arc::new(tls(sandbox, "h2")));
        let stream = connector.connect("localhost".try_into().unwrap(), socket).await.unwrap();
        let (sender, mut connection) = h2::client::handshake(stream).await.unwrap();
        let mut pings = connection.ping_pong().unwrap();
        let driver = tokio::spawn(connection);
        pings.ping(h2::Ping::opaque()).await.unwrap();
        let token = apns_token(sandbox, &sandbox.credentials().apns_key, 0);
        let request = http::Request::post(format!("{}/3/device/ab", sandbox.origin()))
            .header("authorization", format!("bearer {token}"))
            .header("apns-topic", &sandbox.credentials().apns_topic);
        Self { sender, pings, driver, request: request.body(()).unwrap().into_parts().0 }
    }

    fn push(&mut self) -> ResponseFuture {
        let request = http::Request::from_parts(self.request.clone(), ());
        let (response, mut body) = self.sender.send_request(request, false).unwrap();
        body.send_data(r#"{"aps":{"alert":"Hi"}}"#.into(), true).unwrap();
        response
    }
}

#[tokio::test]
async fn the_stream_limit_starts_at_one_then_grows_and_shrinks() {
    let sandbox = Sandbox::builder().stream_limit(50).one_stream_at_first().start().await.unwrap();
    let mut link = Link::open(&sandbox).await;
    assert_eq!(link.sender.current_max_send_streams(), 1);
    link.push().await.unwrap();
    assert_eq!(link.sender.current_max_send_streams(), 50);

    // These are on their way before the sender hears of the new limit.
    let gate = Gate::new();
    sandbox.always("ab", Reply::accept().held_by(&gate));
    let [first, second, third] = [link.push(), link.push(), link.push()];
    sandbox.set_stream_limit(2);
    assert_eq!(third.await.unwrap_err().reason(), Some(h2::Reason::REFUSED_STREAM));
    gate.open();
    assert!(first.await.is_ok() && second.await.is_ok() && link.push().await.is_ok());
    assert_eq!(link.sender.current_max_send_streams(), 2);
}

#[tokio::test]
async fn goaway_carries_its_reason_and_lets_requests_finish() {
    let sandbox = Sandbox::start().await.unwrap();
    let (mut link, gate) = (Link::open(&sandbox).await, Gate::new());
    sandbox.script("ab", [Reply::accept().held_by(&gate)]);
    let held = link.push();
    sandbox.wait_for_pushes(1).await.unwrap();
    sandbox.reset_idle_connections();
    sandbox.go_away("Shutdown");
    gate.open();
    assert_eq!(held.await.unwrap().status(), 200);
    sandbox.wait_for_stats(|stats| stats.open_connections == 0).await.unwrap();
    let error = link.sender.ready().await.unwrap_err();
    assert!(error.is_go_away() && error.to_string().contains("Shutdown"), "{error}");
}

#[tokio::test]
async fn streams_are_refused_and_connections_reset() {
    let sandbox = Sandbox::start().await.unwrap();
    sandbox.script("ab", [Reply::refuse_stream(), Reply::hang_up()]);
    let mut link = Link::open(&sandbox).await;
    assert_eq!(link.push().await.unwrap_err().reason(), Some(h2::Reason::REFUSED_STREAM));
    assert!(link.push().await.unwrap_err().is_io());
    assert_eq!((sandbox.stats().pushes, sandbox.stats().accepted), (2, 1));

    let idle = Link::open(&sandbox).await;
    sandbox.reset_idle_connections();
    assert!(idle.driver.await.unwrap().unwrap_err().is_io());
}

#[tokio::test]
async fn a_frozen_connection_answers_nothing_and_a_new_one_works() {
    let sandbox = Sandbox::start().await.unwrap();
    let mut frozen = Link::open(&sandbox).await;
    sandbox.freeze_connections();
    frozen.pings.send_ping(h2::Ping::opaque()).unwrap();
    let unanswered = frozen.push();
    assert_eq!(Link::open(&sandbox).await.push().await.unwrap().status(), 200);
    assert!(
        std::future::poll_fn(|context| frozen.pings.poll_pong(context)).now_or_never().is_none()
    );
    assert!(unanswered.now_or_never().is_none() && !frozen.driver.is_finished());
    assert_eq!(sandbox.stats().pushes, 1);
}

#[tokio::test]
async fn dropping_the_sandbox_ends_even_a_silent_request() {
    let sandbox = Sandbox::start().await.unwrap();
    sandbox.respond(|_| Reply::silence());
    let mut link = Link::open(&sandbox).await;
    let response = link.push();
    assert!(sandbox.wait_for_pushes(1).await.unwrap()[0].answer.accepted);
    drop(sandbox);
    assert!(response.await.is_err());
}

#[tokio::test]
async fn a_load_run_keeps_only_counts() {
    let sandbox = Sandbox::builder().keep(0).start().await.unwrap();
    let mut link = Link::open(&sandbox).await;
    for _ in 0..10 {
        let responses: Vec<_> = (0..500).map(|_| link.push()).collect();
        futures_util::future::try_join_all(responses).await.unwrap();
    }
    let stats = sandbox.stats();
    assert_eq!((stats.accepted, stats.apns_tokens, sandbox.pushes().len()), (5000, 1, 0));
}
