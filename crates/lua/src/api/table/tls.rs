//! The client's TLS.

use super::{class, method};
use crate::api::Sample::{Boolean, Seconds};
use crate::api::Type;

const DIGEST: &str = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";
const PEM: &str = "-----BEGIN%20CERTIFICATE-----%0AMIIBszCC%0A-----END%20CERTIFICATE-----%0A";

pub(super) const CONNECTION: Type = class("connection", "ConnectionWrapper", "The client's connection.")
    .with(&[method("ssl", "Its TLS, or `nil`. Deprecated for `streamInfo():downstreamSslConnection()`.")
        .object("TLS connection")
        .or_absent()]);

pub(super) const TLS_CONNECTION: Type = class(
    "TLS connection",
    "SslConnectionWrapper",
    "The client's TLS. Without a client certificate, what describes one is empty, 0 or `false`.",
)
.with(&[
    method("peerCertificatePresented", "Whether the client showed a certificate.").sample(Boolean(true)),
    method("peerCertificateValidated", "Whether a trusted authority issued it.").sample(Boolean(true)),
    method("uriSanLocalCertificate", "The URIs of the listener's certificate.")
        .list(&["spiffe://example.com/gateway"]),
    method("uriSanPeerCertificate", "The URIs of the client's certificate.")
        .list(&["spiffe://example.com/ns/default/sa/client"]),
    method("dnsSansLocalCertificate", "The DNS names of the listener's certificate.").list(&["example.com"]),
    method("dnsSansPeerCertificate", "The DNS names of the client's certificate.")
        .list(&["client.example.com"]),
    method("oidsLocalCertificate", "The OIDs of the listener's certificate's extensions.")
        .list(&["2.5.29.17"]),
    method("oidsPeerCertificate", "The OIDs of the client's certificate's extensions.").list(&["2.5.29.17"]),
    method("validFromPeerCertificate", "When the client's certificate starts, in seconds since 1970.")
        .sample(Seconds(1_735_689_600)),
    method("expirationPeerCertificate", "When it ends, in seconds since 1970.")
        .sample(Seconds(1_798_761_600)),
    method("parsedSubjectPeerCertificate", "Its subject in parts, or `nil`.")
        .object("parsed name")
        .or_absent(),
    method("sha256PeerCertificateDigest", "Its SHA-256, in hex.").text(DIGEST),
    method("sha256PeerCertificateIssuerDigest", "The SHA-256 of its issuer's certificate, in hex.")
        .text(DIGEST),
    method("serialNumberPeerCertificate", "The serial number of the client's certificate, in hex.")
        .text("1a2b3c"),
    method("serialNumberPeerCertificateIssuer", "That of its issuer's certificate, in hex.").text("01"),
    method("issuerPeerCertificate", "The issuer of the client's certificate, as in RFC 2253.")
        .text("CN=Example CA,O=Example"),
    method("subjectPeerCertificate", "Its subject, as in RFC 2253.").text("CN=client,O=Example"),
    method("subjectLocalCertificate", "The subject of the listener's certificate.").text("CN=example.com"),
    method("urlEncodedPemEncodedPeerCertificate", "The client's certificate, as URL-encoded PEM.").text(PEM),
    method("urlEncodedPemEncodedPeerCertificateChain", "All that the client showed, as URL-encoded PEM.")
        .text(PEM),
    method("sessionId", "The session's ID in hex, which is often empty.").text(""),
    method("ciphersuiteId", "The cipher suite's number, in hex.").text("0x1301"),
    method("ciphersuiteString", "The cipher suite's name.").text("TLS_AES_128_GCM_SHA256"),
    method("tlsVersion", "Such as `TLSv1.3`.").text("TLSv1.3"),
]);

pub(super) const PARSED_NAME: Type =
    class("parsed name", "ParsedX509NameWrapper", "A certificate's subject.").with(&[
        method("commonName", "Its `CN`, or an empty string.").text("client"),
        method("organizationName", "Each of its `O`s.").list(&["Example"]),
    ]);
