//! The handle, and the keys that it imports.

use super::{HANDLE, arg, class, method};
use crate::api::Kind::{Bytes, Flag, Headers, Integer, OptionalBytes, OptionalText, Other, Text};
use crate::api::Type;

pub(super) const STREAM_HANDLE: Type = class(
    HANDLE,
    "StreamHandleWrapper",
    "What a handler is given. It stands for the request or the response, and lives until the handler ends.",
)
.with(&[
    method("headers", "The headers of this phase's message.").object("header map"),
    method("requestHeaders", "The request's headers, in either phase.").object("header map"),
    method("body", "The whole body, buffered. Absent if there is none, unless `even_if_empty`.")
        .takes(&[arg("even_if_empty", Flag)])
        .object("buffer")
        .or_absent()
        .waiting(),
    method("bodyChunks", "An iterator over the body as it streams. The headers go on when it first waits.")
        .gives(&["fun(): envoy.Buffer?"])
        .waiting(),
    method("trailers", "The trailers, if any. The headers and the body go on while it waits.")
        .object("header map")
        .or_absent()
        .waiting(),
    method("metadata", "The route's metadata for this filter. Portico sets none.").object("metadata map"),
    method("filterContext", "The script's `filterContext` and `filterContextFrom`.").object("metadata map"),
    method("route", "The route that matched.").object("route"),
    method("virtualHost", "The virtual host that matched.").object("virtual host"),
    method("streamInfo", "What Envoy knows of this request.").object("stream info"),
    method("connection", "The client's connection.").object("connection"),
    method("connectionStreamInfo", "What Envoy knows of that connection.").object("connection stream info"),
    method("stats", "Where the script makes its own metrics.").object("stats scope"),
    method("httpCall", "Calls one of the script's `backends`, and gives the reply's headers and body. A failure is a 503 or 504.")
        .takes(&[
            arg("backend", Text),
            arg("headers", Headers),
            arg("body", OptionalBytes),
            arg("timeout_ms", Other("integer|envoy.CallOptions")),
            arg("asynchronous", Other("boolean?")),
        ])
        .gives(&["envoy.Headers", "string?"])
        .waiting(),
    method("respond", "Answers the client, with a `:status` from 200 to 599, and never returns.")
        .takes(&[arg("headers", Headers), arg("body", OptionalBytes)])
        .request_only(),
    method("setUpstreamOverrideHost", "Prefers the endpoint at this IP address, or with `strict` insists on it.")
        .takes(&[arg("address", Text), arg("strict", Flag)])
        .request_only(),
    method("clearRouteCache", "Has the request matched against the routes again.").request_only(),
    method("importPublicKey", "Reads a public key from the first `length` bytes of a DER SubjectPublicKeyInfo. Import one key per handler: Envoy confuses further ones with the first.")
        .takes(&[arg("der", Bytes), arg("length", Integer)])
        .object("public key"),
    method("verifySignature", "Whether an RSA (PKCS #1 v1.5) or ECDSA (DER) signature holds, and if not, why. `hash` is `sha1`, `sha224`, `sha256`, `sha384` or `sha512`.")
        .takes(&[
            arg("hash", Text),
            arg("key", Text),
            arg("signature", Bytes),
            arg("signature_length", Integer),
            arg("data", Bytes),
            arg("data_length", Integer),
        ])
        .gives(&["boolean", "string?"]),
    method("base64Escape", "Encodes as base64, with padding.").takes(&[arg("bytes", Bytes)]).gives(&["string"]),
    method("base64Decode", "Decodes base64, padded or not. Gives `nil` for other text, and for the URL alphabet.")
        .takes(&[arg("text", Bytes)])
        .gives(&["string?"]),
    method("timestamp", "Milliseconds since 1970.")
        .takes(&[arg("resolution", OptionalText)])
        .gives(&["integer"]),
    method("timestampString", "Milliseconds since 1970, or with `EnvoyTimestampResolution.MICROSECOND` microseconds.")
        .takes(&[arg("resolution", OptionalText)])
        .gives(&["string"]),
]);

pub(super) const PUBLIC_KEY: Type = class("public key", "PublicKeyWrapper", "An imported key.")
    .with(&[method("get", "What `verifySignature` takes as its `key`, or `nil` if the key was not valid.")
        .gives(&["string?"])]);
