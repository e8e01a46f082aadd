//! What Envoy knows of a request and its connection, and what filters tell each other.

use super::{arg, class, method};
use crate::api::Kind::{Other, Text};
use crate::api::Type;

const LOCAL: &str = "192.0.2.1:8080";
const REMOTE: &str = "203.0.113.7:49152";

pub(super) const METADATA_MAP: Type =
    class("metadata map", "MetadataMapWrapper", "Values from the configuration. `map.key` is always `nil`.")
        .iterated_by("metadata iterator")
        .with(&[method("get", "A copy of the value.").takes(&[arg("key", Text)]).gives(&["any"])]);

pub(super) const ROUTE: Type = class("route", "RouteWrapper", "The route that matched.").with(&[method(
    "metadata",
    "Its metadata for this filter. Portico sets none.",
)
.object("metadata map")]);

pub(super) const VIRTUAL_HOST: Type = class(
    "virtual host",
    "VirtualHostWrapper",
    "The virtual host that matched.",
)
.with(&[method("metadata", "Its metadata for this filter. Portico sets none.").object("metadata map")]);

pub(super) const STREAM_INFO: Type =
    class("stream info", "StreamInfoWrapper", "What Envoy knows of a request.").with(&[
        method("protocol", "The client's version of HTTP.").text("HTTP/1.1"),
        method("routeName", "Envoy's name for the route.").text("default/example/0"),
        method("virtualClusterName", "Empty, since Portico defines no virtual clusters.").text(""),
        method("requestedServerName", "The TLS server name, or an empty string.").gives(&["string"]),
        method("downstreamLocalAddress", "The address that the client connected to.").text(LOCAL),
        method("downstreamDirectLocalAddress", "The address of Envoy's own socket.").text(LOCAL),
        method("downstreamRemoteAddress", "The client's address, which a trusted proxy may have given.")
            .text(REMOTE),
        method("downstreamDirectRemoteAddress", "The address of the socket's peer.").text(REMOTE),
        method("downstreamSslConnection", "The client's TLS, or `nil`.").object("TLS connection").or_absent(),
        method("dynamicMetadata", "What filters have noted on this request.").object("dynamic metadata map"),
        method("dynamicTypedMetadata", "A filter's protobuf metadata as a table, or `nil`.")
            .takes(&[arg("filter", Text)])
            .gives(&["table?"]),
        method("filterState", "Objects that filters share on this request.").object("filter state"),
        method("drainConnectionUponCompletion", "Closes the client's connection after the response."),
    ]);

pub(super) const DYNAMIC_METADATA_MAP: Type = class(
    "dynamic metadata map",
    "DynamicMetadataMapWrapper",
    "Values that last from a request to its response, and that later filters can read.",
)
.iterated_by("dynamic metadata iterator")
.with(&[
    method("get", "A copy of all that a namespace holds.")
        .takes(&[arg("namespace", Text)])
        .gives(&["table?"]),
    method("set", "Stores a copy of a value that JSON could hold.").takes(&[
        arg("namespace", Text),
        arg("key", Text),
        arg("value", Other("any")),
    ]),
]);

pub(super) const FILTER_STATE: Type =
    class("filter state", "FilterStateWrapper", "Objects that last from a request to its response.").with(&[
        method("get", "An object as text, or one of its fields.")
            .takes(&[arg("key", Text), arg("field", Other("string?"))])
            .gives(&["string|number|nil"]),
        method("set", "Stores the object that a factory, such as `envoy.string`, makes of `payload`.")
            .takes(&[arg("key", Text), arg("factory", Text), arg("payload", Text)]),
    ]);

pub(super) const CONNECTION_STREAM_INFO: Type =
    class("connection stream info", "ConnectionStreamInfoWrapper", "What Envoy knows of a connection.").with(
        &[
            method("dynamicMetadata", "What network filters have noted on it.")
                .object("connection metadata map"),
            method("dynamicTypedMetadata", "A network filter's protobuf metadata as a table, or `nil`.")
                .takes(&[arg("filter", Text)])
                .gives(&["table?"]),
        ],
    );

pub(super) const CONNECTION_METADATA_MAP: Type = class(
    "connection metadata map",
    "ConnectionDynamicMetadataMapWrapper",
    "A connection's dynamic metadata.",
)
.iterated_by("connection metadata iterator")
.with(&[method("get", "A copy of all that a namespace holds.")
    .takes(&[arg("namespace", Text)])
    .gives(&["table?"])]);
