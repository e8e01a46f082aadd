//! The ready and health ports, from start to stop.

use std::net::Ipv6Addr;
use std::time::Duration;

use portico_testkit::{Backend, Client, Reply};
use portico_xds::Update;
use tokio::task::JoinHandle;

use crate::cluster::Token;
use crate::pod::{Pod, Spec};
use crate::replica::{EDGE, Replica};

fn send(client: Client, request: String) -> JoinHandle<Reply> {
    tokio::spawn(async move { client.send(&request).await.unwrap() })
}

fn stop(pod: &Pod) -> JoinHandle<Reply> {
    let it = pod.spec.bootstrap.stop_request();
    send(pod.probes(), format!("http://pod:19001{} | {}: {}", it.path, it.header_name, it.header_value))
}

/// With a request under way, which the backend holds.
async fn busy_pod(
    stop_delay: Duration,
    drain_timeout: Duration,
) -> (Pod, Client, Backend, JoinHandle<Reply>) {
    let (mut replica, backend) = (Replica::start().await, Backend::start("web").await);
    replica.publish(&backend.service("default", "web"));
    let mut spec = Spec::new(&replica, Token::EDGE);
    (spec.bootstrap.stop_delay, spec.bootstrap.drain_timeout) = (stop_delay, drain_timeout);
    let pod = spec.start();
    let traffic = pod.traffic().await;
    let held = send(traffic.clone(), "http://web/ | x-want-hold: yes".into());
    pod.wait_for_stat("http.port-80.downstream_rq_active", 1).await;
    (pod, traffic, backend, held)
}

#[tokio::test]
async fn a_pod_is_ready_once_it_holds_config_even_none_and_shows_nothing_else() {
    let replica = Replica::start_with("localhost", <_>::default()).await;
    let mut spec = Spec::new(&replica, Token::EDGE);
    spec.bootstrap.listen = Ipv6Addr::LOCALHOST.into();
    let pod = spec.start();
    let probes = pod.probes();
    pod.wait_for_stat("cluster.portico-xds.upstream_rq_200", 1).await;
    probes.expect("http://pod:19001/ready => no reply").await;
    probes.expect("http://pod:19002/ => no reply").await;

    replica.server.publish(EDGE, Update::default());
    probes.wait_for("http://pod:19001/ready => 200").await;
    let cases = "
        #> http://pod:19001/stats/prometheus => 200 | says envoy_server_live
        #> http://pod:19001/stats/prometheus?filter=x => 404
        #> POST http://pod:19001/ready => 404
        #> http://pod:19001/config_dump => 404
        #> http://pod:19001/ready/../config_dump => 404
        #> POST http://pod:19001/healthcheck/fail => 404
        #> http://pod:19001/stop => 404
        #> http://pod:19001/stop | x-portico-stop-key: guess => 404
        #> http://pod:19002/stop | x-portico-stop-key: sesame => 200
        #> http://pod:19002/any/path => 200
        #> http://pod:19001/ready => 200";
    probes.expect_cases_of(cases).await;
}

#[tokio::test]
async fn a_stopping_pod_fails_its_health_port_and_still_accepts_during_the_delay() {
    let (pod, traffic, backend, _held) = busy_pod(Duration::from_mins(10), Duration::ZERO).await;
    backend.release();
    let stopped = stop(&pod);
    pod.probes().wait_for("http://pod:19002/ => no reply").await;
    pod.wait_for_stat("cluster.portico-admin.upstream_rq_timeout", 2).await;
    pod.probes().expect("http://pod:19001/ready => 503").await;
    traffic.expect("http://web/ => web | connection: close").await;
    assert!(!stopped.is_finished());
}

#[tokio::test]
async fn after_the_delay_it_accepts_no_more_and_waits_for_its_requests() {
    let (pod, traffic, backend, held) = busy_pod(Duration::from_millis(200), Duration::from_mins(10)).await;
    let stopped = stop(&pod);
    traffic.wait_for("http://web/ => no reply").await;
    pod.wait_for_stat("cluster.portico-admin.upstream_rq_timeout", 5).await;
    assert!(!stopped.is_finished());
    backend.release();
    assert_eq!(held.await.unwrap().status, 200);
    assert_eq!(stopped.await.unwrap().body, "drained\n");
}

#[tokio::test]
async fn it_waits_for_the_connections_of_tcp_routes_too() {
    let (pod, traffic, backend, held) = busy_pod(Duration::ZERO, Duration::from_mins(10)).await;
    backend.release();
    held.await.unwrap();
    let request = "http://web:81/".parse().unwrap();
    let mut connection = traffic.connect(&request).await.unwrap();
    connection.send(&request).await.unwrap();

    let stopped = stop(&pod);
    pod.wait_for_stat("cluster.portico-admin.upstream_rq_timeout", 5).await;
    assert_eq!(connection.send(&request).await.unwrap().status, 200);
    assert!(!stopped.is_finished());
    drop(connection);
    assert_eq!(stopped.await.unwrap().body, "drained\n");
}

#[tokio::test]
async fn a_request_that_never_ends_holds_a_pod_only_until_the_timeout() {
    let (pod, _, _backend, _held) = busy_pod(Duration::ZERO, Duration::from_millis(300)).await;
    assert_eq!(stop(&pod).await.unwrap().body, "timed out\n");
}

/// The main thread serves the admin interface, and can be busy with config for longer than a probe waits.
#[tokio::test]
async fn readiness_needs_no_admin_interface() {
    let mut replica = Replica::start().await;
    replica.publish("");
    let pod = Spec::new(&replica, Token::EDGE).start();
    pod.wait_for_stat("server.live", 1).await;
    std::fs::remove_file(pod.spec.bootstrap.layout.runtime_dir.join("admin.sock")).unwrap();
    pod.probes().wait_for("http://pod:19001/stats/prometheus => 503").await;
    pod.probes().expect("http://pod:19001/ready => 200").await;
}
