//! The maps of TCP and UDP ports.

use portico_testkit::{DEADLINE, Stream};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use super::play_on;
use crate::scene::Stage;

const PREAMBLE: &str = "PROXY TCP4 192.0.2.1 192.0.2.9 5000 56\r\n";

#[tokio::test]
async fn ports_lead_to_services_with_or_without_the_proxy_protocol() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let ports = [("listening", listener.local_addr().unwrap().port())];
    let scene = play_on(Stage::new().await.with_option("--echo"), "streams", &ports).await;
    let at = |port| scene.client.address(port);

    assert_eq!(Stream::tcp(at(53)).await.unwrap().service().await.unwrap(), "over-tcp");
    assert_eq!(Stream::udp(at(53)).await.unwrap().service().await.unwrap(), "over-udp");
    let reply = Stream::tcp(at(54)).await.unwrap().exchange(&format!("{PREAMBLE}hello\n")).await.unwrap();
    assert_eq!(reply, "default/over-tcp: hello\n");

    for (port, sent, told) in [(55, "", "PROXY TCP4 127."), (56, PREAMBLE, "PROXY TCP4 192.0.2.1 ")] {
        let mut stream = TcpStream::connect(at(port)).await.unwrap();
        stream.write_all(format!("{sent}hello\n").as_bytes()).await.unwrap();
        let first = first_of_two_lines(&listener).await;
        assert!(first.starts_with(told), "{port}: {first}");
    }
    scene.expect_report("ConfigMap ingress-nginx/tcp", "data[57]").await;
    scene.expect_report("ConfigMap ingress-nginx/tcp", "data[80]").await;
}

/// Passes over the empty connections by which `portico run` has seen that it is ready.
async fn first_of_two_lines(listener: &TcpListener) -> String {
    loop {
        let (accepted, _) = timeout(DEADLINE, listener.accept()).await.unwrap().unwrap();
        let mut lines = BufReader::new(accepted).lines();
        if let (Ok(Some(first)), Ok(Some(second))) = (lines.next_line().await, lines.next_line().await) {
            assert_eq!(second, "hello");
            return first;
        }
    }
}
