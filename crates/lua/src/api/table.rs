//! The types and methods of Envoy 1.40.2.

use super::Parameter::{self, Any, Flag, Integer, OptionalText, Table, Text};
use super::Returns::{self, Computed, Nil, Nothing, Object};
use super::{Method, Sample, Type};

pub(crate) const HANDLE: &str = "handle";

/// Every type has these.
pub(crate) const LOGGING: &[Method] = &[
    method("logTrace", &[Text], Nothing),
    method("logDebug", &[Text], Nothing),
    method("logInfo", &[Text], Nothing),
    method("logWarn", &[Text], Nothing),
    method("logErr", &[Text], Nothing),
    method("logCritical", &[Text], Nothing),
];

const DIGEST: &str = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";
const PEM: &str = "-----BEGIN%20CERTIFICATE-----%0AMIIBszCC%0A-----END%20CERTIFICATE-----%0A";

pub(crate) const TYPES: &[Type] = &[
    scoped(
        HANDLE,
        &[
            getter("headers", Object("header map")),
            getter("requestHeaders", Object("header map")),
            method("body", &[Flag], Object("buffer")),
            getter("bodyChunks", Computed),
            getter("trailers", Object("header map")),
            getter("metadata", Object("metadata map")),
            getter("filterContext", Object("metadata map")),
            getter("route", Object("route")),
            getter("virtualHost", Object("virtual host")),
            getter("streamInfo", Object("stream info")),
            getter("connection", Object("connection")),
            getter("connectionStreamInfo", Object("connection stream info")),
            getter("stats", Object("stats scope")),
            method("httpCall", &[Text, Table, OptionalText, Any, Any], Computed),
            method("respond", &[Table, OptionalText], Computed),
            method("setUpstreamOverrideHost", &[Text, Flag], Nothing),
            getter("clearRouteCache", Nothing),
            method("importPublicKey", &[Text, Integer], Object("public key")),
            method("verifySignature", &[Text, Text, Text, Integer, Text, Integer], Computed),
            method("base64Escape", &[Text], Computed),
            method("base64Decode", &[Text], Computed),
            method("timestamp", &[OptionalText], Computed),
            method("timestampString", &[OptionalText], Computed),
        ],
    ),
    scoped(
        "header map",
        &[
            method("get", &[Text], Computed),
            method("getAtIndex", &[Text, Integer], Computed),
            method("getNumValues", &[Text], Computed),
            method("add", &[Text, Text], Computed),
            method("replace", &[Text, Text], Computed),
            method("remove", &[Text], Computed),
            method("setHttp1ReasonPhrase", &[Text], Computed),
        ],
    ),
    scoped(
        "buffer",
        &[
            getter("length", Computed),
            method("getBytes", &[Integer, Integer], Computed),
            method("setBytes", &[Text], Computed),
        ],
    ),
    scoped("metadata map", &[method("get", &[Text], Computed)]),
    scoped("route", &[getter("metadata", Object("metadata map"))]),
    scoped("virtual host", &[getter("metadata", Object("metadata map"))]),
    scoped(
        "stream info",
        &[
            text("protocol", "HTTP/1.1"),
            text("routeName", "default/example/0"),
            text("virtualClusterName", ""),
            getter("requestedServerName", Computed),
            text("downstreamLocalAddress", "192.0.2.1:8080"),
            text("downstreamDirectLocalAddress", "192.0.2.1:8080"),
            text("downstreamRemoteAddress", "203.0.113.7:49152"),
            text("downstreamDirectRemoteAddress", "203.0.113.7:49152"),
            getter("downstreamSslConnection", Object("TLS connection")),
            getter("dynamicMetadata", Object("dynamic metadata map")),
            method("dynamicTypedMetadata", &[Text], Nil),
            getter("filterState", Object("filter state")),
            getter("drainConnectionUponCompletion", Nothing),
        ],
    ),
    scoped(
        "dynamic metadata map",
        &[method("get", &[Text], Computed), method("set", &[Text, Text, Any], Computed)],
    ),
    scoped(
        "filter state",
        &[method("get", &[Text, OptionalText], Computed), method("set", &[Text, Text, Text], Computed)],
    ),
    scoped(
        "connection stream info",
        &[
            getter("dynamicMetadata", Object("connection metadata map")),
            method("dynamicTypedMetadata", &[Text], Nil),
        ],
    ),
    scoped("connection metadata map", &[method("get", &[Text], Nothing)]),
    scoped("connection", &[getter("ssl", Object("TLS connection"))]),
    scoped(
        "TLS connection",
        &[
            sample("peerCertificatePresented", Sample::Boolean(true)),
            sample("peerCertificateValidated", Sample::Boolean(true)),
            list("uriSanLocalCertificate", &["spiffe://example.com/gateway"]),
            list("uriSanPeerCertificate", &["spiffe://example.com/ns/default/sa/client"]),
            list("dnsSansLocalCertificate", &["example.com"]),
            list("dnsSansPeerCertificate", &["client.example.com"]),
            list("oidsLocalCertificate", &["2.5.29.17"]),
            list("oidsPeerCertificate", &["2.5.29.17"]),
            sample("validFromPeerCertificate", Sample::Seconds(1_735_689_600)),
            sample("expirationPeerCertificate", Sample::Seconds(1_798_761_600)),
            getter("parsedSubjectPeerCertificate", Object("parsed name")),
            text("sha256PeerCertificateDigest", DIGEST),
            text("sha256PeerCertificateIssuerDigest", DIGEST),
            text("serialNumberPeerCertificate", "1a2b3c"),
            text("serialNumberPeerCertificateIssuer", "01"),
            text("issuerPeerCertificate", "CN=Example CA,O=Example"),
            text("subjectPeerCertificate", "CN=client,O=Example"),
            text("subjectLocalCertificate", "CN=example.com"),
            text("urlEncodedPemEncodedPeerCertificate", PEM),
            text("urlEncodedPemEncodedPeerCertificateChain", PEM),
            text("sessionId", DIGEST),
            text("ciphersuiteId", "0x1301"),
            text("ciphersuiteString", "TLS_AES_128_GCM_SHA256"),
            text("tlsVersion", "TLSv1.3"),
        ],
    ),
    scoped("parsed name", &[text("commonName", "client"), list("organizationName", &["Example"])]),
    scoped("public key", &[getter("get", Computed)]),
    scoped(
        "stats scope",
        &[
            method("counter", &[Text], Object("counter")),
            method("gauge", &[Text], Object("gauge")),
            method("histogram", &[Text, OptionalText], Object("histogram")),
        ],
    ),
    lasting(
        "counter",
        &[getter("inc", Computed), method("add", &[Integer], Computed), getter("value", Computed)],
    ),
    lasting(
        "gauge",
        &[
            method("set", &[Integer], Computed),
            method("add", &[Integer], Computed),
            method("sub", &[Integer], Computed),
            getter("inc", Computed),
            getter("dec", Computed),
            getter("value", Computed),
        ],
    ),
    lasting("histogram", &[method("recordValue", &[Integer], Computed)]),
];

const fn scoped(name: &'static str, methods: &'static [Method]) -> Type {
    Type { name, lives_forever: false, methods }
}

const fn lasting(name: &'static str, methods: &'static [Method]) -> Type {
    Type { name, lives_forever: true, methods }
}

const fn method(name: &'static str, parameters: &'static [Parameter], returns: Returns) -> Method {
    Method { name, parameters, returns }
}

const fn getter(name: &'static str, returns: Returns) -> Method {
    method(name, &[], returns)
}

const fn sample(name: &'static str, value: Sample) -> Method {
    getter(name, Returns::Sample(value))
}

const fn text(name: &'static str, value: &'static str) -> Method {
    sample(name, Sample::Text(value))
}

const fn list(name: &'static str, values: &'static [&'static str]) -> Method {
    sample(name, Sample::List(values))
}
