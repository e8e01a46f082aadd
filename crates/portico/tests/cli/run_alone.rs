//! `portico run` on an app team's folder, which has no Gateway and no endpoints.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::harness::{Folder, Running, busy_port, free_port, get, shell, status};
use crate::manifests::{gateway, route, route_with, service};

/// Keeps the supplied ports 80 and 443 off those that the machine may be using for real.
const ECHO: &str = "--echo --port-offset 21000";

fn paste(running: &Running, route: &str) -> Value {
    shell(&running.curl_line(route)).exits(0).json()
}

/// A local process that answers every request with `body`.
fn local_process(body: &'static str) -> u16 {
    let (listener, port) = busy_port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            read_head(&mut BufReader::new(&stream));
            write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}").ok();
        }
    });
    port
}

fn read_head(reader: &mut impl BufRead) -> Vec<String> {
    reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

#[test]
fn the_printed_curl_lines_reach_their_routes() {
    let route = |kind, name: &str, parent: &str, hostnames: &str, matches: &str| {
        let rule = format!("matches: [{{{matches}}}], backendRefs: [{{name: {name}, port: 80}}]");
        let parent = format!("name: shared, namespace: infra, {parent}");
        route_with(
            kind,
            name,
            &format!("parentRefs: [{{{parent}}}], hostnames: [{hostnames}], rules: [{{{rule}}}]"),
        )
    };
    let picky =
        r#"method: PUT, headers: [{name: x-who, value: "it's $me"}], queryParams: [{name: a, value: b}]"#;
    let regex = r"path: {type: RegularExpression, value: '/v\d+/[^/]+\.png'}";
    let folder = Folder::new(&[
        &route("HTTPRoute", "picky", "", "shop.test", picky),
        &route("HTTPRoute", "regex", "", "", regex),
        &route("HTTPRoute", "secure", "sectionName: https", "'*.pay.test'", "path: {value: /pay}"),
        &route("GRPCRoute", "greeter", "", "rpc.test", "method: {service: hello.Greeter}"),
        &service("picky"),
    ]);
    let running = folder.serve(ECHO);
    running.says("the input has no Gateway, so Portico supplies Gateway infra/shared");

    let picky = paste(&running, "default/picky");
    let fields =
        ["service", "namespace", "method", "path", "host"].map(|field| picky[field].as_str().unwrap());
    assert_eq!(fields, ["picky", "default", "PUT", "/?a=b", "shop.test"]);
    assert_eq!(picky["headers"]["x-who"], "it's $me");
    assert_eq!(paste(&running, "default/regex")["service"], "regex");
    assert_eq!(paste(&running, "default/secure")["headers"]["x-forwarded-proto"], "https");
    shell(&running.curl_line("default/greeter"))
        .exits(0)
        .prints(r#""service": "greeter""#)
        .prints("grpc-status: 0");
    assert_eq!(running.lines_with("warning["), Vec::<String>::new());
}

#[test]
fn of_many_routes_the_first_few_get_a_line() {
    let routes: String = (0..9).map(|number| route(&format!("r{number}"))).collect();
    let folder = Folder::new(&[&routes]);
    let running = folder.serve(ECHO);
    running.says("# and 4 more routes");
    assert_eq!(running.lines_with("curl ").len(), 5);
}

#[test]
fn the_certificate_outlives_edits_and_the_stand_in_gives_way() {
    let secure = |name| route(name).replace("{name: edge}", "{name: edge, sectionName: https}");
    let folder = Folder::new(&[&secure("shop")]);
    let running = folder.serve(ECHO);
    let url = |path| running.url(path).replace("http:", "https:");
    let certificate =
        || get(&format!("-o /dev/null -w '%{{certs}}' {}", url("/"))).prints("BEGIN CERT").stdout;
    let first = certificate();
    folder.write("more.yaml", &secure("more"));
    running.until_status(&url("/more"), 200);
    assert_eq!(certificate(), first);

    folder.write("gateway.yaml", &gateway(free_port()));
    running.until_status(&url("/more"), 0);
}

#[test]
fn a_backend_option_beats_endpoints_and_echo_takes_only_what_is_left() {
    let slice = |name: &str, port: u16| {
        format!(
            "apiVersion: discovery.k8s.io/v1\nkind: EndpointSlice\naddressType: IPv4\n\
             metadata: {{name: {name}, labels: {{kubernetes.io/service-name: {name}}}}}\n\
             endpoints: [{{addresses: [127.0.0.1]}}]\nports: [{{port: {port}}}]\n---\n"
        )
    };
    let (written, mine) = (local_process("written"), local_process("mine"));
    let routes = ["kept", "taken", "absent", "bare"].map(route).concat();
    let services = ["kept", "taken", "bare"].map(service).concat();
    let folder = Folder::new(&[&routes, &services, &slice("kept", written), &slice("taken", written)]);
    let running = folder.serve(&format!(
        "{ECHO} --backend taken={written} --backend default/taken:80=127.0.0.1:{mine} \
         --backend absent=localhost:{mine} --backend tpyo={mine}"
    ));

    let body = |path| get(&running.url(path)).stdout;
    assert_eq!([body("/kept"), body("/absent")], ["written", "mine"]);
    assert!((0..4).all(|_| body("/taken") == "mine"));
    assert_eq!(get(&format!("-d hello {}", running.url("/bare"))).json()["body"], "hello");
    running.says("--backend tpyo has no effect");
}

#[test]
fn without_echo_a_service_with_no_endpoints_is_unavailable() {
    let folder = Folder::new(&[&route("shop"), &service("shop")]);
    assert_eq!(status(&folder.serve("--port-offset 22000").url("/shop")), 503);
}

#[test]
fn echo_repeats_websocket_messages() {
    let folder = Folder::new(&[&route("chat")]);
    let running = folder.serve(ECHO);
    let mut stream = TcpStream::connect(running.word_after("listens on ")).unwrap();
    let upgrade = "GET /chat HTTP/1.1\r\nhost: chat.test\r\nconnection: upgrade\r\nupgrade: websocket\r\n\
                   sec-websocket-version: 13\r\nsec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    stream.write_all(upgrade.as_bytes()).unwrap();
    assert_eq!(read_head(&mut BufReader::new(&stream))[0], "HTTP/1.1 101 Switching Protocols");

    // A text frame, masked with zeros.
    stream.write_all(b"\x81\x82\0\0\0\0hi").unwrap();
    let mut frame = [0; 4];
    stream.read_exact(&mut frame).unwrap();
    assert_eq!(&frame, b"\x81\x02hi");
}

#[test]
fn a_gateway_with_a_mistake_gets_no_stand_in_until_it_is_deleted() {
    let folder = Folder::new(&[&route("shop")]);
    folder.write("gateway.yaml", &gateway(80).replace("listeners", "listener"));
    let running = folder.serve(ECHO);
    running.says("no Gateway of Portico's to serve");
    std::fs::remove_file(folder.path().join("gateway.yaml")).unwrap();
    assert_eq!(paste(&running, "default/shop")["service"], "shop");
}
